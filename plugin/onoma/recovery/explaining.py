"""Where a name was lost, or why it won."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rapidfuzz import fuzz, process

from onoma.experiment import Experiment
from onoma.recovery.catalogue.known import KnownWords, key_of, stem
from onoma.recovery.decision.decider import kind_of, with_context
from onoma.recovery.decision.document import name_words
from onoma.recovery.decision.evidence import contributions
from onoma.recovery.provenance import Provenance
from onoma.recovery.record import Hit, RecoveredDocument
from onoma.recovery.recoverer import Recoverer
from onoma.recovery.references import document_references, scoring_vocabulary
from onoma.recovery.search.findings import Findings
from onoma.recovery.search.searcher import word_counts
from onoma.scoring.judging import Reference, judge
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.speech.sources import open_inputs

NOT_IN_POOL = "not in the pool"
OUTSIDE_TOP = "outside the top N"
NO_MATCH = "no match by sound"
LOST = "lost to another name"
LOW_RANK = "unlikely for the topic"
WEAK = "too little evidence"
REMEDIES = {
    NOT_IN_POOL: "add text that mentions it, or list it with --names",
    OUTSIDE_TOP: "raise top_n, or search the whole pool",
    NO_MATCH: "give it a pronunciation or an alias, widen the lattice beam, or keep posteriors",
    LOST: "list it with --names, with a weight",
    LOW_RANK: "add recent text on this topic, or list it with --names",
    WEAK: "give it a pronunciation, or lower the threshold",
}
_SLACK = 0.05  # seconds


@dataclass(frozen=True)
class Miss:
    document: str
    name: str
    start: float  # seconds in the recording
    cause: str  # a key of REMEDIES
    detail: str


@dataclass(frozen=True)
class _Replay:
    """A document recovered again, with the candidates that the decision threw away."""

    recovered: RecoveredDocument
    findings: Findings
    ranks: dict[str, int]  # of the names asked about, among the pool's words; the first is 1


class Explainer:
    """Replays the recovery that wrote a directory."""

    def __init__(
        self, directory: Path, reference: Path | None = None, vocabulary: Path | None = None
    ) -> None:
        self._made = Provenance.load(directory)
        self._speech = open_inputs(self._made.inputs)
        self._recoverer = Recoverer(self._made.sources, self._made.options, self._speech.vocabulary)
        known = self._recoverer.knowledge.known
        self._known = known = KnownWords(read_vocabulary(vocabulary), None) if vocabulary else known
        references = document_references(reference, self._speech, known) if reference else []
        self._references = {each.id: each for each in references}

    def misses(self) -> Iterator[Miss]:
        for document, reference in self._references.items():
            if names := [stem(reference.words[index]) for index in reference.names]:
                yield from self._misses(self._replay(document, names), reference, reference.names)

    def describe(self, name: str) -> Iterator[str]:
        """Lines about one name: what is known of it, and its fate in each document."""
        words = [stem(word) for word in key_of(name).split()]
        yield from self._entry(name)
        nearest = (0.0, "", "")
        for document in self._speech.documents:
            replay, reference = self._replay(document, words), self._references.get(document)
            lines = [
                f"  {hit.start:.2f} s: {self._verdict(replay, hit)}"
                for hit in replay.recovered.hits
                if set(words) <= {stem(word) for word in key_of(hit.name).split()}
            ]
            if reference is not None:
                said = [i for i, word in enumerate(reference.words) if stem(word) in words]
                lines += [
                    f"  {miss.start:.2f} s: missed, {miss.cause} ({miss.detail}); "
                    + REMEDIES[miss.cause]
                    for miss in self._misses(replay, reference, said)
                ]
            if lines:
                ranks = "".join(f", {word} ranks {rank:,}" for word, rank in replay.ranks.items())
                yield from (f"{document}{ranks}", *lines)
                nearest = (np.inf, "", "")
            nearest = max(nearest, (*_nearest_words(replay.findings, "".join(words)), document))
        if nearest[1]:
            yield f"No hit anywhere. The nearest words are '{nearest[1]}', in {nearest[2]}."

    def _entry(self, name: str) -> Iterator[str]:
        knowledge, key = self._recoverer.knowledge, key_of(name)
        trained, listed = knowledge.trained, knowledge.listed
        if trained is not None and key in trained.ids:
            index = trained.ids[key]
            count, articles = trained.pool.count[index], trained.pool.article_count[index]
            written = trained.pool.written[index]
            yield f"In the pool as {written}: {count} times in {articles} articles."
        elif all(word in knowledge.known for word in key.split()):
            yield "In the recogniser's own vocabulary, and so not in the pool."
        else:
            yield "Not in the pool."
        said = knowledge.pronouncer.pronounce([name], 3).phones
        for catalogue in [listed.everywhere, *listed.by_document.values()] if listed else ():
            keys = list(map(key_of, catalogue.index.names.written)) if catalogue else []
            if catalogue and key in keys:
                said = catalogue.index.names.phones.take(np.array([keys.index(key)])).strings
                yield "In the list of names."
                break
        phones = knowledge.pronouncer.phones
        spoken = [" ".join(phones[each] for each in said[row]) for row in range(len(said))]
        yield f"Pronounced {' or '.join(spoken)}." if spoken else "It cannot be pronounced."

    def _replay(self, document: str, names: Sequence[str]) -> _Replay:
        recoverer, date = self._recoverer, self._made.dates.get(document)
        utterances, findings = recoverer.search_keeping_lattices(
            document, map(self._speech.load, self._speech.documents[document]), date
        )
        ranks, trained = {}, recoverer.knowledge.trained
        if trained is not None:
            priors = trained.ranker.log_priors(word_counts(utterances, findings.drafts), date)
            in_pool = (name for name in names if name in trained.ids)
            ranks = {name: 1 + int((priors > priors[trained.ids[name]]).sum()) for name in in_pool}
        recovered = recoverer.finish(document, utterances, findings)
        return _Replay(recovered, with_context(findings, recoverer.context), ranks)

    def _misses(self, replay: _Replay, reference: Reference, said: Sequence[int]) -> Iterator[Miss]:
        timed = [
            (each.segment.start, word) for each in replay.recovered.segments for word in each.words
        ]
        known = scoring_vocabulary(self._known)
        judged = judge(reference, [word.word for _, word in timed], known)
        pairs = judged.alignment
        pins, pinned = (
            pairs.reference[pairs.correct],
            judged.origin[pairs.hypothesis[pairs.correct]],
        )
        ends = [0.0, *(timed[each][0] + timed[each][1].end for each in pinned)]
        starts = [*(timed[each][0] + timed[each][1].start for each in pinned), np.inf]
        for index in said:
            if not judged.found[index]:
                gap, name = np.searchsorted(pins, index), stem(reference.words[index])
                cause, detail = self._cause(replay, name, ends[gap] + _SLACK, starts[gap] - _SLACK)
                yield Miss(reference.id, name, round(ends[gap], 2), cause, detail)

    def _cause(self, replay: _Replay, name: str, low: float, high: float) -> tuple[str, str]:
        findings, segments, top_n = (
            replay.findings,
            replay.recovered.segments,
            self._made.options.top_n,
        )
        heard = " ".join(
            word.word
            for each, draft in zip(segments, findings.drafts, strict=True)
            for word in draft.words
            if each.segment.start + word.end > low and each.segment.start + word.start < high
        )
        detail = f"heard as '{heard}'" if heard else "nothing was heard"
        detail += f"; rank {replay.ranks[name]:,}" if name in replay.ranks else ""
        if name not in replay.ranks and not self._is_listed(replay.recovered.id, name):
            return NOT_IN_POOL, detail
        rows = [
            row
            for row, each in enumerate(findings.candidates)
            if name in name_words(each)
            and each.end > low - segments[each.segment].segment.start
            and each.start < high - segments[each.segment].segment.start
        ]
        if not rows:
            is_cut = top_n is not None and replay.ranks.get(name, 0) > top_n
            return OUTSIDE_TOP if is_cut else NO_MATCH, detail
        for hit in replay.recovered.hits:
            if hit.accepted and hit.end > low and hit.start < high and name not in key_of(hit.name):
                return LOST, f"{detail}; {hit.name} won at {hit.confidence:.2f}"
        gains = self._gains(findings, rows)
        worst = min(gains, key=gains.__getitem__)
        return LOW_RANK if worst == "topic" else WEAK, f"{detail}; {_listed(gains)}"

    def _is_listed(self, document: str, word: str) -> bool:
        listed = self._recoverer.knowledge.listed
        catalogues = listed.catalogues(document) if listed else []
        return any(
            word in key_of(name).split() for each in catalogues for name in each.index.names.written
        )

    def _gains(self, findings: Findings, rows: Sequence[int]) -> dict[str, float]:
        """What each kind of evidence does for the best of some candidates."""
        kind = next(name for name, own in kind_of(findings).items() if own[rows[0]])
        network = self._recoverer.calibration.decider[kind].first
        own = findings.take(np.array(rows)).evidence
        return contributions(network, own, int(np.argmax(network.log_odds(own))))

    def _verdict(self, replay: _Replay, hit: Hit) -> str:
        findings, segments = replay.findings, replay.recovered.segments
        rows = [
            row
            for row, each in enumerate(findings.candidates)
            if segments[each.segment].segment.id == hit.segment
            and abs(segments[each.segment].segment.start + each.start - hit.start) < _SLACK
            and abs(segments[each.segment].segment.start + each.end - hit.end) < _SLACK
            and key_of(each.name + each.ending) == key_of(hit.name)
        ]
        return (
            f"{hit.name} {'written' if hit.accepted else 'rejected'} for '{hit.heard}' at "
            f"{hit.confidence:.2f}; {_listed(self._gains(findings, rows))}; best other mention "
            f"{hit.evidence['elsewhere']:.2f}, best rival {hit.evidence['rival']:.2f}"
        )


def _listed(gains: dict[str, float]) -> str:
    ordered = sorted(gains.items(), key=lambda pair: pair[1])
    return "log odds from " + ", ".join(f"{kind} {gain:+.1f}" for kind, gain in ordered)


def _nearest_words(findings: Findings, letters: str) -> tuple[float, str]:
    runs = [
        " ".join(each.word.lower() for each in draft.words[first : first + length])
        for draft in findings.drafts
        for first in range(len(draft.words))
        for length in (1, 2, 3)
    ]
    found = process.extractOne(letters, runs, scorer=fuzz.ratio)
    return (found[1], found[0]) if found else (0.0, "")


def explain_misses(exp_dir: Path, name: str) -> list[Miss]:
    """The cause of every missed name in one set of an experiment."""
    experiment = Experiment.load(exp_dir)
    part = experiment.sets[name]
    return list(Explainer(part.directory, part.references, experiment.vocabulary).misses())
