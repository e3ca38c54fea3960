"""Pronunciations for any written name: from a dictionary where it has them, else by G2P."""

import hashlib
import importlib.util
import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path
from tqdm import tqdm

from onoma_kws.arrays import Bools, Floats, Ints, Ragged, offsets_of
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.files import atomic_directory
from onoma_kws.pronounce.dictionary import Dictionary
from onoma_kws.pronounce.g2p import G2p
from onoma_kws.pronounce.lexicon import Lexicon, is_arpabet, plain_arpabet, read_lexicon
from onoma_kws.pronounce.phrases import join_parts
from onoma_kws.pronounce.readings import LETTER, Reading, is_plain, read_aloud
from onoma_kws.pronounce.record import Pronunciations
from onoma_kws.spelling import fold, lower

FORMAT_VERSION = 1
LONGEST_NAME = 200  # characters
_HEADER = "pronouncer.json"
_BATCH = 50_000

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Pronouncer:
    phones: tuple[str, ...]  # by id
    dictionary: Dictionary
    g2p: G2p
    language: str  # in which numbers are read

    @staticmethod
    def default() -> "Pronouncer":
        """American English, from CMU's dictionary. The first call trains it, into the cache."""
        path = cmu_dictionary_path()
        return _cached(path, "en", lambda: read_lexicon(path))

    @staticmethod
    def from_lexicon(path: Path, language: str = "en") -> "Pronouncer":
        """The best pronouncer for a recogniser that has this lexicon.

        A lexicon of letters or word pieces gives the default. One in CMU's phones is laid over the
        default. One in any other phone set trains a G2P model of its own, once.
        """
        lexicon = read_lexicon(path)
        if lexicon.is_spelt:
            return Pronouncer.default()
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
        g2p = G2p.train(list(compress(words, teaches)), phones.take(np.flatnonzero(teaches)))
        return Pronouncer(lexicon.phones, dictionary, g2p, language)

    def with_lexicon(self, lexicon: Lexicon) -> "Pronouncer":
        """Say the lexicon's words as it does. It must be in this pronouncer's phone set."""
        phones = lexicon.in_phone_set(self.phones)
        added = Dictionary.from_entries(lexicon.words, phones, lexicon.probability)
        return replace(self, dictionary=self.dictionary.overridden_by(added))

    @cached_property
    def _phone_index(self) -> dict[str, int]:
        return {phone: index for index, phone in enumerate(self.phones)}

    def phone_ids(self, phones: Sequence[str]) -> Ints:
        """The ids of phones as a user writes them. An unknown phone raises OnomaError."""
        index = self._phone_index
        ids = [index.get(phone, index.get(plain_arpabet(phone), -1)) for phone in phones]
        if -1 in ids:
            raise OnomaError(
                f"{phones[ids.index(-1)]!r} is not one of the phones {' '.join(self.phones)}"
            )
        return np.array(ids, np.int32)

    def knows(self, words: Sequence[str]) -> Bools:
        """Whether the dictionary has each word, with or without its accents."""
        plain = self.dictionary.holds([fold(word) for word in words])
        return plain | self.dictionary.holds([lower(word) for word in words])

    def spelling_log_probs(self, words: Sequence[str]) -> Floats:
        """How like a real word each spelling is: a natural log, summed over a phrase's words."""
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
        starts = range(0, max(len(words), 1), _BATCH)
        quiet = None if len(starts) > 2 else True
        batches = [
            (self._pronounce_batch(words[start : start + _BATCH], count), start + np.arange(_BATCH))
            for start in tqdm(starts, "pronouncing", disable=quiet, leave=False)
        ]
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
        for index in np.flatnonzero(~known).tolist():
            parts[index] = self._spell(parts[index].removesuffix(LETTER))
        listed = self.dictionary.look_up(parts, count)
        unlisted = np.bincount(listed.word, minlength=len(parts)) == 0
        guessed = self.g2p.pronounce(list(compress(parts, unlisted)), count)
        return Pronunciations.merge(
            [(listed, np.arange(len(parts))), (guessed, np.flatnonzero(unlisted))]
        )

    def save(self, directory: Path) -> None:
        self.dictionary.save(directory / "dictionary")
        self.g2p.save(directory / "g2p")
        header = {
            "format_version": FORMAT_VERSION,
            "language": self.language,
            "phones": self.phones,
        }
        (directory / _HEADER).write_text(json.dumps(header), encoding="utf-8")

    @staticmethod
    def load(directory: Path) -> "Pronouncer":
        path = directory / _HEADER
        try:
            header = json.loads(path.read_text(encoding="utf-8"))
            version, phones = header["format_version"], tuple(header["phones"])
            language = header["language"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(path, f"missing or damaged ({error})") from error
        if version != FORMAT_VERSION:
            raise InputError(path, f"format version {version} needs a newer onoma")
        dictionary, g2p = Dictionary.load(directory / "dictionary"), G2p.load(directory / "g2p")
        return Pronouncer(phones, dictionary, g2p, language)


def cmu_dictionary_path() -> Path:
    """CMU's dictionary, as pocketsphinx ships it. The package itself is never imported."""
    spec = importlib.util.find_spec("pocketsphinx")
    if spec is None or spec.origin is None:
        raise OnomaError("CMU's dictionary comes with pocketsphinx: pip install pocketsphinx")
    return Path(spec.origin).parent / "model" / "en-us" / "cmudict-en-us.dict"


def _cached(path: Path, language: str, read: Callable[[], Lexicon]) -> Pronouncer:
    digest = hashlib.sha256(path.read_bytes() + language.encode()).hexdigest()[:16]
    directory = user_cache_path("onoma") / f"pronouncer-{FORMAT_VERSION}-{digest}"
    if not directory.exists():
        directory.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{directory}.lock"):
            if not directory.exists():
                logger.info("Training a G2P model on %s, once, into %s", path.name, directory)
                with atomic_directory(directory) as partial:
                    Pronouncer.train(read(), language).save(partial)
    return Pronouncer.load(directory)
