from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from onoma.cli.job_options import job_options
from onoma.cli.recovery_options import recovery_options
from onoma.export.formats import SUFFIXES, ExportOptions
from onoma.recovery.options import RecoveryOptions, Sources
from onoma_kws.formats.inputs import SpeechInputs

if TYPE_CHECKING:
    from onoma.parallel import Jobs


@click.command("export")
@recovery_options
@click.option("--to", "formats", type=click.Choice(list(SUFFIXES)), multiple=True, required=True)
@click.option("--top", default=ExportOptions.top, show_default=True, help="Names a document.")
@click.option(
    "--case",
    type=click.Choice(["upper", "lower", "written"]),
    help="That of the second pass's words or tokens.  [default: the first pass's]",
)
@click.option(
    "--second-tokens",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The second pass's tokens.txt, whose case and letters the hotwords then keep to.",
)
@click.option(
    "--whisper-tokenizer",
    default=ExportOptions.whisper_tokenizer,
    show_default=True,
    help="A tokenizer.json, or a model on Hugging Face, by which to measure Whisper's prompt.",
)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
@job_options
def command(
    inputs: SpeechInputs,
    sources: Sources,
    options: RecoveryOptions,
    formats: tuple[str, ...],
    top: int,
    case: Any,
    second_tokens: Path | None,
    whisper_tokenizer: str,
    out: Path,
    jobs: "Jobs",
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

    chosen = ExportOptions(formats, top, case, second_tokens, whisper_tokenizer)
    out.mkdir(parents=True, exist_ok=True)
    speech = open_inputs(inputs, scratch=out if jobs.scheduler else None)
    if failed := export_all(speech, sources, options, chosen, out, jobs):
        raise click.ClickException(f"{len(failed)} segments or documents failed")
    click.echo(f"{len(speech.documents)} documents exported to {out}", err=True)
