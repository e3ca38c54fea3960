import numpy as np
import pytest

from onoma.corpus import word_ids
from onoma.corpus.collection import Article
from onoma.corpus.storage import load_corpus, load_pool, save_corpus
from onoma.corpus.terms import count_matrix, find_terms, term_names
from onoma.corpus.text_options import TermOptions
from onoma.corpus.updates import join_corpora, join_pools, unseen_articles
from onoma.corpus.word_ids import encode_articles, encode_corpus
from onoma_kws.errors import InputError, OnomaError

WORDS = "the president said met of a in vaccine vaccines cafe turkey fights against"
VOCABULARY = WORDS.split()
ARTICLES = [
    Article("1", "The president met President Macky Sall in a café. Sall's vaccine.", "Macky Said"),
    Article("2", ""),
    Article("3", "The Erdoğan vaccines of AstraZeneca, said Erdogan. Turkey's coronavirus."),
    Article("4", "Toddlers met Sall.", "Turkey Fights Coronavirus Vaccines Against Tigray"),
]


def texts(corpus):
    rows = [
        " ".join(corpus.words[word] for word in corpus.sentences[row])
        for row in range(len(corpus.sentences))
    ]
    return [
        rows[a:b] for a, b in zip(corpus.first_sentence, corpus.first_sentence[1:], strict=False)
    ]


def entries(pool):
    columns = pool.written, pool.count, pool.article_count, pool.capitalised > 0.5
    return dict(zip(pool.words, zip(*columns, strict=True), strict=True))


def test_articles_keep_their_places_and_sentences():
    corpus, _ = encode_articles(ARTICLES[:2], VOCABULARY)
    first = ["macky said", "the president met president macky sall in a cafe", "sall's vaccine"]
    assert texts(corpus) == [first, []]


def test_the_pool_by_hand():
    _, pool = encode_articles(ARTICLES, VOCABULARY)
    assert entries(pool) == {
        "macky": ("Macky", 2, 1, True),
        "sall": ("Sall", 3, 2, True),
        "erdogan": ("Erdoğan", 2, 1, True),
        "astrazeneca": ("AstraZeneca", 1, 1, True),
        "coronavirus": ("coronavirus", 2, 2, False),  # its capital is the headline's
        "tigray": ("Tigray", 1, 1, True),
        "toddlers": ("toddlers", 1, 1, False),  # a dictionary word that opens a sentence
    }
    assert "Macky Sall" in pool.phrases
    assert not any("President" in phrase or "Tigray" in phrase for phrase in pool.phrases)


def test_a_vocabulary_with_accents_keeps_them():
    _, pool = encode_articles([Article("1", "le Salé sale")], ["LE", "SALE", "ÉTÉ"])
    assert pool.words == ["salé"]


def test_batches_do_not_change_the_result(monkeypatch):
    corpus, pool = encode_articles(ARTICLES, VOCABULARY)
    monkeypatch.setattr(word_ids, "_BATCH_CHUNKS", 1)
    again, pool_again = encode_articles(ARTICLES, VOCABULARY)
    assert (texts(again), entries(pool_again)) == (texts(corpus), entries(pool))


def test_joining_equals_reading_at_once():
    whole, whole_pool = encode_articles(ARTICLES, VOCABULARY)
    (old, old_pool), (new, new_pool) = (
        encode_articles(p, VOCABULARY) for p in (ARTICLES[:3], ARTICLES[3:])
    )
    joined, pool = join_corpora(old, new), join_pools(old_pool, new_pool)
    assert (joined.words, texts(joined)) == (whole.words, texts(whole))
    assert entries(pool) == entries(whole_pool)
    assert unseen_articles(new, whole) == [True, False, True, False]


def test_storage(tmp_path):
    corpus, pool = encode_articles(ARTICLES, VOCABULARY)
    save_corpus(tmp_path, corpus, pool, VOCABULARY)
    assert texts(load_corpus(tmp_path)) == texts(corpus)
    assert entries(load_pool(tmp_path)) == entries(pool)
    (tmp_path / "pool.json").write_text("[]")
    with pytest.raises(InputError, match="damaged"):
        load_pool(tmp_path)


def test_a_corpus_without_words_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text("...\n")
    with pytest.raises(OnomaError, match="no words"):
        encode_corpus([tmp_path / "a.txt"], VOCABULARY)


def test_terms():
    words = ["the", "vaccines", "turkey's", "ironically", "ninety"]
    plain = TermOptions(lemmas=False, stop_words=False)
    content = TermOptions(stop_words=False, content_words=True)
    assert term_names(words, "en", plain) == words
    assert term_names(words, "en", content) == [None, "vaccine", "turkey", None, None]
    assert term_names(["les", "chevaux"], "fr", TermOptions()) == [None, "cheval"]
    assert term_names(["chevaux"], "xx", TermOptions()) == ["chevaux"]


def test_counts_of_frequent_terms():
    corpus, _ = encode_articles(ARTICLES, VOCABULARY)
    terms = find_terms(corpus, TermOptions(min_count=3), np.isin(corpus.words, VOCABULARY))
    counts = count_matrix(corpus, terms.of_word, len(terms.names)).toarray()
    assert counts[:, list(terms.names).index("vaccine")].tolist() == [1, 0, 1, 1]
    assert "president" not in terms.names
