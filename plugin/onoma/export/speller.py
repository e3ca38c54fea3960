"""Names as the second pass's recogniser spells them."""

import re
import string
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from anyascii import anyascii

from onoma.corpus.spoken import Normaliser
from onoma.corpus.vocabulary import VocabularyKeys
from onoma.names.lists import ListedName
from onoma_kws.languages.spelling import is_filler, lower
from onoma_kws.pronounce.readings import spoken_forms

_RARE_LETTER = 0.001  # a share of a vocabulary's letters below which its tokens may lack one
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")


def case_of(words: Collection[str]) -> str:
    """Whether a recogniser writes in "upper" case, in "lower" case, or names as "written"."""
    cased = [word for word in words if not is_filler(word) and word.upper() != word.lower()]
    if sum(map(str.isupper, cased)) > 0.9 * len(cased):
        return "upper"
    return "lower" if sum(map(str.islower, cased)) >= 0.99 * len(cased) else "written"


def alphabet_of(words: Collection[str]) -> frozenset[str]:
    """The characters that a recogniser of these words can be trusted to have tokens for."""
    counts = Counter(filter(str.isalpha, lower("".join(w for w in words if not is_filler(w)))))
    common = "".join(each for each, n in counts.items() if n >= _RARE_LETTER * counts.total())
    is_latin = not common or not set(common).isdisjoint(string.ascii_lowercase)
    return frozenset(common + common.upper() + (string.ascii_letters + "'") * is_latin)


@dataclass(frozen=True)
class Speller:
    normaliser: Normaliser
    vocabulary: VocabularyKeys
    case: str
    language: str
    alphabet: frozenset[str]

    def spoken(self, name: str) -> list[str]:
        """Its words as they are said, in their written case: C++ is "C plus plus"."""
        if all(map(str.isalpha, name.split())):
            return name.split()
        cased = {lower(word): word for word in _WORD.findall(name)}
        readings = spoken_forms(name, self.language)
        return [cased.get(word, word) for word in readings[0][0]] if readings else []

    def spell(self, word: str) -> str:
        if self.case == "written" or is_filler(word):
            return word
        key = self.vocabulary.key(word)
        return key.upper() if self.case == "upper" else key

    def phrase(self, name: str) -> str:
        return " ".join(map(self.spell, self.spoken(name)))

    def text(self, written: str) -> list[str]:
        """The words of running text."""
        return [self.spell(word) for each in self.normaliser.sentences(written) for word in each]

    def hotwords(self, name: ListedName) -> list[str]:
        """The phrases of a name and then of its aliases that can be put in the alphabet."""
        phrases = (self._transliterated(self.phrase(f)) for f in (name.written, *name.aliases))
        usable = (each for each in phrases if each and self.alphabet | {" "} >= set(each))
        return list(dict.fromkeys(usable))

    def _transliterated(self, phrase: str) -> str:
        plain = "".join(each if each in self.alphabet else anyascii(each) for each in phrase)
        plain = plain if "'" in self.alphabet else plain.replace("'", "")
        return {"upper": plain.upper(), "lower": plain.lower()}.get(self.case, plain).strip()
