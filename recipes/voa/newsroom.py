"""VOA's test set as a newsroom would meet it: each story with only the text dated before its day.

Run it as `python -m recipes.voa.newsroom`, after the VOA recipes. One model is trained on the text
before the first story, and is then updated each morning. It prints a Markdown table.
"""

import json
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from recipes.voa.ablation import EXPERIMENTS, open_test
from tabulate import tabulate

from onoma.batch.references import scoring_vocabulary
from onoma.model.experiment import Experiment
from onoma.model.training import train
from onoma.model.updates import update
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.options import Sources
from onoma.scoring.judging import Counts, judge
from onoma.scoring.measures import summarise
from onoma.scoring.references import read_references
from onoma.stages.dates import read_dates
from onoma_kws.files import read_lines
from onoma_kws.threads import one_thread_process


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--exp-root", type=click.Path(exists=True, path_type=Path), default="exp")
@one_thread_process()
def main(data: Path, exp_root: Path) -> None:
    stories = Experiment.load(exp_root / "voa-parakeet").sets["test"].references
    dates, counts = read_dates(stories), defaultdict[str, list[Counts]](list)
    references = read_references(stories)
    news = data / "news-en"
    lines = [line for _, line in read_lines(news / "recent-2021.jsonl.xz")]
    days, since = [json.loads(line)["date"] for line in lines], ""
    with TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        for day in sorted(set(dates.values())):
            text = Path(scratch, f"{day}.jsonl")
            todays = [each for each in references if dates[each.id] == day]
            fresh = (line for line, at in zip(lines, days, strict=True) if since <= at < str(day))
            text.write_text("\n".join(fresh), encoding="utf-8")
            if since:
                update(model, [text])
            else:
                train(model, [news / "recent.jsonl.xz", text], news / "vocabulary.txt")
            engine, since = Engine(Sources(model)), str(day)
            known = scoring_vocabulary(engine.vocabulary)
            for name in EXPERIMENTS:
                speech = open_test(exp_root / f"voa-{name}")
                for each in todays:
                    utterances = map(speech.load, speech.documents[each.id])
                    segments = engine.recover(each.id, utterances, Hints(day)).segments
                    words = [word.word for segment in segments for word in segment.words]
                    counts[name].append(judge(each, words, known).counts)
    rows = {name: summarise(each) for name, each in counts.items()}
    table = [
        {"": name} | {k: each[k] for k in ("f1", "f1_95", "wer")} for name, each in rows.items()
    ]
    click.echo(tabulate(table, "keys", "github"))


if __name__ == "__main__":
    main()
