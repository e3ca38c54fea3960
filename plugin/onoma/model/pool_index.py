"""A model's `sounds` part: the pool's pronunciations, and statistics of the vocabulary."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from onoma.corpus.collection import NAME_SHARE, Corpus, Pool
from onoma.corpus.storage import load_corpus, load_vocabulary
from onoma.corpus.tables import (
    base_of,
    load_array,
    load_table,
    row_insertions,
    save_layer,
    save_table,
)
from onoma.model.sound_options import SoundOptions
from onoma_kws.languages.spelling import fold, lower
from onoma_kws.pronounce import Pronouncer
from onoma_kws.runtime.arrays import Floats, Ints, Ragged, save_arrays
from onoma_kws.search.sounds import SoundIndex, Sounds

_LEAST_PHRASE_SHARE = 0.2  # of the occurrences of a phrase's rarest word
_LEAST_PHRASE_COUNT = 2
_NEIGHBOUR_SMOOTHING = 50.0  # occurrences
_UNSEEN = -13.0  # the highest log probability of a word that a corpus lacks, however small it is


@dataclass(frozen=True)
class PoolIndex:
    pronouncer: Pronouncer
    written: Sequence[str]  # the pool's words, then its phrases
    index: SoundIndex
    pool_word: Ints  # [name] the pool word itself, or a phrase's rarest
    log_share: Floats  # [name] of that word's occurrences
    word_ids: Mapping[str, int]  # the vocabulary
    # [word, 3] its log probability, and the log lift in that just before and just after a name
    word_statistics: Floats

    @staticmethod
    def load(directory: Path) -> "PoolIndex":
        base = base_of(directory)
        words, written = load_table(base, "words", "words")["words"], _written(base)
        if base == directory:
            index = SoundIndex.load(base / "names")
        else:
            places, known = load_array(directory, "places"), len(written)
            order = np.insert(np.arange(known), places, known + np.arange(len(places)))
            written = np.array([*written, *_written(directory)], object)[order].tolist()
            sounds = Sounds.concatenate([Sounds.load(each / "names") for each in (base, directory)])
            index = SoundIndex.from_sounds(sounds.take(order))
        return PoolIndex(
            Pronouncer.load(base / "pronouncer"),
            written,
            index,
            load_array(directory, "pool_word"),
            load_array(directory, "log_share"),
            dict(zip(words, range(len(words)), strict=True)),
            load_array(directory, "word_statistics"),
        )


def build_pool_index(
    corpus: Corpus,
    pool: Pool,
    vocabulary: Collection[str],
    options: SoundOptions,
    out_dir: Path,
    old_dir: Path | None = None,
) -> None:
    """Fill `out_dir`. An update pronounces as `old_dir` does."""
    if old_dir is not None:
        pronouncer = Pronouncer.load(base_of(old_dir) / "pronouncer")
    elif options.lexicon is not None:
        pronouncer = Pronouncer.from_lexicon(options.lexicon, corpus.language)
    else:
        pronouncer = Pronouncer.for_language(corpus.language)
    pronouncer.save(out_dir / "pronouncer")

    phrases, rarest, shares = _phrases(pool)
    reused = [base_of(old_dir), old_dir] if old_dir else []
    count = _most_pronunciations(reused[0]) if reused else options.pronunciations
    sounds = _sounds(pool.written, phrases, pronouncer, count, reused)
    SoundIndex.from_sounds(sounds).save(out_dir / "names")
    save_table(out_dir / "names", "names", written=[*pool.written, *phrases])
    words = sorted(set(map(lower, vocabulary)))
    save_table(out_dir, "words", words=words)
    articles = _articles(corpus, pool, vocabulary)
    save_arrays(
        out_dir,
        articles=articles.values,
        first_article=articles.offsets,
        pool_word=np.array([*range(len(pool.words)), *rarest], np.int32),
        log_share=np.log(np.array([1.0] * len(pool.words) + shares, np.float32)),
        word_statistics=_word_statistics(corpus, pool, words),
    )


def layer_pool_index(
    recent: Corpus, pool: Pool, vocabulary: Collection[str], out_dir: Path, old_dir: Path
) -> None:
    """Write a layer with the words and phrases that the base of `old_dir` lacks.

    Args:
        recent: the corpus, in which the base's articles have no sentences.
        pool: that of all the articles.
    """
    base = base_of(old_dir)
    first_article, written = load_array(base, "first_article"), _written(base)
    known, old_phrases = len(first_article) - 1, set(written[len(first_article) - 1 :])
    is_new = [phrase not in old_phrases for phrase in pool.phrases]
    phrases, rarest, shares = _phrases(replace(pool, phrase_count=pool.phrase_count * is_new))
    words, pronouncer = pool.written[known:], Pronouncer.load(base / "pronouncer")
    reused = [old_dir] if old_dir != base else []
    _sounds(words, phrases, pronouncer, _most_pronunciations(base), reused).save(out_dir / "names")
    save_table(out_dir / "names", "names", written=[*words, *phrases])
    places = np.repeat([known, len(written)], [len(words), len(phrases)])
    articles = _articles(recent, pool, vocabulary)
    first_article, article_places = row_insertions(first_article, articles.offsets)
    changes: dict[str, Any] = {
        "places": places,
        "first_article": first_article,
        "articles": (articles.values, article_places),
        "pool_word": (np.array([*range(known, len(pool.words)), *rarest], np.int32), places),
        "log_share": (np.log(np.array([1.0] * len(words) + shares, np.float32)), places),
    }
    save_layer(out_dir, base, changes)


def load_articles(directory: Path, corpus_dir: Path, pool: Pool) -> Ragged:
    """Return the articles that hold each pool word. A model of 0.1.0 has them only in its text."""
    if not (directory / "first_article.npy").exists():
        return _articles(load_corpus(corpus_dir), pool, load_vocabulary(corpus_dir))
    return Ragged(load_array(directory, "articles"), load_array(directory, "first_article"))


def _articles(corpus: Corpus, pool: Pool, vocabulary: Collection[str]) -> Ragged:
    from onoma.corpus.terms import pool_words

    pool_word, tokens = pool_words(corpus, pool, vocabulary), corpus.sentences.values
    places = np.flatnonzero((pool_word >= 0)[tokens])
    article = np.searchsorted(corpus.article_offsets, places, "right") - 1
    pairs = np.unique(pool_word[tokens[places]].astype(np.int64) << 32 | article)
    offsets = np.searchsorted(pairs >> 32, np.arange(len(pool.words) + 1))
    return Ragged((pairs & 0xFFFFFFFF).astype(np.int32), offsets)


def _written(directory: Path) -> list[str]:
    return load_table(directory / "names", "names", "written")["written"]


def _most_pronunciations(directory: Path) -> int:
    rows = np.diff(Sounds.load(directory / "names").phones.first_row)
    return int(rows.max(initial=0)) or SoundOptions().pronunciations


def _sounds(
    words: Sequence[str],
    phrases: Sequence[str],
    pronouncer: Pronouncer,
    count: int,
    reused: Sequence[Path],
) -> Sounds:
    """Pronounce the words and then the phrases, but for those in the `reused` directories."""
    texts = [text for each in dict.fromkeys(reused) for text in _written(each)]
    parts, known = [Sounds.load(each / "names") for each in dict.fromkeys(reused)], set(texts)
    for wanted, most in ((words, count), (phrases, 1)):
        fresh = [text for text in wanted if text not in known]
        parts.append(Sounds.from_texts(fresh, pronouncer, most))
        texts += fresh
    ids = dict(zip(texts, range(len(texts)), strict=True))
    return Sounds.concatenate(parts).take(np.array([ids[x] for x in (*words, *phrases)], np.int64))


def _phrases(pool: Pool) -> tuple[list[str], list[int], list[float]]:
    """The phrases that are a usual way to say their rarest word, with that word and the share."""
    ids, counts = {fold(word): index for index, word in enumerate(pool.words)}, pool.count.tolist()
    phrases, rarest, shares = [], [], []
    for phrase, count in zip(pool.phrases, pool.phrase_count.tolist(), strict=True):
        if count and (members := [ids[word] for word in fold(phrase).split() if word in ids]):
            word = min(members, key=counts.__getitem__)
            share = min(count / counts[word], 1.0)
            if share >= _LEAST_PHRASE_SHARE or count >= _LEAST_PHRASE_COUNT:
                phrases.append(phrase)
                rarest.append(word)
                shares.append(share)
    return phrases, rarest, shares


def _word_statistics(corpus: Corpus, pool: Pool, words: list[str]) -> Floats:
    names = {
        word
        for word, share in zip(pool.words, pool.capitalised, strict=True)
        if share >= NAME_SHARE
    }
    tokens, size = corpus.sentences.values, len(corpus.words)
    places = np.flatnonzero(np.array([word in names for word in corpus.words], bool)[tokens][1:-1])
    counts = sum(np.bincount(part, minlength=size + 1) for part in np.array_split(tokens, 64))
    rate = (len(places) + 1) / (len(tokens) + 1)
    log_probs = np.log((counts + 0.5) / (len(tokens) + 0.5 * len(words)))
    columns = [np.where(counts > 0, log_probs, np.minimum(log_probs, _UNSEEN))]
    for neighbours in (tokens[places], tokens[places + 2]):
        seen = np.bincount(neighbours, minlength=size + 1) / rate
        columns.append(np.log((seen + _NEIGHBOUR_SMOOTHING) / (counts + _NEIGHBOUR_SMOOTHING)))
    ids = dict(zip(corpus.words, range(size), strict=True))
    return np.stack(columns, axis=1)[[ids.get(word, size) for word in words]].astype(np.float32)
