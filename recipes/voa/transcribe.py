"""Transcribe a folder of audio with faster-whisper, into OUT/STORY.json in Whisper's layout.

It needs only faster-whisper, soundfile and scipy, so it can run in an environment of its own.
MODEL is a folder made by `ct2-transformers-converter`.
"""

import argparse
import csv
import json
import time
import zlib
from pathlib import Path

import numpy as np
import soundfile
from faster_whisper import WhisperModel
from scipy.signal import resample_poly

RATE = 16000


def read_audio(path: Path) -> np.ndarray:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return resample_poly(samples.mean(axis=1), RATE, rate).astype(np.float32)


def with_noise(samples: np.ndarray, snr_db: float, seed: int) -> np.ndarray:
    """Add pink noise."""
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(len(samples)))
    noise = np.fft.irfft(spectrum / np.sqrt(np.arange(len(spectrum)) + 2000), len(samples))
    gain = samples.std() / noise.std() * 10 ** (-snr_db / 20)
    return (samples + gain * noise).astype(np.float32)


def transcribe(
    model: WhisperModel, samples: np.ndarray, hotwords: str | None, language: str
) -> dict:
    began = time.process_time()
    decoded, _ = model.transcribe(
        samples,
        language=language,
        beam_size=1,
        temperature=0,
        word_timestamps=True,
        hotwords=hotwords,
    )
    segments = [
        {
            "id": number,
            "start": each.start,
            "end": each.end,
            "text": each.text,
            "words": [
                {"word": w.word, "start": w.start, "end": w.end, "probability": w.probability}
                for w in each.words
            ],
        }
        for number, each in enumerate(decoded)
    ]
    return {
        "text": "".join(each["text"] for each in segments),
        "segments": segments,
        "language": language,
        "cpu_seconds": time.process_time() - began,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "audio", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--snr", type=float, help="Add noise this many dB below the speech.")
    parser.add_argument("--hotwords", type=Path, help="A CSV file of name,document.")
    parser.add_argument("--language", default="en")
    arguments = parser.parse_args()
    rows = csv.DictReader(arguments.hotwords.read_text().splitlines()) if arguments.hotwords else ()
    names = [(row["document"], row["name"]) for row in rows]
    model = WhisperModel(str(arguments.model), "cpu", compute_type="int8", cpu_threads=1)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for path in sorted(arguments.audio.glob("[!.]*")):
        out = arguments.out / f"{path.stem}.json"
        if out.exists():
            continue
        samples = read_audio(path)
        if arguments.snr is not None:
            samples = with_noise(samples, arguments.snr, zlib.crc32(path.stem.encode()))
        hotwords = ", ".join(name for story, name in names if story == path.stem) or None
        text = json.dumps(
            transcribe(model, samples, hotwords, arguments.language), ensure_ascii=False
        )
        with out.open("x", encoding="utf-8") as file:
            file.write(text)


if __name__ == "__main__":
    main()
