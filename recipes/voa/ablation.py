"""What the ranker, k2 and the language models are each worth on VOA's test set.

Run it as `python -m recipes.voa.ablation`, after the VOA recipes. It prints a Markdown table.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path

import click
import numpy as np
from recipes.news.ranking.presets import train_rankers
from tabulate import tabulate

from onoma.batch.provenance import Provenance
from onoma.batch.references import scoring_vocabulary
from onoma.model.experiment import Experiment
from onoma.model.store import read_parts
from onoma.ranking import load_ranker
from onoma.recovery.candidates.record import Candidates
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.training.weights import judge_choices
from onoma.scoring.judging import Counts
from onoma.scoring.measures import compare, totals
from onoma.scoring.references import read_references
from onoma.stages.dates import read_dates
from onoma_kws.search.composition import LATTICE_FEATURES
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

    def search() -> tuple[list, list[Candidates]]:
        loaded = (map(speech.load, speech.documents[each.id]) for each in references)
        results = list(map(engine.search, (each.id for each in references), loaded, hints))
        return [light for light, _ in results], [found for _, found in results]

    def score(utterances: list, found: list[Candidates], **options) -> list[Counts]:
        engine.options = RecoveryOptions(**options)
        decided = list(zip(references, map(engine.decide, utterances, found, hints), strict=True))
        engine.options = RecoveryOptions()
        return judge_choices(decided, known, engine.weights)

    def without_k2(found: Candidates) -> Candidates:
        missing = np.full(len(found.rows), np.nan)
        return found.with_features({each.name: missing for each in LATTICE_FEATURES})

    utterances, found = search()
    yield FULL, score(utterances, found)
    yield "no k2", score(utterances, list(map(without_k2, found)))
    yield "general language model", score(utterances, found, language_model="general")
    for kind, directory in rankers.items():
        engine.pool.ranker = load_ranker(directory)
        yield RANKERS[kind], score(*search())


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
