"""Making up transition ids for words that have times but no phone alignment."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from onoma_kws.errors import InputError
from onoma_kws.formats.fields import read_rows
from onoma_kws.formats.kaldi.transitions import read_transitions
from onoma_kws.formats.symbols import read_symbols

_SILENCE = "<eps>"


class EvenAligner:
    """Shares a word's frames evenly among the HMM states of its phones, as `align-equal` does.

    Args:
        model: such as final.mdl.
        lang_dir: with phones.txt and phones/align_lexicon.txt.
        guess: gives a new word's phones, without marks of position; none if it cannot.
    """

    def __init__(self, model: Path, lang_dir: Path, guess: Callable[[str], Sequence[str]]) -> None:
        self._model, self._guess = model, guess
        self._lexicon_path = path = lang_dir / "phones" / "align_lexicon.txt"
        self._ids = {name: id for id, name in enumerate(read_symbols(lang_dir / "phones.txt"))}
        self._entries: dict[str, list[list[str]]] = defaultdict(list)
        for _, fields in read_rows(path):
            if fields[2:]:
                self._entries[fields[0]].append(fields[2:])
        if _SILENCE not in self._entries:
            raise InputError(path, f"has no entry for optional silence, {_SILENCE}")
        self.added: dict[str, list[str]] = {}  # the phones of the words that the lexicon lacks

    def transitions(self, word: str, frames: int) -> list[int]:
        """One id a frame. Where the frames are too few, states and then phones are skipped."""
        if word not in self._entries:
            self._entries[word] = [self.added.setdefault(word, self._pronounce(word))]
        options = [list(map(self._states, entry)) for entry in self._entries[word]]
        phones = min(options, key=lambda each: max(sum(map(len, each)), frames))
        if frames < len(phones):
            phones = _spread(phones, frames)
        if frames < sum(map(len, phones)):
            phones = list(map(_spread, phones, _shares(frames, len(phones))))
        states = [state for phone in phones for state in phone]
        stays = iter(_shares(frames - len(states), sum(loop > 0 for _, loop in states)))
        # Kaldi puts a state's self-loops after the transition that leaves it.
        return [id for step, loop in states for id in [step, *[loop] * (loop and next(stays))]]

    def _pronounce(self, word: str) -> list[str]:
        phones = list(self._guess(word))
        marks = ["_S"] if len(phones) == 1 else ["_B", *["_I"] * (len(phones) - 2), "_E"]
        marked = [
            phone + mark if phone + mark in self._ids else phone
            for phone, mark in zip(phones, marks, strict=False)
        ]
        if marked and self._ids.keys() >= set(marked):
            return marked
        # As Kaldi does for <unk>, one phone stands for the whole word.
        return min((each[0] for key, each in self._entries.items() if key != _SILENCE), key=len)

    def _states(self, phone: str) -> list[tuple[int, int]]:
        if states := self._paths.get(self._ids.get(phone, 0)):
            return states
        raise InputError(self._model, f"does not fit {self._lexicon_path}: it has no phone {phone}")

    @cached_property
    def _paths(self) -> dict[int, list[tuple[int, int]]]:
        """By phone, for each state from left to right: the step on, and the self-loop."""
        table = read_transitions(self._model)
        rows = np.column_stack([table.phone, table.source, table.target])
        ids = {tuple(row): id for id, row in reversed(list(enumerate(rows.tolist()))) if id}
        paths = defaultdict(list)
        for phone, source, target in sorted(ids):
            if target == source + 1:
                paths[phone].append(
                    (ids[phone, source, target], ids.get((phone, source, source), 0))
                )
        return paths


def _spread(items: list, count: int) -> list:
    """At most `count` of the items, evenly apart, the last always among them."""
    places = np.linspace(len(items) - 1, 0, min(count, len(items))).round().astype(int)
    return [items[place] for place in places[::-1]]


def _shares(total: int, parts: int) -> list[int]:
    return [(total + part) // parts for part in range(parts)]
