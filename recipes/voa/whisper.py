"""Recovery on Whisper's transcripts of VOA dev, each story with a classifier that has not seen it.

Run it as `python -m recipes.voa.whisper`, after `recipes.defaults.fit`. WHISPER holds `small`, and
`small-hotwords` from `transcribe.py --hotwords`. It prints a Markdown table.
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from recipes.voa.commands import posteriors, recover, score
from tabulate import tabulate

from onoma.recovery.training.trainer import FOLDS, fold_of


def held_out(transcripts: Path, folds: Path, options: list, scratch: Path) -> Path:
    for fold in range(FOLDS):
        (own := scratch / f"in-{fold}").mkdir()
        for path in transcripts.glob("*.json"):
            if fold_of(path.stem) == fold:
                shutil.copy(path, own)
        calibration, out = folds / f"fold-{fold}.json", scratch / f"out-{fold}"
        recover("--transcript", own, *options, "--calibration", calibration, "--out", out)
        shutil.copytree(out / "transcripts", scratch / "all", dirs_exist_ok=True)
    return scratch / "all"


def decoding_seconds(transcripts: Path) -> float:
    return sum(json.loads(path.read_bytes())["cpu_seconds"] for path in transcripts.glob("*.json"))


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--model", type=click.Path(path_type=Path), default="exp/voa-parakeet/model")
@click.option("--whisper", type=click.Path(path_type=Path), default="exp/whisper")
@click.option("--folds", type=click.Path(path_type=Path), default="exp/defaults")
def main(data: Path, model: Path, whisper: Path, folds: Path) -> None:
    plain, rows = whisper / "small", []
    for label, folder in (("Whisper", plain), ("hotwords", whisper / "small-hotwords")):
        scores = score(data, "dev", folder, plain)
        rows.append({"": label, **scores, "CPU s": round(decoding_seconds(folder))})
    for label, options in {
        "each story's names": ["--names", data / "voa/dev/names.csv"],
        "the model": ["--model", model],
        "the model and posteriors": ["--model", model, *posteriors(data, "dev")],
    }.items():
        with TemporaryDirectory() as scratch:
            scores = score(data, "dev", held_out(plain, folds, options, Path(scratch)), plain)
            seconds = recover("--transcript", plain, *options, "--out", Path(scratch, "timed"))
        rows.append({"": label, **scores, "CPU s": round(seconds, 1)})
    click.echo(tabulate(rows, "keys", "github"))


if __name__ == "__main__":
    main()
