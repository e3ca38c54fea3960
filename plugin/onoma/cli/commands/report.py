from pathlib import Path
from typing import Any

import click

from onoma.cli.common_options import (
    DIRECTORY,
    EXISTING_FILE,
    EXISTING_PATH,
    FILE,
)


@click.command("report")
@click.argument("exp_dir", type=DIRECTORY)
@click.option("--out", type=FILE, help="The HTML file.  [default: EXP_DIR/report.html]")
@click.option(
    "--reference",
    type=EXISTING_FILE,
    help="For the output of `recover`: references, as `onoma score` takes them.",
)
@click.option(
    "--vocabulary",
    type=EXISTING_FILE,
    help="The words that do not count as names.  [default: the recogniser's, the model's, or "
    "the common words of the language]",
)
@click.option(
    "--recordings",
    type=EXISTING_PATH,
    multiple=True,
    help="An audio file named for its recording, or a folder of them.  "
    "[default: the run's own audio]",
)
@click.option(
    "--audio/--no-audio",
    default=True,
    help="Put a few seconds of the recording around each name into the page.",
)
def command(exp_dir: Path, out: Path | None, **options: Any) -> None:
    """Write one HTML page in which to review the changes.

    EXP_DIR is a directory that `onoma recover`, `onoma run` or `onoma demo` wrote. The page saves
    verdicts for `onoma recover --corrections`, and with references it has scores. It needs
    no other file and no network, and holds the transcripts and clips of the recordings.
    """
    from onoma.report.page import write_report

    out = out or exp_dir / "report.html"
    write_report(exp_dir, out, **options)
    click.echo(out)
