"""What every system is given and how it is judged: one set of one experiment."""

import datetime
import json
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from typing import Any

from onoma.corpus.collection import NAME_SHARE
from onoma.corpus.storage import load_pool
from onoma.model.experiment import Experiment
from onoma.model.store import read_parts
from onoma.ranking import load_ranker
from onoma.scoring.judging import Counts, Reference, judge
from onoma.scoring.measures import summarise, totals
from onoma.scoring.references import read_references
from onoma.scoring.words import KnownWords, stem
from onoma_kws.files import read_lines
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.lattice.greedy import greedy_words
from onoma_kws.lattice.paths import expected_counts
from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.runtime.arrays import best_of
from onoma_kws.speech.decode_dir import DecodeDir
from onoma_kws.utterance import Segment

Transcripts = dict[str, list[str]]
Settings = dict[str, Any]

_SPARED_F1, _SPARED_WER = 0.01, 0.0005  # what either side may give up for speed

logger = logging.getLogger("onoma.benchmarks")


@dataclass
class Stopwatch:
    seconds: float = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        start = time.process_time()
        yield
        self.seconds += time.process_time() - start


@dataclass(frozen=True)
class Task:
    experiment: Experiment
    name: str  # dev or test
    step: int = 1  # every how many stories to take

    @cached_property
    def speech(self) -> DecodeDir:
        return DecodeDir.open(self.experiment.sets[self.name].decode)

    @cached_property
    def stories(self) -> dict[str, Sequence[Segment]]:
        return dict(islice(self.speech.documents.items(), 0, None, self.step))

    @property
    def hours(self) -> float:
        return sum(self._rows[story]["duration"] for story in self.stories) / 3600

    @cached_property
    def _rows(self) -> dict[str, Any]:
        lines = read_lines(self.experiment.sets[self.name].references)
        return {row["id"]: row for row in (json.loads(line) for _, line in lines)}

    @cached_property
    def known(self) -> KnownWords:
        return KnownWords(read_vocabulary(self.experiment.vocabulary))

    @cached_property
    def references(self) -> dict[str, Reference]:
        path = self.experiment.sets[self.name].references
        return {each.id: each for each in read_references(path, self.known)}

    @cached_property
    def dates(self) -> dict[str, datetime.date]:
        return {id: datetime.date.fromisoformat(row["date"]) for id, row in self._rows.items()}

    def posteriors(self, story: str) -> list[Posteriors]:
        return [self.speech.store.load(segment) for segment in self.stories[story]]

    def true_names(self) -> dict[str, list[str]]:
        return {
            story: sorted({stem(each.words[index]) for index in each.names})
            for story, each in self.references.items()
        }

    def ranked(
        self, top: int, from_lattices: bool, names_only: bool, watch: Stopwatch | None = None
    ) -> dict[str, dict[str, float]]:
        """Each story's best words with their log priors, from what onoma's ranker reads.

        `names_only` leaves out the ordinary new words, which onoma's own lists hold. `watch`
        times the ranker, once it is warm.
        """
        parts = read_parts(self.experiment.model)
        ranker, pool, lists = load_ranker(parts["ranker"]), load_pool(parts["corpus"]), {}
        for story, segments in self.stories.items():
            counts: Counter[str] = Counter()
            if from_lattices:
                for segment in segments:
                    counts.update(expected_counts(self.speech.load_lattice(segment)))
            else:
                for each in self.posteriors(story):
                    counts.update(greedy_words(each).words)
            if not lists:
                ranker.log_priors(counts, self.dates[story])
            with (watch or Stopwatch()).running():
                priors = ranker.log_priors(counts, self.dates[story])
                best = best_of(priors, top, pool.capitalised >= NAME_SHARE * names_only).tolist()
                lists[story] = {pool.words[word]: float(priors[word]) for word in best}
        return lists

    def counts(self, transcripts: Transcripts) -> list[Counts]:
        return [
            judge(self.references[story], transcripts[story], self.known).counts
            for story in self.stories
        ]


@dataclass(frozen=True)
class Result:
    f1: float
    f1_95: list[float]
    wer: float
    hours: float
    seconds: float  # CPU
    start_up: float
    settings: Settings = field(default_factory=dict)  # chosen on dev
    details: dict[str, float] = field(default_factory=dict)

    @staticmethod
    def of(
        task: Task, transcripts: Transcripts, seconds: float, start_up: float, **more: Any
    ) -> "Result":
        scores = summarise(task.counts(transcripts))
        accuracy = scores["f1"], scores["f1_95"], scores["wer"]
        return Result(*accuracy, task.hours, seconds, start_up, **more)


def grid(**axes: Iterable[Any]) -> list[Settings]:
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def tune(
    dev: Task, candidates: Iterable[Settings], run: Callable[[Settings], Transcripts]
) -> Settings:
    """The settings with the best F1 on dev; the lower WER settles a tie."""

    def merit(settings: Settings) -> tuple[float, float]:
        scores = _scores(dev, settings, run)
        return scores["f1"], -scores["wer"]

    return max(candidates, key=merit)


def cheapen(
    dev: Task,
    settings: Settings,
    savings: Iterable[Settings],
    run: Callable[[Settings], Transcripts],
) -> Settings:
    """Make each change, which saves time, unless accuracy on dev falls too far below the first."""
    first = _scores(dev, settings, run)
    for change in savings:
        scores = _scores(dev, settings | change, run)
        if scores["f1"] >= first["f1"] - _SPARED_F1 and scores["wer"] <= first["wer"] + _SPARED_WER:
            settings = settings | change
    return settings


def _scores(
    dev: Task, settings: Settings, run: Callable[[Settings], Transcripts]
) -> Mapping[str, float]:
    scores = totals(dev.counts(run(settings)))
    logger.info("dev F1 %.3f, WER %.2f%%: %s", scores["f1"], 100 * scores["wer"], settings)
    return scores


@dataclass(frozen=True)
class Bench:
    """What a row of the table is given."""

    dev: Task
    test: Task
    data: Path
    work: Path
    settings: Settings | None  # as tuned in an earlier run
