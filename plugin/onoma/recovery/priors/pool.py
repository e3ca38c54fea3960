"""A model's pool of names, with the ranker that gives their priors."""

import datetime
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from onoma.corpus.storage import load_pool
from onoma.model.pool_index import PoolIndex
from onoma.ranking import load_ranker
from onoma.recovery.priors.keywords import Keywords
from onoma_kws.errors import InputError
from onoma_kws.languages.spelling import fold
from onoma_kws.runtime.arrays import Floats, highest
from onoma_kws.search.shortlist import WeightedIndex
from onoma_kws.search.sounds import SoundIndex


class RankedPool:
    def __init__(self, model: Path, parts: Mapping[str, Path]) -> None:
        if missing := [part for part in ("corpus", "ranker", "sounds") if part not in parts]:
            raise InputError(model, f"has no {' or '.join(missing)}; run `onoma train` again")
        self.pool = load_pool(parts["corpus"])
        self.ranker = load_ranker(parts["ranker"])
        self.sounds = PoolIndex.load(parts["sounds"])
        self._ids = dict(zip(map(fold, self.pool.words), range(len(self.pool.words)), strict=True))

    def keywords(
        self, counts: Mapping[str, float], date: datetime.date | None, top_n: int | None
    ) -> Keywords:
        """Return the pool's words and phrases for a story, given as its words' counts.

        A phrase has the prior of its rarest word, times its share of that word's mentions.
        """
        priors, sounds = self.ranker.log_priors(counts, date).astype(np.float32), self.sounds
        if top_n is None:
            priors = priors[sounds.pool_word] + sounds.log_share
            return Keywords("pool", sounds.written, WeightedIndex(sounds.index, priors))
        # Indexing a few names is quicker than weighing the index of them all.
        is_top = np.zeros(len(priors), bool)
        is_top[highest(priors, top_n)] = True
        kept = np.flatnonzero(is_top.take(sounds.pool_word))
        index = SoundIndex.from_sounds(sounds.index.sounds.take(kept))
        written = [sounds.written[each] for each in kept.tolist()]
        priors = priors[sounds.pool_word[kept]] + sounds.log_share[kept]
        return Keywords("pool", written, WeightedIndex(index, priors))

    def statistics(self, words: Sequence[str]) -> Floats:
        """Return [3, word] each folded word's mentions in the corpus, its articles, and the share
        of its mentions that are capitalised. They are NaN for a word that the pool lacks.
        """
        ids, pool = np.array([self._ids.get(word, -1) for word in words], np.int64), self.pool
        values = np.full((3, len(ids)), np.nan)
        columns = pool.count, pool.article_count, pool.capitalised
        values[:, ids >= 0] = [each[ids[ids >= 0]] for each in columns]
        return values
