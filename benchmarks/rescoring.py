"""Focusing on a document and rescoring its 100-best lists, beside KenLM's Python module.

    OMP_NUM_THREADS=1 python -m benchmarks.rescoring --model MODEL --lattices DECODE_DIR

KenLM gets the general trigram in its fastest structure. It is timed on ready strings, and on the
arrays of word ids that n-best search gives and onoma takes, from which strings must be made.
Every document is scored once a round, so neither side finds its n-grams in the processor's cache.
"""

import math
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import click
import kenlm
import numpy as np
from benchmarks.measure import race, write_rows

from onoma.focusing.focused import Hypotheses
from onoma.focusing.model import FocusingModel
from onoma.model.store import read_parts
from onoma_kws.languages.spelling import lower
from onoma_kws.lattice.nbest import n_best
from onoma_kws.lattice.paths import spoken_arcs
from onoma_kws.ngram import write_arpa
from onoma_kws.runtime.arrays import Ragged, offsets_of
from onoma_kws.speech.sources import open_speech

ROUNDS = 9


class Document(NamedTuple):
    first_pass: list[list[str]]
    lists: list[Hypotheses]
    strings: list[str]


def strings_of(rows: Ragged, words: Sequence[str]) -> list[str]:
    said = np.array(words, object)[rows.values].tolist()
    return [" ".join(said[start:stop]) for start, stop in pairwise(rows.offsets.tolist())]


def read_documents(lattices: Path, count: int) -> list[Document]:
    speech, documents = open_speech(lattices=lattices), []
    for segments in speech.documents.values():
        document = Document([], [], [])
        for lattice in filter(None, map(speech.load_lattice, segments)):
            paths = n_best(lattice, count)
            spoken = spoken_arcs(lattice)[paths.values]
            used, ids = np.unique(lattice.word[paths.values[spoken]], return_inverse=True)
            rows = Ragged(ids.astype(np.int32), offsets_of(spoken)[paths.offsets])
            words = [lower(lattice.words[word]) for word in used]
            said = strings_of(rows, words)
            document.lists.append((len(document.lists), rows, words))
            document.first_pass.append(said[0].split() if said else [])
            document.strings.extend(said)
        documents.append(document)
    return documents


def milliseconds(score: Callable[[Document], Any], documents: Sequence[Document]) -> float:
    began = time.process_time()
    for document in documents:
        score(document)
    return 1000 * (time.process_time() - began) / len(documents)


@click.command()
@click.option("--model", "model_dir", type=Path, required=True)
@click.option("--lattices", type=Path, required=True, help="A decode directory.")
@click.option("--count", default=100, show_default=True, help="Hypotheses a segment.")
@click.option("--arpa", type=Path, help="Keep the general trigram's ARPA file here, and reuse it.")
@click.option("--out", type=Path, help="Write the rows for `make bench` to this JSON file.")
def main(model_dir: Path, lattices: Path, count: int, arpa: Path | None, out: Path | None) -> None:
    documents, part = read_documents(lattices, count), read_parts(model_dir)["lm"]
    began = time.process_time()
    model = FocusingModel.load(part)
    model.general.ids([])  # builds the index of words
    start = time.process_time() - began
    with tempfile.TemporaryDirectory() as scratch:
        arpa = arpa or Path(scratch) / "general.arpa"
        if not arpa.exists():
            write_arpa(model.general.unpacked(), arpa)
        began = time.process_time()
        peer = kenlm.Model(str(arpa))
        peer_start = time.process_time() - began

    def ours(document: Document, general_only: bool) -> Any:
        return model.focus(document.first_pass, None, general_only).score_all(document.lists)

    scorers = {
        "KenLM, ready strings": lambda each: [peer.score(text) for text in each.strings],
        "KenLM, from ids": lambda each: [
            peer.score(text) for _, rows, words in each.lists for text in strings_of(rows, words)
        ],
        "onoma, general trigram": lambda each: ours(each, True),
        "onoma, focusing included": lambda each: ours(each, False),
    }
    gaps = [
        abs(score - peer.score(text) * math.log(10))
        for each in documents
        for score, text in zip(np.concatenate(ours(each, True)), each.strings, strict=True)
        if all(word in model.general.index for word in text.split())
    ]
    hypotheses = sum(len(each.strings) for each in documents)
    print(f"{len(documents)} documents, {hypotheses} hypotheses")
    print(f"largest difference from KenLM's score: {max(gaps):.5f}")
    times = [[milliseconds(each, documents) for each in scorers.values()] for _ in range(ROUNDS)]
    medians = np.median(times, axis=0)
    print("| scorer | CPU ms a document, median round | loading, CPU s |\n|---|---|---|")
    for name, median in zip(scorers, medians, strict=True):
        print(f"| {name} | {median:.1f} | {peer_start if 'KenLM' in name else start:.2f} |")
    if out is not None:
        on_strings, _, general, focused = medians * len(documents) / 1000
        note = f"{hypotheses:,} hypotheses; KenLM gets ready strings, and loads an ARPA file"
        peers = on_strings, peer_start
        rows = [
            race(f"n-best scoring, {name} model", "KenLM", (seconds, start), peers, note)
            for name, seconds in (("general", general), ("focused", focused))
        ]
        write_rows(out, rows)


if __name__ == "__main__":
    main()
