"""Opening a stored ranker. Each kind's module is imported only when it is needed."""

import importlib
from pathlib import Path
from typing import Any

from onoma.corpus.tables import load_table
from onoma.ranking.ranker import Ranker
from onoma_kws.errors import InputError

_CLASSES = {
    "combined": "combined.ranker.CombinedRanker",
    "neighbours": "neighbours.NeighbourRanker",
    "frequency": "neighbours.FrequencyRanker",
    "d-cbow": "embedding.network.NetworkRanker",
    "d-cbow2": "embedding.network.NetworkRanker",
    "d-cbow2+": "embedding.network.NetworkRanker",
    "average-vec": "embedding.baselines.AverageVecRanker",
    "doc2vec": "embedding.baselines.Doc2VecRanker",
    "lda": "embedding.baselines.LdaRanker",
}


def ranker_class(kind: str) -> Any:
    module, _, name = _CLASSES[kind].rpartition(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), name)


def open_ranker(directory: Path) -> Ranker:
    table = load_table(directory, "ranker", "kind", "term_ids")
    if table["kind"] not in _CLASSES:
        raise InputError(directory, f"holds a ranker of unknown kind {table['kind']!r}")
    return ranker_class(table["kind"])(directory, table["term_ids"])
