"""The options that name a corpus, and the encoding of users' text files."""

import io
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

_PATH = click.Path(path_type=Path)

CORPUS_FORMATS = """\b
--corpus      JSON Lines, CSV or .xlsx: "text", and optionally "title", "date", "id",
              "category"; web pages, RSS, Atom, .docx, .pptx or PDF; a text file with
              one article a line; or a folder of these, where a .txt file is one article.
--vocabulary  the recogniser's words: one a line, words.txt or a lexicon"""


def _check_encoding(
    context: click.Context, option: click.Parameter, name: str | None
) -> str | None:
    try:
        io.TextIOWrapper(io.BytesIO(), name or "utf-8")
    except LookupError as error:
        raise click.BadParameter(f"{name!r} is not a text encoding; try cp1252") from error
    return name


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    callback=_check_encoding,
    help="Of lists and texts that are not UTF-8 or UTF-16: cp1252 for Excel's CSV on Windows.",
)


def corpus_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--corpus PATH...`, which the command gets as `paths`."""

    @click.option("--corpus", multiple=True, type=_PATH, metavar="PATH...", help="News text.")
    @click.argument("more", nargs=-1, type=_PATH, metavar="")
    @wraps(command)
    def wrapper(corpus: tuple[Path, ...], more: tuple[Path, ...], **others: Any) -> None:
        command(paths=list(dict.fromkeys(corpus + more)), **others)

    return wrapper
