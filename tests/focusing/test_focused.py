from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from topical_corpus import COMMON, article, topic_words

from onoma.focusing.examples import predict
from onoma.focusing.export import approximate
from onoma.focusing.focused import WHOLE_CACHE
from onoma.focusing.lexicon import as_ids
from onoma.focusing.queries import NONE
from onoma.focusing.selection import select_evenly
from onoma_kws.arrays import Ragged
from onoma_kws.ngram import read_arpa, write_arpa

words = st.sampled_from([*COMMON, *topic_words(0)[:4], *topic_words(1)[:2], "new", "<unk>"])
sentences = st.lists(st.lists(words, max_size=6), max_size=5)
names = st.dictionaries(st.sampled_from(["wbaq", "new", "macky sall"]), st.floats(0, 1))


def total(focused, rows, segment=WHOLE_CACHE):
    return focused.score(segment, *as_ids(rows)).sum()


@pytest.mark.parametrize("form", ["extended", "paper"])
@given(sentences, names, st.booleans(), st.lists(words, max_size=2), st.integers(-1, 4))
def test_sums_to_one(models, form, segments, names, general_only, history, segment):
    focused = models[form].focus(segments, names, general_only)
    context = [NONE, models[form].general.end, *focused.lexicon.ids(history)][-2:]
    trigrams = np.array([[*context, word] for word in range(len(focused.lexicon))], np.int32)
    left_out = np.full(len(trigrams), min(segment, len(segments) - 1))
    assert np.exp(focused.log_probs(trigrams, left_out)).sum() == pytest.approx(1, abs=1e-5)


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


@pytest.mark.parametrize("form", ["extended", "paper"])
def test_the_right_topic_helps_and_the_wrong_one_does_not(models, form):
    text, model = article(2, 901), models[form]
    general = total(model.focus(text[:4], general_only=True), text[4:])
    assert total(model.focus(text[:4]), text[4:]) > general
    assert total(model.focus(article(1, 901)), text[4:]) < general


def test_cache_worked_by_hand(model):
    focused = model.focus([["the", "wbaq", "of"], ["the", "wbeq"], ["a"]])
    trigrams, of_token, _ = focused.lexicon.trigrams(*as_ids([["the", "wbaq", "a"]]))
    whole, less = (
        focused.components(trigrams[of_token], np.full(4, segment))["cache"].probs[:, :3]
        for segment in (WHOLE_CACHE, 0)
    )
    absent = -1
    assert whole.ravel() == pytest.approx(
        [2 / 9, 2 / 3, absent, 1 / 9, 1 / 2, 1 / 2, 1 / 9, 0, 0, 3 / 9, 1, absent]
    )
    assert less.ravel() == pytest.approx(
        [1 / 5, 1 / 2, absent, 0, 0, 0, 1 / 5, absent, absent, 2 / 5, 1, absent]
    )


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
    assert predict(focused, rows[:2])["articles"].probs[:, 1] == pytest.approx(expected)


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


@pytest.mark.parametrize("form", ["extended", "paper"])
def test_arpa_has_our_scores_sums_to_one_and_loads_in_kenlm(models, form, tmp_path):
    text = [*article(3, 904), ["the", "macky", "sall"]]
    focused = models[form].focus(text, {"macky sall": 0.8})
    write_arpa(approximate(focused, 200), tmp_path / "lm.arpa")
    written, ours = read_arpa(tmp_path / "lm.arpa"), focused.score(WHOLE_CACHE, *as_ids(text))
    assert written.totals(Ragged.from_rows(map(written.ids, text))) == pytest.approx(ours, abs=1e-3)
    for history in ([], text[0][:1], text[0][:3], ["of", "of"]):
        rows = Ragged.from_rows(written.ids([*history, word]) for word in written.words)
        after = written.log_probs(rows)[len(history) :: len(history) + 2]
        assert np.exp(after).sum() == pytest.approx(1, abs=1e-3)
    peer = pytest.importorskip("kenlm").Model(str(tmp_path / "lm.arpa"))
    assert [peer.score(" ".join(row)) * np.log(10) for row in text] == pytest.approx(ours, abs=1e-3)
