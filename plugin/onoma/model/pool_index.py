"""A model's `sounds` part: the pronunciations of the pool's words and phrases."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from onoma.corpus.collection import Pool
from onoma.corpus.tables import base_of, load_array, load_table, save_layer, save_table
from onoma.model.sound_options import SoundOptions
from onoma_kws.languages.spelling import fold, lower
from onoma_kws.pronounce import Pronouncer
from onoma_kws.runtime.arrays import Floats, Ints, save_arrays
from onoma_kws.search.sounds import SoundIndex, Sounds

_LEAST_PHRASE_SHARE = 0.2  # of the occurrences of a phrase's rarest word
_LEAST_PHRASE_COUNT = 2


@dataclass(frozen=True)
class PoolIndex:
    pronouncer: Pronouncer
    written: Sequence[str]  # the pool's words, then its phrases
    index: SoundIndex
    pool_word: Ints  # [name] the pool word itself, or a phrase's rarest
    log_share: Floats  # [name] of that word's occurrences
    word_ids: Mapping[str, int]  # the vocabulary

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
        )


def build_pool_index(
    language: str,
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
        pronouncer = Pronouncer.from_lexicon(options.lexicon, language)
    else:
        pronouncer = Pronouncer.for_language(language)
    pronouncer.save(out_dir / "pronouncer")

    phrases, rarest, shares = _phrases(pool)
    reused = [base_of(old_dir), old_dir] if old_dir else []
    count = _most_pronunciations(reused[0]) if reused else options.pronunciations
    sounds = _sounds(pool.written, phrases, pronouncer, count, reused)
    SoundIndex.from_sounds(sounds).save(out_dir / "names")
    save_table(out_dir / "names", "names", written=[*pool.written, *phrases])
    save_table(out_dir, "words", words=sorted(set(map(lower, vocabulary))))
    save_arrays(
        out_dir,
        pool_word=np.array([*range(len(pool.words)), *rarest], np.int32),
        log_share=np.log(np.array([1.0] * len(pool.words) + shares, np.float32)),
    )


def layer_pool_index(pool: Pool, out_dir: Path, old_dir: Path) -> None:
    """Write a layer with the words and phrases of the pool that the base of `old_dir` lacks."""
    base = base_of(old_dir)
    known, written = int(load_array(base, "pool_word").max(initial=-1)) + 1, _written(base)
    old_phrases = set(written[known:])
    is_new = [phrase not in old_phrases for phrase in pool.phrases]
    phrases, rarest, shares = _phrases(replace(pool, phrase_count=pool.phrase_count * is_new))
    words, pronouncer = pool.written[known:], Pronouncer.load(base / "pronouncer")
    reused = [old_dir] if old_dir != base else []
    _sounds(words, phrases, pronouncer, _most_pronunciations(base), reused).save(out_dir / "names")
    save_table(out_dir / "names", "names", written=[*words, *phrases])
    places = np.repeat([known, len(written)], [len(words), len(phrases)])
    changes: dict[str, Any] = {
        "places": places,
        "pool_word": (np.array([*range(known, len(pool.words)), *rarest], np.int32), places),
        "log_share": (np.log(np.array([1.0] * len(words) + shares, np.float32)), places),
    }
    save_layer(out_dir, base, changes)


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
