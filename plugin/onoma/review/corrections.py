"""An editor's verdicts, applied to the documents that they are about."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain
from typing import Any

from onoma.recovery.engine import Engine, Hints
from onoma.recovery.options import Sources
from onoma.recovery.results import Hit, RecoveredDocument, RecoveredSegment
from onoma.review import changes as tsv
from onoma.review.changes import CONTEXT, RESCORED, WRONG, Change, document_id
from onoma.review.memory import Memory
from onoma.review.typed_names import pairs_of, parts_of, repeated, spelt_alike
from onoma_kws.languages.spelling import key_of
from onoma_kws.transcripts.edits import apply_edits
from onoma_kws.utterance import Edit, Segment, Token, timed_words

EDITOR, REMEMBERED = "editor", "corrected before"  # the reasons of edits
_SAID_AGAIN = 0.05  # the odds that a later story says a name that was corrected, as in a long list
_NEAR = 2.0  # seconds from the start that an added row gives
_MOST_WORDS = 12  # that an alias or an added row can span
_ADDRESS = re.compile(r"@|://|^\W*www\.|^[<#]")
_WORD_START = re.compile(r"(?<!\w)\w")
_WORD_END = re.compile(r"[\w\u0300-\u036f](?![\w\u0300-\u036f]|['’](?![sS]\b)\w)")


class Corrections:
    """The rows of some marked files. A file's memory is not used on its own documents."""

    def __init__(self, files: Sequence[Sequence[Change]], engine: Engine) -> None:
        self._files, self._engine = files, engine
        self._memories: dict[frozenset[int], tuple[Memory, list[Any]]] = {}  # by files left out
        self._rows = defaultdict[str, list[tuple[int, Change]]](list)  # by `document_id`
        for number, changes in enumerate(files):
            for each in changes:
                key = each.place.partition("-")[0] or (each.document and document_id(each.document))
                self._rows[key].append((number, each))

    @staticmethod
    def read(sources: Sources, engine: Engine) -> "Corrections":
        files = [tsv.read_changes(path, sources.encoding) for path in sources.corrections]
        return Corrections(files, engine)

    def review(self, document: str, words: Iterable[str], lists: Sequence[Any] = ()) -> "Review":
        """Return what bears on a document.

        Args:
            document: its id.
            words: its first pass, which is read only if it has rows.
            lists: its `Hints.names`.
        """
        engine, named = self._engine, self._rows.get(document_id(document), [])
        said, rows, own, strays = list(words) if named else [], [], set(), []
        starts = Counter(pair[:2] for pair in {(n, row.place, row.start) for n, row in named})
        for number, row in named:
            if not (span := tsv.find_span(row, document, said) if row.place else row.span):
                strays += [_stray(row, f"{document} now has other words")] * bool(row.verdict)
                continue
            own |= {number} if row.place and span == row.span else set()
            # A row that was copied to mark other words keeps an id that is not theirs.
            is_same = spelt_alike(row.old, " ".join(said[slice(*span)])) == 1
            is_copy = not is_same or (row.old and starts[number, row.place] > 1)
            rows.append((number, replace(row, place="" if is_copy else row.place, span=span)))
        rows += [(number, row) for number, row in self._rows.get("", []) if row.recording]
        # Where rows overlap, a verdict wins, then the later file, then a typed name.
        rows.sort(key=lambda pair: (bool(pair[1].verdict), pair[0], pair[1].replaced is not None))
        if (left_out := frozenset(own)) not in self._memories:
            others = (row for n, rows in enumerate(self._files) if n not in own for row in rows)
            memory = Memory.from_changes(others, engine.pronouncer.language)
            names = [engine.keywords(memory.names, _SAID_AGAIN)] if memory.names else []
            self._memories[left_out] = memory, names
        memory, names = self._memories[left_out]
        listed = (n for each in (*lists, *engine.lists.keywords(document)) for n in each.written)
        return Review([row for _, row in rows[::-1]], memory.without_aliases(listed), names, strays)

    def strays(self, documents: Mapping[str, Sequence[Segment]]) -> list[str]:
        """Return a warning for each added row that names none of a run's documents."""
        recordings = {each.recording for segments in documents.values() for each in segments}
        return [
            _stray(row, f"there is no document {row.document or row.recording!r}")
            for row in chain(*self._files)
            if not (row.place or row.document in documents)
            and (row.document or row.recording not in recordings)
        ]


@dataclass(frozen=True)
class Review:
    """The corrections, as they bear on one document."""

    rows: Sequence[Change]  # about it; of two that overlap, the first holds
    memory: Memory
    keywords: Sequence[Any]  # the memory's names, for `Hints`
    strays: list[str] = field(default_factory=list)  # rows that match nothing; `apply` adds to it

    def added_to(self, hints: Hints) -> Hints:
        return replace(hints, names=[*hints.names, *self.keywords], refused=self.memory.refused)

    def apply(self, recovered: RecoveredDocument) -> RecoveredDocument:
        """Return the document with the editor's edits in the place of any that they overlap."""
        if not (self.rows or self.memory.aliases or self.memory.refused):
            return recovered
        segments, hits, (pinned, unmatched) = [], recovered.hits, self._pinned(recovered)
        self.strays.extend(unmatched)
        for segment in recovered.segments:
            own = [each for each in segment.edits if not self.memory.refuses(each.old, each.new)]
            aliased = (  # an alias gives way to a longer edit that writes the same name
                edit
                for edit in _spelt(segment, self.memory.aliases, REMEMBERED)
                if not any(
                    _overlap(edit, e) and edit.new in e.new for e in own if e.reason != RESCORED
                )
            )
            edits = _apart([*pinned[segment.segment.id], *aliased, *own])
            if (edits := [each for each in edits if each.new != each.old]) != list(segment.edits):
                hits = _revised_hits(recovered.id, hits, segment, edits)
                tokens = [Token(w.word, w.start, w.end, w.confidence) for w in segment.first_pass]
                words = timed_words(apply_edits(tokens, edits))
                segment = replace(segment, words=words, lattice=None, edits=edits)
            segments.append(segment)
        return replace(recovered, segments=segments, hits=hits)

    def changes(self, recovered: RecoveredDocument) -> list[Change]:
        """Return a row for each edit of an applied review, and for each that the editor refused."""
        words = [each.word for segment in recovered.segments for each in segment.first_pass]
        (pinned, _), changes = self._pinned(recovered), []
        for segment, offset in _with_offsets(recovered):
            rows = pinned[segment.segment.id]
            for edit in _apart([*rows, *segment.edits]):
                first, stop, row = offset + edit.first, offset + edit.stop, rows.get(edit)
                before, after = words[max(first - CONTEXT, 0) : first], words[stop : stop + CONTEXT]
                new = row.new if row and row.verdict == WRONG else edit.new
                changes.append(
                    Change(
                        *(recovered.id, edit.start, edit.end, edit.old, new, edit.probability),
                        *(edit.reason, row.verdict if row else ""),
                        " ".join([*before, f"[{edit.old}]", *after]),
                        segment.segment.recording,
                        tsv.place_id(recovered.id, words, first, stop),
                        (first, stop),
                    )
                )
        return changes

    def _pinned(
        self, recovered: RecoveredDocument
    ) -> tuple[dict[str, dict[Edit, Change]], list[str]]:
        """By segment, the edits that the rows ask for; and a line for each row that has none."""
        pinned, placed = defaultdict[str, dict[Edit, Change]](dict), _with_offsets(recovered)
        unmatched = []
        for row in self.rows:
            segments = [s for s, _ in placed if row.place or _may_hold(s.segment, row)]
            edits = _at_span(row, placed) if row.place else _sought(row, segments)
            if segments and not edits:
                where = "" if row.start is None else f" within {_NEAR:g} s of {row.start:g} s"
                unmatched.append(_stray(row, f"{recovered.id} has no {row.old!r}{where}"))
            for edit in edits:
                new = edit.old if row.verdict == WRONG else row.new if row.place else edit.new
                if row.replaced is None and row.probability is not None:
                    edit = replace(edit, probability=min(row.probability, 1), reason=row.reason)
                elif row.replaced is not None:
                    edit = replace(edit, probability=1.0, reason=EDITOR)
                pinned[edit.segment].setdefault(replace(edit, new=new), row)
        return pinned, unmatched


def _stray(row: Change, cause: str) -> str:
    return f"{row.source}: {cause}, so the row is only remembered"


def _at_span(row: Change, placed: Sequence[tuple[RecoveredSegment, int]]) -> list[Edit]:
    """The edit of a row that has an id. A gap between two segments is that of the nearer."""
    edits = []
    for segment, offset in placed:
        first, stop = row.span[0] - offset, row.span[1] - offset
        if first >= 0 and stop <= len(segment.first_pass):
            made = [each for each in segment.edits if (each.first, each.stop) == (first, stop)]
            edits += made or [_edit(segment, first, stop, row.new, EDITOR)]
    return sorted(edits, key=lambda each: abs(each.start - (row.start or 0)))[:1]


def _may_hold(segment: Segment, row: Change) -> bool:
    """Whether an added row may be about a segment: by its document, or its recording and time."""
    is_near = row.start is None or segment.start - _NEAR <= row.start <= segment.end + _NEAR
    return bool(row.document) or (row.recording == segment.recording and is_near)


def _sought(row: Change, segments: Sequence[RecoveredSegment]) -> list[Edit]:
    """The edits that an added row asks for: the nearest to its start, or else all."""
    old, new = next(iter(pairs_of(row.old, row.new)), (parts_of(row.old)[1], ""))
    edits = [edit for each in segments for edit in _spelt(each, {key_of(old): new}, EDITOR)]
    is_copy = row.span != (0, 0)  # so its start may be that of other words
    if (start := row.start) is None or (is_copy and len(edits) == 1):
        return edits
    near = [each for each in edits if abs(each.start - start) <= _NEAR]
    return sorted(near, key=lambda each: abs(each.start - start))[:1]


def _spelt(segment: RecoveredSegment, names: Mapping[str, str], reason: str) -> Iterator[Edit]:
    """Edits that write a name wherever the first pass has its key, the longer first."""
    words = [each.word for each in segment.first_pass] if names else []
    text, offsets = " ".join(words), list(accumulate((len(w) + 1 for w in words), initial=0))
    ends = [each.end() for each in _WORD_END.finditer(text)]
    for start in (each.start() for each in _WORD_START.finditer(text)):
        first = bisect_right(offsets, start) - 1
        for end in reversed(ends[bisect_right(ends, start) :][:_MOST_WORDS]):
            name, stop = names.get(key_of(text[start:end])), bisect_right(offsets, end - 1)
            if name is None or _ADDRESS.search(words[first]):
                continue
            head, tail = repeated(name, words[:first], text[start:end], words[stop:])
            name = " ".join(name.split()[head : -tail or None])
            name = name.upper() if len(words) > 2 and text.isupper() else name
            new = text[offsets[first] : start] + name + text[end : offsets[stop] - 1]
            yield _edit(segment, first, stop, new, reason)


def _with_offsets(recovered: RecoveredDocument) -> list[tuple[RecoveredSegment, int]]:
    offsets = accumulate((len(each.first_pass) for each in recovered.segments), initial=0)
    return list(zip(recovered.segments, offsets, strict=False))


def _edit(segment: RecoveredSegment, first: int, stop: int, new: str, reason: str) -> Edit:
    words, origin = segment.first_pass[first:stop], segment.segment.start
    gap = segment.first_pass[first - 1].end if first else 0.0
    start, end = (words[0].start, words[-1].end) if words else (gap, gap)
    times = round(origin + start, 3), round(origin + end, 3)
    old = " ".join(each.word for each in words)
    return Edit(segment.segment.id, first, stop, old, new, *times, 1.0, reason)


def _overlap(one: Edit, other: Edit) -> bool:
    is_same = (one.first, one.stop) == (other.first, other.stop)
    return is_same or (one.first < other.stop and other.first < one.stop)


def _apart(edits: Iterable[Edit]) -> list[Edit]:
    """Each edit that overlaps none kept before it, in spoken order."""
    kept: list[Edit] = []
    for edit in edits:
        kept += [edit] * (not any(_overlap(edit, each) for each in kept))
    return sorted(kept, key=lambda each: (each.first, each.stop))


def _revised_hits(
    document: str, hits: list[Hit], segment: RecoveredSegment, edits: list[Edit]
) -> list[Hit]:
    """Where the editor decided, a hit for the name now written takes the place of the engine's."""
    changed, own = set(edits) ^ set(segment.edits), segment.segment

    def is_decided(hit: Hit) -> bool:
        middle = (hit.start + hit.end) / 2
        return hit.segment == own.id and any(e.start <= middle <= e.end for e in changed)

    revised = [each for each in hits if not is_decided(each)]
    for edit in (each for each in edits if each in changed and each.reason != RESCORED):
        heard, name = next(iter(pairs_of(edit.old, edit.new)), (edit.old, edit.new))
        place = document, own.id, own.recording, edit.start, edit.end
        revised.append(Hit(*place, name, "list", edit.probability, True, heard, {}))
    return sorted(revised, key=lambda each: (each.recording, each.start))
