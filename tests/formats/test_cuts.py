"""lhotse's own cuts, in a manifest and in a batch."""

from dataclasses import astuple

import numpy as np
import pytest
from lhotse import CutSet, MonoCut, MultiCut, Recording, SupervisionSegment
from lhotse.audio import AudioSource
from lhotse.supervision import AlignmentItem

from onoma.first_pass.cut_spans import spans_of
from onoma_kws.formats.manifests import read_supervisions


def cut(id, recording, start, *channels, kind=MonoCut, channel=0):
    """Two seconds of a recording, with a supervision of one second on each of `channels`."""
    source = Recording(recording, [AudioSource("file", [0, 1], "x.wav")], 100, 2000, 20.0)
    held = [
        SupervisionSegment(f"{id}{n}", recording, n, 1, each, "hi").with_alignment(
            "word", [AlignmentItem("hi", start + n, 0.5)]
        )
        for n, each in enumerate(channels)
    ]
    return kind(id, start, 2.0, channel, supervisions=held, recording=source)


SPEECH = cut("a", "talk", 7.0, 1, channel=1)
NOISE, OTHER = cut("n", "noise", 3.0), cut("b", "call", 5.0, 0)
CASES = {
    "padded": (SPEECH.pad(3, direction="left").with_id("m"), [("m", "talk", 6, 9, "2")]),
    "padded at 0": (
        cut("a", "talk", 0.0, 0).pad(3, direction="left").with_id("m"),
        [("m", "talk", 0, 2, "1")],
    ),
    "with noise": (SPEECH.mix(NOISE, snr=10).with_id("m"), [("m", "talk", 7, 9, "2")]),
    "two speakers": (
        SPEECH.append(OTHER).with_id("m"),
        [("a0", "m", 0, 1, "1"), ("b0", "m", 2, 3, "1")],
    ),
    "one side": (
        cut("m", "call", 4.0, 1, kind=MultiCut, channel=[0, 1]),
        [("m", "call", 4, 6, "2")],
    ),
    "both sides": (
        cut("m", "call", 4.0, [1], 0, kind=MultiCut, channel=[0, 1]),
        [("m0", "call", 4, 5, "2"), ("m1", "call", 5, 6, "1")],
    ),
}


def through_a_file(cut, directory):
    CutSet([cut]).to_file(directory / "cuts.jsonl.gz")
    return list(read_supervisions(directory / "cuts.jsonl.gz"))


@pytest.mark.parametrize(("cut", "expected"), CASES.values(), ids=CASES)
def test_a_manifest_and_a_batch_place_a_cut_alike(tmp_path, cut, expected):
    assert [astuple(each.segment) for each in through_a_file(cut, tmp_path)] == expected
    rows = np.array([[0, round(each.start * 10), 10] for each in cut.supervisions])
    spans = spans_of([cut], rows if len(rows) > 1 else None, 0.1)
    assert [astuple(each.segment) for each in spans] == expected


def test_word_times_follow_their_cut_into_a_mix(tmp_path):
    for case, starts in (("two speakers", [0, 2]), ("padded", [7])):
        assert [each.words[0].start for each in through_a_file(CASES[case][0], tmp_path)] == starts
