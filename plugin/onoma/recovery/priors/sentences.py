"""How well some words fit their sentence."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np

from onoma.recovery.priors.vocabulary import UNSEEN, Vocabulary
from onoma_kws.languages.spelling import fold, lower
from onoma_kws.ngram.model import NgramWords
from onoma_kws.runtime.arrays import Floats, Ragged, offsets_of

_NEIGHBOURS = 2  # words on each side
_UNKNOWN_LIFT = -1.5  # a typical back-off weight
_SPHINX_NATS = float(np.log(1.0001))  # its log base
_SPHINX_UNKNOWN = -100.0  # nats: an unknown word scores below this
_GENERAL_WORDS = 50_000  # how many words of a recording's context the general model is worth
_GENERAL_FOLLOWERS = 20  # and how many occurrences of one word, in predicting the next

Replacement = tuple[Sequence[str], Sequence[str], Sequence[str]]  # (before, words, after)


def around(words: Sequence[str], first: int, stop: int, middle: Sequence[str]) -> Replacement:
    return words[max(first - _NEIGHBOURS, 0) : first], middle, words[stop : stop + _NEIGHBOURS]


@dataclass(frozen=True)
class SentenceModel:
    """A model's general trigram; without one, the English trigram that pocketsphinx ships."""

    vocabulary: Vocabulary
    language: str
    ngram: NgramWords | None = None
    unigrams: Counter[str] = field(default_factory=Counter)  # of a recording's context
    bigrams: Counter[tuple[str, str]] = field(default_factory=Counter)

    def adapted(self, sentences: Iterable[Sequence[str]]) -> "SentenceModel":
        """Mix in the counts of a recording's script or slides."""
        sentences = list(sentences)
        bigrams = Counter(chain.from_iterable(map(pairwise, sentences)))
        return replace(self, unigrams=Counter(chain.from_iterable(sentences)), bigrams=bigrams)

    def knows(self, word: str) -> bool:
        return self.ngram is not None and word in self.ngram.index

    def words_of(self, name: str) -> list[str]:
        """A written name as this model's words."""
        return [w if self.knows(w) else fold(w) for w in lower(name).replace("-", " ").split()]

    def unigram_log_probs(self, words: Sequence[str]) -> Floats:
        general = self.vocabulary.log_probs(words)
        if not self.unigrams:
            return general
        counts = np.array([self.unigrams[word] for word in words])
        total = self.unigrams.total() + _GENERAL_WORDS
        return np.log((counts + _GENERAL_WORDS * np.exp(general)) / total)

    def fits(self, replacements: Sequence[Replacement]) -> tuple[Floats, Floats, Floats]:
        """Return the log probability of the words alone, and two log lifts, each of shape [N].

        The first lift is that of the words, from those before. The second is that of the words
        after. Both are NaN where there is no n-gram.
        """
        rows = [[*before, *words, *after] for before, words, after in replacements]
        sizes = np.array([[len(part) for part in each] for each in replacements], np.int64)
        alone, lift = self._alone_and_lift(rows)
        part = np.repeat(np.arange(sizes.size), sizes.ravel())
        alone, lift = (
            np.bincount(part, values, sizes.size).astype(np.float64).reshape(-1, 3)
            for values in (alone, lift)
        )
        return alone[:, 1], lift[:, 1], lift[:, 2]

    def lifts(self, rows: list[list[str]]) -> Floats:
        """Return the log lift of every word from those before it in its row."""
        return self._alone_and_lift(rows)[1]

    def _alone_and_lift(self, rows: list[list[str]]) -> tuple[Floats, Floats]:
        words = list(chain.from_iterable(rows))
        if self.ngram is not None:
            in_context, alone = _ngram_log_probs(self.ngram, rows)
        elif self.language == "en":
            in_context, alone = (
                _english(rows),
                np.fromiter(map(_english_unigram, words), np.float64),
            )
        else:
            alone = self.vocabulary.log_probs(words)
            in_context = np.full(len(words), np.nan)
        lift = in_context - alone
        if self.ngram is not None or self.language == "en":
            lift = np.nan_to_num(lift, nan=_UNKNOWN_LIFT)
        alone = np.nan_to_num(alone, nan=UNSEEN)
        if self.bigrams:
            lift = self._with_bigrams(rows, alone + lift) - self.unigram_log_probs(words)
        return alone, lift

    def _with_bigrams(self, rows: list[list[str]], general: Floats) -> Floats:
        pairs = [pair for row in rows for pair in pairwise(["", *row])]
        counts = np.array([(self.bigrams[pair], self.unigrams[pair[0]]) for pair in pairs])
        words = [word for _, word in pairs]
        general = general + self.unigram_log_probs(words) - self.vocabulary.log_probs(words)
        mixed = counts[:, 0] + _GENERAL_FOLLOWERS * np.exp(np.minimum(general, 0))
        return np.log(mixed / (counts[:, 1] + _GENERAL_FOLLOWERS))


def _ngram_log_probs(model: NgramWords, rows: list[list[str]]) -> tuple[Floats, Floats]:
    """Of every word, after the others of its row and alone; NaN where it is unknown."""
    ids, offsets = model.ids(chain.from_iterable(rows)), offsets_of([len(row) for row in rows])
    in_context = np.delete(
        model.log_probs(Ragged(ids, offsets)), offsets[1:] + np.arange(len(rows))
    )
    return in_context, np.where(ids == model.unknown, np.nan, model.unigram_log_probs[ids])


@cache
def _english_trigram() -> Any:
    import pocketsphinx

    return pocketsphinx.NGramModel.readfile(pocketsphinx.get_model_path("en-us/en-us.lm.bin"))


def _english(rows: Sequence[Sequence[str]]) -> Floats:
    """The log probability of every word given those before it in its row; NaN if unknown."""
    prob = _english_trigram().prob
    backwards = (row[max(i - 2, 0) : i + 1][::-1] for row in rows for i in range(len(row)))
    log_probs = _SPHINX_NATS * np.array([prob(words) for words in backwards], np.float64)
    return np.where(log_probs < _SPHINX_UNKNOWN, np.nan, log_probs)


@lru_cache(maxsize=1 << 16)
def _english_unigram(word: str) -> float:
    log_prob = _SPHINX_NATS * _english_trigram().prob([word])
    return np.nan if log_prob < _SPHINX_UNKNOWN else log_prob
