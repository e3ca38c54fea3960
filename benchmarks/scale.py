"""Each feature's time and memory, on a sentence, an hour or 100 hours of an experiment's test set.

    python -m benchmarks.scale --exp-dir exp/voa-parakeet --work-dir exp/scale --hours 0 1

0 hours is one sentence. The set is repeated to make more hours than it has, and the copies link to
one uncompressed array a segment. Each figure is of a whole process, start-up included.
"""

import argparse
import json
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from benchmarks.measure import ONOMA, Usage, measure
from benchmarks.recovery.made_up import make_up_names
from tabulate import tabulate

from onoma.corpus.storage import load_pool
from onoma.model.experiment import Experiment
from onoma.model.store import read_parts
from onoma.scoring.references import read_references
from onoma_kws.formats.ctm import ctm_lines, read_ctm
from onoma_kws.formats.posteriors import posteriors_path
from onoma_kws.lattice.archive import LatticeArchive, write_archive
from onoma_kws.speech.decode_dir import LATTICES, POSTERIORS, DecodeDir
from onoma_kws.utterance import Segment

_FROM_PYTHON = """
import pathlib, sys, onoma
recoverer = onoma.Recoverer(names=sys.argv[1])
for path in pathlib.Path(sys.argv[2]).iterdir():
    recoverer.recover(path.read_text("utf-8"))
"""
_MARKED = 100  # corrections


@dataclass(frozen=True)
class Inputs:
    """So many hours of the test set in every form. Each is written when it is first needed."""

    experiment: Experiment
    hours: float
    work: Path

    @cached_property
    def directory(self) -> Path:
        (path := self.work / f"hours-{self.hours:g}").mkdir(parents=True, exist_ok=True)
        return path

    @cached_property
    def source(self) -> DecodeDir:
        return DecodeDir.open(self.experiment.sets["test"].decode)

    @cached_property
    def documents(self) -> dict[str, list[Segment]]:
        """By each copy's id, the segments of its original."""
        if not self.hours:
            first = max(self.source.segments[:20], key=lambda each: each.end - each.start)
            return {f"{first.recording}_0": [first]}
        originals, copies, seconds = cycle(self.source.documents.items()), {}, 0.0
        while seconds < 3600 * self.hours:
            name, segments = next(originals)
            copies[f"{name}_{len(copies) // len(self.source.documents)}"] = list(segments)
            seconds += sum(each.end - each.start for each in segments)
        return copies

    @cached_property
    def decode(self) -> Path:
        directory, source, segments = self.directory / "decode", self.source, []
        if (directory / "decode.json").exists():
            return directory
        (folder := directory / POSTERIORS).mkdir(parents=True, exist_ok=True)
        lattices = LatticeArchive(source.directory / LATTICES)
        with write_archive(directory / LATTICES, lattices.words) as archive:
            for name, originals in self.documents.items():
                for number, each in enumerate(originals):
                    segments.append(replace(each, id=f"{name}-{number}", recording=name))
                    archive.add(segments[-1].id, lattices[each.id])
                    link = posteriors_path(folder, segments[-1].id, ".npy")
                    link.unlink(missing_ok=True)
                    link.symlink_to(self._array(each))
        replace(source, directory=directory, segments=segments, posteriors=folder).save()
        return directory

    def _array(self, segment: Segment) -> Path:
        path = posteriors_path(self.work / "arrays", segment.id, ".npy")
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            with np.load(posteriors_path(self.source.posteriors, segment.recording)) as stored:
                np.save(path, stored[segment.id])
        return path

    @cached_property
    def texts(self) -> Path:
        """A folder of the first pass's words as a CTM and as text, with scripts and references."""
        own, directory = self.experiment.sets["test"], self.directory
        heard = {
            side[0]: words for side, words in read_ctm(own.directory / "first-pass.ctm").items()
        }
        scripts = {each.id: " ".join(each.words) for each in read_references(own.references)}
        ctm, references, lines = [], [], []
        for folder in ("text", "scripts"):
            (directory / folder).mkdir(exist_ok=True)
        for name, segments in self.documents.items():
            first, last = segments[0], segments[-1]
            words = [w for w in heard[first.recording] if first.start <= w.start < last.end]
            said = [each.word for each in words]
            ctm += ctm_lines((name, "1"), words)
            lines += [" ".join(said[at : at + 2]) + "\n" for at in range(0, len(said), 2)]
            references.append(f"{name} {scripts[first.recording]}\n")
            (directory / "text" / f"{name}.txt").write_text(" ".join(said), "utf-8")
            script = self._scripts[first.recording]
            (directory / "scripts" / f"{name}.txt").write_text(script, "utf-8")
        for name, rows in (("heard.ctm", ctm), ("references", references), ("live", lines)):
            (directory / name).write_text("".join(rows), "utf-8")
        return directory

    @cached_property
    def _scripts(self) -> dict[str, str]:
        lines = self.experiment.sets["test"].references.read_text("utf-8").splitlines()
        return {story["id"]: story["script"] for story in map(json.loads, lines)}

    def names(self, size: int) -> Path:
        """Ten names that are said, and made-up ones."""
        if not (path := self.work / f"names-{size}.txt").exists():
            stories = read_references(self.experiment.sets["test"].references)
            said = dict.fromkeys(each.words[index] for each in stories for index in each.names)
            words = load_pool(read_parts(self.experiment.model)["corpus"]).words
            made_up = make_up_names([w for w in words if w.isascii() and w.isalpha()], said, 0)
            names = [*islice(said, 10), *islice(made_up, max(size - 10, 0))]
            path.write_text("".join(f"{name.capitalize()}\n" for name in names), "utf-8")
        return path

    def run(self, case: str, size: int = 10, *more: object, **settings: object) -> Usage:
        """Measure one of `CASES`, with a list of `size` names."""
        shutil.rmtree(out := self.directory / "out" / case.replace(" ", "-"), ignore_errors=True)
        return measure([*CASES[case](self, ["--names", self.names(size)], out), *more], **settings)

    def recovered(self) -> Path:
        """The output of recovery from the CTM with the scripts, which makes many edits."""
        if not (out := self.directory / "out" / "context").exists():
            self.run("context")
        return out

    def corrections(self) -> Path:
        header, *rows = (self.recovered() / "changes.tsv").read_text("utf-8-sig").splitlines()
        column, marked = header.split("\t").index("verdict"), [row.split("\t") for row in rows]
        for number, row in enumerate(marked[:_MARKED]):
            row[column] = "right" if number % 5 else "wrong"
        path = self.directory / "marked.tsv"
        path.write_text("\n".join([header, *map("\t".join, marked)]) + "\n", "utf-8")
        return path

    @property
    def ctm(self) -> list:
        return ["--ctm", self.texts / "heard.ctm"]

    @property
    def model(self) -> list:
        return ["--model", self.experiment.model]

    @property
    def lattices(self) -> list:
        return ["--lattices", self.decode / LATTICES, "--segments", self.decode / "segments"]


def _recover(out: Path, *options: object) -> list:
    return [*ONOMA, "recover", *options, "--out", out]


def _stream(lines: Path, *options: object) -> list:
    return ["bash", "-c", 'exec "$@" < "$0" > /dev/null', lines, *ONOMA, "stream", *options]


CASES = {
    "text": lambda i, names, out: _recover(out, "--transcript", i.texts / "text", *names),
    "CTM": lambda i, names, out: _recover(out, *i.ctm, *names),
    "lattices": lambda i, names, out: _recover(out, *i.lattices, *names),
    "lattices and posteriors": lambda i, names, out: _recover(out, "--lattices", i.decode, *names),
    "CTM, model": lambda i, _, out: _recover(out, *i.ctm, *i.model),
    "lattices and posteriors, model": lambda i, _, out: _recover(
        out, "--lattices", i.decode, *i.model
    ),
    "context": lambda i, _, out: _recover(out, *i.ctm, "--context", i.texts / "scripts"),
    "corrections": lambda i, names, out: _recover(
        out, *i.ctm, *names, "--corrections", i.corrections()
    ),
    "Python": lambda i, names, _: [sys.executable, "-c", _FROM_PYTHON, names[1], i.texts / "text"],
    "stream": lambda i, names, _: _stream(i.texts / "live", *names),
    "export": lambda i, names, out: [
        *(*ONOMA, "export", *i.ctm, *names, "--to", "whisper", "--out", out)
    ],
    "search": lambda i, names, out: [
        *ONOMA,
        "search",
        *i.ctm,
        "--keywords",
        names[1],
        "--out",
        out,
    ],
    "report": lambda i, _, out: [*ONOMA, "report", i.recovered(), "--out", out / "report.html"],
    "score": lambda i, _, out: [
        *(*ONOMA, "score", i.texts / "references", i.texts / "heard.ctm"),
        *("--vocabulary", i.experiment.vocabulary),
    ],
}


def rows(inputs: list[Inputs], cases: list[str], size: int) -> Iterator[list[str]]:
    for case in cases:
        used = [each.run(case, size) for each in inputs]
        row = [case, *(f"{each.cpu:.1f} s, {each.megabytes:,.0f} MB" for each in used)]
        print(*row, sep="\t", file=sys.stderr)
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exp-dir", type=Path, required=True)
    parser.add_argument("--work-dir", type=Path, required=True)
    parser.add_argument("--hours", type=float, nargs="+", default=[0, 1])
    parser.add_argument("--names", type=int, default=10, help="the length of the list")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    given = parser.parse_args()
    experiment, work = Experiment.load(given.exp_dir), given.work_dir.resolve()
    inputs = [Inputs(experiment, hours, work) for hours in given.hours]
    header = ["case", *(f"{hours:g} h" if hours else "one sentence" for hours in given.hours)]
    print(tabulate(rows(inputs, given.cases, given.names), header, "github"))


if __name__ == "__main__":
    main()
