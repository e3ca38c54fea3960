"""The command tree."""

import importlib
import logging
import pkgutil
from collections import Counter
from typing import Any

import click

from onoma.cli import commands
from onoma_kws.errors import OnomaError
from onoma_kws.files import exit_on_signals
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

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """Refuse a second value for an option that takes one path: click would drop the first."""
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            trial = click.Context(command, ctx, name, resilient_parsing=True)
            given = command.make_parser(trial).parse_args(list(rest))[2]
            for option, count in Counter(given).items():
                if count > 1 and not option.multiple and isinstance(option.type, click.Path):
                    raise click.UsageError(f"{option.opts[0]} takes one path, not {count}", trial)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with one_thread_process(), rare_collections(), naming_extras(), exit_on_signals():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except (OnomaError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(package_name="onoma")
def main() -> None:
    """Get new proper names into speech transcripts."""
    logging.basicConfig(format="%(message)s")
    for package in ("onoma", "onoma_kws"):
        logging.getLogger(package).setLevel(logging.INFO)
