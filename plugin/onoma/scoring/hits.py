"""How right the hits of a recovery are: by confidence, and as the threshold moves."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from onoma.scoring.calibration import calibration_error, reliability
from onoma.scoring.judging import Judgement, Scored, judge
from onoma.scoring.measures import totals
from onoma.scoring.words import KnownWords
from onoma_kws.errors import InputError
from onoma_kws.files import read_lines
from onoma_kws.lattice.record import TimedWord

THRESHOLDS = [step / 20 for step in range(1, 20)]
_TOUCHING = 0.005  # seconds: times are rounded, so neighbours may seem to overlap


@dataclass(frozen=True)
class Claim:
    """What scoring needs of a hit."""

    name: str
    start: float
    end: float
    confidence: float
    accepted: bool


def read_claims(path: Path) -> dict[str, list[Claim]]:
    """The hits in `hits.jsonl`, by recording."""
    claims = defaultdict(list)
    for number, line in read_lines(path):
        try:
            row = json.loads(line)
            start, end, confidence = (float(row[key]) for key in ("start", "end", "confidence"))
            claim = Claim(str(row["name"]), start, end, confidence, bool(row["accepted"]))
            claims[row["recording"]].append(claim)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(path, f"not a line of hits.jsonl ({error!r})", number) from error
    return claims


def written_claims(document: Scored, known: KnownWords) -> list[Claim]:
    """With no file of hits: the transcript's words that are outside the vocabulary."""
    judgement = document.judgement
    unknown = {
        i for word, i in zip(judgement.words, judgement.origin, strict=True) if word not in known
    }
    return [
        Claim(each.word, each.start, each.end, each.confidence, accepted=True)
        for index, each in enumerate(document.words)
        if index in unknown and each.confidence is not None
    ]


def assess(
    documents: Sequence[Scored], claims: Mapping[str, Sequence[Claim]], known: KnownWords
) -> dict[str, Any]:
    """The calibration of the hits, and precision, recall and F1 at each threshold."""
    paired = [(each, _by_rank(claims.get(each.judgement.reference.id, ()))) for each in documents]
    every = [claim for _, own in paired for claim in own]
    if not every:
        return {}
    right = np.array([each for pair in paired for each in _are_right(*pair)], bool)
    confidence = np.array([claim.confidence for claim in every])
    accepted = np.array([claim.accepted for claim in every])
    bins = reliability(confidence, right)
    calibration = {
        "hits": len(every),
        "ece": calibration_error(bins),
        "accepted": int(accepted.sum()),
        "ece_accepted": calibration_error(reliability(confidence[accepted], right[accepted])),
        "bins": [asdict(each) for each in bins],
    }
    thresholds = []
    for threshold in THRESHOLDS:
        total = totals([_at_threshold(*pair, threshold, known).counts for pair in paired])
        rates = {key: total[key] for key in ("precision", "recall", "f1")}
        thresholds.append({"threshold": threshold} | rates)
    return {"calibration": calibration, "thresholds": thresholds}


def _by_rank(claims: Iterable[Claim]) -> list[Claim]:
    return sorted(claims, key=lambda claim: (not claim.accepted, -claim.confidence))


def _are_right(document: Scored, claims: Sequence[Claim]) -> list[bool]:
    """Write each hit into the transcript, as many at once as do not overlap, and judge it."""
    right, waiting = {}, list(dict.fromkeys(claims))
    while waiting:
        chosen = _apart(waiting)
        words, places = _written_in(document.words, chosen, chosen)
        verdicts = judge(document.judgement.reference, words, None).right_as_written(len(words))
        right |= {claim: bool(verdicts[place]) for claim, place in zip(chosen, places, strict=True)}
        waiting = [claim for claim in waiting if claim not in right]
    return [right[claim] for claim in claims]


def _at_threshold(
    document: Scored, claims: Sequence[Claim], threshold: float, known: KnownWords
) -> Judgement:
    dropped = [claim for claim in claims if claim.accepted and claim.confidence < threshold]
    kept = _apart([claim for claim in claims if claim.confidence >= threshold])
    added = [claim for claim in kept if not claim.accepted]
    if not dropped and not added:
        return document.judgement
    words, _ = _written_in(document.words, dropped + added, added)
    return judge(document.judgement.reference, words, known)


def _apart(claims: Iterable[Claim]) -> list[Claim]:
    """Each hit that overlaps none taken before it, in time order."""
    taken: list[Claim] = []
    for claim in claims:
        place = bisect_left(taken, claim.start, key=lambda each: each.start)
        clear_before = place == 0 or taken[place - 1].end <= claim.start + _TOUCHING
        if clear_before and (place == len(taken) or claim.end <= taken[place].start + _TOUCHING):
            taken.insert(place, claim)
    return taken


def _written_in(
    words: Sequence[TimedWord], cleared: Iterable[Claim], added: Sequence[Claim]
) -> tuple[list[str], list[int]]:
    """The words less those under `cleared`, with the `added` names, and where those now stand."""
    middle = np.array([(each.start + each.end) / 2 for each in words])
    kept = np.ones(len(words), bool)
    for claim in cleared:
        kept &= (middle < claim.start) | (middle > claim.end)
    texts = [words[index].word for index in np.flatnonzero(kept)] + [each.name for each in added]
    times = np.append(middle[kept], [(each.start + each.end) / 2 for each in added])
    order = np.argsort(times, kind="stable")
    return [texts[index] for index in order], np.argsort(order)[kept.sum() :].tolist()
