"""A model's `sounds` part: the pool made searchable, and what the corpus says of known words."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma.corpus.collection import NAME_SHARE, Corpus, Pool
from onoma.corpus.storage import load_corpus
from onoma.corpus.tables import load_table, save_table
from onoma.model.sound_options import SoundOptions
from onoma_kws.languages.spelling import fold, lower, stem
from onoma_kws.pronounce import Pronouncer
from onoma_kws.runtime.arrays import Floats, Ints, Ragged, load_array, save_arrays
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
        words = load_table(directory, "words", "words")["words"]
        return PoolIndex(
            Pronouncer.load(directory / "pronouncer"),
            load_table(directory / "names", "names", "written")["written"],
            SoundIndex.load(directory / "names"),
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
    count = options.pronunciations
    if old_dir is not None:
        old = PoolIndex.load(old_dir)
        pronouncer, rows = old.pronouncer, np.diff(old.index.sounds.phones.first_row)
        count = int(rows.max()) if rows.any() else count
    elif options.lexicon is not None:
        pronouncer = Pronouncer.from_lexicon(options.lexicon, corpus.language)
    else:
        pronouncer = Pronouncer.for_language(corpus.language)
    pronouncer.save(out_dir / "pronouncer")

    phrases, rarest, shares = _phrases(pool)
    sounds = [
        Sounds.from_texts(pool.written, pronouncer, count),
        Sounds.from_texts(phrases, pronouncer, 1),
    ]
    SoundIndex.from_sounds(Sounds.concatenate(sounds)).save(out_dir / "names")
    save_table(out_dir / "names", "names", written=[*pool.written, *phrases])
    words = sorted(set(map(lower, vocabulary)))
    save_table(out_dir, "words", words=words)
    articles = _articles(corpus, pool)
    save_arrays(
        out_dir,
        articles=articles.values,
        first_article=articles.offsets,
        pool_word=np.array([*range(len(pool.words)), *rarest], np.int32),
        log_share=np.log(np.array([1.0] * len(pool.words) + shares, np.float32)),
        word_statistics=_word_statistics(corpus, pool, words),
    )


def load_articles(directory: Path, corpus_dir: Path, pool: Pool) -> Ragged:
    """Return the articles that hold each pool word. A model of 0.1.0 has them only in its text."""
    if not (directory / "articles.npy").exists():
        return _articles(load_corpus(corpus_dir), pool)
    return Ragged(load_array(directory, "articles"), load_array(directory, "first_article"))


def _articles(corpus: Corpus, pool: Pool) -> Ragged:
    from onoma.corpus.terms import count_matrix  # SciPy, which opening a model does without

    ids = dict(zip(pool.words, range(len(pool.words)), strict=True))
    pool_word = np.array([ids.get(stem(word), -1) for word in corpus.words], np.int64)
    by_word = count_matrix(corpus, pool_word, len(ids)).tocsc()
    return Ragged(by_word.indices.astype(np.int32), by_word.indptr.astype(np.int64))


def _phrases(pool: Pool) -> tuple[list[str], list[int], list[float]]:
    """The phrases that are a usual way to say their rarest word."""
    ids, counts = {fold(word): index for index, word in enumerate(pool.words)}, pool.count.tolist()
    phrases, rarest, shares = [], [], []
    for phrase, count in zip(pool.phrases, pool.phrase_count.tolist(), strict=True):
        members = [ids[word] for word in fold(phrase).split() if word in ids]
        if not members:
            continue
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
