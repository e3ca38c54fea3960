"""The one form in which words are compared."""

import unicodedata

POSSESSIVE = "'s"

# Letters and marks that Unicode does not decompose.
_PLAIN = str.maketrans(
    {"’": "'", "‘": "'", "ʼ": "'", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
)


def lower(word: str) -> str:
    """Lower case with accents kept: the key of a word in a vocabulary or a language model."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", word.replace("İ", "I").lower().replace("’", "'"))


def fold(word: str) -> str:
    """Lower case without accents: Erdoğan and ERDOGAN are one name."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold().translate(_PLAIN))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def is_filler(word: str) -> bool:
    """Whether a recogniser's symbol stands for no word: <eps>, <unk>, [noise], !SIL, #0."""
    return not word or word[0] in "<[!#"


def stem(word: str) -> str:
    """The word without its possessive ending, with or without which a name counts as said."""
    return word.removesuffix(POSSESSIVE) or word


def key_of(name: str) -> str:
    """The form in which two names are the same."""
    return " ".join(fold(name).replace("-", " ").split())
