"""Opening a recogniser's lattices, posteriors or transcripts as one `Speech`."""

import logging
import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from tqdm import tqdm

from onoma_kws.errors import InputError, OnomaError
from onoma_kws.formats.inputs import SpeechInputs, all_of, words_path
from onoma_kws.formats.lattices import holds_kaldi, reweigh
from onoma_kws.formats.posteriors import PosteriorStore
from onoma_kws.formats.segments import group_segments
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.formats.tokens import read_tokens
from onoma_kws.languages.spelling import is_filler
from onoma_kws.lattice.archive import LatticeArchive, write_archive
from onoma_kws.lattice.posteriors import Posteriors, TokenSet
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.outputs import find_paths
from onoma_kws.speech.decode_dir import DecodeDir, is_decode_dir
from onoma_kws.speech.entries import read_entries, require_times
from onoma_kws.speech.layout import Layout, layout_of
from onoma_kws.transcripts.folders import Found, find_transcripts
from onoma_kws.transcripts.pipes import is_pipe, spooled
from onoma_kws.transcripts.placement import Placement
from onoma_kws.transcripts.store import TranscriptReader, TranscriptStore
from onoma_kws.utterance import Segment, Utterance, one_path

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
    transcripts: TranscriptStore | None = None  # of --transcript or --ctm

    @property
    def files(self) -> Sequence[Path]:
        given = replace(self.inputs, transcript=None, ctm=None)
        files = [path for _, path in find_paths(given) if path.is_file()]
        files += [self.archive.path] if self.archive is not None else []
        files += [self.posteriors.directory, *self.posteriors.others] if self.posteriors else []
        for held in self.transcripts.files.values() if self.transcripts else ():
            files += [each.path for each in held]
        return [*files, *(self.decoded.files if self.decoded else ())]

    def load_lattice(self, segment: Segment) -> Lattice | None:
        """Return a segment's lattice, or None if it has none. Its posteriors are not read."""
        if self.transcripts is not None:
            return one_path(self.transcripts.load(segment).to_utterance().tokens or ())
        if self.decoded is not None:
            return reweigh(self.decoded.load_lattice(segment), self.inputs.lm_weight)
        return None if self.archive is None else self.archive.get(segment.id)

    def load(self, segment: Segment) -> Utterance:
        """Return a segment's evidence. Unreadable posteriors become the utterance's `problem`."""
        if self.transcripts is not None:
            return self._load_transcript(self.transcripts, segment)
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

    def _load_transcript(self, transcripts: TranscriptStore, segment: Segment) -> Utterance:
        part = transcripts.load(segment)
        utterance = part.to_utterance()
        if self.posteriors is None or part.stated is None:
            return utterance
        try:
            whole = self.posteriors.load(part.stated)
        except InputError as error:
            return replace(utterance, problem=str(error))
        first, stop = (
            round((time - part.stated.start) / whole.frame_shift)
            if time < part.stated.end
            else None
            for time in (segment.start, segment.end)
        )
        return replace(utterance, posteriors=replace(whole, log_probs=whole.log_probs[first:stop]))


def open_speech(lattices: Path | None = None, **others: Any) -> OpenSpeech:
    """Open a recogniser's output, to read it a segment at a time.

    Args:
        lattices: a decode directory, or a file, directory or pattern of lattices in any format.
        others: the other fields of `SpeechInputs`, which are named as `onoma recover`'s options.

    Returns:
        Its `documents`, each a list of segments, for which `load` gives the `Utterance`.

    Raises:
        OnomaError: a file is missing or malformed, or the inputs do not fit each other.
    """
    return open_inputs(SpeechInputs(lattices, **others))


def open_inputs(
    inputs: SpeechInputs, scratch: Path | None = None, found: Found | None = None
) -> OpenSpeech:
    """Check the inputs against each other, and make every segment readable on its own.

    Other tools' lattices, and transcripts, are read once into a temporary file that lives as long
    as the result. Among several transcripts, one that cannot be read is left out with a warning.

    Args:
        inputs: what to read.
        scratch: where the temporary file goes. Workers on other machines must be able to see it.
        found: the transcripts to read, if not all. Then the caller warns of the unreadable ones.
    """
    transcript = inputs.transcript or inputs.ctm
    if inputs.transcript and inputs.ctm:
        raise OnomaError("give --transcript or --ctm, not both")
    if not (inputs.lattices or transcript or inputs.posteriors):
        raise OnomaError(
            "give the recogniser's output: --transcript, --ctm, --lattices or --posteriors"
        )
    if inputs.posteriors and not (inputs.segments or inputs.lattices):
        raise OnomaError("--posteriors needs --segments")
    layout = layout_of(inputs)
    if (decode_dir := _decode_dir(inputs)) and not transcript:
        return _complete(_open_decode_dir(decode_dir, inputs, layout), layout)
    if not (inputs.lattices or transcript):
        documents = group_segments(layout.segments, layout.documents)
        return _complete(OpenSpeech(inputs, _take_share(documents, inputs.share)), layout)
    temporary = Path(tempfile.mkdtemp(prefix=".onoma-input-", dir=scratch))
    try:
        if transcript:
            speech = _open_transcripts(inputs, found, layout, temporary)
        else:
            speech = _complete(_rewrite(inputs, layout, temporary / "lattices"), layout)
    except BaseException:
        shutil.rmtree(temporary, ignore_errors=True)
        raise
    owner = speech.transcripts or speech.archive
    weakref.finalize(owner, shutil.rmtree, temporary, ignore_errors=True)
    return speech


def _decode_dir(inputs: SpeechInputs) -> Path | None:
    found = next(filter(is_decode_dir, all_of(inputs.lattices)), None)
    if found and len(all_of(inputs.lattices)) > 1:
        raise InputError(found, "a decode directory of onoma's must be the only --lattices")
    return found


def _open_decode_dir(path: Path, inputs: SpeechInputs, layout: Layout) -> OpenSpeech:
    decoded = DecodeDir.open(path, inputs.use_posteriors and not inputs.posteriors)
    named = {
        each.id: layout.document_of(each) or document
        for document, segments in decoded.documents.items()
        for each in segments
    }
    documents = _take_share(group_segments(decoded.segments, named), inputs.share)
    return OpenSpeech(inputs, documents, decoded.vocabulary, decoded)


def _open_transcripts(
    inputs: SpeechInputs, found: Found | None, layout: Layout, scratch: Path
) -> OpenSpeech:
    """With posteriors, the tokens are shared among their segments and timed by them."""
    decoded, stated = None, layout.segments
    if inputs.lattices:
        if not (decode_dir := _decode_dir(inputs)):
            raise OnomaError("with a transcript, --lattices must be onoma's own decode directory")
        decoded = DecodeDir.open(decode_dir, use_posteriors=not inputs.posteriors)
        if decoded.store is None and not inputs.posteriors:
            raise InputError(decode_dir, "it has no posteriors to check a transcript against")
        stated = list(decoded.segments)
        layout = layout if inputs.documents else replace(layout, documents={**decoded.document_of})
    posteriors = _open_posteriors(inputs, stated, decoded) or (decoded.store if decoded else None)
    load = partial(_load_if_readable, posteriors) if posteriors else None
    given, is_ctm = all_of(inputs.transcript or inputs.ctm), bool(inputs.ctm)
    keep_going = not is_ctm and (len(given) > 1 or given[0].is_dir())
    reader = TranscriptReader(
        Placement(stated, layout.speakers, load), is_ctm, inputs.encoding, keep_going
    )
    paths = [
        spooled(each, scratch / str(n)) if is_pipe(each) else each for n, each in enumerate(given)
    ]
    try:
        wanted = find_transcripts(paths) if found is None else found
        transcripts, segments = reader.write_store(wanted, scratch / "tokens")
    except InputError as error:  # name the pipe, and not its copy
        path = dict(zip(paths, given, strict=True)).get(Path(error.path), error.path)
        raise InputError(path, error.cause, error.line) from error
    for message in reader.unreadable.values() if found is None else ():
        logger.warning("%s", message)
    named = {
        each.id: layout.document_of(origin or each) or default
        for each, (origin, default) in segments.items()
    }
    documents = _take_share(group_segments(segments, named), inputs.share)
    if inputs.share:
        transcripts = transcripts.to_share(inputs.share[0], chain(*documents.values()))
    speech = OpenSpeech(inputs, documents, transcripts=transcripts, posteriors=posteriors)
    return _complete(speech, layout)


def _load_if_readable(store: PosteriorStore, segment: Segment) -> Posteriors | None:
    """Return a segment's posteriors, or None: the error is reported when the segment is loaded."""
    try:
        return store.load(segment)
    except InputError:
        return None


def _rewrite(inputs: SpeechInputs, layout: Layout, path: Path) -> OpenSpeech:
    stated, share = layout.segments, inputs.share
    if inputs.lattices and stated:  # the other shares' lattices need not be aligned
        documents, share = _take_share(group_segments(stated, layout.documents), share), None
        stated = [each for segments in documents.values() for each in segments]
    skipped = {each.id for each in layout.segments} - {each.id for each in stated}
    entries = read_entries(all_of(inputs.lattices), inputs, stated, skipped=skipped)
    found, problems, table = {}, {}, None
    with write_archive(path) as archive:
        for segment, entry in tqdm(entries, "reading", disable=None, unit=" segments"):
            require_times(entry)
            found[segment.id], table = segment, entry.vocabulary or table
            if entry.problem:
                problems[segment.id] = entry.problem
            if entry.lattice is not None:
                archive.add(segment.id, entry.lattice)
    if missing := [each for each in stated if each.id not in found]:
        logger.warning("%d of %d segments have no lattice", len(missing), len(stated))
    segments = [*found.values(), *(missing if inputs.posteriors else ())]
    documents = _take_share(group_segments(segments, layout.documents), share)
    vocabulary = None if table is None else [word for word in table if not is_filler(word)]
    return OpenSpeech(
        inputs, documents, vocabulary, archive=LatticeArchive(path), problems=problems
    )


def _take_share(
    documents: dict[str, list[Segment]], share: tuple[int, int] | None
) -> dict[str, list[Segment]]:
    """Return the j-th of n runs of documents, each of about as many segments."""
    if share is None:
        return documents
    total, before, taken = sum(map(len, documents.values())), 0, {}
    for document, segments in documents.items():
        if int((before + len(segments) / 2) * share[1] / total) + 1 == share[0]:
            taken[document] = segments
        before += len(segments)
    return taken


def _complete(speech: OpenSpeech, layout: Layout) -> OpenSpeech:
    inputs = speech.inputs
    segments = [each for held in speech.documents.values() for each in held]
    is_unused = segments and not any(map(layout.document_of, [*segments, *layout.segments]))
    if inputs.documents and is_unused and (layout.segments or not inputs.share):
        raise InputError(all_of(inputs.documents)[0], f"names no segment, such as {segments[0].id}")
    if speech.vocabulary is None and (words := words_path(inputs)):
        speech = replace(speech, vocabulary=read_vocabulary(words))
    if speech.transcripts:
        return speech
    return replace(speech, posteriors=_open_posteriors(inputs, segments, speech.decoded))


def _open_posteriors(
    inputs: SpeechInputs, segments: list[Segment], decoded: DecodeDir | None
) -> PosteriorStore | None:
    if inputs.posteriors is None or not segments:
        return None
    # Kaldi's frames are another model's, so the posteriors' own shift is measured.
    frame_shift = None if any(map(holds_kaldi, all_of(inputs.lattices))) else inputs.frame_shift
    tokens = decoded.tokens if decoded and not inputs.tokens else _find_tokens(inputs)
    first, *others = all_of(inputs.posteriors)
    return PosteriorStore.open(first, tokens, segments, frame_shift, tuple(others))


def _find_tokens(inputs: SpeechInputs) -> TokenSet:
    beside = (home / "tokens.txt" for home in (inputs.lang_dir, *all_of(inputs.posteriors)) if home)
    path = inputs.tokens or next(filter(Path.exists, beside), None)
    if path is None:
        raise OnomaError("--posteriors needs --tokens, or a --lang-dir that has tokens.txt")
    return read_tokens(path)
