"""Fitting recovery to a user's dev set."""

import datetime
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from onoma.recovery.decision.decider import with_context
from onoma.recovery.fitting.cases import Cases
from onoma.recovery.fitting.confusions import fit_confusions, said_and_heard
from onoma.recovery.fitting.weights import Document, evaluate, tune_weights
from onoma.recovery.options import RecoveryOptions, Sources
from onoma.recovery.recoverer import Recoverer
from onoma.recovery.references import document_references, scoring_vocabulary
from onoma.recovery.search.findings import Findings, read_findings
from onoma.scoring.judging import Reference
from onoma_kws.errors import OnomaError
from onoma_kws.utterance import Speech, Utterance


def calibrate(
    speech: Speech,
    reference: Path,
    sources: Sources,
    options: RecoveryOptions,
    out_file: Path,
    dates: Mapping[str, datetime.date] | None = None,
    findings: Path | None = None,
    refit: bool = False,
) -> dict[str, Any]:
    """Choose the threshold and the second pass's weights, and save them for `Sources.calibration`.

    `refit` also adapts the confusions and the decision. Returns the weights, and the scores on
    this set before and after.
    """
    recoverer = Recoverer(sources, options, speech.vocabulary)
    references = document_references(reference, speech, recoverer.knowledge.known)
    known = scoring_vocabulary(recoverer.knowledge.known)
    if findings is None:
        found = search_references(recoverer, speech, references, dates or {})
    else:
        found = [read_findings(findings, each.id) for each in references]
    kinds = Counter(each.kind for each in found if each.candidates)
    if not kinds:
        raise OnomaError("search found no candidates, so there is nothing to fit on")
    kind = kinds.most_common(1)[0][0]
    start = recoverer.calibration.weights[kind]
    documents = weigh_references(recoverer, speech, references, found)
    before = evaluate(documents, known, start)
    if refit:
        found = _refit(recoverer, speech, references, found, kind, dates or {})
        documents = weigh_references(recoverer, speech, references, found)
    weights = tune_weights(documents, known, start)
    fitted = recoverer.calibration
    replace(fitted, weights={**fitted.weights, kind: weights}).save(out_file)
    after = evaluate(documents, known, weights)
    return {
        "weights": asdict(weights),
        "before": {key: before[key] for key in ("f1", "wer")},
        "after": {key: after[key] for key in ("f1", "wer")},
    }


def search_references(
    recoverer: Recoverer,
    speech: Speech,
    references: Sequence[Reference],
    dates: Mapping[str, datetime.date],
) -> list[Findings]:
    return [
        recoverer.search(each.id, map(speech.load, speech.documents[each.id]), dates.get(each.id))
        for each in tqdm(references, "searching", unit="document", disable=None, leave=False)
    ]


def weigh_references(
    recoverer: Recoverer, speech: Speech, references: Sequence[Reference], found: Sequence[Findings]
) -> list[Document]:
    documents: list[Document] = []
    for reference, findings in zip(references, found, strict=True):
        utterances = [
            Utterance(each, speech.load_lattice(each)) for each in speech.documents[reference.id]
        ]
        documents.append((reference, recoverer.weigh(utterances, findings).lists))
    return documents


def cases_of(
    recoverer: Recoverer, references: Sequence[Reference], found: Sequence[Findings]
) -> list[Cases]:
    return [
        Cases(with_context(findings, recoverer.context), reference)
        for reference, findings in zip(references, found, strict=True)
    ]


def heard_pairs(
    recoverer: Recoverer, references: Sequence[Reference], found: Sequence[Findings]
) -> list[tuple[str, str]]:
    return [
        pair
        for reference, findings in zip(references, found, strict=True)
        for pair in said_and_heard(
            reference,
            (word for each in findings.drafts for word in each.words),
            recoverer.knowledge.known,
        )
    ]


def _refit(
    recoverer: Recoverer,
    speech: Speech,
    references: Sequence[Reference],
    found: list[Findings],
    kind: str,
    dates: Mapping[str, datetime.date],
) -> list[Findings]:
    """Change the recoverer's calibration, and return what its search then finds."""
    from onoma.recovery.fitting.networks import refit_rounds

    old, pronouncer = recoverer.calibration, recoverer.knowledge.pronouncer
    pairs = heard_pairs(recoverer, references, found)
    prefix = {"posteriors": "", "words": "lattice_", "transcript": "transcript_"}[kind]
    names = f"{prefix}letters", f"{prefix}phones"
    tables = fit_confusions(pairs, pronouncer, *(old.confusions[name] for name in names))
    confusions = {**old.confusions, **dict(zip(names, tables, strict=True))}
    recoverer.use(replace(old, confusions=confusions))
    found = search_references(recoverer, speech, references, dates)
    rounds = refit_rounds(cases_of(recoverer, references, found), kind, old.decider[kind])
    recoverer.use(replace(recoverer.calibration, decider={**old.decider, kind: rounds}))
    return found
