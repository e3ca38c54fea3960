"""A condition's documents, searched and labelled."""

import datetime
import random
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from recipes.defaults.conditions import Condition
from recipes.defaults.hidden_words import hidden_model, hidden_vocabulary
from recipes.defaults.samples import ACOUSTIC_MODELS, Dev, Sample

from onoma.corpus.lexical import word_frequencies
from onoma.names.lists import ListedName
from onoma.ranking.ranker import Ranker
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.hits.features import with_sentence_features
from onoma.recovery.options import Sources
from onoma.recovery.priors.listed import NAMES_A_STORY
from onoma.recovery.priors.pool import RankedPool
from onoma.recovery.priors.vocabulary import Vocabulary
from onoma.recovery.training.labels import labelled
from onoma.recovery.training.trainer import LabelledDocument
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.languages.spelling import fold, key_of, stem
from onoma_kws.runtime.arrays import Floats

_RARER = 0.02  # than a hidden word, a real OOV is about


@dataclass(frozen=True)
class Searched:
    sample: Sample  # without its utterances
    document: LabelledDocument


def search_condition(dev: Dev, condition: Condition) -> list[Searched]:
    return list(search(dev, condition, engine_for(dev, condition)))


def engine_for(dev: Dev, condition: Condition) -> Engine:
    model = hidden_model(dev.data, dev.work) if condition.hidden else dev.model
    words = dev.vocabulary.words if condition.recogniser in ACOUSTIC_MODELS else None
    if (
        condition.evidence in ("ctm", "greedy", "timed")
        or condition.listed == "full"
        or condition.decoys
    ):
        words = None
    engine = Engine(Sources(model if condition.with_model else None), None, words)
    names = {stem(each["words"].split()[index]) for each in dev.stories for index in each["names"]}
    if condition.hidden:
        kept = read_vocabulary(hidden_vocabulary(dev.data, dev.work))
        hidden, frequencies = set(dev.vocabulary.words) - set(kept), dict(word_frequencies("en"))
        frequencies |= {
            word: frequencies.get(word, 0) * _RARER * _is_listed(word) for word in hidden
        }
        engine.vocabulary, names = Vocabulary(kept, frequencies), names | hidden
    if engine.pool is not None and condition.forgotten:
        _forget(engine.pool, names, condition)
    return engine


def search(dev: Dev, condition: Condition, engine: Engine) -> Iterator[Searched]:
    def hints_of(names: list[str]) -> Hints:
        listed = list(map(ListedName, dict.fromkeys(names)))
        return Hints(names=[engine.keywords(listed, NAMES_A_STORY / len(listed))] if listed else [])

    samples = list(dev.samples(condition))
    shared = hints_of(dev.shared_names(condition, samples))
    for sample in samples:
        own = hints_of(dev.names(condition, sample))
        hints = replace(own if own.names else shared, date=sample.date)
        if condition.listed == "context":
            hints = engine.with_context(hints, dev.contexts, sample.story)
        if not hints.names and engine.pool is None:
            continue
        _, found = engine.search(sample.story, sample.utterances, hints)
        found = with_sentence_features(found, engine.sentence_model(hints))
        if condition.hidden and found.rows:
            found.features["in_dictionary"] *= [_is_listed(fold(each.name)) for each in found.rows]
        found = labelled(found, sample.reference, "en")
        found.features["weight"][found.features["said"] == 0] *= condition.caution
        document = LabelledDocument(found, sample.story, condition.weight)
        yield Searched(replace(sample, utterances=()), document)


def _is_listed(word: str) -> int:
    """Dictionaries have nearly every hidden word, but only about half of real new names."""
    return zlib.crc32(word.encode()) % 2


@dataclass(frozen=True)
class _Forgetful:
    ranker: Ranker
    forgotten: list[int]

    def log_priors(self, counts: Mapping[str, float], date: datetime.date | None) -> Floats:
        priors = self.ranker.log_priors(counts, date).copy()
        priors[self.forgotten] = -np.inf
        return priors


def _forget(pool: RankedPool, names: set[str], condition: Condition) -> None:
    """Take names out of the pool, as if no article had them."""
    pooled = sorted(names & pool.ids.keys())
    gone = set(random.Random(condition.name).sample(pooled, int(condition.forgotten * len(pooled))))
    pool.ranker = _Forgetful(pool.ranker, [pool.ids.pop(name) for name in gone])
    kept = [gone.isdisjoint(key_of(name).split()) for name in pool.sounds.written]
    log_share = np.where(kept, pool.sounds.log_share, np.float32(-np.inf))
    pool.sounds = replace(pool.sounds, log_share=log_share)
