from pathlib import Path
from typing import Any

import click

from onoma.cli.common_options import (
    DIRECTORY,
    job_options,
)
from onoma.cli.speech_options import audio_options, some_speech_options
from onoma.first_pass.decode_options import DecodeOptions
from onoma.parallel import Jobs
from onoma_kws.formats.inputs import SpeechInputs

_SHARED = ("posteriors", "segments", "documents", "lang_dir", "tokens", "frame_shift")


@click.command("decode")
@audio_options
@some_speech_options(*_SHARED)
@click.option("--lm-scale", type=float, help="Of the graph.  [default: 0.4 for pieces, else 1.0]")
@click.option("--search-beam", default=DecodeOptions.search_beam, help="In natural logs.")
@click.option("--lattice-beam", default=DecodeOptions.lattice_beam, help="In natural logs.")
@click.option("--max-active", default=DecodeOptions.max_active, help="States a frame.")
@click.option("--max-tokens", default=DecodeOptions.max_tokens, help="Pieces tried a frame.")
@click.option(
    "--blank-penalty",
    default=DecodeOptions.blank_penalty,
    help="Taken from the blank's log probability; 2 to 4 keeps a name's sound in the words.",
)
@click.option(
    "--skip-margin",
    default=DecodeOptions.skip_margin,
    help="Frames whose best token leads by this much are merged; inf merges none.",
)
@click.option("--out", type=DIRECTORY, required=True, help="The decode directory.")
@job_options
def command(
    audio: tuple[Path, ...],
    acoustic_model: str | None,
    inputs: SpeechInputs,
    out: Path,
    jobs: Jobs,
    **options: Any,
) -> None:
    """Run the first pass: audio or stored posteriors to word lattices.

    Audio is any common sound or video file, or a lhotse manifest of recordings or cuts.
    Without --segments it is cut at pauses. Without --lang-dir the decode stops at posteriors and
    needs no k2; its OUT can be given later as --posteriors.

    OUT is a decode directory, which other commands take as --lattices. A rerun resumes where the
    last one stopped. The exit status is 1 if a recording failed; the others are still decoded.
    """
    from onoma.first_pass.decode import DecodeInputs, decode

    shared = {name: getattr(inputs, name) for name in _SHARED}
    given = DecodeInputs(audio=audio, acoustic_model=acoustic_model, **shared)
    summary = decode(given, out, DecodeOptions(**options), jobs)
    for cause in summary.failed:
        click.echo(cause, err=True)
    counts = f" ({summary.empty} empty, {summary.silent} silent)" if inputs.lang_dir else ""
    click.echo(f"{summary.segments} segments{counts}: {out}", err=True)
    if summary.failed:
        raise click.ClickException(f"{len(summary.failed)} failed; the rest is decoded")
