"""Build OUT/pairs/{train,dev}/CORPUS.jsonl.xz from public sources, less what is already there.

A row has an `id`, a `reference`, and `outputs`: each recogniser's text as it wrote it. Rows of the
-nbest files add five hypotheses. A sixth of the references go to dev, as does all of each corpus
that is not known to be openly licensed, so that nothing that ships is fitted on it.
"""

import csv
import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import click
from recipes.earnings21.download import ARCHIVES, REV
from recipes.earnings21.prepare import written_text
from recipes.sources import Repository, download_option, write_rows

OVOS = Repository("TigreGotico/stt-benchmarks", "e3d742ba608c1e14398e3bb7d92f2e434f939406")
MEDICAL = Repository("Omi-Health/medical-STT-eval", "c0e6c11528ec150f5ff98627f8e86c2d6e731c33")
YOUTUBE = Repository(
    "2dot71mily/youtube_captions_corrections", "db0ae82ff8e005f2cd0c40333ebffa473b13dcf6"
)
HYPORADISE = Repository(
    "rithiksachdev/PostASR-Correction-SLT2024", "b0eaa62d7f9be31ba8c121bd6035b48b51a50f0c"
)
OVOS_CORPORA = {
    "ami": "edinburghcstr/ami",
    "common-voice": "mozilla-foundation/common_voice_17_0",
    "earnings22": "distil-whisper/earnings22",
    "edacc": "edinburghcstr/edacc",
    "fleurs": "google/fleurs",
    "gigaspeech": "speechcolab/gigaspeech",
    "libriheavy": "mythicinfinity/Libriheavy-HQ",
    "meanwhile": "distil-whisper/meanwhile",
    "peoples-speech": "MLCommons/peoples_speech",
    "slurp": "marcel-gohsen/slurp",
    "spgispeech": "kensho/spgispeech",
    "supreme-court": "janaab/supreme-court-speech",
    "tedlium": "LIUM/tedlium",
    "voxpopuli": "facebook/voxpopuli*",  # with its accented speakers
}
OVOS_RECOGNISERS = ("chromium", "citrinet", "mms", "quartznet")  # and Whisper, by its size
MEDICAL_RECOGNISERS = (  # a dozen unlike ones, of over 40
    "apple-speechanalyzer",
    "assemblyai-universal-3-pro-medical",
    "canary-1b-v2",
    "deepgram-nova-3-medical",
    "elevenlabs-scribe_v2",
    "groq-whisper-large-v3",
    "kyutai-stt-pytorch-stt-2.6b-en",
    "mms-1b-all",
    "nemotron-speech-streaming-0.6b",
    "openai-gpt-4o-transcribe",
    "parakeet-parakeet-tdt-0.6b-v3",
    "qwen3-asr-0.6b",
)
EARNINGS_RECOGNISERS = ("amazon", "google", "microsoft", "rev-espnet")
# The channels whose files are under 4 MB, on which the shipped weights were checked.
YOUTUBE_CHANNELS = ("Alfredo*", "Aur*", "DeepMind", "Luis*", "Veritasium", "Weights*")
YOUTUBE_CHANNELS += ("minutephysics", "nature_video")
DEV_ONLY = {"gigaspeech", "meanwhile", "spgispeech", "supreme-court", "tedlium", "tedlium-nbest"}
DEV_ONLY |= {"youtube"}


def row(key: str, reference: str, outputs: dict[str, str]) -> dict:
    """Return a row without the outputs that are empty."""
    outputs = {name: " ".join(text.split()) for name, text in outputs.items() if text.strip()}
    return {"id": key, "reference": reference.strip(), "outputs": outputs}


def ovos_rows(folder: str, download: Path) -> Iterator[dict]:
    outputs = defaultdict(dict)  # by id and reference, since some corpora use an id twice
    for path, content in OVOS.read(download, f"transcripts/{folder}/*_transcriptions_en.json"):
        model = Path(path).name.removesuffix("_transcriptions_en.json")
        recogniser = next((each for each in OVOS_RECOGNISERS if each in model), model)
        for file, pair in json.loads(content or "{}").items():
            if pair["transcript"] and pair["ground"].lower() != "ignore_time_segment_in_scoring":
                outputs[Path(file).stem, pair["ground"]][recogniser] = pair["transcript"]
    return (row(key, reference, texts) for (key, reference), texts in outputs.items())


def nbest_rows(name: str, download: Path) -> Iterator[dict]:
    items = json.loads(HYPORADISE.read_text(download, f"HyPoradise-v0/test/test_{name}.json"))
    for number, item in enumerate(items):
        best = row(str(number), item["output"], {"whisper": item["input"][0]})
        yield best | {"nbest": item["input"]}


def recordings(
    repository: Repository,
    download: Path,
    references: str,
    outputs: dict[str, str],
    to_text: Callable[[str], str] = str,
) -> Iterator[dict]:
    """Yield rows from a file for each recording and recogniser. A pattern's * is the id."""

    def read(pattern: str) -> dict[str, str]:
        start, end = pattern.split("*")
        files = repository.read(download, pattern)
        return {path[len(start) : -len(end)]: to_text(content.decode()) for path, content in files}

    texts = {recogniser: read(pattern) for recogniser, pattern in outputs.items()}
    for key, reference in read(references).items():
        yield row(key, reference, {name: each.get(key, "") for name, each in texts.items()})


def primock_rows(download: Path) -> Iterator[dict]:
    pattern = "results/transcripts/{}/*_conversation_transcript.txt"
    outputs = {name: pattern.format(name) for name in MEDICAL_RECOGNISERS}
    return recordings(MEDICAL, download, "data/cleaned_transcripts/*_pure_text.txt", outputs)


def earnings_rows(download: Path) -> Iterator[dict]:
    """Yield the tuning calls alone."""
    table = REV.read_text(download, "earnings21/eval10-file-metadata.csv")
    test = {each["file_id"] for each in csv.DictReader(table.splitlines())}
    outputs = {
        name: f"earnings21/{ARCHIVES[f'output-{name}']}".replace("[0-9]", "")
        for name in EARNINGS_RECOGNISERS
    }
    references = "earnings21/transcripts/nlp_references/*.nlp"
    calls = recordings(REV, download, references, outputs, written_text)
    return (each for each in calls if each["id"] not in test)


def youtube_rows(download: Path) -> Iterator[dict]:
    paths = (f"data/transcripts/en/raw_transcripts/{each}.json" for each in YOUTUBE_CHANNELS)
    for _, content in YOUTUBE.read(download, *paths):
        channel = json.loads(content)
        for key in channel["manual"]:
            reference, output = (
                " ".join(word for caption in channel[kind][key] for word in caption["text"].split())
                for kind in ("manual", "autogen")
            )
            yield row(key, reference, {"youtube": output})


CORPORA: dict[str, Callable[[Path], Iterable[dict]]] = {
    **{name: partial(ovos_rows, folder) for name, folder in OVOS_CORPORA.items()},
    "common-voice-nbest": partial(nbest_rows, "cv"),
    "tedlium-nbest": partial(nbest_rows, "td3"),
    "earnings21": earnings_rows,
    "primock57": primock_rows,
    "youtube": youtube_rows,
}


def part_of(corpus: str, reference: str) -> str:
    """Split by the reference, so that a sentence that many people read is in only one part."""
    is_dev = corpus in DEV_ONLY or zlib.crc32(reference.lower().encode()) % 6 == 0
    return "dev" if is_dev else "train"


@click.command(help=__doc__)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
@download_option
def main(out: Path, download: Path) -> None:
    for corpus, read in CORPORA.items():
        if (out / "pairs" / "dev" / f"{corpus}.jsonl.xz").exists():
            continue
        rows = [each for each in read(download) if each["reference"] and each["outputs"]]
        for part in ("train", "dev"):
            if own := [each for each in rows if part_of(corpus, each["reference"]) == part]:
                write_rows(out / "pairs" / part / f"{corpus}.jsonl.xz", own)


if __name__ == "__main__":
    main()
