import numpy as np
import pytest
from scipy import sparse
from topical_corpus import TOPICS, article, topic_words

from onoma.corpus.tfidf import entropy_weights, idf, unit
from onoma.focusing import som
from onoma.focusing.document_map import DocumentMap, pack_entries, random_code


@pytest.fixture(scope="module")
def sheet():
    """Points of a flat patch of the sphere, and a map of them."""
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (3000, 2)) * [0.7, 1]
    vectors = unit(np.c_[points, np.ones(3000)].astype(np.float32))
    return vectors, unit(som.train_map(vectors, (12, 16)))


def test_the_papers_map_sizes():
    assert [som.map_shape(n) for n in (192, 2560, 1, 13)] == [(12, 16), (40, 64), (1, 1), (3, 4)]


def test_weights_worked_by_hand():
    counts = sparse.csr_matrix(np.array([[5, 1, 3], [0, 1, 1], [0, 0, 0]], np.float32))
    skewed = -(0.75 * np.log(0.75) + 0.25 * np.log(0.25)) / np.log(4)
    assert idf(counts) / np.log(4) == pytest.approx([1, 0.5, 0.5])
    assert entropy_weights(counts) / np.log(4) == pytest.approx([1, 0.5, 1 - skewed])


def test_projection_keeps_cosines_and_old_terms_keep_their_code():
    rows = sparse.random(30, 2000, 0.2, "csr", np.float32, random_state=0)
    code, exact = random_code(2000, 1024, 0), unit(rows.toarray())
    arrays = (
        np.ones(2000),
        code,
        pack_entries(rows.indices, rows.data),
        rows.indptr,
        np.zeros((1, 1, 1024)),
    )
    document_map = DocumentMap(None, *arrays, None)
    assert abs(document_map.histograms - rows).max() < 0.004
    projected = document_map.vectors(document_map.histograms)
    assert np.abs(projected @ projected.T - exact @ exact.T).mean() < 0.04
    assert np.array_equal(random_code(2100, 1024, 0)[:2000], code)


def test_the_map_is_ordered_and_fits(sheet):
    vectors, codebook = sheet
    similarity = vectors @ codebook.reshape(-1, 3).T
    first, second = (np.divmod(np.argsort(-similarity)[:, rank], 16) for rank in (0, 1))
    assert (np.abs(np.subtract(first, second)).max(0) <= 1).mean() > 0.95
    assert np.sqrt(2 - 2 * np.minimum(similarity.max(1), 1)).mean() < 0.025


def test_shortcut_and_local_search_find_the_winner_among_few_units(sheet):
    vectors, codebook = sheet
    best = som.winners(vectors[:100], codebook.reshape(-1, 3))
    shortcut = [som.shortcut_search(codebook, vector) for vector in vectors[:100]]
    local = [som.local_search(codebook, vector, np.array([100])) for vector in vectors[:100]]
    for found in (shortcut, local):
        assert np.mean([each.argmax() for each in found] == best) > 0.9
        assert np.isfinite(found).mean() < 0.6


@pytest.mark.parametrize("topic", range(TOPICS))
def test_a_text_lands_on_a_unit_of_its_topic(model, topic):
    text = article(topic, 905)
    early = model.focus(text[:2])
    for focused in (early, model.focus(text, previous=early)):
        labels = next(filter(None, (model.unit_labels()[unit] for unit in focused.units)))
        assert set(labels) <= set(topic_words(topic))


def test_a_text_without_content_words_has_no_place(model):
    assert model.focus([["the", "of"], []]).units == []
