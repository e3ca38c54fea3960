"""Which names are worth scoring at which spans."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from onoma.recovery.candidates.block import Block
from onoma.recovery.candidates.limits import repeat_limits, span_limits
from onoma.recovery.candidates.spans import SpanSounds
from onoma.recovery.priors.keywords import Keywords
from onoma.recovery.priors.vocabulary import Vocabulary
from onoma.recovery.results import Origin
from onoma_kws.languages.spelling import key_of, stem
from onoma_kws.pronounce import Pronouncer
from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.search.shortlist import Limits, WeightedIndex
from onoma_kws.search.sounds import SoundCosts, SoundIndex, Sounds, sound_scores

UNLISTED_PRIOR = -12.0
_SPELT_ODDS = 6.0  # given to what the posteriors spell, so that it is sought again
_WORDS_A_REPEATED_NAME, _LEAST_REPEATED = 60, 32  # bound how many are


@dataclass(frozen=True)
class Name:
    written: str
    origin: Origin
    aliases: Sequence[str] = ()
    is_part: bool = False


@dataclass(frozen=True)
class Pairs:
    """Distinct names, and the (span, name) pairs to score."""

    names: list[Name]
    sounds: Sounds  # [name]
    prior: Floats  # [name]
    span: Ints  # [pair]
    name: Ints  # [pair]


_Matches = tuple[Keywords, Ints, Ints, Floats]  # (keywords, span, item, log odds)


def look_up(
    keywords: Keywords, heard: SpanSounds, among: Ints, limits: Limits, costs: SoundCosts
) -> _Matches:
    """Shortlist some names at the spans `among`."""
    queries = heard.queries if len(among) == len(heard.spans) else heard.queries.take(among)
    found = keywords.index.shortlist(queries, costs, limits.take(among))
    return keywords, among[found.query], found.item, found.odds


def shortlist(
    block: Block,
    heard: SpanSounds,
    sought: Iterable[tuple[Keywords, range]],
    unlisted: _Matches,
    costs: SoundCosts,
    narrowing: float = 0.0,
) -> Pairs:
    """Return the pairs worth scoring.

    Args:
        sought: names, each set with the utterances in which it is sought. Where two sets hold
            one name, the earlier one's form is kept.
    """
    limits, utterance = span_limits(block, heard.spans).narrowed(narrowing), heard.spans.utterance
    gathered = _Gathered()
    for keywords, among in sought:
        spans = np.flatnonzero((utterance >= among.start) & (utterance < among.stop))
        gathered.add(*look_up(keywords, heard, spans, limits, costs))
    gathered.add(*unlisted)
    pairs, support = gathered.finish()
    if not pairs.names:
        return pairs

    # A name that is clear in one place is likely in the others.
    least, prior, wider = repeat_limits(block, limits)
    most = max(_LEAST_REPEATED, len(block.spoken) // _WORDS_A_REPEATED_NAME)
    clear = np.argsort(-support, kind="stable")[: min(most, (support >= least).sum())]
    index = SoundIndex.from_sounds(pairs.sounds.take(clear))
    priors = np.where(pairs.prior[clear] > UNLISTED_PRIOR, prior, prior - 3)
    again = WeightedIndex(index, priors).shortlist(heard.queries, costs, wider)
    span, name = np.append(pairs.span, again.query), np.append(pairs.name, clear[again.item])
    return _without_neighbours(block, heard, replace(pairs, span=span, name=name), costs)


def unlisted_spellings(
    block: Block, heard: SpanSounds, vocabulary: Vocabulary, pronouncer: Pronouncer, wanted: bool
) -> _Matches:
    """The OOVs that the one-best or the posteriors spell, as names that no list or pool has."""
    spans = heard.spans
    own = np.flatnonzero((spans.words == 1) & (spans.total(block.is_oov) > 0))
    spelt = [(span, block.spoken[spans.first[span]]) for span in own.tolist()] + heard.spelt
    # "in surance" is a known word cut in two, and neither half is a new one.
    is_cut = [one + other in vocabulary for one, other in pairwise(block.spoken)]
    is_half = np.logical_or([False, *is_cut], [*is_cut, False])
    is_fragment = (
        (spans.words == 1) & (spans.total(is_half) > 0) & (not block.one_bests[0].is_transcript)
    )
    ids: dict[str, int] = {}
    rows = [
        # Only posteriors can bear out the one-best's spelling in another place.
        (span, ids.setdefault(word, len(ids)), number < len(own) and bool(block.posteriors))
        for number, (span, text) in enumerate(spelt if wanted else ())
        if len(word := stem(text).strip("'")) > 1
        and " " not in word
        and word not in vocabulary
        and not is_fragment[span]
        and (number < len(own) or word not in block.spoken[spans.first[span]])
    ]
    span, item, is_clear = np.array(rows, np.int64).reshape(-1, 3).T
    index = SoundIndex.from_sounds(Sounds.from_texts(list(ids), pronouncer, 1))
    keywords = Keywords(
        "unlisted", list(ids), WeightedIndex(index, np.full(len(ids), UNLISTED_PRIOR))
    )
    return keywords, span, item, np.where(is_clear, _SPELT_ODDS, -np.inf)


class _Gathered:
    """Gives one number to each name, however many sets of keywords hold it."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self._names: list[Name] = []
        self._priors: list[float] = []
        self._sounds: list[Sounds] = []
        self._rows: list[tuple[Ints, Ints, Floats]] = []

    def add(self, keywords: Keywords, span: Ints, item: Ints, odds: Floats) -> None:
        items, inverse = np.unique(item, return_inverse=True)
        numbers, fresh = [], []
        for each, prior in zip(items.tolist(), keywords.index.priors[items].tolist(), strict=True):
            written = keywords.written[each]
            numbers.append(self._ids.setdefault(key_of(written), len(self._ids)))
            if numbers[-1] == len(self._names):
                aliases = keywords.aliases.get(each, ())
                self._names.append(Name(written, keywords.origin, aliases, each in keywords.parts))
                self._priors.append(prior)
                fresh.append(each)
            elif keywords.origin != "unlisted":
                self._priors[numbers[-1]] = max(self._priors[numbers[-1]], prior)
        self._sounds.append(keywords.index.index.sounds.take(np.array(fresh, np.int64)))
        self._rows.append((span, np.array(numbers, np.int64)[inverse], odds))

    def finish(self) -> tuple[Pairs, Floats]:
        """The pairs, and the best log odds of each name."""
        span, name, odds = map(np.concatenate, zip(*self._rows, strict=True))
        support = np.full(len(self._names), -np.inf)
        np.maximum.at(support, name, odds)
        sounds = Sounds.concatenate(self._sounds)
        return Pairs(self._names, sounds, np.array(self._priors), span, name), support


def _without_neighbours(block: Block, heard: SpanSounds, pairs: Pairs, costs: SoundCosts) -> Pairs:
    """Take a known word off the edge of a span if both alphabets match the rest better."""
    spans = heard.spans
    span, name = _distinct(pairs.span, pairs.name)

    rows = np.flatnonzero(spans.words[span] > 1)
    while len(rows):
        first, length = spans.first[span[rows]], spans.words[span[rows]] - 1
        shorter, gain = resized(heard, replace(pairs, span=span[rows], name=name[rows]), -1, costs)
        gain = gain.min(axis=0)  # "knee" is far from "ny" in letters, but not in phones
        gain[block.is_oov[np.stack([first, first + length])] | np.isnan(gain)] = -np.inf
        is_better = gain.max(axis=0) > 0
        span[rows[is_better]] = shorter[gain.argmax(axis=0), np.arange(len(rows))][is_better]
        rows = rows[is_better & (length > 1)]
    span, name = _distinct(span, name)
    return replace(pairs, span=span, name=name)


def resized(heard: SpanSounds, pairs: Pairs, by: int, costs: SoundCosts) -> tuple[Ints, Floats]:
    """Give each pair's span `by` more words, at its start and at its end.

    Returns:
        The new spans, shape [2, pair], and what the name's edit scores gain there, shape
        [alphabet, 2, pair]. They are -1 and NaN where there is no such span.
    """
    first, length = heard.spans.first[pairs.span], heard.spans.words[pairs.span] + by
    spans = np.stack([heard.spans.find(first - by, length), heard.spans.find(first, length)])
    asked = np.concatenate([pairs.span, *np.where(spans < 0, pairs.span, spans)])
    by_alphabet = sound_scores(pairs.sounds, np.tile(pairs.name, 3), heard.queries, asked, costs)
    scores = np.nan_to_num(list(by_alphabet.values())).reshape(len(by_alphabet), 3, -1)
    return spans, np.where(spans < 0, np.nan, scores[:, 1:] - scores[:, :1])


def _distinct(span: Ints, name: Ints) -> tuple[Ints, Ints]:
    size = name.max(initial=0) + 1
    return np.divmod(np.unique(span.astype(np.int64) * size + name), size)
