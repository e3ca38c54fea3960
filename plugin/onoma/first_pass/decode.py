"""From audio or stored posteriors to a decode directory."""

import logging
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from onoma.first_pass.acoustic import model_tokens
from onoma.first_pass.audio import find_audio
from onoma.first_pass.decode_options import DecodeOptions
from onoma.first_pass.decoder import Decoder
from onoma.first_pass.graph import import_k2
from onoma.first_pass.lexicon import default_lm_scale
from onoma.first_pass.posteriors import compute_posteriors
from onoma.parallel import Failure, Jobs, per_worker
from onoma.parallel.resume import fingerprint, resumable, resume_jobs
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.files import atomic_directory
from onoma_kws.formats.lang_dir import LangDir
from onoma_kws.formats.posteriors import PosteriorStore, posteriors_path
from onoma_kws.formats.segments import read_documents
from onoma_kws.formats.tokens import read_tokens, write_tokens
from onoma_kws.lattice.archive import LatticeArchive, write_archive
from onoma_kws.lattice.paths import best_arcs
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.speech.decode_dir import (
    LATTICES,
    POSTERIORS,
    DecodeDir,
    claim_decode_dir,
    is_decode_dir,
    mark_unfinished,
)
from onoma_kws.speech.layout import read_layout
from onoma_kws.utterance import Segment

_BATCH_SEGMENTS, _BATCH_SECONDS = 32, 600

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class DecodeInputs:
    """Audio and an acoustic model, or posteriors. With no lang dir, a decode stops at those."""

    lang_dir: Path | None = None
    audio: Sequence[Path] = ()  # files, directories, or lhotse manifests of recordings or cuts
    acoustic_model: str | None = None
    posteriors: Path | None = None  # a directory of them, or a decode directory
    segments: Path | None = None
    documents: Path | None = None
    tokens: Path | None = None  # by default, the lang dir's
    frame_shift: float | None = None  # by default, measured


@dataclass(frozen=True)
class DecodeSummary:
    segments: int
    empty: int = 0  # no path reached the end
    silent: int = 0  # the best path has no word
    failed: Sequence[str] = ()  # what went wrong, once for each cause


def decode(
    inputs: DecodeInputs, out_dir: Path, options: DecodeOptions, jobs: Jobs
) -> DecodeSummary:
    """What `onoma decode` does. A decode directory may be its own source of posteriors."""
    if bool(inputs.audio) == bool(inputs.posteriors) or bool(inputs.audio) != bool(
        inputs.acoustic_model
    ):
        raise OnomaError("give either --audio and --acoustic-model, or --posteriors")
    claim_decode_dir(out_dir, inputs)
    documents = read_documents(inputs.documents) if inputs.documents else {}
    tokens = inputs.tokens or (inputs.lang_dir and inputs.lang_dir / "tokens.txt")
    failed: list[str] = []
    if inputs.acoustic_model:
        recordings, layout = find_audio(inputs.audio, inputs.segments)
        if inputs.lang_dir:  # before the long wait
            check_lang(inputs.lang_dir, model_tokens(inputs.acoustic_model, tokens))
        logger.info("running %s on %d recordings", inputs.acoustic_model, len(recordings))
        source, failed = compute_posteriors(
            recordings, inputs.acoustic_model, tokens, out_dir, jobs, documents or layout.documents
        )
        if inputs.lang_dir is None:
            return DecodeSummary(len(source.segments), failed=failed)
    else:
        source = _stored(inputs, tokens, out_dir)
    if inputs.lang_dir is None:
        raise OnomaError("--posteriors needs --lang-dir")
    if source.store is None:
        raise InputError(source.directory, "holds no posteriors")
    summary = decode_posteriors(
        source.store,
        source.segments,
        inputs.lang_dir,
        out_dir,
        options,
        jobs,
        documents or source.document_of,
    )
    return replace(summary, failed=[*failed, *summary.failed])


def _stored(inputs: DecodeInputs, tokens: Path | None, out_dir: Path) -> DecodeDir:
    assert inputs.posteriors is not None
    if is_decode_dir(inputs.posteriors):
        return DecodeDir.open(inputs.posteriors, unfinished=True)
    if inputs.segments is None or tokens is None:
        raise OnomaError("--posteriors needs --segments and --lang-dir")
    layout = read_layout(inputs.segments)
    store = PosteriorStore.open(
        inputs.posteriors, read_tokens(tokens), layout.segments, inputs.frame_shift
    )
    return DecodeDir(
        out_dir,
        layout.segments,
        store.tokens,
        store.frame_shift,
        store.directory,
        document_of=layout.documents,
    )


def decode_posteriors(
    store: PosteriorStore,
    segments: Sequence[Segment],
    lang_dir: Path,
    out_dir: Path,
    options: DecodeOptions,
    jobs: Jobs,
    documents: Mapping[str, str] | None = None,
) -> DecodeSummary:
    """Write a decode directory with a copy of the posteriors. It resumes an interrupted run.

    `documents` gives a segment's document, where that is not its recording.
    """
    lang = check_lang(lang_dir, store.tokens)
    options = replace(options, lm_scale=options.lm_scale or default_lm_scale(store.tokens))
    decoded = DecodeDir(
        out_dir,
        segments,
        store.tokens,
        store.frame_shift,
        out_dir / POSTERIORS,
        document_of=documents or {},
        options=asdict(options),
    )
    batches = list(_batches(segments))
    claim_decode_dir(out_dir)
    with resumable(out_dir, fingerprint(store, segments, lang_dir, options)) as work:
        if store.directory.resolve() != (out_dir / POSTERIORS).resolve():
            mark_unfinished(out_dir)
            _copy_posteriors(store, segments, out_dir / POSTERIORS)
        decoded.save(unfinished=True)  # the directory may be its own source of posteriors
        logger.info("decoding %d segments", len(segments))
        decode = partial(_decode_batch, store, lang_dir, options, work)
        results = list(resume_jobs(decode, batches, work, jobs, unit="batch"))
        problems, empty, silent = {}, 0, 0
        with write_archive(out_dir / LATTICES, lang.words) as archive:
            for (start, batch), result in zip(batches, results, strict=True):
                if isinstance(result, Failure):
                    problems.update({segment.id: result.cause for segment in batch})
                    continue
                problems.update(result["problems"])
                empty, silent = empty + result["empty"], silent + result["silent"]
                for key, lattice in LatticeArchive(work / f"lattices-{start}").items():
                    archive.add(key, lattice)
        replace(decoded, has_lattices=True, problems=problems).save()
    return DecodeSummary(len(segments), empty, silent, list(dict.fromkeys(problems.values())))


def _copy_posteriors(store: PosteriorStore, segments: Sequence[Segment], target: Path) -> None:
    paths = {posteriors_path(store.directory, each.recording) for each in segments}
    paths |= {posteriors_path(store.directory, each.id, ".npy") for each in segments}
    with atomic_directory(target) as folder:
        write_tokens(folder / "tokens.txt", store.tokens)
        for path in filter(Path.is_file, paths):
            shutil.copyfile(path, folder / path.name)


def check_lang(lang_dir: Path, tokens: TokenSet) -> LangDir:
    """Raise unless it can decode these tokens. Special ones may go by other names, like <pad>."""
    lang = LangDir(lang_dir)
    for name in ("tokens.txt", "words.txt", "lexicon.txt", "HLG.pt"):
        if not (lang_dir / name).is_file():
            raise InputError(lang_dir, f"not a whole lang dir: it has no {name}")
    import_k2()
    if tokens.blank == lang.tokens.blank and tokens.spellings == lang.tokens.spellings:
        return lang
    pairs = enumerate(zip_longest(tokens.symbols, lang.tokens.symbols, fillvalue="absent"))
    token, (ours, theirs) = next((token, pair) for token, pair in pairs if pair[0] != pair[1])
    cause = f"made for another model: its token {token} is {theirs}, and the model's is {ours}"
    raise InputError(lang.directory / "tokens.txt", cause)


def _batches(segments: Sequence[Segment]) -> Iterator[tuple[int, Sequence[Segment]]]:
    start, seconds = 0, 0.0
    for stop, segment in enumerate(segments, 1):
        seconds += segment.end - segment.start
        if stop in (start + _BATCH_SEGMENTS, len(segments)) or seconds > _BATCH_SECONDS:
            yield start, segments[start:stop]
            start, seconds = stop, 0.0


def _decode_batch(
    store: PosteriorStore,
    lang_dir: Path,
    options: DecodeOptions,
    work: Path,
    batch: tuple[int, Sequence[Segment]],
) -> dict[str, Any]:
    decoder, (start, segments) = per_worker(Decoder, lang_dir, options), batch
    loaded, problems = {}, {}
    for segment in segments:
        try:
            loaded[segment.id] = store.load(segment)
        except InputError as error:
            problems[segment.id] = str(error)
    lattices = decoder.decode(list(loaded.values()))
    with write_archive(work / f"lattices-{start}") as archive:
        for key, lattice in zip(loaded, lattices, strict=True):
            archive.add(key, lattice)
    whole = [lattice for lattice in lattices if lattice.num_arcs]
    silent = sum(not lattice.word[best_arcs(lattice)].any() for lattice in whole)
    return {"problems": problems, "empty": len(lattices) - len(whole), "silent": silent}
