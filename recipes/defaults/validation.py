"""What a classifier does to a condition's documents, before any rescoring."""

from collections import Counter
from collections.abc import Iterable, Sequence

from recipes.defaults.documents import Searched

from onoma.recovery.candidates.record import Candidates
from onoma.recovery.hits.document import classify
from onoma.recovery.hits.selection import select
from onoma.scoring.judging import Reference, judge
from onoma.scoring.words import KnownWords
from onoma_kws.arrays import Floats
from onoma_kws.search.classifier import Classifier
from onoma_kws.spelling import stem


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


def validate(
    documents: Iterable[Searched],
    by_fold: Sequence[Classifier],
    known: KnownWords,
    threshold: float,
) -> dict[str, float]:
    """Return F1 over the OOV names, and how many words were fixed and broken."""
    total: Counter[str] = Counter()
    for each in documents:
        found, probability = classify(each.document.candidates, by_fold[each.document.fold])
        words, names = each.sample.reference, {name.lower() for name in each.sample.oov_names}
        reference = Reference("", words, [n for n, word in enumerate(words) if stem(word) in names])
        own = [part for one in found.one_bests for w in one.words for part in w.spoken.split()]
        before = judge(reference, own, known)
        after = judge(reference, written_words(found, probability, threshold), known)
        total.update(after.counts._asdict())
        total["fixed"] += int((after.found & ~before.found).sum())
        total["broken"] += int((before.found & ~after.found).sum())
    f1 = 2 * total["hits"] / max(total["hits"] + total["false_alarms"] + total["names"], 1)
    return {"f1": round(f1, 3), "fixed": total["fixed"], "broken": total["broken"]}
