"""Fit the odds that a name in a recording's context is said, and measure what contexts cover.

DATA is the Earnings-21 folder, and PREPARED the output of prepare.py. Only the tuning calls are
fitted on; their figures come from five-fold cross-validation by call.
"""

from pathlib import Path

import click
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from onoma.corpus.spoken import Normaliser
from onoma.names.context import read_context
from onoma.names.extraction import FEATURES, extract_names
from onoma.names.lists import read_names
from onoma_kws.files import read_lines
from onoma_kws.languages.spelling import fold
from onoma_kws.threads import one_thread_process

NORMALISER = Normaliser("en")
BANDS = (0, 0.03, 0.1, 0.3, 0.6, 0.9, 1)


def spoken(text: str) -> str:
    """Words as said, with a space on each side of each, so that `in` finds whole words."""
    words = (fold(word) for sentence in NORMALISER.sentences(text) for word in sentence)
    return f" {' '.join(map(NORMALISER.language.stem, words))} "


def read_cases(contexts: Path, text: Path, entities: list[str]) -> tuple[np.ndarray, ...]:
    """Return each name's features, whether it is said, and its call. Print the coverage."""
    references = dict(line.split(maxsplit=1) for _, line in read_lines(text))
    context = read_context(contexts, documents=references)
    features, said, calls, coverage = [], [], [], []
    for call, line in references.items():
        reference, found = spoken(line), extract_names(context.texts(call), "en")
        names = list(map(spoken, found))
        features += found.values()
        said += [name in reference for name in names]
        calls += [call] * len(names)
        listed, whole = "\n".join(names), spoken("\n".join(context.texts(call)))
        coverage += [
            (reference.count(entity), entity in names, entity in listed, entity in whole)
            for entity in entities
            if entity in reference
        ]
    counts, *covered = np.array(coverage).T
    kinds = ("a name", "a name or part of one", "anywhere in the context")
    click.echo(f"{len(references)} calls, {len(said) / len(references):.0f} names a call")
    click.echo(f"  of {counts.sum()} occurrences of the list's entities ({len(counts)} by call):")
    for kind, flags in zip(kinds, covered, strict=True):
        click.echo(f"  {np.average(flags, weights=counts):.1%} ({flags.mean():.1%}) are {kind}")
    return np.array(features, float), np.array(said), np.array(calls)


def print_fit(said: np.ndarray, probability: np.ndarray) -> None:
    constant = log_loss(said, np.full(len(said), said.mean()))
    click.echo(
        f"  {said.mean():.1%} of the names are said; AUC {roc_auc_score(said, probability):.3f}, "
        f"log loss {log_loss(said, probability):.3f} against {constant:.3f} for a constant"
    )
    band = np.digitize(probability, BANDS[1:-1])
    for each in np.unique(band):
        own = band == each
        click.echo(
            f"  {own.sum():6} given {probability[own].mean():.2f}: {said[own].mean():.2f} said"
        )


def _entities(data: Path) -> list[str]:
    return sorted({spoken(n.written) for n in read_names(data / "distractor_list.txt").names})


def fit_context_priors(data: Path, calls: Path) -> dict:
    """Return the content of onoma/names/context_priors.json, fitted on a folder of prepare.py's."""
    features, said, _ = read_cases(calls / "contexts", calls / "text", _entities(data))
    model = LogisticRegression(max_iter=1000).fit(features, said)
    weights = dict(zip(FEATURES, model.coef_[0].round(3).tolist(), strict=True))
    return {"bias": round(float(model.intercept_[0]), 3), "weights": weights}


@click.command(help="Print how well the context's priors fit: cross-validated, and then on test.")
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("prepared", type=click.Path(exists=True, file_okay=False, path_type=Path))
@one_thread_process()
def main(data: Path, prepared: Path) -> None:
    (features, said, calls), test = (
        read_cases(prepared / each / "contexts", prepared / each / "text", _entities(data))
        for each in ("dev", "test")
    )
    model = LogisticRegression(max_iter=1000)
    held_out = cross_val_predict(
        model, features, said, groups=calls, cv=GroupKFold(5), method="predict_proba"
    )
    print_fit(said, held_out[:, 1])
    print_fit(test[1], model.fit(features, said).predict_proba(test[0])[:, 1])


if __name__ == "__main__":
    main()
