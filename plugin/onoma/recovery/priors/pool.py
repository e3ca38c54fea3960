"""A model's pool of names, with the ranker that gives their priors."""

import datetime
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from onoma.corpus.storage import load_pool
from onoma.model.pool_index import PoolIndex, load_articles
from onoma.model.store import read_parts
from onoma.ranking import load_ranker
from onoma.recovery.priors.keywords import Keywords
from onoma_kws.errors import InputError
from onoma_kws.languages.spelling import fold
from onoma_kws.runtime.arrays import Floats, Ragged, highest
from onoma_kws.search.shortlist import WeightedIndex
from onoma_kws.search.sounds import SoundIndex


class RankedPool:
    def __init__(self, model: Path) -> None:
        parts = read_parts(model)
        if missing := [part for part in ("corpus", "ranker", "sounds") if part not in parts]:
            raise InputError(model, f"has no {' or '.join(missing)}; run `onoma train` again")
        self.pool = load_pool(parts["corpus"])
        self.ranker = load_ranker(parts["ranker"])
        self.sounds = PoolIndex.load(parts["sounds"])
        self.articles = load_articles(parts["sounds"], parts["corpus"], self.pool)
        self.ids = dict(zip(map(fold, self.pool.words), range(len(self.pool.words)), strict=True))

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

    def words_of(self, keys: Sequence[str]) -> Ragged:
        """Return the pool's words in each name, rarest first."""
        members = ([self.ids[word] for word in key.split() if word in self.ids] for key in keys)
        return Ragged.from_rows(sorted(each, key=self.pool.count.__getitem__) for each in members)

    def statistics(self, words: Ragged) -> tuple[Floats, Floats]:
        """Return the count and the capitalised share of each name's rarest pool word, or 0, NaN."""
        count, capitalised = np.zeros(len(words)), np.full(len(words), np.nan)
        pooled = np.flatnonzero(words.lengths)
        rarest = words.values[words.offsets[pooled]]
        count[pooled], capitalised[pooled] = self.pool.count[rarest], self.pool.capitalised[rarest]
        return count, capitalised

    def neighbour_lifts(self, words: Sequence[str]) -> Floats:
        """Return how much likelier each word is just before and just after a name, shape [N, 2]."""
        ids = np.array([self.sounds.word_ids.get(word, -1) for word in words], np.int64)
        return np.where(ids[:, None] >= 0, self.sounds.word_statistics[ids, 1:], 0.0)
