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
    "--audio/--no-audio",
    default=True,
    show_default=True,
    help="Put a few seconds of the recording around each name into the page.",
)
def command(exp_dir: Path, out: Path | None, audio: bool) -> None:
    """Write one HTML page that shows what happened in an experiment.

    EXP_DIR is a directory that `onoma run` or `onoma demo` wrote. The page needs no other file
    and no network. It holds the transcripts and, unless --no-audio is given, clips of the audio.
    """
    from onoma.report.page import write_report

    out = out or exp_dir / "report.html"
    write_report(exp_dir, out, audio)
    click.echo(out)
