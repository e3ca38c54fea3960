"""Searching a bare transcript for a list of names.

With one path and no acoustic scores, a name may have been heard as almost anything. So a match is
measured against chance, not against the words written, and the whole document is searched at once:
what a recogniser garbles in one place it often nearly gets in another.
"""

from collections.abc import Sequence

import numpy as np

from onoma.recovery.catalogue.names import Catalogue, NameIndex, Names
from onoma.recovery.search.hearing import Hearing
from onoma.recovery.search.passage import Passage
from onoma.recovery.search.shortlisting import Shortlist
from onoma_kws.arrays import Floats, Ints
from onoma_kws.search.matching import EditCosts
from onoma_kws.search.variants import Variants
from onoma_kws.utterance import Utterance

LONGEST_LIST = 10_000  # a longer one matches too much by chance, and is searched as for lattices
SHORT_LIST = 500  # searched in both ways: its priors make a loose match enough
_MOST_WORDS = 5
_KEPT, _BEAM = 3, 5.0
# The least log odds over chance, and the greatest cost: of any name, and of the document's own.
_ANY, _OWN = (6.5, 19.0), (2.5, 36.0)
_OWN_NAMES = 100
_SURE, _EACH_WORD = 3.0, 0.7  # further odds asked of sure words, and of each after the first


def is_transcript(utterance: Utterance) -> bool:
    lattice = utterance.lattice
    if utterance.posteriors is not None or lattice is None:
        return utterance.posteriors is None
    return lattice.num_arcs < lattice.num_states and not lattice.acoustic.any()


def chance_costs(heard: Variants) -> Floats:
    """By span, the cost of its symbols if each were drawn at its frequency in the document."""
    strings, costs = heard.strings, np.zeros(len(heard))
    counts = np.bincount(strings.values) + 0.5
    running = np.append(0, np.cumsum(-np.log(counts / counts.sum())[strings.values]))
    costs[heard.item] = np.diff(running[strings.offsets])
    return costs


def shortlist_transcript(
    passage: Passage, hearing: Hearing, catalogues: Sequence[Catalogue], costs: EditCosts
) -> Shortlist:
    names = Names.concatenate([each.index.names for each in catalogues])
    priors = np.concatenate([each.priors for each in catalogues]).astype(np.float64)
    spans, heard = hearing.spans, hearing.draft.phones
    doubt = spans.total(-np.log(np.maximum(passage.confidence, 0.02)))
    budget = chance_costs(heard) - _SURE * (doubt < 0.02) - _EACH_WORD * (spans.words - 1)
    budget[spans.words > _MOST_WORDS] = 0

    def look_up(items: Ints, odds: float, most: float) -> tuple[Ints, Ints, Floats]:
        index = NameIndex.from_names(names.take(items))
        trie = index.phones.weighted(np.zeros(len(items)))
        limit = np.minimum(budget[heard.item] - odds, most)
        rows = np.flatnonzero(limit > 0)
        found = trie.shortlist(
            heard.strings.take(rows), costs, -limit[rows], limit[rows], _KEPT, _BEAM
        )
        span = heard.item[rows[found.query]]
        margin = budget[span] + trie.priors[found.row] - found.cost
        return span, items[index.phones.item[found.row]], margin

    span, name, margin = look_up(np.arange(len(names)), *_ANY)
    support = np.full(len(names), -50.0)
    np.logaddexp.at(support, name, margin)
    again = look_up(np.argsort(-(support + priors), kind="stable")[:_OWN_NAMES], *_OWN)
    pairs = np.unique(
        np.append(span, again[0]).astype(np.int64) * len(names) + np.append(name, again[1])
    )
    items, name = np.unique(pairs % len(names), return_inverse=True)
    return Shortlist(
        names.take(items), ["list"] * len(items), priors[items], pairs // len(names), name
    )
