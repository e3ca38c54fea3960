"""A document's candidates, a block of segments at a time."""

import datetime
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice

import numpy as np

from onoma.ranking.windows import story_windows
from onoma.recovery.candidates.block import Block
from onoma.recovery.candidates.nearest_words import compare_with_first_pass, find_nearest_words
from onoma.recovery.candidates.one_best import OneBest
from onoma.recovery.candidates.recogniser_features import decoder_features, recogniser_features
from onoma.recovery.candidates.record import Candidate, Candidates
from onoma.recovery.candidates.shortlist import Pairs, shortlist, unlisted_spellings
from onoma.recovery.candidates.sound_features import ctc_features, edit_features, k2_features
from onoma.recovery.candidates.spans import Spans, SpanSounds
from onoma.recovery.candidates.spelling_features import differences, spelling_features
from onoma.recovery.options import RecoveryOptions
from onoma.recovery.priors.company import company_features
from onoma.recovery.priors.keywords import Keywords
from onoma.recovery.priors.pool import RankedPool
from onoma.recovery.priors.sentences import SentenceModel
from onoma.recovery.results import GIVEN
from onoma_kws.languages.spelling import POSSESSIVE, key_of, lower
from onoma_kws.lattice.paths import expected_counts
from onoma_kws.pronounce import Pronouncer
from onoma_kws.runtime.arrays import Floats
from onoma_kws.search.sounds import SoundCosts
from onoma_kws.utterance import Utterance

_SEGMENTS_WITH_POSTERIORS, _SEGMENTS_WITHOUT = 100, 500  # that are in memory at once
_MOST_ODDS = 16.0  # in logs: a match that good is as good as any
_EVEN_ODDS = 8.0  # the prior and the match at which a name is said about half the time
_CHANCE = 2.8  # the cost of a letter drawn at random


@dataclass(frozen=True)
class DocumentSearch:
    """Everything that the search of one document draws on."""

    lists: Sequence[Keywords]
    pool: RankedPool | None
    date: datetime.date | None
    model: SentenceModel
    pronouncer: Pronouncer
    costs: SoundCosts
    options: RecoveryOptions
    ranked: Keywords | None = None  # stands for the pool

    def run(self, utterances: Iterable[Utterance]) -> Candidates:
        parts, done = [], 0
        for block in _blocks(utterances):
            parts.append(self._search(block, done))
            done += len(block)
        return Candidates.concatenate(parts)

    def _search(self, utterances: list[Utterance], first_segment: int) -> Candidates:
        one_bests = [OneBest.from_utterance(each, self.model.language) for each in utterances]
        counts = list(map(_word_counts, utterances, one_bests))
        stories = story_windows(counts)
        nothing = Candidates(one_bests, [first_segment + each.start for each in stories], [], {})
        if not any(each.words for each in one_bests):
            return nothing
        block, vocabulary = (
            Block.from_one_bests(utterances, one_bests, self.model),
            self.model.vocabulary,
        )
        if not len(spans := Spans.every(block)):
            return nothing
        heard = SpanSounds.from_block(block, spans, self.pronouncer)
        if block.posteriors and not one_bests[0].is_transcript:
            find_nearest_words(block, heard, vocabulary, self.costs["letters"])
            compare_with_first_pass(block, vocabulary)
        unlisted = unlisted_spellings(
            block, heard, vocabulary, self.pronouncer, self.options.unlisted
        )
        sought = self._sought(counts, stories)
        pairs = shortlist(block, heard, sought, unlisted, self.costs, self.options.narrowing)
        if not len(pairs.span):
            return nothing
        rows, features = self._describe(block, heard, pairs, first_segment)
        return replace(nothing, rows=rows).with_features(features) if rows else nothing

    def _sought(
        self, counts: Sequence[Mapping[str, float]], stories: Sequence[range]
    ) -> Iterator[tuple[Keywords, range]]:
        yield from ((each, range(len(counts))) for each in self.lists)
        for story in stories if self.options.top_n != 0 else ():
            if self.ranked is not None:
                yield self.ranked, story
            elif self.pool is not None:
                words = total_counts(counts[story.start : story.stop])
                yield self.pool.keywords(words, self.date, self.options.top_n), story

    def _describe(
        self, block: Block, heard: SpanSounds, pairs: Pairs, first_segment: int
    ) -> tuple[list[Candidate], dict[str, Floats]]:
        changes = differences(block, heard.spans, pairs, self.model.vocabulary, self.model.language)
        kept = np.flatnonzero([each.is_mishearing for each in changes])
        if not len(kept):
            return [], {}
        changes = [changes[row] for row in kept.tolist()]
        pairs = replace(pairs, span=pairs.span[kept], name=pairs.name[kept])
        spans, names = heard.spans.take(pairs.span), [pairs.names[n] for n in pairs.name.tolist()]
        features = edit_features(heard, pairs, self.costs)
        by_name = self._name_features(pairs, features["odds"] + features["match"] / 2)
        features |= {name: each[pairs.name] for name, each in by_name.items()}
        features |= recogniser_features(block, spans, self.pool)
        features |= decoder_features(block, spans, self.model.vocabulary)
        features |= spelling_features(block, changes, self.model, self.pronouncer, self.pool)
        features["name_odds"] = _odds_elsewhere(pairs, spans, features["odds"])
        endings = [each.ending for each in changes]
        if block.posteriors:
            known = self.model.vocabulary
            acoustic, rivals, said = ctc_features(
                block, heard, pairs, known, self.pronouncer, self.costs
            )
            features |= acoustic
            if not block.one_bests[0].is_transcript:
                endings = [
                    ""
                    if lower(name.written).endswith(POSSESSIVE)
                    else by_ear
                    if change.new
                    else own
                    for name, change, by_ear, own in zip(names, changes, said, endings, strict=True)
                ]
        else:  # k2's sums add nothing to CTC scores, so only lattices alone pay for them
            features |= k2_features(block, heard, pairs, self.pronouncer, self.costs)
            bounds = zip(spans.first.tolist(), spans.stop.tolist(), strict=True)
            rivals = [" ".join(block.spoken[low:high]) for low, high in bounds]
        offset = block.first_word[spans.utterance]
        places = first_segment + spans.utterance, spans.first - offset, spans.stop - offset
        columns = (each.tolist() for each in (*places, spans.start, spans.end))
        rows = [
            Candidate._make(
                (*place, name.written, ending, name.origin, change.spoken, change.new, rival)
            )
            for *place, name, ending, change, rival in zip(
                *columns, names, endings, changes, rivals, strict=True
            )
        ]
        return rows, features

    def _name_features(self, pairs: Pairs, sound: Floats) -> dict[str, Floats]:
        """`sound` is how well each pair matches, as log odds."""
        keys = [key_of(name.written) for name in pairs.names]
        origins = np.array([name.origin for name in pairs.names])
        is_unlisted, like_a_word = origins == "unlisted", np.full(len(keys), np.nan)
        spelt = [key for key, flag in zip(keys, is_unlisted, strict=True) if flag]
        like_a_word[is_unlisted] = self.pronouncer.spelling_log_probs(spelt) + [
            _CHANCE * len(key) for key in spelt
        ]
        expected = sum(each.expected_names for each in self.lists)
        features = {
            "prior": pairs.prior,
            "listed": np.isin(origins, GIVEN).astype(np.float64),
            "unlisted": is_unlisted.astype(np.float64),
            "part": np.array([name.is_part for name in pairs.names], np.float64),
            "like_a_word": like_a_word,
            "expected_names": np.full(len(keys), float(expected)),
        }
        if self.pool is not None:
            words, best = self.pool.words_of(keys), np.full(len(keys), -np.inf)
            np.fmax.at(best, pairs.name, sound)
            chance = (1 + np.tanh((pairs.prior + best - _EVEN_ODDS) / 4)) / 2
            count, capitalised = self.pool.statistics(words)
            features |= company_features(self.pool.articles, words, chance)
            features |= {"corpus_count": np.log1p(count), "capitalised": capitalised}
        return features


def _odds_elsewhere(pairs: Pairs, spans: Spans, odds: Floats) -> Floats:
    """The log of each name's summed odds against chance, in the block's other segments."""
    size = spans.utterance.max() + 1
    places, place = np.unique(pairs.name * size + spans.utterance, return_inverse=True)
    best = np.zeros(len(places))
    np.maximum.at(best, place, np.exp(np.clip(np.nan_to_num(odds), 0, _MOST_ODDS)))
    return np.log1p(np.maximum(np.bincount(places // size, best)[pairs.name] - best[place], 0))


def _blocks(utterances: Iterable[Utterance]) -> Iterator[list[Utterance]]:
    """Runs of utterances that bring the same evidence."""
    kinds = groupby(utterances, lambda each: (each.posteriors is None, each.tokens is None))
    for (is_light, _), run in kinds:
        size = _SEGMENTS_WITHOUT if is_light else _SEGMENTS_WITH_POSTERIORS
        while block := list(islice(run, size)):
            yield block


def document_counts(utterances: Sequence[Utterance], one_bests: Sequence[OneBest]) -> Counter[str]:
    """Return how often each word is expected to have been said: what the ranker reads."""
    return total_counts(map(_word_counts, utterances, one_bests))


def total_counts(counts: Iterable[Mapping[str, float]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for each in counts:
        total.update(each)
    return total


def _word_counts(utterance: Utterance, one_best: OneBest) -> Mapping[str, float]:
    if utterance.lattice is None and one_best.decoded is not None:
        return Counter(each.text for each in one_best.decoded)
    if utterance.lattice is None or one_best.is_transcript:
        return Counter(part for word in one_best.words for part in word.spoken.split())
    return expected_counts(utterance.lattice)
