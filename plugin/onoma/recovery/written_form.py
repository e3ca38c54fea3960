"""How a name is written in its place, so that it never spoils the transcript's own form."""

import re
from typing import NamedTuple

from onoma.corpus.lexical import is_common_word
from onoma.recovery.document import Document
from onoma.recovery.priors.keywords import Name
from onoma.recovery.priors.vocabulary import COMMON
from onoma.recovery.results import GIVEN
from onoma.recovery.selection import Classified
from onoma_kws.languages.spelling import fold, lower
from onoma_kws.search.words import Word, split_words
from onoma_kws.utterance import Token

_A_MENTION = -5.7  # the log probability that a given word is a name that its story says: 1 in 300
_PLAIN_WORD = re.compile(r"[\w+#&]+")
_CAPITALISED_PART = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]{1,2}\b)?")  # O'Reilly's has two
_INITIALISM = re.compile(r"[^AEIOUY]*|.*[^\w'’-].*|.*\d.*")


class Written(NamedTuple):
    """The text for words [first, stop): all of a hit's words, or only those that change."""

    hit: Classified
    first: int
    stop: int
    text: str


def written_form(hit: Classified, document: Document) -> Written | None:
    """Return how a hit is written, or None if its words are right and are no name there."""
    words, name, ending = document.words[hit.first : hit.stop], hit.name, hit.difference.ending
    old, is_right = document.text(hit.first, hit.stop), not hit.difference.new
    is_cased = not (document.is_lower or document.is_upper)
    if is_right and _is_ordinary(hit, old, document):
        return None
    # A cased transcript's style outranks all but that of a list in mixed case.
    if is_right and is_cased and name.origin != "list" and not name.aliases:
        return Written(hit, hit.first, hit.stop, old)
    outranks = (name.origin, name.case) == ("list", "own") if is_cased else name.case != "none"
    text = _in_style(name, old, document) + (old[-len(ending) :] if ending else "")
    text = text.upper() if document.is_upper else text
    parts = _words_of(text, document.model.language)

    def stays(word: Word, part: Word) -> bool:
        loses_accents = part.text.isascii() and not lower(word.text).isascii()
        is_abbreviated = word.is_initial and len(part.text) > len(word.text)  # Mr., for Mister
        is_same = fold(word.spoken) == fold(part.spoken)
        return is_same and (loses_accents or is_abbreviated or not outranks)

    head, tail = ([*map(stays, words[::by], parts[::by]), False].index(False) for by in (1, -1))
    if head == len(words) == len(parts):
        return Written(hit, hit.first, hit.stop, old)
    spare = max(min(len(words), len(parts)) - 1, 0)
    head, tail = min(head, spare), min(tail, max(spare - head, 0))
    end = parts[-tail - 1].offset + len(parts[-tail - 1].text) if tail else len(text)
    begin = parts[head].offset if head else 0
    return Written(hit, hit.first + head, hit.stop - tail, text[begin:end])


def _words_of(text: str, language: str) -> list[Word]:
    """A name's words, cut as a transcript's tokens would be, with their offsets in the name."""
    tokens = list(re.finditer(r"\S+", text))
    words = split_words([Token(each[0], 0.0, 0.0) for each in tokens], language)
    return [each._replace(offset=tokens[each.token].start() + each.offset) for each in words]


def _is_ordinary(hit: Classified, old: str, document: Document) -> bool:
    """Whether right words are no name: `will`, where Will is listed."""
    name, said, model = hit.name, _PLAIN_WORD.findall(lower(old)), document.model
    if name.origin == "unlisted":
        return document.one_bests[hit.segment].names_only
    written = name.written + hit.difference.ending
    if name.origin not in GIVEN or old == written or said != _PLAIN_WORD.findall(lower(written)):
        return False
    log_prob = sum(map(model.vocabulary.log_prob, said))
    is_likelier = log_prob > min(COMMON, hit.features["log_prior"] + _A_MENTION)
    is_judged = len(said) == 1 and not document.is_lower  # by a recogniser that writes capitals
    is_word = all(len(word) < 3 or is_common_word(word, model.language) for word in said)
    is_weak = written.isupper() or name.origin == "context"
    return is_word and old.islower() and (is_likelier or is_judged or is_weak)


def _in_style(name: Name, old: str, document: Document) -> str:
    """A name whose case says nothing takes that of the words which it replaces."""
    text = name.written
    if name.case != "none" and not text.islower():
        return text
    is_spelt_out = text.isupper() and set(map(len, old.split())) == {1}
    if is_spelt_out or (len(old) > 1 and old.isupper()):
        return text.upper()
    may_be_name = name.origin == "unlisted" or (text.isupper() and not document.is_lower)

    def styled(word: str) -> str:
        if word.isupper() and _INITIALISM.fullmatch(word):
            return word
        if old[:1].isupper() or (may_be_name and not is_common_word(word, document.model.language)):
            return _CAPITALISED_PART.sub(lambda each: each[0].capitalize(), word)
        return lower(word)

    return " ".join(map(styled, text.split()))
