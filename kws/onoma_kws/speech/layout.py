"""Segments, with their documents and speakers, from Kaldi, lhotse or STM files."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.formats.fields import parse_seconds, read_rows
from onoma_kws.formats.inputs import SpeechInputs, all_of
from onoma_kws.formats.manifests import is_manifest, read_supervisions
from onoma_kws.formats.segments import read_documents, read_segments
from onoma_kws.formats.stm import read_stm
from onoma_kws.utterance import Segment


@dataclass(frozen=True)
class Layout:
    segments: list[Segment] = field(default_factory=list)
    documents: dict[str, str] = field(default_factory=dict)  # by segment or recording, where stated
    speakers: dict[str, str] = field(default_factory=dict)

    def document_of(self, segment: Segment) -> str | None:
        return self.documents.get(segment.id) or self.documents.get(segment.recording)


def layout_of(inputs: SpeechInputs) -> Layout:
    """What --segments and --documents state. A manifest as the transcript has segments too."""
    layout = Layout()
    for path in all_of(inputs.segments) or filter(is_manifest, all_of(inputs.ctm)):
        own, known = read_layout(path), {each.id for each in layout.segments}
        if twice := [each.id for each in own.segments if each.id in known]:
            raise InputError(path, f"segment {twice[0]} is also in an earlier file")
        layout.segments.extend(own.segments)
        layout.documents.update(own.documents)
        layout.speakers.update(own.speakers)
    if inputs.documents:
        return replace(layout, documents=read_documents(*all_of(inputs.documents)))
    return layout


def read_layout(path: Path) -> Layout:
    """Read a Kaldi data directory or `segments` file, a lhotse manifest or an STM."""
    if path.is_dir():
        layout = _of_data_dir(path)
    elif is_manifest(path):
        layout = _of_manifest(path)
    elif ".stm" in (suffix.lower() for suffix in path.suffixes):
        layout = _of_stm(path)
    else:
        layout = Layout(read_segments(path))
    if not layout.segments:
        raise InputError(path, "holds no segments")
    name, count = Counter(each.id for each in layout.segments).most_common(1)[0]
    if count > 1:
        raise InputError(path, f"segment {name} is given {count} times")
    return layout


def _of_manifest(path: Path) -> Layout:
    layout = Layout()
    for each in read_supervisions(path):
        layout.segments.append(each.segment)
        if each.document:
            layout.documents[each.segment.id] = each.document
        if each.speaker:
            layout.speakers[each.segment.id] = each.speaker
    return layout


def _of_stm(path: Path) -> Layout:
    layout = Layout()
    for number, turn in enumerate(read_stm(path)):
        name = f"{turn.recording}-{turn.channel}-{number:06d}"
        layout.segments.append(Segment(name, turn.recording, turn.start, turn.end, turn.channel))
        layout.speakers[name] = turn.speaker
    return layout


def _of_data_dir(directory: Path) -> Layout:
    speakers = _read_table(directory / "utt2spk", "utterance speaker")
    if (directory / "segments").exists():
        segments = read_segments(directory / "segments")
    elif (directory / "utt2dur").exists():
        path = directory / "utt2dur"
        segments = [
            Segment(row[0], row[0], 0.0, parse_seconds(row[-1], "duration", path, line))
            for line, row in read_rows(path)
        ]
    elif speakers:
        segments = [Segment(name, name, 0.0, math.inf) for name in speakers]
    else:
        raise InputError(directory, "not a Kaldi data directory: no segments, utt2dur or utt2spk")
    files = _read_table(directory / "reco2file_and_channel", "recording file channel")
    segments = [
        replace(each, recording=file[0], channel=file[1])
        if (file := files.get(each.recording))
        else each
        for each in segments
    ]
    return Layout(segments, speakers={name: row[0] for name, row in speakers.items()})


def _read_table(path: Path, columns: str) -> dict[str, list[str]]:
    table = {}
    for line, fields in read_rows(path) if path.exists() else ():
        if len(fields) != len(columns.split()):
            raise InputError(path, f"expected '{columns}'", line)
        table[fields[0]] = fields[1:]
    return table
