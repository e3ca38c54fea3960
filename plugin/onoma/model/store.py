"""A model directory whose parts change together or not at all.

`model.json` names one subdirectory a part. A writer fills new subdirectories and then replaces
that file, so a reader or a crash sees the old model or the new one. No file is ever changed, so
what a reader has loaded or mapped stays valid when the writer deletes it.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from onoma.corpus.tables import base_of
from onoma.parallel.resume import locked
from onoma_kws.errors import InputError
from onoma_kws.files import atomic_directory
from onoma_kws.outputs import claim, claims, refuse_inputs, remove
from onoma_kws.storage.versions import read_versioned, write_versioned

MODEL_MANIFEST = "model.json"
FORMAT_VERSION = 2  # adds layers
_PART = re.compile(r"(corpus|ranker|sounds|lm|calibration)-(\d+)")

Loaded = TypeVar("Loaded")


class _Manifest(NamedTuple):
    parts: dict[str, str]
    bases: list[str]  # of the parts that are layers
    keep_days: int
    untrained: int

    @property
    def names(self) -> list[str]:
        return [*self.parts.values(), *self.bases]


def read_parts(directory: Path) -> dict[str, Path]:
    """Return the directory of each part that the model has.

    Args:
        directory: the model.

    Returns:
        Paths under the keys "corpus", "ranker", "sounds" and "lm". An update deletes the parts
        that it replaces, so use `read_model` where one may be running.
    """
    return {part: directory / name for part, name in _manifest(directory).parts.items()}


def read_keep_days(directory: Path) -> int:
    """Return the age in days at which a model's articles expire, or 0 if they never do."""
    return _manifest(directory).keep_days


def model_version(directory: Path) -> bytes:
    """Return a value that differs after every change to a model. It opens no file."""
    try:
        status = (directory / MODEL_MANIFEST).stat()
        return b"%d %d %d" % (status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
    except OSError:
        return b""


def read_model(directory: Path, load: Callable[[dict[str, Path]], Loaded]) -> Loaded:
    """Load from one version of a model, even while it is being updated.

    Args:
        directory: the model.
        load: takes the result of `read_parts`. It is called again if the model changed meanwhile.

    Returns:
        What `load` returned.
    """
    while True:
        version = model_version(directory)
        try:
            loaded = load(read_parts(directory))
        except Exception:  # parts that vanish halfway can cause any error
            if model_version(directory) == version:
                raise
        else:
            if model_version(directory) == version:
                return loaded


@dataclass
class Revision:
    directory: Path
    old: dict[str, Path]
    parts: dict[str, Path]  # what the model will hold; delete a key to drop that part
    keep_days: int  # the age at which articles expire, or 0 for never
    untrained: int  # how many of the last articles came after the networks were trained
    _names: dict[Path, str]  # what each of those directories will be called
    _unfinished: ExitStack

    def new_part(self, part: str) -> Path:
        """Return an empty directory that will replace the part."""
        numbers = (_PART.fullmatch(path.name) for path in self.directory.iterdir())
        name = f"{part}-{max((int(each[2]) for each in numbers if each), default=0) + 1}"
        claim("train", [self.directory / name])
        self.parts[part] = self._unfinished.enter_context(atomic_directory(self.directory / name))
        self._names[self.parts[part]] = name
        return self.parts[part]


@contextmanager
def revise(directory: Path, inputs: Any = (), verify: bool = True) -> Iterator[Revision]:
    """Change or create a model. A second writer waits for the first.

    Args:
        directory: the model.
        inputs: paths that will be read, and so must not lie in a part.
        verify: whether to read every file first, and refuse a model that was edited. Either way,
            an edited file is never deleted.
    """
    path = directory / MODEL_MANIFEST
    if not path.exists():
        ours = claims(directory)
        if foreign := sorted(each for each in directory.glob("[!.]*") if each.name not in ours):
            raise InputError(directory, f"holds {foreign[0].name}; give a new directory or a model")
    claim("train", [path], inputs)
    with locked(directory):
        before = _sweep(directory)
        old = {part: directory / name for part, name in before.parts.items()}
        used, names = [directory / x for x in before.names], {x: x.name for x in old.values()}
        refuse_inputs(used, inputs)
        claim("train", used if verify else ())
        try:
            with ExitStack() as unfinished:
                new = Revision(
                    directory, old, dict(old), before.keep_days, before.untrained, names, unfinished
                )
                yield new
            parts = {part: names[each] for part, each in sorted(new.parts.items())}
            bases = {base_of(directory / name).name for name in parts.values()} - {*parts.values()}
            if (after := _Manifest(parts, sorted(bases), new.keep_days, new.untrained)) != before:
                write_versioned(path, after._asdict(), FORMAT_VERSION, indent=1)
        finally:
            _sweep(directory)


def _manifest(directory: Path) -> _Manifest:
    with read_versioned(directory / MODEL_MANIFEST, FORMAT_VERSION, kind="a model") as stored:
        numbers = (int(stored.get(key, 0)) for key in ("keep_days", "untrained"))
        manifest = _Manifest(stored["parts"], stored.get("bases", []), *numbers)
        if not all(map(_PART.fullmatch, manifest.names)):
            raise ValueError("a part lies outside the model")
        return manifest


def _sweep(directory: Path) -> _Manifest:
    """Delete the parts that the manifest no longer names, and return the manifest."""
    manifest = (
        _manifest(directory) if (directory / MODEL_MANIFEST).exists() else _Manifest({}, [], 0, 0)
    )
    owners = claims(directory)
    for path in list(directory.iterdir()):
        is_part = owners.get(path.name) == "train" and _PART.fullmatch(path.name)
        if is_part and path.name not in manifest.names:
            remove(path)
    return manifest
