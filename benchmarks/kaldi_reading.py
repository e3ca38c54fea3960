"""Reading and word-aligning large Kaldi archives, beside Kaldi's programs, which must be on PATH.

The archives repeat the Filipino decode (sparse lattices) and the AMI lattices (dense ones) under
new keys. Each side is a whole process, and its start-up is its time for one copy of the decode.
"""

import argparse
import lzma
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import ONOMA, measure, race, write_rows

COPIES, RUNS = 100, 2
_READ = """
import sys, pathlib
from onoma_kws.formats.lattices import stream_lattices
from onoma_kws.formats.inputs import SpeechInputs
path, lang, model, timed = sys.argv[1:]
inputs = SpeechInputs(lang_dir=pathlib.Path(lang), kaldi_model=pathlib.Path(model))
assert not any(each.problem for each in stream_lattices([pathlib.Path(path)], inputs, timed == "1"))
"""


def repeat(source: str, copies: int, out: Path, form: str = "ark") -> None:
    """Write the lattices of a read specifier once to OUT.once, and so many times to OUT."""
    measure(["lattice-copy", source, f"{form},scp:{out}.once,{out}.scp"])
    lines = Path(f"{out}.scp").read_text().splitlines(keepends=True)
    Path(f"{out}.scp").write_text("".join(f"{n}-{line}" for n in range(copies) for line in lines))
    measure(["lattice-copy", f"scp:{out}.scp", f"{form}:{out}"])


def race_all(data: Path, work: Path, scratch: Path) -> list[dict]:
    system = data.resolve() / "formats" / "kaldi-filipino-weather"
    lang, decode = system / "data/lang", f"ark:gunzip -c {system}/exp/tri1/decode/lat.*.gz|"
    model, sparse, dense, text = (scratch / each for each in ("mdl", "sparse", "dense", "text"))
    model.write_bytes(lzma.decompress((system / "exp/tri1/final.mdl.xz").read_bytes()))
    measure([*ONOMA, "convert", system.parent / "htk-slf-ami", scratch / "ami", "--to", "kaldi"])
    repeat(decode, COPIES, sparse)
    repeat(f"ark:{scratch}/ami", COPIES // 2, dense)
    repeat(decode, COPIES // 3, text, "ark,t")
    for suffix in ("", ".once"):
        with Path(f"{sparse}.gz{suffix}").open("wb") as packed:
            subprocess.run(["gzip", "-1", "-c", f"{sparse}{suffix}"], stdout=packed, check=True)

    def times(command, path: Path) -> tuple[float, float]:
        start_up = measure(command(f"{path}.once"), RUNS).cpu
        return measure(command(path), RUNS).cpu - start_up, start_up

    def ours(timed: bool, path: Path) -> list:
        return [sys.executable, "-c", _READ, path, lang, model, int(timed)]

    def kaldi(program: list, path: Path) -> list:
        source = f"ark:gunzip -c < {path}|" if ".gz" in Path(path).name else f"ark:{path}"
        return [*program, source, "ark:/dev/null"]

    copy, align = (
        ["lattice-copy"],
        ["lattice-align-words", lang / "phones/word_boundary.int", model],
    )
    rows = []
    for label, path, program in (
        ("sparse", sparse, copy),
        ("gzip", Path(f"{sparse}.gz"), copy),
        ("dense", dense, copy),
        ("text", text, copy),
        ("word-aligning", sparse, align),
    ):
        theirs = times(partial(kaldi, program), path)
        own, size = times(partial(ours, program is align), path), path.stat().st_size / 1e6
        rows.append(
            race(f"reading Kaldi lattices, {label}", program[0], own, theirs, f"{size:.0f} MB")
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--work-dir", "--out"):
        parser.add_argument(name, type=Path, required=True)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        write_rows(given.out, race_all(given.data, given.work_dir, Path(scratch)))


if __name__ == "__main__":
    main()
