"""Names keep company: one that is clearly said speaks for those that share its articles."""

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints, Ragged, best_of

_MOST_FOUND = 64  # one for each bit of an integer
_LEAST_CHANCE = 0.3
_FLOOR = 1e-3


def company_features(articles: Ragged, words: Ragged, chance: Floats) -> dict[str, Floats]:
    """Return, for each name, how often articles have it with the other names that were found.

    Args:
        articles: [pool word] the articles that hold it.
        words: [name] its pool words, rarest first. A name with none gets NaN.
        chance: [name] roughly, the probability that the document says it.
    """
    pooled = np.flatnonzero(words.lengths)
    rarest, inverse = np.unique(words.values[words.offsets[pooled]], return_inverse=True)
    best = np.zeros(len(rarest))
    np.maximum.at(best, inverse, chance[pooled])
    found = best_of(best, _MOST_FOUND, best > _LEAST_CHANCE)
    held = articles.take(rarest)
    shared = (_shared(held, found) * best[found])[inverse]

    # A name's own words say nothing new of it.
    owner = np.repeat(np.arange(len(pooled)), words.lengths[pooled])
    own_word, own_found = np.nonzero(words.values[:, None] == rarest[found])
    shared[owner[own_word], own_found] = 0
    features = np.full((2, len(words)), np.nan)
    features[0, pooled] = np.log(shared @ (1 / (held.lengths[found] + 2)) + _FLOOR)
    features[1, pooled] = shared.max(axis=1, initial=0) / (held.lengths[inverse] + 1)
    return {"company": features[0], "company_share": features[1]}


def _shared(held: Ragged, found: Ints) -> Ints:
    """[row, found] how many articles two rows both hold."""
    bits = np.zeros(held.values.max(initial=0) + 1, "<u8")
    for number, each in enumerate(found.tolist()):
        bits[held[each]] |= np.uint64(1 << number)
    of_entries = bits.take(held.values)
    entries = np.flatnonzero(of_entries > 0)
    flags = np.unpackbits(of_entries[entries].view(np.uint8), bitorder="little").view(bool)
    entry, bit = np.divmod(np.flatnonzero(flags), _MOST_FOUND)
    row = np.searchsorted(held.offsets, entries[entry], "right") - 1
    counts = np.bincount(row * len(found) + bit, minlength=len(held) * len(found))
    return counts.reshape(len(held), len(found))
