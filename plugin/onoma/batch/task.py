"""An engine together with the documents of one run."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from onoma.batch.language import require_language, spoken_language
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.results import RecoveredDocument
from onoma.review.corrections import Corrections, Review
from onoma_kws.errors import OnomaError
from onoma_kws.utterance import Segment, Speech

if TYPE_CHECKING:
    from onoma.names.context import Context


@dataclass(frozen=True, eq=False)
class RecoveryTask:
    """It pickles cheaply, to go to workers."""

    speech: Speech
    sources: Sources
    options: RecoveryOptions
    dates: Mapping[str, datetime.date] = field(default_factory=dict)
    # Where `speech` is only the new part of an archive: the rest's documents, and its language.
    done: Mapping[str, Sequence[Segment]] = field(default_factory=dict)
    language: str | None = None

    def __post_init__(self) -> None:
        sources = self.sources
        if not (sources.model or sources.names or sources.context or sources.corrections):
            raise OnomaError("there are no names to look for: give a model, a list or a context")


class SpeechRecovery:
    def __init__(self, task: RecoveryTask) -> None:
        self.task = task
        self._documents = {**task.done, **task.speech.documents}
        language = task.language or spoken_language(task.sources, task.speech)
        sources = replace(task.sources, language=task.sources.language or language)
        self.engine = Engine(sources, task.options, task.speech.vocabulary)
        self._corrections = Corrections.read(task.sources, self.engine)
        self.review = lru_cache(maxsize=1)(self._review)

    def _review(self, document: str) -> Review:
        """Return what the editor has said that bears on a document."""
        speech = self.task.speech
        words = (w.text for s in speech.documents[document] for w in speech.load(s).words)
        return self._corrections.review(document, words)

    def hints(self, document: str) -> Hints:
        hints = self.review(document).added_to(Hints(self.task.dates.get(document)))
        if self.task.sources.context is None:
            return hints
        return self.engine.with_context(hints, self._context, document)

    def recover(self, document: str) -> RecoveredDocument:
        speech, segments = self.task.speech, self.task.speech.documents[document]
        if self.task.sources.language is None and speech.vocabulary is None:
            require_language(map(speech.load, segments), self.engine.pronouncer.language)
        recovered = self.engine.recover(document, map(speech.load, segments), self.hints(document))
        return self.review(document).apply(recovered)

    def unusable(self) -> list[str]:
        """Return a line for each name, and each correction, that cannot be used."""
        lists = self.engine.lists
        strays = (key for key in lists.by_document if key and key not in self._documents)
        return [
            *map(str, lists.unusable),
            *(f"the names for {key} are unused: no such document" for key in strays),
            *self._corrections.strays(self._documents),
        ]

    @cached_property
    def _context(self) -> "Context":
        from onoma.names.context import read_context

        sources, documents = self.task.sources, list(self._documents)
        assert sources.context
        return read_context(
            sources.context, self.engine.pronouncer.language, sources.encoding, documents
        )
