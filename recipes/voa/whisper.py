"""Recovery on Whisper's transcripts of VOA test. It prints a Markdown table.

Run it as `python -m recipes.voa.whisper`, after the voa-parakeet recipe and `transcribe.py`. The
last row is a best case: a copy of the model reads every other paragraph of each story's script.
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from recipes.voa.commands import posteriors, recover, score
from tabulate import tabulate

from onoma.model.updates import update
from onoma_kws.files import read_lines


def with_half_scripts(model: Path, stories: Path, scratch: Path) -> Path:
    rows = (json.loads(line) for _, line in read_lines(stories))
    halves = ({"date": r["date"], "text": "\n".join(r["script"].splitlines()[::2])} for r in rows)
    (text := scratch / "halves.jsonl").write_text("\n".join(map(json.dumps, halves)), "utf-8")
    update(copy := shutil.copytree(model, scratch / "model"), [text])
    return copy


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), default="data")
@click.option("--model", type=click.Path(path_type=Path), default="exp/voa-parakeet/model")
def main(data: Path, model: Path) -> None:
    test = data / "voa/test"
    plain = test / "whisper-small"
    rows = [{"": "nothing", **score(data, "test", plain, plain)}]
    with TemporaryDirectory() as folder:
        best = with_half_scripts(model, test / "stories.jsonl", scratch := Path(folder))
        sources = {
            "each story's names": ["--names", test / "names.csv"],
            "the model": ["--model", model],
            "the model and Parakeet's posteriors": ["--model", model, *posteriors(data, "test")],
            "best case: the model, with half of each script": ["--model", best],
        }
        for number, (label, options) in enumerate(sources.items()):
            seconds = recover(
                "--transcript", plain, *options, "--out", out := scratch / str(number)
            )
            scores = score(data, "test", out / "transcripts", plain)
            rows.append({"": label, **scores, "CPU s": round(seconds, 1)})
    click.echo(tabulate(rows, "keys", "github"))


if __name__ == "__main__":
    main()
