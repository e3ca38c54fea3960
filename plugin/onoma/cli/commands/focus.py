import math
from pathlib import Path

import click

from onoma.cli.common_options import (
    FILE,
    PATH,
    encoding_option,
)


@click.command("focus")
@click.option("--model", required=True, type=PATH, help="A trained model.")
@click.option(
    "--text",
    "texts",
    required=True,
    multiple=True,
    type=PATH,
    help="Articles, as for `onoma train --corpus`. May be repeated.",
)
@encoding_option
@click.option(
    "--arpa", type=FILE, help="Write the model, focused on all the text, to this ARPA file."
)
@click.option(
    "--refit",
    is_flag=True,
    help="Fit the model's mixture weights to the text, which must not be in its corpus.",
)
def command(
    model: Path, texts: tuple[Path, ...], encoding: str | None, arpa: Path | None, refit: bool
) -> None:
    """Focus the language model on a text: its perplexity, or an ARPA file.

    Without --arpa or --refit, prints a tab-separated row for each document and one for all: the
    perplexity of its second half under the general model and focused by its first half, and its
    topic on the map. Words that the corpus lacks are counted and not scored.
    """
    from onoma.batch.focus import TextFocuser

    focuser = TextFocuser(model, texts, encoding)
    if refit:
        focuser.refit()
    if arpa:
        focuser.write_arpa(arpa)
    if refit or arpa:
        return
    rows: list[tuple[int, int, float, float]] = []
    for each in focuser.scores():
        if not rows:
            click.echo("document\ttokens\tunknown\tgeneral\tfocused\ttopic")
        rows.append((each.tokens, each.unknown, each.general, each.focused))
        click.echo(_line(each.id, *rows[-1], topic=" ".join(each.topic)))
    click.echo(_line("all", *map(sum, zip(*rows, strict=True)), topic=""))


def _line(name: str, tokens: float, unknown: float, *log_probs: float, topic: str) -> str:
    perplexities = (f"{math.exp(-each / tokens):.1f}" for each in log_probs)
    return "\t".join([" ".join(name.split()), str(tokens), str(unknown), *perplexities, topic])
