"""Keeping a user's own files safe in a directory that onoma is told to fill."""

from collections.abc import Iterable
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.speech import decode_dir


def refuse_foreign(directory: Path, marker: str, names: Iterable[str]) -> None:
    """Raise if one of the named files is there without the marker that says onoma wrote it."""
    if not (directory / marker).exists():
        for name in names:
            if (directory / name).exists():
                raise InputError(directory, f"already holds '{name}'; give a new directory")


def claim_decode_dir(directory: Path) -> None:
    names = (decode_dir.SEGMENTS, decode_dir.LATTICES, decode_dir.POSTERIORS)
    refuse_foreign(directory, decode_dir.MANIFEST, names)
    decode_dir.mark_unfinished(directory)
