"""From Kaldi's lattices to ours, with checks that the files come from one system."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from onoma_kws.errors import InputError
from onoma_kws.formats.entry import Entry
from onoma_kws.formats.kaldi.lang import WordShapes, read_positions, read_pronunciations
from onoma_kws.formats.kaldi.lattice import (
    KaldiLattice,
    as_stored,
    holds_placeholders,
    seems_aligned,
)
from onoma_kws.formats.kaldi.plausibility import is_foreign_table
from onoma_kws.formats.kaldi.system import KaldiSystem
from onoma_kws.formats.kaldi.transitions import Transitions, read_transitions
from onoma_kws.formats.kaldi.word_alignment import align_words
from onoma_kws.formats.symbols import read_symbols
from onoma_kws.lattice.builder import LatticeError
from onoma_kws.lattice.paths import best_arcs
from onoma_kws.lattice.word_lattice import Lattice

_TRIAL_LATTICES = 10  # the first ones, which show whether the model and the lexicon fit
_SAMPLED_LATTICES = 300


class KaldiReader:
    """Converts the lattices of one system. Call `finish` after the last."""

    def __init__(self, system: KaldiSystem, timed: bool) -> None:
        self.system, self.words, self._timed = system, read_symbols(system.words), timed
        is_word = [
            bool(word) and not (word[0] == "#" and word[1:].isdecimal()) for word in self.words
        ]
        self._is_label = np.array([True, *is_word[1:], False])
        self._fits_model: list[bool] = []
        self._fits_lexicon: list[bool] = []
        self._spoken: list[tuple[int, float]] = []  # word ids and durations
        self._count = 0

    def convert(self, path: Path, key: str, raw: KaldiLattice) -> Entry:
        self._count += 1
        if not (known := self._is_label.take(raw.word, mode="clip")).all():
            cause = f"from another system: it has no word {raw.word[~known][0]}, which {path} uses"
            raise InputError(self.system.words, cause)
        try:
            stored = as_stored(raw, self.words, self.system.frame_shift, self.system.lm_weight)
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
        """Refuse a model, a lexicon or a words.txt that the lattices so far contradict."""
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

    def _align(self, path: Path, raw: KaldiLattice, stored: Lattice) -> Lattice | None:
        is_aligned = self.system.is_aligned or stored.num_arcs == 0
        if is_aligned or holds_placeholders(raw.first, raw.length, raw.transitions):
            return stored
        if self._transitions is None or self._shapes is None:
            if seems_aligned(raw):
                return stored
            model, lang = (
                "--kaldi-model final.mdl",
                "a --lang-dir that has phones/align_lexicon.txt",
            )
            missing = [model] * (self._transitions is None) + [lang] * (self._shapes is None)
            raise InputError(path, f"not word-aligned, so word times need {' and '.join(missing)}")
        shift = self.system.frame_shift
        aligned = align_words(raw, stored, self._transitions, self._shapes, shift)
        if aligned is None and len(self._shapes.position) and seems_aligned(raw):
            return stored  # such as one whose silences were given a label
        if len(self._fits_model) < _TRIAL_LATTICES and raw.word.any():
            self._fits_model.append(aligned is not None)
            if aligned is not None and len(self._shapes.position) and self._lexicon is not None:
                again = align_words(raw, stored, self._transitions, self._lexicon, shift)
                self._fits_lexicon.append(again is not None)
        return aligned

    @cached_property
    def _transitions(self) -> Transitions | None:
        return read_transitions(self.system.model) if self.system.model else None

    @cached_property
    def _shapes(self) -> WordShapes | None:
        return read_positions(self.system.lang_dir) or self._lexicon

    @cached_property
    def _lexicon(self) -> WordShapes | None:
        return read_pronunciations(self.system.lang_dir, self.words)
