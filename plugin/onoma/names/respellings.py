"""Pronunciations that a script gives beside its names, as in Navalny (nah-VAHL-nee)."""

from collections.abc import Mapping
from itertools import combinations

import regex
from anyascii import anyascii
from rapidfuzz.distance import Indel

from onoma.corpus.lexical import RARE, word_frequencies
from onoma_kws.languages.spelling import lower
from onoma_kws.pronounce.notations import IPA_SIGN, syllable_phones

_WORD = r"[\p{L}\p{M}'’.:-]++"
_SYLLABLES = r"[\p{L}'’]++(?:-[\p{L}'’]++)++"
_CUE = r"(?P<cue>(?i:pronounced|pronunciation|pron|phonetic|phon|ipa)\.?:? )?"
_BRACKETED = rf'[,.]? ?(?P<bracket>[(\[/]){_CUE}["“/\[]?(?P<said>{_WORD}(?: {_WORD}){{0,4}})'
_BARE = rf'(?:[,:]?[ \t]| [-–—=]+ ){_CUE}["“]?(?P<said>{_SYLLABLES}(?: {_SYLLABLES}){{0,4}})'
_ASIDE = regex.compile(rf'(?<=\p{{L}})(?:{_BRACKETED}["”/\]]?[)\]/]|{_BARE}["”]?)')
_NAME_BEFORE = regex.compile(r"(?r)(?:\p{Lu}[\p{L}\p{M}'’-]* ){0,3}\p{Lu}[\p{L}\p{M}'’-]*")
_SYLLABLE_BREAK = regex.compile(r"[-'’ ]+")
_PREFIX = regex.compile(r"(?i)(non|anti|e|ex|pre|post)-\p{L}+$")
_SOUND_CLASSES = str.maketrans("cqgxzjvbd", "kkksssfpt")
_NO_NEW_CONSONANT = regex.compile(r"[aeiouyhw]|[^a-z]|(.)(?=\1)")
# How alike the consonants of a name and of what follows it must be, from 0 to 1.
_ALIKE_IF_STRESSED, _ALIKE = 0.5, 0.8
_OTHER_START = 0.15  # taken off where the first consonants differ


def split_respellings(text: str) -> tuple[str, dict[str, str]]:
    """Return the text without its pronunciations, and these by their names in lower case.

    What follows a name is its pronunciation if it is said to be, or is in IPA, or is written in
    syllables or capitals and has much the same consonants. So (non-GAAP) and (WHO) stay.
    """
    found: dict[str, str] = {}

    def take(aside: regex.Match[str]) -> str:
        before = _NAME_BEFORE.match(text, max(aside.start() - 100, 0), aside.start())
        if not before or (least := _least_likeness(aside, before[0])) is None:
            return aside[0]
        words, said = before[0].split(), aside["said"]
        spans = [words[low:high] for low, high in combinations(range(len(words) + 1), 2)]
        spans.sort(key=lambda span: abs(len(" ".join(span)) - len(said)))  # settles a tie
        name = max(spans, key=lambda span: _likeness(" ".join(span), said))
        if _likeness(" ".join(name), said) < least or said.lower() == " ".join(name).lower():
            return aside[0]
        found[lower(" ".join(name))] = said
        if len(name) == len(said.split()):
            found.update(zip(map(lower, name), said.split(), strict=True))
        return aside[0][0] if aside["bracket"] and aside[0][0] in ",." else ""

    return _ASIDE.sub(take, text), found


def respelt(name: str, said: Mapping[str, str]) -> tuple[tuple[str, ...], ...]:
    """Return a name's `ListedName.pronunciations`, if `said` has it or any of its words."""
    words = said.get(lower(name)) or " ".join(said.get(lower(w), w) for w in name.split())
    return () if words.split() == name.split() else (tuple(words.split()),)


def _least_likeness(aside: regex.Match[str], before: str) -> float | None:
    """Return how like its name an aside must be, or None if it is no pronunciation at all."""
    said, is_bracketed = aside["said"], bool(aside["bracket"])
    if aside["cue"] or (is_bracketed and IPA_SIGN.search(said) and not said.istitle()):
        return -1.0
    syllables = [each for each in _SYLLABLE_BREAK.split(said) if each] or [said]
    is_cased = all(each.islower() or each.isupper() for each in syllables[1:])
    if not is_cased or 2 * sum(bool(syllable_phones(each)) for each in syllables) <= len(syllables):
        return None
    if len(syllables) == 1:  # it may be an acronym, whose letters come from the name, or a word
        letters = iter(before.upper())
        is_new = word_frequencies("en").get(said.lower(), 0) < RARE  # SHEE, but not GAAP
        is_own = is_new and said.isupper() and not all(each in letters for each in said)
        return _ALIKE if is_own and is_bracketed else None
    is_stressed = any(each.isupper() for each in syllables if each[1:]) and not said.isupper()
    if _PREFIX.match(said) or not (is_stressed or (is_bracketed and "-" in said)):
        return None
    return _ALIKE_IF_STRESSED if is_stressed and is_bracketed else _ALIKE


def _likeness(name: str, said: str) -> float:
    ours, theirs = (
        _NO_NEW_CONSONANT.sub("", anyascii(each).lower().translate(_SOUND_CLASSES))
        for each in (name, said)
    )
    return Indel.normalized_similarity(ours, theirs) - _OTHER_START * (ours[:1] != theirs[:1])
