"""onoma's first pass beside a plain `k2.intersect_dense_pruned` decode, on one core.

    python -m benchmarks.first_pass --data data --model parakeet --lang-dir LANG

Both search the same HLG at the same LM scale and lattice beam, and are timed from the posteriors to
the best words. The plain decode stops at a lattice of frames; onoma also makes word lattices. Each
runs at the default beams, and tuned on dev. Tuned, the plain decode has the narrowest search beam
that costs it no more than 0.1 of WER, and drops icefall's `min_active_states` of 30. onoma has the
narrowest at which its WER is no higher than that. Loading the graph is given apart.
"""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import k2
import numpy as np
import torch
from benchmarks.measure import race, write_rows
from rapidfuzz.distance import Levenshtein
from tabulate import tabulate

from onoma.first_pass.decode_options import DecodeOptions
from onoma.first_pass.decoder import Decoder
from onoma_kws.formats.posteriors import PosteriorStore
from onoma_kws.formats.segments import group_segments, read_segments
from onoma_kws.lattice.frames import token_order
from onoma_kws.lattice.paths import best_arcs
from onoma_kws.lattice.posteriors import Posteriors

DEFAULTS = DecodeOptions()
NARROW_BEAMS = range(6, 17)
ICEFALL_MIN_ACTIVE = 30
TOLERANCE = 0.1  # of WER, in per cent

System = Callable[[Sequence[Posteriors]], tuple[list[str], float]]  # the words, and CPU seconds


def plain(decoder: Decoder, beam: float, min_active: int, story: Sequence[Posteriors]) -> Any:
    order = token_order(decoder.lang.tokens)
    scores = torch.from_numpy(np.concatenate([each.log_probs[:, order] for each in story]))
    lengths = np.array([len(each.log_probs) for each in story])
    spans = torch.tensor(np.stack([0 * lengths, np.cumsum(lengths) - lengths, lengths], 1)).int()
    start = time.process_time()
    dense = k2.DenseFsaVec(scores[None], spans)
    lattice = k2.intersect_dense_pruned(
        decoder.graph, dense, beam, DEFAULTS.lattice_beam, min_active, DEFAULTS.max_active
    )
    said = k2.shortest_path(lattice, use_double_scores=True).aux_labels.values.tolist()
    return [decoder.lang.words[word] for word in said if word > 0], time.process_time() - start


def onoma(decoder: Decoder, beam: float, story: Sequence[Posteriors]) -> Any:
    decoder.options = replace(DEFAULTS, search_beam=beam)
    start = time.process_time()
    said = [word for each in decoder.decode(story) for word in each.word[best_arcs(each)].tolist()]
    return [decoder.lang.words[word] for word in said if word > 0], time.process_time() - start


class StorySet:
    def __init__(self, arguments: argparse.Namespace, name: str, decoder: Decoder) -> None:
        home = arguments.data / "voa" / name
        segments = read_segments(home / "segments")
        self.segments = group_segments(segments)
        self.store = PosteriorStore.open(home / arguments.model, decoder.lang.tokens, segments)
        lines = (home / "stories.jsonl").read_bytes().splitlines()
        self.stories = [json.loads(each) for each in lines[:: arguments.every]]
        self.hours = sum(story["duration"] for story in self.stories) / 3600

    def run(self, system: System) -> tuple[float, float]:
        """WER in per cent, and CPU seconds an hour."""
        errors, spoken, total = 0, 0, 0.0
        for story in self.stories:
            words, seconds = system([self.store.load(each) for each in self.segments[story["id"]]])
            reference = story["words"].split()
            errors += Levenshtein.distance(reference, words)
            spoken, total = spoken + len(reference), total + seconds
        return 100 * errors / spoken, total / self.hours


def narrowest(
    dev: StorySet, at_beam: Callable[[float], System], goal: float
) -> tuple[float, float]:
    """The beam, and its WER."""
    for beam in NARROW_BEAMS:
        wer, seconds = dev.run(at_beam(beam))
        print(f"dev, beam {beam}: WER {wer:.2f} (goal {goal:.2f}), {seconds:.1f} s/h", flush=True)
        if wer <= goal:
            break
    return beam, wer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", choices=["parakeet", "wav2vec2"], required=True)
    parser.add_argument("--lang-dir", type=Path, required=True)
    parser.add_argument("--every", type=int, default=1, help="use every Nth story")
    parser.add_argument("--out", type=Path, help="a JSON file for `make bench`")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    start = time.process_time()
    decoder = Decoder(arguments.lang_dir, DEFAULTS)
    loading = time.process_time() - start
    print(f"loading the graph and the lexicon: {loading:.1f} CPU s")
    dev, test = (StorySet(arguments, name, decoder) for name in ("dev", "test"))

    def ours(beam: float) -> System:
        return partial(onoma, decoder, beam)

    def theirs(min_active: int, beam: float) -> System:
        return partial(plain, decoder, beam, min_active)

    goal = dev.run(theirs(0, DEFAULTS.search_beam))[0] + TOLERANCE
    their_beam, goal = narrowest(dev, partial(theirs, 0), goal)
    our_beam, _ = narrowest(dev, ours, goal)
    systems = [
        ("plain", DEFAULTS.search_beam, theirs(ICEFALL_MIN_ACTIVE, DEFAULTS.search_beam)),
        ("onoma", DEFAULTS.search_beam, ours(DEFAULTS.search_beam)),
        ("plain, tuned", their_beam, theirs(0, their_beam)),
        ("onoma, tuned", our_beam, ours(our_beam)),
    ]
    rows = [(name, beam, *test.run(system)) for name, beam, system in systems]
    print(f"{arguments.model}: {len(test.stories)} test stories, {test.hours:.2f} hours")
    headers = ("decode", "search beam", "WER %", "CPU s an hour")
    print(tabulate(rows, headers, "github", floatfmt=("", ".0f", ".2f", ".2f")))
    if arguments.out:
        (*_, peer_wer, peer_s), (*_, our_wer, ours_s) = rows[2:]
        work, times = f"first pass, {arguments.model}, an hour", (ours_s, loading)
        note = f"WER {our_wer:.2f}% against {peer_wer:.2f}%"
        write_rows(arguments.out, [race(work, "plain k2", times, (peer_s, loading), note)])


if __name__ == "__main__":
    main()
