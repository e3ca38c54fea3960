"""The command tree."""

import importlib
import logging
import pkgutil
from typing import Any

import click

from onoma.cli import commands
from onoma_kws.errors import OnomaError
from onoma_kws.runtime.extras import naming_extras
from onoma_kws.runtime.garbage_collection import rare_collections
from onoma_kws.threads import one_thread_process


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(commands.__path__)
        return sorted(module.name.replace("_", "-") for module in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with one_thread_process(), rare_collections(), naming_extras():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except (OnomaError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="onoma")
def main() -> None:
    """Get new proper names into speech transcripts."""
    logging.basicConfig(format="%(message)s")
    for package in ("onoma", "onoma_kws"):
        logging.getLogger(package).setLevel(logging.INFO)
