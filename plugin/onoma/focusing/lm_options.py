"""Options of the focusing language model."""

from dataclasses import dataclass, field
from typing import Literal

from onoma.corpus.text_options import TermOptions
from onoma_kws.errors import OnomaError


@dataclass(frozen=True)
class FocusingOptions:
    # "paper": one bigram model of the best units, mixed with the general model.
    # "map": the best units' n-grams and words, with weights by context.
    # "extended": the map's nearest articles in place of its units, a cache, and word classes.
    form: Literal["extended", "map", "paper"] = "extended"
    units: int = 2560  # at most; a small corpus gets one for every few articles
    best_units: int = 10  # how many units the other two forms focus on
    search: Literal["full", "shortcut"] = "full"
    weighting: Literal["idf", "entropy"] = "idf"
    dimensions: int = 1024  # of the random projection
    terms: TermOptions = field(default_factory=TermOptions)
    held_out_words: int = 400_000  # at most this much of the corpus fits the mixture weights
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("units", "best_units", "dimensions"):
            if getattr(self, name) < 1:
                raise OnomaError(f"the focusing option {name} must be 1 or more")
