"""Several of the named rankers, trained on one corpus and sharing their skip-gram vectors."""

import logging
import time
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

from onoma.corpus.storage import load_corpus, load_pool, load_vocabulary
from onoma.corpus.tables import load_table, save_table
from onoma.parallel.resume import fingerprint
from onoma.ranking.embedding.network import HALVES
from onoma.ranking.ranker_options import RANKERS, Preprocessing, RankerOptions
from onoma.ranking.training import build_ranker, save_ranker
from onoma.ranking.training_set import TrainingSet
from onoma_kws.files import atomic_directory

log = logging.getLogger(__name__)

FIRST_PHASE = "first-phase"  # a network's subdirectory: the ranker before its second phase


def train_rankers(corpus_dir: Path, labels: Iterable[str], out_dir: Path) -> dict[str, Path]:
    """Train each into out_dir/LABEL, unless it is there from the same corpus and options."""
    corpus, pool = load_corpus(corpus_dir), load_pool(corpus_dir)
    vocabulary = load_vocabulary(corpus_dir)
    text = blake2b(corpus.sentences.values.data).hexdigest()

    @cache
    def training_set(preprocessing: Preprocessing) -> TrainingSet:
        data = TrainingSet(corpus, pool, vocabulary, preprocessing)
        data.vector_cache = out_dir / f"vectors-{fingerprint(text, vocabulary, preprocessing)}"
        return data

    directories = {label: out_dir / label for label in labels}
    for label, directory in directories.items():
        options = RANKERS[label]
        key = fingerprint(text, vocabulary, options)
        if not directory.exists() or training_record(directory)["key"] != key:
            log.info("Training %s", label)
            with atomic_directory(directory) as partial:
                record = _train(training_set(options.preprocessing), options, partial)
                save_table(partial, "record", key=key, **record)
    return directories


def training_record(directory: Path) -> dict[str, Any]:
    return load_table(directory, "record", "key", "cpu_seconds", "epochs")


def _train(data: TrainingSet, options: RankerOptions, directory: Path) -> dict[str, Any]:
    from onoma.ranking.embedding.phases import Epoch, train_phases

    start = time.process_time()
    history: list[Epoch] = []
    if options.kind in HALVES:
        first, second = train_phases(data, options, options.kind, history)
        save_ranker(data, options, second, directory)
        if options.network.first_epochs:
            save_ranker(data, options, first, directory / FIRST_PHASE)
    else:
        build_ranker(data, options, directory)
    return {"cpu_seconds": time.process_time() - start, "epochs": list(map(asdict, history))}
