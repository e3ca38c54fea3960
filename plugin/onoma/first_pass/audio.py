"""Finding recordings, and reading stretches of them through lhotse."""

import shlex
import shutil
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from onoma.first_pass.containers import extract_sound
from onoma_kws.errors import InputError
from onoma_kws.formats.fields import channel_index
from onoma_kws.formats.manifests import is_manifest
from onoma_kws.runtime.arrays import Floats
from onoma_kws.runtime.extras import require
from onoma_kws.speech.layout import Layout, read_layout
from onoma_kws.utterance import Segment

AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".mp3", ".opus", ".ogg", ".sph", ".m4a", ".aac", ".wma", ".aiff"),
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".ts", ".mxf"),
)
_UNREADABLE = "not audio that can be read here; convert it to WAV or FLAC"
_LIBSNDFILE = "LibsndfileBackend"
# libsndfile opens MP3 too, but believes a header that misstates the length. lhotse reads SPHERE.
_SEEKABLE = (".wav", ".flac", ".opus", ".ogg", ".sph")


@dataclass(frozen=True)
class Audio:
    """A recording's files. They are opened in its own job, so that a bad one fails only that."""

    id: str
    files: tuple[Path, ...]
    manifest: dict[str, Any] | None = None  # a lhotse `Recording`, if it came as one
    segments: tuple[Segment, ...] | None = None  # None: the whole of it
    mixed: bool = True  # mix all channels, and not each segment's own


def find_audio(paths: Sequence[Path], segments: Path | None) -> tuple[list[Audio], Layout]:
    """The recordings in audio files, directories and lhotse manifests of recordings or cuts.

    With `segments`, only the recordings that it names, and those stretches of them.
    """
    require("av", "lhotse", "soundfile")
    found: dict[str, Audio] = {}
    layout = Layout()
    for path in paths:
        for audio in _of_manifest(path, layout) if is_manifest(path) else _of_files(path):
            if found.setdefault(audio.id, audio).files != audio.files:
                raise InputError(path, f"a second recording is named {audio.id}")
    if segments is not None:
        layout = read_layout(segments)
    held = defaultdict(list)
    for segment in layout.segments:
        held[segment.recording].append(segment)
    if segments is not None:
        if absent := [name for name in held if name not in found]:
            raise InputError(segments, f"there is no audio for its recording {absent[0]}")
        found = {name: found[name] for name in held}
    # Kaldi's segments need not state a channel, and then all have the first.
    stated = segments is None or is_manifest(segments)
    for name, own in held.items():
        mixed = not stated and all(segment.channel == "1" for segment in own)
        found[name] = replace(found[name], segments=tuple(own), mixed=mixed)
    return list(found.values()), layout


def _of_files(path: Path) -> Iterator[Audio]:
    if not path.exists():
        raise InputError(path, "No such file or directory")
    inside = (file for file in sorted(path.rglob("[!.]*")) if file.suffix.lower() in AUDIO_SUFFIXES)
    files = list(inside) if path.is_dir() else [path]
    if not files:
        raise InputError(path, f"holds no audio: no file ends in {', '.join(AUDIO_SUFFIXES)}")
    return (Audio("_".join(file.stem.split()), (file.absolute(),)) for file in files)


def _of_manifest(path: Path, layout: Layout) -> Iterator[Audio]:
    """Yield the recordings, and add the segments of any cuts to the layout."""
    import lhotse

    try:
        items = list(lhotse.load_manifest(path.absolute()) or ())
    except Exception as error:  # lhotse raises all kinds
        raise InputError(path, f"not a lhotse manifest ({_first_line(error)})") from error
    recordings = [getattr(item, "recording", item) for item in items]
    if not items or not all(isinstance(each, lhotse.Recording) for each in recordings):
        raise InputError(path, "expected recordings, or cuts that each have one recording")
    if recordings[0] is not items[0]:
        cuts = read_layout(path)
        layout.segments.extend(cuts.segments)
        layout.documents.update(cuts.documents)
    for recording in {each.id: each for each in recordings}.values():
        if kind := next((each.type for each in recording.sources if each.type != "file"), None):
            raise InputError(path, f"{recording.id} is a {kind}; only audio files are read")
        if len(recording.id.split()) != 1:
            raise InputError(path, f"the id '{recording.id}' must hold no spaces")
        files = tuple(Path(source.source).absolute() for source in recording.sources)
        yield Audio(recording.id, files, recording.to_dict())


class AudioReader:
    def __init__(self, audio: Audio) -> None:
        import lhotse

        self._audio = audio
        files = audio.files
        if absent := [each for each in files if not each.is_file()]:
            raise InputError(absent[0], "No such file or directory")
        if audio.manifest is None and files[0].suffix.lower() not in _SEEKABLE:
            files = (Path(tempfile.mkdtemp(prefix="onoma-"), "sound.wav"),)
            weakref.finalize(self, shutil.rmtree, files[0].parent, ignore_errors=True)
            try:
                extract_sound(audio.files[0], files[0])
            except ValueError as error:
                raise InputError(audio.files[0], f"not audio that can be read ({error})") from error
        self._backend = _choose_backend(files)
        with lhotse.audio_backend(self._backend):
            try:
                self._recording = (
                    lhotse.Recording.from_file(files[0], audio.id)
                    if audio.manifest is None
                    else lhotse.Recording.from_dict(dict(audio.manifest))
                )
            except Exception as error:
                raise InputError(audio.files[0], _UNREADABLE) from error
        self.duration: float = self._recording.duration

    def read(self, start: float, end: float, channel: str, rate: int) -> Floats:
        """Mono samples at the given rate, from -1 to 1."""
        import lhotse
        from scipy.signal import resample_poly

        recording, path = self._recording, self._audio.files[0]
        if (end - start) * recording.sampling_rate < 1:
            return np.zeros(0, np.float32)
        own = None if self._audio.mixed or recording.num_channels == 1 else channel_index(channel)
        if own is not None and own not in recording.channel_ids:
            raise InputError(path, f"it has no channel {channel}")
        try:
            with lhotse.audio_backend(self._backend):
                samples = recording.load_audio(own, start, end - start).mean(axis=0)
        except Exception as error:
            raise InputError(path, f"damaged at {start:.0f} s ({_first_line(error)})") from error
        if not np.isfinite(samples).all():
            raise InputError(path, f"damaged at {start:.0f} s (a sample is not a number)")
        return resample_poly(samples, rate, recording.sampling_rate).astype(np.float32)


def _choose_backend(files: Sequence[Path]) -> str:
    """Choose libsndfile if it can read the files. lhotse's others pass names to a shell."""
    import soundfile

    for file in files:
        try:
            soundfile.info(str(file))
        except RuntimeError as error:
            if all(shlex.quote(str(each)) == str(each) for each in files):
                return "default"
            raise InputError(file, _UNREADABLE) from error
    return _LIBSNDFILE


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__
