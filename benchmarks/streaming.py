"""Name F1 of a stream against that of whole stories, on voa/test.

usage: python -m benchmarks.streaming DATA MODEL

The stream gets a clock tick every half second, with Whisper's words that have ended or with the
frames of Parakeet's posteriors. The delay is from a word's end to the tick that makes it final.
"""

import json
import sys
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from tabulate import tabulate

import onoma
from onoma.recovery.labels import spoken_words
from onoma.scoring.judging import judge
from onoma.scoring.measures import totals
from onoma.scoring.references import read_references
from onoma.scoring.words import KnownWords
from onoma.stages.dates import read_dates
from onoma_kws.formats.symbols import read_vocabulary

TICK, FRAME_SHIFT = 0.5, 0.08


def word_chunks(result: dict) -> Iterator[tuple[list[dict], float]]:
    words, now = [word for each in result["segments"] for word in each["words"]], 0.0
    while words:
        now += TICK
        count = next((n for n, each in enumerate(words) if each["end"] > now), len(words))
        yield words[:count], now
        del words[:count]


def frame_chunks(frames: np.ndarray) -> Iterator[tuple[np.ndarray, None]]:
    size = int(TICK / FRAME_SHIFT)
    return ((frames[at : at + size], None) for at in range(0, len(frames), size))


def compare(data: Path, recoverer: onoma.Recoverer, is_words: bool) -> dict:
    """Return the figures of whole stories and of streams."""
    test, known = data / "voa/test", KnownWords(read_vocabulary(data / "news-en/vocabulary.txt"))
    dates, delays, seconds, cost = read_dates(test / "stories.jsonl"), [], 0.0, 0.0
    counts, edits = {"whole": [], "stream": []}, {"whole": 0, "stream": 0}
    for story in read_references(test / "stories.jsonl", known):
        if is_words:
            speech = json.loads((test / f"whisper-small/{story.id}.json").read_bytes())
        else:
            with np.load(test / f"parakeet/{story.id}.npz") as arrays:
                speech = np.concatenate([arrays[key] for key in sorted(arrays)])
        about, began = {"date": dates[story.id], "document": story.id}, time.process_time()
        stream, parts = recoverer.stream(**about), []
        for chunk, now in (word_chunks if is_words else frame_chunks)(speech):
            parts.append(stream.feed(chunk, now))
            delays += [stream.time - each.end for each in parts[-1].words]
        parts.append(stream.flush())
        seconds, cost = seconds + stream.time, cost + time.process_time() - began
        for way, results in (("whole", [recoverer.recover(speech, **about)]), ("stream", parts)):
            words = spoken_words([word.word for each in results for word in each.words], "en")
            counts[way].append(judge(story, words, known).counts)
            edits[way] += sum(len(each.edits) for each in results)
    return {
        **{f"F1, {way}": totals(each)["f1"] for way, each in counts.items()},
        **{f"edits, {way}": each for way, each in edits.items()},
        "longest delay": max(delays),
        "CPU s an hour": 3600 * cost / seconds,
    }


def main(data: Path, model: Path) -> None:
    sources = {
        "each story's list": {"names": data / "voa/test/names.csv"},
        "the model": {"model": model},
        "1,782 firms and terms": {"names": data / "earnings21/distractor_list.txt"},
    }
    tokens, rows = {"tokens": data / "voa/parakeet.tokens.txt", "frame_shift": FRAME_SHIFT}, []
    for is_words, (label, source) in product((True, False), sources.items()):
        figures = compare(data, onoma.Recoverer(**source, **tokens), is_words)
        rows.append({"input": "words" if is_words else "posteriors", "names": label, **figures})
    print(tabulate(rows, "keys", "github", floatfmt=".3f"))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
