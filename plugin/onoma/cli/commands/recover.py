import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from onoma.cli.common_options import (
    DIRECTORY,
    job_options,
)
from onoma.cli.recovery_options import recovery_options
from onoma.cli.speech_options import audio_options
from onoma.parallel import Jobs
from onoma.recovery.options import RecoveryOptions, Sources
from onoma_kws.formats.inputs import SpeechInputs, all_of


@click.command("recover")
@audio_options
@recovery_options
@click.option(
    "--out",
    type=DIRECTORY,
    required=True,
    help="A directory; or - or a pipe, for one corrected transcript and nothing else.",
)
@click.option("--keep-lattices", is_flag=True, help="Also write the lattices with the hits.")
@job_options
def command(
    audio: tuple[Path, ...],
    acoustic_model: str | None,
    inputs: SpeechInputs,
    sources: Sources,
    options: RecoveryOptions,
    out: Path,
    keep_lattices: bool,
    jobs: Jobs,
) -> None:
    """Put new names into a recogniser's output.

    Give --names, --context or --model, and --audio, --transcript, --ctm, --lattices or
    --posteriors. --audio is transcribed by nvidia/parakeet-ctc-0.6b, or by --acoustic-model. With
    --transcript, it only tells whether a name was spoken. OUT receives:

    \b
    transcripts/    the files and folders of --transcript, with only names changed;
                    or each recording of --audio, as .txt and .srt
    changes.tsv     each edit; mark it and feed it back with --corrections
    transcript.ctm  recording, channel, start, duration, word, confidence
    text            a segment's id, then its words
    hits.jsonl      each place where a name may have been said, with its evidence
    first-pass.ctm  the words before recovery
    decode/         the posteriors of --audio, so that a rerun does not listen again

    Of a folder of transcripts, a rerun does only the files that are new or changed. The exit
    status is 1 if a file could not be read or a segment failed; the rest is still done.
    """
    from onoma.batch.provenance import Provenance
    from onoma.batch.run import recover_inputs
    from onoma_kws.transcripts.pipes import is_pipe

    if acoustic_model and not audio:
        raise click.UsageError("--acoustic-model needs --audio")
    given = all_of(inputs.transcript or inputs.ctm)
    with ExitStack() as stack:
        directory = out
        if is_pipe(out):
            if len(given) != 1 or given[0].is_dir() or jobs.scheduler:
                raise click.UsageError(
                    "a pipe takes one file of --transcript or --ctm, with no --scheduler"
                )
            directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".onoma-")))
        if audio:
            from onoma.batch.audio import recover_audio

            summary = recover_audio(
                audio, acoustic_model, inputs, sources, options, directory, jobs, keep_lattices
            )
        else:
            made = Provenance(inputs, sources, options, {})
            summary = recover_inputs(made, directory, jobs, keep_lattices)
        for path in summary.transcripts if directory != out else ():
            with path.open("rb") as file, click.open_file(out, "wb") as pipe:
                shutil.copyfileobj(file, pipe)
    names, edits, documents, segments = (
        f"{count} {noun}{'s' * (count != 1)}"
        for count, noun in (
            (summary.accepted, "name"),
            (summary.edits, "edit"),
            (summary.documents, "document"),
            (summary.segments, "segment"),
        )
    )
    click.echo(
        f"{names} and {edits} in {documents} ({segments}, {summary.empty} empty): {out}", err=True
    )
    if summary.failed:
        cause = f"{len(summary.failed)} failed, and the rest is done"
        raise click.ClickException(f"{cause}. The first: {summary.failed[0]}")
