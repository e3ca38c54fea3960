"""Several of the named rankers, trained on one corpus and sharing their skip-gram vectors."""

import logging
import time
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

from recipes.news.ranking.baselines import BASELINES

from onoma.corpus.storage import load_corpus, load_pool, load_vocabulary
from onoma.corpus.tables import load_table, save_table
from onoma.parallel.resume import fingerprint
from onoma.ranking.embedding.network import HALVES
from onoma.ranking.embedding.phases import Epoch, train_phases
from onoma.ranking.ranker_options import NetworkOptions, Preprocessing, RankerOptions
from onoma.ranking.training import build_ranker, save_ranker
from onoma.ranking.training_set import TrainingSet
from onoma.stages.config import Config
from onoma.stages.yaml_options import load_options
from onoma_kws.files import atomic_directory
from onoma_kws.runtime.arrays import save_arrays

log = logging.getLogger(__name__)

_PAPER = load_options(Config, Path(__file__).parents[3] / "conf/voa-paper.yaml").model.ranker


def paper_options(kind: Any = "d-cbow2+") -> RankerOptions:
    """The paper's settings, but for its limit on length, which would drop long articles."""
    return replace(_PAPER, kind=kind)


FIRST_PHASE = "first-phase"  # a network's subdirectory: the ranker before its second phase


def _changed(options: RankerOptions, **network: Any) -> RankerOptions:
    return replace(options, network=replace(options.network, **network))


_TUNED_AT_PAPER_SIZE = replace(paper_options(), network=NetworkOptions(lexical=False))

# The settings that experiments compare, by name.
RANKERS = {
    "frequency": RankerOptions("frequency"),
    "neighbours": RankerOptions("neighbours"),
    "combined": RankerOptions(),
    "d-cbow2+-tuned": RankerOptions("d-cbow2+"),
    "d-cbow2+-tuned-dense": _changed(
        RankerOptions("d-cbow2+", 384), second_epochs=6, lexical=False
    ),
    "average-vec": paper_options("average-vec"),
    "d-cbow": paper_options("d-cbow"),
    "d-cbow2": paper_options("d-cbow2"),
    "d-cbow2+": paper_options("d-cbow2+"),
    "d-cbow-plain": _changed(paper_options("d-cbow"), stable=False),
    "d-cbow2-plain": _changed(paper_options("d-cbow2"), stable=False),
    "d-cbow2+-plain": _changed(paper_options("d-cbow2+"), stable=False),
    "d-cbow-one-phase": _changed(paper_options("d-cbow"), first_epochs=0, second_epochs=16),
    "d-cbow2+-tuned-100-lsa": _TUNED_AT_PAPER_SIZE,
    "d-cbow2+-tuned-100-skip-gram": _changed(_TUNED_AT_PAPER_SIZE, start="skip-gram"),
    "doc2vec": paper_options("doc2vec"),
    "lda": paper_options("lda"),
}


def train_rankers(corpus_dir: Path, labels: Iterable[str], out_dir: Path) -> dict[str, Path]:
    """Train each into out_dir/LABEL, unless it is there from the same corpus and options."""
    corpus, pool = load_corpus(corpus_dir), load_pool(corpus_dir)
    vocabulary = load_vocabulary(corpus_dir)
    text = blake2b(corpus.sentences.values.data).hexdigest()

    @cache
    def training_set(preprocessing: Preprocessing) -> TrainingSet:
        return TrainingSet(corpus, pool, vocabulary, preprocessing)

    directories = {label: out_dir / label for label in labels}
    for label, directory in directories.items():
        options = RANKERS[label]
        key = fingerprint(text, vocabulary, options)
        if not directory.exists() or training_record(directory)["key"] != key:
            log.info("Training %s", label)
            with atomic_directory(directory) as partial:
                record = train_ranker(training_set(options.preprocessing), options, partial)
                save_table(partial, "record", key=key, **record)
    return directories


def training_record(directory: Path) -> dict[str, Any]:
    return load_table(directory, "record", "key", "cpu_seconds", "epochs")


def train_ranker(data: TrainingSet, options: RankerOptions, directory: Path) -> dict[str, Any]:
    """Train a ranker of any kind, and return its CPU seconds and the scores of its epochs."""
    start = time.process_time()
    history: list[Epoch] = []
    if options.kind in HALVES:
        first, second = train_phases(data, options, options.kind, history)
        save_ranker(data, options, second, directory)
        if options.network.first_epochs:
            save_ranker(data, options, first, directory / FIRST_PHASE)
    elif options.kind in BASELINES:
        save_arrays(directory, targets=data.targets, **BASELINES[options.kind](data, options))
        save_ranker(data, options, None, directory)
    else:
        build_ranker(data, options, directory)
    return {"cpu_seconds": time.process_time() - start, "epochs": list(map(asdict, history))}
