"""Our G2P model beside phonetisaurus, on words held out of CMU's dictionary.

    python benchmarks/g2p.py

Needs benchmarks/requirements-g2p.txt. Training phonetisaurus takes two minutes.
"""

import os
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import phonetisaurus
from rapidfuzz.distance import Levenshtein
from tabulate import tabulate

from onoma_kws.pronounce import Lexicon, read_lexicon
from onoma_kws.pronounce.g2p import G2p
from onoma_kws.pronounce.installed import installed_lexicon_path

VARIANTS = 4
Entries = dict[str, list[list[str]]]


def cpu_seconds(function: Callable[[], Any]) -> tuple[Any, float]:
    """The function's result, and the CPU time that it and its child processes took."""
    before = sum(os.times()[:4])
    return function(), sum(os.times()[:4]) - before


def entries(lexicon: Lexicon, rows: np.ndarray) -> Entries:
    said = defaultdict(list)
    for row in rows:
        said[lexicon.words[row]].append([lexicon.phones[id] for id in lexicon.pronunciations[row]])
    return said


def error_rates(guessed: Entries, truth: Entries) -> list[float]:
    """Word and phone error rates, in percent, of the first guess and of the best one."""
    phones, rates = sum(len(said[0]) for said in truth.values()), []
    for count in (1, VARIANTS):
        errors = [
            min(Levenshtein.distance(a, b) for a in guessed.get(word, [[]])[:count] for b in said)
            for word, said in truth.items()
        ]
        rates += [100 * np.count_nonzero(errors) / len(errors), 100 * sum(errors) / phones]
    return rates


def run_onoma(lexicon: Lexicon, rows: np.ndarray, words: list[str]) -> tuple[Entries, float, float]:
    G2p.train(lexicon.words[:99], lexicon.pronunciations.take(np.arange(99))).pronounce(["a"], 1)
    model, training = cpu_seconds(
        lambda: G2p.train([lexicon.words[row] for row in rows], lexicon.pronunciations.take(rows))
    )
    said, guessing = cpu_seconds(lambda: model.pronounce(words, VARIANTS))
    guessed = defaultdict(list)
    for row, word in enumerate(said.word):
        guessed[words[word]].append([lexicon.phones[id] for id in said.phones[row]])
    return guessed, training, guessing


def run_phonetisaurus(lexicon: Entries, words: list[str]) -> tuple[Entries, float, float]:
    with tempfile.TemporaryDirectory() as directory:
        model = Path(directory) / "g2p.fst"
        _, training = cpu_seconds(lambda: phonetisaurus.train(lexicon, model))
        _, loading = cpu_seconds(lambda: list(phonetisaurus.predict(["a"], model)))
        said, guessing = cpu_seconds(lambda: list(phonetisaurus.predict(words, model, VARIANTS)))
    guessed = defaultdict(list)
    for word, phones in said:
        guessed[word].append(phones)
    return guessed, training, guessing - loading


def main() -> None:
    lexicon = read_lexicon(installed_lexicon_path("en"))
    # The search's settings were chosen on another fortieth of the words.
    held = np.array([w.isalpha() and zlib.crc32(w.encode()) % 20 == 0 for w in lexicon.words])
    truth, training_rows = entries(lexicon, np.flatnonzero(held)), np.flatnonzero(~held)
    words = list(truth)
    systems = {
        "onoma": run_onoma(lexicon, training_rows, words),
        "phonetisaurus": run_phonetisaurus(entries(lexicon, training_rows), words),
    }
    rows = [
        [name, *error_rates(guessed, truth), training, 1e6 * guessing / len(words)]
        for name, (guessed, training, guessing) in systems.items()
    ]
    best = f"best of {VARIANTS}"
    headers = ["", "WER %", "PER %", f"WER, {best}", f"PER, {best}", "training, s", "µs a word"]
    print(f"{len(words):,} held-out words\n\n{tabulate(rows, headers, 'github', floatfmt='.1f')}")


if __name__ == "__main__":
    main()
