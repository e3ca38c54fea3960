"""Stored CTC posteriors: `RECORDING.npz`, with one array [frame, token] named for each segment.

A uint8 array holds -8 times the natural log of each probability. A float array holds
probabilities, log probabilities or logits. `SEGMENT.npy` files are read too.
"""

import math
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onoma_kws.errors import InputError
from onoma_kws.files import atomic_path, file_stem
from onoma_kws.lattice.posteriors import Posteriors, TokenSet
from onoma_kws.runtime.arrays import Floats, save_array
from onoma_kws.runtime.kernels import kernel
from onoma_kws.utterance import Segment

_STEPS_PER_NAT = 8
_LOG_PROBS = (np.arange(256) / -_STEPS_PER_NAT).astype(np.float32)
_PROBS = np.exp(_LOG_PROBS)
_FLOOR = -1000.0  # stands for log 0, so that sums and differences stay finite
_PAD = -20.0  # a frame that is this low throughout pads: lhotse's -23, torch's -100, -inf
_ROUNDING = 0.07  # of a frame's sum, where its logs were once rounded to an eighth of a nat
_SAMPLE_FRAMES = 64  # of each segment, by which its numbers are judged


@dataclass(frozen=True)
class PosteriorStore:
    """A directory of posteriors, read a segment at a time. It pickles cheaply."""

    directory: Path
    tokens: TokenSet
    frame_shift: float
    others: tuple[Path, ...] = ()  # where to look for a segment that `directory` lacks

    @staticmethod
    def open(
        directory: Path,
        tokens: TokenSet,
        segments: Segment | Iterable[Segment],
        frame_shift: float | None = None,
        others: tuple[Path, ...] = (),
    ) -> "PosteriorStore":
        """Check the tokens and the frame shift against the longest segment that can be read.

        With no frame shift given, it is that segment's duration over its frames, to 10 ms.
        """
        if not directory.is_dir():
            raise InputError(directory, "not a directory of posteriors")
        segments = [segments] if isinstance(segments, Segment) else segments
        sample, path, array = _longest_readable((directory, *others), segments)
        array = _checked(path, array, sample, tokens)
        duration = sample.end - sample.start
        if not math.isinf(duration):
            frame_shift = frame_shift or max(round(duration / max(len(array), 1), 2), 0.01)
            _check_length(path, array, sample, frame_shift)
        if frame_shift is None:
            raise InputError(directory, "no segment has an end, so give --frame-shift")
        return PosteriorStore(directory, tokens, frame_shift, others)

    def load(self, segment: Segment) -> Posteriors:
        path, array = _read((self.directory, *self.others), segment)
        array = _checked(path, array, segment, self.tokens)
        return Posteriors(to_log_probs(array), self.tokens, self.frame_shift)


def check_posteriors(array: NDArray[Any], blank: int) -> NDArray[Any]:
    """Return a user's array [frame, token] without the frames that pad its end.

    Args:
        array: in any of the stored forms.
        blank: the id of the CTC blank.

    Raises:
        ValueError: the numbers cannot be posteriors. The message says what they seem to be.
    """
    is_bytes, top, low = array.dtype == np.uint8, array.max(axis=1), array.min(axis=1)
    is_padding = (top == low) & ((top == 0) | (top == 255 if is_bytes else top <= _PAD))
    frames = len(np.trim_zeros(~is_padding, "b"))
    if not (top < np.inf).all():
        raise ValueError("holds values that are not numbers")
    if is_padding[:frames].any() or frames == 0 < len(array):
        raise ValueError(
            f"gives no token in frame {is_padding.argmax()}; only the end may be padded"
        )
    if frames and (cause := _fault(array[: frames : -(-frames // _SAMPLE_FRAMES)], blank)):
        raise ValueError(cause)
    return array[:frames]


def _fault(sample: NDArray[Any], blank: int) -> str | None:
    """Return what is wrong with some frames, for the mistakes that cannot pass for logits."""
    if sample.dtype == np.uint8:
        totals = _PROBS[sample].sum(axis=1)
        is_right = 0.3 < np.median(totals) < 1.6  # rounding and pruning move the sum
        return None if is_right else "is uint8, but not -8 times the log probabilities"
    scores = sample.astype(np.float64)
    if _are_probabilities(scores) or _sum_to_one(np.exp(np.minimum(scores, 1)), _ROUNDING):
        return None
    if (scores >= 0).all():
        if _sum_to_one(np.exp(-scores)):
            return "holds negated log probabilities (costs); change their sign"
        if scores.max() <= 1 or _sum_to_one(scores / 100):
            return "holds probabilities that do not sum to 1 in each frame"
    elif (scores <= 0).all():
        for base in (10, 2):
            if _sum_to_one(base**scores):
                return f"holds logarithms to base {base}; multiply them by ln {base}"
    is_least = scores[:, blank] < np.delete(scores, blank, axis=1).min(axis=1, initial=np.inf)
    if len(scores) >= _SAMPLE_FRAMES / 4 and is_least.mean() > 0.5:
        return "makes the blank the least likely token of most frames; are the scores negated?"
    return None


def _sum_to_one(probabilities: NDArray[Any], tolerance: float = 0.02) -> bool:
    return bool(np.allclose(probabilities.sum(axis=1), 1, atol=tolerance))


def _are_probabilities(scores: NDArray[Any]) -> bool:
    """Whether they are probabilities, allowing for frames pruned to their likeliest tokens."""
    if not len(scores) or scores.min() < 0:
        return False
    totals = scores.sum(axis=1)
    return bool(totals.max() <= 1.02 and np.median(totals) >= 0.5)


def to_log_probs(array: NDArray[Any]) -> Floats:
    """Natural logs, float32, in which each frame sums to one, from any of the stored forms."""
    if array.dtype == np.uint8:
        return _expand(np.ascontiguousarray(array), _LOG_PROBS, _PROBS)
    scores = array.astype(np.float32)
    if _are_probabilities(scores):
        with np.errstate(divide="ignore"):
            scores = np.log(scores)
    scores = np.maximum(scores, _FLOOR, order="C")
    scores -= scores.max(axis=1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))


def fits(num_frames: int, frame_shift: float, duration: float) -> bool:
    """Whether so many frames can last `duration`, allowing for subsampling at the edges."""
    return abs(num_frames * frame_shift - duration) <= 0.2 * duration + 0.3


def posteriors_path(directory: Path, name: str, suffix: str = ".npz") -> Path:
    return directory / (file_stem(name.replace("/", "%2F")) + suffix)


def write_segment_posteriors(directory: Path, segment_id: str, log_probs: Floats) -> None:
    with atomic_path(posteriors_path(directory, segment_id, ".npy")) as partial:
        save_array(partial, _quantise(log_probs))


def write_posteriors(path: Path, segments: Iterable[tuple[str, Floats]]) -> None:
    """Write a recording's log probabilities by segment, as uint8. Equal input gives equal bytes."""
    with atomic_path(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for segment_id, log_probs in segments:
            entry = zipfile.ZipInfo(f"{segment_id}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as member:
                np.save(member, _quantise(log_probs), allow_pickle=False)


def _quantise(log_probs: Floats) -> NDArray[np.uint8]:
    return np.clip(np.rint(log_probs * -_STEPS_PER_NAT), 0, 255).astype(np.uint8)


@kernel(fastmath=True)
def _expand(values: NDArray[np.uint8], log_probs: Floats, probs: Floats) -> Floats:
    expanded = np.empty(values.shape, np.float32)
    for frame in range(len(values)):
        total = np.float32(0)
        for token in range(values.shape[1]):
            total += probs[values[frame, token]]
        excess = np.log(total)
        for token in range(values.shape[1]):
            expanded[frame, token] = log_probs[values[frame, token]] - excess
    return expanded


def _read(directories: Sequence[Path], segment: Segment) -> tuple[Path, NDArray[Any]]:
    for directory in directories:
        path = posteriors_path(directory, segment.recording)
        single = posteriors_path(directory, segment.id, ".npy")
        if single.exists() or path.exists():
            break
    if single.exists():
        with _reporting(single, segment):
            path, array = single, np.load(single, allow_pickle=False)
    else:
        with _reporting(path, segment):
            status = path.stat()
            state = os.getpid(), status.st_ino, status.st_size, status.st_ctime_ns
            with _archive(path, state).open(f"{segment.id}.npy") as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
    if array.ndim == 3 and len(array) == 1:  # a batch of one, as a model returns it
        array = array[0]
    if array.ndim != 2 or not (array.dtype == np.uint8 or array.dtype.kind == "f"):
        raise InputError(path, f"{segment.id} is not a uint8 or float array [frame, token]")
    return path, array


@lru_cache(maxsize=1)
def _archive(path: Path, state: tuple[int, ...]) -> zipfile.ZipFile:
    """Open a .npz file. That reads its whole directory, so it is cached while `state` holds."""
    return zipfile.ZipFile(path)


def _longest_readable(
    directories: Sequence[Path], segments: Iterable[Segment]
) -> tuple[Segment, Path, NDArray[Any]]:
    first_error = None
    for segment in sorted(segments, key=lambda each: (math.isinf(each.end), each.start - each.end)):
        try:
            return segment, *_read(directories, segment)
        except InputError as error:
            first_error = first_error or error
    raise first_error or InputError(directories[0], "there are no segments to read")


def _checked(path: Path, array: NDArray[Any], segment: Segment, tokens: TokenSet) -> NDArray[Any]:
    if array.shape[1] != len(tokens.symbols):
        cause = f"the posteriors have {array.shape[1]} tokens a frame, but the token list has"
        raise InputError(path, f"{cause} {len(tokens.symbols)}")
    try:
        return check_posteriors(array, tokens.blank)
    except ValueError as error:
        raise InputError(path, f"{segment.id} {error}") from error


def _check_length(path: Path, array: NDArray[Any], segment: Segment, frame_shift: float) -> None:
    duration = segment.end - segment.start
    if not fits(len(array), frame_shift, duration):
        cause = f"{segment.id} has {len(array)} frames in {duration:.2f} s, which does not fit"
        raise InputError(path, f"{cause} a frame shift of {frame_shift:g} s")


@contextmanager
def _reporting(path: Path, segment: Segment) -> Iterator[None]:
    try:
        yield
    except (KeyError, FileNotFoundError) as error:
        raise InputError(path, f"no posteriors for segment {segment.id}") from error
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(path, f"damaged posteriors ({error})") from error
