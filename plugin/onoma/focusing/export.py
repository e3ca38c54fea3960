"""A focused model as a back-off n-gram model, for other decoders."""

from functools import lru_cache

import numpy as np

from onoma.focusing.focused import WHOLE_CACHE, Focused
from onoma.focusing.queries import NONE
from onoma.focusing.tables import FocusingTables
from onoma_kws.arrays import Ints, best_of
from onoma_kws.ngram import NgramModel
from onoma_kws.ngram.listing import Listing, from_listings, normalise_backoffs
from onoma_kws.ngram.model import LOG_ZERO

_MOST_ARTICLE_TOKENS = 150_000


def approximate(focused: Focused, general_ngrams: int = 300_000) -> NgramModel:
    """The listed n-grams have the focused model's probabilities; the rest back off to sum to one.

    Listed are all words, the n-grams of the document and of its articles, and the general
    model's most useful.
    """
    general, size = focused.model.general, len(focused.lexicon)
    useful_pairs, useful_triples = _most_useful(focused.model, general_ngrams)
    text = _focus_text(focused)
    pairs = np.stack([text[:-1], text[1:]], axis=1)
    triples = np.concatenate(
        [np.c_[pairs[:-1], text[2:]][text[1:-1] != general.end], useful_triples]
    )
    pairs = np.concatenate([pairs, useful_pairs, triples[:, :2], triples[:, 1:]])
    words = np.arange(size, dtype=np.int32)[:, None]
    listings = []
    # With no history, a word is scored as after an unknown word.
    for ngrams, padding in ((words, [NONE, general.unknown]), (pairs, [NONE]), (triples, [])):
        before = np.tile(np.array(padding, np.int32), (len(ngrams), 1))
        queries = np.concatenate([before, ngrams], axis=1, dtype=np.int32)
        log_probs = focused.log_probs(queries, np.full(len(queries), WHOLE_CACHE))
        if ngrams is not words:
            ngrams[ngrams[:, 0] == general.end, 0] = general.begin
        listings.append(Listing(ngrams, np.maximum(log_probs, LOG_ZERO), np.zeros(len(ngrams))))
    model = from_listings(focused.lexicon.words, listings)
    normalise_backoffs(model.trie)
    return model


def _focus_text(focused: Focused) -> Ints:
    parts: list[Ints] = [np.array([focused.model.general.end], np.int32)]
    if focused.selection is not None:
        articles = focused.model.text.take(focused.selection.articles)
        parts += [focused.history.values, articles.values[:_MOST_ARTICLE_TOKENS]]
    return np.concatenate(parts)


@lru_cache(maxsize=1)
def _most_useful(model: FocusingTables, count: int) -> tuple[Ints, Ints]:
    """The bigrams and trigrams with the most probability above what backing off gives them."""
    general, trie = model.general, model.general.trie
    weight = model.background.frequency.copy()
    weight[general.begin] = weight[general.end]
    gains = []
    for order in (2, 3):
        below, nodes = general.nodes(order - 1), general.nodes(order)
        weight = np.repeat(weight, np.diff(trie.first_child[below.start : below.stop + 1]))
        gains.append(weight * model.background.excess[nodes])
        weight *= np.exp(trie.log_prob[nodes])
    chosen = general.nodes(2).start + best_of(np.concatenate(gains), count)
    longer = chosen >= general.nodes(3).start
    pairs, triples = general.ngrams(chosen[~longer], 2), general.ngrams(chosen[longer], 3)
    for ngrams in (pairs, triples):
        ngrams[ngrams == general.begin] = general.end
    return pairs, triples
