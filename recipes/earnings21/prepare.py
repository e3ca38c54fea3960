"""Unpack Earnings-21 into OUT/{dev,test}/{text,librispeech.ctm,rev.ctm,contexts/}.

The test set is the eval10 calls, and dev is the rest.
"""

import ast
import csv
import json
import tarfile
from itertools import groupby
from pathlib import Path

import click

from onoma_kws.files import atomic_text, write_text

SYSTEMS = {"librispeech": "output-kaldi-librispeech.tar.xz", "rev": "output-rev-kaldi.tar.xz"}
NUMBERS = {"CARDINAL", "ORDINAL", "PERCENT", "MONEY", "YEAR", "RANGE", "TIME"}


def read_members(archive, suffix):
    """The text of each call's file of one kind."""
    with tarfile.open(archive) as members:
        return {
            Path(each.name).name.removesuffix(suffix): members.extractfile(each).read().decode()
            for each in members
            if each.isfile() and each.name.endswith(suffix)
        }


def read_contexts(archive):
    """The text files of each call's slides, release and participants, by call and file name."""
    with tarfile.open(archive) as members:
        return {
            Path(each.name).parts[-2:]: members.extractfile(each).read().decode()
            for each in members
            if each.isfile() and each.name.endswith(".txt")
        }


def number_tag(row):
    tags = (tag.split(":") for tag in ast.literal_eval(row["tags"] or "[]"))
    return next((key for key, kind in tags if kind in NUMBERS), None)


def spoken_words(nlp, readings):
    """The reference's tokens, with each number in the likeliest of the corpus's readings."""
    rows = csv.DictReader(nlp.splitlines(), delimiter="|", quoting=csv.QUOTE_NONE)
    for key, span in groupby(rows, number_tag):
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
    files = {f"{name}.ctm": read_members(data / file, ".ctm") for name, file in SYSTEMS.items()}
    files["text"] = {
        call: " ".join([call, *spoken_words(nlp, json.loads(readings[call]))])
        for call, nlp in read_members(data / "references.tar.xz", ".nlp").items()
    }
    contexts = read_contexts(data / "contexts.tar.xz")
    for name, calls in (("dev", files["text"].keys() - test), ("test", test)):
        for file, texts in files.items():
            with atomic_text(out / name / file) as joined:
                joined.writelines(texts[call].strip() + "\n" for call in sorted(calls))
        for (call, file), text in contexts.items():
            if call in calls:
                write_text(out / name / "contexts" / call / file, text)


if __name__ == "__main__":
    main()
