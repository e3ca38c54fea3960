"""Training a model's parts, one at a time or all together.

Each function is one revision of the model: it changes everything that it should, or nothing.
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from onoma.corpus.collection import NAME_SHARE, Article, Corpus, Pool
from onoma.corpus.filters import ages, select_articles, without_copies
from onoma.corpus.lexical import common_vocabulary
from onoma.corpus.storage import load_corpus, load_pool, load_vocabulary, save_corpus
from onoma.corpus.tables import base_of
from onoma.corpus.text_options import CorpusOptions
from onoma.corpus.word_ids import encode_corpus
from onoma.focusing.lm_options import FocusingOptions
from onoma.focusing.training import train_focusing
from onoma.model.pool_index import build_pool_index
from onoma.model.sound_options import SoundOptions
from onoma.model.store import Revision, read_parts, revise
from onoma.ranking.ranker_options import RankerOptions
from onoma.ranking.training import build_ranker
from onoma.ranking.training_set import TrainingSet
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.languages.spelling import lower

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingOptions:
    corpus: CorpusOptions = field(default_factory=CorpusOptions)
    ranker: RankerOptions = field(default_factory=RankerOptions)
    sounds: SoundOptions = field(default_factory=SoundOptions)
    lm: FocusingOptions = field(default_factory=FocusingOptions)


def train(
    model_dir: Path,
    texts: Iterable[Path | Article],
    vocabulary_path: Path | None = None,
    options: TrainingOptions | None = None,
    force: bool = False,
    keep_days: int = 0,
) -> None:
    """Train a model on news.

    Args:
        model_dir: a new or empty directory, or a model of the same text and vocabulary.
        texts: articles, and files or folders of them. Copies of a story count once.
        vocabulary_path: the recogniser's words; by default, the language's common words.
        options: those of `onoma train --config`.
        force: whether to replace a model that was trained on other text or words.
        keep_days: drop articles that are more days older than the newest, now and in each
            update. 0 keeps them all.
    """
    options, texts = options or TrainingOptions(), list(texts)
    paths = [each for each in texts if isinstance(each, Path)]
    with revise(model_dir, (paths, vocabulary_path, options)) as revision:
        _add_corpus(revision, texts, vocabulary_path, options.corpus, force, keep_days)
        _add_learned_parts(revision, options)


def retrain(model_dir: Path, options: TrainingOptions) -> None:
    """Train on the corpus that the model holds, its updates included. It keeps its lexicon."""
    read_parts(model_dir)
    with revise(model_dir, options) as revision:
        if base_of(revision.old["corpus"]) != revision.old["corpus"]:
            stored = _load(revision)
            save_corpus(revision.new_part("corpus"), *stored)
        _add_learned_parts(revision, options)


def train_corpus(
    model_dir: Path,
    paths: Iterable[Path],
    vocabulary_path: Path | None,
    options: CorpusOptions,
    force: bool = False,
) -> None:
    """Start a model. With `force`, parts that were trained before are dropped."""
    paths = list(paths)
    with revise(model_dir, (paths, vocabulary_path)) as revision:
        _add_corpus(revision, paths, vocabulary_path, options, force, revision.keep_days)
        if len(revision.parts) > 1:  # the same text, which the other parts number as it was
            revision.parts["corpus"] = revision.old["corpus"]


def train_ranker(model_dir: Path, options: RankerOptions) -> None:
    with revise(model_dir) as revision:
        _add_ranker(revision, options)


def train_sounds(model_dir: Path, options: SoundOptions) -> None:
    with revise(model_dir, options) as revision:
        _add_sounds(revision, options)


def train_lm(model_dir: Path, options: FocusingOptions) -> None:
    with revise(model_dir) as revision:
        train_focusing(_load(revision)[0], options, revision.new_part("lm"))


def _add_corpus(
    revision: Revision,
    texts: Sequence[Path | Article],
    vocabulary_path: Path | None,
    options: CorpusOptions,
    force: bool,
    keep_days: int,
) -> None:
    if vocabulary_path is None:
        vocabulary = common_vocabulary(options.language)
    else:
        vocabulary = sorted(set(map(lower, read_vocabulary(vocabulary_path))))
    logger.info("Reading the corpus")
    read, pool = encode_corpus(texts, vocabulary, options)
    corpus, pool = without_copies(read, pool, vocabulary)
    if copies := len(read.ids) - len(corpus.ids):
        logger.info("Left out %s articles that are empty or copy others", f"{copies:,}")
    if keep_days:
        corpus, pool = select_articles(corpus, pool, vocabulary, ages(corpus) <= keep_days)
    logger.info(
        "%s articles, %s words, %s names outside the vocabulary",
        f"{len(corpus.ids):,}",
        f"{len(corpus.sentences.values):,}",
        f"{(pool.capitalised >= NAME_SHARE).sum():,}",
    )
    if pool.count.sum() > len(corpus.sentences.values) / 2:
        logger.warning(
            "The vocabulary lacks most of the corpus's words: check it, and the language"
        )
    if force:
        revision.parts = {}
    elif len(revision.old) > 1:
        old, _, old_vocabulary = _load(revision)
        is_lost = not np.isin(old.sentence_hashes, read.sentence_hashes).all()
        is_added = not np.isin(corpus.sentence_hashes, old.sentence_hashes).all()
        if is_lost or is_added or old_vocabulary != vocabulary:
            raise OnomaError(
                f"{revision.directory} is a model trained on other text or words. `onoma train` "
                "adds to it with --update, and replaces it with --force"
            )
    save_corpus(revision.new_part("corpus"), corpus, pool, vocabulary)
    revision.keep_days, revision.untrained = keep_days, 0


def _add_learned_parts(revision: Revision, options: TrainingOptions) -> None:
    kept = None if options.sounds.lexicon else revision.parts.get("sounds")
    _add_sounds(revision, options.sounds, kept)  # first, since a lexicon may be refused
    _add_ranker(revision, options.ranker)
    train_focusing(_load(revision)[0], options.lm, revision.new_part("lm"))
    revision.untrained = 0


def _add_ranker(revision: Revision, options: RankerOptions) -> None:
    logger.info("Training the ranker (%s)", options.kind)
    data = TrainingSet(*_load(revision), options.preprocessing)
    build_ranker(data, options, revision.new_part("ranker"))


def _add_sounds(revision: Revision, options: SoundOptions, old: Path | None = None) -> None:
    logger.info("Pronouncing the pool")
    corpus, pool, vocabulary = _load(revision)
    build_pool_index(corpus.language, pool, vocabulary, options, revision.new_part("sounds"), old)


def _load(revision: Revision) -> tuple[Corpus, Pool, Sequence[str]]:
    if "corpus" not in revision.parts:
        raise InputError(revision.directory, "has no corpus yet; run `onoma corpus` first")
    directory = revision.parts["corpus"]
    return load_corpus(directory), load_pool(directory), load_vocabulary(directory)
