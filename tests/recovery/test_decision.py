import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma.recovery.calibration import Calibration
from onoma.recovery.decision.document import best_spans, document_evidence, overlap
from onoma.recovery.fitting.cases import label
from onoma.recovery.fitting.confusions import said_and_heard
from onoma.recovery.search.draft import Draft
from onoma.recovery.search.findings import Candidate, Findings
from onoma.recovery.second_pass.choosing import choose_hits
from onoma.scoring.judging import Reference
from onoma_kws.errors import InputError
from onoma_kws.lattice.record import TimedWord


def timed(text):
    return [TimedWord(word, n, n + 1) for n, word in enumerate(text.split())]


def findings(text, *places):
    words = timed(text)
    draft = Draft(words, words, words, [False] * len(words), [])
    candidates = [Candidate(0, a, b, a, b, name, "", "pool", "") for a, b, name in places]
    return Findings([draft], [0], candidates, {})


def test_labels_tell_the_name_from_its_best_span():
    found = findings(
        "born in woo han today",
        *[(2, 4, "Wuhan"), (2, 3, "Wuhan"), (1, 4, "Wuhan"), (2, 4, "Hunan"), (4, 5, "Wuhan")],
    )
    labels = label(found, Reference("d", ["born", "in", "wuhan", "today"], [2]))
    assert labels.placed.tolist() == [True, False, False, False, False]
    assert labels.said.tolist() == [True, True, True, False, False]


def test_confusions_are_learnt_from_unknown_words_alone():
    reference = Reference("d", ["a", "cat", "in", "wuhan", "and", "dakar"], [3, 5])
    pairs = said_and_heard(
        reference, timed("a hat in woo han and dakar"), {"a", "cat", "in", "and"}
    )
    assert list(pairs) == [("wuhan", "woo han")]


def test_the_spans_of_one_name_pool_their_probability():
    found = findings("a b c d", (0, 1, "X"), (0, 2, "X"), (0, 1, "Y"), (3, 4, "X"))
    rows, probability = best_spans(found, np.array([0.2, 0.5, 0.1, 0.001]))
    assert rows.tolist() == [1, 2]
    assert probability == pytest.approx([0.6, 0.1])


def test_a_candidate_learns_of_rivals_neighbours_and_other_mentions():
    found = findings("a b c d", (0, 1, "X"), (0, 1, "Y"), (1, 2, "Z"), (3, 4, "X"), (0, 2, "X Z"))
    evidence = document_evidence(found, np.array([0.5, 0.3, 0.7, 0.9, 0.4]))
    own = {key: evidence[key][0] for key in ("rival", "beside", "elsewhere", "ally")}
    assert own == {"rival": 0.3, "beside": 0.7, "elsewhere": 0.9, "ally": 0.4}


def test_a_phrase_beats_its_parts_only_by_their_joint_surplus():
    found = findings("a b", (0, 2, "X Y"), (0, 1, "X"), (1, 2, "Y"))
    assert choose_hits(found, np.array([0.8, 0.9, 0.6]), 0.5) == {0: [0]}
    assert choose_hits(found, np.array([0.7, 0.9, 0.6]), 0.5) == {0: [1, 2]}


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3), st.floats(0, 1)), max_size=12))
def test_chosen_hits_never_overlap(places):
    found = findings("a " * 8, *[(first, first + size, "X") for first, size, _ in places])
    rows = choose_hits(found, np.array([chance for *_, chance in places]), 0.3).get(0, [])
    chosen = [found.candidates[row] for row in rows]
    assert not any(overlap(one, other) for n, one in enumerate(chosen) for other in chosen[:n])
    assert bool(rows) >= any(chance > 0.3 for *_, chance in places)


@pytest.mark.parametrize("kind", ["posteriors", "words"])
@pytest.mark.parametrize("key", ["prior", "phones", "letters"])
def test_better_evidence_never_lowers_the_shipped_odds(kind, key):
    network, draw = Calibration.load().decider[kind].first, np.random.default_rng(0)
    evidence = {
        name: draw.normal(value, 3, 200) for name, value in network.average_evidence().items()
    }
    gains = network.log_odds(evidence | {key: evidence[key] + 2}) - network.log_odds(evidence)
    assert gains.min() > -1e-3
    assert gains.max() > 0


@pytest.mark.parametrize("text", ["", "[]", '{"format_version": 1}', '{"format_version": 9}'])
def test_a_bad_calibration_file_is_named(tmp_path, text):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(InputError, match=r"c\.json"):
        Calibration.load(tmp_path / "c.json")
