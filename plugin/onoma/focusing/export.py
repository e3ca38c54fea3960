"""A focused model as a back-off n-gram model, for other decoders."""

from functools import lru_cache

import numpy as np

from onoma.focusing.focused import WHOLE_CACHE, Focused
from onoma.focusing.tables import FocusingTables
from onoma.focusing.text import decode_text
from onoma_kws.ngram import NgramModel
from onoma_kws.ngram.listing import Listing, from_listings, normalise_backoffs
from onoma_kws.ngram.model import LOG_ZERO
from onoma_kws.runtime.arrays import Ints, best_of

_MOST_ARTICLE_TOKENS = 150_000


def approximate(focused: Focused, general_ngrams: int = 300_000) -> NgramModel:
    """Turn a focused model into a back-off trigram.

    Args:
        focused: from `FocusingModel.focus`.
        general_ngrams: how many of the general model's most useful n-grams to list.

    Returns:
        A trigram with the focused probabilities of those n-grams, of every word, and of the n-grams
        of the document and its articles. The rest back off, so that each history sums to one.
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
    for ngrams, padding in ((words, [general.unknown]), (pairs, []), (triples, [])):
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
        articles = decode_text(focused.model.text.take(focused.selection.articles))
        parts += [focused.history.values, articles.values[:_MOST_ARTICLE_TOKENS]]
    return np.concatenate(parts)


@lru_cache(maxsize=1)
def _most_useful(model: FocusingTables, count: int) -> tuple[Ints, Ints]:
    """The bigrams and trigrams with the most probability above what backing off gives them."""
    general, trie = model.general, model.general.trie
    weight = model.background.frequency.copy()
    weight[general.begin] = weight[general.end]
    pairs, triples = general.nodes(2), general.nodes(3)
    followers = np.diff(trie.first_child[1 : pairs.start + 1])
    backoff = np.repeat(trie.levels[trie.backoff[1 : pairs.start]], followers)
    weight, excess = np.repeat(weight, followers), general.excess(pairs)
    probs = excess + backoff * general.unigram_probs[general.last_words(pairs)]
    longer_weight = np.repeat(weight * probs, np.diff(trie.first_child[pairs.start :]))
    gains = [weight * excess, longer_weight * general.excess(triples)]
    chosen = pairs.start + best_of(np.concatenate(gains), count)
    longer = chosen >= triples.start
    useful = general.ngrams(chosen[~longer], 2), general.ngrams(chosen[longer], 3)
    for ngrams in useful:
        ngrams[ngrams == general.begin] = general.end
    return useful
