"""Kurimo and Lagus's model in its variants, and the rivals that they compared it with."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from recipes.news.perplexity.protocol import PerplexityOptions
from recipes.news.perplexity.topic_mixture import fit_mixture, train_topics
from recipes.news.perplexity.trial import (
    LabelledText,
    Method,
    NamedComponents,
    Row,
    Trial,
    by_model,
)
from scipy import sparse

from onoma.corpus.collection import Corpus
from onoma.corpus.terms import Terms
from onoma.focusing.components import Components
from onoma.focusing.document_map import DocumentMap, build_map
from onoma.focusing.examples import predict
from onoma.focusing.model import FocusingModel
from onoma.focusing.selection import select_evenly
from onoma.focusing.text import decode_text

_K_MEANS_ITERATIONS = 20


def paper_rows(
    trial: Trial, corpus: Corpus, extended: FocusingModel, options: PerplexityOptions
) -> Iterator[Row]:
    model = _with(extended, form="paper")
    yield trial.measure(f"EM mixture of {options.topics} topics", _by_topics(model, options))
    yield trial.measure("bigram of the true category", _by_category(model, corpus))
    several = model.options.best_units
    for size in options.map_sizes:
        began = time.process_time()
        mapped = replace(model, document_map=model.document_map.with_trained_map(size, trial.seed))
        seconds, units = time.process_time() - began, len(mapped.document_map.articles)
        began = time.process_time()
        clustered = replace(model, document_map=_k_means(model.document_map, units, trial.seed))
        rivals = [("map units", mapped, seconds)]
        rivals.append(("k-means clusters", clustered, time.process_time() - began))
        for count in (1, several):
            for name, rival, cost in rivals:
                method = by_model(_with(rival, best_units=count))
                row = trial.measure(f"bigram of the best {count} of {units:,} {name}", method)
                yield row | {"clustering_cpu_seconds": cost}
    yield from _variants(trial, corpus, model)


def _variants(trial: Trial, corpus: Corpus, model: FocusingModel) -> Iterator[Row]:
    name = f"best {model.options.best_units} of {len(model.document_map.articles):,} units"
    other = "entropy" if model.options.weighting == "idf" else "idf"
    terms = Terms(model.term_names, model.document_map.term_of_word)
    reweighted = build_map(corpus, terms, replace(model.options, weighting=other))  # type: ignore[arg-type]
    yield trial.measure(
        f"{name}, {other} weights", by_model(replace(model, document_map=reweighted))
    )
    yield trial.measure(f"{name}, shortcut search", by_model(_with(model, search="shortcut")))
    fitted = replace(model, gate=trial.fit(trial.gather(by_model(model)), linear=True))
    yield trial.growing(f"{name}, growing history, full search", fitted, local=False)
    yield trial.growing(f"{name}, growing history, local search", fitted, local=True)


def _with(model: FocusingModel, **options: Any) -> FocusingModel:
    return replace(model, options=replace(model.options, **options))


def _k_means(document_map: DocumentMap, clusters: int, seed: int) -> DocumentMap:
    from sklearn.cluster import KMeans

    means = KMeans(
        clusters, init="random", n_init=1, max_iter=_K_MEANS_ITERATIONS, random_state=seed
    )
    centres = means.fit(document_map.vectors(document_map.histograms)).cluster_centers_
    return document_map.with_codebook(centres[None])


def _by_category(model: FocusingModel, corpus: Corpus) -> Method:
    categories = np.array(corpus.categories)

    def method(document: LabelledText) -> NamedComponents:
        selection = select_evenly(np.flatnonzero(categories == document.category))
        focused = replace(model.focus([], general_only=True), selection=selection)
        return predict(focused, document.example.future)

    return method


def _by_topics(model: FocusingModel, options: PerplexityOptions) -> Method:
    text, size = decode_text(model.text), len(model.general.words)
    entries = (np.ones(len(text.values), np.float32), text.values, text.offsets)
    counts = sparse.csr_matrix(entries, (len(text), size)).tocsc()
    counts.sum_duplicates()
    topics = train_topics(
        counts.tocsr(), options.topics, options.topic_iterations, model.options.seed
    )

    def method(document: LabelledText) -> NamedComponents:
        history, future = document.example
        general = model.focus(history, general_only=True)
        mixture = fit_mixture(topics, general.history.values, options.topic_iterations)
        probs = (topics[general.lexicon.encode(future).values] @ mixture)[None]
        return predict(general, future) | {"topics": Components(probs, probs[:0])}

    return method
