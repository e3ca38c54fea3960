"""Labels, the features of the second round, and the choice among candidates, worked by hand."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma.names.lists import ListedName
from onoma.recovery.calibration import Calibration
from onoma.recovery.differences import Difference
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.features import FEATURES, GIVEN_WHOLE, QUICK_FEATURES
from onoma.recovery.labels import labelled, mistakes
from onoma.recovery.options import Sources
from onoma.recovery.priors.keywords import Name
from onoma.recovery.quick_features import quick_features
from onoma.recovery.rounds import with_document_features
from onoma.recovery.selection import Classified, select
from onoma_kws.search.candidates import Candidates
from onoma_kws.search.overlaps import best_overlapping
from onoma_kws.search.trees import Trees
from onoma_kws.transcripts.memory import parse_transcript


@pytest.fixture(scope="module")
def engine():
    return Engine(Sources())


def test_labels_tell_the_name_from_its_best_span(engine):
    read = engine.read(parse_transcript("Born in woo han today.").utterances)
    names = engine.keywords([ListedName("Wuhan"), ListedName("Bourne")], 10.0)
    shortlist = engine.search("d", read, Hints(names=[names]))
    found = labelled(shortlist, quick_features(shortlist, None), ["born", "in", "wuhan", "today"])
    spans, columns = shortlist.paths.spans.take(found.span), ("right", "placed", "lost")
    rows = {
        (shortlist.names[name].written, first, stop): [found[c][row] for c in columns]
        for row, (name, first, stop) in enumerate(
            zip(found.keyword, spans.first, spans.stop, strict=True)
        )
    }
    assert rows["Wuhan", 2, 4] == [1, 1, 0]
    assert rows["Wuhan", 1, 4] == [0, 0, 1]
    assert rows["Bourne", 0, 1] == [0, 0, 1]


def test_confusions_are_learnt_from_rare_words_alone(engine):
    read = engine.read(parse_transcript("a hat in woo han and dakar").utterances)
    assert list(mistakes(read, ["a", "cat", "in", "wuhan", "and", "dakar"])) == [
        ("wuhan", "woo han")
    ]


def test_a_candidate_learns_of_rivals_and_of_mentions_that_were_heard_otherwise():
    # Name 0 is at four places, two of which have the same words. Name 1 competes for the first.
    chance = np.array([0.5, 0.3, 0.9, 0.8, 0.6])
    columns = {
        "first_round": np.log(chance / (1 - chance)),
        "rarest_word": [0, 1, 0, 0, 0],
        "begin": [0, 0, 4, 8, 12],
        "finish": [2, 2, 6, 10, 14],
        "heard_text": [0, 0, 1, 1, 2],
        "log_prior": np.log([0.5] * 5),
        "source": [GIVEN_WHOLE] * 5,
        "expected_names": [1.0] * 5,
        "similarity": [0.8, 1, 1, 1, 1],
    }
    each = np.arange(5)
    found = with_document_features(
        Candidates(each, each, {n: np.array(c) for n, c in columns.items()})
    )
    assert found["rival"] == pytest.approx([0.3, 0.5, 0, 0, 0])
    assert np.expm1(found["other_mentions"]) == pytest.approx([1.5, 0, 1.1, 1.1, 1.4])
    assert found["names_written"][0] == pytest.approx(math.log((0.3 + 0.3) / (0.5 + 0.3)))


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 4, st.floats(0, 1)), max_size=12))
def test_the_best_overlapping_span_is_that_of_a_plain_search(rows):
    group, start, length, kind, score = np.array(rows).reshape(-1, 5).T
    end = start + length + 1
    clash = (group == group[:, None]) & (kind != kind[:, None]) & (start < end[:, None])
    expected = np.where(clash & clash.T, score, -np.inf).max(axis=1, initial=-np.inf)
    assert best_overlapping(group, start, end, kind, score).tolist() == expected.tolist()


def candidate(first, stop, name, probability, origin="pool"):
    words = tuple(name.lower().split())
    difference = Difference(words, "", ("old",), words, True)
    return Classified(0, first, stop, first, stop, Name(name, origin), difference, probability, {})


def selected(*rows):
    return [each.name.written for each in select([candidate(*row) for row in rows], 0.5)]


def test_a_likely_phrase_takes_the_place_of_its_words():
    words = (0, 1, "X", 0.9), (1, 2, "Y", 0.7)
    assert selected((0, 2, "X Y", 0.6), *words) == ["X Y"]
    assert selected((0, 2, "X Y", 0.4), *words) == ["X", "Y"]


def test_a_name_is_written_twice_in_a_row_only_if_each_was_heard_whole():
    def count(*heard):
        name, found = ("covax",), []
        for at, word in enumerate(heard):
            difference = Difference(name, "", (word,), name, True)
            found.append(candidate(at, at + 1, "Covax", 0.9)._replace(difference=difference))
        return len(select(found, 0.5))

    assert (count("co", "vacs"), count("covacx", "kovax")) == (1, 2)


def test_a_likely_listed_name_comes_before_a_likelier_one_of_the_pool():
    assert selected((0, 1, "Kiev", 0.9), (0, 1, "Kyiv", 0.6, "list")) == ["Kyiv"]
    assert selected((0, 1, "Kiev", 0.9), (0, 1, "Kyiv", 0.4, "list")) == ["Kiev"]


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3), st.floats(0, 1)), max_size=12))
def test_chosen_hits_reach_the_threshold_and_never_overlap(places):
    chosen = select([candidate(at, at + size, "X", chance) for at, size, chance in places], 0.3)
    assert all(one.stop <= other.first for one, other in pairwise(chosen))
    assert all(each.probability >= 0.3 for each in chosen)
    assert bool(chosen) == any(chance >= 0.3 for *_, chance in places)


def test_the_shipped_classifier_has_the_engines_features():
    rounds = Calibration.shipped().rounds
    for classifier, features in ((rounds.first, QUICK_FEATURES), (rounds.second, FEATURES)):
        (trees,) = map(Trees.from_text, classifier.members)
        assert trees.feature_names == [each.name for each in features]
    assert len(FEATURES) <= 45


@pytest.mark.parametrize("name", ["log_prior", "phones", "ctc", "lattice_ratio", "other_mentions"])
def test_better_evidence_never_lowers_the_odds(name):
    classifier, draw = Calibration.shipped().rounds.second, np.random.default_rng(0)
    features = {each.name: draw.normal(-2, 4, 500) for each in FEATURES}
    gains = classifier.log_odds(features | {name: features[name] + 2}) - classifier.log_odds(
        features
    )
    assert gains.min() >= 0 < gains.max()
