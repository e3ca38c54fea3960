"""How far from each span a name may sound and still be scored.

They were set on dev, and trade time for recall: a name outside them is never a candidate.
"""

from dataclasses import replace

import numpy as np

from onoma.recovery.candidates.block import Block
from onoma.recovery.candidates.spans import Spans
from onoma.recovery.priors.vocabulary import COMMON
from onoma_kws.runtime.arrays import Floats
from onoma_kws.search.shortlist import Limits

# All are in nats.
_LEAST_SCORE = -11.0  # of a name's prior less its edits, where there is no sign of an error
_MOST_COST = 5.0  # of its edits there
_MOST_SLACK = 13.0  # that signs of an error add to the cost. A third of it comes off the score
_PLAIN_WORD = 3.0  # off both, for each common and clear word but one
_FURTHER_WORD = 2.5  # off the score, for each word after the second
_FURTHER_ODDS = 0.7  # that a match must gain over chance, for each word after the first
_EXACT_SCORE = -7.0  # from which a name is found wherever it was heard just so
_LEEWAY = 0.3  # for each symbol of a long string, which chance does not match
_MENTION = 2.0  # by which a name's prior and edits must outscore the words themselves
_CONTEXT = 2.5  # what a word after the first typically gains from its context
_USUAL_SURPRISAL = 0.1  # of a word whose confidence is not stated
_FLUENT, _NONSENSE = 1.2, 0.5  # the fluency of a good recogniser, and of one that errs by half
_MOST_NONSENSE = 3.5  # by which the limits are widened for the second
_MOST_SWALLOWED = 3.5  # and for a lattice's word that does not fit its audio
_CLEAR = 6.0  # the log odds from which a name is sought again, as one of the document's own
_REPEATED_COST = 3.0  # the further editing that such a name is allowed
_GAP = -10.0  # the log probability that nothing was said between two words


def _signs_of_error(block: Block) -> Floats:
    """[word] the editing that its confidence, its audio and its OOV letters allow."""
    surprisal = np.fmax(np.nan_to_num(block.surprisal, nan=_USUAL_SURPRISAL), block.ctc_cost)
    return (
        np.minimum(3 * surprisal, 5)
        + 3.5 * np.log1p(np.nan_to_num(block.acoustic_cost))
        + 1.2 * block.letters * block.is_oov
    )


def _nonsense(block: Block) -> float:
    """From 0 to 1. Where a recogniser writes nonsense, even clear, common words may be wrong."""
    return float(np.clip(np.nan_to_num((_FLUENT - block.fluency) / (_FLUENT - _NONSENSE)), 0, 1))


def repeat_limits(block: Block, limits: Limits) -> tuple[float, float, Limits]:
    """Return the log odds from which a name is sought again, its prior then, and its limits."""
    more = _nonsense(block)
    wider = replace(limits, most_cost=limits.most_cost + _REPEATED_COST * (1 + more))
    return _CLEAR * (1 - more / 2), 2 * more, wider


def span_limits(block: Block, spans: Spans) -> Limits:
    """A name must explain a span better than its words do, and sound enough like it."""
    signs, further = _signs_of_error(block), np.maximum(spans.words - 1, 0)
    slack, nonsense = _slack(block, spans, signs), _MOST_NONSENSE * _nonsense(block)
    plain = _PLAIN_WORD * np.minimum(spans.total(_plainness(block, signs, nonsense)), further)
    least = _LEAST_SCORE - slack / 3 + plain + _FURTHER_WORD * np.maximum(further - 1, 0)
    most = _MOST_COST + slack + nonsense - plain - 2 * np.maximum(least - _EXACT_SCORE, 0)
    own = spans.total(np.where(block.is_oov, block.log_prob - block.letters, block.log_prob))
    own = np.where(spans.words > 0, own + _CONTEXT * further, _GAP)
    least = np.maximum(own + _MENTION - slack, np.minimum(least, _EXACT_SCORE)) - nonsense
    swallowed = _swallowed(block, spans)
    return Limits(
        least_score=least - swallowed,
        least_odds=_FURTHER_ODDS * further - swallowed,
        most_cost=np.maximum(most - np.maximum(further - 2, 0), 0.5) + swallowed,
        leeway=_LEEWAY,
        keep=3 + 2 * bool(swallowed.any()),
        beam=5.0 + 2 * bool(swallowed.any()),
    )


def _slack(block: Block, spans: Spans, signs: Floats) -> Floats:
    """Posteriors spell what they heard. A decoder's words may all be some way from it."""
    doubtful_share = np.minimum(signs, 1).mean()
    everywhere = 0.0 if block.posteriors else 2 + min(8 * doubtful_share, 4)
    return np.minimum(spans.total(signs) + everywhere, _MOST_SLACK)


def _plainness(block: Block, signs: Floats, nonsense: float) -> Floats:
    """[word] from 0 to 1: how clear and how common it is."""
    clarity = np.clip(1 - (signs + 1.3 * nonsense) / 6, 0, 1)
    return clarity * np.clip((block.log_prob - COMMON) / 3, 0, 1)


def _swallowed(block: Block, spans: Spans) -> Floats:
    """A word that fits its audio badly has swallowed sounds, which several names may supply."""
    unfit = np.nan_to_num(spans.total(np.log1p(block.acoustic_cost))) * (spans.words <= 2)
    return np.minimum(1.5 * unfit, _MOST_SWALLOWED)
