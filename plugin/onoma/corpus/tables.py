"""Versioned JSON files, for the words and settings that are stored beside arrays."""

import json
from pathlib import Path
from typing import Any

from onoma_kws.errors import InputError

FORMAT_VERSION = 1


def save_table(directory: Path, name: str, **fields: Any) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **fields})
    directory.mkdir(parents=True, exist_ok=True)
    (directory / f"{name}.json").write_text(text, encoding="utf-8")


def load_table(directory: Path, name: str, *keys: str) -> dict[str, Any]:
    path = directory / f"{name}.json"
    try:
        table = json.loads(path.read_text(encoding="utf-8"))
        if table["format_version"] != FORMAT_VERSION:
            raise InputError(path, f"format version {table['format_version']} needs a newer onoma")
        return {key: table[key] for key in keys}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(path, f"missing or damaged ({error})") from error
