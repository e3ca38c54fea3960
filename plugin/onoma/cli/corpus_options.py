"""The options that name a corpus."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

_PATH = click.Path(path_type=Path)

CORPUS_FORMATS = """\b
--corpus      JSON Lines: "text", and optionally "title", "date", "id", "category";
              a folder of .txt files, one article each, or of JSON Lines files;
              or a text file with one article a line. UTF-8, compressed or not.
--vocabulary  the recogniser's words: one a line, words.txt or a lexicon"""


def corpus_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--corpus PATH...`, which the command gets as `paths`."""

    @click.option("--corpus", multiple=True, type=_PATH, metavar="PATH...", help="News text.")
    @click.argument("more", nargs=-1, type=_PATH, metavar="")
    @wraps(command)
    def wrapper(corpus: tuple[Path, ...], more: tuple[Path, ...], **others: Any) -> None:
        command(paths=list(dict.fromkeys(corpus + more)), **others)

    return wrapper
