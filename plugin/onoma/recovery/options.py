"""What recovery draws on, and how it runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from onoma_kws.errors import OnomaError


@dataclass(frozen=True)
class Sources:
    """Where names come from: a model, a list, the recordings' context, or several of these."""

    model: Path | None = None
    names: Path | tuple[Path, ...] | None = None  # several lists are merged
    lexicon: Path | None = None  # the recogniser's phone lexicon; a model brings its own
    calibration: Path | None = None  # from `onoma calibrate`; else the shipped one
    context: Path | tuple[Path, ...] | None = None  # scripts or slides, for all documents or each
    language: str | None = None  # by default the model's, or English
    encoding: str | None = None  # of the list, the context and the corrections
    corrections: tuple[Path, ...] = ()  # copies of changes.tsv that an editor has marked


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


@dataclass(frozen=True)
class Weights:
    """The threshold, and the weights of a hypothesis's scores as multiples of the LM scale."""

    threshold: float = 0.36  # the probability from which a name is written
    first_pass_lm: float = 0.25
    new_lm: float = 1.25
    word: float = 3.0  # for each word
