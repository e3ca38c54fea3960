import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from onoma_kws.arrays import Ragged
from onoma_kws.search.confusions import Confusions
from onoma_kws.search.matching import EditCosts, WeightedTrie, pair_scores
from onoma_kws.search.trie import Trie
from onoma_kws.search.variants import Variants

ONES = np.ones(3, np.float32)
UNIT = EditCosts(1 - np.eye(3, dtype=np.float32), ONES, ONES)
string = st.lists(st.integers(0, 2), min_size=1, max_size=6)


@given(
    st.lists(st.tuples(string, st.integers(-4, 0)), min_size=1, max_size=20),
    string,
    st.integers(-7, 0),
    st.integers(0, 5),
    st.integers(1, 5),
)
def test_the_shortlist_is_what_trying_every_string_gives(stored, query, floor, max_cost, keep):
    strings, priors = zip(*stored, strict=True)
    trie = WeightedTrie.from_priors(Trie.from_strings(Ragged.from_rows(strings)), np.array(priors))
    found = trie.shortlist(
        Ragged.from_rows([query]), UNIT, np.array([floor]), np.array([max_cost]), keep
    )
    costs = [Levenshtein.distance(each, query) for each in strings]
    scores = [p - c for p, c in zip(priors, costs, strict=True) if c <= max_cost and p - c >= floor]
    assert [priors[row] - costs[row] for row in found.row] == sorted(scores, reverse=True)[:keep]
    assert found.cost.tolist() == [costs[row] for row in found.row]


def test_pair_scores_sum_over_weighted_variants():
    said = Variants.from_rows(
        Ragged.from_rows([[0, 1], [0, 2]]), np.log([0.75, 0.25]), np.array([0, 0]), 2
    )
    heard = Variants.from_rows(Ragged.from_rows([[0, 1]]), np.zeros(1), np.array([0]), 1)
    scores = pair_scores(said, np.array([0, 1]), heard, np.array([0, 0]), UNIT)
    assert scores == pytest.approx([np.log(0.75 + 0.25 / np.e), np.nan], nan_ok=True)


def test_confusions_learn_the_edits_they_are_shown_and_stay_probabilities():
    before = Confusions().costs("abx")
    after = Confusions().refit([("axa", "aba")] * 50 + [("ab", "a")] * 50).costs("abx")
    assert after.substitute[2, 1] < after.substitute[2, 2] < before.substitute[2, 1]
    assert after.delete[1] < before.delete[1]
    assert np.exp(-after.substitute).sum(axis=1) + np.exp(-after.delete) == pytest.approx(1)
