"""Which ranker to train, and on what."""

from dataclasses import dataclass, field
from typing import Literal

from onoma.corpus.text_options import TermOptions
from onoma_kws.errors import OnomaError

Kind = Literal["combined", "neighbours", "frequency", "d-cbow", "d-cbow2", "d-cbow2+"]
MAX_DIMENSIONS = 2048


@dataclass(frozen=True)
class Preprocessing:
    """The limits apply to learned rankers. The article index always holds the whole pool."""

    terms: TermOptions = field(default_factory=TermOptions)
    min_name_count: int = 2  # occurrences of a name that gets a vector
    min_terms: int = 1  # of an article to learn from
    max_terms: int | None = None


@dataclass(frozen=True)
class NetworkOptions:
    """The D-CBOW networks."""

    form: Literal["tuned", "paper"] = "tuned"  # docs/training.md lists the differences
    start: Literal["lsa", "skip-gram"] = "lsa"
    stable: bool = True  # False lets D-CBOW2's second phase diverge, as in the paper
    first_epochs: int = 1  # at most, with the word vectors fixed
    second_epochs: int = 4  # at most, with everything trained
    patience: int = 2  # epochs without a better validation score that end a phase
    lexical: bool = True  # whether a tuned D-CBOW2+ that ranks alone has its lexical part

    def __post_init__(self) -> None:
        if min(self.first_epochs, self.second_epochs) < 0 or self.patience < 1:
            raise OnomaError("epochs cannot be negative, and patience must be 1 or more")


@dataclass(frozen=True)
class RankerOptions:
    kind: Kind = "combined"
    dimensions: int = 128  # of word vectors
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    network: NetworkOptions = field(default_factory=NetworkOptions)
    passes: int | None = None  # of skip-gram over the corpus; by default 2, or more if it is small
    seed: int = 0

    def __post_init__(self) -> None:
        if not 2 <= self.dimensions <= MAX_DIMENSIONS:
            raise OnomaError(f"dimensions is {self.dimensions}; give 2 to {MAX_DIMENSIONS:,}")
        if self.seed < 0 or (self.passes is not None and self.passes < 1):
            raise OnomaError("passes must be 1 or more, and the seed cannot be negative")

    @property
    def has_lexical_part(self) -> bool:
        tuned = self.kind == "d-cbow2+" and self.network.form == "tuned"
        return self.kind == "combined" or (tuned and self.network.lexical)
