"""Time and memory of `onoma train`, and of updates, on copies of the English news.

Each copy renames the names, so the pool grows with the corpus. Other words repeat.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

from onoma_kws.files import read_lines
from onoma_kws.formats.symbols import read_vocabulary

# The first goes into an empty layer and the third into a full one. The fourth causes a merge.
ADDED = (1, 1000, 1, 1000)
MARK = "\ue000"


def write_corpus(news, copies, directory):
    known = set(read_vocabulary(news / "vocabulary.txt"))
    name = re.compile(r"(?<= )[A-Z][a-z]+(?=[ ,.])")
    corpus = directory / "corpus.jsonl"
    lines = [line for path in sorted(news.glob("recent*.jsonl.xz")) for _, line in read_lines(path)]
    text = "".join(f"{line}\n" for line in lines)
    if copies > 1:
        text = name.sub(lambda word: word[0] + MARK * (word[0].lower() not in known), text)
    with corpus.open("w", encoding="utf-8") as file:
        for copy in range(copies):
            file.write(text.replace(MARK, f"{'bdfgklmnprstvz'[copy % 14]}o" * -(-copy // 14)))
    return corpus


def measure(*arguments):
    process = subprocess.Popen([sys.executable, "-m", "onoma", "train", *arguments])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("onoma train failed")
    return {
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_gb": round(usage.ru_maxrss / 2**20, 1),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--copies", type=int, default=1)
    arguments = parser.parse_args()
    news = arguments.data / "news-en"
    with tempfile.TemporaryDirectory() as scratch:
        with ProcessPoolExecutor(1) as apart:  # a command's peak memory starts from its parent's
            corpus = apart.submit(write_corpus, news, arguments.copies, Path(scratch)).result()
        day = Path(scratch, "day.jsonl")
        out, vocabulary = ("--out", f"{scratch}/model"), ("--vocabulary", news / "vocabulary.txt")
        print("train", json.dumps(measure("--corpus", corpus, *vocabulary, *out)), flush=True)
        others = (line for _, line in read_lines(news / "old.jsonl.xz"))
        for count in ADDED:
            day.write_text("\n".join(islice(others, count)), encoding="utf-8")
            print(f"add {count}", json.dumps(measure("--update", "--corpus", day, *out)))
