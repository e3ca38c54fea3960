"""One document through search, decision and second pass."""

import datetime
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from onoma.corpus.lexical import is_common_word
from onoma.focusing.model import FocusingModel
from onoma.model.store import read_parts
from onoma.recovery.calibration import SHIPPED, Calibration, Weights
from onoma.recovery.catalogue.knowledge import Knowledge
from onoma.recovery.decision.context import ContextModel
from onoma.recovery.decision.decider import decide, with_context
from onoma.recovery.decision.setting import corrected
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.record import Hit, RecoveredDocument, RecoveredSegment
from onoma.recovery.search.findings import Findings
from onoma.recovery.search.searcher import Searcher
from onoma.recovery.second_pass.alternatives import ChosenHit, splice_hits
from onoma.recovery.second_pass.choosing import choose_hits
from onoma.recovery.second_pass.rescoring import Hypotheses, rescore_story
from onoma_kws.arrays import Floats
from onoma_kws.utterance import Utterance

LEAST_REPORTED = 0.02  # the confidence from which a rejected hit is listed


@dataclass(frozen=True)
class Weighed:
    """A document short only of the choice among its hypotheses."""

    findings: Findings
    probability: Floats  # [candidate]
    lists: list[Hypotheses]  # [segment]
    weights: Weights


class Recoverer:
    """Loads a model or a list once, and then recovers any number of documents.

    `vocabulary` is the recogniser's words; by default, those that the model was trained for.
    """

    def __init__(
        self,
        sources: Sources,
        options: RecoveryOptions | None = None,
        vocabulary: Collection[str] | None = None,
    ) -> None:
        self.options = options or RecoveryOptions()
        calibration = Calibration.load(sources.calibration or SHIPPED)
        self.knowledge = Knowledge(sources, vocabulary)
        self.use(calibration)
        self._lm_dir = read_parts(sources.model).get("lm") if sources.model else None

    def use(self, calibration: Calibration) -> None:
        self.calibration = calibration
        self._searcher = Searcher(self.knowledge, calibration.confusions, self.options)

    @cached_property
    def _focusing(self) -> FocusingModel | None:
        return FocusingModel.load(self._lm_dir) if self._lm_dir else None

    @cached_property
    def context(self) -> ContextModel:
        return ContextModel(self._focusing.general if self._focusing else None)

    def recover(
        self, document: str, utterances: Iterable[Utterance], date: datetime.date | None = None
    ) -> RecoveredDocument:
        """Utterances come in the order spoken. Only a few have their posteriors held at once."""
        return self.finish(document, *self.search_keeping_lattices(document, utterances, date))

    def search_keeping_lattices(
        self, document: str, utterances: Iterable[Utterance], date: datetime.date | None
    ) -> tuple[list[Utterance], Findings]:
        light: list[Utterance] = []

        def remembered() -> Iterator[Utterance]:
            for each in utterances:
                light.append(replace(each, posteriors=None))
                yield each

        return light, self.search(document, remembered(), date)

    def search(
        self, document: str, utterances: Iterable[Utterance], date: datetime.date | None = None
    ) -> Findings:
        return self._searcher.search(document, utterances, date)

    def weigh(self, utterances: Sequence[Utterance], findings: Findings) -> Weighed:
        weights = self.calibration.weights[findings.kind]
        weights = replace(weights, threshold=self.options.threshold or weights.threshold)
        findings, probability = decide(
            with_context(findings, self.context), self.calibration.decider
        )
        probability = corrected(findings, probability, self.knowledge)
        findings = self._in_written_form(findings, probability)
        chosen, lists = choose_hits(findings, probability, weights.threshold), []
        for number, (utterance, draft) in enumerate(zip(utterances, findings.drafts, strict=True)):
            hits = [
                ChosenHit(row, findings.candidates[row], float(probability[row]))
                for row in chosen.get(number, ())
            ]
            spliced = splice_hits(utterance.lattice, draft, hits, weights, self.context)
            lists.append(Hypotheses.draw(spliced, self.options.n_best, weights))
        if self.options.language_model != "none" and self._focusing is not None:
            general_only = self.options.language_model == "general"
            for story in map(slice, findings.passages, [*findings.passages[1:], len(lists)]):
                lists[story] = rescore_story(
                    lists[story], self._focusing, self.context, general_only
                )
        return Weighed(findings, probability, lists, weights)

    def finish(
        self, document: str, utterances: Sequence[Utterance], findings: Findings
    ) -> RecoveredDocument:
        """Decide and rescore. The utterances need their lattices, but no posteriors."""
        weighed = self.weigh(utterances, findings)
        segments, accepted = [], set[int]()
        for utterance, draft, each in zip(utterances, findings.drafts, weighed.lists, strict=True):
            best = each.best(weighed.weights)
            words, taken = each.words(best)
            accepted.update(hit.row for hit in taken)
            lattice, problem = each.lattice(best), utterance.problem
            segments.append(
                RecoveredSegment(utterance.segment, draft.first_pass, words, lattice, problem)
            )
        rows = {*np.flatnonzero(weighed.probability >= LEAST_REPORTED).tolist(), *accepted}
        hits = [_hit(document, segments, weighed, row, row in accepted) for row in sorted(rows)]
        return RecoveredDocument(document, segments, hits)

    def _in_written_form(self, findings: Findings, probability: Floats) -> Findings:
        """An unlisted word gets a capital, unless the language has it as a common word."""
        language, candidates = self.knowledge.pronouncer.language, list(findings.candidates)
        for row in np.flatnonzero(probability >= LEAST_REPORTED).tolist():
            each = candidates[row]
            if each.origin == "unlisted" and not is_common_word(each.name, language):
                candidates[row] = replace(each, name=each.name.capitalize())
        return replace(findings, candidates=candidates)


def _hit(
    document: str, segments: Sequence[RecoveredSegment], weighed: Weighed, row: int, accepted: bool
) -> Hit:
    findings, candidate = weighed.findings, weighed.findings.candidates[row]
    segment = segments[candidate.segment].segment
    heard = findings.drafts[candidate.segment].words[candidate.first : candidate.stop]
    return Hit(
        document=document,
        segment=segment.id,
        recording=segment.recording,
        start=round(segment.start + candidate.start, 3),
        end=round(segment.start + candidate.end, 3),
        name=candidate.name + candidate.ending,
        origin=candidate.origin,
        confidence=round(float(weighed.probability[row]), 4),
        accepted=accepted,
        heard=" ".join(each.word for each in heard),
        evidence={key: round(float(column[row]), 2) for key, column in findings.evidence.items()},
    )
