"""Texts split into a history that focuses a model and a future that it predicts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from onoma.focusing.components import Components, stacked
from onoma.focusing.focused import WHOLE_CACHE, Focused
from onoma.focusing.lexicon import as_ids

Sentences = Sequence[Sequence[str]]

_SENTENCES_A_SEGMENT = 2


class SplitText(NamedTuple):
    history: Sentences
    future: Sentences


def halves(sentences: Sentences) -> SplitText:
    """Cut at the sentence boundary that is nearest to the middle word."""
    words = np.cumsum([0, *map(len, sentences)])
    cut = int(np.abs(words - words[-1] / 2).argmin())
    return SplitText(sentences[:cut], sentences[cut:])


def interleaved(sentences: Sentences, random: np.random.Generator) -> list[SplitText]:
    """Predict each stretch from others on both sides of it, as in rescoring."""
    size = _SENTENCES_A_SEGMENT if len(sentences) > 2 * _SENTENCES_A_SEGMENT else 1
    folds = np.arange(len(sentences)) // size % random.integers(2, 5)
    return [
        SplitText(
            [each for each, own in zip(sentences, folds, strict=True) if own != fold],
            [each for each, own in zip(sentences, folds, strict=True) if own == fold],
        )
        for fold in np.unique(folds)
    ]


def predict(focused: Focused, future: Sentences) -> dict[str, Components]:
    """What the gate would mix for each word and sentence end."""
    asked, _ = focused.lexicon.ngrams([as_ids(future)], focused.order)
    ngrams = asked.ngrams[asked.of_token]
    return focused.components(ngrams, np.full(len(ngrams), WHOLE_CACHE))


def pooled(parts: Iterable[dict[str, Components]]) -> dict[str, Components]:
    parts = list(parts)
    return {name: stacked([part[name] for part in parts]) for name in parts[0]}
