"""Fit the weights that onoma ships on train, and print how they do on dev.

Run it as `python -m recipes.defaults.fit`, with k2, after the stages of run.sh. The labelled
candidates are kept in EXP/defaults, so a second run only fits the classifier. Delete them after a
change to the search, the features or the confusions.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
from recipes.defaults import cases, validation
from recipes.defaults.cases import Data
from recipes.defaults.keyword_cases import fit_keyword_classifier
from recipes.earnings21.context_priors import fit_context_priors
from recipes.news.fit_ranker import SHIPPED as RANKER_WEIGHTS
from recipes.news.fit_ranker import fit_ranker_weights
from tabulate import tabulate
from tqdm import tqdm

from onoma.names.context import SHIPPED as CONTEXT_PRIORS
from onoma.parallel import Jobs, map_jobs
from onoma.recovery.calibration import SHIPPED_CLASSIFIER
from onoma.recovery.features import FEATURES
from onoma.recovery.fitting import fit_rounds
from onoma.recovery.labels import mistakes
from onoma.recovery.options import Weights
from onoma.recovery.rounds import Rounds
from onoma_kws.keywords.searching import SHIPPED_CLASSIFIER as KEYWORD_CLASSIFIER
from onoma_kws.outputs import file_digest
from onoma_kws.search import confusions
from onoma_kws.search.classifier import Classifier
from onoma_kws.storage.versions import versioned_json
from onoma_kws.threads import one_thread_process

RECORD = Path(__file__).with_name("fitted.json")
# The same stories come in many kinds of input, and random splits in few bins keep the trees from
# learning them by heart. The seed is the one of four that did best on dev.
FIRST_ROUND = {
    "num_trees": 200,
    "num_leaves": 24,
    "learning_rate": 0.25,
    "extra_trees": True,
    "max_bin": 31,
    "feature_fraction": 0.7,
    "seed": 2,
}
SECOND_ROUND = {
    "num_trees": 700,
    "num_leaves": 48,
    "learning_rate": 0.06,
    "min_sum_hessian_in_leaf": 0.5,
    "path_smooth": 30,
    "seed": 2,
}
_UNFITTED = Rounds(Classifier(), Classifier())

_Fitted = tuple[Path, dict[str, Any]]  # the shipped file, and what it was fitted on


def ship(path: Path, text: str) -> Path:
    """Replace a file of the checkout. Git has the old one."""
    path.write_text(text + "\n", encoding="utf-8")
    return path


def ranker(data: Data) -> _Fitted:
    return RANKER_WEIGHTS, fit_ranker_weights(data.data, data.exp / "defaults/ranker")


def context(data: Data) -> _Fitted:
    weights = fit_context_priors(data.data / "earnings21", data.exp / "earnings21/dev")
    return ship(CONTEXT_PRIORS, json.dumps(weights)), {"fitted_on": "Earnings-21's tuning calls"}


def confusion_model(data: Data) -> _Fitted:
    sources = (
        each for each in data.sources("train") if each.evidence in ("", "ctm", "greedy", "text")
    )
    pairs = {
        pair
        for source in sources
        for each in data.recordings(source)
        for pair in mistakes(data.plain.read(each.utterances), each.said)
    }
    model = confusions.ConfusionModel().refit(sorted(pairs), data.plain.pronouncer)
    return ship(confusions.SHIPPED, json.dumps(model.to_json(), sort_keys=True)), {
        "pairs": len(pairs)
    }


def keywords(data: Data) -> _Fitted:
    decodes = [data.exp / "voa-parakeet/train/decode"]
    classifier = fit_keyword_classifier(data.data, decodes, confusions.ConfusionModel.shipped())
    return ship(KEYWORD_CLASSIFIER, json.dumps(classifier.to_json())), {"fitted_on": "VOA train"}


def recovery(data: Data) -> _Fitted:
    (train, documents), (dev, of_dev) = (_cases(data, split) for split in ("train", "dev"))
    rounds = fit_rounds(train, _UNFITTED, FIRST_ROUND, SECOND_ROUND)
    edits, threshold = validation.edits(dev, rounds), Weights().threshold
    for fields in (["names"], ["kind"], ["corpus"]):
        click.echo(validation.table(edits, of_dev, fields, threshold) + "\n")
    sizes = {
        "documents": len(documents),
        "words": int(documents["words"].sum()),
        "candidates": len(train),
    }
    settings = {"first_round": FIRST_ROUND, "second_round": SECOND_ROUND}
    return ship(SHIPPED_CLASSIFIER, versioned_json(rounds.to_json())), sizes | settings


def ablation(data: Data, groups: tuple[str, ...]) -> None:
    """Print what each group of features gains on dev, by fitting again with them missing."""
    (train, _), (dev, documents) = (_cases(data, split) for split in ("train", "dev"))

    def edits(names: list[str]) -> Any:
        kept = [each.name for each in FEATURES if each.name not in names]
        rounds = fit_rounds(train, _UNFITTED, FIRST_ROUND, SECOND_ROUND, kept)
        return validation.edits(dev, rounds)

    whole, threshold = edits([]), Weights().threshold
    rows = [
        (each, *validation.paired_gain(whole, edits(each.split(",")), documents, threshold))
        for each in groups
    ]
    click.echo(
        tabulate(rows, ["features", "gain in F1", "95% from", "to"], "github", floatfmt="+.4f")
    )


def _cases(data: Data, split: str) -> tuple[Any, np.ndarray]:
    sources = data.sources(split)
    paths = map_jobs(partial(cases.searched, data), sources, Jobs(2))
    # The fit samples the cases in order, so the shipped weights depend on it.
    return cases.load(sorted(tqdm(paths, f"searching {split}", len(sources), disable=None)))


# Each part is fitted on the output of those before it.
PARTS: dict[str, Callable[[Data], _Fitted]] = {
    each.__name__: each for each in (ranker, context, confusion_model, keywords, recovery)
}


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--exp-dir", type=click.Path(path_type=Path), default="exp", show_default=True)
@click.option("--only", type=click.Choice(list(PARTS)), multiple=True, help="Fit just these parts.")
@click.option("--without", multiple=True, help="Ship nothing, and measure these features: a,b,c.")
def main(data: Path, exp_dir: Path, only: tuple[str, ...], without: tuple[str, ...]) -> None:
    with one_thread_process():
        if without:
            ablation(Data(data, exp_dir), without)
            return
        for name in (each for each in PARTS if each in only or not only):
            path, origin = PARTS[name](Data(data, exp_dir))
            record = json.loads(RECORD.read_text(encoding="utf-8"))
            record[name] = {"file": path.name, "sha256": file_digest(path), **origin}
            ship(RECORD, json.dumps(record, indent=1))


if __name__ == "__main__":
    main()
