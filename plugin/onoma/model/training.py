"""Training a model's parts, one at a time or all together, and adding articles to a model.

Each function is one revision of the model: it changes everything that it should, or nothing.
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

from onoma.corpus.articles import read_articles
from onoma.corpus.collection import NAME_SHARE, Corpus, Pool
from onoma.corpus.storage import load_corpus, load_pool, load_vocabulary, save_corpus
from onoma.corpus.text_options import CorpusOptions
from onoma.corpus.updates import join_corpora, join_pools, unseen_articles
from onoma.corpus.word_ids import encode_articles, encode_corpus
from onoma.focusing.lm_options import FocusingOptions
from onoma.model.pool_index import build_pool_index
from onoma.model.sound_options import SoundOptions
from onoma.model.store import Revision, read_parts, revise
from onoma.ranking.ranker_options import RankerOptions
from onoma.ranking.training import build_ranker, updatable_options, update_ranker
from onoma.ranking.training_set import TrainingSet
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.outputs import file_digest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingOptions:
    corpus: CorpusOptions = field(default_factory=CorpusOptions)
    ranker: RankerOptions = field(default_factory=RankerOptions)
    sounds: SoundOptions = field(default_factory=SoundOptions)
    lm: FocusingOptions = field(default_factory=FocusingOptions)


def train(
    model_dir: Path,
    paths: Iterable[Path],
    vocabulary_path: Path,
    options: TrainingOptions | None = None,
    force: bool = False,
) -> None:
    """Train a model. One that was trained on other text or words is replaced only with `force`."""
    options, paths = options or TrainingOptions(), list(paths)
    with revise(model_dir, (paths, vocabulary_path, options)) as revision:
        _add_corpus(revision, paths, vocabulary_path, options.corpus, force)
        _add_learned_parts(revision, options)


def retrain(model_dir: Path, options: TrainingOptions) -> None:
    """Train on the corpus that the model holds, its updates included. It keeps its lexicon."""
    read_parts(model_dir)
    with revise(model_dir, options) as revision:
        _add_learned_parts(revision, options)


def train_corpus(
    model_dir: Path,
    paths: Iterable[Path],
    vocabulary_path: Path,
    options: CorpusOptions,
    force: bool = False,
) -> None:
    """Start a model. With `force`, parts that were trained before are dropped."""
    paths = list(paths)
    with revise(model_dir, (paths, vocabulary_path)) as revision:
        _add_corpus(revision, paths, vocabulary_path, options, force)


def train_ranker(model_dir: Path, options: RankerOptions) -> None:
    with revise(model_dir) as revision:
        _add_ranker(revision, options)


def train_sounds(model_dir: Path, options: SoundOptions) -> None:
    with revise(model_dir, options) as revision:
        _add_sounds(revision, options)


def train_lm(model_dir: Path, options: FocusingOptions) -> None:
    with revise(model_dir) as revision:
        _add_lm(revision, options)


def update(model_dir: Path, paths: Iterable[Path]) -> int:
    """Add the articles that the model does not hold yet, and return how many there were."""
    read_parts(model_dir)  # an update never creates a model
    paths = list(paths)
    with revise(model_dir, paths) as revision:
        articles = list(read_articles(paths))
        old, old_pool, vocabulary = _load(revision)
        options = CorpusOptions(old.language, old.titles)
        unseen = unseen_articles(old, encode_articles(articles, vocabulary, options)[0])
        if not any(unseen):
            log.info("The model already holds all %d articles", len(articles))
            return 0
        added, added_pool = encode_articles(compress(articles, unseen), vocabulary, options)
        corpus, pool = join_corpora(old, added), join_pools(old_pool, added_pool)
        save_corpus(revision.new_part("corpus"), corpus, pool, vocabulary)
        _update_parts(revision, len(old.ids))
    new_words = len(pool.words) - len(old_pool.words)
    log.info("Added %d of %d articles, with %d new words", sum(unseen), len(unseen), new_words)
    return sum(unseen)


def _update_parts(revision: Revision, first_new_article: int) -> None:
    from onoma.focusing.training import update_focusing

    old, (corpus, pool, vocabulary) = revision.old, _load(revision)
    if "ranker" in old:
        data = TrainingSet(corpus, pool, vocabulary, updatable_options(old["ranker"]).preprocessing)
        update_ranker(old["ranker"], data, revision.new_part("ranker"))
    if "sounds" in old:
        out_dir = revision.new_part("sounds")
        build_pool_index(corpus, pool, vocabulary, SoundOptions(), out_dir, old["sounds"])
    if "lm" in old:
        update_focusing(old["lm"], corpus, first_new_article, revision.new_part("lm"))


def _add_corpus(
    revision: Revision,
    paths: Iterable[Path],
    vocabulary_path: Path,
    options: CorpusOptions,
    force: bool,
) -> None:
    vocabulary = read_vocabulary(vocabulary_path)
    log.info("Reading the corpus")
    corpus, pool = encode_corpus(paths, vocabulary, options)
    log.info(
        "%s articles, %s words, %s names outside the vocabulary",
        f"{len(corpus.ids):,}",
        f"{len(corpus.sentences.values):,}",
        f"{(pool.capitalised >= NAME_SHARE).sum():,}",
    )
    if pool.count.sum() > len(corpus.sentences.values) / 2:
        log.warning("%s lacks most of the corpus's words: is it the right file?", vocabulary_path)
    old, new = revision.old, revision.new_part("corpus")
    save_corpus(new, corpus, pool, vocabulary)
    if force:
        revision.parts = {"corpus": new}
    elif old.keys() - {"corpus"} and _digests(new) != _digests(old["corpus"]):
        raise OnomaError(
            f"{revision.directory} is a model trained on other text or words. `onoma train` adds "
            "to it with --update, and replaces it with --force"
        )


def _digests(directory: Path) -> dict[str, str]:
    return {path.name: file_digest(path) for path in directory.glob("[!.]*")}


def _add_learned_parts(revision: Revision, options: TrainingOptions) -> None:
    kept = None if options.sounds.lexicon else revision.parts.get("sounds")
    _add_sounds(revision, options.sounds, kept)  # first, since a lexicon may be refused
    _add_ranker(revision, options.ranker)
    _add_lm(revision, options.lm)


def _add_ranker(revision: Revision, options: RankerOptions) -> None:
    log.info("Training the ranker (%s)", options.kind)
    data = TrainingSet(*_load(revision), options.preprocessing)
    build_ranker(data, options, revision.new_part("ranker"))


def _add_sounds(revision: Revision, options: SoundOptions, old: Path | None = None) -> None:
    log.info("Pronouncing the pool")
    build_pool_index(*_load(revision), options, revision.new_part("sounds"), old)


def _add_lm(revision: Revision, options: FocusingOptions) -> None:
    from onoma.focusing.training import train_focusing

    train_focusing(_load(revision)[0], options, revision.new_part("lm"))


def _load(revision: Revision) -> tuple[Corpus, Pool, Sequence[str]]:
    if "corpus" not in revision.parts:
        raise InputError(revision.directory, "has no corpus yet; run `onoma corpus` first")
    directory = revision.parts["corpus"]
    return load_corpus(directory), load_pool(directory), load_vocabulary(directory)
