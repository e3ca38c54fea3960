"""How well words fit their sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from onoma.recovery.priors.vocabulary import Vocabulary
from onoma_kws.languages.spelling import fold, lower
from onoma_kws.ngram.model import NgramWords
from onoma_kws.runtime.arrays import Floats, Ragged, offsets_of

_UNKNOWN_LIFT = -1.5  # a typical back-off weight
_SPHINX_NATS = float(np.log(1.0001))  # its log base
_SPHINX_UNKNOWN = -1_000_000  # in that base: an unknown word scores below this


@dataclass(frozen=True)
class SentenceModel:
    """A model's general trigram; without one, the English trigram that pocketsphinx ships."""

    vocabulary: Vocabulary
    language: str
    ngram: NgramWords | None = None

    def words_of(self, name: str) -> list[str]:
        """Return a written name as the trigram's words."""
        known = self.ngram.index if self.ngram else ()
        return [w if w in known else fold(w) for w in lower(name).replace("-", " ").split()]

    def lifts(self, rows: Sequence[Sequence[str]]) -> Floats:
        """Return log P(word | the two before it) - log P(word) for every word of every row.

        It is NaN where the language has no trigram.
        """
        if (model := self.ngram) is not None:
            ids, offsets = model.ids(chain.from_iterable(rows)), offsets_of(list(map(len, rows)))
            ends = offsets[1:] + np.arange(len(rows))
            lifts = np.delete(model.log_probs(Ragged(ids, offsets)), ends)
            return np.where(
                ids == model.unknown, _UNKNOWN_LIFT, lifts - model.unigram_log_probs[ids]
            )
        if self.language != "en":
            return np.full(sum(map(len, rows)), np.nan)
        histories = (zip(row, ["<s>", *row], ["", "<s>", *row], strict=False) for row in rows)
        return np.fromiter(map(_english_lift, chain.from_iterable(histories)), np.float64)

    def totals(self, sentences: Ragged, words: Sequence[str]) -> Floats:
        """Return the log probability of each row of numbers in `words`."""
        rows = [[words[each] for each in sentences[row].tolist()] for row in range(len(sentences))]
        scores = self.vocabulary.log_probs(words)[sentences.values] + np.nan_to_num(
            self.lifts(rows)
        )
        return np.diff(np.append(0, np.cumsum(scores))[sentences.offsets])


@cache
def _english_trigram() -> Any:
    import pocketsphinx

    return pocketsphinx.NGramModel.readfile(pocketsphinx.get_model_path("en-us/en-us.lm.bin"))


@lru_cache(maxsize=1 << 16)
def _english_lift(backwards: tuple[str, str, str]) -> float:
    log_prob = _english_trigram().prob
    alone = log_prob(backwards[:1])
    return (
        _UNKNOWN_LIFT if alone < _SPHINX_UNKNOWN else _SPHINX_NATS * (log_prob(backwards) - alone)
    )
