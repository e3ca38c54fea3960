"""Kaldi's keyword search on onoma's lattices: its index, its proxy keywords and its search.

Kaldi's programs must be on PATH. They do all the work; this module writes the transducers that
the Babel recipe's scripts would, and counts the programs' CPU time, less their start-up.
"""

import json
import math
import resource
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from onoma.parallel.resume import fingerprint
from onoma_kws.formats.kaldi.writer import write_kaldi
from onoma_kws.languages.spelling import is_filler, lower
from onoma_kws.pronounce import Pronouncer
from onoma_kws.search.confusions import ConfusionModel
from onoma_kws.utterance import Segment, Speech

FRAME = 0.01  # seconds
_PROGRAMS = ("lattice-to-kws-index", "kws-index-union", "transcripts-to-fsts", "kws-search")


@dataclass(frozen=True)
class ProxySettings:
    pronunciations: int = 2
    phone_beam: float = 5
    phone_nbest: int = 50
    proxy_beam: float = 5
    proxy_nbest: int = 100
    learnt_costs: bool = False  # onoma's phone confusions, in place of unit edit costs


class Found(NamedTuple):
    segment: Segment
    start: float  # seconds in the segment
    end: float
    cost: float  # the proxy's cost less the log of its posterior


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@cache
def _start_up(program: str) -> float:
    before = _children_seconds()
    for _ in range(5):
        subprocess.run([program, "--help"], capture_output=True)
    return (_children_seconds() - before) / 5


def run(directory: Path, command: str) -> float:
    """Run one program in a directory, and return its CPU seconds without its start-up."""
    arguments = shlex.split(command)
    start_up, before = _start_up(arguments[0]), _children_seconds()
    done = subprocess.run(arguments, cwd=directory, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed in {directory}:\n{done.stderr[-2000:]}")
    return max(0.0, _children_seconds() - before - start_up)


def _write(path: Path, rows: Iterable[Iterable[object]]) -> None:
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")


class Index:
    """One index for each group of segments, built once in `work` and kept.

    `scale` multiplies the scores of the lattices, which are already scaled as in the first pass.
    """

    def __init__(
        self, speech: Speech, groups: Mapping[str, Sequence[Segment]], scale: float, work: Path
    ) -> None:
        self.segments = [segment for group in groups.values() for segment in group]
        self._numbers = {name: number for number, name in enumerate(groups)}
        self.words = list(speech.load_lattice(self.segments[0]).words)
        key = fingerprint(list(speech.files), list(groups), self.segments, scale)
        self.directory = work.absolute() / f"index-{key[:12]}"
        done = self.directory / "seconds.json"
        if not done.exists():
            self.directory.mkdir(parents=True, exist_ok=True)
            done.write_text(json.dumps(self._build(speech, groups, scale)))
        self.seconds: float = json.loads(done.read_text())

    def _build(
        self, speech: Speech, groups: Mapping[str, Sequence[Segment]], scale: float
    ) -> float:
        here, sample = self.directory, speech.load_lattice(self.segments[0])
        lattices = ((each.id, speech.load_lattice(each)) for each in self.segments)
        write_kaldi(
            here / "lat.ark", (pair for pair in lattices if pair[1].num_arcs), self.words, FRAME
        )
        _write(here / "ids", ((each.id, number) for number, each in enumerate(self.segments, 1)))
        scales = (
            f"--acoustic-scale={scale * sample.acoustic_scale} --lm-scale={scale * sample.lm_scale}"
        )
        run(here, f"lattice-scale {scales} ark:lat.ark ark:scaled.ark")
        seconds = run(here, "lattice-to-kws-index ark:ids ark:scaled.ark ark,scp:all.ark,all.scp")
        places = dict(line.split() for line in (here / "all.scp").read_text().splitlines())
        for name, group in groups.items():
            _write(here / "group.scp", ((s.id, places[s.id]) for s in group if s.id in places))
            # Optimising the union pays only for many thousands of keywords.
            union = "kws-index-union --skip-optimization=true"
            seconds += run(here, f"{union} scp:group.scp ark:{self._numbers[name]}.idx")
        for name in ("lat.ark", "scaled.ark", "all.ark"):
            (here / name).unlink()
        return seconds

    def search(
        self, group: str, queries: "Queries", keywords: Sequence[str]
    ) -> tuple[dict[str, list[Found]], float]:
        """Each keyword's hits, of which no two overlap, and the CPU seconds taken."""
        here, found = self.directory, defaultdict(list)
        wanted = [(n, queries.places[w]) for n, w in enumerate(keywords) if w in queries.places]
        _write(here / "wanted.scp", wanted)
        arguments = f"ark:{self._numbers[group]}.idx scp:wanted.scp ark,t:results"
        seconds = run(here, f"kws-search --strict=false {arguments}")
        rows = [line.split() for line in (here / "results").read_text().splitlines()]
        for keyword, number, *frames, cost in sorted(rows, key=lambda row: float(row[4])):
            start, end = (float(frame) * FRAME for frame in frames)
            hit = Found(self.segments[int(number) - 1], start, end, float(cost))
            hits = found[keywords[int(keyword)]]
            if not any(overlap(hit, better) for better in hits):
                hits.append(hit)
        return dict(found), seconds


def overlap(one: Found, other: Found) -> bool:
    return one.segment is other.segment and one.start < other.end and other.start < one.end


class Queries:
    """Keywords as acceptors: of their own words if the lattices may hold them, else of proxies."""

    def __init__(
        self, keywords: Iterable[str], words: Sequence[str], settings: ProxySettings, work: Path
    ) -> None:
        self._keywords, self._settings = sorted(set(keywords)), settings
        self._ids = {lower(word): id for id, word in enumerate(words) if not is_filler(word)}
        learnt = settings.learnt_costs and ConfusionModel.shipped()
        key = fingerprint(self._keywords, list(words), settings, learnt)
        self.directory = work.absolute() / f"queries-{key[:12]}"
        done = self.directory / "queries.json"
        if not done.exists():
            self.directory.mkdir(parents=True, exist_ok=True)
            done.write_text(json.dumps(self._build()))
        # `start_up` makes the vocabulary's lexicon, which does not depend on the keywords.
        self.places, self.seconds, self.start_up = json.loads(done.read_text())

    def _build(self) -> tuple[dict[str, str], float, float]:
        here, seconds, start_up = self.directory, 0.0, 0.0
        parts = [[self._ids.get(word) for word in lower(each).split()] for each in self._keywords]
        if known := [(number, *ids) for number, ids in enumerate(parts) if None not in ids]:
            _write(here / "known.int", known)
            seconds += run(here, "transcripts-to-fsts ark:known.int ark,scp:known.ark,known.scp")
        if unknown := [number for number, ids in enumerate(parts) if None in ids]:
            pronouncer = Pronouncer.default()
            start_up = self._compile("L1", self._vocabulary_arcs(pronouncer), "ilabel")
            start_up += self._compile("E", self._edit_arcs(pronouncer.phones), "ilabel")
            seconds += self._compile("L2", self._keyword_arcs(pronouncer, unknown), "olabel")
            seconds += self._generate_proxies(unknown)
        rows = [line.split() for scp in here.glob("*.scp") for line in scp.read_text().splitlines()]
        places = {self._keywords[int(number)]: str(here / place) for number, place in rows}
        return places, seconds, start_up

    def _generate_proxies(self, unknown: Sequence[int]) -> float:
        here, chosen = self.directory, self._settings
        _write(here / "unknown.int", ((number, number + 1) for number in unknown))
        options = (
            f"--phone-beam={chosen.phone_beam} --phone-nbest={chosen.phone_nbest} "
            f"--proxy-beam={chosen.proxy_beam} --proxy-nbest={chosen.proxy_nbest}"
        )
        files = "L2xE.fst L1.fst ark:unknown.int ark,scp:proxies.ark,proxies.scp"
        seconds = run(here, "fstcompose L2.fst E.fst composed.fst")
        seconds += run(here, "fstarcsort --sort_type=ilabel composed.fst L2xE.fst")
        seconds += run(here, f"generate-proxy-keywords {options} {files}")
        for name in ("composed.fst", "L2xE.fst"):
            (here / name).unlink()
        return seconds

    def _compile(self, name: str, arcs: Iterable[tuple[float, ...]], order: str) -> float:
        """Compile arcs (source, target, input, output, cost) whose start, 0, is also final."""
        _write(self.directory / f"{name}.txt", [*arcs, (0,)])
        seconds = run(self.directory, f"fstcompile {name}.txt unsorted.fst")
        return seconds + run(
            self.directory, f"fstarcsort --sort_type={order} unsorted.fst {name}.fst"
        )

    def _vocabulary_arcs(self, pronouncer: Pronouncer) -> Iterator[tuple[int, ...]]:
        """Phones to words, as a prefix tree: what determinising the lexicon gives."""
        words = list(self._ids)
        said, states = pronouncer.pronounce(words, self._settings.pronunciations), {}
        for row, word in enumerate(said.word):
            state = 0
            for phone in said.phones[row].tolist():
                if (state, phone) not in states:
                    states[state, phone] = len(states) + 1
                    yield state, len(states), phone + 1, 0
                state = states[state, phone]
            yield state, 0, 0, self._ids[words[word]]

    def _keyword_arcs(
        self, pronouncer: Pronouncer, unknown: Sequence[int]
    ) -> Iterator[tuple[int, ...]]:
        keywords = [self._keywords[number] for number in unknown]
        said, last = pronouncer.pronounce(keywords, self._settings.pronunciations), 0
        for row, word in enumerate(said.word):
            phones = said.phones[row].tolist()
            states = [0, *range(last + 1, last + len(phones)), 0]
            last += len(phones) - 1
            for place, phone in enumerate(phones):
                label = 0 if place else unknown[word] + 1
                yield states[place], states[place + 1], label, phone + 1

    def _edit_arcs(self, phones: Sequence[str]) -> Iterator[tuple[float, ...]]:
        costs, learnt = ConfusionModel.shipped().phones.costs(phones), self._settings.learnt_costs
        for said in range(len(phones)):
            yield 0, 0, said + 1, 0, costs.delete[said] if learnt else 1
            yield 0, 0, 0, said + 1, costs.insert[said] if learnt else 1
            for written in range(len(phones)):
                cost = max(0, costs.substitute[said, written] - costs.substitute[said, said])
                yield 0, 0, said + 1, written + 1, cost if learnt else int(said != written)


def search_keywords(
    speech: Speech,
    keywords: Sequence[str],
    work: Path,
    scale: float = 1.0,
    settings: ProxySettings | None = None,
) -> tuple[dict[str, list[tuple[str, float, float, float]]], dict[str, float]]:
    """Each keyword's hits (recording, start, end, posterior) in all the speech, and CPU seconds."""
    segments = [segment for document in speech.documents.values() for segment in document]
    index = Index(speech, {"all": segments}, scale, work)
    queries = Queries(keywords, index.words, settings or ProxySettings(), work)
    found, seconds = index.search("all", queries, keywords)
    hits = {
        keyword: [
            (segment.recording, segment.start + start, segment.start + end, math.exp(-max(cost, 0)))
            for segment, start, end, cost in found.get(keyword, ())
        ]
        for keyword in keywords
    }
    start_up = queries.start_up + sum(map(_start_up, _PROGRAMS))
    times = {"index": index.seconds, "queries": queries.seconds, "search": seconds}
    return hits, times | {"start-up": start_up}
