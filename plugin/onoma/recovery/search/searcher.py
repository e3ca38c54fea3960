"""Searching a document, story by story."""

import datetime
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice, tee

import numpy as np

from onoma.ranking.windows import story_windows
from onoma.recovery.catalogue.knowledge import Knowledge
from onoma.recovery.catalogue.letters import LETTERS
from onoma.recovery.catalogue.names import Catalogue
from onoma.recovery.options import RecoveryOptions
from onoma.recovery.record import Origin
from onoma.recovery.search.draft import Draft, make_draft
from onoma.recovery.search.findings import Findings
from onoma.recovery.search.hearing import hear
from onoma.recovery.search.measuring import measure
from onoma.recovery.search.passage import Passage
from onoma.recovery.search.shortlisting import Costs, shortlist, unlisted_spellings
from onoma.recovery.search.stand_ins import choose_stand_ins, compare_with_first_pass
from onoma.recovery.search.transcript import (
    LONGEST_LIST,
    SHORT_LIST,
    is_transcript,
    shortlist_transcript,
)
from onoma.recovery.search.transcript_evidence import transcript_evidence
from onoma_kws.lattice.paths import expected_counts
from onoma_kws.search.confusions import Confusions
from onoma_kws.utterance import Utterance

_HELD_SEGMENTS = 100  # whose posteriors are in memory at once


class Searcher:
    def __init__(
        self, knowledge: Knowledge, confusions: Mapping[str, Confusions], options: RecoveryOptions
    ) -> None:
        self._knowledge, self._options = knowledge, options
        phones = knowledge.pronouncer.phones
        tables = {
            name: table.costs(LETTERS if name.endswith("letters") else phones)
            for name, table in confusions.items()
        }
        bare = tables.pop("transcript_letters"), tables.pop("transcript_phones")
        self._costs, self._transcript_costs = Costs(**tables), Costs(*bare, *bare)

    def search(
        self, document: str, utterances: Iterable[Utterance], date: datetime.date | None
    ) -> Findings:
        listed = self._knowledge.listed
        lists = listed.catalogues(document) if listed and not self._knowledge.trained else []
        size = sum(len(each.priors) for each in lists)
        if 0 < size <= LONGEST_LIST:
            utterances, ahead = tee(utterances)
            if all(map(is_transcript, ahead)):
                held = list(utterances)
                found = self._search_transcript(held, lists)
                if size <= SHORT_LIST:
                    return self._search_stories(document, held, date).with_candidates_of(found)
                return found
            del ahead  # or it would keep every utterance's posteriors alive
        return self._search_stories(document, utterances, date)

    def _search_stories(
        self, document: str, utterances: Iterable[Utterance], date: datetime.date | None
    ) -> Findings:
        parts, done = [], 0
        for block in _blocks(utterances):
            drafts = [make_draft(each, self._knowledge.known) for each in block]
            counts = list(map(_segment_counts, block, drafts))
            for window in story_windows(counts):
                story = slice(window.start, window.stop)
                catalogues = self._catalogues(document, counts[story], date)
                passage = Passage.from_drafts(block[story], drafts[story])
                parts.append(self._search_passage(passage, catalogues, done + window.start))
            done += len(block)
        return Findings.concatenate(parts)

    def _search_transcript(self, utterances: list[Utterance], lists: list[Catalogue]) -> Findings:
        knowledge, costs = self._knowledge, self._transcript_costs
        drafts = [make_draft(each, knowledge.known) for each in utterances]
        passage = Passage.from_drafts(utterances, drafts)
        if not passage.words:
            return Findings(drafts, [0], [], {})
        hearing = hear(passage, knowledge.known, knowledge.pronouncer, True)
        listed = shortlist_transcript(passage, hearing, lists, costs.phones)
        if len(listed.span) == 0:
            return Findings(drafts, [0], [], {})
        candidates, evidence = measure(passage, hearing, listed, knowledge, costs, 0)
        evidence |= transcript_evidence(passage, hearing, listed, evidence)
        evidence["from_transcript"] = np.ones(len(candidates))
        return Findings(drafts, [0], candidates, evidence)

    def _catalogues(
        self, document: str, counts: Sequence[Mapping[str, float]], date: datetime.date | None
    ) -> list[tuple[Origin, Catalogue]]:
        listed, trained = self._knowledge.listed, self._knowledge.trained
        catalogues: list[tuple[Origin, Catalogue]] = []
        if listed is not None:
            catalogues += [("list", each) for each in listed.catalogues(document)]
        if trained is not None and self._options.top_n != 0:
            catalogues.append(
                ("pool", trained.catalogue(_total(counts), date, self._options.top_n))
            )
        return catalogues

    def _search_passage(
        self, passage: Passage, catalogues: list[tuple[Origin, Catalogue]], first_segment: int
    ) -> Findings:
        if not passage.words:
            return Findings(list(passage.drafts), [first_segment], [], {})
        knowledge, costs = self._knowledge, self._costs
        known, pronouncer = knowledge.known, knowledge.pronouncer
        hearing = hear(
            passage, known, pronouncer, bool(knowledge.listed and knowledge.listed.has_phrases)
        )
        if passage.has_posteriors:
            choose_stand_ins(passage, hearing, known, costs.letters)
            compare_with_first_pass(passage)
        unlisted = unlisted_spellings(passage, hearing, known, pronouncer, self._options.unlisted)
        listed = shortlist(passage, hearing, catalogues, costs, unlisted)
        candidates, evidence = measure(passage, hearing, listed, knowledge, costs, first_segment)
        return Findings(list(passage.drafts), [first_segment], candidates, evidence)


def _blocks(utterances: Iterable[Utterance]) -> Iterator[list[Utterance]]:
    """Short runs of utterances that all have posteriors, or all lack them."""
    for _, run in groupby(utterances, lambda each: each.posteriors is None):
        while block := list(islice(run, _HELD_SEGMENTS)):
            yield block


def word_counts(utterances: Sequence[Utterance], drafts: Sequence[Draft]) -> Mapping[str, float]:
    return _total(map(_segment_counts, utterances, drafts))


def _total(counts: Iterable[Mapping[str, float]]) -> Mapping[str, float]:
    total: Counter[str] = Counter()
    for each in counts:
        total.update(each)
    return total


def _segment_counts(utterance: Utterance, draft: Draft) -> Mapping[str, float]:
    if utterance.lattice is None:
        return Counter(each.word for each in draft.words)
    return expected_counts(utterance.lattice)
