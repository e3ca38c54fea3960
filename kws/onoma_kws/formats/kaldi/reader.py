"""From Kaldi's lattices to ours, with checks that the files come from one system."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from onoma_kws.errors import InputError
from onoma_kws.formats.entry import Entry, scales_of
from onoma_kws.formats.kaldi.lang import read_positions, read_pronunciations
from onoma_kws.formats.kaldi.lattice import (
    Built,
    KaldiLattice,
    as_stored,
    holds_placeholders,
    seems_aligned,
)
from onoma_kws.formats.kaldi.phone_lattice import align_words
from onoma_kws.formats.kaldi.plausibility import is_foreign_table
from onoma_kws.formats.kaldi.system import KaldiSystem
from onoma_kws.formats.kaldi.transitions import Transitions, read_transitions
from onoma_kws.formats.symbols import DISAMBIGUATION, read_symbols
from onoma_kws.lattice.builder import LatticeError, raise_fault
from onoma_kws.lattice.paths import best_arcs
from onoma_kws.lattice.word_alignment import TokenTree
from onoma_kws.lattice.word_lattice import Lattice

_TRIAL_LATTICES = 10  # the first ones, which show whether the model and the lexicon fit
_SAMPLED_LATTICES = 300


class KaldiReader:
    """Converts the lattices of one system. Call `finish` after the last."""

    def __init__(self, system: KaldiSystem, timed: bool) -> None:
        self.system, self.words, self._timed = system, read_symbols(system.words), timed
        is_word = [bool(word) and not DISAMBIGUATION.fullmatch(word) for word in self.words]
        self._is_label = np.array([True, *is_word[1:]])
        scales = scales_of(system.lm_weight)
        self._scales = float(scales["acoustic_scale"]), float(scales["lm_scale"])
        self._fits_model: list[bool] = []
        self._fits_lexicon: list[bool] = []
        self._spoken: list[tuple[int, float]] = []  # word ids and durations
        self._count = 0

    def convert(self, path: Path, key: str, raw: KaldiLattice) -> Entry:
        self._count += 1
        unknown, built = as_stored(raw, self._is_label, self.system.frame_shift)
        if unknown >= 0:
            cause = f"from another system: it has no word {unknown}, which {path} uses"
            raise InputError(self.system.words, cause)
        try:
            stored = self._lattice(built)
            aligned = self._align(path, raw, stored) if self._timed else stored
        except LatticeError as error:
            return Entry.failed(path, key, error)
        if aligned is None:
            cause = f"its phones do not fit {self.system.model} and {self.system.lang_dir}"
            return replace(Entry.failed(path, key, cause, stored), vocabulary=self.words)
        if self._count <= _SAMPLED_LATTICES:
            arcs = best_arcs(aligned)
            seconds = aligned.end[arcs] - aligned.time[aligned.source[arcs]]
            self._spoken += zip(aligned.word[arcs].tolist(), seconds.tolist(), strict=True)
        if self._count in (_TRIAL_LATTICES, _SAMPLED_LATTICES):
            self.finish()
        return Entry(path, key, aligned, vocabulary=self.words, frame_shift=self.system.frame_shift)

    def finish(self) -> None:
        """Raise `InputError` if the model, lexicon or words.txt contradicts the lattices."""
        system = self.system
        if 2 * sum(self._fits_model) < len(self._fits_model):
            others = f"{system.lang_dir} or {system.words}"
            cause = f"does not fit the lattices: it, {others} is from another system"
            raise InputError(system.model or "", cause)
        if 2 * sum(self._fits_lexicon) < len(self._fits_lexicon):
            cause = (
                f"from another system: the lattices' phones are not its words' in {system.lang_dir}"
            )
            raise InputError(system.words, cause)
        said, seconds = np.array(self._spoken).reshape(-1, 2).T
        if is_foreign_table(self.words, said.astype(np.int64), seconds):
            cause = "from another system: in the lattices, its long words are as brief as its short"
            raise InputError(system.words, cause)

    def _lattice(self, built: Built) -> Lattice:
        fault, time, ids, values = built
        raise_fault(fault)
        arcs = ids[0], ids[1], ids[2], values[0], values[1], values[2]
        return Lattice(self.words, time, *arcs, *self._scales)

    def _align(self, path: Path, raw: KaldiLattice, stored: Lattice) -> Lattice | None:
        is_aligned = self.system.is_aligned or stored.num_arcs == 0
        if is_aligned or holds_placeholders(raw.first, raw.length, raw.transitions):
            return stored
        tree = self._transitions and (self._positions or self._lexicon)
        if self._transitions is None or tree is None:
            if seems_aligned(raw):
                return stored
            missing = ["--kaldi-model final.mdl"] if self._transitions is None else []
            if not (self._positions or self._lexicon):
                missing.append("a --lang-dir that has phones/align_lexicon.txt")
            raise InputError(path, f"not word-aligned, so word times need {' and '.join(missing)}")
        settings = self._scales, self.system.frame_shift, self.words
        aligned = align_words(raw, self._transitions, tree, *settings)
        if aligned is None and self._positions and seems_aligned(raw):
            return stored  # such as one whose silences were given a label
        if len(self._fits_model) < _TRIAL_LATTICES and raw.word.any():
            self._fits_model.append(aligned is not None)
            if aligned is not None and self._positions and self._lexicon is not None:
                by_lexicon = align_words(raw, self._transitions, self._lexicon, *settings)
                self._fits_lexicon.append(by_lexicon is not None)
        return aligned

    @cached_property
    def _transitions(self) -> Transitions | None:
        return read_transitions(self.system.model) if self.system.model else None

    @cached_property
    def _positions(self) -> TokenTree | None:
        return read_positions(self.system.lang_dir)

    @cached_property
    def _lexicon(self) -> TokenTree | None:
        return read_pronunciations(self.system.lang_dir, self.words)
