"""A model directory whose parts change together or not at all.

`model.json` names one subdirectory a part. A writer fills new subdirectories and then replaces
that file, so a reader or a crash sees the old model or the new one.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onoma.parallel.resume import locked
from onoma_kws.errors import InputError
from onoma_kws.files import atomic_directory
from onoma_kws.outputs import claim, claims, remove
from onoma_kws.storage.versions import read_versioned, write_versioned

MODEL_MANIFEST = "model.json"
_PART = re.compile(r"(corpus|ranker|sounds|lm|calibration)-(\d+)")


def read_parts(directory: Path) -> dict[str, Path]:
    """The directory of each part that the model has."""
    with read_versioned(directory / MODEL_MANIFEST, kind="a model") as manifest:
        if not all(map(_PART.fullmatch, manifest["parts"].values())):
            raise ValueError("a part lies outside the model")
        return {part: directory / name for part, name in manifest["parts"].items()}


@dataclass
class Revision:
    directory: Path
    old: dict[str, Path]
    parts: dict[str, Path]  # what the model will hold; delete a key to drop that part
    _names: dict[Path, str]  # what each of those directories will be called
    _unfinished: ExitStack

    def new_part(self, part: str) -> Path:
        """An empty directory that will replace the part."""
        numbers = (_PART.fullmatch(path.name) for path in self.directory.iterdir())
        name = f"{part}-{max((int(each[2]) for each in numbers if each), default=0) + 1}"
        claim("train", [self.directory / name])
        self.parts[part] = self._unfinished.enter_context(atomic_directory(self.directory / name))
        self._names[self.parts[part]] = name
        return self.parts[part]


@contextmanager
def revise(directory: Path, inputs: Any = ()) -> Iterator[Revision]:
    """Change or create a model, from the paths in `inputs`. A second writer waits for the first."""
    manifest = directory / MODEL_MANIFEST
    if not manifest.exists():
        ours = claims(directory)
        if foreign := sorted(path for path in directory.glob("[!.]*") if path.name not in ours):
            raise InputError(directory, f"holds {foreign[0].name}; give a new directory or a model")
    claim("train", [manifest], inputs)
    with locked(directory):
        old = _sweep(directory)
        claim("train", old.values(), inputs)
        names = {path: path.name for path in old.values()}
        try:
            with ExitStack() as unfinished:
                revision = Revision(directory, old, dict(old), names, unfinished)
                yield revision
            parts = {part: names[path] for part, path in sorted(revision.parts.items())}
            write_versioned(manifest, {"parts": parts}, indent=1)
        finally:
            _sweep(directory)


def _sweep(directory: Path) -> dict[str, Path]:
    """Delete the parts that the manifest no longer names, and return those that it does."""
    parts = read_parts(directory) if (directory / MODEL_MANIFEST).exists() else {}
    for name, command in claims(directory).items():
        if command == "train" and _PART.fullmatch(name) and directory / name not in parts.values():
            remove(directory / name)
    return parts
