"""Lists and misspellings made from text, for cases that the recordings have too few of."""

import random
import re
from collections.abc import Collection, Sequence

from rapidfuzz import fuzz, process

from onoma.recovery.priors.vocabulary import Vocabulary
from onoma_kws.languages.spelling import fold, stem

_RUN = re.compile(r"(?<=[a-z,] )[A-Z][^\W\d]+(?:[ -][A-Z][^\W\d]+){0,3}")
# Spellings that an English listener takes for one another.
_ALIKE = [
    group.split()
    for group in (
        "a e o u ah", "i y ee ie e ea", "o ow au oe oh", "u oo ou ew", "ai ay ei ey a", "i ai ye",
        "c k ck ch q kh", "s z c ss", "f ph v", "g j gh", "t d th tt", "b p v", "m n", "l ll",
        "r rr", "n nn", "sh ch zh", "w v", "x ks", "er ur ar or ir", "en an on in",
    )
]  # fmt: skip
# And those between which the transliterations of one name differ.
_SAME = [
    group.split()
    for group in (
        "i y ee ie ey yi iy", "u ou oo", "a ah aa", "k c kh q", "f ph", "v w", "s ss z", "l ll",
        "n nn", "t tt th",
    )
]  # fmt: skip


def capitalised_runs(text: str) -> list[str]:
    """The names in a text, as a running order would list them."""
    return list(dict.fromkeys(_RUN.findall(text)))


def respell(word: str, draw: random.Random, groups: Sequence[Sequence[str]] = _SAME) -> str:
    """Return a lower-case word with one run of letters swapped for another of its group."""
    places = [
        (match.span(), group)
        for group in groups
        for match in re.finditer("|".join(sorted(group, key=len, reverse=True)), word)
    ]
    if not places:
        return word
    (begin, end), group = draw.choice(places)
    return word[:begin] + draw.choice(group) + word[end:]


def misspell(word: str, draw: random.Random) -> str:
    """Return the word as it might be written by ear."""
    spelt = fold(word)
    for _ in range(draw.choice((1, 1, 2, 2, 3))):
        spelt = respell(spelt, draw, _ALIKE)
    return spelt.capitalize()


def mishear(word: str, vocabulary: Vocabulary, draw: random.Random) -> str:
    """Return a name misspelt, or cut in two, or written as the known words nearest to it."""
    kind = draw.random()
    spelt = misspell(word, draw) if kind < 0.85 else word
    if kind < 0.65 or len(spelt) < 7:
        return spelt
    cuts = [(spelt[:cut], spelt[cut:]) for cut in range(3, len(spelt) - 2)]
    halves = max(cuts, key=lambda pair: sum(vocabulary.log_prob(fold(each)) for each in pair))
    if kind < 0.78:
        halves = [
            process.extractOne(fold(each), vocabulary.words, scorer=fuzz.ratio)[0]
            for each in halves
        ]
    return " ".join(each.capitalize() if kind > 0.72 else each for each in halves)


def decoys(
    words: Sequence[str],
    said: Collection[str],
    gazetteer: Sequence[str],
    vocabulary: Vocabulary,
    count: int,
    least_name: float,
    draw: random.Random,
) -> list[str]:
    """Return names that nobody says, each of which sounds like one or two of the right words.

    Of capitalised words, only those with a log probability above `least_name` get one.
    """
    names = []
    capitalised = [n for n, word in enumerate(words) if not word.islower()]
    for _ in range(count * bool(words)):
        first = draw.choice(
            capitalised if capitalised and draw.random() < 0.4 else range(len(words))
        )
        near = words[first : first + draw.choice((1, 1, 1, 2))]
        is_ordinary = all(
            each.lower() in vocabulary
            if each.islower()
            else vocabulary.log_prob(each.lower()) > least_name
            for each in near
        )
        if (
            not is_ordinary
            or not "".join(near).isalpha()
            or len("".join(near)) < draw.choice((2, 4, 5))
        ):
            continue
        if draw.random() < 0.3:
            changed = draw.randrange(len(near))
            name = " ".join(
                misspell(w, draw) if n == changed else w.capitalize() for n, w in enumerate(near)
            )
        else:
            found = process.extract("".join(near).lower(), gazetteer, scorer=fuzz.ratio, limit=4)
            name = draw.choice(found)[0].capitalize()
            name = f"{draw.choice(gazetteer).capitalize()} {name}" if draw.random() < 0.2 else name
        parts = [stem(fold(each)) for each in name.split()]
        if not set(parts) <= set(said) and "".join(parts) != "".join(near).lower():
            names.append(name)
    return names
