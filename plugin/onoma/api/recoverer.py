"""`Recoverer`: loads once, and then answers calls from memory."""

import datetime
import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from onoma.api.result import Result
from onoma.api.speech import Recogniser, is_array, is_fsa
from onoma.api.stream import Stream
from onoma.api.warm_up import sample_calls
from onoma.batch.language import require_language
from onoma.names.context import Context
from onoma.names.lists import parse_names
from onoma.recovery.candidates.one_best import first_pass
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.priors.listed import NameLists
from onoma.review.corrections import Corrections
from onoma_kws.errors import OnomaError
from onoma_kws.formats.inputs import SpeechInputs, find_lexicon, words_path
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.transcripts.memory import parse_transcript

_Path = str | PathLike[str]

logger = logging.getLogger(__name__)


class Recoverer:
    """Puts names into transcripts, posteriors and lattices. One can serve any number of threads.

    Every argument is optional. Files are read here, and never in a call.

    Args:
        model: a directory from `onoma train`.
        names: sought in every call: a file of names, or a list such as `recover` takes.
        language: of the speech, such as "fr". By default it is the model's, or English, and a
            transcript that is clearly in another is refused.
        corrections: one or more copies of `changes.tsv` that an editor has marked.
        tokens: for posteriors: the model's tokens.txt, or its symbols in order.
        frame_shift: the seconds of a frame. With a `lang_dir` it is 0.04 by default.
        lang_dir: icefall's, for a `k2.Fsa`. It also gives the tokens, vocabulary and lexicon.
        calibration: a file from `onoma calibrate`.
        encoding: that of files which are neither UTF-8 nor UTF-16.
        options: such as the threshold.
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
        marked = [corrections] if isinstance(corrections, str | PathLike) else corrections
        sources = Sources(
            model=_path(model),
            names=Path(names) if isinstance(names, str | PathLike) else None,
            lexicon=find_lexicon(inputs),
            calibration=_path(calibration),
            language=language,
            encoding=encoding,
            corrections=tuple(map(Path, marked)),
        )
        words = words_path(inputs)
        self._engine = Engine(sources, options, read_vocabulary(words) if words else None)
        if not (names is None or isinstance(names, str | PathLike)):
            self._engine.lists = self._lists(names)
        for warning in _warnings(self._engine.lists):
            logger.warning("%s", warning)
        self._corrections = Corrections.read(sources, self._engine)
        for speech, others in sample_calls(self._recogniser, self._engine.pool):
            self.recover(speech, **others)

    def recover(
        self,
        speech: Any,
        names: Iterable[Any] = (),
        *,
        context: str | Iterable[str] | None = None,
        posteriors: Any = None,
        date: datetime.date | None = None,
        document: str = "speech",
    ) -> Result:
        """Return the speech with its names put right. Nothing that is given is changed.

        Args:
            speech: text, Whisper's dict, faster-whisper's segments or a `k2.Fsa`, in whose words
                only names change; or CTC posteriors [frame, token], which are also rescored.
            names: for this call: strings, `ListedName`s, dicts with "name" and any of "weight",
                "aliases" and "pronunciations", or one dict from each name to its weight.
            context: the text of a script, agenda or slides, whose names are sought too.
            posteriors: of the same speech as a transcript or lattice: evidence of what was said.
            date: of the recording. A model favours the names in the news then.
            document: the id by which lists and corrections know this recording.

        Raises:
            OnomaError: an input is not of any of these kinds. The message says why.
        """
        hints, warnings = self._hints(names, context, date, document)
        heard = None if posteriors is None else self._recogniser.posteriors(posteriors)
        transcript = None
        if is_fsa(speech):
            utterances = [self._recogniser.from_fsa(speech, document, heard)]
        elif is_array(speech):
            if heard is not None:
                raise OnomaError("the speech is an array of posteriors already; give only one")
            utterances = [self._recogniser.from_posteriors(speech, document)]
        else:
            transcript = parse_transcript(speech, document, heard)
            utterances = transcript.utterances
            if self._engine.sources.language is None:
                require_language(utterances, self._engine.pronouncer.language)
            if heard and utterances and utterances[0].posteriors is None:
                warnings.append("the posteriors do not spell the transcript, and are not used")
        said = (token.text for each in utterances for token in first_pass(each))
        review = self._corrections.review(document, said, hints.names)
        recovered = review.apply(self._engine.recover(document, utterances, review.added_to(hints)))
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

    def stream(
        self,
        names: Iterable[Any] = (),
        *,
        context: str | Iterable[str] | None = None,
        date: datetime.date | None = None,
        document: str = "speech",
    ) -> Stream:
        """Start a stream, for one thread at a time. The arguments are those of `recover`."""
        hints, warnings = self._hints(names, context, date, document)
        for warning in warnings:
            logger.warning("%s", warning)
        review = self._corrections.review("", (), hints.names)  # a stream has no places to redo
        return Stream(self._engine, self._recogniser, review, review.added_to(hints), document)

    def _hints(
        self,
        names: Iterable[Any],
        context: str | Iterable[str] | None,
        date: datetime.date | None,
        document: str,
    ) -> tuple[Hints, list[str]]:
        if isinstance(names, str | bytes | PathLike):
            raise OnomaError(f"names must be a list, as in [{names!r}]; give a file to Recoverer")
        lists = self._lists(() if names is None else names)
        hints = Hints(date, lists.keywords(document))
        if context:
            texts = Context.from_text(context, self._engine.pronouncer.language)
            hints = self._engine.with_context(hints, texts, None)
        return hints, _warnings(lists)

    def _lists(self, names: Iterable[Any]) -> NameLists:
        listed = parse_names(names)
        lists = NameLists.from_names(listed.names, self._engine.pronouncer, self._engine.vocabulary)
        return replace(lists, unusable=sorted([*listed.unusable, *lists.unusable]))


def _path(path: _Path | None) -> Path | None:
    return None if path is None else Path(path)


def _warnings(lists: NameLists) -> list[str]:
    return [f"names:{each.line}: {each.text}: {each.reason}" for each in lists.unusable]
