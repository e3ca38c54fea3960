"""Candidates marked right or wrong by a reference, and the mistakes that teach confusions."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from onoma.recovery.differences import Difference, differences_of
from onoma.recovery.document import Document
from onoma.recovery.priors.vocabulary import COMMON
from onoma.recovery.shortlist import Shortlist
from onoma.recovery.slow_features import slow_features
from onoma.scoring.alignment import align
from onoma_kws.languages.spelling import POSSESSIVE, fold, stem
from onoma_kws.runtime.arrays import Ints, offsets_of
from onoma_kws.search.candidates import Candidates
from onoma_kws.search.overlaps import best_overlapping
from onoma_kws.search.words import split_words
from onoma_kws.utterance import Token

_MOST_WORDS = 4  # in a run of errors that still tells what was heard for what


def spoken_words(words: Sequence[str], language: str) -> list[str]:
    """Return written words as they are said, without case, accents or punctuation."""
    tokens = [Token(each, 0.0, 0.0) for each in words]
    return fold(" ".join(word.spoken for word in split_words(tokens, language))).split()


def labelled(shortlist: Shortlist, found: Candidates, reference: Sequence[str]) -> Candidates:
    """Add the slow features to candidates that have the quick ones, and these columns.

    allowed: no rule forbids the edit.
    changes: it changes a word, and not only its form.
    lost: how many right words it takes away.
    right: the reference has the name there, and writing it costs no right word.
    placed: besides, no other span of that name there mends the text better.

    Args:
        reference: as `spoken_words` gives it.
    """
    differences, spans = differences_of(shortlist, found), shortlist.paths.spans.take(found.span)
    spelt, nearest = _heard(shortlist.document), shortlist.document.nearest
    heard = [fold(nearest.get(word, word)) for word in spelt]  # what is written if no name is
    ours, theirs = _pins(heard, reference)
    of_word = offsets_of([len(each.split()) for each in shortlist.document.spoken])
    firsts, stops = of_word[spans.first], of_word[spans.stop]
    bounds = np.stack(
        [np.searchsorted(ours, firsts) - 1, firsts, stops, np.searchsorted(ours, stops)]
    )
    gain, lost = np.full(len(found), -np.inf), np.zeros(len(found))
    for row, (before, first, stop, after) in enumerate(bounds.T.tolist()):
        said = " ".join(reference[theirs[before] + 1 : theirs[after]])
        words = _as_said(differences[row], said, " ".join(spelt[first:stop]))
        kept = words or differences[row].spoken
        lost[row] = sum(stem(heard[pin]) not in map(stem, kept) for pin in ours[before + 1 : after])
        if words and not lost[row]:
            left, right = heard[ours[before] + 1 : first], heard[stop : ours[after]]
            old, new = (" ".join([*left, *each, *right]) for each in (heard[first:stop], words))
            gain[row] = Levenshtein.distance(old, said) - Levenshtein.distance(new, said)
    other_span = best_overlapping(found.keyword, *spans.extent, found.span, gain)
    columns = {
        "allowed": [each.is_allowed for each in differences],
        "changes": [
            bool(each.new) or heard[first:stop] != spelt[first:stop]
            for each, first, stop in zip(differences, firsts, stops, strict=True)
        ],
        "lost": lost,
        "right": gain >= 0,
        "placed": gain >= np.maximum(other_span, 0),
    }
    labels = {name: np.array(each, float) for name, each in columns.items()}
    return slow_features(shortlist, found, differences).with_features(labels)


def _as_said(difference: Difference, said: str, heard: str) -> list[str]:
    """The words of the reading of a name that `said` holds, if any."""
    for form in difference.readings:
        name = " ".join(form)
        # A name is said with or without a possessive ending, unless it differs only in that.
        is_loose = stem(name) != stem(heard) and difference.ending in ("", POSSESSIVE)
        for ending in (POSSESSIVE, "") if is_loose else (difference.ending,):
            if f" {name}{ending} " in f" {said} ":
                return (name + difference.ending).split()
    return []


def mistakes(document: Document, reference: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield what was said and what was written wherever a rare word was misheard."""
    pins = _pins(heard := _heard(document), reference)
    for (low, first), (high, stop) in pairwise(zip(*pins, strict=True)):
        said, written = reference[first + 1 : stop], heard[low + 1 : high]
        if said and written and max(len(said), len(written)) <= _MOST_WORDS:
            pair = " ".join(map(stem, said)), " ".join(map(stem, written))
            is_rare = min(map(document.model.vocabulary.log_prob, said)) < COMMON
            if is_rare and len(pair[1]) < 2 * len(pair[0]) < 6 * len(pair[1]):
                yield pair


def _heard(document: Document) -> list[str]:
    return [fold(part) for each in document.spoken for part in each.split()]


def _pins(heard: Sequence[str], reference: Sequence[str]) -> tuple[Ints, Ints]:
    """Where the right words are on each side, between one place before and one after."""
    pairs = align(reference, heard)
    return (
        np.concatenate([[-1], pairs.hypothesis[pairs.correct], [len(heard)]]),
        np.concatenate([[-1], pairs.reference[pairs.correct], [len(reference)]]),
    )
