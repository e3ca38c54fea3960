"""The sound of any file that FFmpeg reads, such as MP3, M4A or video, through PyAV."""

import logging
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

RATE = 16_000  # that of every acoustic model, and enough to listen to a clip
_LEAST_GAP, _LONGEST_GAP = 0.1, 600.0  # seconds; a longer one is a clock that was reset

logger = logging.getLogger(__name__)


def extract_sound(path: Path, target: Path) -> None:
    """Write the file's main audio stream as a sound file, at the times at which a player plays it.

    Raises:
        ValueError: it holds no sound that can be read.
    """
    import av
    import soundfile

    try:
        with path.open("rb") as file, _open(file) as container:
            if not container.streams.audio:
                raise ValueError("it has no sound")
            stream: Any = container.streams.best("audio")
            count = stream.channels
            with soundfile.SoundFile(target, "w", RATE, count, "PCM_16", format="RF64") as sound:
                for samples in _resampled(container, stream, path):
                    sound.write(samples.reshape(-1, count))
    except av.FFmpegError as error:
        raise ValueError(error.strerror) from error


def _open(file: BinaryIO) -> Any:
    import av

    opener: Any = av.open
    options = {"protocol_whitelist": "none"}  # a playlist may name other files, and URLs
    try:
        return opener(file, "r", container_options=options)
    except UnicodeDecodeError:  # in a tag; the releases of PyAV that mind have this option
        file.seek(0)
        return opener(file, "r", container_options=options, metadata_errors="ignore")


def _resampled(container: Any, stream: Any, path: Path) -> Iterator[Any]:
    """Yield interleaved samples, with silence where the sound starts late or drops out."""
    import av

    clock, layout = (container.start_time or 0) / av.time_base, stream.layout
    # A broadcast may change its rate or its channels on the way.
    for _, frames in groupby(
        _frames(container, stream, path), lambda f: (f.format.name, f.layout.name, f.sample_rate)
    ):
        resampler = av.AudioResampler("s16", layout, RATE)
        for frame in frames:
            if _LEAST_GAP < (gap := (frame.time or 0) - clock) < _LONGEST_GAP:
                yield np.zeros(round(gap * RATE) * layout.nb_channels, np.int16)
                clock += gap
            clock, frame.pts = clock + frame.samples / frame.sample_rate, None
            yield from (each.to_ndarray() for each in resampler.resample(frame))
        yield from (each.to_ndarray() for each in resampler.resample(None))


def _frames(container: Any, stream: Any, path: Path) -> Iterator[Any]:
    """Yield the decoded frames, skipping packets that are damaged."""
    import av

    lost = 0
    for packet in container.demux(stream):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            lost += 1
    if lost:
        logger.warning("%s: %d damaged packets were left out", path, lost)
