"""What each kind of evidence, and each language model, is worth on VOA's test set.

Run it as `python -m recipes.voa.ablation`, after the VOA recipes and `recipes.defaults.fit`. It
prints a Markdown table.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from tabulate import tabulate

from onoma.experiment import Experiment
from onoma.recovery.batch import CANDIDATES
from onoma.recovery.candidates.record import Candidates
from onoma.recovery.engine import Engine, Hints
from onoma.recovery.hits.features import FEATURES
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.references import scoring_vocabulary
from onoma.recovery.training.trainer import FULL, Cases
from onoma.recovery.training.weights import judge_choices
from onoma.scoring.judging import Counts
from onoma.scoring.measures import compare, totals
from onoma.scoring.references import read_references
from onoma_kws.search.classifier import Classifier
from onoma_kws.search.composition import LATTICE_FEATURES
from onoma_kws.speech.sources import open_speech
from onoma_kws.threads import one_thread_process

EXPERIMENTS = ("parakeet", "wav2vec2", "lattice")
GROUPS = ("topic", "acoustics", "sentence", "document")


def variants(exp_dir: Path, refitted: dict[str, Classifier]) -> Iterator[tuple[str, list[Counts]]]:
    experiment = Experiment.load(exp_dir)
    test = experiment.sets["test"]
    speech, references = open_speech(test.decode), read_references(test.references)
    stored = [Candidates.load(test.directory / CANDIDATES, each.id) for each in references]
    engine = Engine(Sources(experiment.model), None, speech.vocabulary)
    shipped, known = engine.calibration, scoring_vocabulary(engine.vocabulary)

    def score(
        found: list[Candidates], classifier: Classifier | None = None, **options
    ) -> list[Counts]:
        engine.options = RecoveryOptions(**options)
        engine.use(replace(shipped, classifier=classifier or shipped.classifier))
        loaded = (map(speech.load, speech.documents[each.id]) for each in references)
        lattices = (list(map(engine.without_posteriors, each)) for each in loaded)
        decided = map(engine.decide, lattices, found, [Hints()] * len(found))
        return judge_choices(list(zip(references, decided, strict=True)), known, engine.weights)

    def without_k2(found: Candidates) -> Candidates:
        missing = np.full(len(found.rows), np.nan)
        return found.with_features({each.name: missing for each in LATTICE_FEATURES})

    yield "all the evidence", score(stored)
    yield "k2 not installed", score(list(map(without_k2, stored)))
    for group, classifier in refitted.items():
        yield f"classifier without {group}", score(stored, classifier)
    yield "general language model", score(stored, language_model="general")
    yield "no new language model", score(stored, language_model="none")


def cells(counts: list[Counts], full: list[Counts]) -> list[str]:
    own, change = totals(counts), compare(counts, full)
    if counts is full:
        return [f"{own['f1']:.3f}", f"{100 * own['wer']:.2f}"]
    low, high = change["f1"]["change_95"]
    return [f"{own['f1']:.3f} ({low:+.3f}, {high:+.3f})", f"{100 * own['wer']:.2f}"]


@click.command(help=__doc__)
@click.option("--exp-root", type=click.Path(exists=True, path_type=Path), default="exp")
@one_thread_process()
def main(exp_root: Path) -> None:
    cases = Cases(**np.load(exp_root / "defaults/cases.npz"))
    refitted = {
        group: cases.fit(FULL, features=[each for each in FEATURES if each.group != group])
        for group in GROUPS
    }
    rows: dict[str, list[str]] = {}
    for name in EXPERIMENTS:
        scored = dict(variants(exp_root / f"voa-{name}", refitted))
        for label, counts in scored.items():
            rows.setdefault(label, [label]).extend(cells(counts, scored["all the evidence"]))
    headers = ["", *(each for name in EXPERIMENTS for each in (f"{name}: F1", "WER %"))]
    click.echo(tabulate(rows.values(), headers, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
