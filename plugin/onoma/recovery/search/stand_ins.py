"""The vocabulary's best words for what the posteriors spell outside it."""

from dataclasses import replace

import numpy as np

from onoma.recovery.catalogue.known import KnownWords
from onoma.recovery.catalogue.letters import letter_symbols, spellings_of
from onoma.recovery.search.hearing import Hearing
from onoma.recovery.search.passage import Passage
from onoma_kws.search.matching import EditCosts
from onoma_kws.spelling import lower

_KEPT = 4
_MAX_COSTS = (7.0, 12.0, 18.0, 40.0, np.inf)
_BEAM = 3.0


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
    word, queries = (
        np.array([word for word, _ in heard]),
        letter_symbols(spellings_of([text for _, text in heard])),
    )
    columns, waiting = [], np.arange(len(heard))
    for max_cost in _MAX_COSTS:  # most have a near neighbour, which a narrow search finds quickly
        limits = np.full(len(waiting), -np.inf), np.full(len(waiting), max_cost)
        found = known.trie.shortlist(queries.take(waiting), costs, *limits, _KEPT, _BEAM)
        columns.append((word[waiting[found.query]], found.row, found.cost))
        waiting = waiting[~np.isin(word[waiting], columns[-1][0])]
        waiting = waiting[np.unique(word[waiting], return_index=True)[1]]
    word, rows, cost = map(np.concatenate, zip(*columns, strict=True))
    texts = [known.words[row] for row in rows.tolist()]
    acoustic = passage.ctc(word, word + 1, spellings_of(texts))
    score = acoustic + known.trie.priors[rows] - 0.5 * cost
    for row in np.argsort(score, kind="stable").tolist():  # the best is written last
        utterance = passage.utterance[word[row]]
        draft, place = passage.drafts[utterance], word[row] - passage.first_word[utterance]
        confidence = min(float(np.exp(acoustic[row])), 1.0)
        draft.known[place] = replace(draft.words[place], word=texts[row], confidence=confidence)


def compare_with_first_pass(passage: Passage) -> None:
    """Fill in each draft's `gains`."""
    places, first, stop, ours, theirs = [], [], [], [], []
    for draft, offset in zip(passage.drafts, passage.first_word.tolist(), strict=False):
        if draft.first_pass is draft.words:
            continue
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
