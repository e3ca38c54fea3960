from dataclasses import replace

import numpy as np
import pytest

from onoma.corpus import word_ids
from onoma.corpus.collection import Article, join_corpora, join_pools
from onoma.corpus.filters import ages, select_articles, without_copies
from onoma.corpus.storage import load_corpus, load_pool, save_corpus
from onoma.corpus.terms import count_matrix, find_terms, term_names
from onoma.corpus.text_options import TermOptions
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


@pytest.mark.parametrize("kept", [[0], [2], [3], [0, 3], [1, 2, 3]])
def test_dropping_articles_equals_never_reading_them(kept):
    mask = np.isin(range(len(ARTICLES)), kept)
    corpus, pool = select_articles(*encode_articles(ARTICLES, VOCABULARY), VOCABULARY, mask)
    fresh, fresh_pool = encode_articles([ARTICLES[n] for n in kept if n != 1], VOCABULARY)
    assert (texts(corpus), corpus.ids) == (texts(fresh), fresh.ids)
    assert set(corpus.words) == set(fresh.words)
    assert {w: e[1:3] for w, e in entries(pool).items()} == {
        w: e[1:3] for w, e in entries(fresh_pool).items()
    }
    assert ("Macky Sall" in pool.phrases) == (0 in kept)


STORY = [
    "The president met Macky Sall in a cafe.",
    "The president said Turkey fights against the vaccine.",
    "A vaccine of Turkey fights the vaccines of Sall.",
    "The cafe met the president in Turkey.",
]


def distinct(*articles):
    encoded = encode_articles([Article("", " ".join(each)) for each in articles], VOCABULARY)
    corpus, pool = without_copies(*encoded, VOCABULARY)
    return list(map(len, texts(corpus))), {w: e[2] for w, e in entries(pool).items()}


def test_copies_of_a_story_count_once():
    trimmed, headed, edited = (
        STORY[:2],
        ["Sall met the president.", *STORY],
        [*STORY[:3], "A cafe."],
    )
    assert distinct(STORY, STORY, trimmed, headed, edited) == ([4], {"macky": 1, "sall": 1})


def test_a_copy_keeps_its_sentence_with_a_new_name():
    longer = [*STORY, "The president met Sonko.", "Sall said."]
    assert distinct(STORY, longer, longer) == ([4, 1], {"macky": 1, "sall": 1, "sonko": 1})


def test_a_story_that_quotes_another_is_no_copy():
    other = [STORY[0], "Turkey said the cafe fights against the president of the vaccines."]
    assert distinct(STORY, other) == ([4, 2], {"macky": 2, "sall": 2})


def test_ages_by_hand():
    corpus, _ = encode_articles(ARTICLES, VOCABULARY)
    days, arrivals = np.array([90, 95, 0, 5000]), np.array([100, 100, 100, 103])
    assert ages(replace(corpus, days=days, arrivals=arrivals)).tolist() == [5, 0, 3, 0]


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
