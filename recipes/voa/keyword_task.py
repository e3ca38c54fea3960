"""A keyword search task on VOA: a timed reference by forced alignment, and the keywords."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit
from sentencepiece import SentencePieceProcessor
from stopwordsiso import stopwords

from onoma.scoring.judging import Reference
from onoma.scoring.references import read_references
from onoma_kws.formats.posteriors import PosteriorStore
from onoma_kws.formats.segments import group_segments, read_segments
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.formats.tokens import read_tokens
from onoma_kws.keywords.occurrences import WHOLE_WORDS, TimedReference
from onoma_kws.keywords.record import Excerpt, Keyword, KeywordResult, Lexeme
from onoma_kws.keywords.trials import pair_all, scored_seconds
from onoma_kws.keywords.twv import BETA, det_curve, keyword_value, summarise
from onoma_kws.runtime.arrays import Floats, Ints, Ragged
from onoma_kws.utterance import Segment

CONTENT_WORDS = 300


@dataclass(frozen=True)
class Task:
    stories: list[Reference]
    lexemes: list[Lexeme]
    excerpts: list[Excerpt]
    names: list[Keyword]  # every distinct name, as the reference spells it
    content_words: list[Keyword]  # a seeded draw of the distinct ones in the vocabulary
    reference: TimedReference

    @property
    def seconds(self) -> float:
        return scored_seconds(self.excerpts)

    def score(self, keywords: list[Keyword], results: list[KeywordResult]) -> dict[str, Any]:
        trials = list(pair_all(keywords, results, self.reference, self.excerpts))
        values = [keyword_value(each, self.seconds)["twv"] for each in trials]
        return summarise(trials, self.seconds) | {"values": values}

    def values_at(
        self, keywords: list[Keyword], results: list[KeywordResult], thresholds: Sequence[float]
    ) -> Floats:
        curve = det_curve(
            list(pair_all(keywords, results, self.reference, self.excerpts)), self.seconds
        )
        values = np.append(0, 1 - curve.miss - BETA * curve.false_alarm)
        return values[np.searchsorted(-curve.threshold, -np.array(thresholds), "right")]


def load_task(data: Path, part: str) -> Task:
    stories = read_references(data / "voa" / part / "stories.jsonl")
    segments = group_segments(read_segments(data / "voa" / part / "segments"))
    tokens = read_tokens(data / "voa/parakeet.tokens.txt")
    store = PosteriorStore(data / "voa" / part / "parakeet", tokens, 0.08)
    pieces = SentencePieceProcessor(str(data / "voa/parakeet.bpe.model"))
    lexemes = [word for each in stories for word in _timed(each, segments[each.id], store, pieces)]
    excerpts = [Excerpt(each.id, "1", 0, segments[each.id][-1].end + 1) for each in stories]
    names = {each.words[index] for each in stories for index in each.names}
    known = set(read_vocabulary(data / "news-en/vocabulary.txt")) - stopwords("en")
    content = sorted({each.word for each in lexemes if len(each.word) > 2} & known)
    drawn = random.Random(0).sample(content, CONTENT_WORDS)
    reference = TimedReference(lexemes, WHOLE_WORDS, ignore_case=True)
    return Task(stories, lexemes, excerpts, as_keywords(names), as_keywords(drawn), reference)


def as_keywords(texts: set[str] | list[str]) -> list[Keyword]:
    return [Keyword(text, text) for text in sorted(texts)]


def _timed(
    story: Reference, segments: list[Segment], store: PosteriorStore, pieces: SentencePieceProcessor
) -> list[Lexeme]:
    parts = [store.load(segment).log_probs for segment in segments]
    times = np.concatenate(
        [
            segment.start + store.frame_shift * np.arange(len(part))
            for segment, part in zip(segments, parts, strict=True)
        ]
    )
    ids = {symbol: token for token, symbol in enumerate(store.tokens.symbols)}
    spelt = Ragged.from_rows(
        [ids[piece] for piece in pieces.encode(word, out_type=str)] for word in story.words
    )
    labels = np.full(2 * len(spelt.values) + 1, store.tokens.blank)
    labels[1::2] = spelt.values
    states = _viterbi(np.concatenate(parts), labels)
    first = np.searchsorted(states, 2 * spelt.offsets[:-1] + 1)
    last = np.searchsorted(states, 2 * spelt.offsets[1:]) - 1
    spans = zip(story.words, times[first], times[last] + store.frame_shift, strict=True)
    return [Lexeme(story.id, "1", float(start), float(end), word) for word, start, end in spans]


@njit(cache=True)
def _viterbi(log_probs: Floats, labels: Ints) -> Ints:
    """The state of each frame on the best CTC path through labels that alternate with blanks."""
    moves = np.zeros((len(log_probs), len(labels)), np.int8)
    score = np.full(len(labels), -np.inf)
    score[0] = 0.0
    for frame in range(len(log_probs)):
        for state in range(len(labels) - 1, -1, -1):
            best = score[state]
            if state > 0 and score[state - 1] > best:
                best, moves[frame, state] = score[state - 1], 1
            if state > 1 and labels[state] != labels[state - 2] and score[state - 2] > best:
                best, moves[frame, state] = score[state - 2], 2
            score[state] = best + log_probs[frame, labels[state]]
    states, state = np.empty(len(log_probs), np.int64), len(labels) - 1 - int(score[-2] > score[-1])
    for frame in range(len(log_probs) - 1, -1, -1):
        states[frame] = state
        state -= moves[frame, state]
    return states
