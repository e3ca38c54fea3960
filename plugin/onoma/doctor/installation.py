"""What is installed, and whether it works."""

import platform
import subprocess
import sys
from dataclasses import dataclass
from importlib import metadata

# Each runs in a process of its own, since a mismatched k2 can crash the interpreter.
_TORCH_PROBE = "import torch; torch.zeros(1).numpy(); print(torch.version.cuda or '')"
_K2_PROBE = "import k2; k2.shortest_path(k2.linear_fsa([[1]]), use_double_scores=True)"


@dataclass(frozen=True)
class Library:
    version: str | None  # None if it is not installed
    problem: str | None = None


@dataclass(frozen=True)
class Installation:
    python: str  # major.minor
    machine: str  # such as Linux-x86_64
    cuda: str | None  # that torch was built for
    torch: Library
    k2: Library

    @property
    def works(self) -> bool:
        return self.torch.problem is None and self.k2.problem is None


def examine() -> Installation:
    torch, cuda = _probe("torch", _TORCH_PROBE)
    k2, _ = _probe("k2", _K2_PROBE)
    python = "{}.{}".format(*sys.version_info)
    machine = f"{platform.system()}-{platform.machine()}"
    return Installation(python, machine, cuda or None, torch, k2)


def _probe(name: str, code: str) -> tuple[Library, str]:
    """How the library fares, and what the code printed."""
    try:
        version = metadata.version(name)
    except metadata.PackageNotFoundError:
        return Library(None, "not installed"), ""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    if run.returncode == 0:
        return Library(version), run.stdout.strip()
    return Library(version, _explain(run)), ""


def _explain(run: subprocess.CompletedProcess[str]) -> str:
    if run.returncode < 0:
        return f"it crashes Python (signal {-run.returncode}): it was built for another torch"
    lines = run.stderr.splitlines()
    last_frame = max((at for at, line in enumerate(lines) if line.startswith(" ")), default=-1)
    message = ". ".join(lines[last_frame + 1 :])
    if "No module named '_k2'" in message:
        return "it was built for another version of Python"
    if "undefined symbol" in message:
        return "it was built for another torch"
    return message
