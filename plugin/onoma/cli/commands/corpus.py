from pathlib import Path

import click

from onoma.cli.common_options import (
    PATH,
)
from onoma.cli.corpus_options import CORPUS_FORMATS, corpus_options


@click.command("corpus", epilog=CORPUS_FORMATS)
@corpus_options
@click.option("--vocabulary", type=PATH, help="The recogniser's words.  [default: common ones]")
@click.option("--language", default="en", help="An ISO 639 code.")
@click.option("--out", required=True, type=PATH, help="The model directory.")
@click.option("--list", "listed", is_flag=True, help="Print each name, its count and its articles.")
def command(
    paths: list[Path], vocabulary: Path | None, language: str, out: Path, listed: bool
) -> None:
    """Read news text and find the names that the recogniser lacks.

    This is the first step of `onoma train` on its own: `onoma train --out MODEL` does the rest.
    With only --out and --list, it prints the names of an existing model.
    """
    from onoma.corpus.collection import NAME_SHARE
    from onoma.corpus.storage import load_pool
    from onoma.corpus.text_options import CorpusOptions
    from onoma.model.store import read_parts
    from onoma.model.training import train_corpus

    if paths:
        train_corpus(out, paths, vocabulary, CorpusOptions(language))
    elif vocabulary or not listed:
        raise click.UsageError("give --corpus")
    if listed:
        pool = load_pool(read_parts(out)["corpus"])
        for word in (-pool.count).argsort(kind="stable"):
            if pool.capitalised[word] >= NAME_SHARE:
                click.echo(f"{pool.written[word]}\t{pool.count[word]}\t{pool.article_count[word]}")
