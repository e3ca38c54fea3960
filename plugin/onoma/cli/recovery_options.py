"""The options of every command that recovers names."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from onoma.cli.corpus_options import encoding_option
from onoma.cli.speech_options import speech_options
from onoma.recovery.options import RecoveryOptions, Sources
from onoma_kws.formats.inputs import SpeechInputs, find_lexicon

_FILE = click.Path(dir_okay=False, path_type=Path)


def recovery_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add options that reach the command as `inputs`, `sources` and `options`."""

    @click.option("--model", type=click.Path(path_type=Path), help="From `onoma train`.")
    @click.option("--names", type=_FILE, help="Your own names: one a line, or a table.")
    @click.option(
        "--context",
        type=click.Path(path_type=Path),
        help="The recordings' scripts, agendas or slides: a file or a folder, or a folder that has "
        "one of these for each document, named by its id.",
    )
    @click.option(
        "--corrections",
        type=_FILE,
        multiple=True,
        help="A changes.tsv with your verdicts, of these recordings or earlier ones. Repeatable.",
    )
    @encoding_option
    @click.option(
        "--language",
        help="Of the speech, such as fr.  [default: the model's, the transcript's, or en]",
    )
    @speech_options
    @click.option(
        "--lexicon",
        type=_FILE,
        help="The recogniser's phone lexicon; a model has its own.  [default: the lang dir's]",
    )
    @click.option("--calibration", type=_FILE, help="From `onoma calibrate`.")
    @click.option("--top-n", type=int, help="Search only a story's N likeliest names of the pool.")
    @click.option("--threshold", type=float, help="The confidence from which a name is written.")
    @click.option("--no-unlisted", is_flag=True, help="Write only names of the pool and the list.")
    @click.option(
        "--language-model",
        type=click.Choice(["focused", "general", "none"]),
        default="focused",
        show_default=True,
        help="Which of the model's language models rescores.",
    )
    @click.option(
        "--one-best-only",
        is_flag=True,
        help="Read only the first pass's best words, as a transcript. Faster; finds fewer names.",
    )
    @click.option(
        "--narrowing",
        type=float,
        default=0.0,
        help="Nats off how far a name may sound from what was heard. 5 suits a good recogniser.",
    )
    @functools.wraps(command)
    def with_recovery(
        model: Path | None,
        names: Path | None,
        context: Path | None,
        corrections: tuple[Path, ...],
        encoding: str | None,
        language: str | None,
        inputs: SpeechInputs,
        lexicon: Path | None,
        calibration: Path | None,
        top_n: int | None,
        threshold: float | None,
        no_unlisted: bool,
        language_model: Any,
        one_best_only: bool,
        narrowing: float,
        **arguments: Any,
    ) -> None:
        lexicon = lexicon or find_lexicon(inputs)
        sources = Sources(
            model, names, lexicon, calibration, context, language, encoding, corrections
        )
        options = RecoveryOptions(
            top_n,
            not no_unlisted,
            threshold,
            language_model,
            one_best_only=one_best_only,
            narrowing=narrowing,
        )
        command(inputs=inputs, sources=sources, options=options, **arguments)

    return with_recovery
