import logging
import os
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from onoma_kws.errors import OnomaError

if TYPE_CHECKING:
    from onoma.doctor.installation import Installation


@click.command("doctor")
@click.option("--fix", is_flag=True, help="Run the commands, and then do as --warm.")
@click.option("--warm", is_flag=True, help="Only compile and cache all that a first run would.")
@click.option(
    "--wheels", metavar="URL|FILE", help="A page of links to k2 wheels.  [default: k2's own]"
)
def command(fix: bool, warm: bool, wheels: str | None) -> None:
    """Check that k2, torch and Python fit each other.

    If they do not, print the commands that fix them, and exit with status 1. To name the right
    k2 for torch 2, it reads k2's list of wheels from the web.
    """
    if warm and not fix:
        _warm_up(click.get_current_context().find_root().command)
        return
    try:
        works = _check(fix, wheels)
    except OnomaError as error:  # there is no k2 to be had, but most commands need none
        click.ClickException(str(error)).show()
        works = False
    if fix:  # in a new process, since this one may have loaded libraries that are now replaced
        works &= subprocess.run([sys.executable, "-m", "onoma", "doctor", "--warm"]).returncode == 0
    sys.exit(0 if works else 1)


def _check(fix: bool, wheels: str | None) -> bool:
    """Return whether k2 works, after fixing it if asked to."""
    from onoma.doctor.remedy import find_remedy

    found = _report()
    for _ in range(2):  # which k2 fits is known only once torch works
        if found.works:
            break
        remedy = find_remedy(found, wheels)
        if remedy.replaces_torch:
            click.echo(f"Found no k2 for torch {found.torch.version}, so this replaces torch.")
        click.echo("To fix it:" if fix else "To fix it, run `onoma doctor --fix`, or:")
        for arguments in remedy.commands:
            click.echo(f"    {shlex.join(arguments)}")
        if not fix:
            break
        if remedy.replaces_torch and sys.stdin.isatty():
            click.confirm("Replace torch?", abort=True)
        for arguments in remedy.commands:
            if subprocess.run(arguments).returncode != 0:
                raise click.ClickException(f"this failed: {shlex.join(arguments)}")
        found = _report()
    return found.works


def _warm_up(onoma: click.Command) -> None:
    from onoma.doctor.warm_up import keep_bytecode, warm_up_commands

    click.echo("Compiling and caching, which takes a minute or two the first time", err=True)
    logging.disable(logging.INFO)
    try:
        with (
            TemporaryDirectory() as directory,
            Path(os.devnull).open("w") as nowhere,
            redirect_stdout(nowhere),
            redirect_stderr(nowhere),
        ):
            for arguments in warm_up_commands(Path(directory)):
                onoma.main(arguments, standalone_mode=False)
    finally:
        logging.disable(logging.NOTSET)
    keep_bytecode()


def _report() -> "Installation":
    from onoma.doctor.installation import examine

    found = examine()
    click.echo(f"Python {found.python} on {found.machine}: {sys.executable}")
    for name, library in (("torch", found.torch), ("k2", found.k2)):
        title = f"{name} {library.version}" if library.version else name
        click.echo(f"{title}: {library.problem or 'works'}")
    return found
