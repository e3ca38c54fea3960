"""The public repositories that the recipes' data comes from, each at one commit."""

import json
import logging
import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import click
from xopen import xopen

from onoma_kws.files import atomic_path, read_lines

logger = logging.getLogger(__name__)

download_option = click.option(
    "--download",
    type=click.Path(file_okay=False, path_type=Path),
    default="download",
    envvar="DOWNLOAD",
    show_default=True,
    show_envvar=True,
    help="Where the sources are cloned, as OWNER/NAME. A clone or a link to one there is used.",
)


@dataclass(frozen=True)
class Repository:
    name: str  # OWNER/NAME on GitHub
    commit: str

    def read(self, download: Path, *patterns: str) -> Iterator[tuple[str, bytes]]:
        """Yield the path and content of each file that matches a pattern, in order of path.

        Only those files are downloaded, once. They are read from git's objects, so it does not
        matter what a clone has checked out. A file that the clone lacks is logged and left out.
        """
        clone = self._clone(download)
        listing = _git(clone, "ls-tree", "-rz", self.commit)  # MODE blob ID<tab>PATH
        entries = re.findall(r"blob (\w+)\t([^\0]+)", listing)
        files = {p: blob for blob, p in entries if any(fnmatchcase(p, each) for each in patterns)}
        self._fetch_blobs(clone, set(files.values()))
        command, pipe = ["git", "-C", clone, "cat-file", "--batch"], subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe) as git:
            for path, blob in files.items():
                git.stdin.write(f"{blob}\n".encode())
                git.stdin.flush()
                size = git.stdout.readline().split()[-1]
                if size == b"missing":
                    logger.warning("%s lacks %s, so the data is built without it", clone, path)
                else:
                    yield path, git.stdout.read(int(size) + 1)[:-1]

    def read_bytes(self, download: Path, path: str) -> bytes:
        if files := list(self.read(download, path)):
            return files[0][1]
        raise click.ClickException(f"{download / self.name} lacks {path}")

    def read_text(self, download: Path, path: str) -> str:
        return self.read_bytes(download, path).decode("utf-8-sig")

    def _clone(self, download: Path) -> Path:
        clone = download / self.name
        if not clone.exists():
            # Under another name until it is whole, so that a broken download is taken up again.
            partial = clone.with_name(f"{clone.name}.partial")
            partial.mkdir(parents=True, exist_ok=True)
            _git(partial, "init", "--quiet", "--bare")
            _git(partial, "config", "remote.origin.url", f"https://github.com/{self.name}.git")
            _git(partial, "fetch", "--depth=1", "--filter=blob:none", "origin", self.commit)
            _git(partial, "update-ref", "HEAD", self.commit)
            partial.rename(clone)
        return clone

    def _fetch_blobs(self, clone: Path, blobs: set[str]) -> None:
        """Fetch what a partial clone lacks in one request; git would make one for each file."""
        if _git(clone, "config", "--default=false", "remote.origin.promisor").strip() == "true":
            objects = _git(clone, "rev-list", "--objects", "--missing=print", "-n1", self.commit)
            if absent := blobs & {line[1:] for line in objects.splitlines() if line[0] == "?"}:
                fetch = "fetch", "--no-tags", "--filter=blob:none", "--stdin", "origin"
                _git(clone, "-c", "fetch.negotiationAlgorithm=noop", *fetch, lines=absent)


def _git(clone: Path, *arguments: str, lines: Iterable[str] = ()) -> str:
    command, text = ["git", "-C", clone, *arguments], "".join(f"{line}\n" for line in lines)
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, encoding="utf-8")
    if done.returncode:
        raise click.ClickException(f"`git {' '.join(arguments)}` failed in {clone}")
    return done.stdout


def write_file(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, unless it is there."""
    if not path.exists():
        with atomic_path(path) as partial:
            partial.write_bytes(content)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write a file whole or not at all, compressed if its name ends in .xz."""
    options = {"format": "xz", "compresslevel": 1} if path.suffix == ".xz" else {}
    with (
        atomic_path(path) as partial,
        xopen(partial, "wt", encoding="utf-8", threads=0, **options) as file,
    ):
        file.writelines(f"{line}\n" for line in lines)


def write_rows(path: Path, rows: Iterable[dict]) -> None:
    write_lines(path, (json.dumps(row, ensure_ascii=False) for row in rows))


def read_rows(path: Path) -> list[dict]:
    return [json.loads(line) for _, line in read_lines(path)]
