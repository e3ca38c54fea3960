"""What the ranker, k2 and the language models are each worth on VOA's test set.

Run it as `python -m recipes.voa.ablation`, after the VOA recipes. It prints a Markdown table.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from unittest.mock import patch

import click
from recipes.news.ranking.presets import train_rankers
from tabulate import tabulate

from onoma.batch.provenance import Provenance
from onoma.batch.references import scoring_vocabulary
from onoma.model.experiment import Experiment
from onoma.model.store import read_parts
from onoma.ranking import load_ranker
from onoma.recovery.document import Document
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.selection import Classified
from onoma.scoring.judging import Counts, judge
from onoma.scoring.measures import compare, totals
from onoma.scoring.references import read_references
from onoma.stages.dates import read_dates
from onoma_kws.speech.sources import open_inputs
from onoma_kws.threads import one_thread_process
from onoma_kws.utterance import Speech

EXPERIMENTS = ("parakeet", "wav2vec2", "lattice")
RANKERS = {"frequency": "no ranker: names by frequency", "d-cbow2+-tuned": "D-CBOW2+ alone"}
FULL = "the defaults"


def open_test(exp_dir: Path) -> Speech:
    """The test set, with the evidence that the experiment's own recovery had."""
    return open_inputs(Provenance.load(Experiment.load(exp_dir).sets["test"].directory).inputs)


def variants(exp_dir: Path, rankers: Mapping[str, Path]) -> Iterator[tuple[str, list[Counts]]]:
    experiment = Experiment.load(exp_dir)
    test = experiment.sets["test"]
    speech = open_test(exp_dir)
    references, dates = read_references(test.references), read_dates(test.references)
    hints = [Hints(dates[each.id]) for each in references]
    engine = Engine(Sources(experiment.model), None, speech.vocabulary)
    known = scoring_vocabulary(engine.vocabulary)

    documents = [engine.read(map(speech.load, speech.documents[each.id])) for each in references]

    def classified(documents: list[Document]) -> list[list[Classified]]:
        ids = (each.id for each in references)
        return list(map(engine.classify, map(engine.search, ids, documents, hints), hints))

    def score(found: list[list[Classified]], **options) -> list[Counts]:
        engine.options, counts, weights = RecoveryOptions(**options), [], engine.weights
        for reference, read, own, told in zip(references, documents, found, hints, strict=True):
            segments = engine.decide(read, own, weights.threshold, told).segments(weights)
            counts.append(
                judge(reference, [w.word for s in segments for w in s.words], known).counts
            )
        return counts

    found = classified(documents)
    yield FULL, score(found)
    with patch("onoma.recovery.slow_features.k2_imports", bool):
        yield "no k2", score(classified(documents))
    yield "general language model", score(found, language_model="general")
    for kind, directory in rankers.items():
        engine.pool.ranker = load_ranker(directory)
        yield RANKERS[kind], score(classified(documents))


def cells(counts: list[Counts], full: list[Counts]) -> Iterator[str]:
    """F1 and WER, each with the interval of its change."""
    own, change = totals(counts), compare(counts, full)
    for measure, scale, digits in (("f1", 1, 3), ("wer", 100, 2)):
        low, high = (f"{scale * each:+.{digits}f}" for each in change[measure]["change_95"])
        yield f"{scale * own[measure]:.{digits}f}" + f" ({low}, {high})" * (counts is not full)


@click.command(help=__doc__)
@click.option("--exp-root", type=click.Path(exists=True, path_type=Path), default="exp")
@one_thread_process()
def main(exp_root: Path) -> None:
    corpus = read_parts(Experiment.load(exp_root / "voa-parakeet").model)["corpus"]
    rankers = train_rankers(corpus, RANKERS, exp_root / "ablation")
    rows: dict[str, list[str]] = {}
    for name in EXPERIMENTS:
        scored = dict(variants(exp_root / f"voa-{name}", rankers))
        for label, counts in scored.items():
            rows.setdefault(label, [label]).extend(cells(counts, scored[FULL]))
    headers = ["", *(each for name in EXPERIMENTS for each in (f"{name}: F1", "WER %"))]
    click.echo(tabulate(rows.values(), headers, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
