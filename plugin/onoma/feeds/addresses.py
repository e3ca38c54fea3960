"""The web addresses in `--corpus`: given directly, or in an OPML or text file."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from onoma.corpus.documents import kind_of
from onoma.feeds.listings import opml_links
from onoma_kws.errors import InputError
from onoma_kws.files import read_lines

_LIKE_AN_ADDRESS = re.compile(r"[\w+-]+://\S+|[\w-]+(\.[\w-]+)+(/\S*)?")
_COMMENT = re.compile(r"(^|\s)#.*")
_SAMPLE_LINES = 20  # that tell a list of addresses from a file of articles


def split_corpus(given: Iterable[str | Path]) -> tuple[list[Path], list[str]]:
    """Tell files of articles from addresses. A folder is never searched for addresses.

    Args:
        given: addresses as strings, and paths.

    Returns:
        The paths that hold articles, and the addresses with those that the other files list.
    """
    paths, addresses = [], []
    for each in given:
        if isinstance(each, str):
            addresses.append(_checked(each, "--corpus"))
        elif listed := _listed_in(each):
            addresses += listed
        else:
            paths.append(each)
    return paths, list(dict.fromkeys(addresses))


def without_password(address: str) -> str:
    """Return the address as logs and article ids show it."""
    return re.sub(r"(?<=://)[^/?#]*@", "", address, count=1)


def _listed_in(path: Path) -> list[str]:
    if not path.is_file():  # looking into a pipe would use it up
        return []
    kind = kind_of(path)
    if kind == ".opml":
        try:
            return [_checked(link.address, path) for link in opml_links(path.read_bytes())]
        except ValueError as error:
            raise InputError(path, str(error)) from error
    if kind not in ("", ".txt", ".text", ".list", ".lst", ".urls"):
        return []
    lines = (
        (at, text) for at, line in read_lines(path) if (text := _COMMENT.sub("", line).strip())
    )
    sample = list(islice(lines, _SAMPLE_LINES))
    if 2 * sum(bool(_LIKE_AN_ADDRESS.fullmatch(text)) for _, text in sample) < len(sample):
        return []
    return [_checked(text, path, number) for number, text in (*sample, *lines)]


def _checked(address: str, place: Path | str, line: int | None = None) -> str:
    try:
        parts = urlsplit(address)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        cause = f"{without_password(address)[:80]!r} is not an http:// or https:// address"
        raise InputError(place, cause, line)
    return address
