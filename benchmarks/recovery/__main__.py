"""Name recovery on VOA test: onoma beside its peers, for accuracy and CPU time on one core.

    pip install --no-deps --target exp/peers -r benchmarks/requirements-recovery.txt
    python -m benchmarks.recovery --data ../shared/data --exp-root exp --peers exp/peers

EXP_ROOT holds the three experiments that docs/peers.md names, and Kaldi's programs are on PATH.
Each row runs in a process of its own and is kept, so only missing rows are
run unless --again is given. Settings tuned on dev are kept too, unless --retune is given.
"""

import json
import multiprocessing
import os
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import click
from benchmarks.recovery.rows import ROWS, run_row
from tabulate import tabulate

from onoma_kws.files import atomic_text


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
    return "\n".join([table, "", "Chosen on dev:", *tuned, ""])


_DIRECTORY = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command(help=__doc__)
@click.option("--data", type=_DIRECTORY, required=True)
@click.option("--exp-root", type=_DIRECTORY, required=True)
@click.option("--peers", type=_DIRECTORY, required=True)
@click.option("--only", default="", help="Run no row whose key does not match this pattern.")
@click.option("--again", is_flag=True, help="Rerun the rows that are kept.")
@click.option("--retune", is_flag=True, help="Rerun them, choosing their settings anew.")
def main(data: Path, exp_root: Path, peers: Path, only: str, again: bool, retune: bool) -> None:
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    out, results = exp_root / "recovery-benchmark", {}
    out.mkdir(exist_ok=True)
    for key in ROWS:
        path = out / f"{key}.json"
        if path.exists():
            results[key] = json.loads(path.read_text())
        if re.search(only, key) and (again or retune or key not in results):
            click.echo(f"running {key}", err=True)
            settings = None if retune else results.get(key, {}).get("settings")
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                job = process.submit(run_row, key, data, exp_root, peers, out, settings)
                results[key] = job.result()
            with atomic_text(path) as file:
                json.dump(results[key], file, indent=1)
    (out / "table.md").write_text(_table(results), encoding="utf-8")
    click.echo(_table(results))


if __name__ == "__main__":
    main()
