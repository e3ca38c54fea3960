from dataclasses import replace
from pathlib import Path
from typing import get_args

import click

from onoma.cli.common_options import (
    PATH,
)
from onoma.cli.corpus_options import CORPUS_FORMATS, PathOrAddress, corpus_options
from onoma.feeds.sources import MAX_PAGES
from onoma.ranking.ranker_options import Kind
from onoma_kws.runtime.extras import require


@click.command("train", epilog=CORPUS_FORMATS)
@corpus_options
@click.option(
    "--vocabulary", type=PATH, help="The recogniser's words.  [default: the common words]"
)
@click.option("--out", "--model", required=True, type=PATH, help="The model directory.")
@click.option("--update", is_flag=True, help="Add new articles to an existing model.")
@click.option(
    "--forget",
    multiple=True,
    type=PathOrAddress(path_type=Path),
    metavar="ADDRESS",
    help="With --update: read this address no more. Its articles stay.",
)
@click.option(
    "--keep-days",
    type=click.IntRange(0),
    help="Drop articles more days older than the newest; 0 keeps all. The model remembers it.  "
    "[default: 0]",
)
@click.option(
    "--max-pages",
    type=click.IntRange(1),
    default=MAX_PAGES,
    help="Links of one address to follow, newest first. The rest wait for the next update.",
)
@click.option("--force", is_flag=True, help="Replace a model that was trained on other text.")
@click.option("--language", help="An ISO 639 code.  [default: en]")
@click.option("--lexicon", type=PATH, help="To learn G2P from.  [default: the language's]")
@click.option("--ranker", type=click.Choice(get_args(Kind)), help="Its kind.  [default: combined]")
@click.option("--config", type=PATH, help="YAML with the sections corpus, ranker, sounds and lm.")
def command(
    paths: list[Path | str],
    vocabulary: Path | None,
    out: Path,
    update: bool,
    forget: tuple[Path | str, ...],
    keep_days: int | None,
    max_pages: int,
    force: bool,
    language: str | None,
    lexicon: Path | None,
    ranker: Kind | None,
    config: Path | None,
) -> None:
    """Learn names, their contexts and a language model from news.

    --corpus takes files, and the addresses of feeds, sitemaps and pages, or an OPML or text file
    of addresses. The model remembers them: `onoma train --update --out MODEL` reads what is new.

    With neither --corpus nor --update, it trains again on the articles that the model holds.
    An interrupted run leaves the model as it was.
    """
    if update and any((vocabulary, language, lexicon, ranker, config, force)):
        raise click.UsageError("--update takes --corpus and --out; the model has the rest")
    if forget and not update:
        raise click.UsageError("--forget needs --update")
    if (vocabulary or language) and not paths:
        raise click.UsageError("--vocabulary and --language need --corpus")
    require("gensim")
    from onoma.feeds import training as from_sources

    if update:
        from_sources.update(out, paths, forget, keep_days, max_pages)
        return
    from onoma.model import training, updates
    from onoma.stages.yaml_options import load_options

    kind = training.TrainingOptions
    options = load_options(kind, config) if config else kind()
    options = replace(
        options,
        corpus=replace(options.corpus, language=language or options.corpus.language),
        ranker=replace(options.ranker, kind=ranker or options.ranker.kind),
        sounds=replace(options.sounds, lexicon=lexicon or options.sounds.lexicon),
    )
    if paths:
        from_sources.train(out, paths, vocabulary, options, force, keep_days or 0, max_pages)
        return
    if keep_days is not None:
        updates.update(out, [], keep_days)
    training.retrain(out, options)
