"""Made-up calls that load all that is loaded on first use: models, tables and compiled code."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from onoma.api.speech import Recogniser
from onoma_kws.posteriors import TokenSet

_TEXT = "Dr. O'Brien of H&M met Zorblat Quixley's 21st team at a peck in 2021, for $3.50."
_NAMES = ["Zorblatt Quixly", {"name": "R2-D2", "aliases": ["Artoo"]}, "H&M", "Peck", "Çağla"]


def sample_calls(recogniser: Recogniser) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield the arguments of a call of each kind that the recogniser allows."""
    yield _TEXT, {"names": _NAMES, "context": _TEXT}
    if recogniser.tokens is None:
        return
    posteriors = _spelling("the zorblat quixley team met", recogniser.tokens)
    yield posteriors, {"names": _NAMES}
    yield np.rint(-8 * np.log(posteriors)).astype(np.uint8), {}
    yield "The Zorblat Quixley team met.", {"names": _NAMES, "posteriors": posteriors}
    if recogniser.lang and (recogniser.lang.directory / "lexicon.txt").exists():
        _ = recogniser.lang.tree


def _spelling(text: str, tokens: TokenSet) -> np.ndarray:
    """Probabilities [frame, token] that spell as much of a text as the tokens can."""
    ids = {spelling: token for token, spelling in enumerate(tokens.spellings) if spelling}
    path, rest = [], f" {text}"
    while rest:
        size = next((size for size in range(len(rest), 0, -1) if rest[:size] in ids), 1)
        path += [ids.get(rest[:size], tokens.blank), tokens.blank]
        rest = rest[size:]
    probabilities = np.full((len(path), len(tokens.symbols)), 1e-9, np.float32)
    probabilities[np.arange(len(path)), path] = 1
    return probabilities
