import pytest

from onoma_kws.errors import InputError
from onoma_kws.keywords import nist
from onoma_kws.keywords.evaluation import evaluate
from onoma_kws.keywords.occurrences import WHOLE_WORDS, TimedReference
from onoma_kws.keywords.record import (
    Detection,
    Excerpt,
    Keyword,
    KeywordList,
    KeywordResult,
    Lexeme,
)
from onoma_kws.keywords.thresholds import keyword_threshold, normalise
from onoma_kws.keywords.trials import pair_all, scored_seconds
from onoma_kws.keywords.twv import BETA, summarise

HOUR = [Excerpt("r", "1", 0, 3600)]


def said(start, word, **more):
    return Lexeme("r", "1", start, start + 0.4, word, **more)


def found(middle, score, accepted=True):
    return Detection("r", "1", middle - 0.1, middle + 0.1, score, accepted)


def trials(text, lexemes, detections):
    reference = TimedReference(lexemes, WHOLE_WORDS, ignore_case=True)
    return list(pair_all([Keyword("k", text)], [KeywordResult("k", detections)], reference, HOUR))


def test_values_worked_by_hand():
    detections = [
        found(10.2, 0.9),
        found(500, 0.6),
        found(20.2, 0.3, False),
        found(600, 0.1, False),
    ]
    summary = summarise(trials("a", [said(10, "a"), said(20, "A")], detections), 3600)
    assert summary["atwv"] == pytest.approx(0.5 - BETA / 3598)
    assert (summary["mtwv"], summary["mtwv_threshold"]) == pytest.approx((1 - BETA / 3598, 0.3))


def test_an_occurrence_takes_its_best_detection_within_half_a_second():
    detections = [found(10.2, 0.3), found(10.9, 0.6), found(10.91, 0.9)]
    assert trials("a", [said(10, "a")], detections)[0].correct.tolist() == [False, True, False]


def test_pairing_is_not_greedy():
    # The best detection overlaps the first word, but only it can reach the second.
    detections = [found(10.3, 0.9), found(9.6, 0.2)]
    assert trials("a", [said(10, "a"), said(10.7, "a")], detections)[0].correct.all()


@pytest.mark.parametrize(
    ("rest", "targets"),
    [
        ([said(1.9, "b")], 1),
        ([said(1.91, "b")], 0),
        ([said(1.5, "uh", kind="fp"), said(2.2, "b")], 1),
        ([said(1.4, "c"), said(1.8, "b")], 0),
        ([said(1.4, "b", speaker="other")], 0),
    ],
)
def test_what_breaks_a_phrase(rest, targets):
    assert trials("a b", [said(1, "a"), *rest], [])[0].targets == targets


def test_channels_count_once_and_split_calls_half():
    both = [Excerpt("call", channel, 0, 100, "cts") for channel in "12"]
    assert scored_seconds([*both, Excerpt("side", "1", 10, 50, "splitcts")]) == 120


def test_the_duration_of_one_of_nists_evaluations(shared_data):
    excerpts = nist.read_ecf(shared_data / "formats/nist-kws/test2.ecf.xml")
    assert scored_seconds(excerpts) == pytest.approx(28575.908)  # TotDur in res_test1.txt


def test_at_a_keywords_threshold_a_detection_neither_gains_nor_loses():
    threshold = keyword_threshold(4, 3600)
    assert threshold / 4 == pytest.approx((1 - threshold) * BETA / (3600 - 4))


def test_normalising_takes_that_threshold_to_one_half():
    threshold = keyword_threshold(1, 3600)
    result = KeywordResult("k", [found(1, 1 - threshold), found(2, threshold)])
    assert normalise(result, 3600).detections[1].score == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (KeywordResult("other", []), "the keyword other is not in"),
        (
            KeywordResult("k", [found(1, 1)._replace(recording="r.wav")]),
            "the first is r.wav, channel 1",
        ),
    ],
)
def test_files_of_different_evaluations_are_refused(tmp_path, result, message):
    paths = [tmp_path / name for name in ("ecf", "rttm", "kwlist", "kwslist")]
    nist.write_ecf(paths[0], HOUR)
    nist.write_rttm(paths[1], [said(1, "a")])
    nist.write_kwlist(paths[2], KeywordList([Keyword("k", "a")]))
    nist.write_kwslist(paths[3], [result])
    with pytest.raises(InputError, match=message):
        evaluate(*paths)
