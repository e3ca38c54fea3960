"""Queries and the names that they should retrieve."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from onoma.batch.rank import listed_words
from onoma.corpus.collection import Pool
from onoma.ranking.documents import DocumentReader, SpokenDocument
from onoma.scoring.references import read_references
from onoma_kws.errors import OnomaError
from onoma_kws.formats.fields import read_rows
from onoma_kws.runtime.arrays import Bools


@dataclass(frozen=True)
class RankingSet:
    articles: Path | None = None  # JSON Lines: dates, and queries and targets where none are given
    queries: Path | None = None  # Kaldi text or a CTM: a first pass, for instance
    targets: Path | None = None  # a document's id and its names on each line
    references: Path | None = None  # of speech, as `onoma score` reads them, in place of articles


@dataclass(frozen=True)
class RetrievalTask:
    documents: list[SpokenDocument]  # those that hold a name
    targets: list[frozenset[str]]


def ranked_words(pool: Pool, reader: DocumentReader, names: Path | None) -> Bools:
    """Return which pool words are ranked: those of a list, or else the names seen three times."""
    if names:
        return listed_words(names, pool, reader)
    return (pool.count >= 3) & (pool.capitalised >= 0.8)


def read_task(
    files: RankingSet, reader: DocumentReader, pool: Pool, allowed: Bools
) -> RetrievalTask:
    documents = written = list(reader.read(files.articles)) if files.articles else []
    if files.references:
        references = read_references(files.references)
        documents = written = [reader.from_words(each.id, each.words) for each in references]
    if files.queries:
        dates = {each.id: each.date for each in written}
        documents = [replace(each, date=dates.get(each.id)) for each in reader.read(files.queries)]
    if files.targets:
        targets = _read_targets(files.targets)
    else:
        names = {pool.words[word] for word in np.flatnonzero(allowed)}
        targets = {each.id: each.new_words & names for each in written}
    documents = [each for each in documents if targets.get(each.id)]
    if not documents:
        source = files.queries or files.references or files.articles
        raise OnomaError(f"{source}: no document has a name to retrieve")
    return RetrievalTask(documents, [targets[each.id] for each in documents])


def _read_targets(path: Path) -> dict[str, frozenset[str]]:
    return {key: frozenset(map(str.lower, names)) for _, (key, *names) in read_rows(path)}
