"""Entries to add to a Kaldi lexicon."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from onoma.export.speller import Speller
from onoma.names.lists import ListedName
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.pronounce import Pronouncer, read_lexicon

_PRONUNCIATIONS = 3
_BEAM = 2.5  # natural log: a lexicon.txt has no weights, so an unlikely entry would only do harm

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class EntryWriter:
    pronouncer: Pronouncer
    units: dict[int, str]  # each phone as the recogniser's lexicon writes it, if it has it
    words: frozenset[str] = frozenset()  # that lexicon's

    @staticmethod
    def for_lexicon(path: Path | None, default: Pronouncer) -> "EntryWriter":
        if path is None:
            return EntryWriter(default, dict(enumerate(default.phones)))
        lexicon = read_lexicon(path)
        if lexicon.is_spelt:
            raise InputError(path, "holds letters or word pieces; Kaldi entries need phones")
        pronouncer = Pronouncer.from_lexicon(path, default.language)
        return EntryWriter(pronouncer, pronouncer.written_phones(lexicon), frozenset(lexicon.words))

    def lines(self, names: Iterable[ListedName], speller: Speller) -> list[str]:
        """Entries for the words of the names that the recogniser lacks."""
        lines = []
        for name in names:
            words = speller.spoken(name.written)
            for word in words:
                if speller.vocabulary.key(word) in (self.words or speller.vocabulary.words):
                    continue
                said = [*self._given(name)] if len(words) == 1 else []
                said = said or [*self._guessed(word)]
                usable = [phones for phones in said if self.units.keys() >= set(phones)]
                if not usable:
                    logger.warning("%s has no pronunciation in the lexicon's phones", word)
                entry = speller.spell(word)
                lines += [" ".join([entry, *map(self.units.__getitem__, row)]) for row in usable]
        return list(dict.fromkeys(lines))

    def _given(self, name: ListedName) -> Iterator[list[int]]:
        for phones in name.pronunciations:
            with suppress(OnomaError):  # reported when the list was loaded
                yield self.pronouncer.phone_ids(phones).tolist()
        for alias in name.aliases:
            yield from self._guessed(alias)
        if name.aliases and not name.pronunciations:
            yield from self._guessed(name.written)

    def _guessed(self, word: str) -> Iterator[list[int]]:
        said = self.pronouncer.pronounce([word], _PRONUNCIATIONS)
        for row, log_prob in enumerate(said.log_prob):
            if log_prob > said.log_prob[0] - _BEAM:
                yield said.phones[row].tolist()
