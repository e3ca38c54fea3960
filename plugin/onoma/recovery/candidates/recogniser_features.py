"""How far to trust the recogniser: at a span, around it, and over the whole block."""

from dataclasses import replace

import numpy as np

from onoma.recovery.candidates.block import ENOUGH_WORDS, Block
from onoma.recovery.candidates.spans import Spans
from onoma.recovery.priors.pool import RankedPool
from onoma.recovery.priors.vocabulary import RARE, Vocabulary
from onoma_kws.languages.spelling import lower
from onoma_kws.runtime.arrays import Floats

_AROUND = 6  # words on each side
_EDGE = 0.02  # seconds by which a word may overlap a span and not be in it
_APART = 1e5  # seconds: longer than any segment
_VERY_RARE = RARE - 2


def recogniser_features(block: Block, spans: Spans, pool: RankedPool | None) -> dict[str, Floats]:
    """Return features of the given spans, each of shape [span]."""
    first, stop, size = spans.first, spans.stop, len(block.spoken)
    opens = first == block.first_word[spans.utterance]
    closes = stop == block.first_word[spans.utterance + 1]

    def before(by_word: Floats) -> Floats:
        return np.where(opens, np.nan, by_word[first - 1])

    def after(by_word: Floats) -> Floats:
        return np.where(closes, np.nan, np.append(by_word, 0)[stop])

    low, high = np.maximum(first - _AROUND, 0), np.minimum(stop + _AROUND, size)
    wider = Spans(spans.utterance, low, high, spans.start, spans.end)
    is_timed = np.array([each.is_timed for each in block.utterances])[spans.utterance]
    begin, end = block.room(first, stop, spans.utterance)
    last, words = np.maximum(stop - 1, first) % size, np.maximum(spans.words, 1)
    features = {
        "heard_words": spans.words.astype(np.float64),
        "heard_log_prob": np.where(spans.words > 0, spans.total(block.log_prob), np.nan),
        "commonest_edge": np.maximum(block.log_prob[first % size], block.log_prob[last]),
        "oov_words": spans.total(block.is_oov),
        "capitals": spans.total(block.capitalised) / words,
        "surprisal": np.where(spans.words > 0, spans.total(block.surprisal), np.nan),
        "surprisal_beside": np.fmax(before(block.surprisal), after(block.surprisal)),
        "surprisal_around": wider.total(block.surprisal) / (high - low),
        "acoustic_cost": np.log1p(spans.total(block.acoustic_cost)),
        "acoustic_cost_before": np.log1p(before(block.acoustic_cost)),
        "acoustic_cost_after": np.log1p(after(block.acoustic_cost)),
        "room": np.where(is_timed, np.clip(end - begin, 0, 3), np.nan),
        "document_words": np.full(len(first), np.floor(np.log2(min(size, 256)))),
    }
    if size >= ENOUGH_WORDS:
        # Coarse, since finer figures would tell the classifier which story it is.
        plain = np.array([" " not in word for word in block.spoken])
        rare = np.mean(plain & (block.log_prob < _VERY_RARE))
        features["rare_words"] = np.full(len(first), float(np.digitize(rare, (0.002, 0.025))))
        surprisal = np.log2(np.mean(block.surprisal) + 0.01)
        features["mean_surprisal"] = np.full(len(first), np.round(surprisal))
        features["fluency"] = np.full(len(first), np.round(4 * block.fluency) / 4)
    if pool is not None:
        lifts = pool.neighbour_lifts(block.spoken)
        features |= {"word_before": before(lifts[:, 0]), "word_after": after(lifts[:, 1])}
    return features


def decoder_features(block: Block, spans: Spans, vocabulary: Vocabulary) -> dict[str, Floats]:
    """What the model's trigram made of the posteriors at each span, where it decoded them."""
    rows = [
        (
            _APART * number + each.start,
            _APART * number + each.end,
            each.confidence,
            lower(each.text),
        )
        for number, one_best in enumerate(block.one_bests)
        for each in one_best.decoded or ()
    ]
    if not rows:
        return {}
    start, end, confidence, words = zip(*rows, strict=True)
    first = np.searchsorted(end, _APART * spans.utterance + spans.start + _EDGE)
    stop = np.searchsorted(start, _APART * spans.utterance + spans.end - _EDGE)
    there = replace(spans, first=first, stop=np.maximum(first, stop))
    bounds = zip(*(each.tolist() for each in (first, stop, spans.first, spans.stop)), strict=True)
    return {
        "decoder_agrees": np.array(
            [list(words[a:b]) == block.spoken[c:d] for a, b, c, d in bounds], float
        ),
        "decoder_oovs": there.total(np.array([word not in vocabulary for word in words])),
        "decoder_doubt": np.log(there.total(1 - np.minimum(confidence, 1)) + 0.01),
        "decoder_added_words": there.words - spans.words * 1.0,
    }
