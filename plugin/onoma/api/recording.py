"""The names, context and date of one call, checked and turned into an engine's `Hints`."""

import datetime
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from onoma.batch.language import require_language
from onoma.corpus.dates import parse_date
from onoma.names.context import Context, read_context
from onoma.names.lists import ListedName, NameList, Unusable, parse_names
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.priors.listed import NameLists
from onoma.recovery.results import RecoveredDocument
from onoma.review.corrections import Corrections, Review
from onoma_kws.errors import OnomaError
from onoma_kws.utterance import Utterance

_KEPT_LISTS = 8  # callers often give the same names again

logger = logging.getLogger(__name__)


class Loaded:
    """All that a `Recoverer` has read from its files."""

    def __init__(self, engine: Engine, corrections: Corrections) -> None:
        self.engine, self.corrections = engine, corrections
        self.indexed = lru_cache(_KEPT_LISTS)(partial(indexed, engine))


@dataclass(frozen=True)
class Recording:
    document: str
    date: datetime.date | None
    names: NameList
    context: Context | None

    @staticmethod
    def from_arguments(
        engine: Engine, names: Any, context: Any, date: Any, document: Any
    ) -> "Recording":
        """Check the arguments of `Recoverer.recover`."""
        if not isinstance(document, str | Integral):
            raise OnomaError(f"document must be a string or a number, not {document!r:.40}")
        document = str(document)
        texts = _texts(context, engine.sources.encoding, document)
        script = Context.from_text(texts, engine.pronouncer.language) if texts else None
        return Recording(document, _date(date), parse_names(names), script)

    def hints(self, loaded: Loaded) -> tuple[Hints, list[str]]:
        """Return what the engine is to seek, and a warning for each name that it cannot."""
        lists = loaded.indexed(tuple(self.names.names), tuple(self.names.unusable))
        hints = Hints(self.date, lists.keywords(self.document))
        hints = loaded.engine.with_context(hints, self.context, None) if self.context else hints
        return hints, list(map(str, lists.unusable))


class LiveRecording:
    """A recording that is recovered again and again, by whichever engine is the newest."""

    def __init__(self, recording: Recording, current: Callable[[], Loaded]) -> None:
        self.document, self._recording, self._current = recording.document, recording, current
        self._prepared = lru_cache(1)(self._prepare)
        self.language, self._has_warned = current().engine.pronouncer.language, False
        self.warnings = self._prepared(current())[2]

    def with_names(self, names: Iterable[Any]) -> "LiveRecording":
        return LiveRecording(replace(self._recording, names=parse_names(names)), self._current)

    def recover(self, utterances: Sequence[Utterance]) -> RecoveredDocument:
        """Recover a window. Another language gets no edits, as an error would end the stream."""
        loaded = self._current()
        try:
            if loaded.engine.sources.language is None:
                require_language(reversed(utterances), self.language)
        except OnomaError as error:
            if not self._has_warned:
                logger.warning("%s is left as it is: %s", self.document, error)
            self._has_warned = True
            return RecoveredDocument(self.document, [], [])
        hints, review, _ = self._prepared(loaded)
        return review.apply(loaded.engine.recover(self.document, utterances, hints))

    def _prepare(self, loaded: Loaded) -> tuple[Hints, Review, list[str]]:
        hints, warnings = self._recording.hints(loaded)
        review = loaded.corrections.review("", (), hints.names)  # a stream has no places to redo
        return review.added_to(hints), review, warnings


def indexed(engine: Engine, names: Sequence[ListedName], bad: Sequence[Unusable]) -> NameLists:
    """Return names made searchable, with all that is wrong with their list."""
    lists = NameLists.from_names(names, engine.pronouncer, engine.vocabulary)
    return replace(lists, unusable=sorted([*bad, *lists.unusable]))


def _date(given: Any) -> datetime.date | None:
    try:
        is_plain = given is None or type(given) is datetime.date
        return given if is_plain else parse_date(str(given))
    except ValueError as error:
        raise OnomaError(f"date: {error}") from error


def _texts(given: Any, encoding: str | None, document: str) -> list[str]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    items = list(given) if is_several else [] if given is None else [given]
    if wrong := [each for each in items if not isinstance(each, str | PathLike)]:
        raise OnomaError(f"a context is a text or a pathlib.Path, not {wrong[0]!r:.40}")
    texts = [each for each in items if isinstance(each, str) and each]
    if paths := [Path(each) for each in items if not isinstance(each, str)]:
        texts += read_context(paths, encoding=encoding, documents=[document]).texts(document)
    return texts
