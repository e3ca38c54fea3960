"""The user's own transcripts, written back with the edits."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from xopen import xopen

from onoma_kws.errors import InputError
from onoma_kws.files import atomic_path
from onoma_kws.transcripts import ctm, kaldi_text
from onoma_kws.transcripts.edits import Replacement, split_edit
from onoma_kws.transcripts.files import TranscriptFile
from onoma_kws.transcripts.store import StoredFile, TranscriptStore, checksum
from onoma_kws.utterance import Edit

CTM_NAME, FOLDER = "transcript.ctm", "transcripts"


def edited_paths(transcripts: TranscriptStore | None, out: Path) -> list[Path]:
    """The files that `write_edited` writes: `transcript.ctm` for --ctm, else `transcripts/NAME`."""
    return [target for _, _, target in _targets(transcripts, out)] if transcripts else []


def write_edited(transcripts: TranscriptStore | None, edits: Iterable[Edit], out: Path) -> None:
    """Write each of a speech's transcripts under `out`, with the edits of all its segments.

    A file with no edit is written as it is, byte for byte. One file is held at a time.
    """
    if transcripts is None:
        return
    replacements: dict[str, list[Replacement]] = {}
    for edit in edits:
        document, texts, numbers = transcripts.tokens_in_file(edit.segment)
        replacements.setdefault(document, []).extend(split_edit(edit, texts, numbers))
    for document, stored, target in _targets(transcripts, out):
        parts = replacements.get(document, [])
        with atomic_path(target) as partial:
            if not (parts or transcripts.is_ctm):
                shutil.copyfile(stored.path, partial)
                continue
            file = _reopen(stored, transcripts.is_ctm)
            if transcripts.is_ctm and transcripts.share:
                text = ctm.edit(file.source, parts, _lines_of_other_shares(transcripts, file))
            else:
                text = file.format.edit(file.source, parts)
            with xopen(partial, "wb", threads=0) as written:
                written.write(file.encode(text))


def _targets(transcripts: TranscriptStore, out: Path) -> Iterator[tuple[str, StoredFile, Path]]:
    for document, files in transcripts.files.items():
        for each in files:
            name = Path(CTM_NAME) if transcripts.is_ctm else Path(FOLDER, each.path.name)
            yield document, each, out / name


def _reopen(stored: StoredFile, is_ctm: bool) -> TranscriptFile:
    file = TranscriptFile.open(stored.path, is_ctm=is_ctm)
    if checksum(file) != stored.checksum:
        raise InputError(stored.path, "it has changed since it was read; run the command again")
    return replace(file, format=kaldi_text) if stored.is_kaldi_text else file


def _lines_of_other_shares(transcripts: TranscriptStore, file: TranscriptFile) -> set[int]:
    """So that the shares' CTMs can be joined. Lines that are no tokens go with the first."""
    own = {line for id in transcripts.offsets for line in transcripts.tokens_in_file(id)[2]}
    if transcripts.share == 1:
        return {token.number for track in file.tracks() for token in track.tokens} - own
    return set(range(len(file.source.splitlines()) + 1)) - own
