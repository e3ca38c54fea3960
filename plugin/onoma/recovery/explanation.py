"""Where a name was lost, or why it won."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rapidfuzz import fuzz, process

from onoma.experiment import Experiment
from onoma.recovery.candidates.record import Candidates
from onoma.recovery.candidates.search import document_counts
from onoma.recovery.hits.features import FEATURES, with_sentence_features
from onoma.recovery.priors.keywords import Keywords
from onoma.recovery.priors.vocabulary import Vocabulary
from onoma.recovery.provenance import Provenance
from onoma.recovery.record import Hit, RecoveredDocument
from onoma.recovery.references import document_references, scoring_vocabulary
from onoma.recovery.task import RecoveryTask, SpeechRecovery
from onoma.scoring.judging import Reference, judge
from onoma_kws.arrays import Floats
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.speech.sources import open_inputs
from onoma_kws.spelling import key_of, stem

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
    """A document recovered again, with the candidates that the classifier threw away."""

    recovered: RecoveredDocument
    candidates: Candidates
    lists: Sequence[Keywords]
    ranks: dict[str, int]  # of the names asked about, among the pool's words; the first is 1


class Explainer:
    """Replays the recovery that wrote a directory."""

    def __init__(
        self, directory: Path, reference: Path | None = None, vocabulary: Path | None = None
    ) -> None:
        made = Provenance.load(directory)
        self._speech = open_inputs(made.inputs)
        self._recovery = SpeechRecovery(
            RecoveryTask(self._speech, made.sources, made.options, made.dates)
        )
        self._engine = engine = self._recovery.engine
        self._known = known = (
            Vocabulary(read_vocabulary(vocabulary), {}) if vocabulary else engine.vocabulary
        )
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
                f"  {hit.start:.2f} s: {self._verdict(hit)}"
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
            nearest = max(nearest, (*_nearest_words(replay.candidates, "".join(words)), document))
        if nearest[1]:
            yield f"No hit anywhere. The nearest words are '{nearest[1]}', in {nearest[2]}."

    def _entry(self, name: str) -> Iterator[str]:
        engine, key = self._engine, key_of(name)
        trained = engine.pool
        if trained is not None and key in trained.ids:
            index = trained.ids[key]
            count, articles = trained.pool.count[index], trained.pool.article_count[index]
            written = trained.pool.written[index]
            yield f"In the pool as {written}: {count} times in {articles} articles."
        elif all(word in engine.vocabulary for word in key.split()):
            yield "In the recogniser's own vocabulary, and so not in the pool."
        else:
            yield "Not in the pool."
        said, phones = engine.pronouncer.pronounce([name], 3).phones, engine.pronouncer.phones
        for listed in engine.lists.by_document.values():
            if key in (keys := list(map(key_of, listed.written))):
                said = listed.index.index.sounds.phones.take(np.array([keys.index(key)])).strings
                yield "In the list of names."
                break
        spoken = [" ".join(phones[each] for each in said[row]) for row in range(len(said))]
        yield f"Pronounced {' or '.join(spoken)}." if spoken else "It cannot be pronounced."

    def _replay(self, document: str, names: Sequence[str]) -> _Replay:
        engine, hints, ranks = self._engine, self._recovery.hints(document), {}
        utterances, found = self._recovery.search(document, hints)
        if (pool := engine.pool) is not None:
            priors = pool.ranker.log_priors(
                document_counts(utterances, found.one_bests), hints.date
            )
            in_pool = (name for name in names if name in pool.ids)
            ranks = {name: 1 + int((priors > priors[pool.ids[name]]).sum()) for name in in_pool}
        recovered = engine.finish(document, utterances, found, hints)
        found = with_sentence_features(found, engine.sentence_model(hints))
        return _Replay(recovered, found, [*hints.names, *engine.lists.keywords(document)], ranks)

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
        found, segments = replay.candidates, replay.recovered.segments
        top_n = self._engine.options.top_n
        heard = " ".join(
            word.text
            for each, one_best in zip(segments, found.one_bests, strict=True)
            for word in one_best.words
            if each.segment.start + word.end > low and each.segment.start + word.start < high
        )
        detail = f"heard as '{heard}'" if heard else "nothing was heard"
        detail += f"; rank {replay.ranks[name]:,}" if name in replay.ranks else ""
        if name not in replay.ranks and not any(
            name in key_of(written).split() for each in replay.lists for written in each.written
        ):
            return NOT_IN_POOL, detail
        rows = [
            row
            for row, each in enumerate(found.rows)
            if name in each.spoken
            and each.end > low - segments[each.segment].segment.start
            and each.start < high - segments[each.segment].segment.start
        ]
        if not rows:
            is_cut = top_n is not None and replay.ranks.get(name, 0) > top_n
            return OUTSIDE_TOP if is_cut else NO_MATCH, detail
        for hit in replay.recovered.hits:
            if hit.accepted and hit.end > low and hit.start < high and name not in key_of(hit.name):
                return LOST, f"{detail}; {hit.name} won at {hit.confidence:.2f}"
        gains = self._gains(found.take(np.array(rows)).features)
        worst = min(gains, key=gains.__getitem__)
        return LOW_RANK if worst == "topic" else WEAK, f"{detail}; {_listed(gains)}"

    def _gains(self, features: dict[str, Floats]) -> dict[str, float]:
        """What each kind of evidence adds to the log odds of the best of some candidates."""
        classifier = self._engine.calibration.classifier
        best, shares = np.argmax(classifier.log_odds(features)), classifier.contributions(features)
        gains: dict[str, float] = {}
        for each in FEATURES:
            gains[each.group] = gains.get(each.group, 0.0) + float(shares[each.name][best])
        return gains

    def _verdict(self, hit: Hit) -> str:
        gains = self._gains({name: np.array([value]) for name, value in hit.evidence.items()})
        return (
            f"{hit.name} {'written' if hit.accepted else 'rejected'} for '{hit.heard}' at "
            f"{hit.confidence:.2f}; {_listed(gains)}; best other mention "
            f"{hit.evidence['elsewhere']:.2f}, best rival {hit.evidence['rival']:.2f}"
        )


def _listed(gains: dict[str, float]) -> str:
    ordered = sorted(gains.items(), key=lambda pair: pair[1])
    return "log odds from " + ", ".join(f"{kind} {gain:+.1f}" for kind, gain in ordered)


def _nearest_words(found: Candidates, letters: str) -> tuple[float, str]:
    runs = [
        " ".join(each.spoken for each in one_best.words[first : first + length])
        for one_best in found.one_bests
        for first in range(len(one_best.words))
        for length in (1, 2, 3)
    ]
    found = process.extractOne(letters, runs, scorer=fuzz.ratio)
    return (found[1], found[0]) if found else (0.0, "")


def explain_misses(exp_dir: Path, name: str) -> list[Miss]:
    """The cause of every missed name in one set of an experiment."""
    experiment = Experiment.load(exp_dir)
    part = experiment.sets[name]
    return list(Explainer(part.directory, part.references, experiment.vocabulary).misses())
