"""The options that name a corpus."""

import re
from functools import wraps
from pathlib import Path
from typing import Any

import click

from onoma.cli.common_options import (
    Command,
)

CORPUS_FORMATS = """\b
--corpus      JSON Lines, CSV or .xlsx: "text", and optionally "title", "date", "id",
              "category"; web pages, RSS, Atom, .docx, .pptx or PDF; a text file with
              one article a line; or a folder of these, where a .txt file is one article.
--vocabulary  the recogniser's words: one a line, words.txt or a lexicon"""


class PathOrAddress(click.Path):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        if not re.match(r"\w+://", str(value)):
            return super().convert(value, param, ctx)
        if ctx.command.name != "train":
            self.fail("only `onoma train` fetches from an address", param, ctx)
        return value


def corpus_options(command: Command) -> Command:
    """Add `--corpus PATH...`, which the command gets as `paths`. An address stays a string."""
    source = PathOrAddress(path_type=Path)

    @click.option("--corpus", multiple=True, type=source, metavar="PATH...", help="News text.")
    @click.argument("more", nargs=-1, type=source, metavar="")
    @wraps(command)
    def wrapper(corpus: tuple[Path, ...], more: tuple[Path, ...], **others: Any) -> None:
        command(paths=list(dict.fromkeys(corpus + more)), **others)

    return wrapper
