"""General English, for when there is no model: the trigram that pocketsphinx ships."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from onoma_kws.arrays import Floats

_NATS = float(np.log(1.0001))  # its log base
_UNKNOWN_BELOW = -100.0


@cache
def _trigram() -> Any:
    import pocketsphinx

    return pocketsphinx.NGramModel.readfile(pocketsphinx.get_model_path("en-us/en-us.lm.bin"))


def english_log_probs(rows: Sequence[Sequence[str]]) -> Floats:
    """The log probability of every word given those before it in its row; NaN if unknown."""
    prob = _trigram().prob
    backwards = (row[max(i - 2, 0) : i + 1][::-1] for row in rows for i in range(len(row)))
    log_probs = _NATS * np.array([prob(words) for words in backwards], np.float64)
    return np.where(log_probs < _UNKNOWN_BELOW, np.nan, log_probs)
