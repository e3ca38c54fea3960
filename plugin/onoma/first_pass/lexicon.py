"""Spelling the vocabulary in an acoustic model's tokens."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from onoma_kws.errors import InputError
from onoma_kws.languages.spelling import fold, lower
from onoma_kws.lattice.posteriors import TokenSet

WORD_START, SEPARATOR = "▁", "|"
# In natural logs, of a space inside a word, as in "f b i" and "long time". Chosen on VOA dev.
JOIN_COST = 2.5
_SHORTEST_UNDOUBLED = 6  # letters; a shorter misspelling could well be a name


def has_pieces(tokens: TokenSet) -> bool:
    return any(len(symbol) > 1 and symbol[0] == WORD_START for symbol in tokens.symbols)


def default_lm_scale(tokens: TokenSet) -> float:
    """Return the LM scale: lower for a model of pieces, which has learnt much of the language."""
    return 0.4 if has_pieces(tokens) else 1.0


def spell_words(
    words: Iterable[str], tokens: TokenSet, bpe_model: Path | None = None
) -> dict[str, list[str]]:
    """The tokens of each word that they can spell, in their own case, without accents if need be.

    With no SentencePiece model, pieces are merged in the order of their ids, which is how a BPE
    model lists them. Letters are followed by the separator.
    """
    rank = {symbol: token for token, symbol in enumerate(tokens.symbols) if tokens.spellings[token]}
    split = _sentencepiece(bpe_model, tokens) if bpe_model else lambda word: _merge(word, rank)
    lexicon = {}
    for word in words:
        plain = fold(word)
        for form in dict.fromkeys([word, lower(word), word.upper(), plain, plain.upper()]):
            if (spelling := split(form)) and all(symbol in rank for symbol in spelling):
                lexicon[word] = spelling
                break
    return lexicon


def undoubled(lexicon: Mapping[str, Sequence[str]]) -> list[tuple[str, Sequence[str]]]:
    """Return each spelling in letters with a doubled letter written once, as in "vacine".

    A model often misses the blank between the two, and the search, which merges confident frames,
    has no room to insert one. A spelling that is another word's, or is short, is left out.
    """
    taken = set(map(tuple, lexicon.values()))
    found = (
        (word, (*letters[:at], *letters[at + 1 :]))
        for word, letters in lexicon.items()
        if letters[-1] == SEPARATOR and len(word) >= _SHORTEST_UNDOUBLED
        for at in range(1, len(letters))
        if letters[at] == letters[at - 1]
    )
    return [each for each in dict.fromkeys(found) if each[1] not in taken]


def _merge(word: str, rank: dict[str, int]) -> list[str]:
    if SEPARATOR in rank and WORD_START not in rank:
        return [*word, SEPARATOR]
    pieces = [WORD_START, *word] if WORD_START in rank else list(word)
    while merges := [
        (rank[left + right], place)
        for place, (left, right) in enumerate(pairwise(pieces))
        if left + right in rank
    ]:
        _, place = min(merges)
        pieces[place : place + 2] = [pieces[place] + pieces[place + 1]]
    return pieces


def read_sentencepiece(path: Path) -> Any:
    import sentencepiece

    try:
        return sentencepiece.SentencePieceProcessor(model_file=str(path))
    except (OSError, RuntimeError) as error:
        cause = "not a SentencePiece model" if path.exists() else "No such file or directory"
        raise InputError(path, cause) from error


def _sentencepiece(path: Path, tokens: TokenSet) -> Callable[[str], list[str]]:
    model = read_sentencepiece(path)
    symbols = set(tokens.symbols)
    for piece in map(model.id_to_piece, range(len(model))):
        if piece not in symbols and not piece.startswith("<"):
            raise InputError(path, f"its piece '{piece}' is not in the token list")
    return lambda word: model.encode(word, out_type=str)
