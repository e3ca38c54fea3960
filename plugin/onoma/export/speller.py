"""Names as the second pass's recogniser spells them."""

from collections.abc import Collection
from dataclasses import dataclass

from onoma.corpus.spoken import Normaliser
from onoma.corpus.vocabulary import Vocabulary
from onoma_kws.spelling import is_filler


def case_of(words: Collection[str]) -> str:
    """Whether a recogniser writes in "upper" case, in "lower" case, or names as "written"."""
    cased = [word for word in words if not is_filler(word) and word.upper() != word.lower()]
    if sum(map(str.isupper, cased)) > 0.9 * len(cased):
        return "upper"
    return "lower" if sum(map(str.islower, cased)) >= 0.99 * len(cased) else "written"


@dataclass(frozen=True)
class Speller:
    normaliser: Normaliser
    vocabulary: Vocabulary
    case: str

    def spoken(self, name: str) -> list[str]:
        """Its words as they are said, in their written case: G20 is "G twenty"."""
        return [word for sentence in self.normaliser.sentences(name) for word in sentence]

    def spell(self, word: str) -> str:
        if self.case == "written" or is_filler(word):
            return word
        key = self.vocabulary.key(word)
        return key.upper() if self.case == "upper" else key

    def phrase(self, name: str) -> str:
        return " ".join(map(self.spell, self.spoken(name)))
