"""Reading and editing a JSON transcript of any layout."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from onoma_kws.transcripts.edits import Replacement
from onoma_kws.transcripts.json_files.layouts import Layout
from onoma_kws.transcripts.json_files.records import Records, manifest_layout
from onoma_kws.transcripts.json_files.source import parse_records, rewrite_json
from onoma_kws.transcripts.letters import letters_of, spliced
from onoma_kws.transcripts.tracks import Track, reporting


def read(source: str, path: Path) -> list[Track]:
    spans, records = parse_records(source, path)
    return read_records(records, path, [line for *_, line in spans])


def edit(source: str, replacements: Sequence[Replacement]) -> str:
    spans, old = parse_records(source, Path())
    changed = zip(spans, old, edit_records(old, replacements), strict=True)
    return spliced(
        source,
        ((a, b, rewrite_json(source[a:b], x, y)) for (a, b, _), x, y in changed if x is not y),
    )


def read_records(records: list[Any], path: Path | str, lines: Sequence[int] = ()) -> list[Track]:
    """Return one track, or for a manifest one for each recording, with a turn for each text."""
    tracks: dict[tuple[str, str], Track] = {}
    with reporting(path, "a transcript"):
        if not (manifest := manifest_layout(records)):
            whole = Records(records)
            whole.require_known_copies()
            return [Track(whole.tokens(whole.texts))]
    letters = 0
    for index, record in enumerate(records):
        line = lines[index] if lines else None
        with reporting(path, f"a line of a {manifest.name} manifest", line):
            assert manifest.locate
            own, places = Records([record], manifest), manifest.locate(record)
            for text, (place, origin) in zip(own.texts, places, strict=True):
                span = place.start - origin, place.end - origin if place.end > place.start else None
                tokens = own.tokens([text], letters, span)
                for each in tokens:
                    each.start, each.end = each.start + origin, each.end + origin
                    each.opens_turn, letters = each is tokens[0], letters + len(each.text)
                track = Track([], place.recording, place.channel or None)
                tracks.setdefault((place.id, place.channel), track).tokens += tokens
    return list(tracks.values())


def edit_records(records: list[Any], replacements: Sequence[Replacement]) -> list[Any]:
    """Return the records with the replacements made. Those given are not changed."""
    if not (manifest := manifest_layout(records)):
        return _edited(records, replacements, None)
    edited, first, waiting = [], 0, sorted(replacements, key=lambda each: -each.numbers[0])
    for record in records:
        stop = first + sum(len(letters_of(s.text)) for s in Records([record], manifest).texts)
        own = []
        while waiting and waiting[-1].numbers[0] < stop:
            each = waiting.pop()
            own.append(replace(each, numbers=[number - first for number in each.numbers]))
        edited += _edited([record], own, manifest)
        first = stop
    return edited


def _edited(
    old: list[Any], replacements: Sequence[Replacement], layout: Layout | None
) -> list[Any]:
    if not replacements:
        return old
    records = Records(new := deepcopy(old), layout)
    records.apply(replacements)
    if renumber := records.layout.renumber:
        for pair in zip(new, old, strict=True):
            renumber(*pair)
    return new
