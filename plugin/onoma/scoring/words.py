"""The form in which words are scored."""

import re
from collections.abc import Iterable
from functools import lru_cache

from onoma_kws.languages.spelling import fold, is_filler, stem

_PARTS = re.compile(r"[^\s_\-‐‑–—]+")
PUNCTUATION = '.,;:!?¡¿"“”„«»‹›()…。，、？！'


def written_parts(word: str) -> list[str]:
    """A word cut at hyphens, without the punctuation around it. A filler has no parts."""
    if is_filler(word):
        return []
    return [bare for part in _PARTS.findall(word) if (bare := part.strip(PUNCTUATION))]


@lru_cache(maxsize=1 << 17)
def scored_parts(word: str) -> tuple[str, ...]:
    """The parts of a word, without case or accents."""
    return tuple(map(fold, written_parts(word)))


def name_parts(name: str) -> tuple[str, ...]:
    """The scored parts of a name, without possessive endings."""
    return tuple(map(stem, scored_parts(name)))


def stems(words: Iterable[str]) -> list[str]:
    return list(map(stem, words))


class KnownWords:
    """The recogniser's vocabulary, compared without case, accents or possessive endings.

    Args:
        vocabulary: its words as written. One with hyphens counts as its parts.
    """

    def __init__(self, vocabulary: Iterable[str]) -> None:
        self._words = {part for word in vocabulary for part in scored_parts(word)}

    def __contains__(self, scored_word: str) -> bool:
        return scored_word in self._words or stem(scored_word) in self._words

    def lacks(self, scored_words: Iterable[str]) -> set[str]:
        return {word for word in set(scored_words) - self._words if word not in self}


class CommonWords(KnownWords):
    """The vocabulary assumed for a recogniser that states none: common words and numbers."""

    def __init__(self, common: Iterable[str], names: Iterable[str]) -> None:
        """The `names` of one word are unknown, however common."""
        super().__init__(common)
        self._words -= {stem(parts[0]) for parts in map(scored_parts, names) if len(parts) == 1}
        self._words -= {word for word in self._words if stem(word) not in self._words}

    def __contains__(self, scored_word: str) -> bool:
        return super().__contains__(scored_word) or any(map(str.isdigit, scored_word))
