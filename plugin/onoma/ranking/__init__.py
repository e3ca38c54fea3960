"""Rankers: from a document's first pass to a prior for every word of the pool."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from onoma_kws.storage.versions import read_versioned

if TYPE_CHECKING:
    from onoma.ranking.ranker import Ranker

FORMAT_VERSION = 2  # adds the lexical part of D-CBOW2+, and rebuilds `combined` on it

_CLASSES = {
    "combined": "combined.ranker.CombinedRanker",
    "neighbours": "neighbours.NeighbourRanker",
    "frequency": "neighbours.FrequencyRanker",
    "d-cbow": "embedding.network.DcbowRanker",
    "d-cbow2": "embedding.network.DcbowRanker",
    "d-cbow2+": "embedding.network.DcbowRanker",
    "average-vec": "embedding.baselines.AverageVecRanker",
    "doc2vec": "embedding.baselines.Doc2VecRanker",
    "lda": "embedding.baselines.LdaRanker",
}


def load_ranker(directory: Path) -> "Ranker":
    """Load a model's `ranker` part, whatever its kind."""
    from onoma.corpus.tables import base_of  # NumPy, which `onoma --help` does without

    path = base_of(directory) / "ranker.json"
    with read_versioned(path, FORMAT_VERSION, kind="a ranker") as table:
        kind, term_ids = table["kind"], table["term_ids"]
        if kind not in _CLASSES:
            raise ValueError(f"a ranker of unknown kind {kind!r}")
    if kind == "combined" and table["format_version"] < 2:
        from onoma.ranking.version1.ranker import Version1Ranker

        return Version1Ranker(directory, term_ids)
    module, _, name = _CLASSES[kind].rpartition(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), name)(directory, term_ids)
