import json
from pathlib import Path
from typing import Any

import click

from onoma.cli.common_options import (
    FILE,
    PATH,
)


@click.command("score")
@click.argument("reference", type=FILE)
@click.argument("transcript", type=PATH)
@click.option(
    "--vocabulary",
    type=FILE,
    help="The recogniser's words: a list, words.txt or a lexicon. Without it, only WER is given.",
)
@click.option("--baseline", type=PATH, help="Another transcript, for a paired bootstrap.")
@click.option("--hits", type=FILE, help="The transcript's hits.jsonl, with its rejected hits.")
@click.option(
    "--segments",
    type=PATH,
    help="Kaldi's segments file or data directory, or a lhotse manifest: joins segments into "
    "recordings.",
)
@click.option(
    "--language", default="en", help="In which numerals are spelt out, unless both sides have them."
)
@click.option("--json", "as_json", is_flag=True, help="Print every figure as one JSON object.")
def command(vocabulary: Path | None, as_json: bool, **options: Any) -> None:
    """Score a transcript: WER, and precision, recall and F1 of the names.

    \b
    REFERENCE   .jsonl  stories ("id", "words", optional "names"), or lhotse supervisions
                .stm    scored as sclite scores it
                other   Kaldi text (an id and its words on each line), plain text or subtitles
    TRANSCRIPT  .ctm, or a file or folder of Whisper's JSON, SRT, WebVTT, plain text,
                Kaldi text, NeMo manifests or icefall's recogs

    Intervals are 95%, from 1,000 resamplings of the documents.
    """
    from onoma.scoring.files import score_files
    from onoma.scoring.table import format_scores
    from onoma_kws.formats.symbols import read_vocabulary

    if options["hits"] and not vocabulary:
        raise click.UsageError("--hits needs --vocabulary")
    words = read_vocabulary(vocabulary) if vocabulary else None
    result = score_files(vocabulary=words, **options)
    click.echo(json.dumps(result) if as_json else format_scores(result))
