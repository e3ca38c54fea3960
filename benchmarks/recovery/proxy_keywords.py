"""The papers' method by Kaldi's programs: proxy keywords searched in an index of the lattices."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from benchmarks.kaldi_kws import Found, Index, ProxySettings, Queries, overlap
from benchmarks.recovery.task import (
    Bench,
    Result,
    Settings,
    Stopwatch,
    Task,
    Transcripts,
    grid,
    tune,
)

from onoma_kws.lattice.paths import best_words
from onoma_kws.lattice.word_lattice import TimedWord

_NAMES = 128
_WORST_COST = 20.0


@dataclass(frozen=True)
class _Search:
    hits: list[tuple[str, float, Found]]  # the name, its log prior, and where
    first_pass: dict[str, list[TimedWord]]  # by segment
    seconds: dict[str, float]
    start_up: float


def _search(task: Task, bench: Bench, scale: float, proxies: ProxySettings) -> _Search:
    """A name that several stories list has its proxies made once."""
    ranking, work = Stopwatch(), bench.work / "kaldi"
    lists = task.ranked(_NAMES, from_lattices=True, names_only=True, watch=ranking)
    index = Index(task.speech, task.stories, scale, work)
    keywords = {name for names in lists.values() for name in names}
    queries = Queries(keywords, index.words, proxies, work)
    hits, seconds = [], {"index": index.seconds, "proxies": queries.seconds, "search": 0.0}
    for story, priors in lists.items():
        found, taken = index.search(story, queries, list(priors))
        seconds["search"] += taken
        hits += [
            (name, priors[name], hit)
            for name, places in found.items()
            for hit in places
            if hit.cost < _WORST_COST
        ]
    first_pass = {each.id: best_words(task.speech.load_lattice(each)) for each in index.segments}
    return _Search(hits, first_pass, seconds | {"ranking": ranking.seconds}, queries.start_up)


def _transcribe(task: Task, search: _Search, settings: Settings) -> Transcripts:
    """The best hits above the threshold take the place of the words whose middles they cover."""
    scored = [
        (settings["prior"] * prior + settings["length"] * len(name) - hit.cost, name, hit)
        for name, prior, hit in search.hits
    ]
    # The threshold is given as what a typical name needs, so that one grid suits all weights.
    threshold = settings["threshold"] - 2 * settings["prior"] + 7 * settings["length"]
    accepted: dict[str, list[tuple[str, Found]]] = defaultdict(list)
    for _, name, hit in sorted((row for row in scored if row[0] > threshold), key=lambda r: -r[0]):
        if not any(overlap(hit, other) for _, other in accepted[hit.segment.id]):
            accepted[hit.segment.id].append((name, hit))
    transcripts: Transcripts = defaultdict(list)
    for story, segments in task.stories.items():
        for segment in segments:
            hits = accepted[segment.id]
            words = [(hit.start, name) for name, hit in hits] + [
                (each.start, each.word)
                for each in search.first_pass[segment.id]
                if not any(hit.start <= (each.start + each.end) / 2 < hit.end for _, hit in hits)
            ]
            transcripts[story] += [word for _, word in sorted(words)]
    return transcripts


def run(bench: Bench, learnt_costs: bool) -> Result:
    """With Kaldi's unit edit costs, or with onoma's phone confusions, which prune far harder."""
    proxies = ProxySettings(learnt_costs=learnt_costs)
    on_dev = cache(lambda scale: _search(bench.dev, bench, scale, proxies))
    candidates = grid(
        scale=(0.1, 0.3, 1.0),
        prior=(0.5, 1.0, 2.0, 4.0),
        length=(0.5, 1.0, 2.0, 3.0),
        threshold=(-14, -12, -10, -8, -6, -4, -2, 0),
    )
    settings = bench.settings or tune(
        bench.dev, candidates, lambda each: _transcribe(bench.dev, on_dev(each["scale"]), each)
    )
    search = _search(bench.test, bench, settings["scale"], proxies)
    merging = Stopwatch()
    with merging.running():
        transcripts = _transcribe(bench.test, search, settings)
    details = search.seconds | {"merging": merging.seconds}
    seconds = sum(details.values())
    return Result.of(
        bench.test, transcripts, seconds, search.start_up, settings=settings, details=details
    )
