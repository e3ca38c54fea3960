"""A document's likeliest names, by its topic and by its hits."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from onoma.ranking.windows import story_windows
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.results import RecoveredDocument
from onoma.scoring.words import scored_parts
from onoma_kws.languages.spelling import key_of, lower, stem
from onoma_kws.runtime.arrays import Floats


def top_names(
    recovered: RecoveredDocument, engine: Engine, hints: Hints, count: int
) -> dict[str, float]:
    """Written names, best first, with the probability that each is in the document.

    That is its prior or the confidence of its best hit, whichever is higher.
    """
    # A rare word that the first pass wrote by itself needs no help, and may be its mistake.
    changed = {word for edit in recovered.edits for word in scored_parts(edit.new)}
    hits = [
        (stem(hit.name), hit.confidence)
        for hit in recovered.hits
        if hit.origin != "unlisted" or (hit.accepted and changed >= set(scored_parts(hit.name)))
    ]
    written: dict[str, str] = {}
    probability: dict[str, float] = {}
    for name, value in (*_priors(recovered, engine, hints, count), *hits):
        name = written.setdefault(key_of(name), name)
        probability[name] = max(probability.get(name, 0.0), value)
    return dict(sorted(probability.items(), key=lambda item: -item[1])[:count])


def _priors(
    recovered: RecoveredDocument, engine: Engine, hints: Hints, count: int
) -> Iterator[tuple[str, float]]:
    for each in (*hints.names, *engine.lists.keywords(recovered.id)):
        yield from _best(each.written, each.index.priors[: each.parts.start], count)
    if (trained := engine.pool) is not None:
        counts = [Counter(lower(each.word) for each in s.words) for s in recovered.segments]
        for window in story_windows(counts):
            total = sum(counts[window.start : window.stop], Counter[str]())
            yield from _best(trained.pool.written, trained.ranker.log_priors(total, None), count)


def _best(names: Sequence[str], log_priors: Floats, count: int) -> Iterator[tuple[str, float]]:
    for index in np.argsort(-log_priors, kind="stable")[:count].tolist():
        yield names[index], float(np.exp(log_priors[index]))
