"""Corrections for two settings that the decision's training cases lack. Both were chosen on dev."""

import numpy as np

from onoma.recovery.catalogue.knowledge import Knowledge
from onoma.recovery.decision.decider import already_said
from onoma.recovery.search.findings import Findings
from onoma_kws.arrays import Floats
from onoma_kws.spelling import lower

# With no pool to hold the new words, more of those that a model of pieces spells are right.
_UNLISTED_WITHOUT_POOL = 3.0
# A recogniser that writes words outside the vocabulary has no need to hide a name in known ones.
_KNOWN_WORDS_OF_OPEN = 1 / 8
_OPEN_SHARE = 0.005  # of its words


def corrected(findings: Findings, probability: Floats, knowledge: Knowledge) -> Floats:
    candidates, known, odds = findings.candidates, knowledge.known, np.ones(len(probability))
    if not candidates:
        return probability
    if knowledge.trained is None:
        odds[findings.evidence["unlisted"] * findings.evidence["pieces"] > 0] = (
            _UNLISTED_WITHOUT_POOL
        )
    if findings.kind == "words" and known.is_closed:
        outside = [
            [lower(each.word) not in known for each in draft.words] for draft in findings.drafts
        ]
        if sum(map(sum, outside)) > _OPEN_SHARE * sum(map(len, outside)):
            inside = [not any(outside[each.segment][each.first : each.stop]) for each in candidates]
            odds[np.array(inside) & ~already_said(findings)] = _KNOWN_WORDS_OF_OPEN
    return np.where(
        odds == 1, probability, odds * probability / (odds * probability + 1 - probability)
    )
