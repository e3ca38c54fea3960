"""Rankers: from a document's first pass to a prior for every word of the pool."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onoma.ranking.ranker import Ranker


def load_ranker(directory: Path) -> "Ranker":
    """Load a model's `ranker` part, whatever its kind."""
    from onoma.ranking.kinds import open_ranker

    return open_ranker(directory)
