"""The vocabulary's best words for what the posteriors spell outside it."""

from dataclasses import replace

import numpy as np

from onoma.recovery.catalogue.known import KnownWords
from onoma.recovery.catalogue.letters import letter_symbols, spellings_of
from onoma.recovery.search.hearing import Hearing
from onoma.recovery.search.passage import Passage
from onoma_kws.search.matching import EditCosts
from onoma_kws.spelling import lower

_KEPT = 6
_MAX_COST = 22.0
_BEAM = 5.0


def choose_stand_ins(
    passage: Passage, hearing: Hearing, known: KnownWords, costs: EditCosts
) -> None:
    """Fill in each draft's `known`: one word for one, which costs no more errors than greedy."""
    spans = hearing.spans
    heard = [(word, passage.words[word]) for word in np.flatnonzero(passage.is_unknown).tolist()]
    heard += [
        (int(spans.first[span]), text)
        for span, text in hearing.spelt
        if spans.stop[span] - spans.first[span] == 1 and passage.is_unknown[spans.first[span]]
    ]
    if not heard or not known.words:
        return
    heard = list(dict.fromkeys(heard))
    found = known.trie.shortlist(
        letter_symbols(spellings_of([text for _, text in heard])),
        costs,
        np.full(len(heard), -np.inf),
        np.full(len(heard), _MAX_COST),
        _KEPT,
        _BEAM,
    )
    word = np.array([word for word, _ in heard])[found.query]
    texts = [known.words[row] for row in found.row.tolist()]
    acoustic = passage.ctc(word, word + 1, spellings_of(texts))
    score = acoustic + known.trie.priors[found.row] - 0.5 * found.cost
    for row in np.argsort(score, kind="stable").tolist():  # the best is written last
        utterance = passage.utterance[word[row]]
        draft, place = passage.drafts[utterance], word[row] - passage.first_word[utterance]
        confidence = min(float(np.exp(acoustic[row])), 1.0)
        draft.known[place] = replace(draft.words[place], word=texts[row], confidence=confidence)


def compare_with_first_pass(passage: Passage) -> None:
    """Fill in each draft's `gains`."""
    places, first, stop, ours, theirs = [], [], [], [], []
    for draft, offset in zip(passage.drafts, passage.first_word.tolist(), strict=False):
        for (low, other_low), (high, other_high) in zip(
            draft.anchors, draft.anchors[1:], strict=False
        ):
            first_pass = [lower(each.word) for each in draft.first_pass[other_low:other_high]]
            known = [each.word for each in draft.known[low:high]]
            if known and known != first_pass:
                places.append((draft, low))
                first.append(offset + low)
                stop.append(offset + high)
                ours.append("".join(known))
                theirs.append("".join(first_pass))
    window = np.array(first, np.int64), np.array(stop, np.int64)
    gains = passage.ctc(*window, spellings_of(ours)) - passage.ctc(*window, spellings_of(theirs))
    for (draft, low), gain in zip(places, gains.tolist(), strict=True):
        draft.gains[low] = gain
