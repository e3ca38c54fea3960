"""The audio around each mark, as MP3 that goes inside the page."""

import base64
import io
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from onoma.report.places import Mark, Place
from onoma_kws.errors import InputError
from onoma_kws.runtime.arrays import Floats

MOST_CLIPS = 2000  # about 30 MB
_CONTEXT = 1.0  # seconds on each side
_SHARED = 6.0  # seconds within which marks share a clip
_LONGEST = 30.0  # seconds; a miss may lie anywhere in a long run of errors
_RATE = 16_000

logger = logging.getLogger(__name__)


def attach_clips(marks: Mapping[Path, Sequence[Mark | Place]]) -> list[str]:
    """Give the marks of each recording the numbers of their clips, and return those in base64."""
    from onoma.first_pass.audio import Audio, AudioReader

    clips: list[str] = []
    for path, own in tqdm(marks.items(), "audio", unit="recording", disable=None, leave=False):
        try:
            audio = AudioReader(Audio(path.stem, (path.absolute(),)))
            for group in _nearby(own):
                if len(clips) == MOST_CLIPS:
                    logger.warning("The page holds only the first %d clips", MOST_CLIPS)
                    return clips
                start = max(group[0].start - _CONTEXT, 0)
                end = min(
                    max(mark.end for mark in group) + _CONTEXT, start + _LONGEST, audio.duration
                )
                if len(samples := audio.read(start, end, "1", _RATE)):
                    for mark in group:
                        mark.clip = len(clips)
                    clips.append(_encode(samples))
        except InputError as error:
            logger.warning("Not playable in the report: %s", error)
    return clips


def _nearby(marks: Sequence[Mark | Place]) -> Iterator[list[Mark | Place]]:
    group: list[Mark | Place] = []
    for mark in sorted(marks, key=lambda each: each.start):
        if group and (mark.start > group[-1].end + _CONTEXT or mark.end - group[0].start > _SHARED):
            yield group
            group = []
        group.append(mark)
    if group:
        yield group


def _encode(samples: Floats) -> str:
    import soundfile

    encoded = io.BytesIO()
    soundfile.write(encoded, np.clip(samples, -1, 1), _RATE, format="MP3", compression_level=0.8)
    return base64.b64encode(encoded.getvalue()).decode()
