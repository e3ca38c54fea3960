from collections import Counter
from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recipes.news.ranking.measures import measure_lists
from topical_corpus import article

from onoma.ranking.embedding.phases import ranks_of
from onoma.ranking.windows import story_windows
from onoma_kws.runtime.arrays import best_of


def test_a_bulletin_is_cut_between_its_stories():
    stories = [article(topic, 0, sentences) for topic, sentences in enumerate((150, 90, 120))]
    segments = list(map(Counter, chain.from_iterable(stories)))
    assert story_windows(segments) == [range(150), range(150, 240), range(240, 360)]
    assert story_windows(segments[:150]) == [range(150)]


@given(st.lists(st.dictionaries(st.sampled_from("abcdef"), st.floats(0, 30))))
def test_windows_cover_every_segment_once(segments):
    windows = story_windows(segments, max_words=50, min_words=5)
    assert all(windows) and list(chain(*windows)) == list(range(len(segments)))


def test_map_and_recall_by_hand():
    scores = measure_lists([["a", "x", "b"], ["y", "c"]], [{"a", "b", "lost"}, {"c"}])
    assert scores["by_document"] == pytest.approx([(1 + 2 / 3) / 3, 1 / 2])
    assert scores["map"][:2] == pytest.approx([1 / 6, (1 / 3 + 1 / 2) / 2])
    assert scores["recall"][:3] == [1 / 4, 2 / 4, 3 / 4]


def test_ties():
    scores = np.array([1.0, 3.0, 3.0, 0.0, 2.0])
    assert ranks_of(scores, np.array([0, 1])).tolist() == [2, 4]
    assert best_of(scores, 3).tolist() == [1, 2, 4]
    assert best_of(scores, 9, scores != 3).tolist() == [4, 0, 3]


@given(st.lists(st.integers(0, 20), max_size=200), st.integers(0, 12))
def test_best_words_are_the_head_of_a_stable_sort(scores, count):
    expected = sorted(range(len(scores)), key=lambda index: -scores[index])[:count]
    assert best_of(np.array(scores, float), count).tolist() == expected
