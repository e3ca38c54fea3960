"""Name F1 of a stream against that of whole stories, on voa/test.

usage: streaming.py SHARED MODEL OUT [CONDITION...]

SHARED holds data/ and tools/score_names.py. The stream gets a clock tick every half second, with
Whisper's words that have ended or with the frames of Parakeet's posteriors. The delay is from a
word's end to the tick that makes it final.
"""

import datetime
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import onoma
from onoma.batch.run import recover_all
from onoma.batch.task import RecoveryTask
from onoma.recovery.options import RecoveryOptions, Sources
from onoma_kws.speech.sources import open_speech

TICK, FRAME_SHIFT = 0.5, 0.08
CONDITIONS = ("words+list", "words+model", "posteriors+list", "posteriors+model")


def word_chunks(path: Path) -> Iterator[tuple[list[dict], float]]:
    words = [word for each in json.loads(path.read_bytes())["segments"] for word in each["words"]]
    now = 0.0
    while words:
        now += TICK
        count = next((n for n, each in enumerate(words) if each["end"] > now), len(words))
        yield words[:count], now
        del words[:count]


def frame_chunks(path: Path) -> Iterator[tuple[np.ndarray, None]]:
    with np.load(path) as arrays:
        frames = np.concatenate([arrays[key] for key in sorted(arrays)])
    size = int(TICK / FRAME_SHIFT)
    return ((frames[at : at + size], None) for at in range(0, len(frames), size))


def streamed(stream: onoma.Stream, chunks: Iterator, delays: list[float]) -> str:
    words = []
    for chunk, now in chunks:
        final = stream.feed(chunk, now).words
        delays += [stream.time - each.end for each in final]
        words += final
    return " ".join(each.word for each in [*words, *stream.flush().words])


def main(shared: Path, model: Path, out: Path, conditions: list[str]) -> None:
    tokens, voa = shared / "data/voa/parakeet.tokens.txt", shared / "data/voa/test"
    whisper = voa / "whisper-small"

    def score(texts: dict[str, str], folder: Path) -> str:
        folder.mkdir(parents=True, exist_ok=True)
        for story, text in texts.items():
            result = {"text": text, "segments": [{"text": text}]}
            (folder / f"{story}.json").write_text(json.dumps(result))
        command = [sys.executable, shared / "tools/score_names.py", "test", folder]
        figures = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        return f"{figures['f1']:.3f} | {figures['wer']}"

    print("| input | batch F1 | WER | stream F1 | WER | mean delay | longest | CPU s an hour |")
    print("|---|---|---|---|---|---|---|---|")
    for condition in conditions:
        is_words, is_list = condition.startswith("words"), condition.endswith("list")
        stories = map(json.loads, (voa / "stories.jsonl").read_text("utf-8").splitlines())
        dates = {each["id"]: datetime.date.fromisoformat(each["date"]) for each in stories}
        sources = Sources(None, voa / "names.csv") if is_list else Sources(model)
        posteriors = {
            "posteriors": voa / "parakeet",
            "segments": voa / "segments",
            "tokens": tokens,
        }
        speech = open_speech(**{"transcript": whisper} if is_words else posteriors)
        recover_all(RecoveryTask(speech, sources, RecoveryOptions(), dates), out / condition)
        batch = dict.fromkeys(dates, "")
        for line in (out / condition / "transcript.ctm").read_text("utf-8").splitlines():
            batch[line.split()[0]] += " " + line.split()[4]

        recoverer = onoma.Recoverer(
            sources.model, sources.names, tokens=tokens, frame_shift=FRAME_SHIFT
        )
        texts, delays, seconds, began = {}, [], 0.0, time.process_time()
        for story, date in dates.items():
            stream = recoverer.stream(date=date, document=story)
            chunks = (
                word_chunks(whisper / f"{story}.json")
                if is_words
                else frame_chunks(voa / "parakeet" / f"{story}.npz")
            )
            texts[story] = streamed(stream, chunks, delays)
            seconds += stream.time
        cost = 3600 * (time.process_time() - began) / seconds
        scores = (
            score(batch, out / condition / "batch"),
            score(texts, out / condition / "stream"),
        )
        timing = f"{np.mean(delays):.2f} s | {max(delays):.2f} s | {cost:.0f}"
        print(f"| {condition} | {' | '.join(scores)} | {timing} |", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), sys.argv[4:] or list(CONDITIONS))
