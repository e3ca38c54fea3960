"""Each document's likeliest names under a model: what `onoma rank` does."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma.corpus.collection import NAME_SHARE, Pool
from onoma.corpus.storage import load_pool
from onoma.model.store import read_parts
from onoma.names.lists import read_names
from onoma.ranking import load_ranker
from onoma.ranking.documents import DocumentReader, SpokenDocument
from onoma.ranking.windows import story_windows
from onoma_kws.errors import InputError
from onoma_kws.runtime.arrays import Bools, best_of

logger = logging.getLogger(__name__)

_SEGMENT_WORDS = 30  # text has no segments, so windows may start this often


@dataclass(frozen=True)
class RankedName:
    word: str  # as the recogniser would write it
    written: str
    probability: float


class NameRanker:
    """Ranks a model's names, or those of them that a file lists."""

    def __init__(
        self, model_dir: Path, names: Path | None = None, encoding: str | None = None
    ) -> None:
        parts = read_parts(model_dir)
        if "ranker" not in parts:
            raise InputError(model_dir, "has no ranker; run `onoma train`")
        self.reader = DocumentReader.for_corpus(parts["corpus"])
        self._ranker, self._pool = load_ranker(parts["ranker"]), load_pool(parts["corpus"])
        self._allowed = self._pool.capitalised >= NAME_SHARE
        if names:
            self._allowed = listed_words(names, self._pool, self.reader, encoding)

    def rank(self, document: SpokenDocument, count: int) -> list[RankedName]:
        """A long document is ranked window by window, and a name keeps its best score."""
        priors = np.full(len(self._allowed), -np.inf, np.float32)
        for counts in _windows(document):
            priors = np.maximum(priors, self._ranker.log_priors(counts, document.date))
        best = best_of(priors, count, self._allowed)
        return [
            RankedName(self._pool.words[word], self._pool.written[word], probability)
            for word, probability in zip(best.tolist(), np.exp(priors[best]).tolist(), strict=True)
        ]


def _windows(document: SpokenDocument) -> Iterator[Counter[str]]:
    words, size = document.words, _SEGMENT_WORDS
    segments = [Counter(words[start : start + size]) for start in range(0, len(words) or 1, size)]
    for window in story_windows(segments):
        yield Counter(words[window.start * size : window.stop * size])


def listed_words(
    path: Path, pool: Pool, reader: DocumentReader, encoding: str | None = None
) -> Bools:
    """Which pool words a list of names holds."""
    names = read_names(path, encoding)
    for row in names.unusable:
        logger.warning("%s:%d: %r is left out: %s", path, row.line, row.text, row.reason)
    listed = reader.new_words(name.written for name in names.names)
    found = np.array([word in listed for word in pool.words], bool)
    if not found.any():
        raise InputError(path, "none of its names is in the model's pool")
    if missing := sorted(listed.difference(pool.words)):
        shown = ", ".join(missing[:5]) + ", ..." * (len(missing) > 5)
        logger.warning(
            "%s: %d words are not in the corpus, and not ranked: %s", path, len(missing), shown
        )
    return found
