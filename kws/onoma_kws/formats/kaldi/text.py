"""The lines of a text lattice, in which the weights may be left out.

CompactLattice:  source target word graph,acoustic,id_id_id    state graph,acoustic,id_id_id
Lattice:         source target id word graph,acoustic          state graph,acoustic
"""

import numpy as np

from onoma_kws.formats.kaldi.lattice import KaldiLattice
from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.runtime.kernels import kernel

_SPACE, _NEW_LINE, _COMMA, _JOIN, _POINT, _MINUS, _PLUS, _ZERO, _E, _I = b" \n,_.-+0ei"
_LOWER_CASE = 32  # the bit that a capital lacks
_BAD = -1


def parse_text(text: bytes) -> KaldiLattice:
    """Parse lines that each end with a line break. A malformed one raises ValueError."""
    bad, is_compact, columns, transitions = _parse_lines(np.frombuffer(text, np.uint8))
    if bad >= 0:
        line = text[bad:].partition(b"\n")[0][:50].decode("utf-8", "replace")
        raise ValueError(f"the line {line!r} is malformed or cut short")
    ends, is_final = columns[:2], columns[1] < 0
    count = int(ends.max(initial=-1)) + 1
    if count > 2 * ends.size:  # states may have any numbers
        ends[1, is_final] = ends[0, is_final]
        used, dense = np.unique(ends.ravel(), return_inverse=True)
        ends[:], count = dense.reshape(2, -1), len(used)
    ends[1, is_final] = count
    start = int(ends[0, 0]) if count else 0
    return KaldiLattice.from_columns(start, count + 1, is_compact, columns, transitions)


@kernel
def _parse_lines(text: Ints) -> tuple[int, bool, Ints, Ints]:
    """Where the first bad line begins, or -1; and the lattice, a final state's target being -1."""
    lines = 0
    for byte in text:
        lines += byte == _NEW_LINE
    rows, transitions = np.empty((lines, 7), np.int32), np.empty(len(text) // 2 + 1, np.int32)
    costs, numbers = rows.view(np.float32), np.empty(4, np.int64)
    at = arc = used = 0
    is_compact = True
    for _ in range(lines):
        begin, count, first = at, 0, used
        at = _skip_spaces(text, at)
        while count < 4:  # the whole numbers that stand before the weight
            value, after = _whole_number(text, at)
            if value == _BAD or text[after] > _SPACE:
                break
            numbers[count], count, at = value, count + 1, _skip_spaces(text, after)
        if count == 0 and text[at] == _NEW_LINE:
            at += 1
            continue
        at, used = _weight(text, at, costs[arc], transitions, used)
        if at == _BAD or count == 0 or count == 2 or (count == 4 and used > first):
            return begin, is_compact, rows, transitions
        if count == 4 and numbers[2] != 0:
            transitions[used], used = numbers[2], used + 1
        is_compact = is_compact and count != 4
        rows[arc, 0], rows[arc, 1] = numbers[0], numbers[1] if count > 1 else -1
        rows[arc, 2] = numbers[count - 1] if count > 1 else 0
        rows[arc, 3], rows[arc, 4] = first, used - first
        arc += costs[arc, 5] != np.inf
    columns = np.empty((7, arc), np.int32)
    for column in range(7):
        for row in range(arc):
            columns[column, row] = rows[row, column]
    return -1, is_compact, columns, transitions[:used]


@kernel(_nrt=False)  # counting references to the arrays would take a third of the time
def _weight(text: Ints, at: int, row: Floats, transitions: Ints, used: int) -> tuple[int, int]:
    """Read the rest of a line; return where the next begins, and how many transitions are used."""
    row[5] = row[6] = 0
    if text[at] != _NEW_LINE:
        row[5], at = _real_number(text, at)
        if at == _BAD or text[at] != _COMMA:
            return _BAD, used
        row[6], at = _real_number(text, at + 1)
        if at == _BAD:
            return _BAD, used
        separator = _COMMA
        while text[at] == separator:
            value, at = _whole_number(text, at + 1)
            if value != _BAD:
                transitions[used], used = value, used + 1
            elif separator == _JOIN or text[at] > _SPACE:
                return _BAD, used
            separator = _JOIN
        at = _skip_spaces(text, at)
    return at + 1 if text[at] == _NEW_LINE else _BAD, used


@kernel(inline="always")
def _skip_spaces(text: Ints, at: int) -> int:
    while text[at] <= _SPACE and text[at] != _NEW_LINE:
        at += 1
    return at


@kernel(inline="always")
def _whole_number(text: Ints, begin: int) -> tuple[int, int]:
    value, at = 0, begin
    while _ZERO <= text[np.uint64(at)] <= _ZERO + 9:  # an unsigned index needs no test of its sign
        value, at = 10 * value + text[np.uint64(at)] - _ZERO, at + 1
    return value if 0 < at - begin <= 9 else _BAD, at


@kernel(_nrt=False)
def _real_number(text: Ints, at: int) -> tuple[float, int]:
    sign = -1.0 if text[at] == _MINUS else 1.0
    at += text[at] == _MINUS or text[at] == _PLUS
    if text[at] | _LOWER_CASE == _I:  # inf or Infinity
        while text[at] > _COMMA:
            at += 1
        return sign * np.inf, at
    value, digits, point = 0.0, 0, -1
    while _ZERO <= text[at] <= _ZERO + 9 or (text[at] == _POINT and point < 0):
        if text[at] == _POINT:
            point = digits
        else:
            value, digits = 10 * value + (text[at] - _ZERO), digits + 1
        at += 1
    exponent = 0 if point < 0 else point - digits
    if text[at] | _LOWER_CASE == _E:
        is_negative = text[at + 1] == _MINUS
        power, at = _whole_number(text, at + 1 + (is_negative or text[at + 1] == _PLUS))
        digits *= power != _BAD
        exponent += -power if is_negative else power
    return sign * value * 10.0 ** float(exponent), at if digits else _BAD
