"""Fit the confusions and the decision that onoma ships, on VOA's dev set alone.

Run it from the checkout after the voa-parakeet recipe; it rewrites the two shipped files.
"""

from dataclasses import replace
from pathlib import Path

import click
import torch
from conditions import CONDITIONS, Condition, Dev

from onoma.recovery import calibration
from onoma.recovery.catalogue.known import KnownWords
from onoma.recovery.fitting.confusions import fit_confusions, said_and_heard
from onoma.recovery.fitting.networks import fit_rounds
from onoma.recovery.search.draft import make_draft
from onoma_kws.pronounce import Pronouncer
from onoma_kws.search import confusions

# By the prefix of their tables. Hidden words give several times the pairs that names alone do.
HEARD_IN = {
    "": [Condition(1, acoustic, "both", hidden=True) for acoustic in ("parakeet", "wav2vec2")],
    "lattice_": [
        Condition(1, acoustic, "lattices", hidden=True, blank_penalty=penalty)
        for acoustic, penalty in (("parakeet", 0), ("parakeet", 4), ("wav2vec2", 0))
    ],
}


def fit_tables(dev: Dev) -> dict[str, confusions.Confusions]:
    tables, empty = {}, confusions.Confusions()
    for prefix, conditions in HEARD_IN.items():
        pairs = []
        for speech in map(dev.speech, conditions):
            known = KnownWords(speech.vocabulary, None)
            for reference in dev.references:
                drafts = (
                    make_draft(speech.load(each), known) for each in speech.documents[reference.id]
                )
                pairs += said_and_heard(
                    reference, (w for each in drafts for w in each.words), known
                )
        fitted = fit_confusions(pairs, Pronouncer.default(), empty, empty)
        tables[f"{prefix}letters"], tables[f"{prefix}phones"] = fitted
    return tables


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--model", type=click.Path(path_type=Path), default="exp/voa-parakeet/model")
@click.option("--work", type=click.Path(path_type=Path), default="exp/voa-defaults")
def main(data: Path, model: Path, work: Path) -> None:
    torch.set_num_threads(1)
    work.mkdir(parents=True, exist_ok=True)
    dev = Dev(data, model, work)
    confusions.write_confusions(confusions.SHIPPED, fit_tables(dev))
    shipped = calibration.Calibration.load()
    decider = {
        kind: fit_rounds([case for each in conditions for case in dev.cases(each)], kind)
        for kind, conditions in CONDITIONS.items()
    }
    replace(shipped, decider={**shipped.decider, **decider}).save(calibration.SHIPPED)


if __name__ == "__main__":
    main()
