"""The vocabulary's best words for what the posteriors spell outside it."""

from itertools import pairwise

import numpy as np

from onoma.recovery.candidates.block import Block
from onoma.recovery.candidates.spans import SpanSounds
from onoma.recovery.priors.vocabulary import Vocabulary
from onoma_kws.languages.spelling import lower
from onoma_kws.search.letters import letter_symbols, spellings_of
from onoma_kws.search.matching import EditCosts
from onoma_kws.utterance import Token

_KEPT, _BEAM = 4, 3.0
_MAX_COSTS = (7.0, 12.0, 18.0, 40.0)
_LEAST_LENGTH = 0.6  # of the OOV's: a shorter word would be a fragment of it


def find_nearest_words(
    block: Block, heard: SpanSounds, vocabulary: Vocabulary, costs: EditCosts
) -> None:
    """Fill in each one-best's `nearest`: one word for one, which adds no error to a wrong OOV."""
    first, words = heard.spans.first, heard.spans.words
    spelt = [(word, block.spoken[word]) for word in np.flatnonzero(block.is_oov).tolist()]
    spelt += [
        (int(first[span]), text)
        for span, text in heard.spelt
        if words[span] == 1 and block.is_oov[first[span]]
    ]
    if not spelt or not vocabulary.words:
        return
    places, texts = zip(*dict.fromkeys(spelt), strict=True)
    word, queries = np.array(places), letter_symbols(spellings_of(texts))
    columns, waiting = [], np.arange(len(word))
    for max_cost in _MAX_COSTS:  # most have a near neighbour, which a narrow search finds quickly
        limits = np.full(len(waiting), -np.inf), np.full(len(waiting), max_cost)
        found = vocabulary.trie.shortlist(queries.take(waiting), costs, *limits, _KEPT, _BEAM)
        place = word[waiting[found.query]]
        lengths = np.array([len(vocabulary.words[row]) for row in found.row.tolist()])
        whole = lengths >= _LEAST_LENGTH * block.letters[place]
        columns.append((place[whole], found.row[whole], found.cost[whole]))
        waiting = waiting[~np.isin(word[waiting], place[whole])]
        waiting = waiting[np.unique(word[waiting], return_index=True)[1]]
    word, rows, cost = map(np.concatenate, zip(*columns, strict=True))
    known = [vocabulary.words[row] for row in rows.tolist()]
    acoustic = block.ctc(word, word + 1, spellings_of(known))
    score = acoustic + vocabulary.trie.priors[rows] - 0.5 * cost
    for row in np.argsort(score, kind="stable").tolist():  # the best is written last
        utterance, times = block.utterance[word[row]], (block.start, block.end)
        start, end = (float(each[word[row]]) for each in times)
        token = Token(known[row], start, end, min(float(np.exp(acoustic[row])), 1.0))
        block.one_bests[utterance].nearest[int(word[row] - block.first_word[utterance])] = token


def compare_with_first_pass(block: Block, vocabulary: Vocabulary) -> None:
    """Fill in each one-best's `gains`, where it has known words that its lattice's path lacks."""
    places, spans, texts = [], [], list[str]()
    for number, one_best in enumerate(block.one_bests):
        anchors = one_best.anchors() if block.utterances[number].lattice is not None else []
        for (low, first), (high, stop) in pairwise(anchors):
            theirs = [lower(each.text) for each in one_best.first_pass[first:stop]]
            ours = [each.text for each in one_best.in_vocabulary(low, high)]
            if ours and ours != theirs and all(word in vocabulary for word in ours):
                places.append((one_best, low))
                spans += 2 * [block.first_word[number] + (low, high)]
                texts += "".join(ours), "".join(theirs)
    firsts, stops = np.array(spans, np.int64).reshape(-1, 2).T.copy()
    scores = block.ctc(firsts, stops, spellings_of(texts))
    for (one_best, low), gain in zip(places, (scores[::2] - scores[1::2]).tolist(), strict=True):
        one_best.gains[low] = gain
