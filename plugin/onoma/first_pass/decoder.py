"""From CTC posteriors to word lattices, with k2."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from onoma.first_pass.decode_options import DecodeOptions
from onoma.first_pass.graph import import_k2, load_graph
from onoma.first_pass.lexicon import JOIN_COST, SEPARATOR, default_lm_scale
from onoma.first_pass.merged_frames import MergedFrames, drop_unlikely_tokens, skip_frames
from onoma_kws.errors import InputError
from onoma_kws.formats.lang_dir import LangDir
from onoma_kws.lattice.builder import LatticeError, empty_lattice
from onoma_kws.lattice.frames import FrameLattice, token_order
from onoma_kws.lattice.fsa import from_k2
from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.lattice.word_alignment import Timing, align_words
from onoma_kws.lattice.word_lattice import Lattice

_FEW_TOKENS = 100  # letters or phones, which the search can afford to try all of
_MIN_TOKENS = 4
_MISS, _STUCK_MISSES, _STUCK_WINDOW = 5.0, 12, 30  # a log probability, and two counts of steps


class Decoder:
    def __init__(self, lang_dir: Path, options: DecodeOptions) -> None:
        self.lang, self.options = LangDir(lang_dir), options
        tokens = self.lang.tokens
        self.lm_scale = options.lm_scale or default_lm_scale(tokens)
        self.graph = load_graph(self.lang, self.lm_scale)
        self._tree = self.lang.tree
        # Some models of letters leave out the last word's separator: a last step offers it.
        separators = np.array(tokens.symbols)[token_order(tokens)] == SEPARATOR
        self._closing = np.where(separators, 0, -np.inf).astype(np.float32)[None]
        self._closing[0, 0], self._separators = 0, np.flatnonzero(separators)

    def decode(self, batch: Sequence[Posteriors]) -> list[Lattice]:
        """The word lattice of each segment: empty where no path reaches its end."""
        steps = [self._steps(each, self.options) for each in batch]
        found = from_k2(self._search(steps, self.options)) if batch else []
        return list(map(self._finish, batch, steps, map(FrameLattice.from_arrays, found)))

    def _finish(
        self, posteriors: Posteriors, steps: MergedFrames, frames: FrameLattice | None
    ) -> Lattice:
        wider = replace(self.options, search_beam=2 * self.options.search_beam)
        for retry in (wider, replace(wider, max_tokens=len(self.lang.tokens.symbols))):
            if frames and not frames.is_partial and not _is_stuck(frames, steps):
                break
            steps = self._steps(posteriors, retry)
            frames = FrameLattice.from_arrays(*from_k2(self._search([steps], retry)))
        try:
            return self._to_words(frames, steps, posteriors)
        except LatticeError as error:
            cause = f"HLG.pt does not fit words.txt and lexicon.txt: in a lattice, {error}"
            raise InputError(self.lang.directory, cause) from error

    def _steps(self, posteriors: Posteriors, options: DecodeOptions) -> MergedFrames:
        penalty, margin = float(options.blank_penalty), float(options.skip_margin)
        steps = skip_frames(posteriors.log_probs, posteriors.tokens.blank, penalty, margin)
        for label in self._separators:
            np.maximum(steps.scores[:, 0], steps.scores[:, label] - JOIN_COST, steps.scores[:, 0])
        if len(posteriors.tokens.symbols) > max(_FEW_TOKENS, options.max_tokens):
            beam = float(options.lattice_beam)
            drop_unlikely_tokens(steps.scores, beam, _MIN_TOKENS, options.max_tokens)
        return steps

    def _search(self, batch: Sequence[MergedFrames], options: DecodeOptions) -> Any:
        import torch

        k2 = import_k2()
        scores = np.concatenate([part for steps in batch for part in (steps.scores, self._closing)])
        lengths = np.array([len(steps.scores) + 1 for steps in batch])
        spans = np.stack([np.zeros_like(lengths), np.cumsum(lengths) - lengths, lengths], axis=1)
        dense = k2.DenseFsaVec(torch.from_numpy(scores)[None], torch.from_numpy(spans).int())
        return k2.intersect_dense_pruned(
            self.graph,
            dense,
            search_beam=options.search_beam,
            output_beam=options.lattice_beam,
            min_active_states=0,  # with few tokens on offer, a minimum would only widen the beam
            max_active_states=options.max_active,
        )

    def _to_words(
        self, frames: FrameLattice | None, steps: MergedFrames, posteriors: Posteriors
    ) -> Lattice:
        if frames is None:
            return empty_lattice(self.lang.words)
        end, shift = len(posteriors.log_probs), posteriors.frame_shift
        timing = Timing(
            np.append(steps.first, [end, end]) * shift, np.append(steps.stop, end) * shift
        )
        beam = self.options.lattice_beam
        return align_words(frames, self._tree, self.lang.words, timing, self.lm_scale, beam)


def _is_stuck(frames: FrameLattice, steps: MergedFrames) -> bool:
    """Whether the best path misses the likeliest token in too many steps close together.

    With tokens pruned, a search can enter a word that it cannot finish.
    """
    path, acoustic = frames.best_path()[: len(steps.scores)], frames.score - frames.lm
    missed = np.flatnonzero(steps.scores.max(axis=1)[: len(path)] - acoustic[path] > _MISS)
    return bool((missed[_STUCK_MISSES - 1 :] - missed[: 1 - _STUCK_MISSES] < _STUCK_WINDOW).any())
