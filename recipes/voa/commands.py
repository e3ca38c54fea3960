"""Running `onoma recover` as a user would, and scoring what it wrote."""

import resource
import subprocess
import sys
from pathlib import Path

import numpy as np

from onoma.scoring.files import judge_files
from onoma.scoring.measures import summarise
from onoma.scoring.words import KnownWords
from onoma_kws.formats.symbols import read_vocabulary


def recover(*arguments: object) -> float:
    """Run the command, and return its CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "onoma", "recover", *map(str, arguments)], check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def score(data: Path, part: str, after: Path, before: Path) -> dict:
    """Return the F1 and WER of `after`, and the words that it fixed and broke in `before`."""
    known = KnownWords(read_vocabulary(data / "news-en/vocabulary.txt"))
    systems = judge_files(data / "voa" / part / "stories.jsonl", [after, before], known)
    scores = summarise([each.judgement.counts for each in systems[0]])
    new, old = (np.concatenate([each.judgement.found for each in system]) for system in systems)
    return {
        "f1": round(scores["f1"], 3),
        "f1_95": [round(each, 3) for each in scores["f1_95"]],
        "wer": round(scores["wer"], 4),
        "fixed": int((new & ~old).sum()),
        "broken": int((old & ~new).sum()),
    }


def posteriors(data: Path, part: str) -> list[object]:
    voa = data / "voa"
    return [
        *("--posteriors", voa / part / "parakeet", "--tokens", voa / "parakeet.tokens.txt"),
        *("--segments", voa / part / "segments"),
    ]
