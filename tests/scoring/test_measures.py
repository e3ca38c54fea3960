import numpy as np
import pytest

from onoma.scoring.calibration import calibration_error, reliability
from onoma.scoring.judging import Counts, Reference, judge
from onoma.scoring.measures import compare, summarise, totals
from onoma.scoring.words import KnownWords

KNOWN = KnownWords(["MET", "in", "the", "city", "of", "a", "lee", "nineteen"])
SAID = Reference("d", ["erdogan's", "met", "zhao", "in", "the", "city", "of", "wuhan"], [0, 2, 7])


def test_counts_worked_by_hand():
    heard = ["Erdoğan", "met", "Jow", "in", "<unk>", "city,", "of", "Wuhan", "Hubei-a"]
    judged = judge(SAID, heard, KNOWN)
    # The lost possessive is a word error but no miss; Jow and Hubei are false alarms.
    assert judged.counts == Counts(8, 2, 1, 2, 3, names=3, hits=2, false_alarms=2, others_missed=1)
    assert judged.right_as_written(len(heard)).tolist() == [1, 1, 0, 1, 0, 1, 1, 1, 0]
    figures = totals([judged.counts])
    assert (figures["wer"], figures["name_wer"], figures["other_wer"]) == (5 / 8, 3 / 3, 2 / 5)
    assert (figures["precision"], figures["recall"], figures["f1"]) == (2 / 4, 2 / 3, 4 / 7)


def test_a_right_unknown_word_that_is_no_name_counts_for_nothing():
    counts = judge(Reference("d", ["the", "coronavirus"], []), ["the", "coronavirus"], KNOWN).counts
    assert (counts.hits, counts.false_alarms) == (0, 0)


def test_an_empty_transcript_is_wholly_deleted():
    assert totals([judge(SAID, [], KNOWN).counts])["wer"] == 1


def with_errors(errors):
    return [Counts(100, each, 0, 0, 0, 0, 0, 0, each) for each in errors]


def test_the_interval_is_that_of_a_mean():
    errors = [5, 15] * 200
    low, high = summarise(with_errors(errors))["wer_95"]
    half_width = 1.96 * 0.05 / 20
    assert (low, high) == pytest.approx((0.1 - half_width, 0.1 + half_width), abs=7e-4)


def test_pairing_finds_a_small_steady_gain_that_the_intervals_hide():
    errors = np.arange(1, 60, 2)
    system, baseline = with_errors(errors - 1), with_errors(errors)
    assert summarise(system)["wer_95"][1] > summarise(baseline)["wer"]
    change = compare(system, baseline)["wer"]
    assert change["change_95"] == pytest.approx([-0.01, -0.01])
    assert change["p"] < 0.01


def test_gains_and_losses_that_cancel_are_no_evidence():
    assert compare(with_errors([4, 6] * 10), with_errors([5] * 20))["wer"]["p"] > 0.9


def test_one_document_has_no_interval():
    assert summarise(with_errors([3]))["wer_95"] is None
    assert compare(with_errors([3]), with_errors([9]))["wer"]["p"] is None


def test_calibration_worked_by_hand():
    bins = reliability(np.array([0.3, 0.3, 0.9, 1.0, 0.95]), np.array([0, 0, 1, 1, 0], bool))
    assert [(each.low, each.count) for each in bins] == [(0.3, 2), (0.9, 3)]
    assert calibration_error(bins) == pytest.approx((2 * 0.3 + 3 * (0.95 - 2 / 3)) / 5)
    assert calibration_error([]) is None


def test_two_documents_prove_nothing():
    better, worse = (Counts(100, errors, 0, 0, 0, 0, 0, 0, errors) for errors in (1, 9))
    assert compare([better] * 2, [worse] * 2)["wer"]["p"] == 0.5
