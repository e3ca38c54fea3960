"""One Lattice or CompactLattice, binary or text. Malformed input raises ValueError."""

import re
import struct

import numpy as np
from numba import njit

from onoma_kws.arrays import Ints
from onoma_kws.formats.binary import Window
from onoma_kws.formats.kaldi.record import KaldiLattice

FST_MAGIC = b"\xd6\xfd\xb2\x7e"
FST_HEADER = struct.Struct("<iiQqqq")  # version, flags, properties, start, states, arcs
COMPACT_ARCS, _PLAIN_ARCS = b"compactlattice44", b"lattice4"
_INFINITY = 0x7F800000  # as the bits of a float32
_NEEDS_MORE, _MALFORMED = -1, -2
_BLANK_LINE = re.compile(rb"\n[ \t\r]*\n")


def parse_lattice(window: Window) -> KaldiLattice:
    """Parse the lattice that follows a key."""
    if window.peek(2) == b"\0B":
        window.take(2)
    head = window.peek(4)
    if head[:1].isspace():
        return _parse_text(window)
    if head == FST_MAGIC:
        return _parse_binary(window)
    if FST_MAGIC.startswith(head):
        raise EOFError
    raise ValueError("not a Kaldi lattice")


def _parse_binary(window: Window) -> KaldiLattice:
    window.take(len(FST_MAGIC))
    fst_type, arc_type = _take_string(window), _take_string(window)
    if fst_type != b"vector" or arc_type not in (COMPACT_ARCS, _PLAIN_ARCS):
        kind = arc_type.decode("ascii", "replace")
        raise ValueError(f"an FST with {kind!r} arcs, and not a single-precision Kaldi lattice")
    _, flags, _, start, count, _ = FST_HEADER.unpack(window.take(FST_HEADER.size))
    if flags & 3 or not -1 <= start < count < 2**30:
        raise ValueError("its header is damaged")
    is_compact = arc_type == COMPACT_ARCS
    while True:
        values = np.frombuffer(window.data, "<i4", (len(window.data) - window.at) // 4, window.at)
        used, columns = _parse_states(values, count, is_compact)
        if used == _MALFORMED:
            raise ValueError("an arc is damaged")
        if used != _NEEDS_MORE:
            break
        if not window.widen():
            raise EOFError
    window.at += 4 * used
    graph, acoustic = columns[5:].view(np.float32)
    start = count if start < 0 else start
    return KaldiLattice(
        start, count + 1, is_compact, *columns[:5], graph, acoustic, values[:used].copy()
    )  # type: ignore[call-arg]


def _take_string(window: Window) -> bytes:
    (length,) = struct.unpack("<I", window.take(4))
    if length > 64:
        raise ValueError("its header is damaged")
    return window.take(length)


@njit(cache=True)
def _parse_states(values: Ints, num_states: int, is_compact: bool) -> tuple[int, Ints]:
    """The number of values used, and a row for each of `KaldiLattice`'s columns."""
    columns = np.empty((7, 0), np.int32)
    for filling in (False, True):  # the first pass only counts
        at = arc = 0
        for state in range(num_states):
            remaining, is_final = 1, True
            while remaining > 0:
                if at + 4 > len(values):
                    return _NEEDS_MORE, columns
                weight = at if is_final else at + 2
                word = 0 if is_final else values[at + 1]
                first, length, at = at, int(not is_final and values[at] != 0), weight + 2
                if is_compact:
                    if at >= len(values):
                        return _NEEDS_MORE, columns
                    first, length = at + 1, values[at]
                    at = first + length
                if length < 0 or word < 0:
                    return _MALFORMED, columns
                if at + 1 + is_final > len(values):
                    return _NEEDS_MORE, columns
                target = num_states if is_final else values[at]
                if is_final and (values[at] < 0 or values[at + 1] != 0):
                    return _MALFORMED, columns
                if not is_final and not 0 <= target < num_states:
                    return _MALFORMED, columns
                if values[weight] != _INFINITY:
                    if filling:
                        columns[0, arc], columns[1, arc], columns[2, arc] = state, target, word
                        columns[3, arc], columns[4, arc] = first, length
                        columns[5, arc], columns[6, arc] = values[weight], values[weight + 1]
                    arc += 1
                remaining = values[at] if is_final else remaining - 1
                at, is_final = at + 1 + is_final, False
        if not filling:
            columns = np.empty((7, arc), np.int32)
    return at, columns


def _parse_text(window: Window) -> KaldiLattice:
    while not (blank := _BLANK_LINE.search(window.data, window.at)) and window.widen():
        pass
    text = window.data[window.at : blank.end() if blank else None]
    window.at += len(text)
    rows = [fields for line in text.split(b"\n") if (fields := line.split())]
    raw = _from_rows(rows)
    # Hand-written files often lack the closing blank line, but they do end with a final state.
    if not blank and not (rows and len(rows[-1]) <= 2 and text.endswith(b"\n")):
        raise EOFError
    return raw


def _from_rows(rows: list[list[bytes]]) -> KaldiLattice:
    is_compact = not any(len(row) == 5 or (len(row) == 4 and b"," not in row[3]) for row in rows)
    weight_column = 3 if is_compact else 4
    states: dict[int, int] = {}
    arcs, costs, strings = [], [], []
    for row in rows:
        try:
            is_final = len(row) <= 2
            weights = row[1:] if is_final else row[weight_column:]
            graph, acoustic, *string = weights[0].split(b",") if weights else (b"0", b"0")
            if len(weights) > 1 or len(string) > 1:
                raise ValueError
            source = states.setdefault(int(row[0]), len(states))
            target = -1 if is_final else states.setdefault(int(row[1]), len(states))
            frames = string[0] if string else b""
            if not (is_compact or is_final or row[2] == b"0"):
                frames = row[2]
            word = 0 if is_final else int(row[weight_column - 1])
            if not 0 <= word < 2**31:
                raise ValueError
            arcs.append((source, target, word, frames.count(b"_") + 1 if frames else 0))
            costs.append((float(graph), float(acoustic)))
            strings.append(frames)
        except (ValueError, IndexError):
            line = b" ".join(row)[:50].decode("utf-8", "replace")
            raise ValueError(f"the line {line!r} is malformed or cut short") from None
    source, target, word, length = np.array(arcs, np.int32).reshape(-1, 4).T.copy()
    target[target < 0] = len(states)
    with np.errstate(over="ignore"):
        graph, acoustic = np.array(costs, np.float32).reshape(-1, 2).T.copy()
    transitions = _parse_ids(np.frombuffer(b"_".join(filter(None, strings)), np.uint8))
    if len(transitions) != length.sum():
        raise ValueError("its transition ids are not all numbers")
    first = (np.cumsum(length) - length).astype(np.int32)
    columns = source, target, word, first, length, graph, acoustic, transitions
    return KaldiLattice(0, len(states) + 1, is_compact, *columns)


@njit(cache=True)
def _parse_ids(text: Ints) -> Ints:
    """The numbers of a text such as 2_1_18, up to the first that is malformed."""
    ids = np.empty(len(text) // 2 + 1, np.int32)
    count = value = digits = 0
    for at in range(len(text) + 1):
        if at < len(text) and 48 <= text[at] <= 57 and digits < 9:
            value, digits = 10 * value + text[at] - 48, digits + 1
        elif digits > 0 and (at == len(text) or text[at] == 95):
            ids[count] = value
            count, value, digits = count + 1, 0, 0
        else:
            break
    return ids[:count]
