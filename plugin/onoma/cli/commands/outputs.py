import shutil
from pathlib import Path

import click

from onoma.cli.common_options import (
    EXISTING_PATH,
)
from onoma_kws import outputs
from onoma_kws.files import atomic_path


@click.group("outputs")
def command() -> None:
    """Let a shell script write as onoma does, replacing only its own files."""


@command.command()
@click.argument("script")
@click.argument("paths", nargs=-1, type=Path)
@click.option("--input", "inputs", multiple=True, type=Path, help="What it reads. May be repeated.")
def claim(script: str, paths: tuple[Path, ...], inputs: tuple[Path, ...]) -> None:
    """Reserve PATHS for SCRIPT, or fail if one is not its own earlier output."""
    outputs.claim(script, paths, inputs)


@command.command()
@click.argument("script")
@click.argument("paths", nargs=-1, type=EXISTING_PATH)
def adopt(script: str, paths: tuple[Path, ...]) -> None:
    """Let SCRIPT, or a command such as train, replace PATHS as if it had written them."""
    outputs.adopt(script, paths)


@command.command()
@click.argument("files", nargs=-1, type=Path)
@click.argument("directory", type=Path)
def copy(files: tuple[Path, ...], directory: Path) -> None:
    """Copy finished FILES into DIRECTORY, each whole or not at all."""
    for file in files:
        with atomic_path(directory / file.name) as partial:
            shutil.copyfile(file, partial)


@command.command()
@click.argument("paths", nargs=-1, type=Path)
def remove(paths: tuple[Path, ...]) -> None:
    """Delete what onoma wrote at or under PATHS, and leave anything else."""
    for path in paths:
        outputs.remove(path)
