"""Name recovery on VOA test: onoma beside its peers, for accuracy and CPU time on one core.

    pip install --no-deps --target exp/peers -r benchmarks/requirements-recovery.txt
    python -m benchmarks.recovery --data data --exp-root exp --peers exp/peers

Kaldi's programs must be on PATH. The experiments that EXP_ROOT lacks are run first.
Each row runs in a process of its own and is kept, so only missing rows are run unless --again is
given. The settings chosen on dev are in settings.json, beside this file.
"""

import json
import multiprocessing
import os
import re
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import click
from benchmarks.measure import ONOMA, race, write_rows
from benchmarks.recovery.rows import EXPERIMENTS, RACES, ROWS, run_row
from tabulate import tabulate

from onoma_kws.files import atomic_text

_CONF = Path(__file__).parents[2] / "conf"
_SETTINGS = Path(__file__).with_name("settings.json")


def _cells(key: str, result: dict[str, Any]) -> list[str]:
    hours, details = result["hours"], dict(result["details"])
    notes = [f"{details.pop('peak_gb'):.2f} GB"] if "peak_gb" in details else []
    notes += [f"{details.pop('names_added'):,} more"] if "names_added" in details else []
    notes += [f"{part} {seconds / hours:.2f}" for part, seconds in details.items()]
    return [
        *ROWS[key][:2],
        "{:.3f} ({:.2f}-{:.2f})".format(result["f1"], *result["f1_95"]),
        f"{100 * result['wer']:.2f}",
        f"{result['seconds'] / hours:.2f}" if result["seconds"] else "",
        f"{result['start_up']:.2f}" if result["start_up"] else "",
        ", ".join(notes),
    ]


def _table(results: dict[str, Any]) -> str:
    headers = ["input", "system, names a story", "F1 (95%)", "WER %", "CPU s/h", "start-up s", ""]
    rows = [_cells(key, result) for key, result in results.items()]
    tuned = [f"- {key}: {each['settings']}" for key, each in results.items() if each["settings"]]
    table = tabulate(rows, headers, "github", disable_numparse=True)
    ratios = [
        f"- {row['work']}: {row['peer_s'] / row['ours_s']:.1f}, at {row['note']}"
        for row in _races(results)
    ]
    return "\n".join(
        [table, "", "The peer's time over onoma's:", *ratios, "", "Chosen on dev:", *tuned, ""]
    )


def _races(results: dict[str, Any]) -> list[dict[str, Any]]:
    def times(key: str) -> tuple[float, float]:
        return results[key]["seconds"] / results[key]["hours"], results[key]["start_up"]

    return [
        race(
            f"{work}, an hour",
            ROWS[peer][1].partition(",")[0],
            times(key),
            times(peer),
            f"F1 {results[key]['f1']:.2f} against {results[peer]['f1']:.2f}",
        )
        for work, (peer, key) in RACES.items()
        if key in results and peer in results
    ]


_DIRECTORY = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command(help=__doc__)
@click.option("--data", type=_DIRECTORY, required=True)
@click.option("--exp-root", type=_DIRECTORY, required=True)
@click.option("--peers", type=_DIRECTORY, required=True)
@click.option("--only", default="", help="Run no row whose key does not match this pattern.")
@click.option("--again", is_flag=True, help="Rerun the rows that are kept.")
@click.option("--retune", is_flag=True, help="Rerun them, choosing their settings anew.")
@click.option(
    "--out", type=Path, help="Rerun only the races, and write them here for `make bench`."
)
def main(
    data: Path, exp_root: Path, peers: Path, only: str, again: bool, retune: bool, out: Path | None
) -> None:
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    work, results, settings = exp_root / "recovery-benchmark", {}, json.loads(_SETTINGS.read_text())
    work.mkdir(exist_ok=True)
    subprocess.run([*ONOMA, "doctor", "--warm"], check=True)  # no start-up is to include compiling

    def run(key: str, chosen: Any) -> Any:
        click.echo(f"running {key}", err=True)
        directory, (conf, *more) = exp_root / ROWS[key][2], EXPERIMENTS[ROWS[key][2]]
        if not directory.exists():  # one that is there may be made of others' parts: leave it
            places = "--data", data, "--exp-dir", directory
            subprocess.run([*ONOMA, "run", _CONF / conf, *places, *more], check=True)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(run_row, key, data, exp_root, peers, work, chosen).result()

    for key in ROWS:
        path = work / f"{key}.json"
        if path.exists():
            results[key] = json.loads(path.read_text())
        is_wanted = re.search(only, key) and (not out or any(key in r for r in RACES.values()))
        if is_wanted and (again or retune or out or key not in results):
            results[key] = run(key, None if retune else settings.get(key))
            if results[key]["settings"] and (retune or key not in settings):
                settings[key] = results[key]["settings"]
                _SETTINGS.write_text(json.dumps(settings, indent=1) + "\n")
                results[key] = run(key, settings[key])  # without the caches that tuning filled
            with atomic_text(path) as file:
                json.dump(results[key], file, indent=1)
    (work / "table.md").write_text(_table(results), encoding="utf-8")
    click.echo(_table(results))
    if out:
        write_rows(out, _races(results))


if __name__ == "__main__":
    main()
