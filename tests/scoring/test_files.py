import json

import pytest
from click.testing import CliRunner
from doc_pages import code_blocks, run_page

from onoma.cli.main import main
from onoma.scoring.files import score_files
from onoma.scoring.list_sizes import f1_against_n, plot_f1_against_n
from onoma.scoring.references import read_references
from onoma.scoring.words import KnownWords
from onoma_kws.errors import InputError

WORDS = ["met", "in", "then", "left", "joe", "who", "hand"]


@pytest.fixture
def write(tmp_path):
    def write(name, *lines):
        rows = (line if isinstance(line, str) else json.dumps(line) for line in lines)
        (tmp_path / name).write_text("".join(f"{row}\n" for row in rows), encoding="utf-8")
        return tmp_path / name

    return write


def ctm(recording, text, channel="1", start=0):
    return [f"{recording} {channel} {start + i} 0.9 {word}" for i, word in enumerate(text.split())]


def names_of(path):
    (reference,) = read_references(path, KnownWords(WORDS))
    return [reference.words[index] for index in reference.names]


def test_unmarked_names_are_capitalised_words_outside_the_vocabulary(write):
    assert names_of(write("text", "a Joe met Zhao in “Wuhan”, then zoomed 19")) == ["zhao", "wuhan"]


@pytest.mark.parametrize("text", ["a joe met zhao", "a JOE MET ZHAO"])
def test_in_one_case_they_are_all_the_words_outside_it(write, text):
    assert names_of(write("text", text)) == ["zhao"]


def test_a_stray_capital_does_not_make_the_references_mixed_case(write):
    numbers = " ".join(map(str, range(100)))
    assert names_of(write("text", f"a Joe met zhao {numbers}")) == ["zhao"]


def test_marked_names_keep_their_place_when_words_are_cut(write):
    story = {"id": "a", "words": "well-known <noise> Joe zoomed", "names": [2]}
    assert names_of(write("stories.jsonl", story)) == ["joe"]


def test_numbered_parts_join_in_order(write):
    parts = write("hyp", "a-10 left", "a-2 then", "a-1 met")
    assert score_files(write("ref", "a met then left"), parts, None)["wer"] == 0


@pytest.mark.parametrize(
    ("reference", "name", "transcript"),
    [
        (["y left", "x met zhao"], "hyp.ctm", ctm("r", "met zhao then left")),
        (["r met zhao left"], "hyp.txt", ["y then left", "x met zhao"]),
        (["r met zhao left"], "hyp.ctm", ctm("y", "then left") + ctm("x", "met zhao")),
    ],
)
def test_segments_join_either_side_into_recordings(write, reference, name, transcript):
    segments = write("segments", "y r 2 4", "x r 0 2")
    result = score_files(
        write("ref", *reference), write(name, *transcript), WORDS, segments=segments
    )
    assert (result["words"], result["insertions"], result["wer"], result["hits"]) == (
        3,
        1,
        1 / 3,
        1,
    )


def test_the_two_sides_of_a_call_are_scored_apart(write):
    segments = write("segments", "x r 0 4 A", "y r 1 3 B")
    transcript = write("hyp.ctm", *ctm("r", "met in wuhan", "a"), *ctm("r", "then left", "b", 0.5))
    reference = write("ref", "x met in wuhan", "y then left")
    result = score_files(reference, transcript, None, segments=segments)
    assert (result["documents"], result["wer"]) == (2, 0)


def test_what_is_missing_on_either_side_is_reported(write, caplog):
    result = score_files(write("ref", "a met", "b left"), write("hyp", "a met", "c who"), None)
    assert (result["deletions"], result["insertions"]) == (1, 0)
    assert "such as c" in caplog.text
    assert "such as b" in caplog.text
    assert "f1" not in result


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("ref", ["z met"], r"its ids \(a\) are not those of the references \(z\)"),
        ("ref", ["a met", "a left"], "ref:2: a is given twice"),
        ("ref", ["a"], "holds no words"),
        ("ref.jsonl", ['{"id": "a",'], "ref.jsonl:1"),
        ("ref.jsonl", [{"id": "a", "text": "met"}], '"words"'),
        ("ref.jsonl", [{"id": "a", "words": "met", "names": [1]}], "indexes into the 1 words"),
    ],
)
def test_bad_references(write, name, lines, message):
    with pytest.raises(InputError, match=message):
        score_files(write(name, *lines), write("hyp", "a met"), WORDS)


def hit(name, start, end, confidence, accepted):
    fields = "name", "start", "end", "confidence", "accepted"
    return {
        "recording": "a",
        **dict(zip(fields, (name, start, end, confidence, accepted), strict=True)),
    }


def test_rejected_hits_are_judged_as_if_written(write):
    hits = write(
        "hits.jsonl",
        hit("Zhao", 0, 0.9, 0.92, True),
        hit("Chao", 0, 0.9, 0.12, False),
        hit("Matt", 1, 1.9, 0.62, True),
        hit("Wuhan", 3, 4.9, 0.32, False),
    )
    transcript = write("hyp.ctm", *ctm("a", "Zhao Matt in who hand"))
    result = score_files(write("ref", "a zhao met in wuhan"), transcript, WORDS, hits=hits)
    calibration = result["calibration"]
    assert [each["accuracy"] for each in calibration["bins"]] == [0, 1, 0, 1]
    assert calibration["ece"] == pytest.approx((0.12 + 0.68 + 0.62 + 0.08) / 4)
    assert calibration["ece_accepted"] == pytest.approx((0.62 + 0.08) / 2)
    f1 = {row["threshold"]: row["f1"] for row in result["thresholds"]}
    assert [f1[each] for each in (0.05, 0.3, 0.5, 0.7, 0.95)] == [4 / 5, 4 / 5, 2 / 4, 2 / 3, 0]


def test_without_hits_the_confidences_of_unknown_words_are_judged(write):
    transcript = write("hyp.ctm", "a 1 0 1 Zhao 0.8", "a 1 1 1 met 0.1")
    result = score_files(write("ref", "a zhao met"), transcript, WORDS)
    assert result["calibration"]["ece"] == pytest.approx(0.2)


def test_f1_against_n(write, tmp_path):
    runs = {8: write("8", "a zhao met wuhan"), 1: write("1", "a zhao met who")}
    table = f1_against_n(write("ref", "a zhao met wuhan"), WORDS, {"ours": runs})
    assert [(row["n"], row["f1"]) for row in table["ours"]] == [(1, 2 / 3), (8, 1)]
    plot_f1_against_n(table, tmp_path / "n.png")
    assert (tmp_path / "n.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_compares_two_systems(write):
    files = write("ref", "a zhao met", "b wuhan left"), write("hyp", "a zhao met", "b wuhan left")
    options = [
        "--vocabulary",
        write("words", *WORDS),
        "--baseline",
        write("old", "a joe met", "b who left"),
    ]
    run = CliRunner().invoke(main, ["score", *map(str, [*files, *options])])
    (line,) = (line for line in run.stdout.splitlines() if line.startswith("WER %"))
    assert " ".join(line.split()) == "WER % 0.00 0.00 to 0.00 50.00 -50.00 -50.00 to -50.00 0.500"


def test_lhotse_supervisions_are_scored_as_given_or_by_recording(write):
    common = {"recording_id": "r", "duration": 2, "channel": 0}
    rows = {"id": "y", "start": 2, "text": "Left"}, {"id": "x", "start": 0, "text": "Joe met Zhao"}
    reference = write("supervisions.jsonl", *(common | row for row in rows))
    apart = score_files(reference, write("hyp", "x joe met", "y zhao left"), WORDS)
    whole = score_files(reference, write("hyp.ctm", *ctm("r", "joe met zhao left", "A")), WORDS)
    assert [(each["documents"], each["wer"], each["f1"]) for each in (apart, whole)] == [
        (2, 0.5, 0),
        (1, 0, 1),
    ]


def test_the_manual(tmp_path, capsys):
    printed = run_page("scoring.md#scoring-a-transcript", tmp_path)
    assert "Names 3: found 2, false alarms 1" in printed
    exec(*code_blocks("python.md#scoring", "python"))
    assert capsys.readouterr().out.startswith("0.5 ")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("any.json", '{"text": " Dr. Zhao paid $2 million, 5% of it [Music] in 2019."}'),
        ("a.txt", "Dr. Zhao paid $2 million,\n5% of it in 2019."),
        (
            "a.en.vtt",
            "WEBVTT\n\n00:01.000 --> 00:02.000\nDr. <i>Zhao</i> paid $2 million, 5%\n"
            "\n00:00.000 --> 00:03.000\nof it in 2019.",
        ),
        ("recogs-x.txt", "a:\thyp={}"),
        ("m.json", '{{"audio_filepath": "x/a.wav", "pred_text": "{}"}}'),
    ],
)
def test_every_format_of_transcript_is_scored_as_spoken(write, name, text):
    said = "doctor zhao paid two million dollars five percent of it in twenty nineteen"
    transcript = write(name, text.format(said) if "{}" in text else text)
    result = score_files(write("ref", f"a {said}"), transcript, None)
    assert (result["words"], result["wer"]) == (13, 0)


def test_numbers_stay_as_written_where_the_references_have_digits(write):
    assert score_files(write("ref", "a in 2019"), write("a.txt", "In 2019."), None)["wer"] == 0


SPOKEN, WRITTEN = "zhao paid two million dollars in twenty nineteen", "zhao paid $2 million in 2019"


@pytest.mark.parametrize("name", ["text", "a.ctm", "m.jsonl"])
@pytest.mark.parametrize(("said", "text"), [(SPOKEN, WRITTEN), (WRITTEN, SPOKEN)])
def test_numerals_on_one_side_are_no_errors(write, name, said, text):
    manifest = {"audio_filepath": "a.wav", "pred_text": text}
    lines = {"text": [f"a {text}"], "a.ctm": ctm("a", text), "m.jsonl": [manifest]}[name]
    result = score_files(write("ref", f"a {said}"), write(name, *lines), None)
    assert (result["words"], result["wer"]) == (8, 0)


def test_marked_names_keep_their_place_when_numerals_are_spelt(write):
    story = {"id": "a", "words": "$2 million then Zhao", "names": [3]}
    transcript = write("text", "a two million dollars then joe")
    result = score_files(write("stories.jsonl", story), transcript, WORDS)
    assert (result["names"], result["hits"], result["name_wer"]) == (1, 0, 1)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("said.txt", ["The court met the press.", "It left."]),
        ("said.txt", ["The court met the press. It left."]),
        ("said.srt", ["1", "00:00:01,000 --> 00:00:03,000", "The court met the press. It left."]),
    ],
)
def test_plain_text_and_subtitles_serve_as_a_reference(write, name, lines):
    transcript = write("out.txt", "The court", "met the dress. It left.")
    result = score_files(write(name, *lines), transcript, None)
    assert (result["documents"], result["words"], result["substitutions"]) == (1, 7, 1)
    assert result["wer"] == pytest.approx(1 / 7)


def test_capitalised_ids_before_punctuated_text_stay_ids(write):
    lines = ["Monday The court met.", "Tuesday It left."]
    assert score_files(write("ref", *lines), write("hyp", *lines), None)["words"] == 5
