from pathlib import Path

import click


@click.command("report")
@click.argument("exp_dir", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The HTML file.  [default: EXP_DIR/report.html]",
)
@click.option(
    "--reference",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="For the output of `recover`: references, as `onoma score` takes them.",
)
@click.option(
    "--vocabulary",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The words that do not count as names.  [default: the recogniser's, the model's, or "
    "the common words of the language]",
)
@click.option(
    "--recordings",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="An audio file named for its recording, or a folder of them.  "
    "[default: the run's own audio]",
)
@click.option(
    "--audio/--no-audio",
    default=True,
    show_default=True,
    help="Put a few seconds of the recording around each name into the page.",
)
def command(
    exp_dir: Path,
    out: Path | None,
    reference: Path | None,
    vocabulary: Path | None,
    recordings: tuple[Path, ...],
    audio: bool,
) -> None:
    """Write one HTML page in which to review the changes.

    EXP_DIR is a directory that `onoma recover`, `onoma run` or `onoma demo` wrote. The page saves
    verdicts for `onoma recover --corrections`, and with references it has scores. It needs
    no other file and no network, and holds the transcripts and clips of the recordings.
    """
    from onoma.report.page import write_report

    out = out or exp_dir / "report.html"
    write_report(exp_dir, out, audio, reference, vocabulary, recordings)
    click.echo(out)
