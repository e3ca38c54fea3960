"""Adding articles to a model and dropping old ones, at a cost that follows what is added.

An update writes the recent articles as a layer over each part. Once they are a twentieth of the
text it merges them into whole parts, and once half of the articles are new it trains again. The
two dearer steps thus come only after as much new text as pays for them.
"""

import logging
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np

from onoma.corpus import storage
from onoma.corpus.articles import read_articles
from onoma.corpus.collection import Article, Corpus, Pool, join_corpora, join_pools
from onoma.corpus.filters import ages, select_articles, without_copies
from onoma.corpus.tables import base_of, save_layer
from onoma.corpus.text_options import CorpusOptions
from onoma.corpus.word_ids import encode_articles
from onoma.focusing.training import layer_focusing, merge_focusing
from onoma.model.pool_index import build_pool_index, layer_pool_index
from onoma.model.sound_options import SoundOptions
from onoma.model.store import Revision, read_parts, revise
from onoma.ranking import training as ranking
from onoma_kws.runtime.arrays import Bools

logger = logging.getLogger(__name__)

_LAYER_SHARE = 0.05  # of the base's words that a layer may hold, and of `keep_days` overdue
_UNTRAINED_SHARE = 0.5  # of the articles


def update(model_dir: Path, texts: Iterable[Path | Article], keep_days: int | None = None) -> int:
    """Add the articles that a model lacks, and drop those that have expired.

    Readers see the old model or the new one, and a failed update leaves the old one.

    Args:
        model_dir: a model.
        texts: articles, and files or folders of them. Copies of a story count once.
        keep_days: as for `train`; by default, what the model was last given.

    Returns:
        The number of articles that were added.
    """
    read_parts(model_dir)  # an update never creates a model
    texts = list(texts)
    paths = [each for each in texts if isinstance(each, Path)]
    with revise(model_dir, paths, verify=False) as revision:
        revision.keep_days = revision.keep_days if keep_days is None else keep_days
        limit, layers = revision.keep_days or np.inf, storage.layers_of(revision.old["corpus"])
        corpora = list(map(storage.load_own_corpus, layers))
        pools = list(map(storage.load_own_pool, layers))
        vocabulary = frozenset(storage.load_vocabulary(layers[0]))

        options = CorpusOptions(corpora[0].language, corpora[0].titles)
        read, added_pool = encode_articles(read_articles(texts), vocabulary, options)
        is_fresh = ages(read, *corpora)[: len(read.ids)] <= limit
        added, added_pool = without_copies(
            *select_articles(read, added_pool, vocabulary, is_fresh),
            vocabulary,
            held=list(map(storage.load_sentence_hashes, layers)),
            known={word for pool in pools for word in pool.words},
        )
        age = ages(*corpora, added)
        is_overdue = age.max() > limit * (1 + _LAYER_SHARE)
        if added.ids or is_overdue:
            revision.untrained += len(added.ids)
            recent = reduce(join_corpora, [*corpora[1:], added])
            recent_pool = reduce(join_pools, [*pools[1:], added_pool])
            is_small = len(recent.sentences.values) <= _LAYER_SHARE * corpora[0].article_offsets[-1]
            pool = join_pools(pools[0], recent_pool)
            if is_small and not is_overdue and _takes_layers(revision.old):
                storage.save_corpus(revision.new_part("corpus"), recent, recent_pool, ())
                _layer(revision, _after(corpora[0], recent), pool, vocabulary)
            else:
                _merge(revision, join_corpora(corpora[0], recent), pool, vocabulary, age <= limit)
    logger.info("Added %d of %d articles", len(added.ids), len(read.ids))
    return len(added.ids)


def _takes_layers(parts: dict[str, Path]) -> bool:
    """Whether every part can take a layer. One retrained alone has the recent articles already."""
    in_step = len({base_of(each) == each for each in parts.values()}) == 1
    is_default = "ranker" not in parts or ranking.takes_layers(parts["ranker"])
    return in_step and is_default and storage.takes_layers(parts["corpus"])


def _after(base: Corpus, recent: Corpus) -> Corpus:
    """The recent articles under their numbers in the model, after the base's with no sentences."""
    return replace(
        recent,
        first_sentence=np.pad(recent.first_sentence, (len(base.ids), 0)),
        ids=[*base.ids, *recent.ids],
        days=np.append(base.days, recent.days),
    )


def _layer(revision: Revision, recent: Corpus, pool: Pool, vocabulary: Collection[str]) -> None:
    old = revision.old
    save_layer(revision.parts["corpus"], base_of(old["corpus"]), {})
    if "ranker" in old:
        out_dir = revision.new_part("ranker")
        ranking.layer_ranker(base_of(old["ranker"]), recent, pool, vocabulary, out_dir)
    if "sounds" in old:
        layer_pool_index(pool, revision.new_part("sounds"), old["sounds"])
    if "lm" in old:
        layer_focusing(base_of(old["lm"]), recent, revision.new_part("lm"))


def _merge(
    revision: Revision, corpus: Corpus, pool: Pool, vocabulary: Collection[str], kept: Bools
) -> None:
    """Write whole parts for the articles that are `kept`."""
    old, old_words = revision.old, pool.words
    logger.info("Rebuilding the indexes, less %d articles that have expired", (~kept).sum())
    kept = kept & (np.diff(corpus.first_sentence) > 0)
    corpus, pool = select_articles(corpus, pool, vocabulary, kept)
    storage.save_corpus(revision.new_part("corpus"), corpus, pool, vocabulary)
    untrained = int(kept[len(kept) - revision.untrained :].sum())
    is_stale = untrained > _UNTRAINED_SHARE * len(corpus.ids)
    revision.untrained = 0 if is_stale else untrained
    if is_stale:
        logger.info("Training again, since most of the articles are new")
    if "ranker" in old:
        out_dir, words = revision.new_part("ranker"), None if is_stale else old_words
        ranking.merge_ranker(old["ranker"], words, corpus, pool, vocabulary, out_dir)
    if "sounds" in old:
        out_dir = revision.new_part("sounds")
        build_pool_index(corpus.language, pool, vocabulary, SoundOptions(), out_dir, old["sounds"])
    if "lm" in old:
        merge_focusing(old["lm"], None if is_stale else kept, corpus, revision.new_part("lm"))
