"""Running `onoma recover` and the data's own scorer, as a user would."""

import json
import resource
import subprocess
import sys
from pathlib import Path


def recover(*arguments: object) -> float:
    """Run the command, and return its CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "onoma", "recover", *map(str, arguments)], check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def score(data: Path, part: str, after: Path, before: Path) -> dict:
    command = [sys.executable, data.parent / "tools/score_names.py", part, after, before]
    scores = json.loads(subprocess.check_output(command))
    return {key: scores[key] for key in ("f1", "f1_95", "wer", "fixed", "broken")}


def posteriors(data: Path, part: str) -> list[object]:
    voa = data / "voa"
    return [
        *("--posteriors", voa / part / "parakeet", "--tokens", voa / "parakeet.tokens.txt"),
        *("--segments", voa / part / "segments"),
    ]
