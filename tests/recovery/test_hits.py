import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma.recovery.calibration import Calibration
from onoma.recovery.candidates.one_best import OneBest
from onoma.recovery.candidates.record import Candidate, Candidates
from onoma.recovery.hits.document import with_document_features
from onoma.recovery.hits.features import FEATURES
from onoma.recovery.hits.selection import select
from onoma.recovery.training.labels import labelled, mistakes
from onoma_kws.utterance import Segment, Token, Utterance


def one_best(text):
    tokens = [Token(word, n, n + 1) for n, word in enumerate(text.split())]
    return OneBest.from_utterance(Utterance(Segment("s", "r", 0, 9), tokens=tokens), "en")


def candidate(first, stop, name, origin="pool"):
    words = tuple(name.lower().split())
    return Candidate(0, first, stop, first, stop, name, "", origin, words, words, "")


def candidates(text, *places):
    return Candidates([one_best(text)], [0], [candidate(*each) for each in places], {})


def test_labels_tell_the_name_from_its_best_span():
    found = candidates(
        "Born in woo han, today.",
        *[(2, 4, "Wuhan"), (2, 3, "Wuhan"), (1, 4, "Wuhan"), (2, 4, "Hunan"), (4, 5, "Wuhan")],
    )
    labels = labelled(found, ["born", "in", "wuhan", "today"], "en").features
    assert labels["placed"].tolist() == [1, 0, 0, 0, 0]
    assert labels["said"].tolist() == [1, 1, 1, 0, 0]
    harmful = labelled(candidates("born in woo han", (0, 1, "Bern")), ["born", "in", "wuhan"], "en")
    assert (labels["weight"][3], harmful.features["weight"][0]) == (1, 3)


def test_confusions_are_learnt_from_oovs_alone():
    reference, known = ["a", "cat", "in", "wuhan", "and", "dakar"], {"a", "cat", "in", "and"}
    pairs = mistakes([one_best("a hat in woo han and dakar")], reference, known, "en")
    assert list(pairs) == [("wuhan", "woo han")]


def test_the_spans_of_one_name_pool_their_probability():
    found = candidates("a b c d", (0, 1, "X"), (0, 2, "X"), (0, 1, "Y"), (3, 4, "X"))
    kept = with_document_features(found, np.array([0.2, 0.5, 0.1, 0.001]))
    assert kept.rows == found.rows[1:3]
    assert kept.features["rival"] == pytest.approx([0.1, 1 - 0.8 * 0.5])


def test_a_candidate_learns_of_rivals_neighbours_and_other_mentions():
    found = candidates("a b c d", (0, 1, "X"), (0, 1, "Y"), (1, 2, "Z"), (3, 4, "X"), (0, 2, "X Z"))
    features = with_document_features(found, np.array([0.5, 0.3, 0.7, 0.9, 0.4])).features
    own = [features[name][0] for name in ("rival", "beside", "elsewhere", "ally", "mentions")]
    assert own == pytest.approx([0.3, 0.7, 0.9, 0.4, math.log(1.9)], abs=1e-3)


def test_a_likely_phrase_takes_the_place_of_its_words():
    rows = [candidate(0, 2, "X Y"), candidate(0, 1, "X"), candidate(1, 2, "Y")]
    assert select(rows, np.array([0.6, 0.9, 0.7]), 0.5) == {0: [0]}
    assert select(rows, np.array([0.4, 0.9, 0.7]), 0.5) == {0: [1, 2]}


def test_a_likely_listed_name_comes_before_a_likelier_one_of_the_pool():
    rows = [candidate(0, 1, "Kiev"), candidate(0, 1, "Kyiv", "list")]
    assert select(rows, np.array([0.9, 0.6]), 0.5) == {0: [1]}
    assert select(rows, np.array([0.9, 0.4]), 0.5) == {0: [0]}


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3), st.floats(0, 1)), max_size=12))
def test_chosen_hits_never_overlap(places):
    rows = [candidate(first, first + size, "X") for first, size, _ in places]
    taken = select(rows, np.array([chance for *_, chance in places]), 0.3).get(0, [])
    chosen = [rows[each] for each in taken]
    assert not any(one.overlaps(other) for n, one in enumerate(chosen) for other in chosen[:n])
    assert bool(chosen) >= any(chance > 0.3 for *_, chance in places)


def test_the_shipped_classifier_has_the_engines_features():
    rounds, names = Calibration.shipped().rounds, [each.name for each in FEATURES]
    assert rounds.first.feature_names == rounds.second.feature_names == names


@pytest.mark.parametrize("name", ["prior", "match", "ctc", "company", "lattice_ratio"])
def test_better_evidence_never_lowers_the_first_rounds_odds(name):
    classifier, draw = Calibration.shipped().rounds.first, np.random.default_rng(0)
    features = {each.name: draw.normal(0, 3, 500) for each in FEATURES}
    better = features | {name: features[name] + 2}
    gains = classifier.log_odds(better) - classifier.log_odds(features)
    assert gains.min() >= 0 < gains.max()
