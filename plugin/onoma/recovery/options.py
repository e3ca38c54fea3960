"""What recovery draws on, and how it runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from onoma_kws.errors import OnomaError


@dataclass(frozen=True)
class SoundOptions:
    lexicon: Path | None = None  # pronunciations to train G2P on; CMU's dictionary by default
    pronunciations: int = 3  # of each name


@dataclass(frozen=True)
class Sources:
    """A model, a list of names, or both."""

    model: Path | None = None
    names: Path | None = None
    lexicon: Path | None = None  # the recogniser's phone lexicon; a model brings its own
    calibration: Path | None = None  # from `onoma calibrate`; else the shipped one


@dataclass(frozen=True)
class RecoveryOptions:
    top_n: int | None = None  # search only a document's best names, not the whole pool
    unlisted: bool = True  # write unknown words that the posteriors clearly spell
    threshold: float | None = None  # the confidence from which a hit is written; None: calibrated
    language_model: Literal["focused", "general", "none"] = "focused"
    n_best: int = 100

    def __post_init__(self) -> None:
        if self.top_n is not None and self.top_n < 0:
            raise OnomaError(f"top_n is {self.top_n}; it cannot be negative")
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise OnomaError(f"threshold is {self.threshold}; it must lie between 0 and 1")
        if not 1 <= self.n_best <= 10_000:
            raise OnomaError(f"n_best is {self.n_best}; it must lie between 1 and 10,000")
