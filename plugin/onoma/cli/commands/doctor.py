import shlex
import subprocess
import sys
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from onoma.doctor.installation import Installation


@click.command()
@click.option("--fix", is_flag=True, help="Run the commands.")
@click.option(
    "--wheels", metavar="URL|FILE", help="A page of links to k2 wheels.  [default: k2's own]"
)
def command(fix: bool, wheels: str | None) -> None:
    """Check that k2, torch and Python fit each other.

    If they do not, print the commands that mend them, and exit with status 1. To name the right
    k2 for torch 2, it reads k2's list of wheels from the web.
    """
    from onoma.doctor.remedy import find_remedy

    found = _report()
    if found.works:
        return
    remedy = find_remedy(found, wheels)
    if remedy.replaces_torch:
        click.echo(f"Found no k2 for torch {found.torch.version}, so the mend replaces torch.")
    click.echo("To mend it:" if fix else "To mend it, run `onoma doctor --fix`, or:")
    for arguments in remedy.commands:
        click.echo(f"    {shlex.join(arguments)}")
    if not fix:
        sys.exit(1)
    if remedy.replaces_torch and sys.stdin.isatty():
        click.confirm("Replace torch?", abort=True)
    for arguments in remedy.commands:
        if subprocess.run(arguments).returncode != 0:
            raise click.ClickException(f"this failed: {shlex.join(arguments)}")
    sys.exit(0 if _report().works else 1)


def _report() -> "Installation":
    from onoma.doctor.installation import examine

    found = examine()
    click.echo(f"Python {found.python} on {found.machine}: {sys.executable}")
    for name, library in (("torch", found.torch), ("k2", found.k2)):
        title = f"{name} {library.version}" if library.version else name
        click.echo(f"{title}: {library.problem or 'works'}")
    return found
