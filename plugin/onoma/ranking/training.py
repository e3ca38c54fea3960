"""Training a ranker into a directory, and bringing one up to date."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import numpy as np

from onoma.corpus.collection import Corpus, Pool
from onoma.corpus.tables import base_of, load_array, load_table, save_layer, save_table
from onoma.corpus.terms import Terms
from onoma.ranking import FORMAT_VERSION
from onoma.ranking.combined.articles import DatedArticles
from onoma.ranking.embedding.centroids import carry_over, new_names
from onoma.ranking.embedding.network import HALVES, Dcbow
from onoma.ranking.lexical.part import LexicalPart, LexicalWeights
from onoma.ranking.lexical.profiles import NameProfiles
from onoma.ranking.neighbours import ArticleIndex
from onoma.ranking.ranker_options import Kind, Preprocessing, RankerOptions
from onoma.ranking.training_set import TrainingSet
from onoma_kws.errors import OnomaError
from onoma_kws.runtime.arrays import save_arrays
from onoma_kws.storage.versions import read_versioned, write_versioned

_NETWORKS = {"combined": "d-cbow2+", **{kind: kind for kind in HALVES}}


def build_ranker(data: TrainingSet, options: RankerOptions, directory: Path) -> None:
    network = None
    if options.kind in _NETWORKS:
        from onoma.ranking.embedding.phases import train_phases

        *_, network = train_phases(data, options, _NETWORKS[options.kind])
    save_ranker(data, options, network, directory)


def save_ranker(
    data: TrainingSet,
    options: RankerOptions,
    network: Dcbow | None,
    directory: Path,
    weights: LexicalWeights | None = None,
) -> None:
    """Store a network with the parts that need no training."""
    if network is not None:
        network.save(directory)
    postings = ArticleIndex.postings(data) if options.kind == "neighbours" else {}
    if options.has_lexical_part:
        profiles = NameProfiles.from_training_set(data)
        LexicalPart.from_profiles(profiles, weights or LexicalWeights.load()).save(directory)
        if options.kind == "combined":
            postings = DatedArticles.postings(data)
            save_arrays(
                directory,
                days=data.corpus.days,
                shares=profiles.index.postings.values,
                traits=profiles.traits.astype(np.float16),
                term_articles=data.term_articles,
                term_traits=data.term_traits,
            )
    for name, each in postings.items():
        each.save(directory, name)
    pairs = zip(data.corpus.words, data.terms.of_word.tolist(), strict=True)
    save_arrays(directory, article_count=data.pool.article_count, idf=data.idf)
    table = {"kind": options.kind, "term_ids": {word: term for word, term in pairs if term >= 0}}
    write_versioned(directory / "ranker.json", table, FORMAT_VERSION)
    save_table(directory, "training", options=asdict(options), terms=data.terms.names)


def merge_ranker(
    old: Path,
    old_words: Sequence[str] | None,
    corpus: Corpus,
    pool: Pool,
    vocabulary: Collection[str],
    directory: Path,
) -> None:
    """Build the ranker's indexes for a changed corpus, with the options of `old`.

    Args:
        old_words: the pool of `old`, whose network then keeps its weights. None trains it again.
    """
    from pydantic import TypeAdapter

    stored = load_table(base_of(old), "training", "options", "terms")
    if (kind := stored["options"]["kind"]) not in get_args(Kind):
        raise OnomaError(f"a ranker of kind {kind} cannot be updated; train the model again")
    options = TypeAdapter(RankerOptions).validate_python(stored["options"])
    data = TrainingSet(corpus, pool, vocabulary, options.preprocessing)
    if old_words is None or kind not in _NETWORKS:
        build_ranker(data, options, directory)
    else:
        network = carry_over(Dcbow.load(old), stored["terms"], old_words, data)
        save_ranker(data, options, network, directory)


def takes_layers(directory: Path) -> bool:
    """Whether an update can add a layer to this ranker: the default one, from after onoma 0.2."""
    return (base_of(directory) / "term_traits.npy").exists()


def layer_ranker(
    base: Path, recent: Corpus, pool: Pool, vocabulary: Collection[str], directory: Path
) -> None:
    """Write a layer that indexes the recent articles, and the words that only they have.

    The terms and their statistics are the base's. Its words keep their profiles and vectors.

    Args:
        recent: the corpus, in which the base's articles have no sentences.
        pool: that of all the articles.
    """
    stored = load_table(base, "training", "options", "terms")
    with read_versioned(base / "ranker.json", FORMAT_VERSION) as table:
        ids = table["term_ids"]
    terms = Terms(stored["terms"], np.array([ids.get(x, -1) for x in recent.words], np.int32))
    options = Preprocessing(min_name_count=stored["options"]["preprocessing"]["min_name_count"])
    data, old = TrainingSet(recent, pool, vocabulary, options, terms), LexicalPart.load(base)
    data.idf, data.term_traits = old.idf, load_array(base, "term_traits")
    data.term_articles += load_array(base, "term_articles")

    known = len(old.bias)
    profiles = NameProfiles.from_training_set(data, known)
    lexical = LexicalPart.from_profiles(profiles, LexicalWeights.load(), old.steps)
    targets = data.targets[data.targets >= known]
    vectors, bias = new_names(Dcbow.load(base), data, targets)
    changes: dict[str, Any] = {
        "article_count": pool.article_count,
        "term_articles": data.term_articles,
        "days": recent.days,
        "names": lexical.names,
        "lexical_bias": (lexical.bias[known:], None),
        "traits": (profiles.traits[known:].astype(np.float16), None),
        "targets": (targets, None),
        "name_vectors": (vectors, None),
        "bias": (bias, None),
    }
    for name, postings in (DatedArticles.postings(data) | {"lexical": lexical.postings}).items():
        changes |= postings.insertions(base, name)
    changes["shares"] = profiles.index.postings.values, changes["lexical_values"][1]
    save_layer(directory, base, changes)
