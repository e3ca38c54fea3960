"""CPU seconds to read and to word-align large Kaldi archives: onoma beside Kaldi's programs.

The archives repeat the Filipino decode (sparse lattices) and the AMI lattices (dense ones) under
new keys. Every figure is a whole process, start-up included, and the best of a few runs.
"""

import lzma
import resource
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import click
from tabulate import tabulate

READ = """
import sys, pathlib
from onoma_kws.formats.lattices import stream_lattices
from onoma_kws.inputs import SpeechInputs
path, lang, model, timed = sys.argv[1:]
inputs = SpeechInputs(lang_dir=pathlib.Path(lang), kaldi_model=pathlib.Path(model))
assert not any(each.problem for each in stream_lattices([pathlib.Path(path)], inputs, timed == "1"))
"""


def cpu_seconds(command, runs=1):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(runs):
        before = used()
        subprocess.run(command, shell=True, check=True, capture_output=True)
        times.append(used() - before)
    return min(times)


def repeat(source, copies, out):
    """Write the lattices of a read specifier so many times, and return their number."""
    cpu_seconds(f"lattice-copy '{source}' ark,scp:{out}.once,{out}.scp")
    lines = Path(f"{out}.scp").read_text().splitlines(keepends=True)
    Path(f"{out}.scp").write_text("".join(f"{n}-{line}" for n in range(copies) for line in lines))
    cpu_seconds(f"lattice-copy scp:{out}.scp ark:{out}")
    return copies * len(lines)


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--copies", default=300, show_default=True)
@click.option("--runs", default=3, show_default=True)
def main(data, copies, runs):
    system = data.resolve() / "formats" / "kaldi-filipino-weather"
    lang, python = system / "data" / "lang", shlex.quote(sys.executable)
    with tempfile.TemporaryDirectory() as name:
        model, sparse, dense, text = (
            Path(name, each) for each in ("mdl", "sparse", "dense", "text")
        )
        model.write_bytes(lzma.decompress((system / "exp/tri1/final.mdl.xz").read_bytes()))
        decode = f"ark:gunzip -c {system}/exp/tri1/decode/lat.*.gz|"
        cpu_seconds(f"{python} -m onoma convert {system.parent}/htk-slf-ami {dense} --to kaldi")
        counts = {
            sparse: repeat(decode, copies, sparse),
            dense: repeat(f"ark:{dense}", copies // 2, dense),
        }
        counts[text] = repeat(decode, copies // 3, text)
        cpu_seconds(f"gzip -1 -k {sparse}; lattice-copy scp:{text}.scp ark,t:{text}")
        counts[Path(f"{sparse}.gz")] = counts[sparse]

        def ours(path, timed):
            return f"{python} -c {shlex.quote(READ)} {path} {lang} {model} {timed}"

        align = f"lattice-align-words {lang}/phones/word_boundary.int {model}"
        cases = [
            ("read, sparse", sparse, 0, f"lattice-copy ark:{sparse}"),
            (
                "read, sparse, gzip",
                Path(f"{sparse}.gz"),
                0,
                f"lattice-copy 'ark:gunzip -c {sparse}.gz|'",
            ),
            ("read, dense", dense, 0, f"lattice-copy ark:{dense}"),
            ("read, text", text, 0, f"lattice-copy ark:{text}"),
            ("read and align, sparse", sparse, 1, f"{align} ark:{sparse}"),
        ]
        cpu_seconds(f"lattice-copy ark:{text}.once ark,t:{text}.small")
        for path in (f"{text}.once", f"{text}.small"):  # so that numba has compiled
            cpu_seconds(ours(path, 1))
        rows = []
        for label, path, timed, theirs in cases:
            times = (
                cpu_seconds(ours(path, timed), runs),
                cpu_seconds(f"{theirs} ark:/dev/null", runs),
            )
            rows.append(
                [label, counts[path], path.stat().st_size / 1e6, *times, times[0] / times[1]]
            )
        headers = ["task", "lattices", "MB", "onoma, s", "Kaldi, s", "ratio"]
        click.echo(tabulate(rows, headers, "github", floatfmt=".2f"))
        click.echo(f"onoma's start-up: {cpu_seconds(ours(f'{text}.once', 0), runs):.2f} s")


if __name__ == "__main__":
    main()
