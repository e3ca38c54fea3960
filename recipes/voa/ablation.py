"""What each kind of evidence, and each language model, is worth on VOA's test set.

Run it after the Parakeet and wav2vec2 recipes and fit_defaults.py. It prints a Markdown table.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import torch
from conditions import CONDITIONS, Dev, story_dates
from tabulate import tabulate

from onoma.experiment import Experiment
from onoma.recovery.calibrating import search_references, weigh_references
from onoma.recovery.decision.decider import Rounds
from onoma.recovery.decision.evidence import EVIDENCE
from onoma.recovery.fitting.networks import fit_rounds
from onoma.recovery.fitting.weights import judge_choices
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.recoverer import Recoverer
from onoma.recovery.references import scoring_vocabulary
from onoma.recovery.search.findings import Findings, read_findings
from onoma.scoring.judging import Counts
from onoma.scoring.measures import compare, totals
from onoma.scoring.references import read_references
from onoma_kws.speech.sources import open_speech


def variants(exp_dir: Path, refitted: dict[str, Rounds]) -> Iterator[tuple[str, list[Counts]]]:
    experiment = Experiment.load(exp_dir)
    test = experiment.sets["test"]
    speech, references = open_speech(test.decode), read_references(test.references)
    stored = [read_findings(test.directory / "findings", each.id) for each in references]

    def score(
        found: list[Findings] | None, rounds: Rounds | None = None, **options
    ) -> list[Counts]:
        recoverer = Recoverer(
            Sources(experiment.model), RecoveryOptions(**options), speech.vocabulary
        )
        fitted = recoverer.calibration
        if rounds is not None:
            recoverer.use(replace(fitted, decider={**fitted.decider, "posteriors": rounds}))
        found = found or search_references(
            recoverer, speech, references, story_dates(test.references)
        )
        documents = weigh_references(recoverer, speech, references, found)
        known = scoring_vocabulary(recoverer.knowledge.known)
        return judge_choices(documents, known, fitted.weights["posteriors"])

    yield "all the evidence", score(stored)
    for kind, rounds in refitted.items():
        yield f"decision without {kind}", score(stored, rounds)
    yield "no unlisted words", score(None, unlisted=False)
    yield "general language model", score(stored, language_model="general")
    yield "no rescoring", score(stored, language_model="none")


def cells(counts: list[Counts], full: list[Counts]) -> list[str]:
    own, change = totals(counts), compare(counts, full)
    if counts is full:
        return [f"{own['f1']:.3f}", f"{100 * own['wer']:.2f}"]
    f1, wer = change["f1"]["change_95"], change["wer"]["change_95"]
    return [
        f"{own['f1']:.3f} ({f1[0]:+.3f}, {f1[1]:+.3f})",
        f"{100 * own['wer']:.2f} ({100 * wer[0]:+.2f}, {100 * wer[1]:+.2f})",
    ]


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--exp-root", type=click.Path(exists=True, path_type=Path), default="exp")
def main(data: Path, exp_root: Path) -> None:
    torch.set_num_threads(1)
    dev = Dev(data, exp_root / "voa-parakeet/model", exp_root / "voa-defaults")
    cases = [case for each in CONDITIONS["posteriors"] for case in dev.cases(each)]
    refitted = {
        kind: fit_rounds(cases, "posteriors", without) for kind, without in EVIDENCE.items()
    }
    rows: dict[str, list[str]] = {}
    for acoustic in ("parakeet", "wav2vec2"):
        scored = dict(variants(exp_root / f"voa-{acoustic}", refitted))
        for label, counts in scored.items():
            rows.setdefault(label, [label]).extend(cells(counts, scored["all the evidence"]))
    headers = ["", "Parakeet F1", "WER %", "wav2vec2 F1", "WER %"]
    click.echo(tabulate(rows.values(), headers, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
