"""Which stretch of which recording each lattice of a batch of lhotse cuts covers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from onoma_kws.errors import OnomaError
from onoma_kws.formats.manifests import cut_channel, locate_cut
from onoma_kws.utterance import Segment


@dataclass(frozen=True)
class CutSpan:
    segment: Segment
    cut: Any
    reference: str
    row: int  # of the network's output
    frames: slice  # of that row


def spans_of(cuts: Sequence[Any], supervision_segments: Any, frame_shift: float) -> list[CutSpan]:
    """A span a cut; or, given k2's rows of (cut, first frame, frames), a span a row."""
    if supervision_segments is None:
        return [
            CutSpan(
                _segment(cut, cut.id, 0, cut.duration, ()),
                cut,
                _text(cut.supervisions),
                row,
                slice(round(cut.duration / frame_shift)),
            )
            for row, cut in enumerate(cuts)
        ]
    cuts = list({cut.id: cut for cut in cuts}.values())  # lhotse lists a cut once a supervision
    rows, spans = supervision_segments.tolist(), []
    uses = Counter(row for row, _, _ in rows)
    for row, first, count in rows:
        if not 0 <= row < len(cuts):
            raise OnomaError(f"supervision_segments names cut {row}, but there are {len(cuts)}")
        cut, start = cuts[row], first * frame_shift
        name, held, end = cut.id, cut.supervisions, cut.duration
        if held and (uses[row] > 1 or len(held) == 1):
            held = [min(held, key=lambda each: abs(each.start - start))]
            name = held[0].id if uses[row] > 1 else name
            end = min(max(held[0].end, start + count * frame_shift), end)
        segment = _segment(cut, name, start, end, held)
        spans.append(CutSpan(segment, cut, _text(held), row, slice(first, first + count)))
    return spans


def stated_document(cut: Any) -> str | None:
    customs = (getattr(each, "custom", None) or {} for each in (*cut.supervisions, cut))
    return next((each["document"] for each in customs if "document" in each), None)


def as_id(name: object) -> str:
    return "_".join(str(name).split())


def _text(supervisions: Sequence[Any]) -> str:
    return " ".join(each.text or "" for each in supervisions)


def _segment(cut: Any, name: str, start: float, end: float, held: Sequence[Any]) -> Segment:
    """Return the segment of a stretch of a cut, as a manifest of the same cuts would give it."""
    stated = cut.to_dict()
    recording, offset = locate_cut(stated)
    channel = cut_channel(held[0].to_dict() if len(held) == 1 else stated) if recording else "1"
    times = (round(max(offset + each, 0), 6) for each in (start, end))
    return Segment(as_id(name), as_id(recording or cut.id), next(times), next(times), channel)
