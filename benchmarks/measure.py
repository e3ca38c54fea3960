"""What the benchmarks of `make bench` share: timing a process, and the rows of the table."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

ONOMA = [sys.executable, "-m", "onoma"]
# A child's peak memory starts at its parent's, so a small process stands between them.
_LAUNCHER = """
import os, sys, time
began = time.monotonic()
quiet = [(os.POSIX_SPAWN_DUP2, 2, 1)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, used = os.wait4(child, 0)
print(used.ru_utime + used.ru_stime, time.monotonic() - began, used.ru_maxrss / 1024)
sys.exit(status != 0)
"""


class Usage(NamedTuple):
    cpu: float  # seconds, with those of its children
    wall: float
    megabytes: float  # the peak resident size of its largest process, mapped files included


def measure(command: Sequence[object], **environment: object) -> Usage:
    """Run a command, and return what it used."""
    settings = os.environ | {name: str(value) for name, value in environment.items()}
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launch, env=settings, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(launch[4:])} failed:\n{done.stderr[-2000:]}")
    return Usage(*map(float, done.stdout.split()))


def race(
    work: str, peer: str, ours: tuple[float, float], theirs: tuple[float, float], note: str = ""
) -> dict[str, Any]:
    """A row of the table. Each side gives its CPU seconds of work, and of start-up."""
    times = {"ours_s": ours[0], "ours_start_s": ours[1]}
    times |= {"peer_s": theirs[0], "peer_start_s": theirs[1]}
    return {"work": work, "peer": peer, **times, "note": note}


def figure(work: str, value: float, unit: str, note: str = "") -> dict[str, Any]:
    """A row that has no peer."""
    return {"work": work, "value": value, "unit": unit, "note": note}


def write_rows(out: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    out.write_text(json.dumps(rows, indent=1))
