from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from topical_corpus import COMMON, article, topic_words

from onoma.focusing.components import ABSENT
from onoma.focusing.examples import predict
from onoma.focusing.export import approximate
from onoma.focusing.focused import WHOLE_CACHE
from onoma.focusing.lexicon import as_ids
from onoma.focusing.queries import NONE
from onoma.focusing.selection import select_evenly
from onoma.focusing.text import count_words, decode_text, encode_text
from onoma_kws.ngram import read_arpa, write_arpa
from onoma_kws.runtime.arrays import Ragged

words = st.sampled_from([*COMMON, *topic_words(0)[:4], *topic_words(1)[:2], "new", "<unk>"])
sentences = st.lists(st.lists(words, max_size=6), max_size=5)
names = st.dictionaries(st.sampled_from(["wbaq", "new", "macky sall"]), st.floats(0, 1))


def total(focused, rows, segment=WHOLE_CACHE):
    return focused.score(segment, *as_ids(rows)).sum()


@pytest.mark.parametrize("form", ["extended", "map", "paper"])
@given(sentences, names, st.booleans(), st.lists(words, max_size=4), st.integers(-1, 4))
def test_sums_to_one(models, form, segments, names, general_only, history, segment):
    focused = models[form].focus(segments, names, general_only, recognised=2)
    context = [*[NONE] * 4, models[form].general.end, *focused.lexicon.ids(history)][
        1 - focused.order :
    ]
    ngrams = np.array([[*context, word] for word in range(len(focused.lexicon))], np.int32)
    left_out = np.full(len(ngrams), min(segment, len(segments) - 1))
    assert np.exp(focused.log_probs(ngrams, left_out)).sum() == pytest.approx(1, abs=6e-4)


@given(sentences)
def test_general_only_is_the_general_trigram(model, rows):
    expected = model.general.totals(Ragged.from_rows(map(model.general.ids, rows)))
    scores = model.focus(article(0, 900), general_only=True).score(0, *as_ids(rows))
    assert scores == pytest.approx(expected, abs=1e-4)


@given(sentences, sentences)
def test_lists_score_the_same_together_and_row_by_row(model, first, second):
    focused = model.focus(article(0, 900), {"new": 0.5})
    together = focused.score_all([(0, *as_ids(first)), (3, *as_ids(second))])
    assert together[0] == pytest.approx([total(focused, [row], 0) for row in first], abs=1e-3)
    assert together[1] == pytest.approx([total(focused, [row], 3) for row in second], abs=1e-3)


@pytest.mark.parametrize("form", ["extended", "map", "paper"])
def test_the_right_topic_helps_and_the_wrong_one_does_not(models, form):
    text, model = article(2, 901), models[form]
    general = total(model.focus(text[:4], general_only=True), text[4:])
    assert total(model.focus(text[:4]), text[4:]) > general
    assert total(model.focus(article(1, 901)), text[4:]) < general


def test_cache_worked_by_hand(model):
    focused = model.focus([["the", "wbaq", "of"], ["the", "wbeq"], ["a"]])
    asked, _ = focused.lexicon.ngrams([as_ids([["the", "wbaq", "a"]])], 3)
    whole, less = (
        focused.components(asked.ngrams, np.full(4, segment))["cache"].probs[:3].T
        for segment in (WHOLE_CACHE, 0)
    )
    absent = -1
    assert whole.ravel() == pytest.approx(
        [2 / 9, 2 / 3, absent, 1 / 9, 1 / 2, 1 / 2, 1 / 9, 0, 0, 3 / 9, 1, absent]
    )
    assert less.ravel() == pytest.approx(
        [1 / 5, 1 / 2, absent, 0, 0, 0, 1 / 5, absent, absent, 2 / 5, 1, absent]
    )


def test_a_recogniser_repeats_its_words_and_a_script_its_phrases_too(model):
    focused = model.focus([["the", "zork"], ["the", "grue"]], recognised=1)
    probs = predict(focused, [["the", "zork"], ["the", "grue"]])["cache"].probs
    assert probs[:3, [1, 4]].T.ravel() == pytest.approx([1 / 6, 0, 0, 1 / 6, 1, 1])


def test_a_segment_gains_nothing_from_its_own_words(model):
    others, rivals = article(0, 902), as_ids([["the", "zork"], ["the", "grue"]])
    focused = model.focus([["the", "zork"], *others])
    own, other = focused.score(0, *rivals), focused.score(1, *rivals)
    assert own[0] == pytest.approx(own[1], abs=1e-4)
    assert other[0] > other[1] + 1


def test_a_units_bigrams_are_those_of_its_articles(models):
    chosen = [article(0, 0), article(1, 1)]
    focused = replace(models["paper"].focus([]), selection=select_evenly(np.arange(2)))
    rows = [row for each in chosen for row in each]
    pairs = [(a, b) for row in rows for a, b in zip(["<s>", *row], [*row, "</s>"], strict=True)]
    expected = [
        pairs.count((a, b)) / sum(first == a for first, _ in pairs) for a, b in pairs[: 2 * 9]
    ]
    assert predict(focused, rows[:2])["articles"].probs[1] == pytest.approx(expected)


@given(sentences)
def test_the_articles_ngrams_are_counted_as_by_a_counter(model, rows):
    chosen, rows = [article(0, 0), article(1, 1)], [*rows, article(1, 1)[0]]
    selection = select_evenly(np.arange(2))
    found = predict(replace(model.focus([]), selection=selection), rows)["articles"].probs

    def ngrams(sentences, order):
        for row in (["<s>", *row, "</s>"] for row in sentences):
            yield from (tuple(row[max(end - order, 0) : end]) for end in range(2, len(row) + 1))

    for order, probs in zip(model.article_orders, found, strict=True):
        seen = [each for each in ngrams([*chosen[0], *chosen[1]], order) if len(each) == order]
        events, contexts = Counter(seen), Counter(each[:-1] for each in seen)
        expected = [
            events[each] / contexts[each[:-1]] if contexts[each[:-1]] else ABSENT
            for each in ngrams(rows, order)
        ]
        assert probs == pytest.approx(expected)


@given(st.lists(st.lists(st.sampled_from([0, 61_439, 61_440, 65_535, 65_536, 2**20]), max_size=4)))
def test_high_ids_take_two_units_and_come_back(rows):
    text, ids = encode_text(Ragged.from_rows(rows)), [word for row in rows for word in row]
    assert text.values.nbytes == sum(2 if word < 61_440 else 4 for word in ids)
    assert [decode_text(text)[row].tolist() for row in range(len(rows))] == rows
    counts = count_words(text, np.arange(len(rows)), np.ones(len(rows), np.float32), 2**20 + 1)
    assert {word: counts[word] for word in ids} == Counter(ids)


def test_a_name_gets_more_the_surer_it_is(model):
    text, row = article(0, 903), [["the", "macky", "sall"]]
    scores = [total(model.focus(text, {"macky sall": p}), row) for p in (0, 0.1, 0.9)]
    assert scores[0] + 2 < scores[1] < scores[2] - 2
    focused = model.focus(text, {"macky sall": 0.9})
    assert total(focused, [["the", "macky sall"]]) == pytest.approx(scores[2])


def test_bad_indexes_are_refused(model):
    focused = model.focus([["the"]])
    with pytest.raises(IndexError):
        focused.score(1, *as_ids([["the"]]))
    with pytest.raises(IndexError):
        focused.score(0, Ragged.from_rows([[1]]), ["the"])


@pytest.mark.parametrize("form", ["extended", "map", "paper"])
def test_arpa_has_our_scores_sums_to_one_and_loads_in_kenlm(models, form, tmp_path):
    text = [*article(3, 904), ["the", "macky", "sall"]]
    focused = models[form].focus(text, {"macky sall": 0.8})
    write_arpa(approximate(focused, 200), tmp_path / "lm.arpa")
    asked, starts = focused.lexicon.ngrams([as_ids(text)], 3)
    log_probs = focused.log_probs(asked.ngrams, np.full(len(asked.ngrams), WHOLE_CACHE))
    written, ours = (
        read_arpa(tmp_path / "lm.arpa"),
        np.add.reduceat(log_probs[asked.of_token], starts),
    )
    assert written.totals(Ragged.from_rows(map(written.ids, text))) == pytest.approx(ours, abs=1e-3)
    for history in ([], text[0][:1], text[0][:3], ["of", "of"]):
        rows = Ragged.from_rows(written.ids([*history, word]) for word in written.words)
        after = written.log_probs(rows)[len(history) :: len(history) + 2]
        assert np.exp(after).sum() == pytest.approx(1, abs=1e-3)
    peer = pytest.importorskip("kenlm").Model(str(tmp_path / "lm.arpa"))
    assert [peer.score(" ".join(row)) * np.log(10) for row in text] == pytest.approx(ours, abs=1e-3)
