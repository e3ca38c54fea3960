"""The transition model at the head of every Kaldi acoustic model, GMM or neural."""

import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from onoma_kws.errors import InputError
from onoma_kws.formats.binary import Window, open_window
from onoma_kws.runtime.arrays import Bools, Ints

_MOST_ITEMS = 10_000_000

_Topology = dict[int, list[list[int]]]  # by phone: where the transitions of each HMM state lead


class Transitions(NamedTuple):
    """What each transition id means. Id 0 is unused."""

    phone: Ints
    state: Ints  # Kaldi's transition state, from 1: an HMM state of a phone, with its pdfs
    is_loop: Bools
    is_last: Bools  # leads out of its phone
    source: Ints  # the HMM state in its phone, from 0
    target: Ints


def read_transitions(path: Path) -> Transitions:
    with open_window(path) as window:
        reader = _Binary(window) if window.peek(2) == b"\0B" else _Text(window)
        try:
            reader.expect("<TransitionModel>")
            reader.expect("<Topology>")
            return _number_transitions(reader.topology(), reader)
        except (ValueError, LookupError) as error:
            cause = f"not a Kaldi model such as final.mdl, or a damaged one ({error})"
            raise InputError(path, cause) from error


class _Text:
    def __init__(self, window: Window) -> None:
        self.window = window

    def token(self) -> str:
        while self.window.peek(1).isspace():
            self.window.take(1)
        word = (self.window.peek(64).split() or [b""])[0]
        return self.window.take(len(word) + 1)[:-1].decode("ascii", "replace")

    def expect(self, *tokens: str) -> str:
        found = self.token()
        if found not in tokens:
            raise ValueError(f"expected {tokens[0]}")
        return found

    def integer(self) -> int:
        return int(self.token())

    def topology(self) -> _Topology:
        topology: _Topology = {}
        while self.expect("<TopologyEntry>", "</Topology>") == "<TopologyEntry>":
            self.expect("<ForPhones>")
            states: list[list[int]] = []
            topology |= {int(phone): states for phone in iter(self.token, "</ForPhones>")}
            for token in iter(self.token, "</TopologyEntry>"):
                if token == "<State>":
                    states.append([])
                elif token == "<Transition>":
                    states[-1].append(self.integer())
        return topology


class _Binary(_Text):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        window.take(2)

    def integer(self) -> int:
        size, value = struct.unpack("<bi", self.window.take(5))
        if size != 4 or not -1 <= value <= _MOST_ITEMS:
            raise ValueError("a number is out of range")
        return int(value)

    def _vector(self) -> list[int]:
        return list(np.frombuffer(self.window.take(4 * max(self.integer(), 0)), "<i4").tolist())

    def topology(self) -> _Topology:
        phones, entry_of_phone = self._vector(), self._vector()
        count, pdf_classes = self.integer(), 1
        if count == -1:  # self-loops have pdfs of their own, as in chain models
            count, pdf_classes = self.integer(), 2
        entries = [[self._state(pdf_classes) for _ in range(self.integer())] for _ in range(count)]
        self.expect("</Topology>")
        return {phone: entries[entry_of_phone[phone]] for phone in phones}

    def _state(self, pdf_classes: int) -> list[int]:
        self.window.take(5 * pdf_classes)
        targets = []
        for _ in range(self.integer()):
            targets.append(self.integer())
            self.window.take(min(self.window.take(1)[0], 8))  # its probability, in 4 or 8 bytes
        return targets


def _number_transitions(topology: _Topology, reader: _Text) -> Transitions:
    """Kaldi numbers transitions in the order of its states, and then of the topology."""
    width = 3 if reader.expect("<Triples>", "<Tuples>") == "<Triples>" else 4
    rows = [(0, 0, False, False, 0, 0)]
    for number in range(1, reader.integer() + 1):
        phone, state, *_ = (reader.integer() for _ in range(width))
        states = topology[phone]
        rows += [
            (phone, number, to == state, to == len(states) - 1, state, to) for to in states[state]
        ]
        if len(rows) > _MOST_ITEMS or not 0 < phone <= _MOST_ITEMS:
            raise ValueError("a number is out of range")
    reader.expect("</Triples>", "</Tuples>")
    phones, numbers, is_loop, is_last, *ends = np.array(rows, np.int32).T.copy()
    return Transitions(phones, numbers, is_loop.astype(bool), is_last.astype(bool), *ends)
