"""The options of every command that recovers names."""

import functools
from pathlib import Path
from typing import Any

import click

from onoma.cli.common_options import (
    FILE,
    PATH,
    Command,
    encoding_option,
)
from onoma.cli.speech_options import speech_options
from onoma.recovery.options import RecoveryOptions, Sources, Weights
from onoma_kws.formats.inputs import SpeechInputs, find_lexicon

_NAME_OPTIONS = (
    click.option("--model", type=PATH, help="From `onoma train`."),
    click.option(
        "--names",
        type=FILE,
        multiple=True,
        help="Your own names: one a line, or a table. Repeatable.",
    ),
    click.option(
        "--context",
        type=PATH,
        multiple=True,
        help="The recordings' scripts, agendas or slides: a file or a folder, or a folder that has "
        "one of these for each document, named by its id. Repeatable.",
    ),
    click.option(
        "--corrections",
        type=FILE,
        multiple=True,
        help="A changes.tsv with your verdicts, of these recordings or earlier ones. Repeatable.",
    ),
    encoding_option,
    click.option(
        "--language",
        help="Of the speech, such as fr.  [default: the model's, a transcript file's, or en]",
    ),
    click.option(
        "--calibration", type=FILE, help="From `onoma calibrate`.  [default: the shipped one]"
    ),
    click.option(
        "--threshold",
        type=float,
        help="The probability from which a name is written.  "
        f"[default: {Weights().threshold}, or that of --calibration]",
    ),
)


def name_options(command: Command) -> Command:
    """Add the options that say which names to look for, and when to write them."""
    for option in reversed(_NAME_OPTIONS):
        command = option(command)
    return command


def recovery_options(command: Command) -> Command:
    """Add options that reach the command as `inputs`, `sources` and `options`."""

    @name_options
    @speech_options
    @click.option(
        "--lexicon",
        type=FILE,
        help="The recogniser's phone lexicon; a model has its own.  [default: the lang dir's]",
    )
    @click.option(
        "--top-n", type=int, help="Search only a story's N likeliest names.  [default: all]"
    )
    @click.option("--no-unlisted", is_flag=True, help="Write only names of the pool and the list.")
    @click.option(
        "--language-model",
        type=click.Choice(["focused", "general", "none"]),
        default=RecoveryOptions.language_model,
        help="Which of the model's language models rescores.",
    )
    @functools.wraps(command)
    def with_recovery(inputs: SpeechInputs, **given: Any) -> None:
        sources = Sources(
            names=_one_or_all(given.pop("names")),
            context=_one_or_all(given.pop("context")),
            lexicon=given.pop("lexicon") or find_lexicon(inputs),
            **_take(given, "model", "calibration", "language", "encoding", "corrections"),
        )
        options = RecoveryOptions(
            unlisted=not given.pop("no_unlisted"),
            **_take(given, "top_n", "threshold", "language_model"),
        )
        command(inputs=inputs, sources=sources, options=options, **given)

    return with_recovery


def _take(given: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: given.pop(key) for key in keys}


def _one_or_all(paths: tuple[Path, ...]) -> Path | tuple[Path, ...] | None:
    return paths[0] if len(paths) == 1 else paths or None
