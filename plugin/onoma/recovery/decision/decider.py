"""Two rounds: each candidate on its own evidence, then in the light of the whole document."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from onoma.recovery.decision.context import ContextModel, context_evidence
from onoma.recovery.decision.document import best_spans, document_evidence, heard_words, name_words
from onoma.recovery.decision.network import Network
from onoma.recovery.search.findings import Findings
from onoma_kws.arrays import Bools, Floats

_COMMON = -11.0  # the log probability from which a word is more likely itself than a name


@dataclass(frozen=True)
class Rounds:
    first: Network
    second: Network


# "posteriors", "words" or "transcript": the kinds of input differ too much to share weights.
Decider = Mapping[str, Rounds]


def kind_of(findings: Findings) -> dict[str, Bools]:
    has_posteriors = findings.evidence["has_posteriors"] > 0
    is_bare = findings.evidence.get("from_transcript", np.zeros(len(has_posteriors))) > 0
    return {
        "posteriors": has_posteriors,
        "words": ~(has_posteriors | is_bare),
        "transcript": is_bare,
    }


def already_said(findings: Findings) -> Bools:
    """Candidates whose words the recogniser itself wrote: only their written form is new."""
    same = [name_words(each) == heard_words(findings, each) for each in findings.candidates]
    return np.array(same, bool) & (findings.evidence["unknown_words"] == 0)


def with_context(findings: Findings, model: ContextModel) -> Findings:
    """Add the evidence of the sentence, and drop common words that only look like a name."""
    if not findings.candidates:
        return findings
    common = already_said(findings) & (findings.evidence["heard_log_prob"] > _COMMON)
    findings = findings.take(np.flatnonzero(~common))
    return replace(findings, evidence=findings.evidence | context_evidence(findings, model))


def first_round(findings: Findings, networks: Mapping[str, Network]) -> Findings:
    """The candidates worth a second look, with the document's evidence added."""
    rows, probability = best_spans(findings, _probability(findings, networks))
    kept = findings.take(rows)
    return replace(kept, evidence=kept.evidence | document_evidence(kept, probability))


def decide(findings: Findings, decider: Decider) -> tuple[Findings, Floats]:
    """The plausible candidates of `with_context` findings, and the probability of each."""
    if not findings.candidates:
        return findings, np.zeros(0)
    kept = first_round(findings, {kind: each.first for kind, each in decider.items()})
    return kept, _probability(kept, {kind: each.second for kind, each in decider.items()})


def _probability(findings: Findings, networks: Mapping[str, Network]) -> Floats:
    probability = np.zeros(len(findings.candidates))
    for kind, rows in kind_of(findings).items():
        if rows.any():
            log_odds = networks[kind].log_odds(findings.evidence)[rows]
            probability[rows] = (1 + np.tanh(log_odds / 2)) / 2
    stated = np.exp(-findings.evidence["doubt"] / np.maximum(findings.evidence["heard_words"], 1))
    return np.where(already_said(findings), stated, probability)
