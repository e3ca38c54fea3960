"""Synthetic French broadcasts: eSpeak NG reads news sentences that hold OOV names.

OUT receives audio/STORY.opus, references.json, names.csv (each story's own names) and
long-list.txt (those of all the stories, among 1,000 that nobody says).
"""

import argparse
import csv
import io
import json
import lzma
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

RATE = 16_000
WORD = re.compile(r"[^\W\d_]+")
STORIES, SENTENCES_A_STORY, UNSAID = 36, 3, 1000


def articles(path: Path) -> list[dict]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def oov_names(texts: list[str], vocabulary: set[str]) -> set[str]:
    """Words outside the vocabulary that are capitalised 80% of the time and seen three times."""
    written = Counter(word for text in texts for word in WORD.findall(text))
    return {
        word
        for word, count in written.items()
        if word.istitle() and len(word) > 3 and word.lower() not in vocabulary
        if count >= 3 and count >= 4 * written[word.lower()]
    }


def sentences_with(names: set[str], text: str) -> list[str]:
    """Those of 10 to 30 words, with no digits or signs whose reading is in doubt."""
    return [
        each
        for each in re.split(r"(?<=[a-zéè]{2}[.!?])\s*(?=[A-ZÉÀ])", text.replace('"', ""))
        if re.fullmatch(r"(?:[^\W\d_]|[ ,'-])+[.!?]", each) and 10 <= len(each.split()) <= 30
        if names.intersection(WORD.findall(each))
    ]


def speak(text: str) -> np.ndarray:
    command = ["espeak-ng", "-v", "fr", "-s", "145", "--stdin", "--stdout"]
    sound = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    samples, rate = soundfile.read(io.BytesIO(sound))
    return 0.8 * resample_poly(samples, RATE, rate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The news-fr folder.")
    parser.add_argument("set", choices=["dev", "test"])
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    data, out, draw = arguments.data, arguments.out, random.Random(0)
    vocabulary = set((data / "vocabulary.txt").read_text(encoding="utf-8").split())
    own = articles(data / f"{arguments.set}.jsonl.xz")
    recent = articles(data / "recent.jsonl.xz")
    names = oov_names([each["text"] for each in (*own, *recent)], vocabulary)
    found = {each["id"]: sentences_with(names, each["text"])[:SENTENCES_A_STORY] for each in own}
    usable = [key for key in found if len(found[key]) > 1]
    chosen = draw.sample(usable, min(STORIES, len(usable)))
    (out / "audio").mkdir(parents=True, exist_ok=True)
    references = {}
    for story in sorted(chosen):
        text = " ".join(found[story])
        references[story] = {"text": text, "names": sorted(names.intersection(WORD.findall(text)))}
        soundfile.write(out / f"audio/{story}.opus", speak(text), RATE, "OPUS", format="OGG")
    (out / "references.json").write_text(json.dumps(references, indent=1))
    rows = [(name, story) for story, each in references.items() for name in each["names"]]
    with (out / "names.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("name", "document"), *rows])
    said = {name for name, _ in rows}
    listed = sorted([*said, *draw.sample(sorted(names - said), UNSAID)])
    (out / "long-list.txt").write_text("\n".join(listed) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
