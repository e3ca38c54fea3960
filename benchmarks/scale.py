"""`onoma recover` at scale: two jobs, 100 hours, one long recording and a million names.

    python -m benchmarks.scale --exp-dir exp/voa-parakeet --work-dir exp/scale

EXP_DIR is as `onoma run` leaves it. Its test set is repeated to make the hours. Every time includes
start-up. The copies link to one uncompressed array a segment, so they share the disk's cache.
"""

import argparse
import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from benchmarks.recovery.made_up import make_up_names
from tabulate import tabulate

from onoma.corpus.storage import load_corpus, load_pool
from onoma.experiment import Experiment
from onoma.model.store import read_parts
from onoma.scoring.files import score_files
from onoma.scoring.references import read_reference_texts
from onoma_kws.formats.posteriors import posteriors_path
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.lattice.archive import LatticeArchive, write_archive
from onoma_kws.speech.decode_dir import LATTICES, POSTERIORS, DecodeDir
from onoma_kws.utterance import Segment

Row = dict[str, Any]


def hours_of(segments: Sequence[Segment]) -> float:
    return sum(each.end - each.start for each in segments) / 3600


def watch(command: list[str]) -> Row:
    """Time a command. Its memory is the peak sum over its processes, shared pages counted once."""
    start, process, peak = time.monotonic(), psutil.Popen(command), 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        time.sleep(0.2)
    if ended[1]:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(ended[1]), command)
    cpu = ended[2].ru_utime + ended[2].ru_stime
    return {"wall s": round(time.monotonic() - start, 1), "CPU s": round(cpu, 1), "GB": peak / 1e9}


@dataclass(frozen=True)
class Bench:
    experiment: Experiment
    set_name: str
    work: Path

    @property
    def source(self) -> DecodeDir:
        return DecodeDir.open(self.experiment.sets[self.set_name].decode)

    def rearrange(self, name: str, copies: Sequence[tuple[Segment, Segment]]) -> DecodeDir:
        """A decode directory in which each new segment has the evidence of an original."""
        source, directory = self.source, self.work / name
        (folder := directory / POSTERIORS).mkdir(parents=True, exist_ok=True)
        lattices = LatticeArchive(source.directory / LATTICES)
        with write_archive(directory / LATTICES, lattices.words) as archive:
            for original, new in copies:
                archive.add(new.id, lattices[original.id])
                link = posteriors_path(folder, new.id, ".npy")
                link.unlink(missing_ok=True)
                link.symlink_to(self._array(source.posteriors, original))
        segments = [new for _, new in copies]
        decoded = replace(source, directory=directory, segments=segments, posteriors=folder)
        decoded.save()
        return decoded

    def _array(self, posteriors: Path, segment: Segment) -> Path:
        path = posteriors_path(self.work / "arrays", segment.id, ".npy")
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            with np.load(posteriors_path(posteriors, segment.recording)) as stored:
                np.save(path, stored[segment.id])
        return path

    def repeated(self, hours: float) -> DecodeDir:
        segments = self.source.segments
        copies = [
            (each, replace(each, id=f"{each.id}_{copy}", recording=f"{each.recording}_{copy}"))
            for copy in range(math.ceil(hours / hours_of(segments)))
            for each in segments
        ]
        return self.rearrange(f"hours-{hours:g}", copies)

    def joined(self) -> DecodeDir:
        """The whole set as one recording, and so as one document."""
        copies, start = [], 0.0
        for segments in self.source.documents.values():
            for each in segments:
                times = {"start": start + each.start, "end": start + each.end}
                copies.append((each, replace(each, recording="long", **times)))
            start += segments[-1].end + 1
        return self.rearrange("joined", copies)

    def made_up_list(self, count: int) -> Path:
        part = read_parts(self.experiment.model)["corpus"]
        passages = read_reference_texts(self.experiment.sets[self.set_name].references)
        taken = {*load_corpus(part).words, *(word for each in passages for word in each.words)}
        examples = [word for word in load_pool(part).words if word.isascii() and word.isalpha()]
        path = self.work / "names.txt"
        names = islice(make_up_names(examples, taken, seed=0), count)
        path.write_text("".join(f"{name.capitalize()}\n" for name in names))
        return path

    def recover(self, label: str, speech: DecodeDir, *options: Any) -> Row:
        out = self.work / "out" / label.replace(" ", "-")
        arguments = ["--model", self.experiment.model, "--lattices", speech.directory, "--out", out]
        command = [sys.executable, "-m", "onoma", "recover", *map(str, [*arguments, *options])]
        row = {"case": label, "hours": hours_of(speech.segments), **watch(command)}
        if speech.segments[0].id == self.source.segments[0].id:
            own, words = self.experiment.sets[self.set_name], self.experiment.vocabulary
            scores = score_files(
                own.references, out / "text", read_vocabulary(words), segments=own.segments
            )
            row |= {"F1": scores["f1"], "WER %": 100 * scores["wer"]}
        print(row, file=sys.stderr)
        return row


def measure(bench: Bench, cases: Sequence[str], hours: float, names: int) -> Iterator[Row]:
    bench.recover("warming the caches", bench.source)
    yield bench.recover("the set as it is", bench.source)
    if "hours" in cases:
        yield bench.recover("a tenth of the hours", bench.repeated(hours / 10))
        speech = bench.repeated(hours)
        yield bench.recover("one job", speech)
        yield bench.recover("two jobs", speech, "--jobs", 2)
        one, two = (bench.work / "out" / name / "hits.jsonl" for name in ("one-job", "two-jobs"))
        if one.read_bytes() != two.read_bytes():
            sys.exit("one job and two jobs gave different hits")
    if "recording" in cases:
        yield bench.recover("one recording", bench.joined())
    if "names" in cases:
        yield bench.recover(
            f"{names} more names", bench.source, "--names", bench.made_up_list(names)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exp-dir", type=Path, required=True)
    parser.add_argument("--work-dir", type=Path, required=True)
    parser.add_argument("--set", default="test")
    parser.add_argument("--hours", type=float, default=100)
    parser.add_argument("--names", type=int, default=1_000_000)
    cases = ["hours", "recording", "names"]
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    given = parser.parse_args()
    given.work_dir.mkdir(parents=True, exist_ok=True)
    bench = Bench(Experiment.load(given.exp_dir), given.set, given.work_dir.resolve())
    rows = list(measure(bench, given.cases, given.hours, given.names))
    print(tabulate(rows, "keys", "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
