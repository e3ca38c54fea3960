import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from onoma_kws.runtime.arrays import Ragged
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
    _, rows, paid = trie.shortlist(
        Ragged.from_rows([query]), UNIT, np.array([floor]), np.array([max_cost]), keep
    )
    costs = [Levenshtein.distance(each, query) for each in strings]
    scores = [p - c for p, c in zip(priors, costs, strict=True) if c <= max_cost and p - c >= floor]
    assert [priors[row] - costs[row] for row in rows] == sorted(scores, reverse=True)[:keep]
    assert paid.tolist() == [costs[row] for row in rows]


@pytest.mark.parametrize("seed", range(20))
def test_the_shortlist_is_exact_under_any_costs_for_many_queries(seed):
    draw = np.random.default_rng(seed)
    costs = EditCosts(*(draw.uniform(0.1, 4, size).astype(np.float32) for size in ((4, 4), 4, 4)))
    stored, queries = (
        Ragged.from_rows([draw.integers(0, 4, draw.integers(1, 9)) for _ in range(count)])
        for count in (200, 20)
    )
    priors, floors, most = (
        draw.uniform(-5, 0, 200),
        draw.uniform(-14, -4, 20),
        draw.uniform(2, 12, 20),
    )
    trie = WeightedTrie.from_priors(Trie.from_strings(stored), priors)
    asked, rows, paid = trie.shortlist(queries, costs, floors, most, keep=5, beam=1.5)
    said, heard = (
        Variants.from_rows(each, np.zeros(len(each)), np.arange(len(each)), len(each))
        for each in (stored, queries)
    )
    for query in range(20):
        cost = -pair_scores(said, np.arange(200), heard, np.full(200, query), costs)
        score = np.where(cost <= most[query], priors - cost, -np.inf)
        best = np.argsort(-score)[:5]
        best = best[score[best] >= max(floors[query], score.max() - 1.5)]
        assert rows[asked == query].tolist() == best.tolist()
        assert paid[asked == query] == pytest.approx(cost[best], abs=1e-4)


def test_nothing_is_found_in_an_empty_trie():
    trie = WeightedTrie.from_priors(Trie.from_strings(Ragged.from_rows([])), np.zeros(0))
    _, rows, _ = trie.shortlist(
        Ragged.from_rows([[0], []]), UNIT, np.full(2, -np.inf), np.full(2, 9), 3
    )
    assert len(rows) == 0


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
