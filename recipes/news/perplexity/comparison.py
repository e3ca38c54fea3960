"""The perplexity of each test document's second half, focused by its first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from recipes.news.perplexity.paper import paper_rows
from recipes.news.perplexity.protocol import PerplexityOptions, closed_corpus, sentences_of
from recipes.news.perplexity.summary import plot_rows, write_table
from recipes.news.perplexity.trial import (
    LabelledText,
    Method,
    NamedComponents,
    Predictions,
    Row,
    Trial,
    by_model,
)

from onoma.corpus.articles import read_articles
from onoma.focusing.components import Components
from onoma.focusing.examples import halves, predict
from onoma.focusing.model import FocusingModel
from onoma.focusing.training import build_model
from onoma_kws.errors import InputError
from onoma_kws.ngram import UNKNOWN

_PARTS = {
    "cache": "the cache",
    "articles": "the nearest articles' n-grams",
    "topic": "the rescaled general model",
    "classes": "the word classes",
}


def run_perplexity(
    train: Sequence[Path],
    dev: Path,
    test: Path,
    language: str,
    options: PerplexityOptions,
    out_dir: Path,
) -> dict[str, Any]:
    """Train on `train`, fit weights on `dev`, and write perplexity.md and perplexity.png."""
    corpus = replace(
        closed_corpus(read_articles(train), options.vocabulary_size), language=language
    )
    vocabulary = set(corpus.words)
    seed = options.focusing.seed
    trial = Trial(_documents(dev, vocabulary), _documents(test, vocabulary), seed)
    model = build_model(corpus, options.focusing)
    found = trial.gather(by_model(model))
    gate = trial.fit(found, model.options.form == "paper", model.gate)
    general = trial.row("general trigram", found.test, None)
    focused = trial.row("focused", found.test, gate)
    untuned = trial.row("focused, with no dev text", found.test, model.gate)
    groups = {"general": [general], "onoma": [focused, untuned]}
    if options.comparisons:
        groups["paper"] = list(paper_rows(trial, corpus, model, options))
        if model.options.form == "extended":
            groups["onoma"] += _searches(trial, replace(model, gate=gate))
            groups["onoma"].append(_map_alone(trial, model))
            groups["ablation"] = list(_ablations(trial, model, found))
    order = ("general", "paper", "onoma", "ablation")
    rows = [row | {"group": group} for group in order for row in groups.get(group, [])]
    write_table(rows, out_dir / "perplexity.md")
    plot_rows(rows, out_dir / "perplexity.png")
    return {
        "general": general["perplexity"],
        "focused": focused["perplexity"],
        "documents": len(trial.test),
        "tokens": found.test["general"].probs.shape[1],
        "models": rows,
    }


def _documents(path: Path, vocabulary: set[str]) -> list[LabelledText]:
    documents = []
    for article in read_articles([path]):
        sentences = [
            [word if word in vocabulary else UNKNOWN for word in words]
            for words in sentences_of(article.text)
        ]
        if sentences:
            documents.append(LabelledText(halves(sentences), article.category))
    if not documents:
        raise InputError(path, "no article has any words")
    return documents


def _searches(trial: Trial, model: FocusingModel) -> Iterator[Row]:
    shortcut = replace(model, options=replace(model.options, search="shortcut"))
    one_unit = model.document_map.with_codebook(model.document_map.codebook[:1, :1])
    for name, variant in (
        ("focused, shortcut search", shortcut),
        ("focused, every article compared and no map", replace(model, document_map=one_unit)),
    ):
        yield trial.row(name, trial.on_test(by_model(variant)), model.gate)
    yield trial.growing("focused, growing history, local search", model, local=True)


def _map_alone(trial: Trial, model: FocusingModel) -> Row:
    found = trial.gather(by_model(replace(model, options=replace(model.options, form="map"))))
    return trial.row("the map alone", found.test, trial.fit(found, linear=False))


def _ablations(trial: Trial, model: FocusingModel, found: Predictions) -> Iterator[Row]:
    """Each has its weights fitted afresh, on dev alone."""
    variants = {"all parts, weights from dev alone": found}
    variants |= {
        f"without {name}": found.changed(partial(_without, part)) for part, name in _PARTS.items()
    }
    variants["with weights that ignore the context"] = found.changed(_featureless)
    variants["no focusing: general trigram and word classes"] = trial.gather(_unfocused(model))
    for name, variant in variants.items():
        yield trial.row(name, variant.test, trial.fit(variant, linear=False))


def _unfocused(model: FocusingModel) -> Method:
    return lambda document: predict(model.focus([]), document.example.future)


def _without(part: str, components: NamedComponents) -> NamedComponents:
    return {name: components for name, components in components.items() if name != part}


def _featureless(components: NamedComponents) -> NamedComponents:
    return {name: Components(probs, features[:0]) for name, (probs, features) in components.items()}
