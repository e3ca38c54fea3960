"""A corpus directory: the articles as word ids, the pool, and the vocabulary it was made for."""

from collections.abc import Collection
from pathlib import Path

from onoma.corpus.collection import Corpus, Pool
from onoma.corpus.tables import load_table, save_table
from onoma_kws.languages.spelling import lower
from onoma_kws.runtime.arrays import Ragged, load_array, save_arrays


def save_corpus(directory: Path, corpus: Corpus, pool: Pool, vocabulary: Collection[str]) -> None:
    """Fill a directory. For atomicity, give a model's new part or an `atomic_directory`."""
    save_arrays(
        directory,
        tokens=corpus.sentences.values,
        sentence_offsets=corpus.sentences.offsets,
        first_sentence=corpus.first_sentence,
        days=corpus.days,
        pool_count=pool.count,
        pool_article_count=pool.article_count,
        pool_capitalised=pool.capitalised,
        phrase_count=pool.phrase_count,
    )
    save_table(directory, "vocabulary", words=sorted(set(map(lower, vocabulary))))
    save_table(directory, "pool", words=pool.words, written=pool.written, phrases=pool.phrases)
    save_table(
        directory,
        "corpus",
        language=corpus.language,
        titles=corpus.titles,
        words=corpus.words,
        ids=corpus.ids,
        categories=corpus.categories,
    )


def load_corpus(directory: Path) -> Corpus:
    tokens, offsets = load_array(directory, "tokens"), load_array(directory, "sentence_offsets")
    return Corpus(
        sentences=Ragged(tokens, offsets),
        first_sentence=load_array(directory, "first_sentence"),
        days=load_array(directory, "days"),
        **load_table(directory, "corpus", "language", "titles", "words", "ids", "categories"),
    )


def load_pool(directory: Path) -> Pool:
    return Pool(
        **load_table(directory, "pool", "words", "written", "phrases"),
        count=load_array(directory, "pool_count"),
        article_count=load_array(directory, "pool_article_count"),
        capitalised=load_array(directory, "pool_capitalised"),
        phrase_count=load_array(directory, "phrase_count"),
    )


def load_vocabulary(directory: Path) -> list[str]:
    """The recogniser's words, in lower case."""
    return load_table(directory, "vocabulary", "words")["words"]
