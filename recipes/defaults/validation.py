"""What a classifier does to a condition's documents, before any rescoring."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from recipes.defaults.documents import Searched
from tabulate import tabulate

from onoma.recovery.candidates.record import Candidates
from onoma.recovery.engine import LEAST_REPORTED
from onoma.recovery.hits.document import Rounds
from onoma.recovery.hits.selection import select
from onoma.scoring.calibration import calibration_error, reliability
from onoma.scoring.judging import Reference, judge
from onoma.scoring.words import KnownWords
from onoma_kws.languages.spelling import stem
from onoma_kws.runtime.arrays import Floats


def written_words(found: Candidates, probability: Floats, threshold: float) -> list[str]:
    words, chosen = [], select(found.rows, probability, threshold)
    for segment, one_best in enumerate(found.one_bests):
        nearest = one_best.nearest
        said = [nearest[n].text if n in nearest else w.spoken for n, w in enumerate(one_best.words)]
        for row in reversed(chosen.get(segment, [])):
            if probability[row] >= threshold:
                each = found.rows[row]
                said[each.first : each.stop] = [each.name + each.ending]
        words += " ".join(said).split()
    return words


@dataclass(frozen=True)
class Validated:
    scores: dict[str, float]  # F1 over the OOV names, and the words that were fixed and broken
    hits: list[tuple[float, bool]]  # the probability of each, and whether it is right


def validate(
    documents: Iterable[Searched], by_fold: Sequence[Rounds], known: KnownWords, threshold: float
) -> Validated:
    total, hits = Counter[str](), list[tuple[float, bool]]()
    for each in documents:
        found, probability = by_fold[each.document.fold].classify(each.document.candidates)
        # A known word that was written as listed is no hit, and would flatter the figure.
        is_plain = (found.column("exact") > 0) & (found.column("oov_words") == 0)
        reported = (probability >= LEAST_REPORTED) & ~is_plain
        hits += zip(probability[reported], found.column("said")[reported] > 0, strict=True)
        words, names = each.sample.reference, {name.lower() for name in each.sample.oov_names}
        reference = Reference("", words, [n for n, word in enumerate(words) if stem(word) in names])
        own = [part for one in found.one_bests for w in one.words for part in w.spoken.split()]
        before = judge(reference, own, known)
        after = judge(reference, written_words(found, probability, threshold), known)
        total.update(after.counts._asdict())
        total["fixed"] += int((after.found & ~before.found).sum())
        total["broken"] += int((before.found & ~after.found).sum())
    f1 = 2 * total["hits"] / max(total["hits"] + total["false_alarms"] + total["names"], 1)
    scores = {"f1": round(f1, 3), "fixed": total["fixed"], "broken": total["broken"]}
    return Validated(scores, hits)


def calibration_table(results: Iterable[tuple[str, Validated]]) -> str:
    """Give the calibration error of each kind of input. One condition has too few hits for it."""
    by_kind = defaultdict(list)
    for kind, each in results:
        by_kind[kind] += each.hits
    rows = [
        (kind, len(hits), calibration_error(reliability(*np.array(hits).T)))
        for kind, hits in by_kind.items()
    ]
    return tabulate(rows, ("input", "hits", "calibration error"), "github", floatfmt=".3f")
