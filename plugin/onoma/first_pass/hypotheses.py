"""Reading one cut's result of any of icefall's searches as timed words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from onoma.first_pass.lexicon import read_sentencepiece
from onoma_kws.formats.lang_dir import LangDir
from onoma_kws.lattice.builder import Finals, LatticeError, build_lattice
from onoma_kws.lattice.frames import FrameLattice, token_order
from onoma_kws.lattice.nbest import n_best
from onoma_kws.lattice.paths import word_confidences
from onoma_kws.lattice.word_lattice import Lattice, TimedWord
from onoma_kws.transcripts.tracks import Cue, FileToken, fill_times, tokens_of

_PATHS = 16  # of a lattice of tokens, that are kept as alternatives
_MOST_PADDING = 2.0  # seconds: a streaming model is flushed with silence
_GIVE_WORDS = "after a search with LG, give words: [word_table[i] for i in hyp]"


@dataclass(frozen=True)
class TokenPath:
    """A hypothesis in tokens, with the attributes of icefall's `Hypothesis`."""

    ys: Sequence[int]
    timestamp: Sequence[int] = ()  # the frame of each token
    log_prob: float = 0.0


@dataclass(frozen=True)
class HypothesisReader:
    """Turns token ids and lattices into the words that icefall would write for them."""

    lang: LangDir
    frame_shift: float

    def read(self, given: Any, duration: float) -> tuple[list[FileToken], Lattice | None]:
        """Return the best words, timed from the start of the cut, and an n-best list's lattice.

        Args:
            given: a text, words, token ids, a `Hypothesis`, a `HypothesisList`, a list of
                `Hypothesis` with the best first, or a lattice, which is None if it is empty.
        """
        if isinstance(given, FrameLattice) and given.has_words:
            given = [self.lang.words[each] for each in given.outputs.take(given.best_path()).values]
        elif isinstance(given, FrameLattice):
            given = self._n_best(given)
        elif hasattr(given, "get_most_probable"):  # as `modified_beam_search` chooses
            best = given.get_most_probable(length_norm=True)
            given = [best, *(each for each in given if each is not best)]
        elif given is None or isinstance(given, str):
            given = (given or "").split()
        if hasattr(given, "ys"):
            return self._of_tokens(given, duration), None
        given = given.tolist() if hasattr(given, "tolist") else given
        items: list[Any] = list(given) if isinstance(given, Iterable) else [None]
        if all(isinstance(each, str) for each in items):
            return timed_like(items, [], duration), None
        if all(isinstance(each, Integral) for each in items):
            return self._of_tokens(TokenPath(items), duration), None
        if not all(hasattr(each, "ys") and hasattr(each, "log_prob") for each in items):
            raise LatticeError("it is not a text, words, token ids or icefall's hypotheses")
        paths = [self._of_tokens(each, duration) for each in items]
        lattice = _union(paths, [float(each.log_prob) for each in items], duration)
        for token, confidence in zip(paths[0], _confidences(lattice, paths[0]), strict=True):
            token.confidence = confidence
        return paths[0], lattice

    def _n_best(self, frames: FrameLattice) -> list[TokenPath]:
        """The best paths of a lattice of tokens, k2's own first."""
        order, is_token = token_order(self.lang.tokens), frames.outputs.lengths > 0
        if frames.label.max() >= len(order):
            raise LatticeError(f"token id {frames.label.max()} is not among the {len(order)}")
        label, zeros = frames.label * is_token, np.zeros(len(frames.label), np.float32)
        arcs = frames.source, frames.target, label, zeros, frames.score, zeros
        found = n_best(
            Lattice(["<eps>", *map(str, order[1:])], np.zeros(len(frames.frame)), *arcs), _PATHS
        )
        paths: dict[tuple[int, ...], TokenPath] = {}
        for path in [frames.best_path(), *(found[each] for each in range(len(found)))]:
            at = np.flatnonzero(is_token[path])
            ids = tuple(order[label[path[at]]].tolist())
            paths.setdefault(ids, TokenPath(ids, at.tolist(), frames.score[path].sum()))
        return list(paths.values())

    def _of_tokens(self, path: Any, duration: float) -> list[FileToken]:
        tokens, frames = self.lang.tokens, list(getattr(path, "timestamp", None) or ())
        ids = [int(each) for each in path.ys if each not in (-1, tokens.blank)]  # less the context
        if not all(0 <= each < len(tokens.symbols) for each in ids):
            raise LatticeError(f"its ids are not among the {len(tokens.symbols)}; {_GIVE_WORDS}")
        if frames and len(frames) != len(ids):
            raise LatticeError(f"it has {len(ids)} ids but {len(frames)} timestamps; {_GIVE_WORDS}")
        if not all(isinstance(each, Integral) for each in frames):
            raise LatticeError("its timestamps are not frames; give them as the search did")
        if frames and frames[-1] * self.frame_shift > duration + _MOST_PADDING:
            raise LatticeError(f"frame {frames[-1]} lies past the end of its cut; give frame_shift")
        pieces = list(self._pieces(ids))
        text = self._bpe.decode(ids) if self._bpe else "".join(pieces)
        if not frames:
            return timed_like(text.split(), [], duration)
        shift = self.frame_shift
        cues = [Cue(p, t * shift, (t + 1) * shift) for p, t in zip(pieces, frames, strict=True)]
        timed = [TimedWord(each.text, each.start, each.end) for each in tokens_of(cues)]
        return timed_like(text.split(), timed, duration)

    def _pieces(self, ids: Sequence[int]) -> Iterator[str]:
        """Yield each token's text. Where none marks a space, as in Chinese, each is a word."""
        after = "" if marks_words(self.lang) else " "
        for each in ids:
            yield self.lang.tokens.symbols[each].replace("▁", " ").replace("|", " ") + after

    @cached_property
    def _bpe(self) -> Any:
        path = self.lang.directory / "bpe.model"
        return read_sentencepiece(path) if path.exists() else None


def marks_words(lang: LangDir) -> bool:
    """Whether its tokens are pieces or letters that spell words, and not phones."""
    return any(" " in each for each in lang.tokens.spellings)


def timed_like(
    words: Sequence[str], timed: Sequence[TimedWord], duration: float
) -> list[FileToken]:
    """Give words the times and confidences of equal ones; the rest share the time between."""
    cues = [Cue(each) for each in words]
    for block in Levenshtein.opcodes(words, [each.word for each in timed]).as_matching_blocks():
        for at, like in enumerate(timed[block.b : block.b + block.size], block.a):
            cues[at] = Cue(like.word, like.start, like.end, like.confidence)
    fill_times(cues, 0.0, duration)
    return [
        FileToken(n, c.text, c.start or 0.0, c.end or 0.0, c.confidence, is_timed=not c.is_guessed)
        for n, c in enumerate(cues)
    ]


def _union(paths: Sequence[Sequence[FileToken]], scores: Sequence[float], end: float) -> Lattice:
    """The lattice with a path for each hypothesis."""
    ids, time, arcs, last = {"<eps>": 0}, [0.0], [], []
    for path, score in zip(paths, scores, strict=True):
        starts = [*(each.start for each in path), max([end, *(each.end for each in path)])]
        arcs.append((0, len(time), 0, 0.0, score))
        for state, each in enumerate(path, len(time)):
            arcs.append((state, state + 1, ids.setdefault(each.text, len(ids)), each.end, 0.0))
        time += starts
        last.append(len(time) - 1)
    source, target, word, ends, acoustic = map(np.array, zip(*arcs, strict=True))
    loose = Lattice(list(ids), np.array(time), source, target, word, ends, acoustic, 0 * ends)
    return build_lattice(loose, Finals(last))


def _confidences(lattice: Lattice, path: Sequence[FileToken]) -> list[float]:
    start, arcs = lattice.time[lattice.source], []
    for each in path:
        own = np.flatnonzero(lattice.word == lattice.words.index(each.text))
        arcs.append(own[np.abs(start[own] - each.start).argmin()])
    return word_confidences(lattice, np.array(arcs, np.int64)).tolist()
