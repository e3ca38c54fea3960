"""The calibration of a recovery's hits, and their F1 at each threshold."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from onoma.scoring.calibration import calibration_error, reliability
from onoma.scoring.judging import Counts, Scored, judge
from onoma.scoring.measures import totals
from onoma.scoring.words import KnownWords
from onoma_kws.errors import InputError
from onoma_kws.files import json_records, read_lines
from onoma_kws.lattice.word_lattice import TimedWord
from onoma_kws.runtime.arrays import Bools, Ints

THRESHOLDS = [step / 20 for step in range(1, 20)]
_TOUCHING = 0.005  # seconds: times are rounded, so neighbours may seem to overlap


@dataclass(frozen=True)
class ScoredHit:
    """What scoring needs of a hit."""

    name: str
    start: float
    end: float
    confidence: float
    accepted: bool
    heard: str = ""
    log_prior: float | None = None

    def overlaps(self, other: "ScoredHit") -> bool:
        return min(self.end - other.start, other.end - self.start) > _TOUCHING


def read_hits(path: Path) -> dict[str, list[ScoredHit]]:
    """The hits in `hits.jsonl`, by recording."""
    hits = defaultdict(list)
    for number, row in json_records(path, read_lines(path)):
        try:
            start, end, confidence = (float(row[key]) for key in ("start", "end", "confidence"))
            hit = str(row["name"]), start, end, confidence, bool(row["accepted"])
            prior = row.get("evidence", {}).get("log_prior")
            prior = None if prior is None else float(prior)
            hits[row["recording"]].append(ScoredHit(*hit, str(row.get("heard", "")), prior))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(path, f"not a line of hits.jsonl ({error!r})", number) from error
    return hits


def written_hits(document: Scored, known: KnownWords) -> list[ScoredHit]:
    """With no file of hits: the transcript's words that are outside the vocabulary."""
    judgement = document.judgement
    unknown = {
        i for word, i in zip(judgement.words, judgement.origin, strict=True) if word not in known
    }
    return [
        ScoredHit(each.word, each.start, each.end, each.confidence, accepted=True)
        for index, each in enumerate(document.words)
        if index in unknown and each.confidence is not None
    ]


def assess(
    documents: Sequence[Scored],
    hits: Mapping[str, Sequence[ScoredHit]],
    known: KnownWords,
    baseline: Sequence[Scored] | None = None,
    own_threshold: float | None = None,
) -> dict[str, Any]:
    """The calibration of the hits, and precision, recall and F1 at each threshold.

    Args:
        baseline: the first pass, whose words return where a hit is taken out.
        own_threshold: the recovery's, which gets a row too; by default its weakest written hit.
    """
    every: list[ScoredHit] = []
    verdicts: list[bool] = []
    counts = []  # [document, threshold]
    steps = sorted({*THRESHOLDS, *filter(None, [own_threshold])})
    written = (hit.confidence for each in hits.values() for hit in each if hit.accepted)
    ceiling = own_threshold or min(written, default=1.0)
    for number, document in enumerate(documents):
        own = hits.get(document.judgement.reference.id, ())
        hit_judge = _HitJudge(document, known, baseline[number].words if baseline else ())
        every += own
        verdicts += hit_judge.are_right(own)
        # A hit that reached the run's threshold and was not written lost to better words.
        accepted = [hit for hit in own if hit.accepted]
        own = [
            hit
            for hit in own
            if hit.accepted or hit.confidence < ceiling or any(map(hit.overlaps, accepted))
        ]
        counts.append([hit_judge.counts_at(own, each) for each in steps])
    if not every:
        return {}
    thresholds = [
        {"threshold": threshold} | {key: total[key] for key in ("precision", "recall", "f1")}
        for threshold, total in zip(steps, map(totals, zip(*counts, strict=True)), strict=True)
    ]
    return {"calibration": _calibration(every, np.array(verdicts, bool)), "thresholds": thresholds}


def _calibration(hits: Sequence[ScoredHit], right: Bools) -> dict[str, Any]:
    confidence = np.array([hit.confidence for hit in hits])
    accepted = np.array([hit.accepted for hit in hits])
    bins = reliability(confidence, right)
    return {
        "hits": len(hits),
        "ece": calibration_error(bins),
        "accepted": int(accepted.sum()),
        "ece_accepted": calibration_error(reliability(confidence[accepted], right[accepted])),
        "bins": [asdict(each) for each in bins],
    }


class _HitJudge:
    """Judges a transcript with hits taken out or written in."""

    def __init__(self, document: Scored, known: KnownWords, first_pass: Sequence[TimedWord]):
        self._reference, self._known = document.judgement.reference, known
        words = [*document.words, *first_pass]
        self._words = np.array([each.word for each in words], object)
        self._middle = np.array([(each.start + each.end) / 2 for each in words])
        self._is_final = np.arange(len(words)) < len(document.words)
        # Neighbouring thresholds often change the same hits.
        self._counts: dict[tuple[ScoredHit, ...], Counts] = {(): document.judgement.counts}

    def are_right(self, hits: Sequence[ScoredHit]) -> list[bool]:
        """Write in as many hits at once as do not overlap, until all have been judged."""
        right: dict[ScoredHit, bool] = {}
        waiting = list(hits)
        while waiting:
            chosen = apart(waiting)
            words, places = self._written_in([], chosen)
            verdicts = judge(self._reference, words, None).right_as_written(len(words))
            right.update(zip(chosen, verdicts[places].tolist(), strict=True))
            waiting = [hit for hit in waiting if hit not in right]
        return [right[hit] for hit in hits]

    def counts_at(self, hits: Sequence[ScoredHit], threshold: float) -> Counts:
        """Count as for a run that writes the best hit of each place, if it reaches `threshold`."""
        dropped = [hit for hit in hits if hit.accepted and hit.confidence < threshold]
        kept = apart(hit for hit in hits if hit.confidence >= threshold)
        added = [hit for hit in kept if not hit.accepted]
        changed = (*dropped, *added)
        if changed not in self._counts:
            words, _ = self._written_in(dropped, added)
            self._counts[changed] = judge(self._reference, words, self._known).counts
        return self._counts[changed]

    def _under(self, hits: Iterable[ScoredHit]) -> Bools:
        under = np.zeros(len(self._words), bool)
        for hit in hits:
            under |= (self._middle >= hit.start) & (self._middle <= hit.end)
        return under

    def _written_in(
        self, dropped: Iterable[ScoredHit], added: Sequence[ScoredHit]
    ) -> tuple[list[str], Ints]:
        """The words, with the first pass's for `dropped`, and the places of the `added` names."""
        kept = (self._is_final ^ self._under(dropped)) & ~self._under(added)
        texts = np.append(self._words[kept], np.array([each.name for each in added], object))
        times = np.append(self._middle[kept], [(each.start + each.end) / 2 for each in added])
        order = np.argsort(times, kind="stable")
        return texts[order].tolist(), np.argsort(order)[kept.sum() :]


def apart(hits: Iterable[ScoredHit]) -> list[ScoredHit]:
    """Return the hits that overlap no better one, in time order. An accepted hit is the best."""
    taken: list[ScoredHit] = []
    for hit in sorted(hits, key=lambda each: (not each.accepted, -each.confidence)):
        place = bisect_left(taken, hit.start, key=lambda each: each.start)
        if not any(map(hit.overlaps, taken[max(place - 1, 0) : place + 1])):
            taken.insert(place, hit)
    return taken
