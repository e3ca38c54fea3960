"""onoma's speed beside its peers, with its start-up and memory. `make bench` runs this.

Each benchmark runs three times, in processes of its own, and each figure is the median. Experiments
that EXP_DIR lacks are trained first. The table also shows the last result of each benchmark that
was not named. Kaldi's indexes are built and timed once.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.measure import ONOMA, write_rows
from tabulate import tabulate

_CONF = Path(__file__).parents[1] / "conf"
_RUNS = 3
# A module with its arguments. Each also takes --out, for the rows of `measure.race` or `figure`.
BENCHMARKS = {
    "recovery": "recovery --data {data} --exp-root {exp} --peers {exp}/peers",
    "first-pass": "first_pass --data {data} --model wav2vec2 --lang-dir {exp}/voa-wav2vec2/lang",
    "keywords": "keywords.against_kaldi --data {data} --decode {exp}/voa-parakeet/test/decode "
    "--work-dir {work}",
    "kaldi-reading": "kaldi_reading --data {data} --work-dir {work}",
    "rescoring": "rescoring --model {exp}/voa-parakeet/model --arpa {work}/general.arpa "
    "--lattices {exp}/voa-parakeet/dev/decode",
    "start-up": "start_up --exp-dir {exp}/voa-parakeet --work-dir {work}",
    "long-list": "start_up --exp-dir {exp}/voa-parakeet --work-dir {work} --names 1000000",
    "sentences": "sentences --data {data} --peers {exp}/peers",
    "jobs": "start_up --exp-dir {exp}/voa-parakeet --work-dir {work} --jobs-on 20",
}


def run(name: str, data: Path, exp: Path) -> bool:
    """Run one benchmark, and return whether it succeeded."""
    work, command = exp / "bench" / name, BENCHMARKS[name]
    work.mkdir(parents=True, exist_ok=True)
    for conf in sorted(_CONF.glob("*.yaml")):
        if f"{{exp}}/{conf.stem}" in command and not (exp / conf.stem / "results.json").exists():
            subprocess.run([*ONOMA, "run", conf, "--data", data, "--exp-dir", exp / conf.stem])
    module, *arguments = (each.format(data=data, exp=exp, work=work) for each in command.split())
    (out := work.with_suffix(".json")).unlink(missing_ok=True)
    command = [sys.executable, "-m", f"benchmarks.{module}", *arguments, "--out", out]
    runs = []
    for _ in range(_RUNS):
        if subprocess.run(command, stdout=sys.stderr).returncode:
            return False
        runs.append(json.loads(out.read_text()))
    write_rows(out, [_median(rows) for rows in zip(*runs, strict=True)])
    return True


def _median(rows: Sequence[dict]) -> dict:
    figures = (key for key, value in rows[0].items() if isinstance(value, float))
    return rows[0] | {key: median(row[key] for row in rows) for key in figures}


def _seconds(value: float | None) -> str:
    return "not timed" if value is None else f"{value:.2f}"


def tables(rows: list[dict]) -> str:
    races = [
        [
            *(each["work"], each["peer"], f"{each['ours_s']:.3g}", f"{each['peer_s']:.3g}"),
            f"{each['peer_s'] / each['ours_s']:.1f}×",
            " / ".join(_seconds(each[side]) for side in ("ours_start_s", "peer_start_s")),
            each["note"],
        ]
        for each in rows
        if "peer" in each
    ]
    figures = [
        [each["work"], f"{float(format(each['value'], '.3g')):,g} {each['unit']}", each["note"]]
        for each in rows
        if "peer" not in each
    ]
    header = ["work", "peer", "onoma, s", "peer, s", "ratio", "start-up, s: onoma / peer", ""]
    both = (races, header), (figures, ["", "onoma", ""])
    return "\n\n".join(tabulate(*each, "github", disable_numparse=True) for each in both if each[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--exp-dir", type=Path, required=True)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BENCHMARKS)}; by default, all")
    given = parser.parse_args()
    if unknown := set(given.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()}; there are {', '.join(BENCHMARKS)}")
    data, exp = given.data.resolve(), given.exp_dir.resolve()
    failed = [name for name in given.names or BENCHMARKS if not run(name, data, exp)]
    paths = (exp / "bench" / f"{name}.json" for name in BENCHMARKS)
    print(tables([row for path in paths if path.exists() for row in json.loads(path.read_text())]))
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
