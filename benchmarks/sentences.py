"""A sentence with a new list of 100 names, beside phonofix, which needs espeak-ng.

The sentences are every 15th of the LibriSpeech biasing benchmark's test-other.
"""

import argparse
import sys
from pathlib import Path

from benchmarks.measure import race, write_rows
from recipes.librispeech.evaluate import cpu_seconds, evaluate, load_onoma, load_phonofix


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--peers", "--out"):
        parser.add_argument(name, type=Path, required=True)
    given = parser.parse_args()
    sys.path.append(str(given.peers))
    systems, start_up = {}, {}
    for label, load in {"onoma": lambda: load_onoma(None), "phonofix": load_phonofix}.items():
        began, systems[label] = cpu_seconds(), load()
        systems[label]("a first call", ["Navalny"])
        start_up[label] = cpu_seconds() - began
    runs = evaluate(given.data / "librispeech-biasing", "test-other", "rnnt", 100, 15, systems)
    figures = {each["system"]: each for each, _ in runs}
    ours, theirs = ((figures[each]["cpu_ms"] / 1000, start_up[each]) for each in systems)
    note = "WER {:.1f} against {:.1f}".format(*(figures[each]["wer"] for each in systems))
    write_rows(
        given.out, [race("a sentence with a new list of 100", "phonofix", ours, theirs, note)]
    )


if __name__ == "__main__":
    main()
