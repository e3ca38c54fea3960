from pathlib import Path
from typing import TYPE_CHECKING

import click

from onoma.cli.job_options import job_options
from onoma.cli.recovery_options import recovery_options
from onoma.recovery.options import RecoveryOptions, Sources
from onoma_kws.inputs import SpeechInputs

if TYPE_CHECKING:
    from onoma.parallel import Jobs


@click.command("recover")
@recovery_options
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option("--keep-lattices", is_flag=True, help="Also write the lattices with the hits.")
@job_options
def command(
    inputs: SpeechInputs,
    sources: Sources,
    options: RecoveryOptions,
    out: Path,
    keep_lattices: bool,
    jobs: "Jobs",
) -> None:
    """Put new names into a recogniser's output.

    Give --names, --context or --model, and --transcript, --ctm, --lattices or --posteriors.
    OUT receives:

    \b
    transcripts/    each file of --transcript, with only its names changed
    changes.tsv     each edit: its time, old and new words, probability and reason
    transcript.ctm  recording, channel, start, duration, word, confidence
    text            a segment's id, then its words
    hits.jsonl      each place where a name may have been said, with its evidence
    first-pass.ctm  the words before recovery

    The exit status is 1 if a segment failed; that segment keeps its first-pass words.
    """
    from onoma.recovery.batch import recover_all
    from onoma.recovery.task import RecoveryTask
    from onoma_kws.speech.sources import open_inputs

    out.mkdir(parents=True, exist_ok=True)
    speech = open_inputs(inputs, scratch=out if jobs.scheduler else None)
    summary = recover_all(
        RecoveryTask(speech, sources, options), out, jobs, keep_lattices=keep_lattices
    )
    click.echo(
        f"{summary.accepted} names and {summary.edits} edits in {summary.documents} documents "
        f"({summary.segments} segments, {summary.empty} empty): {out}",
        err=True,
    )
    if summary.failed:
        raise click.ClickException(f"{len(summary.failed)} failed, and kept their first-pass words")
