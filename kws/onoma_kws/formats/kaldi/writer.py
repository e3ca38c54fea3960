"""Archives of word-aligned CompactLattices for Kaldi's programs."""

import json
import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from xopen import xopen

from onoma_kws.files import atomic_path, atomic_text
from onoma_kws.formats.kaldi.equal_alignment import EvenAligner
from onoma_kws.formats.kaldi.lattice import PLACEHOLDER
from onoma_kws.formats.kaldi.parser import COMPACT_ARCS, FST_HEADER, FST_MAGIC
from onoma_kws.formats.kaldi.system import DEFAULT_FRAME_SHIFT, lexicon_sidecar, sidecars
from onoma_kws.formats.pauses import with_pause_arcs
from onoma_kws.formats.symbols import write_symbols
from onoma_kws.lattice.symbol_table import SymbolTable
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.runtime.arrays import Ints, offsets_of

_VERSION, _EXPANDED_AND_MUTABLE = 2, 3
_STATE_VALUES, _ARC_VALUES = 5, 6


def write_kaldi(
    path: Path,
    lattices: Iterable[tuple[str, Lattice]],
    words: Sequence[str] = ("<eps>",),
    frame_shift: float = DEFAULT_FRAME_SHIFT,
    binary: bool = True,
    aligner: EvenAligner | None = None,
) -> None:
    """Write the archive, and beside it its words and the settings that it cannot hold.

    The given words keep their ids, and new ones follow. Scores are unscaled. With an `aligner`, the
    frames have its model's transition ids, and the new words' phones are written too. Without, each
    has a placeholder, which serves the programs that take no acoustic model.
    """
    table, settings = SymbolTable(words), {"frame_shift": frame_shift}

    @lru_cache(100_000)
    def transitions(label: int, length: int) -> list[int]:
        if aligner is None:
            return [PLACEHOLDER] * length
        return aligner.transitions(_symbol(table.words[label]) if label else "<eps>", length)

    with atomic_path(path) as partial:
        with xopen(partial, "wb", threads=0) as file:
            for key, lattice in lattices:
                lattice = with_pause_arcs(lattice)
                frames = np.rint(lattice.time / frame_shift).astype(np.int64)
                lengths = frames[lattice.target] - frames[lattice.source]
                labels = table.labels(lattice)
                encode = _to_binary if binary else _to_text
                ids = list(map(transitions, labels.tolist(), lengths.tolist()))
                file.write(key.encode() + b" " + encode(lattice, labels, ids))
                if lattice.num_arcs:
                    settings["lm_weight"] = round(lattice.lm_scale / lattice.acoustic_scale, 6)
        words_path, settings_path = sidecars(path)
        write_symbols(words_path, list(map(_symbol, table.words)))
        if aligner is not None:
            with atomic_text(lexicon_sidecar(path)) as text:
                for word, phones in aligner.added.items():
                    print(word, word, *phones, file=text)
        with atomic_text(settings_path) as text:
            text.write(json.dumps(settings) + "\n")


def _symbol(word: str) -> str:
    return "_".join(word.split())


def _to_binary(lattice: Lattice, labels: Ints, ids: Sequence[list[int]]) -> bytes:
    lengths = np.fromiter(map(len, ids), np.int64, len(ids))
    count = lattice.num_states if lattice.num_arcs else 0
    types = b"".join(struct.pack("<I", len(name)) + name for name in (b"vector", COMPACT_ARCS))
    header = FST_HEADER.pack(_VERSION, 0, _EXPANDED_AND_MUTABLE, 0 if count else -1, count, 0)
    first_arc = offsets_of(np.bincount(lattice.source, minlength=count))
    before = offsets_of(_ARC_VALUES + lengths)
    values = np.zeros(_STATE_VALUES * count + before[-1], "<i4")
    costs = values.view("<f4")
    state = _STATE_VALUES * np.arange(count) + before[first_arc[:-1]]
    costs[state] = costs[state + 1] = np.where(np.arange(count) == count - 1, 0, np.inf)
    values[state + 2], values[state + 3], values[state + 4] = 0, np.diff(first_arc), 0
    arc = _STATE_VALUES * (lattice.source + 1) + before[:-1]
    values[arc] = values[arc + 1] = labels
    costs[arc + 2], costs[arc + 3] = 0 - lattice.lm, 0 - lattice.acoustic
    values[arc + 4], values[arc + 5 + lengths] = lengths, lattice.target
    frames = np.repeat(arc + 5 - offsets_of(lengths)[:-1], lengths) + np.arange(lengths.sum())
    values[frames] = np.fromiter(chain.from_iterable(ids), np.int32)
    return FST_MAGIC + types + header + values.tobytes()


def _to_text(lattice: Lattice, labels: Ints, ids: Sequence[list[int]]) -> bytes:
    columns = lattice.source, lattice.target, labels, 0 - lattice.lm, 0 - lattice.acoustic
    rows = zip(*(column.tolist() for column in columns), ids, strict=True)
    lines = []
    for source, target, label, graph, acoustic, own in rows:
        frames = "_".join(map(str, own))
        lines.append(f"{source}\t{target}\t{label}\t{graph:.8g},{acoustic:.8g},{frames}\n")
    final = f"{lattice.num_states - 1}\n" if lines else ""
    return f"\n{''.join(lines)}{final}\n".encode()
