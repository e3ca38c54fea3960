"""Where a name was lost, or why it won."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from rapidfuzz import fuzz, process

from onoma.batch.provenance import Provenance
from onoma.batch.references import document_references, scoring_vocabulary
from onoma.batch.task import RecoveryTask, SpeechRecovery
from onoma.model.experiment import Experiment
from onoma.recovery.calibration import Calibration
from onoma.recovery.candidates.record import Candidates
from onoma.recovery.candidates.search import document_counts
from onoma.recovery.hits.features import FEATURES, with_sentence_features
from onoma.recovery.priors.keywords import Keywords
from onoma.recovery.priors.vocabulary import Vocabulary
from onoma.recovery.results import Hit, RecoveredDocument
from onoma.scoring.judging import Reference, Scored, judge
from onoma.scoring.words import scored_parts
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.languages.spelling import key_of, stem
from onoma_kws.runtime.arrays import Floats
from onoma_kws.search.network import Network
from onoma_kws.speech.sources import open_inputs

NOT_IN_POOL = "not in the list or the training text"
OUTSIDE_TOP = "outside the top N"
NO_MATCH = "no phonetic match"
LOST = "lost to another name"
LOW_RANK = "low prior for the topic"
WEAK = "below the threshold"
FOUND_NOW = "found by a new run"
REMEDIES = {
    NOT_IN_POOL: "add text that mentions it, or list it with --names",
    OUTSIDE_TOP: "raise top_n, or search the whole pool",
    NO_MATCH: "give it a pronunciation or an alias, widen the lattice beam, or keep posteriors",
    LOST: "list it with --names, with a weight",
    LOW_RANK: "add recent text on this topic, or list it with --names",
    WEAK: "give it a pronunciation, or lower the threshold",
    FOUND_NOW: "onoma or its inputs have changed; recover again",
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
    priors: Floats  # [word of the pool] natural logs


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
        self._replay = lru_cache(1)(self._recover_again)
        self.engine = engine = self._recovery.engine
        self._known = known = (
            Vocabulary(read_vocabulary(vocabulary), {}) if vocabulary else engine.vocabulary
        )
        references = document_references(reference, self._speech, known) if reference else []
        self._references = {each.id: each for each in references}

    def misses(self) -> Iterator[Miss]:
        """The cause of every missed name of the references."""
        for document, reference in self._references.items():
            if reference.names:
                yield from self._misses(self._replay(document), reference, reference.names)

    def cause(
        self, recordings: Collection[str], name: str, gap: tuple[float, float]
    ) -> tuple[str, str]:
        """A key of REMEDIES and its details, for a name said within some seconds of a recording."""
        near = (
            (max(each.start - gap[1], gap[0] - each.end), document)
            for document, segments in self._speech.documents.items()
            for each in segments
            if each.recording in recordings
        )
        _, document = min(near, default=(0.0, None))
        return self._cause(self._replay(document), name, gap, recordings) if document else ("", "")

    def describe(self, name: str) -> Iterator[str]:
        """Lines about one name: what is known of it, and its fate in each document."""
        words = [stem(word) for word in key_of(name).split()]
        yield from self._entry(name)
        nearest = (0.0, "", "")
        for document in self._speech.documents:
            replay, reference = self._replay(document), self._references.get(document)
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
                ranks = "".join(
                    f", {word} ranks {rank:,}"
                    for word in words
                    if (rank := self._rank(replay, word))
                )
                yield from (f"{document}{ranks}", *lines)
                nearest = (np.inf, "", "")
            nearest = max(nearest, (*_nearest_words(replay.candidates, "".join(words)), document))
        if nearest[1]:
            yield f"No hit anywhere. The nearest words are '{nearest[1]}', in {nearest[2]}."

    def _entry(self, name: str) -> Iterator[str]:
        engine, key = self.engine, key_of(name)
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

    def _recover_again(self, document: str) -> _Replay:
        engine, hints, priors = self.engine, self._recovery.hints(document), np.zeros(0)
        utterances, found = self._recovery.search(document, hints)
        if (pool := engine.pool) is not None:
            counts = document_counts(utterances, found.one_bests)
            priors = pool.ranker.log_priors(counts, hints.date)
        recovered = engine.finish(document, utterances, found, hints)
        found = with_sentence_features(found, engine.sentence_model(hints))
        return _Replay(recovered, found, [*hints.names, *engine.lists.keywords(document)], priors)

    def _rank(self, replay: _Replay, word: str) -> int:
        """Among the pool's words, from 1; 0 if it is not one of them."""
        if (pool := self.engine.pool) is None or word not in pool.ids:
            return 0
        return 1 + int((replay.priors > replay.priors[pool.ids[word]]).sum())

    def _misses(self, replay: _Replay, reference: Reference, said: Sequence[int]) -> Iterator[Miss]:
        segments = replay.recovered.segments
        words = [
            replace(word, start=each.segment.start + word.start, end=each.segment.start + word.end)
            for each in segments
            for word in each.words
        ]
        judged = judge(reference, [each.word for each in words], scoring_vocabulary(self._known))
        missed = [index for index in said if not judged.found[index]]
        recordings = {each.segment.recording for each in segments}
        for index, gap in zip(missed, Scored(words, judged).gaps(missed), strict=True):
            name = stem(reference.words[index])
            cause = self._cause(replay, name, gap, recordings)
            yield Miss(reference.id, name, round(gap[0], 2), *cause)

    def _cause(
        self, replay: _Replay, name: str, gap: tuple[float, float], recordings: Collection[str]
    ) -> tuple[str, str]:
        found, rank = replay.candidates, self._rank(replay, name)
        segments = [each.segment for each in replay.recovered.segments]

        def is_there(recording: str, start: float, end: float, offset: float = 0.0) -> bool:
            overlaps = offset + end > gap[0] + _SLACK and offset + start < gap[1] - _SLACK
            return overlaps and recording in recordings

        heard = " ".join(
            word.text
            for each, one_best in zip(segments, found.one_bests, strict=True)
            for word in one_best.words
            if is_there(each.recording, word.start, word.end, each.start)
        )
        detail = f"recognised as '{heard}'" if heard else "nothing was recognised"
        detail += f"; rank {rank:,}" if rank else ""
        listed = (written for each in replay.lists for written in each.written)
        is_listed = any(name in scored_parts(written) for written in listed)
        if not (rank or is_listed):
            return NOT_IN_POOL, detail
        rows = [
            row
            for row, each in enumerate(found.rows)
            if name in each.spoken
            and is_there((at := segments[each.segment]).recording, each.start, each.end, at.start)
        ]
        if not rows:
            top_n = self.engine.options.top_n
            return OUTSIDE_TOP if top_n is not None and rank > top_n else NO_MATCH, detail
        hits = [h for h in replay.recovered.hits if is_there(h.recording, h.start, h.end)]
        own = [hit for hit in hits if name in map(stem, scored_parts(hit.name))]
        if any(hit.accepted for hit in own):
            return FOUND_NOW, detail
        for hit in hits:
            if hit.accepted:
                return LOST, f"{detail}; {hit.name} won at {hit.confidence:.2f}"
        detail += f"; probability {max(hit.confidence for hit in own):.2f}" if own else ""
        gains = self._gains(found.take(np.array(rows)).features)
        worst = min(gains, key=gains.__getitem__)
        return (
            LOW_RANK if worst == "topic" and not is_listed else WEAK,
            f"{detail}; {_listed(gains)}",
        )

    def _gains(self, features: dict[str, Floats]) -> dict[str, float]:
        """What each kind of evidence adds to the log odds of the best of some candidates."""
        rounds = self.engine.calibration.rounds
        classifier = rounds.second if "elsewhere" in features else rounds.first
        best, typical = np.argmax(classifier.log_odds(features)), _typical_features()
        given = [each for each in FEATURES if each.name in features]
        groups = list(dict.fromkeys(each.group for each in given))
        # The first case is the candidate. Each of the others has one group made typical.
        cases = {each.name: np.full(1 + len(groups), features[each.name][best]) for each in given}
        for each in (each for each in given if not np.isnan(features[each.name][best])):
            cases[each.name][1 + groups.index(each.group)] = typical.get(each.name, np.nan)
        own, *others = classifier.log_odds(cases).tolist()
        return {group: own - other for group, other in zip(groups, others, strict=True)}

    def _verdict(self, hit: Hit) -> str:
        gains = self._gains({name: np.array([value]) for name, value in hit.evidence.items()})
        return (
            f"{hit.name} {'written' if hit.accepted else 'rejected'} for '{hit.heard}' at "
            f"{hit.confidence:.2f}; {_listed(gains)}; best other mention "
            f"{hit.evidence['elsewhere']:.2f}, best rival {hit.evidence['rival']:.2f}"
        )


def _typical_features() -> dict[str, float]:
    """Each feature's mean over the candidates that the shipped classifier was trained on."""
    networks = (
        each for _, each in Calibration.shipped().rounds.second.members if isinstance(each, Network)
    )
    return {name: mean for each in networks for name, mean in each.means.items()}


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
    nearest = process.extractOne(letters, runs, scorer=fuzz.ratio)
    return (nearest[1], nearest[0]) if nearest else (0.0, "")


def explain_misses(exp_dir: Path, name: str) -> list[Miss]:
    """The cause of every missed name in one set of an experiment."""
    experiment = Experiment.load(exp_dir)
    part = experiment.sets[name]
    return list(Explainer(part.directory, part.references, experiment.vocabulary).misses())
