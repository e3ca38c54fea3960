"""The language model of one document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from onoma.focusing.background import NAME_ODDS, ORDER, expectations
from onoma.focusing.components import Components, joined, of_articles, of_cache, topic_ratios
from onoma.focusing.document_map import MapPosition
from onoma.focusing.lexicon import DocumentWords
from onoma.focusing.lookup import describe, look_up
from onoma.focusing.queries import NONE, index_queries
from onoma.focusing.selection import FocusArticles
from onoma.focusing.tables import FocusingTables
from onoma.focusing.text import count_words
from onoma_kws.runtime.arrays import Floats, Ints, Ragged, best_of, offsets_of
from onoma_kws.runtime.kernels import kernel

WHOLE_CACHE = -1  # in place of a segment's index, for text that is not among the segments
_MENTIONS = 2  # of a name, in a document that has it
_SHORTEST_DOCUMENT = 100
_MOST_NAME_MASS = 0.5
_BATCH_QUERIES = 50_000

Hypotheses = tuple[int, Ragged, Sequence[str]]


@dataclass(frozen=True, eq=False)
class Focused:
    model: FocusingTables
    lexicon: DocumentWords
    history: Ragged  # the segments' word ids, each followed by the sentence end
    recognised: int  # how many of the first segments are a recogniser's
    names: Mapping[int, float]  # by word id, the probability of being in the document
    place: MapPosition | None  # None for the general model
    selection: FocusArticles | None

    @property
    def units(self) -> list[int]:
        """The best units, best first, as `row * columns + column`."""
        if self.place is None:
            return []
        return best_of(self.place.similarity.ravel(), self.model.options.best_units).tolist()

    @property
    def order(self) -> int:
        """The length of the longest n-grams that it looks at."""
        return ORDER if self.selection is None else max(ORDER, self.model.article_orders[-1])

    def score(self, segment_index: int, hypotheses: Ragged, words: Sequence[str]) -> Floats:
        """Score the hypotheses of one segment.

        Args:
            segment_index: its place in the first pass, or -1 for other text. The cache leaves the
                segment out, so a hypothesis gains nothing by being the first pass's.
            hypotheses: rows of indexes into `words`, as `as_ids` gives.
            words: in lower case. One may be a phrase.

        Returns:
            The natural log probability of each hypothesis and its sentence end.
        """
        return self.score_all([(segment_index, hypotheses, words)])[0]

    def score_all(self, lists: Sequence[Hypotheses]) -> list[Floats]:
        """Score many segments in one scan of the articles.

        Args:
            lists: the arguments of `score` for each segment.

        Returns:
            The result of `score` for each.
        """
        if not lists:
            return []
        segments = [segment for segment, _, _ in lists]
        if not WHOLE_CACHE <= min(segments) <= max(segments) < len(self.history):
            raise IndexError("no such segment")
        asked, starts = self.lexicon.ngrams([each[1:] for each in lists], self.order)
        log_probs = self.log_probs(asked.ngrams, np.repeat(segments, np.diff(asked.first_query)))
        scores = np.empty(len(starts))
        _sum_sentences(log_probs, asked.of_token, starts, scores)
        ends = offsets_of([len(rows) for _, rows, _ in lists]).tolist()
        return [scores[first:stop] for first, stop in pairwise(ends)]

    def log_probs(self, ngrams: Ints, left_out: Ints) -> Floats:
        """The natural log probability of the last id in each row, after the ids before it.

        Args:
            ngrams: [query, `order` at most]. The sentence end also stands for its start, and
                `NONE` for the words before that.
            left_out: [query] the segment that the cache leaves out, or `WHOLE_CACHE`.
        """
        probs = np.empty(len(ngrams), np.float32)
        for first in range(0, len(ngrams), _BATCH_QUERIES):
            batch = slice(first, first + _BATCH_QUERIES)
            components = self.components(ngrams[batch], left_out[batch])
            if self.selection is None:
                probs[batch] = components["general"].probs[0]
            else:
                probs[batch] = self.model.gate.mix(joined(list(components.values())))
        return np.log(np.maximum(self._with_names(ngrams, probs), np.float32(1e-37)))

    def components(self, ngrams: Ints, left_out: Ints) -> dict[str, Components]:
        """What the gate mixes, for the arguments of `log_probs`; the general model comes first."""
        model, general, selection = self.model, self.model.general, self.selection
        if ngrams.shape[1] < self.order:
            ngrams = np.pad(
                ngrams, ((0, 0), (self.order - ngrams.shape[1], 0)), constant_values=NONE
            )
        queries = index_queries(ngrams, len(self.lexicon))
        ids = self.lexicon.in_general(queries.word)
        scores, word = look_up(general, queries, ids), ids.take(queries.events[:, 0])
        share = np.ones(len(word), np.float32)
        share[word == general.unknown] = 1 / (1 + len(self.lexicon.added))
        prob = (scores.probs * share)[None]
        components = {"general": Components(prob, prob[:0])}
        if selection is None:
            return components
        chosen = selection.articles, selection.weights, model.article_orders
        articles = of_articles(queries, model.text, *chosen, general.end)
        if model.options.form == "paper":
            return components | {"articles": articles}
        means = expectations(general, self._ratios, scores.nodes, scores.histories)
        last = model.background.word_features.take(ids.take(queries.contexts[:, 1]), axis=0)
        closeness = np.broadcast_to(
            selection.closeness[:, None], (len(selection.closeness), len(word))
        )
        components |= {
            "context": Components(prob[:0], np.concatenate([describe(general, scores), last.T])),
            "articles": articles,
            "topic": Components(
                prob * (self._ratios.take(word) / means),
                np.concatenate([np.log(means)[None], closeness]),
            ),
        }
        if model.options.form == "map":
            return components
        components["cache"] = of_cache(
            queries, left_out, self.history, self.recognised, self._topicality, general.end
        )
        if model.classes is not None:
            by_class = model.classes.probs(queries, ids, self._topic, self._class_totals)
            components["classes"] = Components((by_class * share)[None], prob[:0])
        return components

    @cached_property
    def _topic(self) -> Floats:
        """[word]: its weighted count in the topic's articles."""
        assert self.selection is not None
        chosen = self.selection.topic, self.selection.topic_weights
        return count_words(self.model.text, *chosen, len(self.model.general.words))

    @cached_property
    def _ratios(self) -> Floats:
        return topic_ratios(self._topic, self.model.background.frequency)

    @cached_property
    def _class_totals(self) -> Floats:
        assert self.model.classes is not None
        return self.model.classes.totals(self._topic)

    @cached_property
    def _topicality(self) -> Floats:
        added = np.ones(len(self.lexicon.added), np.float32)
        return np.concatenate([self.model.background.topicality, added])

    def _with_names(self, ngrams: Ints, probs: Floats) -> Floats:
        """Give the names their expected share of the words, more where rare words tend to come."""
        if not self.names:
            return probs
        ids = np.array(sorted(self.names))
        presence = np.array([self.names[each] for each in ids.tolist()])
        rate = _MENTIONS * presence.sum() / max(len(self.history.values), _SHORTEST_DOCUMENT)
        last = self.lexicon.in_general(ngrams[:, -2])
        odds = rate * np.exp(self.model.background.word_features[last, NAME_ODDS])
        weight = np.minimum(odds / (1 + odds), _MOST_NAME_MASS)
        at = np.minimum(np.searchsorted(ids, ngrams[:, -1]), len(ids) - 1)
        own = np.where(ids[at] == ngrams[:, -1], presence[at] / presence.sum(), 0)
        return ((1 - weight) * probs + weight * own).astype(np.float32)


@kernel
def _sum_sentences(log_probs: Floats, of_token: Ints, starts: Ints, scores: Floats) -> None:
    stop = np.uint64(len(of_token))
    for row in range(len(starts) - 1, -1, -1):
        start, total = np.uint64(starts[row]), 0.0
        for token in range(start, stop):
            total += log_probs[np.uint32(of_token[token])]
        scores[row], stop = total, start
