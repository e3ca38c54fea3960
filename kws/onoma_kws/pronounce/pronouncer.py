"""Pronunciations for any written name: from a dictionary where it has them, else by G2P."""

import hashlib
import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import compress, groupby
from pathlib import Path

import numpy as np
from tqdm import tqdm

from onoma_kws.errors import InputError, OnomaError
from onoma_kws.languages import load_language
from onoma_kws.languages.spelling import fold, lower
from onoma_kws.pronounce.alignment import NO_PHONE
from onoma_kws.pronounce.dictionary import Dictionary
from onoma_kws.pronounce.g2p import G2p
from onoma_kws.pronounce.installed import (
    ARPABET_OF_IPA,
    installed_lexicon_path,
    read_installed_lexicon,
)
from onoma_kws.pronounce.lexicon import Lexicon, is_arpabet, plain_arpabet, read_lexicon
from onoma_kws.pronounce.notations import IPA_SIGN, ipa_phones, syllable_phones
from onoma_kws.pronounce.phrases import join_parts
from onoma_kws.pronounce.pronunciations import Pronunciations
from onoma_kws.pronounce.readings import LETTER, Reading, is_plain, read_aloud
from onoma_kws.runtime.arrays import Bools, Floats, Ints, Ragged, offsets_of
from onoma_kws.storage.cache import cached
from onoma_kws.storage.versions import read_versioned, versioned_json

_WHOLE, _OVER_DEFAULT = 1, 2  # format versions
LONGEST_NAME = 200  # characters
_HEADER = "pronouncer.json"
_BATCH = 50_000
_MOST_G2P_ENTRIES = 250_000  # a larger lexicon is sampled evenly, to bound the time of training

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Pronouncer:
    phones: tuple[str, ...]  # by id
    dictionary: Dictionary
    g2p: G2p
    language: str  # in which numbers and symbols are read
    # Where it is the default but for some words, those words. Only they need to be saved.
    over_default: Dictionary | None = None

    @staticmethod
    def default() -> "Pronouncer":
        """American English, from CMU's dictionary."""
        return Pronouncer.for_language("en")

    @staticmethod
    def for_language(code: str) -> "Pronouncer":
        """The pronouncer of a language, in ARPAbet. Its first use trains it, into the cache.

        Args:
            code: An ISO 639 code, such as en, fr or es-MX. The region is ignored.

        Raises:
            OnomaError: no lexicon of the language is installed. The message says what to do.
        """
        return _installed(load_language(code).code)

    @staticmethod
    def from_lexicon(path: Path, language: str = "en") -> "Pronouncer":
        """The best pronouncer for a recogniser that has this lexicon.

        A lexicon of letters or word pieces gives the language's own. An English one in CMU's
        phones is laid over the default. One in any other phone set trains a G2P model, once.
        """
        lexicon, language = read_lexicon(path), load_language(language).code
        if lexicon.is_spelt:
            return Pronouncer.for_language(language)
        if language == "en" and all(map(is_arpabet, lexicon.phones)):
            default = Pronouncer.default()
            if set(lexicon.phones) <= set(default.phones):
                return default.with_lexicon(lexicon)
        return _cached(path, language, lambda: lexicon)

    @staticmethod
    def train(lexicon: Lexicon, language: str = "en") -> "Pronouncer":
        if lexicon.is_spelt:
            raise InputError(lexicon.path, "holds letters or word pieces, not phones")
        words, phones = lexicon.words, lexicon.pronunciations
        dictionary = Dictionary.from_entries(words, phones, lexicon.probability)
        teaches = np.array([len(word) <= LONGEST_NAME and LETTER not in word for word in words])
        teaches &= phones.lengths <= 2 * np.array([len(word) for word in words])
        if not teaches.any():
            raise InputError(lexicon.path, "every word has more than two phones a letter")
        taught = np.flatnonzero(teaches)[:: -(-teaches.sum() // _MOST_G2P_ENTRIES)]
        g2p = G2p.train([words[entry] for entry in taught], phones.take(taught))
        return Pronouncer(lexicon.phones, dictionary, g2p, language)

    def with_lexicon(self, lexicon: Lexicon) -> "Pronouncer":
        """Say the lexicon's words as it does. It must be in this pronouncer's phone set."""
        phones = lexicon.in_phone_set(self.phones)
        return self._with(Dictionary.from_entries(lexicon.words, phones, lexicon.probability))

    def _with(self, added: Dictionary) -> "Pronouncer":
        own = self.over_default and self.over_default.overridden_by(added)
        return replace(self, dictionary=self.dictionary.overridden_by(added), over_default=own)

    def _numbered_as(self, phones: tuple[str, ...]) -> "Pronouncer":
        """The same pronouncer, in which these phones have the first ids."""
        phones += tuple(phone for phone in self.phones if phone not in phones)
        if phones == self.phones:
            return self
        ids = np.array([*map(phones.index, self.phones), NO_PHONE], np.int32)
        said = replace(self.dictionary.phones, values=ids[self.dictionary.phones.values])
        dictionary = replace(self.dictionary, phones=said)
        g2p = replace(self.g2p, sounds=ids[self.g2p.sounds])
        return replace(self, phones=phones, dictionary=dictionary, g2p=g2p)

    @cached_property
    def _phone_index(self) -> dict[str, int]:
        return {phone: index for index, phone in enumerate(self.phones)}

    def written_phones(self, lexicon: Lexicon) -> dict[int, str]:
        """By id, each of its phones that a lexicon has, as that lexicon writes it."""
        if lexicon.is_spelt:
            return {}
        ids = self.phone_ids(lexicon.phones).tolist()
        return dict(zip(ids, lexicon.written_phones, strict=True))

    def phone_ids(self, phones: Sequence[str]) -> Ints:
        """Return the phone ids of a pronunciation as a user writes it.

        Args:
            phones: the pronunciation, split at its spaces: phones of this pronouncer, IPA, or a
                respelling such as nah-VAHL-nee.

        Raises:
            OnomaError: it is none of these.
        """
        written = " ".join(phones)
        units = written.strip("/[]").split()
        ids = self._ids(units)
        is_ipa = written.startswith(("/", "[")) or bool(IPA_SIGN.search(written))
        # If a third of the units are phones, the rest are taken for typing errors.
        if -1 in ids and (is_ipa or 3 * ids.count(-1) > 2 * len(ids) or len(ids) < 3):
            units = [phone for word in units for phone in self._read_notation(word, is_ipa)]
            ids = self._ids(units)
        if -1 in ids or not ids:
            unknown = units[ids.index(-1)] if ids else written
            raise OnomaError(f"{unknown!r} is not one of the phones {' '.join(self.phones)}")
        return np.array(ids, np.int32)

    def _ids(self, phones: Sequence[str]) -> list[int]:
        index = self._phone_index
        return [index.get(phone, index.get(plain_arpabet(phone), -1)) for phone in phones]

    def _read_notation(self, word: str, is_ipa: bool) -> list[str]:
        """The phones of a word of IPA or of a respelling. What cannot be read stays as it is."""
        if is_ipa and word == word.lower():  # a respelling may have a schwa, but IPA has no capital
            return ipa_phones(word)
        has_key = self.language == "en" and all(map(is_arpabet, self.phones))
        phones = []
        for syllable in re.findall(r"[^-·‧.'’]+", word):
            if not (said := has_key and syllable_phones(syllable)):
                is_word = syllable.isalpha() and re.search("[aeiouy]", fold(syllable))
                guessed = self.pronounce([lower(syllable)] if is_word else [], 1).phones.values
                said = [self.phones[each] for each in guessed] or [syllable]
            phones += said
        return [phone for phone, _ in groupby(phones)]

    def knows(self, words: Sequence[str]) -> Bools:
        """Whether the dictionary has each word, with or without its accents."""
        plain = self.dictionary.holds([fold(word) for word in words])
        return plain | self.dictionary.holds([lower(word) for word in words])

    def spelling_log_probs(self, words: Sequence[str]) -> Floats:
        """Return the G2P model's natural log probability of each word or phrase, shape [N]."""
        phrases = [lower(word[:LONGEST_NAME]).split() for word in words]
        scores = self.g2p.log_probs([self._spell(part) for phrase in phrases for part in phrase])
        owner = np.repeat(np.arange(len(words)), np.array(list(map(len, phrases)), int))
        return np.bincount(owner, scores, len(words)).astype(np.float32)

    def _spell(self, word: str) -> str:
        """The word in letters that the G2P model knows, as far as dropping accents does that."""
        return word if self.g2p.alphabet.issuperset(word) else fold(word)

    def pronounce(self, words: Sequence[str], count: int) -> Pronunciations:
        """Up to `count` pronunciations of each word or phrase; none where it cannot be read.

        Case matters: WHO may be said letter by letter, and who may not.
        """
        if len(words) <= _BATCH:
            return self._pronounce_batch(words, count)
        # Neighbours that end alike share G2P's search, and often a surname.
        order, batches = sorted(range(len(words)), key=lambda each: words[each][::-1]), []
        for start in tqdm(range(0, len(words), _BATCH), "pronouncing", disable=None, leave=False):
            own = order[start : start + _BATCH]
            batches.append((self._pronounce_batch([words[n] for n in own], count), np.array(own)))
        return Pronunciations.merge(batches)

    def _pronounce_batch(self, words: Sequence[str], count: int) -> Pronunciations:
        # A known word in lower case is a recogniser's own, and needs no other reading.
        plain = self.dictionary.holds(words)
        for index in np.flatnonzero(~plain).tolist():
            plain[index] = len(words[index]) <= LONGEST_NAME and is_plain(words[index])
        simple = self._pronounce_parts([word.lower() for word in compress(words, plain)], count)
        results = [(simple, np.flatnonzero(plain))]
        if not plain.all():
            compound = self._pronounce_readings(list(compress(words, ~plain)), count)
            results.append((compound, np.flatnonzero(~plain)))
        return Pronunciations.merge(results)

    def _pronounce_readings(self, words: Sequence[str], count: int) -> Pronunciations:
        whole = self.dictionary.holds([lower(word) for word in words])
        index: dict[str, int] = {}
        parts, sizes, owners, weights = [], [], [], []
        for owner, word in enumerate(words):
            for reading, weight in self._readings(word, whole[owner]):
                parts += [index.setdefault(part, len(index)) for part in reading]
                sizes.append(len(reading))
                owners.append(owner)
                weights.append(weight)
        return join_parts(
            self._pronounce_parts(list(index), count),
            len(index),
            Ragged(np.array(parts, np.int32), offsets_of(sizes)),
            np.array(owners, np.int32),
            np.array(weights, np.float64),
            count,
        )

    def _readings(self, word: str, is_known: bool) -> list[Reading]:
        if len(word) > LONGEST_NAME:
            return []
        if is_known and not word.isalpha():
            return [((lower(word),), 1.0)]
        if word.isalpha():
            return read_aloud(word, self.language, lambda _: is_known)
        return read_aloud(word, self.language, lambda part: self.dictionary.holds([part])[0])

    def _pronounce_parts(self, parts: list[str], count: int) -> Pronunciations:
        """Pronounce single words in lower case."""
        known = self.dictionary.holds(parts)
        letter_names = load_language(self.language).letter_names
        for index in np.flatnonzero(~known).tolist():
            word = parts[index].removesuffix(LETTER)
            parts[index] = self._spell(
                word if word == parts[index] else letter_names.get(word, word)
            )
        listed = self.dictionary.look_up(parts, count)
        unlisted = np.bincount(listed.word, minlength=len(parts)) == 0
        guessed = self.g2p.pronounce(list(compress(parts, unlisted)), count)
        return Pronunciations.merge(
            [(listed, np.arange(len(parts))), (guessed, np.flatnonzero(unlisted))]
        )

    def save(self, directory: Path) -> None:
        """Of the default, which every install has, only the phones are saved."""
        (self.over_default or self.dictionary).save(directory / "dictionary")
        if self.over_default is None:
            self.g2p.save(directory / "g2p")
        header = {"language": self.language, "phones": self.phones}
        version = _WHOLE if self.over_default is None else _OVER_DEFAULT
        (directory / _HEADER).write_text(versioned_json(header, version), encoding="utf-8")

    @staticmethod
    def load(directory: Path) -> "Pronouncer":
        """Phones keep the ids that they were saved with, even if the default has changed since."""
        with read_versioned(directory / _HEADER, _OVER_DEFAULT) as header:
            phones, language = tuple(header["phones"]), header["language"]
        dictionary = Dictionary.load(directory / "dictionary")
        if header["format_version"] == _OVER_DEFAULT:
            return Pronouncer.default()._numbered_as(phones)._with(dictionary)
        return Pronouncer(phones, dictionary, G2p.load(directory / "g2p"), language)


@cache
def _installed(language: str) -> Pronouncer:
    mapping = "" if language == "en" else repr(ARPABET_OF_IPA)
    path = installed_lexicon_path(language)
    pronouncer = _cached(path, language, lambda: read_installed_lexicon(language), mapping)
    # Other languages come from extras, which the machine that opens a model may lack.
    return replace(pronouncer, over_default=Dictionary.empty() if language == "en" else None)


def _cached(path: Path, language: str, read: Callable[[], Lexicon], salt: str = "") -> Pronouncer:
    """The pronouncer of the lexicon at `path`."""

    def train() -> Pronouncer:
        logger.info("Training a G2P model on %s", path)
        return Pronouncer.train(read(), language)

    digest = hashlib.sha256(path.read_bytes() + (language + salt).encode()).hexdigest()[:16]
    return cached(f"pronouncer-{_WHOLE}-{digest}", Pronouncer.load, train)
