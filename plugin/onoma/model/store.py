"""A model directory whose parts change together or not at all.

`model.json` names one subdirectory a part. A writer fills new subdirectories and then replaces
that file, so a reader or a crash sees the old model or the new one.
"""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from onoma_kws.errors import InputError
from onoma_kws.files import PARTIAL, atomic_text

FORMAT_VERSION = 1
_MANIFEST, _LOCK = "model.json", ".lock"
_PART = re.compile(r"(corpus|ranker|sounds|lm|calibration)-(\d+)")


def read_parts(directory: Path) -> dict[str, Path]:
    """The directory of each part that the model has."""
    path = directory / _MANIFEST
    try:
        manifest = json.loads(path.read_text(encoding="utf-8"))
        version, parts = manifest["format_version"], dict(manifest["parts"])
    except FileNotFoundError as error:
        raise InputError(directory, f"not a model: it has no {_MANIFEST}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(path, f"damaged ({error})") from error
    if version != FORMAT_VERSION:
        raise InputError(path, f"format version {version} needs a newer onoma")
    if not all(_PART.fullmatch(str(name)) for name in parts.values()):
        raise InputError(path, "damaged (a part lies outside the model)")
    return {part: directory / name for part, name in parts.items()}


@dataclass
class Revision:
    directory: Path
    parts: dict[str, Path]  # what the model will hold; delete a key to drop that part
    number: int
    old: dict[str, Path] = field(default_factory=dict)

    def new_part(self, part: str) -> Path:
        """An empty directory that will replace the part."""
        path = self.parts[part] = self.directory / f"{part}-{self.number}"
        path.mkdir()
        return path


@contextmanager
def revise(directory: Path) -> Iterator[Revision]:
    """Change or create a model. A second writer waits for the first."""
    directory.mkdir(parents=True, exist_ok=True)
    if not (directory / _MANIFEST).exists() and not all(map(_is_ours, directory.iterdir())):
        raise InputError(directory, "holds other files; give a new directory or a model")
    with FileLock(directory / _LOCK):
        old = _sweep(directory)
        numbers = [int(path.name.rpartition("-")[2]) for path in old.values()]
        revision = Revision(directory, dict(old), max(numbers, default=0) + 1, old)
        try:
            yield revision
            names = {part: path.name for part, path in sorted(revision.parts.items())}
            with atomic_text(directory / _MANIFEST) as manifest:
                json.dump({"format_version": FORMAT_VERSION, "parts": names}, manifest, indent=1)
        finally:
            _sweep(directory)


def _is_ours(path: Path) -> bool:
    return path.name == _LOCK or path.name.startswith(PARTIAL) or bool(_PART.fullmatch(path.name))


def _sweep(directory: Path) -> dict[str, Path]:
    """Delete the parts that the manifest does not name, and return those that it does."""
    parts = read_parts(directory) if (directory / _MANIFEST).exists() else {}
    for path in directory.iterdir():
        if _PART.fullmatch(path.name) and path not in parts.values():
            shutil.rmtree(path)
    return parts
