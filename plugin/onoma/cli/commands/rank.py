import json
from dataclasses import asdict, replace
from pathlib import Path

import click

from onoma.cli.common_options import (
    PATH,
    encoding_option,
)


@click.command("rank")
@click.option("--model", required=True, type=PATH, help="From `onoma train`.")
@click.option("--text", required=True, type=PATH, help="The documents.")
@click.option("--top", default=32, type=click.IntRange(1), help="Names a document.")
@click.option("--names", type=PATH, help="Rank only the names of this list.  [default: all]")
@encoding_option
@click.option("--date", help="Of undated documents, such as 2021-03-29.  [default: guessed]")
@click.option(
    "--json", "as_json", is_flag=True, help="JSON Lines, with written forms and probabilities."
)
def command(
    model: Path,
    text: Path,
    top: int,
    names: Path | None,
    encoding: str | None,
    date: str | None,
    as_json: bool,
) -> None:
    """Rank the new names that each document is likely to hold.

    \b
    --text   Kaldi text: a document's id and its words on each line; a .ctm; or
             articles as for `onoma corpus`: a .jsonl file or a folder
    prints   a document's id, then its names, best first
    """
    from onoma.batch.rank import NameRanker
    from onoma.corpus.dates import parse_date

    try:
        day = parse_date(date) if date else None
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--date") from error
    ranker = NameRanker(model, names, encoding)
    for document in ranker.reader.read(text, encoding):
        ranked = ranker.rank(replace(document, date=document.date or day), top)
        if as_json:
            record = {"id": document.id, "names": list(map(asdict, ranked))}
            click.echo(json.dumps(record, ensure_ascii=False))
        else:
            click.echo(" ".join(["_".join(document.id.split()), *(each.word for each in ranked)]))
