"""Put VOA's dev stories in OUT as icefall's LibriSpeech scripts expect their data.

\b
cuts/            lhotse cuts of the audio, half as test-clean and half as test-other
posteriors/      Parakeet's, a file a cut, with the blank first as icefall has it
tokens/          tokens.txt and bpe.model in that order
stories.jsonl    the references of the stories taken
"""

from collections import defaultdict
from itertools import groupby
from pathlib import Path

import click
import numpy as np
from lhotse import CutSet, MonoCut, Recording, SupervisionSegment
from recipes.sources import read_rows, write_file, write_lines, write_rows
from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec

from onoma.scoring.alignment import align
from onoma_kws.files import atomic_path
from onoma_kws.formats.posteriors import PosteriorStore
from onoma_kws.formats.segments import read_segments
from onoma_kws.formats.tokens import read_tokens

FRAME_SHIFT = 0.08  # seconds, of Parakeet
RATE = 16_000


def bpe_model(symbols: list[str]) -> bytes:
    """Return a SentencePiece model that merges pieces in the order in which they are listed."""
    model, kinds = ModelProto(), ModelProto.SentencePiece
    model.trainer_spec.model_type = TrainerSpec.BPE
    special = {"<blk>": kinds.USER_DEFINED, "<unk>": kinds.UNKNOWN}
    for rank, symbol in enumerate(symbols):
        model.pieces.add(piece=symbol, score=-rank, type=special.get(symbol, kinds.NORMAL))
    return model.SerializeToString()


def greedy_words(log_probs: np.ndarray, symbols: list[str]) -> list[str]:
    pieces = (symbols[token] for token, _ in groupby(log_probs.argmax(axis=1)) if token)
    return "".join(pieces).replace("▁", " ").split()


def share_out(reference: list[str], hypotheses: list[list[str]]) -> list[str]:
    """Return each segment's part of a story's reference, by aligning it with their hypotheses."""
    segment_of = [number for number, words in enumerate(hypotheses) for _ in words]
    steps = align(reference, [word for words in hypotheses for word in words])
    parts, number = [[] for _ in hypotheses], 0
    for said, written in zip(steps.reference, steps.hypothesis, strict=True):
        number = segment_of[written] if written >= 0 else number
        if said >= 0:
            parts[number].append(reference[said])
    return list(map(" ".join, parts))


def make_cut(recording: Recording, key: str, start: float, end: float, text: str) -> MonoCut:
    duration = round(min(end, recording.duration) - start, 3)
    supervision = SupervisionSegment(key, recording.id, 0, duration, text=text)
    cut = MonoCut(key, start, duration, 0, supervisions=[supervision], recording=recording)
    return cut.resample(RATE)


@click.command(help=__doc__)
@click.argument("voa", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--stories", "count", type=click.IntRange(2), help="Only the first N.")
def main(voa: Path, out: Path, count: int | None) -> None:
    tokens = read_tokens(voa / "parakeet.tokens.txt")
    order = [tokens.blank, *(each for each in range(len(tokens.symbols)) if each != tokens.blank)]
    symbols = ["<blk>", *(tokens.symbols[each] for each in order[1:])]
    write_lines(out / "tokens/tokens.txt", (f"{each} {n}" for n, each in enumerate(symbols)))
    write_file(out / "tokens/bpe.model", bpe_model(symbols))

    store = PosteriorStore(voa / "dev/parakeet", tokens, FRAME_SHIFT)
    stories, segments = read_rows(voa / "dev/stories.jsonl")[:count], defaultdict(list)
    for each in read_segments(voa / "dev/segments"):
        segments[each.recording].append(each)
    halves = {"test-clean": [], "test-other": []}
    for number, story in enumerate(stories):
        own, hypotheses = segments[story["id"]], []
        for each in own:
            log_probs = store.load(each).log_probs[:, order]
            hypotheses.append(greedy_words(log_probs, symbols))
            with atomic_path(out / "posteriors" / f"{each.id}.npy") as path:
                np.save(path, log_probs.astype(np.float16))
        recording = Recording.from_file(next(voa.absolute().glob(f"dev/audio/{story['id']}.*")))
        halves["test-other" if number % 2 else "test-clean"] += [
            make_cut(recording, each.id, each.start, each.end, text)
            for each, text in zip(own, share_out(story["words"].split(), hypotheses), strict=True)
        ]
    for name, cuts in halves.items():
        with atomic_path(out / "cuts" / f"librispeech_cuts_{name}.jsonl.gz") as path:
            CutSet.from_cuts(cuts).to_jsonl(path)
    write_rows(out / "stories.jsonl", stories)


if __name__ == "__main__":
    main()
