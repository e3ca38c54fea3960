"""Unpack Earnings-21 into OUT/test, the eval10 calls, and OUT/dev, the rest.

Each gets the references as `text`, `contexts/`, and each recogniser's output that DATA has:
SYSTEM.ctm for the Kaldi systems, and SYSTEM/CALL.txt for the others.
"""

import ast
import csv
import json
import tarfile
from itertools import groupby
from pathlib import Path

import click

from onoma_kws.files import atomic_path, atomic_text, write_text

KALDI = {"librispeech": "output-kaldi-librispeech.tar.xz", "rev": "output-rev-kaldi.tar.xz"}
OTHERS = ("rev-espnet", "amazon", "google", "microsoft", "speechmatics")
NUMBERS = {"CARDINAL", "ORDINAL", "PERCENT", "MONEY", "YEAR", "RANGE", "TIME"}


def read_members(archive, suffix):
    """Return the text of each call's file of one kind."""
    with tarfile.open(archive) as members:
        return {
            Path(each.name).name.removesuffix(suffix): members.extractfile(each).read().decode()
            for each in members
            if each.isfile() and each.name.endswith(suffix)
        }


def read_contexts(archive):
    """Return each call's slides, release and participants, by call and file name."""
    with tarfile.open(archive) as members:
        return {
            Path(each.name).parts[-2:]: members.extractfile(each).read()
            for each in members
            if each.isfile()
        }


def nlp_rows(nlp):
    return csv.DictReader(nlp.splitlines(), delimiter="|", quoting=csv.QUOTE_NONE)


def written_text(nlp):
    """Return the tokens of one of Rev's .nlp files, with their punctuation."""
    return " ".join(row["token"] + (row["punctuation"] or "") for row in nlp_rows(nlp))


def number_tag(row):
    tags = (tag.split(":") for tag in ast.literal_eval(row["tags"] or "[]"))
    return next((key for key, kind in tags if kind in NUMBERS), None)


def spoken_words(nlp, readings):
    """Yield the reference's tokens, with each number in the likeliest of its readings."""
    for key, span in groupby(nlp_rows(nlp), number_tag):
        candidates = readings.get(key, {}).get("candidates")
        if candidates:
            yield from max(candidates, key=lambda each: each.get("probability", 0))["verbalization"]
        else:
            yield from (row["token"] for row in span)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=Path)
def main(data, out):
    with (data / "eval10-file-metadata.csv").open(encoding="utf-8-sig", newline="") as table:
        test = {row["file_id"] for row in csv.DictReader(table)}
    readings = read_members(data / "references.tar.xz", ".norm.json")
    files = {f"{name}.ctm": read_members(data / file, ".ctm") for name, file in KALDI.items()}
    files["text"] = {
        call: " ".join([call, *spoken_words(nlp, json.loads(readings[call]))])
        for call, nlp in read_members(data / "references.tar.xz", ".nlp").items()
    }
    contexts = read_contexts(data / "contexts.tar.xz")
    for name, calls in (("dev", files["text"].keys() - test), ("test", test)):
        for file, texts in files.items():
            with atomic_text(out / name / file) as joined:
                joined.writelines(texts[call].strip() + "\n" for call in sorted(calls))
        for (call, file), content in contexts.items():
            if call in calls:
                with atomic_path(out / name / "contexts" / call / file) as path:
                    path.write_bytes(content)
    for system in OTHERS:
        archive = data / f"output-{system}.tar.xz"
        for call, nlp in read_members(archive, ".nlp").items() if archive.exists() else ():
            folder = out / ("test" if call in test else "dev") / system
            write_text(folder / f"{call}.txt", written_text(nlp) + "\n")


if __name__ == "__main__":
    main()
