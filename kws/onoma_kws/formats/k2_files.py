"""Lattices in `.pt` files, as k2's users save them: `torch.save(fsa.as_dict(), path)`.

A file holds one `Fsa` or FsaVec, or a dict from a segment's id to one. An FsaVec's attribute `ids`
names its lattices.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from onoma_kws.errors import InputError
from onoma_kws.formats.lang_dir import LangDir
from onoma_kws.formats.symbols import read_symbols
from onoma_kws.formats.torch_files import read_torch_file, write_torch_file
from onoma_kws.lattice.builder import LatticeError, empty_lattice
from onoma_kws.lattice.frames import FrameLattice
from onoma_kws.lattice.fsa import FsaArrays, from_dict, has_word_arcs, to_dict, to_lattice
from onoma_kws.lattice.word_lattice import Lattice

ZIPFORMER_FRAME_SHIFT = 0.04


def write_k2(path: Path, lattices: Iterable[tuple[str, Lattice]]) -> None:
    """Write a dict from each key to what `k2.Fsa.from_dict` takes. Its `words` names the labels."""
    tables: dict[int, tuple[Sequence[str], list[str]]] = {}  # so that a shared one is saved once
    saved = {}
    for key, lattice in lattices:
        if id(lattice.words) not in tables:
            tables[id(lattice.words)] = lattice.words, list(lattice.words)
        saved[key] = to_dict(lattice) | {"words": tables[id(lattice.words)][1]}
    write_torch_file(path, saved)


def read_k2(
    path: Path,
    words: Path | None = None,
    lang_dir: Path | None = None,
    frame_shift: float | None = None,
) -> Iterator[tuple[str, Lattice]]:
    """Read word lattices as `write_k2` gives them, or HLG and LG lattices of frames."""
    lang = LangDir(home) if (home := lang_dir or (words and words.parent)) else None
    table = read_symbols(words) if words else None
    for key, fsa in _automata(path):
        try:
            if has_word_arcs(fsa):
                own = fsa.properties.get("words") or table or (lang and lang.words)
                if not isinstance(own, list):
                    raise LatticeError("it has no word table; give --words")
                yield key, to_lattice(fsa, own)
            elif lang is None:
                raise LatticeError("its word times need the lexicon; give --lang-dir")
            elif (frames := FrameLattice.from_arrays(fsa)) is None:
                yield key, empty_lattice(lang.words)
            elif not frames.has_words:
                raise LatticeError("it has tokens but no words; save it with onoma.hook.Saver")
            else:
                yield key, lang.word_lattice(frames, frame_shift or ZIPFORMER_FRAME_SHIFT)
        except LatticeError as error:
            raise InputError(path, f"lattice {key}: {error}") from error


def _automata(path: Path) -> Iterator[tuple[str, FsaArrays]]:
    saved = read_torch_file(path)
    is_one = isinstance(saved, dict) and _is_fsa(saved)
    if not (is_one or (isinstance(saved, dict) and all(map(_is_fsa, saved.values())))):
        raise InputError(path, "holds no k2 lattices: expected what Fsa.as_dict() gives")
    for name, each in ({path.stem: saved} if is_one else saved).items():
        try:
            automata = from_dict(each)
        except LatticeError as error:
            raise InputError(path, f"lattice {name}: {error}") from error
        numbered = [f"{name}-{number}" for number in range(len(automata))]
        keys = each.get("ids", [name] if len(automata) == 1 else numbered)
        if not isinstance(keys, list | tuple) or len(keys) != len(automata):
            raise InputError(path, f"`ids` does not name each of its {len(automata)} lattices")
        yield from zip(map(str, keys), automata, strict=True)


def _is_fsa(saved: Any) -> bool:
    return isinstance(saved, dict) and not isinstance(saved.get("arcs", {}), dict)
