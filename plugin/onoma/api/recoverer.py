"""`Recoverer`: loads once, and then answers calls from memory."""

import datetime
import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from onoma.api.recording import LiveRecording, Loaded, Recording, indexed
from onoma.api.reloading import Reloading
from onoma.api.result import Result
from onoma.api.speech import Recogniser, is_array, is_fsa
from onoma.api.stream import Stream
from onoma.api.warm_up import SAMPLE_NAMES, SAMPLE_TEXT, sample_speech
from onoma.batch.language import require_language
from onoma.names.lists import NameList, parse_names
from onoma.recovery.engine import Engine
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.review.corrections import Corrections
from onoma_kws.errors import OnomaError
from onoma_kws.formats.inputs import SpeechInputs, find_lexicon, words_path
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.transcripts.memory import parse_transcript

_Path = str | PathLike[str]

logger = logging.getLogger(__name__)


class Recoverer:
    """Puts names into transcripts, posteriors and lattices. One can serve any number of threads.

    Every argument is optional. Files are read here, and a call never waits for them. When
    `onoma train` updates the model, the next call starts loading it in the background.

    Args:
        model: a directory from `onoma train`.
        names: sought in every call: a file, a list of `Path`s, or names as `recover` takes them.
        language: of the speech, such as "fr". By default it is the model's, or English, and a
            transcript that is clearly in another is refused.
        corrections: one or more copies of `changes.tsv` that an editor has marked.
        tokens: for posteriors: the model's tokens.txt, or its symbols in order.
        frame_shift: the seconds of a frame. With a `lang_dir` it is 0.04 by default.
        lang_dir: icefall's, for a `k2.Fsa`. It also gives the tokens, vocabulary and lexicon.
        calibration: a file from `onoma calibrate`.
        encoding: that of files which are neither UTF-8 nor UTF-16.
        options: such as the threshold.

    Raises:
        OnomaError: a file is missing or malformed.
    """

    def __init__(
        self,
        model: _Path | None = None,
        names: _Path | Iterable[Any] | None = None,
        language: str | None = None,
        *,
        corrections: _Path | Iterable[_Path] = (),
        tokens: _Path | Sequence[str] | None = None,
        frame_shift: float | None = None,
        lang_dir: _Path | None = None,
        calibration: _Path | None = None,
        encoding: str | None = None,
        options: RecoveryOptions | None = None,
    ) -> None:
        inputs = SpeechInputs(lang_dir=_path(lang_dir))
        self._recogniser = Recogniser.open(tokens, inputs.lang_dir, frame_shift)
        given: Any = () if names is None else names
        given = list(given) if isinstance(given, Iterator) else given
        is_files = isinstance(given, list | tuple) and all(isinstance(n, PathLike) for n in given)
        is_files = is_files or isinstance(given, str | PathLike)
        sources = Sources(
            model=_path(model),
            names=(_paths(given) or None) if is_files else None,
            lexicon=find_lexicon(inputs),
            calibration=_path(calibration),
            language=language,
            encoding=encoding,
            corrections=_paths(corrections),
        )
        words = words_path(inputs)
        vocabulary = read_vocabulary(words) if words else None
        listed = None if is_files else parse_names(given)
        load = partial(_load, sources, options, vocabulary, listed, self._recogniser)
        self._loaded = Reloading(load, sources.model)

    def reload(self) -> None:
        """Read the model, the lists and the corrections again, and wait until they are in use.

        Calls and streams in other threads go on meanwhile, with what was loaded before.

        Raises:
            OnomaError: a file is missing or malformed. What was loaded before stays in use.
        """
        self._loaded.reload()

    def recover(
        self,
        speech: Any,
        names: Iterable[Any] = (),
        *,
        context: _Path | Iterable[_Path] | None = None,
        posteriors: Any = None,
        date: datetime.date | str | None = None,
        document: str | int = "speech",
    ) -> Result:
        """Put the names into some speech. Nothing that is given is changed.

        Args:
            speech: text, Whisper's dict, faster-whisper's segments or a `k2.Fsa`, in whose words
                only names change; or CTC posteriors [frame, token], which are also rescored.
            names: for this call: strings, `ListedName`s, dicts with "name" and any of "weight",
                "aliases" and "pronunciations", or one dict from each name to its weight.
            context: scripts, agendas or slides, whose names are sought too: texts, or `Path`s.
            posteriors: of the same speech as a transcript or lattice: evidence of what was said.
            date: of the recording, such as "2021-04-04". A model favours the names of that time.
            document: the id by which lists and corrections know this recording.

        Returns:
            The corrected speech, with its edits.

        Raises:
            OnomaError: an input is not of any of these kinds. The message says why.
        """
        loaded = self._loaded.current()
        recording = Recording.from_arguments(loaded.engine, names, context, date, document)
        return _recover(loaded, self._recogniser, recording, speech, posteriors)

    def stream(
        self,
        names: Iterable[Any] = (),
        *,
        context: _Path | Iterable[_Path] | None = None,
        date: datetime.date | str | None = None,
        document: str | int = "speech",
    ) -> Stream:
        """Start recovering live speech.

        Args:
            names, context, date, document: as for `recover`.

        Returns:
            A new `Stream`, for one thread at a time.
        """
        engine = self._loaded.current().engine
        recording = Recording.from_arguments(engine, names, context, date, document)
        live = LiveRecording(recording, self._loaded.current)
        for warning in live.warnings:
            logger.warning("%s", warning)
        return Stream(live, self._recogniser)


def _load(
    sources: Sources,
    options: RecoveryOptions | None,
    vocabulary: Collection[str] | None,
    names: NameList | None,
    recogniser: Recogniser,
) -> Loaded:
    engine = Engine(sources, options, vocabulary)
    if names is not None:
        engine.lists = indexed(engine, names.names, names.unusable)
    for warning in engine.lists.unusable:
        logger.warning("%s", warning)
    loaded = Loaded(engine, Corrections.read(sources, engine))
    sample = Recording.from_arguments(engine, SAMPLE_NAMES, SAMPLE_TEXT, None, "sample")
    for speech, posteriors in sample_speech(recogniser, engine.pool):
        _recover(loaded, recogniser, sample, speech, posteriors)
    return loaded


def _recover(
    loaded: Loaded, recogniser: Recogniser, recording: Recording, speech: Any, posteriors: Any
) -> Result:
    engine, document, transcript = loaded.engine, recording.document, None
    hints, warnings = recording.hints(loaded)
    heard = None if posteriors is None else recogniser.posteriors(posteriors)
    if is_fsa(speech):
        utterances = [recogniser.from_fsa(speech, document, heard)]
    elif is_array(speech):
        if heard is not None:
            raise OnomaError("the speech is an array of posteriors already; give only one")
        utterances = [recogniser.from_posteriors(speech, document)]
    else:
        transcript = parse_transcript(speech, document, heard)
        utterances = transcript.utterances
        if engine.sources.language is None:
            require_language(utterances, engine.pronouncer.language)
        if heard and utterances and utterances[0].posteriors is None:
            warnings.append("the posteriors do not spell the transcript, and are not used")
    said = (token.text for each in utterances for token in each.words)
    review = loaded.corrections.review(document, said, hints.names)
    recovered = review.apply(engine.recover(document, utterances, review.added_to(hints)))
    warnings += review.strays
    words = [
        replace(word, start=word.start + each.segment.start, end=word.end + each.segment.start)
        for each in recovered.segments
        for word in each.words
    ]
    text = " ".join(each.word for each in words)
    output = transcript.apply(recovered.edits) if transcript else text
    text = output if isinstance(output, str) else text
    changes = review.changes(recovered)
    return Result(text, output, words, recovered.edits, recovered.hits, changes, warnings)


def _path(given: Any) -> Path | None:
    """It is made absolute, since it may be read again from another working directory."""
    if not isinstance(given, str | PathLike | None):
        raise OnomaError(f"expected the path of a file or a directory, not {given!r:.40}")
    return None if given is None else Path(given).absolute()


def _paths(given: Any) -> tuple[Path, ...]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return tuple(filter(None, map(_path, given if is_several else [given])))
