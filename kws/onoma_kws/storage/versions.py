"""The JSON files in which onoma describes what it stores, and their format versions."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from onoma_kws.errors import InputError
from onoma_kws.files import atomic_text


def versioned_json(content: Mapping[str, Any], version: int = 1, **options: Any) -> str:
    """`content` as JSON that states its format version. `options` go to `json.dumps`."""
    return json.dumps({"format_version": version, **content}, **options)


def write_versioned(
    path: Path, content: Mapping[str, Any], version: int = 1, **options: Any
) -> None:
    """Write `versioned_json` to a file, whole or not at all."""
    with atomic_text(path) as file:
        file.write(versioned_json(content, version, **options))


@contextmanager
def read_versioned(
    path: Path, newest: int = 1, *, kind: str | None = None, data: bytes | None = None
) -> Iterator[dict[str, Any]]:
    """Give a file's JSON object. A missing key or a bad value in the block is blamed on the file.

    Args:
        path: the file.
        newest: the last format version that the caller reads. The object's "format_version" is
            from 1 to this, or 0 if the file states none.
        kind: what the file makes of its directory, such as "a model", for when it is missing.
        data: the JSON, where it is only a part of the file.

    Raises:
        InputError: the file is missing, damaged, or of a later version.
    """
    if kind and not path.is_file():
        raise InputError(path.parent, f"not {kind}: it has no {path.name}")
    try:
        content = json.loads(path.read_bytes() if data is None else data)
        if (version := content.setdefault("format_version", 0)) > newest:
            raise InputError(path, f"format version {version} needs a newer onoma")
        yield content
    except OSError as error:
        raise InputError(error.filename or path, error.strerror or str(error)) from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = (
            f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        )
        raise InputError(path, f"damaged ({cause})") from error
