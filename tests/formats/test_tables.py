import json
import math

import pytest

from onoma_kws.errors import InputError
from onoma_kws.formats.ctm import ctm_lines, read_ctm
from onoma_kws.formats.manifests import read_supervisions
from onoma_kws.formats.segments import read_documents, read_segments, write_segments
from onoma_kws.formats.stm import Turn, read_stm
from onoma_kws.formats.symbols import read_symbols, read_vocabulary
from onoma_kws.lattice.word_lattice import TimedWord
from onoma_kws.speech.layout import read_layout
from onoma_kws.utterance import Segment


@pytest.fixture(params=["plain", "windows"])
def file(request, tmp_path):
    def write(text, name="file"):
        if request.param == "windows":
            text = "\ufeff" + text.replace(" ", "\t").replace("\n", " \r\n") + "\r\n"
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def test_symbols_with_a_gap(file):
    assert read_symbols(file("é 3\n<eps> 0\n7 1\n")) == ["<eps>", "7", "", "é"]


def test_a_vocabulary_from_a_lexicon(file):
    assert read_vocabulary(file("<unk> spn\nread R IY D\nread(2) R EH D\nB\n")) == ["read", "B"]


def test_segments_round_trip(file, tmp_path):
    segments = read_segments(file("a r 0 1.5\nb r 2 -1 B\n"))
    assert segments == [Segment("a", "r", 0, 1.5), Segment("b", "r", 2, math.inf, "B")]
    write_segments(tmp_path / "again", segments)
    assert read_segments(tmp_path / "again") == segments


def test_ctm_is_sorted_and_takes_the_first_alternative(file):
    text = ";; comment\nr A 2 1 late 1.001\nr A * * <ALT_BEGIN>\nr A 1 0.5 it NA lex who\n"
    text += "r A * * <ALT>\nr A 1 0.5 at\nr A * * <ALT_END>\nr B 0 1 other -3.2\n"
    assert read_ctm(file(text)) == {
        ("r", "A"): [TimedWord("it", 1, 1.5), TimedWord("late", 2, 3, 1.0)],
        ("r", "B"): [TimedWord("other", 0, 1)],
    }


def test_a_phrase_is_written_a_word_a_line():
    lines = ctm_lines(("r", "1"), [TimedWord("New York", 1, 2, 0.5)])
    expected = "r 1 1.000 0.500 New 0.500\nr 1 1.500 0.500 York 0.500\n"
    assert "".join(lines) == expected


def test_stm(file):
    first, second = read_stm(
        file(";; x\nr A ann 0 2 <O,F> { a / b }\nr A ann 2 3 ignore_time_segment_in_scoring\n")
    )
    assert first == Turn("r", "A", "ann", 0, 2, ("{", "a", "/", "b", "}"))
    assert second.is_ignored and not first.is_ignored


def test_a_kaldi_data_directory(file, tmp_path):
    file("u1 ann\n", "utt2spk")
    assert read_layout(tmp_path).segments == [Segment("u1", "u1", 0, math.inf)]
    file("u1 2.5\n", "utt2dur")
    assert read_layout(tmp_path).segments == [Segment("u1", "u1", 0, 2.5)]
    file("u1 sw1-B 1 2\n", "segments")
    file("sw1-B sw1 B\n", "reco2file_and_channel")
    assert read_layout(tmp_path).segments == [Segment("u1", "sw1", 1, 2, "B")]
    assert read_layout(tmp_path).speakers == {"u1": "ann"}


def test_a_cut_gives_its_id_and_span_to_its_only_supervision(tmp_path):
    held = {"id": "s", "recording_id": "r", "start": 0.5, "duration": 1, "channel": 1}
    cuts = [
        {"id": "c1", "start": 10, "duration": 2, "supervisions": [held]},
        {"id": "c2", "start": 20, "duration": 5, "supervisions": [held, held | {"id": "t"}]},
    ]
    (tmp_path / "cuts.json").write_text(json.dumps(cuts, indent=2))
    assert [each.segment for each in read_supervisions(tmp_path / "cuts.json")] == [
        Segment("c1", "r", 10, 12, "2"),
        Segment("s", "r", 20.5, 21.5, "2"),
        Segment("t", "r", 20.5, 21.5, "2"),
    ]


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_symbols, "a 1\nb 1\n", ":2: id 1 is both 'a' and 'b'"),
        (read_symbols, "a\n", ":1: expected a symbol and its id"),
        (read_symbols, "a 99999999999\n", "over the limit"),
        (read_segments, "a r 2 1\n", "ends before it starts"),
        (read_segments, "a r 0 1\na r 1 2\n", ":2: segment a is given twice"),
        (read_documents, "a x\na y\n", "two documents"),
        (read_ctm, "r A 1,5 1 word\n", "the start must be a number such as 1.25, not '1,5'"),
        (read_ctm, "r A 1 -1 word\n", "the duration must be 0 to"),
        (read_ctm, "r A 1 1 New York\n", "the confidence, must be a number"),
        (read_ctm, "r 1 1 word\n", "not 4 fields"),
        (read_stm, "r A 0 1 words here\n", "the end must be a number"),
    ],
)
def test_bad_lines_are_named(file, reader, text, message):
    with pytest.raises(InputError, match=message):
        reader(file(text))
