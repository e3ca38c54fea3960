"""A document's likeliest names, by its topic and by its hits."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from onoma.ranking.windows import story_windows
from onoma.recovery.catalogue.knowledge import Knowledge
from onoma.recovery.catalogue.known import key_of, stem
from onoma.recovery.record import RecoveredDocument
from onoma_kws.arrays import Floats
from onoma_kws.spelling import lower


def top_names(recovered: RecoveredDocument, knowledge: Knowledge, count: int) -> dict[str, float]:
    """Written names, best first, with the probability that each is in the document.

    That is its prior or the confidence of its best hit, whichever is higher.
    """
    hits = [
        (stem(hit.name), hit.confidence)
        for hit in recovered.hits
        if hit.accepted or hit.origin != "unlisted"
    ]
    written: dict[str, str] = {}
    probability: dict[str, float] = {}
    for name, value in (*_priors(recovered, knowledge, count), *hits):
        name = written.setdefault(key_of(name), name)
        probability[name] = max(probability.get(name, 0.0), value)
    return dict(sorted(probability.items(), key=lambda item: -item[1])[:count])


def _priors(
    recovered: RecoveredDocument, knowledge: Knowledge, count: int
) -> Iterator[tuple[str, float]]:
    for catalogue in knowledge.listed.catalogues(recovered.id) if knowledge.listed else ():
        yield from _best(catalogue.index.names.written, catalogue.priors, count)
    if (trained := knowledge.trained) is not None:
        counts = [Counter(lower(each.word) for each in s.words) for s in recovered.segments]
        for window in story_windows(counts):
            total = sum(counts[window.start : window.stop], Counter[str]())
            yield from _best(trained.pool.written, trained.ranker.log_priors(total, None), count)


def _best(names: Sequence[str], log_priors: Floats, count: int) -> Iterator[tuple[str, float]]:
    for index in np.argsort(-log_priors, kind="stable")[:count].tolist():
        yield names[index], float(np.exp(log_priors[index]))
