"""Reference transcripts, and which of their words are names."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from onoma.scoring.judging import Reference
from onoma.scoring.words import KnownWords, written_parts
from onoma_kws.errors import InputError
from onoma_kws.files import read_lines
from onoma_kws.spelling import fold


@dataclass(frozen=True)
class _Passage:
    id: str
    words: Sequence[str]  # as written
    names: Collection[int] | None = None  # None where the file does not mark them
    title: str = ""


def read_references(path: Path, known: KnownWords | None = None) -> list[Reference]:
    passages = [_story(path, number, json.loads(line)) for number, line in read_lines(path)]
    cased = _is_cased(passages)
    return [_reference(passage, known, cased) for passage in passages]


def _story(path: Path, number: int, row: dict) -> _Passage:
    if "words" not in row:
        raise InputError(path, "no words", number)
    return _Passage(row["id"], row["words"].split(), row.get("names"), row.get("title", ""))


def _is_cased(passages: Sequence[_Passage]) -> bool:
    return any(word.istitle() for each in passages for word in each.words)


def _reference(passage: _Passage, known: KnownWords | None, cased: bool) -> Reference:
    words: list[str] = []
    names = []
    for index, word in enumerate(passage.words):
        for part in written_parts(word):
            if passage.names is not None:
                is_name = index in passage.names
            else:
                is_name = known is not None and fold(part) not in known
                is_name &= not cased or not part.islower()
            if is_name:
                names.append(len(words))
            words.append(fold(part))
    return Reference(passage.id, words, names, passage.title)
