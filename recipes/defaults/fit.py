"""Fit every weight that onoma ships, on dev data alone, and record from what in fitted.json.

Run it as `python -m recipes.defaults.fit`, with k2, after the steps in recipes/defaults/RESULTS.md.
WORK keeps what the reports need: a calibration file that has not seen each fold.
"""

import gc
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click
from recipes.defaults.conditions import CONDITIONS, WHISPER
from recipes.defaults.confusions import SOURCES, fit_confusions
from recipes.defaults.documents import search_condition
from recipes.defaults.hidden_words import decode_dev, hidden_model
from recipes.defaults.samples import Dev
from recipes.defaults.validation import calibration_table, validate
from recipes.earnings21.context_priors import fit_context_priors
from recipes.news.fit_ranker import SHIPPED as RANKER_WEIGHTS
from recipes.news.fit_ranker import fit_ranker_weights
from recipes.voa.keyword_cases import fit_keyword_classifier
from tabulate import tabulate
from tqdm import tqdm

from onoma.names.context import SHIPPED as CONTEXT_PRIORS
from onoma.parallel import Jobs, map_jobs
from onoma.recovery.calibration import SHIPPED_CLASSIFIER, Calibration
from onoma.recovery.hits.document import Rounds
from onoma.recovery.options import Weights
from onoma.recovery.training.trainer import (
    FIRST_ROUND,
    FOLDS,
    SECOND_ROUND,
    Cases,
    LabelledDocument,
    first_round_cases,
    second_round_cases,
)
from onoma.scoring.words import KnownWords
from onoma_kws.files import write_text
from onoma_kws.keywords.searching import SHIPPED_CLASSIFIER as KEYWORD_CLASSIFIER
from onoma_kws.outputs import file_digest
from onoma_kws.search import confusions
from onoma_kws.search.classifier import Boosting, Classifier
from onoma_kws.storage.versions import versioned_json
from onoma_kws.threads import one_thread_process

RECORD = Path(__file__).with_name("fitted.json")
JOBS = 2
_DECODES = (
    *((acoustic, hidden, 0) for acoustic in ("parakeet", "wav2vec2") for hidden in (False, True)),
    ("parakeet", False, 4),
)

_Fitted = tuple[Path, dict[str, Any]]  # the shipped file, and what it was fitted on


def ship(path: Path, text: str) -> Path:
    """Replace a file of the checkout. Git has the old one."""
    path.write_text(text + "\n", encoding="utf-8")
    return path


def confusion_model(dev: Dev) -> _Fitted:
    text = json.dumps(fit_confusions(dev).to_json(), sort_keys=True)
    return ship(confusions.SHIPPED, text), {"most_pairs": {c.name: n for c, n in SOURCES.items()}}


def _by_fold(cases: Cases, boosting: Boosting) -> list[Classifier]:
    with ThreadPoolExecutor(JOBS) as threads:
        return list(threads.map(lambda fold: cases.without(fold).fit(boosting), range(FOLDS)))


def _cross_validated(documents: list[LabelledDocument], ships: bool = False) -> list[Rounds]:
    """For each fold, rounds that have not seen it."""
    first = first_round_cases(documents)
    unseen = _by_fold(first, FIRST_ROUND)
    second = second_round_cases(documents, unseen)
    if ships:
        rounds = Rounds(first.fit(FIRST_ROUND), second.fit(SECOND_ROUND))
        ship(SHIPPED_CLASSIFIER, versioned_json(rounds.to_json()))
    return list(map(Rounds, unseen, _by_fold(second, SECOND_ROUND)))


def recovery(dev: Dev) -> _Fitted:
    for each in _DECODES:  # before the workers, which would each make them
        decode_dev(dev.data, dev.work, *each)
    hidden_model(dev.data, dev.work)
    results = map_jobs(partial(search_condition, dev), CONDITIONS, Jobs(JOBS))
    searched = dict(zip(CONDITIONS, tqdm(results, "searching", len(CONDITIONS)), strict=True))
    gc.freeze()  # or the collector walks millions of candidates again and again

    def documents_without(recognisers: tuple[str, ...] = ()) -> list[LabelledDocument]:
        kept = (found for each, found in searched.items() if each.recogniser not in recognisers)
        return [one.document for found in kept for one in found]

    folds = _cross_validated(documents_without(), ships=True)
    for fold, rounds in enumerate(folds):
        calibration = Calibration(confusions.ConfusionModel.shipped(), rounds, Weights())
        calibration.save(dev.work / f"fold-{fold}.json")
    known, threshold = KnownWords(dev.vocabulary.words), Weights().threshold
    results = {each: validate(searched[each], folds, known, threshold) for each in CONDITIONS}
    kinds = [(each.kind, result) for each, result in results.items()]
    unseen = _cross_validated(documents_without(WHISPER))
    rows = [{"condition": each.name} | result.scores for each, result in results.items()]
    for row, each in zip(rows, CONDITIONS, strict=True):
        if each.recogniser in WHISPER:  # to see if the rest carries over to it
            result = validate(searched[each], unseen, known, threshold)
            row |= {f"{name}, left out": value for name, value in result.scores.items()}
            kinds.append((f"{each.kind}, left out", result))
    tables = tabulate(rows, "keys", "github"), calibration_table(kinds)
    write_text(dev.work / "cross-validation.md", "\n\n".join(tables) + "\n")
    return SHIPPED_CLASSIFIER, {
        "candidates": sum(len(each.candidates.rows) for each in documents_without()),
        "first_round": asdict(FIRST_ROUND),
        "second_round": asdict(SECOND_ROUND),
        "conditions": {each.name: round(each.weight, 2) for each in CONDITIONS},
    }


def keywords(dev: Dev) -> _Fitted:
    decodes = [decode_dev(dev.data, dev.work, *each) for each in _DECODES]
    classifier = fit_keyword_classifier(dev.data, decodes, confusions.ConfusionModel.shipped())
    path = ship(KEYWORD_CLASSIFIER, json.dumps(classifier.to_json()))
    return path, {"voa_dev_decodes": [each.name for each in decodes]}


def context(dev: Dev) -> _Fitted:
    weights = fit_context_priors(dev.data / "earnings21", dev.earnings)
    return ship(CONTEXT_PRIORS, json.dumps(weights)), {"earnings21_tuning_calls": len(dev.calls)}


def ranker(dev: Dev) -> _Fitted:
    return RANKER_WEIGHTS, fit_ranker_weights(dev.data, dev.work / "ranker")


# Each part is fitted on the output of those before it.
PARTS: dict[str, Callable[[Dev], _Fitted]] = {
    each.__name__: each for each in (ranker, context, confusion_model, keywords, recovery)
}


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--model", type=click.Path(path_type=Path), default="exp/voa-parakeet/model")
@click.option("--whisper", type=click.Path(path_type=Path), default="exp/whisper")
@click.option("--earnings", type=click.Path(path_type=Path), default="exp/earnings21/dev")
@click.option("--work", type=click.Path(path_type=Path), default="exp/defaults")
@click.option("--only", type=click.Choice(list(PARTS)), multiple=True, help="Fit just these parts.")
def main(only: tuple[str, ...], **paths: Path) -> None:
    dev = Dev(**paths)
    dev.work.mkdir(parents=True, exist_ok=True)
    for name in (each for each in PARTS if each in only or not only):
        with one_thread_process():
            path, origin = PARTS[name](dev)
        record = json.loads(RECORD.read_text(encoding="utf-8"))
        record[name] = {"file": path.name, "sha256": file_digest(path), **origin}
        ship(RECORD, json.dumps(record, indent=1))


if __name__ == "__main__":
    main()
