from pathlib import Path
from typing import TYPE_CHECKING

import click

from onoma.cli.job_options import job_options
from onoma.cli.recovery_options import recovery_options
from onoma.cli.speech_options import audio_options
from onoma.recovery.options import RecoveryOptions, Sources
from onoma_kws.formats.inputs import SpeechInputs

if TYPE_CHECKING:
    from onoma.parallel import Jobs


@click.command("recover")
@audio_options
@recovery_options
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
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
    jobs: "Jobs",
) -> None:
    """Put new names into a recogniser's output.

    Give --names, --context or --model, and --audio, --transcript, --ctm, --lattices or
    --posteriors. --audio is transcribed by nvidia/parakeet-ctc-0.6b, or by --acoustic-model. With
    --transcript, it only tells whether a name was spoken. OUT receives:

    \b
    transcripts/    each file of --transcript, with only its names changed;
                    or each recording of --audio, as .txt and .srt
    changes.tsv     each edit; mark it and feed it back with --corrections
    transcript.ctm  recording, channel, start, duration, word, confidence
    text            a segment's id, then its words
    hits.jsonl      each place where a name may have been said, with its evidence
    first-pass.ctm  the words before recovery
    decode/         the posteriors of --audio, so that a rerun does not listen again

    The exit status is 1 if a segment failed; that segment keeps its first-pass words.
    """
    from onoma.batch.run import recover_all
    from onoma.batch.task import RecoveryTask
    from onoma_kws.speech.sources import open_inputs

    if audio:
        from onoma.api.audio import recover_audio

        summary = recover_audio(
            audio, acoustic_model, inputs, sources, options, out, jobs, keep_lattices
        )
    elif acoustic_model:
        raise click.UsageError("--acoustic-model needs --audio")
    else:
        out.mkdir(parents=True, exist_ok=True)
        speech = open_inputs(inputs, scratch=out if jobs.scheduler else None)
        task = RecoveryTask(speech, sources, options)
        summary = recover_all(task, out, jobs, keep_lattices=keep_lattices)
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
        raise click.ClickException(f"{len(summary.failed)} failed, and kept any first-pass words")
