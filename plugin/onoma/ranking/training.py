"""Training a ranker into a directory, and bringing one up to date."""

from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from onoma.corpus.tables import load_table, save_table
from onoma.ranking import FORMAT_VERSION, ranker_class
from onoma.ranking.combined.features import FeatureIndex
from onoma.ranking.embedding.centroids import extend
from onoma.ranking.embedding.network import HALVES, Dcbow
from onoma.ranking.lexical.part import LexicalPart, LexicalWeights
from onoma.ranking.lexical.profiles import NameProfiles
from onoma.ranking.neighbours import ArticleIndex
from onoma.ranking.ranker_options import RankerOptions
from onoma.ranking.training_set import TrainingSet
from onoma_kws.errors import OnomaError
from onoma_kws.runtime.arrays import save_arrays
from onoma_kws.storage.versions import write_versioned

_NETWORKS = {"combined": "d-cbow2+", **{kind: kind for kind in HALVES}}
_FROM_GENSIM = ("average-vec", "doc2vec", "lda")


def build_ranker(data: TrainingSet, options: RankerOptions, directory: Path) -> None:
    network = None
    if options.kind in _NETWORKS:
        from onoma.ranking.embedding.phases import train_phases

        *_, network = train_phases(data, options, _NETWORKS[options.kind])
    elif options.kind in _FROM_GENSIM:
        if not len(data.articles):
            raise OnomaError("no article has enough of the vocabulary's words to learn from")
        ranker_class(options.kind).build(data, options, directory)
    save_ranker(data, options, network, directory)


def save_ranker(
    data: TrainingSet, options: RankerOptions, network: Dcbow | None, directory: Path
) -> None:
    """Store a network with the parts that need no training."""
    if network is not None:
        network.save(directory)
    if options.has_lexical_part:
        profiles = NameProfiles.from_training_set(data)
        LexicalPart.from_profiles(profiles, LexicalWeights.load()).save(directory)
        if options.kind == "combined":
            FeatureIndex.build(profiles, directory)
    elif options.kind == "neighbours":
        ArticleIndex.build(data, directory)
    pairs = zip(data.corpus.words, data.terms.of_word.tolist(), strict=True)
    save_arrays(directory, article_count=data.pool.article_count)
    table = {"kind": options.kind, "term_ids": {word: term for word, term in pairs if term >= 0}}
    write_versioned(directory / "ranker.json", table, FORMAT_VERSION)
    save_table(directory, "training", options=asdict(options), terms=data.terms.names)


def updatable_options(directory: Path) -> RankerOptions:
    """The options that a ranker was trained with, if it can take more articles."""
    stored = load_table(directory, "training", "options")["options"]
    options = TypeAdapter(RankerOptions).validate_python(stored)
    if options.kind in _FROM_GENSIM:
        raise OnomaError(f"a ranker of kind {options.kind} cannot be updated; train it again")
    return options


def update_ranker(old: Path, data: TrainingSet, directory: Path) -> None:
    """The index is rebuilt. The network keeps its weights, and new names get their centroids."""
    options, network = updatable_options(old), None
    if options.kind in _NETWORKS:
        network = extend(Dcbow.load(old), load_table(old, "training", "terms")["terms"], data)
    save_ranker(data, options, network, directory)
