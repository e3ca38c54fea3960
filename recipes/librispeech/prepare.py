"""Build the LibriSpeech biasing benchmark in OUT, less what is already there.

\b
SET.jsonl.xz               id, reference, names (with 100 distractors), each recogniser's output
lists/SET.N.jsonl.xz       id and names, for the benchmark's longer lists
published/SET.SYSTEM.N.tsv the transcripts of the paper's biased decoders
rare-words.txt.xz          the words from which the distractors were drawn
"""

import gzip
import json
from pathlib import Path

import click
from recipes.sources import Repository, download_option, write_lines, write_rows

BENCHMARK = Repository("facebookresearch/fbai-speech", "43cdb3ca9644a755d5c6cc55cbcc91132f85ed44")
RECENT = Repository("verliapp/stt-benchmark", "bfb51427ba12380ff1e3620a8333c10f18fa4280")
SETS = ("test-clean", "test-other")
DISTRACTORS = (100, 500, 1000, 2000)
RECENT_RECOGNISERS = (  # on test-clean only
    "whisper-small",
    "whisper-large-v3",
    "parakeet-tdt-0.6b-v2",
    "deepgram-nova-3",
)
PUBLISHED = {"wfst": "s2.b1+wfst", "best": "s5.s3+db-nnlm"}  # the paper's systems S2 and S5


def read_table(download: Path, path: str) -> list[list[str]]:
    """Return the rows of one of the benchmark's files, or none if the clone lacks it."""
    files = BENCHMARK.read(download, f"is21_deep_bias/{path}")
    return [line.split("\t") for _, content in files for line in content.decode().splitlines()]


def utterances(download: Path, name: str) -> list[dict]:
    baseline = read_table(download, f"hyp/{name}.b1.rnnt_baseline.tsv")
    outputs = {"rnnt": {key: " ".join(text) for key, *text in baseline}}
    for recogniser in RECENT_RECOGNISERS if name == "test-clean" else ():
        path = f"results/transcripts/librispeech-{recogniser}.json.gz"
        for _, content in RECENT.read(download, path):
            outputs[recogniser] = json.loads(gzip.decompress(content))
    return [
        {
            "id": key,
            "reference": reference,
            "names": json.loads(names),
            "outputs": {recogniser: texts[key].strip() for recogniser, texts in outputs.items()},
        }
        for key, reference, _, names in read_table(download, f"ref/{name}.biasing_100.tsv")
    ]


def prepare_set(download: Path, name: str, out: Path) -> None:
    for size in DISTRACTORS[1:]:
        if table := read_table(download, f"ref/{name}.biasing_{size}.tsv"):
            lists = ({"id": row[0], "names": json.loads(row[3])} for row in table)
            write_rows(out / "lists" / f"{name}.{size}.jsonl.xz", lists)
    for size in DISTRACTORS:
        for label, system in PUBLISHED.items():
            table = read_table(download, f"hyp/{name}.{system}.biasing_{size}.tsv")
            write_lines(out / "published" / f"{name}.{label}.{size}.tsv", map("\t".join, table))
    write_rows(out / f"{name}.jsonl.xz", utterances(download, name))  # last: it marks the set done


@click.command(help=__doc__)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
@download_option
def main(out: Path, download: Path) -> None:
    for name in SETS:
        if not (out / f"{name}.jsonl.xz").exists():
            prepare_set(download, name, out)
    if not (out / "rare-words.txt.xz").exists():
        words = BENCHMARK.read_text(download, "is21_deep_bias/words/all_rare_words.txt")
        write_lines(out / "rare-words.txt.xz", words.split())


if __name__ == "__main__":
    main()
