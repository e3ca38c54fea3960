"""Versioned JSON files, for the words and settings that are stored beside arrays."""

from pathlib import Path
from typing import Any

from onoma_kws.storage.versions import read_versioned, write_versioned


def save_table(directory: Path, name: str, **fields: Any) -> None:
    write_versioned(directory / f"{name}.json", fields)


def load_table(directory: Path, name: str, *keys: str) -> dict[str, Any]:
    with read_versioned(directory / f"{name}.json", kind="a part of a model") as table:
        return {key: table[key] for key in keys}
