"""The options that name a corpus, and the encoding of users' text files."""

import io
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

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


class PathOrAddress(click.Path):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        if not re.match(r"\w+://", str(value)):
            return super().convert(value, param, ctx)
        if ctx.command.name != "train":
            self.fail("only `onoma train` fetches from an address", param, ctx)
        return value


def corpus_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--corpus PATH...`, which the command gets as `paths`. An address stays a string."""
    source = PathOrAddress(path_type=Path)

    @click.option("--corpus", multiple=True, type=source, metavar="PATH...", help="News text.")
    @click.argument("more", nargs=-1, type=source, metavar="")
    @wraps(command)
    def wrapper(corpus: tuple[Path, ...], more: tuple[Path, ...], **others: Any) -> None:
        command(paths=list(dict.fromkeys(corpus + more)), **others)

    return wrapper
