"""Telling when a transcript is in another language than the one that onoma would assume.

The words of another language all look like OOVs, so names would be written over right words.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice

import regex

from onoma.corpus.lexical import word_frequencies
from onoma.recovery.options import Sources
from onoma_kws.errors import OnomaError
from onoma_kws.languages.spelling import lower
from onoma_kws.pronounce.installed import installed_lexicon_path
from onoma_kws.utterance import Speech, Utterance

_WORDS_READ, DOCUMENTS_READ = 500, 9
_FUNCTION_WORD = 1e-3  # the frequency of about a language's 100th word; they make half of its text
_ENOUGH_OWN = 0.25  # the share of function words that settles it, with no other language tried
_LEAST_FOREIGN = 5  # distinct stop words, since names and loans may hold a few
_WORD = regex.compile(r"[\p{L}\p{M}]+")

logger = logging.getLogger(__name__)


def spoken_language(sources: Sources, speech: Speech) -> str | None:
    """Return the language of most of the first transcripts, if it is not English or stated."""
    if sources.language or sources.model or speech.vocabulary is not None:
        return None
    found = []
    for segments in islice(speech.documents.values(), DOCUMENTS_READ):
        with suppress(OnomaError):  # a damaged document is reported when its turn comes
            found.append(language_of(_first_words(map(speech.load, segments)), "en"))
    language = max(["en", *found], key=found.count)
    if language == "en":
        return None
    seems = f"The transcript seems to be in the language {language!r} (if not, give --language)"
    try:
        if sources.lexicon is None:
            installed_lexicon_path(language)
    except OnomaError as error:
        raise OnomaError(f"{seems}: {error}") from error
    logger.info("%s", seems)
    return language


def _first_words(utterances: Iterable[Utterance]) -> list[str]:
    """Return a transcript's first words in lower case, or none if the speech has no transcript."""

    def words() -> Iterator[str]:
        for each in utterances:
            if each.tokens is None:
                return
            yield from _WORD.findall(lower(" ".join(token.text for token in each.tokens)))

    return list(islice(words(), _WORDS_READ))


def language_of(words: list[str], expected: str) -> str:
    """Return the ISO 639 code of lower-case words: `expected`, unless another is clear."""
    frequencies = word_frequencies(expected)
    others = Counter(each for each in words if frequencies.get(each, 0) < _FUNCTION_WORD)
    own = len(words) - others.total()
    if not frequencies or own >= _ENOUGH_OWN * len(words):
        return expected
    found = {code: others.keys() & stop_words for code, stop_words in _stop_words().items()}
    counts = {code: sum(map(others.__getitem__, each)) for code, each in found.items()}
    best = max(counts, key=counts.__getitem__)
    # The margin keeps a list of foreign names, with its few particles, in the expected language.
    margin = max(1.5 * own, 0.15 * len(words))
    return best if len(found[best]) >= _LEAST_FOREIGN and counts[best] > margin else expected


def require_language(utterances: Iterable[Utterance], expected: str) -> None:
    """Raise `OnomaError` if a transcript is clearly in another language."""
    if (found := language_of(_first_words(utterances), expected)) != expected:
        raise OnomaError(
            f"the transcript seems to be in the language {found!r}, and not {expected!r}: "
            f"set the language to {found}, or to {expected} if that is right"
        )


@cache
def _stop_words() -> dict[str, set[str]]:
    import stopwordsiso

    return {code: stopwordsiso.stopwords(code) for code in sorted(stopwordsiso.langs())}
