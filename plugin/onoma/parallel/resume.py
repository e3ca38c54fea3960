"""Work that survives a crash: fingerprints, directory locks and checkpoints."""

import dataclasses
import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tqdm import tqdm

from onoma.parallel import Failure, Item, Jobs, try_jobs
from onoma_kws.files import file_lock, partial_path, write_text
from onoma_kws.outputs import SCRATCH, file_digest, remove

LOCK, _WORK = ".onoma-lock", ".work-"
_VERSION = version("onoma")
_LARGEST_HASHED_FILE = 256 << 20

logger = logging.getLogger(__name__)


def fingerprint(*inputs: Any) -> str:
    """A digest of dataclasses, JSON values and what lies at each `Path` among them.

    A file counts by its content. A directory counts by the names, sizes and times of its files,
    hidden ones aside, and so does a very large file.
    """
    text = json.dumps([_VERSION, inputs], default=_describe, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _describe(value: Any) -> Any:
    if isinstance(value, Path):
        return _describe_path(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Set):
        return sorted(value)
    raise TypeError(f"a {type(value).__name__} has no fingerprint")


def _describe_path(path: Path) -> Any:
    if path.is_dir():
        return [[str(file.relative_to(path)), _stamp(file)] for file in _visible_files(path)]
    if not path.is_file():  # nothing, or a pipe, which can be read only once
        return os.urandom(8).hex() if path.exists() else path.name
    if path.stat().st_size > _LARGEST_HASHED_FILE:
        return [path.name, _stamp(path)]
    return [path.name, file_digest(path)]


def _visible_files(directory: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(directory):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, files)


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """The saved result of a piece of work. It holds until the work's inputs or outputs change."""

    path: Path
    inputs: Callable[[], Any] = tuple  # each gives what to fingerprint
    outputs: Callable[[], Any] = tuple

    def load(self) -> Any:
        """The result, or None if the work has to be done."""
        try:
            saved = json.loads(self.path.read_bytes())
            is_current = saved["key"] == [fingerprint(self.inputs()), fingerprint(self.outputs())]
            return saved["result"] if is_current else None
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return None

    def run(self, work: Callable[[], Any]) -> Any:
        """Do the work. Save and return its result, which JSON must be able to hold."""
        remove(self.path)  # first, so that no crash leaves it beside newer outputs
        inputs, result = fingerprint(self.inputs()), work()
        text = json.dumps({"key": [inputs, fingerprint(self.outputs())], "result": result})
        write_text(self.path, text)
        return json.loads(text)["result"]


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Create a directory and be its only writer. A second run waits for the first."""
    directory.mkdir(parents=True, exist_ok=True)
    with file_lock(
        directory / LOCK, lambda: logger.info("waiting for another run in %s", directory)
    ):
        remove_partials(directory)
        yield


def remove_partials(directory: Path) -> None:
    """Delete what killed writers left half written in a directory."""
    for path in directory.glob(".partial-*"):
        if SCRATCH.fullmatch(path.name):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


@contextmanager
def resumable(directory: Path, key: str) -> Iterator[Path]:
    """Lock a directory, and give a hidden folder in it for the work whose fingerprint is `key`.

    The folder is as an interrupted run of the same work left it, and goes when the block succeeds.
    """
    with locked(directory):
        work = directory / f"{_WORK}{key}"
        for other in directory.glob(f"{_WORK}{'[0-9a-f]' * len(key)}"):
            if other != work:
                _discard(other)
        work.mkdir(exist_ok=True)
        remove_partials(work)
        yield work
        _discard(work)


def _discard(work: Path) -> None:
    """Delete a work folder, renaming it first so that a crash leaves no stale checkpoint."""
    shutil.rmtree(work.rename(partial_path(work)))


def resume_jobs(
    function: Callable[[Item], Any], items: Sequence[Item], work: Path, jobs: Jobs, unit: str
) -> Iterator[Any]:
    """`try_jobs` with progress, for results that JSON can hold. Each is saved in `work`.

    Items with a saved result are not run again. A `Failure` is yielded but not saved.
    """
    checkpoints = [Checkpoint(work / f"result-{number}.json") for number in range(len(items))]
    saved = [each.load() is not None for each in checkpoints]
    if any(saved):
        logger.info("resuming: %d of %d %ss are done", sum(saved), len(items), unit)
    left = [item for item, is_saved in zip(items, saved, strict=True) if not is_saved]
    with closing(try_jobs(function, left, jobs)) as results:
        for each, is_saved in zip(tqdm(checkpoints, unit=unit, disable=None), saved, strict=True):
            if is_saved:
                yield each.load()
            elif isinstance(result := next(results), Failure):
                yield result
            else:
                yield each.run(lambda: result)
