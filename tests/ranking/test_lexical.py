import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from news_articles import VOCABULARY, news_records

from onoma.corpus.collection import Article
from onoma.corpus.word_ids import encode_articles
from onoma.ranking import load_ranker
from onoma.ranking.lexical import profiles as profiles_module
from onoma.ranking.lexical.matches import MATCHES
from onoma.ranking.lexical.part import LexicalPart, LexicalWeights, lexical_context
from onoma.ranking.lexical.profiles import NameProfiles
from onoma.ranking.perceptron import Perceptron
from onoma.ranking.ranker import TermCounts
from onoma.ranking.ranker_options import NetworkOptions, Preprocessing, RankerOptions
from onoma.ranking.training import build_ranker
from onoma.ranking.training_set import TrainingSet

WORDS = [*VOCABULARY, "rod", "deputy", "memo", "senate"]


def training_set(*texts):
    articles = [Article("", text) for text in texts]
    return TrainingSet(*encode_articles(articles, WORDS), WORDS, Preprocessing())


@pytest.fixture(scope="module")
def small():
    return NameProfiles.from_training_set(
        training_set("The deputy Rod Rosenstein. A memo.", "So Rod Rosenstein.", "The senate memo.")
    )


@pytest.fixture(scope="module")
def whole(news):
    profiles, weights = NameProfiles.from_training_set(news), LexicalWeights.load()
    return profiles, weights, LexicalPart.from_profiles(profiles, weights)


def test_a_profile_counts_articles_at_each_reach(small):
    own = small.word == small.data.pool.words.index("rosenstein")
    terms = [small.data.terms.names[term] for term in small.term[own]]
    assert dict(zip(terms, small.counts[own].tolist(), strict=True)) == {
        "rod": [2, 2, 2],
        "deputy": [1, 1, 0],
        "memo": [1, 0, 0],
    }


def test_matches_by_hand(small):
    terms = np.array([small.data.terms.names.index(each) for each in ("rod", "memo")], np.int32)
    word = np.array([small.data.pool.words.index("rosenstein")])
    logs = small.index.matches(terms, np.array([0.5, 1], np.float32), word)[0]
    found = dict(zip(MATCHES, np.exp(logs), strict=True))
    # Rod, half said: p = 2 / (2 + 1) and r = 2 / (2 + 2). Memo: p = 1 / 3 and r = 1 / 4.
    assert found["beside_max_r"] == pytest.approx(0.5 * 2 / 4, abs=0.005)
    assert found["beside_sum_pr"] == pytest.approx(0.5 * 2 / 3 * 2 / 4, abs=0.005)
    assert found["article_sum_pr"] == pytest.approx(1 / 6 + 1 / 12, abs=0.005)


def test_a_full_profile_keeps_the_terms_nearest_the_name(monkeypatch):
    monkeypatch.setattr(profiles_module, "_TERMS", 3)
    data = training_set("wbaq xbaq ybaq zbaq. The deputy Rod Rosenstein.", "The senate.")
    profiles = NameProfiles.from_training_set(data)
    own = profiles.term[profiles.word == data.pool.words.index("rosenstein")]
    kept = {data.terms.names[term] for term in own}
    assert len(kept) == 3 and {"rod", "deputy"} < kept  # the rest tie for the last place


def test_the_anchor_moves_only_the_second_half():
    query, idf = TermCounts(np.arange(2), np.ones(2, np.float32)), np.ones(2, np.float32)
    even, tilted = (lexical_context(query, idf, np.log(x)) for x in ([1, 1], [3, 4]))
    assert np.array_equal(even[:, 0], tilted[:, 0])
    assert tilted[:, 1] == pytest.approx([3, 4])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.dictionaries(st.integers(0, 60), st.floats(0.01, 9), max_size=30))
def test_stored_logits_are_those_of_the_full_matrix(whole, counts):
    profiles, weights, part = whole
    terms = np.array(sorted(counts), np.int32)
    query = TermCounts(terms, np.array([counts[term] for term in terms], np.float32))
    matrix = np.zeros((len(part.idf), len(part.bias), 2))
    matrix[profiles.term, profiles.word] = weights.entry(profiles.entry_features(slice(None)))
    salience = np.linspace(-1, 1, len(part.idf), dtype=np.float32)
    context = lexical_context(query, part.idf, salience)
    expected = np.einsum("th,twh->w", context, matrix[terms]) + part.bias
    rounding = float(context.sum(axis=0) @ part.steps / 2)
    assert part.logits(query, salience) == pytest.approx(expected, abs=rounding + 1e-4)


@pytest.mark.parametrize("lexical", [True, False])
def test_only_the_lexical_part_keeps_a_name_seen_once(tmp_path, lexical):
    data = training_set("The deputy Rod Rosenstein.", *(each["text"] for each in news_records(40)))
    options = RankerOptions("d-cbow2+", 8, network=NetworkOptions(lexical=lexical))
    build_ranker(data, options, tmp_path)
    best = load_ranker(tmp_path).log_priors({"deputy": 1, "rod": 1}).argmax()
    assert (data.pool.words[best] == "rosenstein") == lexical


def test_a_perceptron_does_not_extrapolate():
    network = Perceptron.from_json(
        {"limits": [[0], [2]], "hidden": [[1, -1], [0, 1]], "output": [[3], [5], [1]]}
    )
    assert network(np.array([[-9], [0.5], [9]]))[:, 0].tolist() == [6, 5, 7]
