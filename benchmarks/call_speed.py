"""The time of one call of `Recoverer`: 15 seconds of speech, and a new list of 100 names.

usage: call_speed.py DATA [MODEL]

DATA holds voa/ and news-en/. Each list has the story's own names, and others from the news. The
time is the process's CPU time.
"""

import csv
import json
import random
import sys
import time
from pathlib import Path

import numpy as np

import onoma

SECONDS, NAMES, CALLS, FRAME_SHIFT = 15, 100, 60, 0.08


def calls(data: Path) -> dict[str, list[tuple]]:
    """By kind of input, the speech and the list of each call."""
    rng, test = random.Random(0), data / "voa" / "test"
    others = (data / "news-en" / "names.txt").read_text("utf-8").title().split()
    with (test / "names.csv").open(encoding="utf-8") as file:
        listed = list(csv.DictReader(file))
    kinds: dict[str, list[tuple]] = {"text": [], "Whisper's dict": [], "posteriors": []}
    for path in rng.choices(sorted(test.glob("whisper-small/*.json")), k=CALLS):
        start = rng.uniform(0, 120)
        segments = json.loads(path.read_bytes())["segments"]
        words = [w for each in segments for w in each["words"] if 0 <= w["start"] - start < SECONDS]
        text = "".join(each["word"] for each in words)
        with np.load(test / "parakeet" / f"{path.stem}.npz") as arrays:
            frames = np.concatenate(list(arrays.values()))[round(start / FRAME_SHIFT) :]
        log_probs = frames[: round(SECONDS / FRAME_SHIFT)].astype(np.float32) / -8
        result = {"text": text, "segments": [{"text": text, "words": words}]}
        own = [row["name"] for row in listed if row["document"] == path.stem]
        for speech, held in zip((text, result, log_probs), kinds.values(), strict=True):
            held.append((speech, own + rng.sample(others, NAMES - len(own))))
    return kinds


def main(data: Path, model: Path | None = None) -> None:
    kinds, tokens = calls(data), data / "voa" / "parakeet.tokens.txt"
    print("| input | model | median ms | 90% ms | median ms, the list loaded once |")
    print("|---|---|---|---|---|")
    for each in dict.fromkeys([None, model]):
        recoverer = onoma.Recoverer(each, tokens=tokens, frame_shift=FRAME_SHIFT)
        loaded = onoma.Recoverer(each, kinds["text"][0][1], tokens=tokens, frame_shift=FRAME_SHIFT)
        for kind, held in kinds.items():
            new = [milliseconds(recoverer, *call) for call in held]
            old = [milliseconds(loaded, speech) for speech, _ in held]
            figures = (*np.quantile(new, [0.5, 0.9]), np.median(old))
            print(f"| {kind} | {'yes' if each else 'no'} |", *(f"{ms:.1f} |" for ms in figures))


def milliseconds(recoverer: onoma.Recoverer, *arguments: object) -> float:
    start = time.process_time()
    recoverer.recover(*arguments)
    return 1000 * (time.process_time() - start)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
