"""One confusion model, from how each kind of recogniser wrote the rare words of dev."""

import random

from recipes.defaults.conditions import Condition
from recipes.defaults.hidden_words import hidden_vocabulary
from recipes.defaults.samples import Dev

from onoma.corpus.lexical import word_frequencies
from onoma.recovery.candidates.one_best import OneBest
from onoma.recovery.training.labels import mistakes
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.pronounce import Pronouncer
from onoma_kws.search.confusions import ConfusionModel

_COMMON = 3e-5  # the frequency above which a word is not heard as a name would be
# The most pairs that each gives. Closed vocabularies make the most, and would drown the others.
SOURCES = {
    Condition(1, "parakeet", "greedy"): 500,
    Condition(1, "wav2vec2", "greedy"): 500,
    **{Condition(1, whisper): 300 for whisper in ("small", "small-noisy", "base")},
    Condition(1, "parakeet", "ctm", hidden=True): 200,
    Condition(1, "parakeet", "ctm", blank_penalty=4): 200,
    Condition(1, "wav2vec2", "ctm", hidden=True): 300,
    Condition(1, "librispeech"): 800,
    Condition(1, "rev"): 400,
}


def fit_confusions(dev: Dev) -> ConfusionModel:
    known = set(read_vocabulary(hidden_vocabulary(dev.data, dev.work)))
    common = {word for word in known if word_frequencies("en").get(word, 0) > _COMMON}
    pairs = []
    for condition, most in SOURCES.items():
        distinct = {
            (said, heard)
            for sample in dev.samples(condition)
            for said, heard in mistakes(
                (OneBest.from_utterance(each, "en") for each in sample.utterances),
                sample.reference,
                common,
                "en",
            )
            if len(heard) < 2 * len(said) < 8 * len(heard)
        }
        pairs += random.Random(0).sample(sorted(distinct), min(most, len(distinct)))
    return ConfusionModel().refit(pairs, Pronouncer.for_language("en"))
