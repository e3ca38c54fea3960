"""The experiments on text alone: their options, and the way to their code in recipes/news."""

import importlib
import sys
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from onoma.focusing.lm_options import FocusingOptions
from onoma.ranking.ranker_options import RANKERS
from onoma_kws.errors import OnomaError

_CHECKOUT = Path(__file__).resolve().parents[3]


@dataclass(frozen=True)
class RankingSet:
    articles: Path | None = None  # JSON Lines: dates, and queries and targets where none are given
    queries: Path | None = None  # Kaldi text or a CTM: a first pass, for instance
    targets: Path | None = None  # a document's id and its names on each line
    references: Path | None = None  # of speech, as `onoma score` reads them, in place of articles

    def __post_init__(self) -> None:
        if not (self.articles or self.references or (self.queries and self.targets)):
            raise OnomaError("a ranking set needs articles, references, or queries and targets")


@dataclass(frozen=True)
class RankingExperimentOptions:
    names: Path | None = None  # the names to rank; by default those that meet the next two
    min_count: int = 3
    min_capitalised: float = 0.8
    rankers: tuple[str, ...] = tuple(RANKERS)

    def __post_init__(self) -> None:
        if not self.rankers or not set(self.rankers) <= set(RANKERS):
            raise OnomaError(f"choose rankers from {', '.join(RANKERS)}")


@dataclass(frozen=True)
class PerplexityOptions:
    focusing: FocusingOptions = field(default_factory=FocusingOptions)
    vocabulary_size: int = 50_000
    comparisons: bool = True  # the paper's models and rivals, and our model less each part
    map_sizes: tuple[int, ...] = (192, 2560)
    topics: int = 50  # of the EM topic mixture
    topic_iterations: int = 50


def load_comparison(experiment: str) -> ModuleType:
    """The code of "ranking" or "perplexity", from the checkout that onoma runs from."""
    if not (_CHECKOUT / "recipes" / "news" / experiment).is_dir():
        raise OnomaError(
            f"the {experiment} experiment is in recipes/news, which is not installed: "
            "run `pip install -e .` in a checkout of onoma"
        )
    if str(_CHECKOUT) not in sys.path:
        sys.path.append(str(_CHECKOUT))
    return importlib.import_module(f"recipes.news.{experiment}.comparison")
