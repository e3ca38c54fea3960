from pathlib import Path
from typing import Any

import click

from onoma.cli.common_options import (
    DIRECTORY,
    EXISTING_FILE,
    job_options,
)
from onoma.cli.recovery_options import recovery_options
from onoma.export.formats import SUFFIXES, ExportOptions
from onoma.parallel import Jobs
from onoma.recovery.options import RecoveryOptions, Sources
from onoma_kws.formats.inputs import SpeechInputs

_FORMAT = click.Choice(list(SUFFIXES))


@click.command("export")
@recovery_options
@click.option("--to", "formats", type=_FORMAT, multiple=True, required=True, help="Repeatable.")
@click.option("--top", default=ExportOptions.top, help="Names a document.")
@click.option(
    "--case",
    type=click.Choice(["upper", "lower", "written"]),
    help="That of the second pass's words or tokens.  [default: the first pass's]",
)
@click.option(
    "--second-tokens",
    type=EXISTING_FILE,
    help="The second pass's tokens.txt, whose case and letters the hotwords then keep to.  "
    "[default: the first pass's]",
)
@click.option(
    "--whisper-tokenizer",
    default=ExportOptions.whisper_tokenizer,
    help="A tokenizer.json, or a model on Hugging Face, by which to measure Whisper's prompt.",
)
@click.option("--out", type=DIRECTORY, required=True, help="Where to write.")
@job_options
def command(
    inputs: SpeechInputs,
    sources: Sources,
    options: RecoveryOptions,
    second_tokens: Path | None,
    out: Path,
    jobs: Jobs,
    **given: Any,
) -> None:
    """Write each document's top names for a second recognition pass.

    The inputs are those of `onoma recover`. Each --to fills OUT/FORMAT, a file a document:

    \b
    sherpa-onnx   a phrase a line, for --hotwords-file
    icefall       a phrase a line, for ctc_decode.py's --context-file
    nemo          a phrase a line, for the boosting tree's key_phrases_file
    nemo-spotter  written_spelling_spelling, for the CTC word spotter's context_file
    whisper       one line of names, for faster-whisper's hotwords or a carried prompt
    kaldi         a word and its phones in --lexicon's set, to add to lexicon.txt
    arpa          the document's focused language model
    """
    from onoma.export.exporter import export_all
    from onoma_kws.speech.sources import open_inputs

    chosen = ExportOptions(tokens=second_tokens, **given)
    out.mkdir(parents=True, exist_ok=True)
    speech = open_inputs(inputs, scratch=out if jobs.scheduler else None)
    if failed := export_all(speech, sources, options, chosen, out, jobs):
        raise click.ClickException(f"{len(failed)} segments or documents failed")
    click.echo(f"{len(speech.documents)} documents exported to {out}", err=True)
