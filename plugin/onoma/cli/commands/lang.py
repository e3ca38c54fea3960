from pathlib import Path
from typing import Any

import click

from onoma.cli.common_options import (
    DIRECTORY,
    FILE,
    PATH,
)
from onoma.first_pass.decode_options import LangOptions


@click.command("lang")
@click.option("--tokens", type=FILE, help="The acoustic model's tokens.txt: 'symbol id' a line.")
@click.option("--acoustic-model", metavar="NAME", help="Or take a Hugging Face model's tokens.")
@click.option("--bpe-model", type=FILE, help="Of SentencePiece.  [default: beside tokens.txt]")
@click.option("--corpus", type=PATH, multiple=True, help="Text to count.")
@click.argument("more_corpus", nargs=-1, type=PATH, metavar="[CORPUS]...")
@click.option("--vocabulary", type=FILE, help="A word a line, a words.txt or a lexicon.")
@click.option("--language", default="en", help="The corpus's, as an ISO 639 code.")
@click.option("--arpa", type=FILE, help="A language model to use as it is, in place of a corpus.")
@click.option("--order", default=LangOptions.order, help="Of the n-gram model.")
@click.option("--max-ngrams", default=LangOptions.max_ngrams, help="Kept, past the unigrams.")
@click.option("--out", type=DIRECTORY, required=True, help="The lang dir.")
def command(
    more_corpus: tuple[Path, ...], order: int, max_ngrams: int, out: Path, **inputs: Any
) -> None:
    """Make a lang dir for a CTC model of pieces or letters.

    A corpus is JSON Lines or a folder of text files. OUT receives icefall's tokens.txt, words.txt,
    lexicon.txt, L.pt, L_disambig.pt and HLG.pt. A lang dir that you already have needs no such
    step: give it to `onoma decode`.
    """
    from onoma.first_pass.lang import LangInputs, make_lang

    inputs["corpus"] += more_corpus
    summary = make_lang(LangInputs(**inputs), out, LangOptions(order, max_ngrams))
    click.echo(f"{summary.words} words, {summary.arcs} arcs in HLG: {out}", err=True)
