"""`onoma recover`: its first run, its later starts, its memory, and what a second job gains."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import figure, race, write_rows
from benchmarks.scale import Inputs

from onoma.model.experiment import Experiment

_WITH_MODEL = "lattices and posteriors, model"


def starts(experiment: Experiment, work: Path) -> list[dict]:
    sentence, hour = Inputs(experiment, 0, work), Inputs(experiment, 1, work)
    with TemporaryDirectory() as empty:
        caches = {"NUMBA_CACHE_DIR": empty, "XDG_CACHE_HOME": empty}
        first, later = (sentence.run("text", **caches) for _ in range(2))
    rows = [
        figure("first `recover` after installing", first.cpu, "s", "a sentence, 10 names"),
        figure("later starts, list only", later.cpu, "s", "the same"),
    ]
    for label, case in (
        ("list only", "text"),
        ("with a model", "CTM, model"),
        ("with a model", _WITH_MODEL),
    ):
        sentence.run(case)  # so that the compiler's memory is not counted
        note = f"an hour of {case.removesuffix(', model')}"
        rows.append(figure(f"memory, {label}", hour.run(case).megabytes, "MB", note))
    return rows


def long_list(experiment: Experiment, work: Path, size: int) -> list[dict]:
    sentence = Inputs(experiment, 0, work)
    with TemporaryDirectory() as cache:
        sentence.run("text", XDG_CACHE_HOME=cache)
        first, second = (sentence.run("text", size, XDG_CACHE_HOME=cache).cpu for _ in range(2))
    work_done = f"a second run with the same {size:,} names"
    return [race(work_done, "the first run", (second, 0.0), (first, 0.0), "start-up included")]


def jobs(experiment: Experiment, work: Path, hours: float) -> list[dict]:
    """Wall time, so it needs two idle cores."""
    inputs, case, hits, walls = (
        Inputs(experiment, hours, work),
        "lattices and posteriors",
        set(),
        [],
    )
    Inputs(experiment, 0, work).run(case)
    for count in (1, 2):
        walls.append(inputs.run(case, 128, "--jobs", count).wall)
        hits.add((inputs.directory / "out" / case.replace(" ", "-") / "hits.jsonl").read_bytes())
    if len(hits) > 1:
        raise RuntimeError("one job and two jobs gave different hits")
    note = f"{hours:g} hours of {case}: {walls[0]:.0f} s and {walls[1]:.0f} s of wall time"
    return [figure("`--jobs 2` against one job", walls[0] / walls[1], "times", note)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--exp-dir", "--work-dir", "--out"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--jobs-on", type=float, metavar="HOURS", help="measure only --jobs 2")
    parser.add_argument("--names", type=int, help="measure only a rerun with so many names")
    given = parser.parse_args()
    where = Experiment.load(given.exp_dir), given.work_dir.resolve()
    if given.names:
        write_rows(given.out, long_list(*where, given.names))
    else:
        write_rows(given.out, jobs(*where, given.jobs_on) if given.jobs_on else starts(*where))


if __name__ == "__main__":
    main()
