"""The user's own transcripts, written back with the edits."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from xopen import xopen

from onoma_kws.errors import InputError
from onoma_kws.files import atomic_path
from onoma_kws.transcripts import ctm, kaldi_text
from onoma_kws.transcripts.edits import Replacement, split_edit
from onoma_kws.transcripts.files import TranscriptFile
from onoma_kws.transcripts.store import StoredFile, TranscriptStore, checksum
from onoma_kws.transcripts.tracks import reporting
from onoma_kws.utterance import Edit

CTM_NAME, FOLDER = "transcript.ctm", "transcripts"


def edited_paths(transcripts: TranscriptStore | None, out: Path) -> list[Path]:
    """The files that `write_edited` writes: `transcript.ctm` for --ctm, else `transcripts/NAME`."""
    if transcripts and transcripts.is_ctm:
        return [out / CTM_NAME]
    held = transcripts.files.values() if transcripts else ()
    return [out / FOLDER / each.name for files in held for each in files]


def write_edited(transcripts: TranscriptStore, edits: Iterable[Edit], out: Path) -> dict[Path, str]:
    """Write each transcript with its edits. One with none is copied byte for byte.

    Args:
        transcripts: the `transcripts` of `open_speech`'s result.
        edits: of any of their segments.
        out: the directory to write in, at the paths of `edited_paths`.

    Returns:
        By path, the message for each transcript that could not be written.
    """
    replacements, failed = defaultdict[str, list[Replacement]](list), {}
    for edit in edits:
        document, texts, numbers = transcripts.tokens_in_file(edit.segment)
        replacements[document] += split_edit(edit, texts, numbers)
    if transcripts.is_ctm:
        _write_ctm(transcripts, replacements, out / CTM_NAME)
        return {}
    for document, files in transcripts.files.items():
        for stored in files:
            try:
                _write(stored, replacements[document], out / FOLDER / stored.name)
            except InputError as error:
                failed[stored.path] = str(error)
    return failed


def _write(stored: StoredFile, replacements: Sequence[Replacement], target: Path) -> None:
    with atomic_path(target) as partial:
        if not replacements:
            shutil.copyfile(stored.path, partial)
            return
        file = _reopen(stored, is_ctm=False)
        with reporting(stored.path, "a transcript that can be edited"):
            text = file.format.edit(file.source, replacements)
        with xopen(partial, "wb", threads=0) as written:
            written.write(file.encode(text))


def _write_ctm(
    transcripts: TranscriptStore, replacements: Mapping[str, Sequence[Replacement]], target: Path
) -> None:
    """Several CTMs are joined, in the first one's encoding."""
    files, text = [], ""
    for document, (stored,) in transcripts.files.items():
        files.append(file := _reopen(stored, is_ctm=True))
        dropped = _lines_of_other_shares(transcripts, document, file) if transcripts.share else ()
        own = ctm.edit(file.source, replacements[document], dropped)
        text += "\n" * (text[-1:] not in "\r\n") + (own.removeprefix("\ufeff") if text else own)
    with atomic_path(target) as partial:
        partial.write_bytes(files[0].encode(text))


def _reopen(stored: StoredFile, is_ctm: bool) -> TranscriptFile:
    file = TranscriptFile.open(stored.path, is_ctm=is_ctm, encoding=stored.encoding)
    if checksum(file) != stored.checksum:
        raise InputError(stored.path, "it has changed since it was read; run the command again")
    return replace(file, format=kaldi_text) if stored.is_kaldi_text else file


def _lines_of_other_shares(
    transcripts: TranscriptStore, document: str, file: TranscriptFile
) -> set[int]:
    """So that the shares' CTMs can be joined. Lines that are no tokens go with the first."""
    held = map(transcripts.tokens_in_file, transcripts.offsets)
    own = {line for name, _, lines in held if name == document for line in lines}
    if transcripts.share == 1:
        return {token.number for track in file.tracks() for token in track.tokens} - own
    return set(range(len(file.source.splitlines()) + 1)) - own
