"""From audio to stored posteriors. This needs no k2."""

import multiprocessing
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from onoma.first_pass.acoustic import AcousticModel, model_tokens
from onoma.first_pass.audio import Audio, AudioReader
from onoma.first_pass.pauses import cut_at_pauses
from onoma.parallel import Failure, Jobs, per_worker, try_jobs
from onoma.parallel.resume import Checkpoint, fingerprint, locked, remove_partials
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.formats.posteriors import posteriors_path, write_posteriors
from onoma_kws.formats.tokens import write_tokens
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.outputs import remove
from onoma_kws.runtime.arrays import Floats
from onoma_kws.speech.decode_dir import POSTERIORS, DecodeDir, claim_decode_dir, mark_unfinished
from onoma_kws.utterance import Segment

LONGEST_GIVEN = 60.0  # seconds: a longer segment is cut, since attention is quadratic
_OVERHANG = 0.5  # seconds by which a segment may outlast its recording


def compute_posteriors(
    recordings: Sequence[Audio],
    model: str,
    tokens: Path | None,
    out_dir: Path,
    jobs: Jobs,
    documents: Mapping[str, str] | None = None,
) -> tuple[DecodeDir, list[str]]:
    """Write a decode directory without lattices. Return it, and why each bad recording failed.

    A recording whose posteriors are there already, from this audio and model, is not run again.
    """
    folder = out_dir / POSTERIORS
    claim_decode_dir(out_dir, [each.files for each in recordings])
    with locked(out_dir):
        mark_unfinished(out_dir)
        folder.mkdir(exist_ok=True)
        remove_partials(folder)
        for stale in list(folder.glob("*.npy")):  # a reader would prefer these to the new ones
            remove(stale)
        model_key = fingerprint(Path(model), model_tokens(model, tokens))
        results = try_jobs(
            partial(_recording_posteriors, model, tokens, model_key, folder), recordings, jobs
        )
        segments, document_of, failed, last = [], {}, [], None
        for audio, result in zip(
            tqdm(recordings, unit="recording", disable=None), results, strict=True
        ):
            if isinstance(result, Failure):
                failed.append(
                    result.cause if audio.id in result.cause else f"{audio.id}: {result.cause}"
                )
                continue
            last = result
            for origin, *fields in result["segments"]:
                segments.append(Segment(*fields))
                if documents and (document := documents.get(origin) or documents.get(audio.id)):
                    document_of[segments[-1].id] = document
        if last is None:
            raise OnomaError(failed[0] if failed else "there are no recordings")
        found = TokenSet(tuple(last["tokens"]), last["blank"])
        decoded = DecodeDir(
            out_dir, segments, found, last["frame_shift"], folder, document_of=document_of
        )
        write_tokens(folder / "tokens.txt", found)
        decoded.save()
    return decoded, failed


def _recording_posteriors(
    name: str, tokens: Path | None, model_key: str, folder: Path, audio: Audio
) -> dict[str, Any]:
    path = posteriors_path(folder, audio.id)
    checkpoint = Checkpoint(path.with_suffix(".json"), lambda: (model_key, audio), lambda: path)
    return checkpoint.load() or checkpoint.run(partial(_run_model, name, tokens, audio, path))


def _run_model(name: str, tokens: Path | None, audio: Audio, path: Path) -> dict[str, Any]:
    reader, model = AudioReader(audio), per_worker(AcousticModel, name, tokens)
    segments = []

    def computed() -> Iterator[tuple[str, Floats]]:
        hidden = True if multiprocessing.parent_process() else None  # workers share one terminal
        with tqdm(None, audio.id, round(reader.duration), False, unit="s", disable=hidden) as bar:
            for origin, segment, samples in _segments(audio, reader, model.rate):
                segments.append([origin, *astuple(segment)])
                yield segment.id, model.log_probs(samples)
                bar.update(max(round(segment.end) - bar.n, 0))

    write_posteriors(path, computed())
    return {
        "segments": segments,
        "frame_shift": model.frame_shift,
        "blank": model.tokens.blank,
        "tokens": model.tokens.symbols,
    }


def _segments(
    audio: Audio, reader: AudioReader, rate: int
) -> Iterator[tuple[str, Segment, Floats]]:
    """Each segment, with the id of the stated one that it is or is a part of, and its samples."""
    if reader.duration == 0:
        raise InputError(audio.files[0], "holds no samples")
    for stated in audio.segments or [Segment(audio.id, audio.id, 0.0, reader.duration)]:
        stated_end = stated.start if stated.end == float("inf") else stated.end
        if stated_end > reader.duration + _OVERHANG:
            cause = f"it lasts {reader.duration:.2f} s, but {stated.id} runs to {stated_end:.2f} s"
            raise InputError(audio.files[0], cause)
        whole = replace(stated, end=max(min(stated.end, reader.duration), stated.start))
        read = partial(reader.read, channel=whole.channel, rate=rate)
        if audio.segments and whole.end - whole.start <= LONGEST_GIVEN:
            yield stated.id, whole, read(whole.start, whole.end)
        else:
            yield from ((stated.id, *piece) for piece in cut_at_pauses(whole, read, rate))
