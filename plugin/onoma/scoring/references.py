"""Reference transcripts, and which of their words are names."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from onoma.scoring.judging import Reference
from onoma.scoring.numerals import spell_out
from onoma.scoring.transcripts import is_prose, read_text
from onoma.scoring.words import KnownWords, written_parts
from onoma_kws.errors import InputError
from onoma_kws.files import json_records, read_lines
from onoma_kws.formats.manifests import is_manifest, read_supervisions
from onoma_kws.languages.spelling import fold
from onoma_kws.lattice.word_lattice import TimedWord
from onoma_kws.transcripts.files import TranscriptFile
from onoma_kws.transcripts.folders import document_id
from onoma_kws.utterance import Segment

_STRAY_CAPITALS = 0.02  # of the distinct words; mixed case has ten times as many
_LHOTSE = re.compile(r'"(recording_id|supervisions)"\s*:')


@dataclass(frozen=True)
class ReferenceText:
    """A story, a recording or a segment, as its file gives it."""

    id: str
    words: Sequence[str]  # as written
    names: Collection[int] | None = None  # None where the file does not mark them
    title: str = ""
    segment: Segment | None = None

    def with_numerals_spelt(self, language: str) -> "ReferenceText":
        numbered = [TimedWord(word, index, index) for index, word in enumerate(self.words)]
        said = spell_out(numbered, language)
        names = self.names and {n for n, each in enumerate(said) if each.start in self.names}
        return replace(self, words=[each.word for each in said], names=names)


class NameRule:
    """Where names are not marked, a name is a word outside the vocabulary.

    If the references are in mixed case, it must also have a capital.
    """

    def __init__(self, known: KnownWords | None, words: Iterable[str]) -> None:
        self._known = known
        distinct = {part for word in set(words) for part in written_parts(word)}
        capitalised = sum(word.istitle() and word[1:].islower() for word in distinct)
        self._cased = capitalised > _STRAY_CAPITALS * len(distinct)

    def __call__(self, word: str) -> bool:
        if self._known is None or fold(word) in self._known or not any(map(str.isalpha, word)):
            return False
        return not (self._cased and word.islower())

    def reference(self, id: str, texts: Sequence[ReferenceText]) -> Reference:
        """The texts end to end, in scored form."""
        parts = [
            (fold(part), self(part) if text.names is None else index in text.names)
            for text in texts
            for index, word in enumerate(text.words)
            for part in written_parts(word)
        ]
        names = [index for index, (_, is_name) in enumerate(parts) if is_name]
        return Reference(id, [word for word, _ in parts], names, texts[0].title)


def read_references(path: Path, known: KnownWords | None = None) -> list[Reference]:
    """One reference for each story, supervision or line of Kaldi text."""
    texts = read_reference_texts(path)
    rule = NameRule(known, (word for each in texts for word in each.words))
    return [rule.reference(each.id, [each]) for each in texts]


def read_reference_texts(path: Path) -> list[ReferenceText]:
    if not is_manifest(path):
        texts = _read_lines(path)
    elif _LHOTSE.search("".join(line for _, line in islice(read_lines(path), 20))):
        texts = _read_supervisions(path)
    else:
        texts = _read_stories(path)
    for id, count in Counter(each.id for each in texts).items():
        if count > 1:
            raise InputError(path, f"{id} is given {count} times")
    if not any(each.words for each in texts):
        raise InputError(path, "holds no words")
    return texts


def _read_lines(path: Path) -> list[ReferenceText]:
    """Kaldi text, or else plain text or subtitles, which are one document named for the file."""
    file = TranscriptFile.open(path)
    if file.is_subtitles or is_prose(file.source):
        words = [token.text for track in file.tracks() for token in track.tokens]
        return [ReferenceText(document_id(path), words)]
    return [ReferenceText(id, words) for id, words in read_text(path).items()]


def _read_supervisions(path: Path) -> list[ReferenceText]:
    texts = []
    for each in read_supervisions(path):
        if each.text is None:
            raise InputError(path, f"{each.segment.id} has no text")
        texts.append(ReferenceText(each.segment.id, each.text.split(), segment=each.segment))
    return texts


def _read_stories(path: Path) -> list[ReferenceText]:
    texts = []
    for number, row in json_records(path, read_lines(path)):
        try:
            texts.append(_story(row))
        except ValueError as error:
            raise InputError(path, str(error), number) from error
    return texts


def _story(row: Any) -> ReferenceText:
    if not isinstance(row, dict) or "id" not in row or not isinstance(row.get("words"), str):
        raise ValueError('expected an object with "id", and "words" as one string')
    words, names = row["words"].split(), row.get("names")
    if names is not None:
        if not isinstance(names, list) or not all(name in range(len(words)) for name in names):
            raise ValueError(f'"names" must list indexes into the {len(words)} words, from 0')
        names = set(names)
    return ReferenceText(str(row["id"]), words, names, str(row.get("title") or ""))
