"""Keyword search from VOA test's lattices to a hit list, beside Kaldi, which must be on PATH.

onoma's time is that of `onoma search`: it reads the lattices, builds and saves its index, searches
and writes its files. Its start-up is what a new process takes beyond that. Kaldi's time is that of
its programs. `atwv.py` compares the accuracy.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import kaldi_kws
from benchmarks.measure import ONOMA, measure, race, write_rows
from recipes.voa.keyword_task import load_task

from onoma.batch.search import KeywordSearch, search_keywords
from onoma_kws.formats.inputs import SpeechInputs
from onoma_kws.runtime.garbage_collection import rare_collections
from onoma_kws.speech.sources import open_speech


def race_on(label: str, texts: list[str], decode: Path, work: Path, scratch: Path) -> dict:
    keywords, lattices = scratch / "keywords.txt", decode / "lattices"
    keywords.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    inputs, times = SpeechInputs(lattices, segments=decode / "segments"), []
    for out in (scratch / f"{label}-{run}" for run in range(3)):
        with rare_collections():
            began = time.process_time()
            search_keywords(KeywordSearch(keywords, inputs, out / "index", threshold=None), out)
            times.append(time.process_time() - began)
    speech = ["--lattices", lattices, "--segments", inputs.segments, "--keyword-thresholds"]
    whole = measure([*ONOMA, "search", "--keywords", keywords, *speech, "--out", scratch / label])
    _, theirs = kaldi_kws.search_keywords(open_speech(decode), texts, work)
    ours, start_up = (min(times), whole.cpu - min(times)), theirs.pop("start-up")
    return race(label, "Kaldi's keyword search", ours, (sum(theirs.values()), start_up))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--decode", "--work-dir", "--out"):
        parser.add_argument(name, type=Path, required=True)
    given = parser.parse_args()
    task, rows = load_task(given.data, "test"), []
    with TemporaryDirectory() as scratch:
        for kind, keywords in (("in-vocabulary", task.content_words), ("OOV", task.names)):
            label, texts = f"{len(keywords)} {kind} keywords", [each.text for each in keywords]
            rows.append(race_on(label, texts, given.decode, given.work_dir, Path(scratch)))
    write_rows(given.out, rows)


if __name__ == "__main__":
    main()
