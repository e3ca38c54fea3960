from dataclasses import replace
from pathlib import Path
from typing import get_args

import click

from onoma.cli.corpus_options import CORPUS_FORMATS, corpus_options
from onoma.ranking.ranker_options import Kind

_PATH = click.Path(path_type=Path)


@click.command("train", epilog=CORPUS_FORMATS)
@corpus_options
@click.option("--vocabulary", type=_PATH, help="The recogniser's words.")
@click.option("--out", "--model", required=True, type=_PATH, help="The model directory.")
@click.option("--update", is_flag=True, help="Add the articles to an existing model.")
@click.option("--force", is_flag=True, help="Replace a model that was trained on other text.")
@click.option("--language", help="An ISO 639 code.  [default: en]")
@click.option("--lexicon", type=_PATH, help="Pronunciations to learn from.  [default: CMU's]")
@click.option("--ranker", type=click.Choice(get_args(Kind)), help="[default: combined]")
@click.option("--config", type=_PATH, help="YAML with the sections corpus, ranker, sounds and lm.")
def command(
    paths: list[Path],
    vocabulary: Path | None,
    out: Path,
    update: bool,
    force: bool,
    language: str | None,
    lexicon: Path | None,
    ranker: Kind | None,
    config: Path | None,
) -> None:
    """Learn names, their contexts and a language model from news text.

    Without --corpus, it trains again on the corpus that the model holds, and keeps its lexicon.
    An interrupted run leaves the model as it was.
    """
    from onoma.model import training
    from onoma.stages.yaml_options import load_options

    if update:
        if not paths or any((vocabulary, language, lexicon, ranker, config, force)):
            raise click.UsageError("--update takes --corpus and --out; the model has the rest")
        training.update(out, paths)
        return
    if bool(paths) != bool(vocabulary) or (language and not paths):
        raise click.UsageError("give --corpus with --vocabulary, or with --update")
    kind = training.TrainingOptions
    options = load_options(kind, config) if config else kind()
    options = replace(
        options,
        corpus=replace(options.corpus, language=language or options.corpus.language),
        ranker=replace(options.ranker, kind=ranker or options.ranker.kind),
        sounds=replace(options.sounds, lexicon=lexicon or options.sounds.lexicon),
    )
    if vocabulary:
        training.train(out, paths, vocabulary, options, force)
    else:
        training.retrain(out, options)
