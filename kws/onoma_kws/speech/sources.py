"""One `Speech` from whatever a recogniser left: lattices, posteriors or a CTM."""

import logging
import math
import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from onoma_kws.errors import InputError, OnomaError
from onoma_kws.formats.lattices import holds_kaldi, reweigh
from onoma_kws.formats.posteriors import PosteriorStore
from onoma_kws.formats.segments import group_segments
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.formats.tokens import read_tokens
from onoma_kws.lattice.archive import LatticeArchive, write_archive
from onoma_kws.lattice.record import Lattice
from onoma_kws.speech.decode_dir import DecodeDir, is_decode_dir
from onoma_kws.speech.entries import read_entries, require_times
from onoma_kws.speech.inputs import SpeechInputs, words_path
from onoma_kws.speech.layout import layout_of
from onoma_kws.speech.record import Segment, TokenSet, Utterance
from onoma_kws.spelling import is_filler

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class OpenSpeech:
    """A `Speech` that also knows the inputs it came from."""

    inputs: SpeechInputs
    documents: Mapping[str, Sequence[Segment]]
    vocabulary: Sequence[str] | None = None
    decoded: DecodeDir | None = None
    archive: LatticeArchive | None = None  # any other lattices, rewritten for random access
    posteriors: PosteriorStore | None = None
    problems: Mapping[str, str] = field(default_factory=dict)  # by segment

    @property
    def files(self) -> Sequence[Path]:
        named = [
            each for each in vars(self.inputs).values() if isinstance(each, Path) and each.is_file()
        ]
        stores = [self.archive.path] if self.archive is not None else []
        stores += [self.posteriors.directory] if self.posteriors else []
        return [*named, *stores, *(self.decoded.files if self.decoded else ())]

    def load_lattice(self, segment: Segment) -> Lattice | None:
        if self.decoded is not None:
            return reweigh(self.decoded.load_lattice(segment), self.inputs.lm_weight)
        return None if self.archive is None else self.archive.get(segment.id)

    def load(self, segment: Segment) -> Utterance:
        if self.decoded is not None:
            utterance = self.decoded.load(segment)
            utterance = replace(
                utterance, lattice=reweigh(utterance.lattice, self.inputs.lm_weight)
            )
        else:
            lattice = self.load_lattice(segment)
            utterance = Utterance(segment, lattice, problem=self.problems.get(segment.id))
        if self.posteriors is None:
            return utterance
        try:
            return replace(utterance, posteriors=self.posteriors.load(segment))
        except InputError as error:
            return replace(utterance, problem=str(error))


def open_speech(lattices: Path | None = None, **others: Any) -> OpenSpeech:
    """`open_inputs`, given the fields of `SpeechInputs`."""
    return open_inputs(SpeechInputs(lattices, **others))


def open_inputs(inputs: SpeechInputs, scratch: Path | None = None) -> OpenSpeech:
    """Check the inputs against each other, and make every segment readable on its own.

    Other tools' lattices and CTMs are read once, into a temporary archive under `scratch` that
    lives as long as the result. Workers on other machines need a `scratch` that they can see.
    """
    if inputs.lattices and inputs.ctm:
        raise OnomaError("give --lattices or --ctm, not both")
    if not (inputs.lattices or inputs.ctm or inputs.posteriors):
        raise OnomaError("give the recogniser's output: --lattices, --posteriors or --ctm")
    layout, speech, temporary = layout_of(inputs), OpenSpeech(inputs, {}), None
    segments, documents = layout.segments, layout.documents
    try:
        if inputs.lattices and is_decode_dir(inputs.lattices):
            decoded = DecodeDir.open(
                inputs.lattices, inputs.use_posteriors and not inputs.posteriors
            )
            speech = replace(speech, decoded=decoded, vocabulary=decoded.vocabulary)
            owned = [(each, name) for name, held in decoded.documents.items() for each in held]
            segments = [each for each, _ in owned]
            documents = {each.id: layout.document_of(each) or name for each, name in owned}
        elif inputs.lattices or inputs.ctm:
            temporary = Path(tempfile.mkdtemp(prefix=".onoma-input-", dir=scratch))
            speech, segments = _rewrite(speech, segments, temporary / "lattices")
        if inputs.documents and segments and not any(map(layout.document_of, segments)):
            raise InputError(inputs.documents, f"names no segment, such as {segments[0].id}")
        words = None if speech.vocabulary else words_path(inputs)
        speech = replace(
            speech,
            documents=group_segments(segments, documents),
            vocabulary=read_vocabulary(words) if words else speech.vocabulary,
            posteriors=_open_posteriors(inputs, segments, speech.decoded),
        )
        return speech
    finally:
        if temporary is not None:
            weakref.finalize(speech, shutil.rmtree, temporary, ignore_errors=True)


def _rewrite(
    speech: OpenSpeech, stated: list[Segment], path: Path
) -> tuple[OpenSpeech, list[Segment]]:
    inputs, segments, problems, table = speech.inputs, {}, {}, None
    entries = read_entries([inputs.lattices] if inputs.lattices else [], inputs, stated)
    with write_archive(path) as archive:
        for segment, entry in tqdm(entries, "reading", disable=None, unit=" segments"):
            require_times(entry)
            segments[segment.id], table = segment, entry.vocabulary or table
            if entry.problem:
                problems[segment.id] = entry.problem
            if entry.lattice is not None:
                archive.add(segment.id, entry.lattice)
    if missing := [each for each in stated if each.id not in segments]:
        logger.info("%d of %d segments have no lattice", len(missing), len(stated))
    vocabulary = None if table is None else [word for word in table if not is_filler(word)]
    speech = replace(speech, archive=LatticeArchive(path), problems=problems, vocabulary=vocabulary)
    return speech, [*segments.values(), *(missing if inputs.posteriors else ())]


def _open_posteriors(
    inputs: SpeechInputs, segments: list[Segment], decoded: DecodeDir | None
) -> PosteriorStore | None:
    if inputs.posteriors is None:
        return None
    if not inputs.segments and (inputs.ctm or not inputs.lattices):
        raise OnomaError("--posteriors needs --segments")
    # Kaldi's frames are another model's, so the posteriors' own shift is measured.
    frame_shift = None if inputs.lattices and holds_kaldi(inputs.lattices) else inputs.frame_shift
    tokens = decoded.tokens if decoded and not inputs.tokens else _find_tokens(inputs)
    return PosteriorStore.open(
        inputs.posteriors, tokens, _sample(inputs.posteriors, segments), frame_shift
    )


def _find_tokens(inputs: SpeechInputs) -> TokenSet:
    beside = (home / "tokens.txt" for home in (inputs.lang_dir, inputs.posteriors) if home)
    path = inputs.tokens or next(filter(Path.exists, beside), None)
    if path is None:
        raise OnomaError("--posteriors needs --tokens, or a --lang-dir that has tokens.txt")
    return read_tokens(path)


def _sample(directory: Path, segments: list[Segment]) -> Segment:
    """The longest segment that has posteriors and an end."""
    stored = {path.stem for path in directory.glob("*.np[yz]")}
    usable = [
        each
        for each in segments
        if (each.recording in stored or each.id in stored) and math.isfinite(each.end)
    ]
    if not usable:
        raise InputError(directory, "holds no RECORDING.npz or SEGMENT.npy for the segments given")
    return max(usable, key=lambda each: each.end - each.start)
