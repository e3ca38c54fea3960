"""Everything that search knows before it sees a document."""

import datetime
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from onoma.corpus.storage import load_pool
from onoma.model.store import read_parts
from onoma.ranking import load_ranker
from onoma.recovery.catalogue.known import KnownWords, key_of
from onoma.recovery.catalogue.listed import ListedNames
from onoma.recovery.catalogue.names import Catalogue
from onoma.recovery.catalogue.sounds import Sounds
from onoma.recovery.options import Sources
from onoma_kws.arrays import Floats
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.pronounce import Pronouncer


class TrainedPool:
    """A model's pool, with its ranker."""

    def __init__(self, model: Path) -> None:
        parts = read_parts(model)
        if missing := [part for part in ("corpus", "ranker", "sounds") if part not in parts]:
            raise InputError(model, f"has no {' or '.join(missing)}; run `onoma train` again")
        self.pool = load_pool(parts["corpus"])
        self.ranker = load_ranker(parts["ranker"])
        self.sounds = Sounds.load(parts["sounds"])
        self.ids = {key_of(word): index for index, word in enumerate(self.pool.words)}

    def catalogue(
        self, counts: Mapping[str, float], date: datetime.date | None, top_n: int | None
    ) -> Catalogue:
        priors = self.ranker.log_priors(counts, date).astype(np.float32)
        if top_n is not None and top_n < len(priors):
            priors[np.argpartition(-priors, top_n)[top_n:]] = -np.inf
        sounds = self.sounds
        priors = priors[sounds.pool_word] + sounds.log_share
        if top_n is None:
            return sounds.index.weighted(priors)
        return sounds.index.subset(np.flatnonzero(priors > -np.inf), priors)

    def statistics(self, keys: Sequence[str]) -> tuple[Floats, Floats]:
        """The count and the capitalised share of each name's rarest pool word; 0 and 1 if none."""
        count, capitalised = np.zeros(len(keys)), np.ones(len(keys))
        for index, key in enumerate(keys):
            if members := [self.ids[word] for word in key.split() if word in self.ids]:
                rarest = min(members, key=self.pool.count.__getitem__)
                count[index] = self.pool.count[rarest]
                capitalised[index] = self.pool.capitalised[rarest]
        return count, capitalised


class Knowledge:
    def __init__(self, sources: Sources, vocabulary: Collection[str] | None) -> None:
        if sources.model is None and sources.names is None:
            raise OnomaError("there are no names to look for: give a model, a list, or both")
        self.trained = TrainedPool(sources.model) if sources.model else None
        sounds = self.trained.sounds if self.trained else None
        if sounds is not None:
            self.pronouncer = sounds.pronouncer
        elif sources.lexicon is not None:
            self.pronouncer = Pronouncer.from_lexicon(sources.lexicon)
        else:
            self.pronouncer = Pronouncer.default()
        self.known = KnownWords(vocabulary, sounds)
        self.listed = ListedNames.load(sources.names, self.pronouncer) if sources.names else None
