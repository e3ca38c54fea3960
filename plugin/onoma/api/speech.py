"""Posteriors and k2 lattices that are in memory, checked as files are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from onoma.first_pass.batches import BatchReader
from onoma_kws.errors import OnomaError
from onoma_kws.formats.k2_files import ZIPFORMER_FRAME_SHIFT
from onoma_kws.formats.lang_dir import LangDir
from onoma_kws.formats.posteriors import check_posteriors, to_log_probs
from onoma_kws.formats.tokens import read_tokens, token_set
from onoma_kws.lattice.builder import LatticeError
from onoma_kws.lattice.fsa import from_k2, has_word_arcs, to_lattice
from onoma_kws.lattice.posteriors import Posteriors, TokenSet
from onoma_kws.utterance import Segment, Utterance


def is_array(value: Any) -> bool:
    """Whether it is NumPy's or torch's. Neither this nor `is_fsa` imports torch."""
    return hasattr(value, "shape") and hasattr(value, "dtype")


def is_fsa(value: Any) -> bool:
    return type(value).__module__.partition(".")[0] == "k2"


@dataclass(frozen=True)
class Recogniser:
    """What it takes to read a recogniser's posteriors and lattices."""

    tokens: TokenSet | None
    batches: BatchReader | None
    frame_shift: float | None

    @staticmethod
    def open(
        tokens: str | PathLike[str] | Sequence[str] | None,
        lang_dir: Path | None,
        frame_shift: float | None,
    ) -> "Recogniser":
        lang = LangDir(lang_dir) if lang_dir else None
        if isinstance(tokens, str | PathLike):
            own: TokenSet | None = read_tokens(Path(tokens))
        elif tokens is not None:
            own = token_set(tokens, "tokens")
        else:
            own = lang.tokens if lang else None
        if frame_shift is None and lang:
            frame_shift = ZIPFORMER_FRAME_SHIFT
        if own and not 0 < (frame_shift or 0) < 1:
            raise OnomaError("tokens need a frame_shift: the seconds of a frame, such as 0.04")
        return Recogniser(
            own, BatchReader(lang, frame_shift) if lang and frame_shift else None, frame_shift
        )

    def posteriors(self, value: Any) -> Posteriors:
        """Check and copy an array [frame, token], or a batch of one, from any device."""
        if self.tokens is None or self.frame_shift is None:
            raise OnomaError("for posteriors, give Recoverer tokens and frame_shift, or a lang_dir")
        if hasattr(value, "detach"):
            value = value.detach().cpu()
            value = value.float() if value.is_floating_point() else value  # NumPy has no bfloat16
        array, count = np.asarray(value), len(self.tokens.symbols)
        array = array[0] if array.ndim == 3 and len(array) == 1 else array
        if array.shape[1:] != (count,) or not (array.dtype == np.uint8 or array.dtype.kind == "f"):
            found = f"{array.dtype} {list(array.shape)}"
            raise OnomaError(f"the posteriors are {found}; expected floats [frame, {count}]")
        try:
            log_probs = to_log_probs(check_posteriors(array, self.tokens.blank))
        except ValueError as error:
            raise OnomaError(f"the array of posteriors {error}") from error
        return Posteriors(log_probs, self.tokens, self.frame_shift)

    def from_fsa(self, fsa: Any, document: str, posteriors: Posteriors | None) -> Utterance:
        """Read one lattice of icefall's, or one that `onoma convert --to k2` wrote."""
        if self.batches is None:
            raise OnomaError("for a k2.Fsa, give Recoverer the lang_dir that it was decoded with")
        try:
            automata = from_k2(fsa)
            if len(automata) != 1:
                raise LatticeError(f"it holds {len(automata)} lattices; give each, as lattice[i]")
            if has_word_arcs(one := automata[0]):
                lattice = to_lattice(one, one.properties.get("words") or self.batches.lang.words)
                segment = Segment(document, document, 0.0, float(lattice.time[-1]))
                return Utterance(segment, lattice, posteriors)
        except LatticeError as error:
            raise OnomaError(f"the k2.Fsa: {error}") from error
        segment = Segment(document, document, 0.0, math.inf)
        return self.batches.utterance(segment, one, posteriors and posteriors.log_probs)

    def from_posteriors(self, value: Any, document: str) -> Utterance:
        heard = self.posteriors(value)
        seconds = len(heard.log_probs) * heard.frame_shift
        return Utterance(Segment(document, document, 0.0, seconds), posteriors=heard)
