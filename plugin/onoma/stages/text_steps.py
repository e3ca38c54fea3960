"""The steps that learn from text: the model's parts."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from onoma.corpus.storage import load_corpus
from onoma.corpus.text_options import CorpusOptions
from onoma.model import training
from onoma.model.store import MODEL_MANIFEST, read_keep_days, read_parts
from onoma.stages.config import MODEL
from onoma.stages.stage import Stage
from onoma.stages.steps import RECORDS, Step
from onoma.stages.workspace import Workspace
from onoma_kws.errors import OnomaError
from onoma_kws.files import write_text
from onoma_kws.outputs import remove

_OWN_ARTICLES = f"{RECORDS}/articles"


def training_steps(workspace: Workspace) -> Iterator[Step]:
    config, model = workspace.config, workspace.config.model
    if not config.trains_model:
        return
    inputs = model.text, workspace.vocabulary, model.corpus
    step = _part(workspace, Stage.CORPUS, "corpus", _start_model, *inputs)
    yield replace(step, check=partial(_refuse_to_drop_updates, workspace))
    sounds = replace(model.sounds, lexicon=model.sounds.lexicon or workspace.lexicon)
    yield _part(workspace, Stage.RANKING, "ranker", training.train_ranker, model.ranker)
    yield _part(workspace, Stage.SEARCH, "sounds", training.train_sounds, sounds)
    yield _part(workspace, Stage.FOCUSING, "lm", training.train_lm, model.lm)


def _start_model(model: Path, text: list[Path], vocabulary: Path, options: CorpusOptions) -> None:
    """Replace the experiment's model, and note how many articles its own text has."""
    record = model.parent / _OWN_ARTICLES
    remove(record)  # first, so that a crash leaves no count of other text
    training.train_corpus(model, text, vocabulary, options, force=True)
    write_text(record, str(_count_articles(model)))


def _refuse_to_drop_updates(workspace: Workspace) -> None:
    model, record = workspace.directory / MODEL, workspace.directory / _OWN_ARTICLES
    if record.exists() and workspace.model_parts("corpus") != [None]:
        added = _count_articles(model) - int(record.read_bytes())
        if added or read_keep_days(model):  # expiry can hide additions from the count
            raise OnomaError(
                f"training {model} again would drop the articles that `onoma train --update` added "
                f"({added if added > 0 else 'some'}). Move it away, and to go on using it, give it "
                "as model.directory"
            )


def _count_articles(model: Path) -> int:
    return len(load_corpus(read_parts(model)["corpus"]).ids)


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
        libraries=("gensim",),
    )
