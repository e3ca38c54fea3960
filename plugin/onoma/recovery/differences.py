"""How a name differs from the words that it would replace, and the rules that forbid some edits."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from onoma.recovery.priors.keywords import Name
from onoma.recovery.priors.sentences import SentenceModel
from onoma.recovery.priors.vocabulary import VERY_RARE
from onoma.recovery.results import GIVEN
from onoma.recovery.shortlist import Shortlist
from onoma_kws.languages import load_language
from onoma_kws.languages.spelling import POSSESSIVE, fold
from onoma_kws.pronounce.readings import spoken_forms
from onoma_kws.search.candidates import Candidates
from onoma_kws.search.words import Word

_SIBILANTS = ("s", "z", "x", "ce", "se", "ze", "sh", "ch", "ge")
_NUMBER = re.compile(r"\d+")

_Words = tuple[str, ...]  # as said, without case or accents


class Difference(NamedTuple):
    spoken: _Words  # the reading of the name that is nearest to the words heard
    ending: str  # of a possessive or a plural, which stays
    gone: _Words  # the words heard, less those at either end that the name has too
    new: _Words  # the name's words in their place
    is_allowed: bool
    readings: tuple[_Words, ...] = ()  # all the ways to say the name

    @property
    def similarity(self) -> float:
        """One less the edit distance in letters over the longer length."""
        return Levenshtein.normalized_similarity("".join(self.gone), "".join(self.new))


def differences_of(shortlist: Shortlist, found: Candidates) -> list[Difference]:
    """Return how each of some of a shortlist's names differs from the words of its span."""
    names, words, model = shortlist.names, shortlist.document.words, shortlist.document.model
    spans, forms = shortlist.paths.spans, cache(lambda name: _readings(names[name], model))
    places = np.stack([found.keyword, spans.first[found.span], spans.stop[found.span]], axis=1)
    return [_difference(names[n], forms(n), words[a:b], model) for n, a, b in places.tolist()]


def _readings(name: Name, model: SentenceModel) -> tuple[_Words, ...]:
    forms = list[_Words]()
    for text in (name.written, *name.aliases):
        forms += [(fold(text),)] * text.isalpha()
        if text.isupper() or not text.isalpha():
            forms += [tuple(map(fold, words)) for words, _ in spoken_forms(text, model.language)]
    return tuple(dict.fromkeys(forms)) or ((fold(name.written),),)


def _difference(
    name: Name, forms: tuple[_Words, ...], words: Sequence[Word], model: SentenceModel
) -> Difference:
    heard = tuple(fold(" ".join(word.spoken for word in words)).split())
    ending = _ending(name, forms, heard, model) if heard and heard not in forms else ""
    heard = (*heard[:-1], heard[-1].removesuffix(ending)) if ending else heard
    spoken = min(forms, key=lambda form: Levenshtein.distance(" ".join(form), " ".join(heard)))
    same = Prefix.similarity(heard, spoken)
    gone, new = heard[same:], spoken[same:]
    same = Postfix.similarity(gone, new)
    gone, new = gone[: len(gone) - same], new[: len(new) - same]
    is_allowed = not new or _keeps_numbers(name, forms, words, model.language)
    is_allowed &= (new == spoken and not heard) or _is_mishearing(gone, new)
    # The corpus has Mister for Mr., and a title is no part of the name after it.
    is_allowed &= name.origin in GIVEN or not set(new[:-1]) & _titles(model.language)
    is_allowed &= not (words and words[-1].spoken.endswith("'"))  # l' is written against a word
    return Difference(spoken, ending, gone, new, is_allowed, forms)


def _ending(name: Name, forms: Sequence[_Words], heard: _Words, model: SentenceModel) -> str:
    last, own = heard[-1], forms[0][-1]
    if last.endswith(POSSESSIVE):
        is_own = own.endswith("s") and not last.removesuffix(POSSESSIVE).endswith(_SIBILANTS)
        return "" if is_own or own.endswith(POSSESSIVE) else POSSESSIVE
    plurals = ("es",) if own.endswith("s") else ("s", "es")
    if last.startswith(own) and (rest := last.removeprefix(own)) in plurals:
        return rest
    is_plural = last.endswith("s") and not own.endswith(_SIBILANTS) and name.origin in GIVEN
    return "s" if is_plural and model.vocabulary.log_prob(last) < VERY_RARE else ""


def _is_mishearing(gone: _Words, new: _Words) -> bool:
    """Only words that were said are written: a name neither adds nor drops a whole word."""
    old, text = "".join(gone), "".join(new)
    if not (old and text):
        return old == text
    if text.endswith("y") and old == f"{text[:-1]}ies":
        return False
    fewer = ("".join(new[:n] + new[n + 1 :]) for n in range(len(new)) if len(new) > len(gone))
    edits = Levenshtein.distance(old, text)
    return not any(Levenshtein.distance(old, each) < edits for each in fewer)


def _keeps_numbers(
    name: Name, forms: Sequence[_Words], words: Sequence[Word], language: str
) -> bool:
    """A number is never changed into another, nor into letters that are not its reading."""
    written, listed = (
        _NUMBER.findall(each) for each in (" ".join(w.text for w in words), name.written)
    )
    if written == listed:
        return True
    numerals = _numerals(language)
    said = [part for word in words for part in word.spoken.split() if part in numerals]
    is_read = any([part for part in form if part in numerals] == said for form in forms)
    return (is_read and bool(said)) or not (written or said)


@cache
def _numerals(language: str) -> frozenset[str]:
    numbers = (str(each) for each in (*range(101), 10**3, 10**6, 10**9))
    return frozenset(
        fold(word)
        for each in numbers
        for form, _ in spoken_forms(each, language)[:1]
        for word in form
    )


@cache
def _titles(language: str) -> frozenset[str]:
    return frozenset(map(fold, load_language(language).abbreviations.values()))
