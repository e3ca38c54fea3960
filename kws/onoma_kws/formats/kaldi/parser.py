"""One Lattice or CompactLattice, binary or text. Malformed input raises ValueError."""

import re
import struct

import numpy as np

from onoma_kws.formats.binary import Window
from onoma_kws.formats.kaldi.lattice import KaldiLattice
from onoma_kws.formats.kaldi.text import parse_text
from onoma_kws.runtime.arrays import Ints
from onoma_kws.runtime.kernels import kernel

FST_MAGIC = b"\xd6\xfd\xb2\x7e"
FST_HEADER = struct.Struct("<iiQqqq")  # version, flags, properties, start, states, arcs
COMPACT_ARCS, _PLAIN_ARCS = b"compactlattice44", b"lattice4"
_USUAL_START = re.compile(b"(?:\0B)?%b\6\0\0\0vector\20\0\0\0%b" % (FST_MAGIC, COMPACT_ARCS))
_INFINITY = 0x7F800000  # as the bits of a float32
_NEEDS_MORE, _MALFORMED = -1, -2
_SPACE, _NEW_LINE = b" \n"


def parse_lattice(window: Window) -> KaldiLattice:
    """Parse the lattice that follows a key."""
    if usual := _USUAL_START.match(window.data, window.at):  # a short cut past the checks below
        window.at = usual.end()
        return _parse_body(window, is_compact=True)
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
    return _parse_body(window, arc_type == COMPACT_ARCS)


def _parse_body(window: Window, is_compact: bool) -> KaldiLattice:
    _, flags, _, start, count, _ = FST_HEADER.unpack(window.take(FST_HEADER.size))
    if flags & 3 or not -1 <= start < count < 2**30:
        raise ValueError("its header is damaged")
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
    start = count if start < 0 else start
    return KaldiLattice.from_columns(start, count + 1, is_compact, columns, values[:used].copy())


def _take_string(window: Window) -> bytes:
    (length,) = struct.unpack("<I", window.take(4))
    if length > 64:
        raise ValueError("its header is damaged")
    return window.take(length)


@kernel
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
    while True:
        end = _end_of_text(np.frombuffer(window.data, np.uint8), window.at)
        if end >= 0 or not window.widen():
            break
    text = window.take((len(window.data) if end < 0 else end) - window.at)
    # Hand-written files often lack the closing blank line, but they do end with a final state.
    if end < 0 and not (text.endswith(b"\n") and len(text.splitlines()[-1].split()) in (1, 2)):
        raise EOFError
    return parse_text(text)


@kernel
def _end_of_text(data: Ints, begin: int) -> int:
    """The place after the first blank line, or -1."""
    is_blank = False
    for at in range(begin, len(data)):
        if data[at] > _SPACE:
            is_blank = False
        elif data[at] == _NEW_LINE:
            if is_blank:
                return at + 1
            is_blank = True
    return -1
