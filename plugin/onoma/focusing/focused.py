"""The language model of one document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onoma.focusing.background import NAME_ODDS, ORDER, expectations
from onoma.focusing.components import Components, cached, frequencies, joined, topic_ratios
from onoma.focusing.document_map import MapPosition
from onoma.focusing.lexicon import DocumentWords
from onoma.focusing.lookup import describe, look_up
from onoma.focusing.queries import count_queries, count_words, index_queries
from onoma.focusing.selection import FocusArticles
from onoma.focusing.tables import FocusingTables
from onoma_kws.arrays import Floats, Ints, Ragged, best_of, offsets_of

WHOLE_CACHE = -1  # in place of a segment's index, for text that is not among the segments
_MENTIONS = 2  # of a name, in a document that has it
_SHORTEST_DOCUMENT = 100
_MOST_NAME_MASS = 0.5
_BATCH_QUERIES = 200_000

Hypotheses = tuple[int, Ragged, Sequence[str]]


@dataclass(frozen=True, eq=False)
class Focused:
    model: FocusingTables
    lexicon: DocumentWords
    history: Ragged  # the segments' word ids, each followed by the sentence end
    names: Mapping[int, float]  # by word id, the probability of being in the document
    place: MapPosition | None  # None for the general model
    selection: FocusArticles | None

    @property
    def units(self) -> list[int]:
        """The best units, best first, as `row * columns + column`."""
        if self.place is None:
            return []
        return best_of(self.place.similarity.ravel(), self.model.options.best_units).tolist()

    def score(self, segment_index: int, hypotheses: Ragged, words: Sequence[str]) -> Floats:
        """The natural log probability of each hypothesis and its end. Ids index `words`.

        The cache leaves out that segment, so a hypothesis gains nothing by being the first pass's.
        """
        return self.score_all([(segment_index, hypotheses, words)])[0]

    def score_all(self, lists: Sequence[Hypotheses]) -> list[Floats]:
        """`score` for many segments, at the cost of one scan of the articles."""
        if not lists:
            return []
        if not all(WHOLE_CACHE <= segment < len(self.history) for segment, _, _ in lists):
            raise IndexError("no such segment")
        asked = [self.lexicon.trigrams(rows, words) for _, rows, words in lists]
        sizes = [len(each.trigrams) for each in asked]
        left_out = np.repeat([segment for segment, _, _ in lists], sizes)
        scores = self.log_probs(np.concatenate([each.trigrams for each in asked]), left_out)
        return [
            np.add.reduceat(scores[first:].take(each.of_token), each.starts)
            for first, each in zip(offsets_of(sizes)[:-1], asked, strict=True)
        ]

    def log_probs(self, trigrams: Ints, left_out: Ints) -> Floats:
        """log p(w | u v) for rows u v w of ids. The sentence end also stands for its start."""
        probs = np.empty(len(trigrams))
        for first in range(0, len(trigrams), _BATCH_QUERIES):
            batch = slice(first, first + _BATCH_QUERIES)
            components = self.components(trigrams[batch], left_out[batch])
            if self.selection is None:
                probs[batch] = components["general"].probs[:, 0]
            else:
                probs[batch] = self.model.gate.mix(joined(list(components.values())))
        return np.log(np.maximum(self._with_names(trigrams, probs), 1e-99))

    def components(self, trigrams: Ints, left_out: Ints) -> dict[str, Components]:
        """What the gate mixes; the general model comes first."""
        general, selection = self.model.general, self.selection
        queries = index_queries(trigrams, len(self.lexicon))
        scores = look_up(general, queries)
        _, last, word = self.lexicon.in_general(trigrams).T
        prob = np.exp(scores.log_probs)[:, None]
        prob[word == general.unknown] /= 1 + len(self.lexicon.added)
        components = {"general": Components(prob, prob[:, :0])}
        if selection is None:
            return components
        text, articles = self.model.text, selection.articles
        spans = text.offsets[articles], text.offsets[articles + 1]
        counts = np.zeros((len(queries.parent), selection.weights.shape[1]), np.float32)
        count_queries(counts, queries, text.values, *spans, selection.weights, general.end)
        totals = (spans[1] - spans[0]).astype(np.float32) @ selection.weights
        if self.model.options.form == "paper":
            return components | {"articles": frequencies(queries.nodes, counts, totals, 2)}
        background, ratios = self.model.background, self._ratios
        means = expectations(
            general.trie, background.excess, ratios, scores.nodes, scores.histories
        )
        context = [describe(general, scores), background.word_features.take(last, axis=0)]
        closeness = np.broadcast_to(selection.closeness, (len(prob), len(selection.closeness)))
        segments = self.history.values, self.history.offsets
        return components | {
            "context": Components(prob[:, :0], np.hstack(context)),
            "articles": frequencies(queries.nodes, counts, totals, ORDER),
            "topic": Components(
                prob * (ratios.take(word) / means)[:, None], np.c_[np.log(means), closeness]
            ),
            "cache": cached(queries, left_out, *segments, self._topicality, general.end),
        }

    @cached_property
    def _ratios(self) -> Floats:
        assert self.selection is not None
        text, frequency = self.model.text, self.model.background.frequency
        spans = text.offsets[self.selection.topic], text.offsets[self.selection.topic + 1]
        counts = count_words(text.values, *spans, self.selection.topic_weights, len(frequency))
        return topic_ratios(counts, frequency)

    @cached_property
    def _topicality(self) -> Floats:
        added = np.ones(len(self.lexicon.added), np.float32)
        return np.concatenate([self.model.background.topicality, added])

    def _with_names(self, trigrams: Ints, probs: Floats) -> Floats:
        """Give the names their expected share of the words, more where rare words tend to come."""
        if not self.names:
            return probs
        ids = np.array(sorted(self.names))
        presence = np.array([self.names[each] for each in ids.tolist()])
        rate = _MENTIONS * presence.sum() / max(len(self.history.values), _SHORTEST_DOCUMENT)
        last = self.lexicon.in_general(trigrams[:, 1])
        odds = rate * np.exp(self.model.background.word_features[last, NAME_ODDS])
        weight = np.minimum(odds / (1 + odds), _MOST_NAME_MASS)
        at = np.minimum(np.searchsorted(ids, trigrams[:, 2]), len(ids) - 1)
        own = np.where(ids[at] == trigrams[:, 2], presence[at] / presence.sum(), 0)
        return (1 - weight) * probs + weight * own
