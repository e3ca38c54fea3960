"""The steps that learn from text: the model's parts, and the experiments on text alone."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from onoma import training
from onoma.model.store import MODEL_MANIFEST
from onoma.stages.config import MODEL, PerplexityConfig, RankingConfig
from onoma.stages.stage import Stage
from onoma.stages.steps import Outcome, Step
from onoma.stages.text_experiments import load_comparison
from onoma.stages.workspace import Workspace


def training_steps(workspace: Workspace) -> Iterator[Step]:
    config, model = workspace.config, workspace.config.model
    if config.trains_model:
        inputs = model.text, workspace.vocabulary, model.corpus
        start = partial(training.train_corpus, force=True)  # the model is the experiment's own
        yield _part(workspace, Stage.CORPUS, "corpus", start, *inputs)
    # The experiments on text train models of their own.
    if config.trains_model and (config.sets or not (config.ranking or config.perplexity)):
        sounds = replace(model.sounds, lexicon=model.sounds.lexicon or workspace.lexicon)
        yield _part(workspace, Stage.RANKING, "ranker", training.train_ranker, model.ranker)
        yield _part(workspace, Stage.SEARCH, "sounds", training.train_sounds, sounds)
        yield _part(workspace, Stage.FOCUSING, "lm", training.train_lm, model.lm)
    if config.ranking:
        yield _ranking(workspace, config.ranking)
    if config.perplexity:
        yield _perplexity(workspace, config.perplexity)


def _part(
    workspace: Workspace, stage: Stage, part: str, train: Callable[..., None], *arguments: Any
) -> Step:
    return Step(
        stage,
        part,
        inputs=lambda: (arguments, None if part == "corpus" else workspace.model_parts("corpus")),
        # That it is there is enough: a rerun must not undo an `onoma train --update`.
        outputs=lambda: workspace.model_parts(part) != [None],
        run=lambda: train(workspace.model, *arguments),
        paths=[workspace.directory / MODEL / MODEL_MANIFEST],
        command="train",
    )


def _ranking(workspace: Workspace, options: RankingConfig) -> Step:
    def run() -> Outcome:
        run_ranking = load_comparison("ranking").run_ranking

        assert workspace.model is not None
        results = run_ranking(workspace.model, options.sets, options, workspace.directory)
        return Outcome({"ranking": results})

    def inputs() -> Any:
        return options, list(options.sets), workspace.model_parts("corpus")

    names = ["ranking.md", "ranking.png", "convergence.png"]
    names += [f"{name}.ranked" for name in options.sets]
    return Step(Stage.RANKING, "ranking", inputs, run, [workspace.directory / n for n in names])


def _perplexity(workspace: Workspace, options: PerplexityConfig) -> Step:
    model, directory = workspace.config.model, workspace.directory
    arguments = model.text, options.dev, options.test, model.corpus.language, options

    def run() -> Outcome:
        run_perplexity = load_comparison("perplexity").run_perplexity

        return Outcome({"perplexity": run_perplexity(*arguments, directory)})

    paths = [directory / "perplexity.md", directory / "perplexity.png"]
    return Step(Stage.FOCUSING, "perplexity", lambda: arguments, run, paths)
