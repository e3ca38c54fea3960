"""ATWV on VOA test, beside Kaldi's keyword search on the same lattices.

usage: python -m benchmarks.keywords.atwv DATA WORK_DIR DECODES...

Each of DECODES holds `dev` and `test` decode directories of one acoustic model. Every system takes
the one that suits it best on dev. Kaldi's programs must be on PATH.
"""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from benchmarks.kaldi_kws import ProxySettings, search_keywords
from recipes.voa.keyword_task import Task, load_task
from tabulate import tabulate

from onoma_kws.keywords.index import Index
from onoma_kws.keywords.index_builder import build_index
from onoma_kws.keywords.record import Detection, KeywordResult
from onoma_kws.keywords.searching import Searcher
from onoma_kws.keywords.thresholds import decide, normalise
from onoma_kws.pronounce.pronouncer import Pronouncer
from onoma_kws.runtime.arrays import Floats
from onoma_kws.speech.sources import open_speech

_KINDS = ("names", "content_words")
_UNIT_COSTS, _LEARNT_COSTS = (
    ProxySettings(),
    ProxySettings(phone_beam=10, proxy_beam=10, learnt_costs=True),
)
_SCALES = (0.3, 0.6, 1.0)
_POWERS = (0.15, 0.25, 0.5, 1.0)
_THRESHOLDS = (0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
_MOST_HITS = 100  # a keyword; none is said so often

Run = tuple[list[KeywordResult], float]  # and its CPU seconds


@dataclass(frozen=True)
class Bench:
    tasks: dict[str, Task]
    decodes: Sequence[Path]
    work: Path

    def score(self, part: str, kind: str, results: list[KeywordResult]) -> dict[str, Any]:
        return self.tasks[part].score(getattr(self.tasks[part], kind), results)


@cache
def _index(decode: Path, posteriors: bool) -> tuple[Index, float]:
    began = time.process_time()
    index, _ = build_index(open_speech(decode, use_posteriors=posteriors), Pronouncer.default())
    return index, time.process_time() - began


def ours(bench: Bench, kind: str, posteriors: bool, k2: bool) -> tuple[Run, str]:
    """As `onoma search --keyword-thresholds` runs."""

    def run(decode: Path, part: str) -> Run:
        task, (index, seconds) = bench.tasks[part], _index(decode / part, posteriors)
        began = time.process_time()
        searcher = Searcher(index if k2 else replace(index, lattices=None))
        found = [
            decide(normalise(searcher.search(each), task.seconds)) for each in getattr(task, kind)
        ]
        return found, seconds + time.process_time() - began

    best = max(
        bench.decodes, key=lambda each: bench.score("dev", kind, run(each, "dev")[0])["atwv"]
    )
    return run(best, "test"), best.name


def kaldi(bench: Bench, kind: str, proxies: ProxySettings) -> tuple[Run, str]:
    """With the lattices, their scale, the normalisation and the threshold all chosen on dev."""

    def search(decode: Path, part: str, scale: float) -> Run:
        texts = [each.text for each in getattr(bench.tasks[part], kind)]
        hits, seconds = search_keywords(
            open_speech(decode / part), texts, bench.work, scale, proxies
        )
        found = [
            KeywordResult(
                text, [Detection(hit[0], "1", *hit[1:]) for hit in hits[text][:_MOST_HITS]]
            )
            for text in texts
        ]
        return found, sum(seconds.values()) - seconds["start-up"]

    def trials() -> Iterator[tuple[float, tuple[Any, ...]]]:
        task = bench.tasks["dev"]
        for decode, scale in product(bench.decodes, _SCALES):
            found, _ = search(decode, "dev", scale)
            for power, rule in product(_POWERS, (normalise, sum_to_one)):
                scored = [rule(_raised(each, power), task.seconds) for each in found]
                values = task.values_at(getattr(task, kind), scored, _THRESHOLDS)
                for threshold, value in zip(_THRESHOLDS, values, strict=True):
                    yield value, (decode, scale, power, rule, threshold)

    _, (decode, scale, power, rule, threshold) = max(trials(), key=lambda pair: pair[0])
    found, seconds = search(decode, "test", scale)
    duration = bench.tasks["test"].seconds
    found = [decide(rule(_raised(each, power), duration), threshold) for each in found]
    return (
        found,
        seconds,
    ), f"{decode.name}, scale {scale}, power {power}, {rule.__name__} {threshold}"


def _raised(result: KeywordResult, power: float) -> KeywordResult:
    scaled = [each._replace(score=max(each.score, 1e-30) ** power) for each in result.detections]
    return replace(result, detections=scaled)


def sum_to_one(result: KeywordResult, _: float) -> KeywordResult:
    total = sum(each.score for each in result.detections)
    shares = [each._replace(score=each.score / total) for each in result.detections]
    return replace(result, detections=shares)


def paired_interval(gains: Floats) -> str:
    """The 95% interval of the mean gain, by a bootstrap over keywords."""
    draws = np.random.default_rng(0).integers(len(gains), size=(1000, len(gains)))
    return "{:+.3f} to {:+.3f}".format(*np.percentile(gains[draws].mean(axis=1), [2.5, 97.5]))


def main(data: Path, work: Path, *decodes: Path) -> None:
    bench = Bench({part: load_task(data, part) for part in ("dev", "test")}, decodes, work)
    systems: dict[str, Callable[[str], tuple[Run, str]]] = {
        "Kaldi": lambda kind: kaldi(bench, kind, _UNIT_COSTS),
        "Kaldi, onoma's phone confusions": lambda kind: kaldi(bench, kind, _LEARNT_COSTS),
        "onoma, lattices, no k2": lambda kind: ours(bench, kind, posteriors=False, k2=False),
        "onoma, lattices": lambda kind: ours(bench, kind, posteriors=False, k2=True),
        "onoma, posteriors too, no k2": lambda kind: ours(bench, kind, posteriors=True, k2=False),
        "onoma, posteriors too": lambda kind: ours(bench, kind, posteriors=True, k2=True),
    }
    rows, values = [], {}
    for kind, (label, system) in product(_KINDS, systems.items()):
        if kind == "content_words" and "confusions" in label:
            continue  # words of the vocabulary need no proxies
        (found, seconds), settings = system(kind)
        result = bench.score("test", kind, found)
        values[label] = np.array(result["values"])
        others = values["Kaldi"], values.get(f"{label}, no k2", values[label])
        gains = [paired_interval(values[label] - other) for other in others]
        rows.append(
            [kind, label, result["atwv"], result["mtwv"], *gains, f"{seconds:.1f}", settings]
        )
    header = [
        "keywords",
        "system",
        "ATWV",
        "MTWV",
        "over Kaldi",
        "from k2",
        "CPU s",
        "chosen on dev",
    ]
    print(tabulate(rows, header, "github", floatfmt=".3f"))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
