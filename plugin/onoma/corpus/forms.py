"""The distinct written forms of a corpus, and what is known of each."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from onoma.corpus.spoken import MARKS, Normaliser
from onoma.corpus.vocabulary import VocabularyKeys
from onoma_kws.runtime.arrays import Bools, Ints, Ragged

FIRST_WORD = len(MARKS)  # lower form ids are marks
LOWER, CAPITAL, CASELESS = range(3)


@dataclass(frozen=True)
class Batch:
    """The words of some articles; each array has one entry an occurrence."""

    form: Ints
    article: Ints  # from 0 in this batch
    starts_sentence: Bools
    after_opening: Bools
    after_mark: Bools


class Forms:
    """Numbers chunks, written forms, words and pool words in order of first appearance."""

    def __init__(self, language: str, vocabulary: Collection[str]) -> None:
        self.vocabulary = VocabularyKeys(vocabulary)
        self._normaliser = Normaliser(language, self.vocabulary.words)
        self.language = self._normaliser.language
        self._chunk_ids: dict[str, int] = defaultdict(count().__next__)
        self._chunk_forms, self._chunk_offsets = array("i"), array("q", [0])
        self._form_ids = {mark: index for index, mark in enumerate(MARKS)}
        self._columns = array("i", [-1, -1, CASELESS] * FIRST_WORD)
        self.written: list[str] = list(MARKS)
        self.word_ids: dict[str, int] = {}
        self.pool_ids: dict[str, int] = {}
        self._publish()

    def chunk_ids(self, text: str) -> list[int]:
        return list(map(self._chunk_ids.__getitem__, self._normaliser.chunks(text)))

    def expand(self, rows: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
        """The form ids of rows of chunk ids, end to end, and the row of each."""
        for chunk in islice(self._chunk_ids, len(self._chunk_offsets) - 1, None):
            self._chunk_forms.extend(map(self._form_id, self._normaliser.tokens(chunk)))
            self._chunk_offsets.append(len(self._chunk_forms))
        self._publish()
        chunks = Ragged.from_rows(rows)
        table = Ragged(np.array(self._chunk_forms), np.array(self._chunk_offsets))
        tokens = table.take(chunks.values)
        lengths = np.diff(tokens.offsets[chunks.offsets])
        return tokens.values, np.repeat(np.arange(len(rows)), lengths)

    def _publish(self) -> None:
        """By form id: its word, its pool word (-1 for none) and its case."""
        self.word, self.pool_word, self.case = np.array(self._columns).reshape(-1, 3).T.copy()

    def _form_id(self, written: str) -> int:
        form = self._form_ids.setdefault(written, len(self.written))
        if form == len(self.written):
            self.written.append(written)
            self._columns.extend(self._describe(written))
        return form

    def _describe(self, written: str) -> tuple[int, int, int]:
        word = self.vocabulary.key(written)
        stem, pool_word = self.language.stem(word), -1
        if word not in self.vocabulary.words and stem not in self.vocabulary.words:
            self.word_ids.setdefault(stem, len(self.word_ids))
            pool_word = self.pool_ids.setdefault(stem, len(self.pool_ids))
        case = LOWER if written.islower() else CASELESS if written == written.lower() else CAPITAL
        return self.word_ids.setdefault(word, len(self.word_ids)), pool_word, case
