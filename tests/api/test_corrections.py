import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import pytest
import xlsxwriter
from api.spoken import HEARD, MEANT, frames
from doc_pages import run_page
from first_pass.toy_speech import LETTERS
from stages.toy_experiment import onoma

from onoma import OnomaError, Recoverer
from onoma.batch.provenance import Provenance
from onoma.recovery.engine import Engine
from onoma.recovery.options import Sources
from onoma.recovery.results import RecoveredDocument, RecoveredSegment
from onoma.review.changes import read_changes
from onoma.review.corrections import Corrections
from onoma_kws.lattice.word_lattice import TimedWord
from onoma_kws.utterance import Edit, Segment

TALK = f'{HEARD}\n\nWe met "Lukashenka" today.\n\nIt was Navalnee\'s turn to speak.\n'
MARKED = f'{HEARD}\n\nWe met "Lukashenko-Roy" today.\n\nIt was Navalny\'s turn to speak.\n'


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("names.txt").write_text("Navalny\nLukashenko\n")
    Path("007.txt").write_text(TALK)


def recover(*options, transcript="007.txt", out="out"):
    done = onoma(
        "recover", "--names", "names.txt", "--transcript", transcript, "--out", out, *options
    )
    assert done.exit_code == 0, done.output
    return Path(out, "transcripts", transcript).read_text()


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def listed(path="out/changes.tsv"):
    return rows_of(Path(path).read_text("utf-8-sig"))


def save(rows, path="marked.tsv", delimiter="\t", encoding="utf-8"):
    with Path(path).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def marked():
    recover()
    rows = listed()
    assert [each["old"] for each in rows] == ["Navalnee,", '"Lukashenka"', "Navalnee's"]
    rows[0]["verdict"], rows[1]["verdict"] = "Wrong", "Lukashenko-Roy"
    return rows


def as_excel(rows, path):
    """Sorted, with a number for the document, and a date where the start looked like one."""
    rows = [each | {"document": "7", "start": "01.Dez"} for each in reversed(rows)]
    if not path.endswith(".xlsx"):
        commas = [each | {"probability": each["probability"].replace(".", ",")} for each in rows]
        return save(
            commas, path, *((";", "utf-8-sig") if path.endswith("csv") else ("\t", "utf-16"))
        )
    with xlsxwriter.Workbook(path, {"strings_to_numbers": True}) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate([list(rows[0]), *(each.values() for each in rows)]):
            sheet.write_row(number, 0, cells)
    return path


@pytest.mark.parametrize("path", ["marked.csv", "marked.txt", "marked.xlsx"])
def test_the_output_is_redone_as_marked(path):
    assert recover("--corrections", as_excel(marked(), path)) == MARKED
    assert [(each["new"], each["verdict"]) for each in listed()] == [
        ("Navalny,", "wrong"),
        ('"Lukashenko-Roy"', "right"),
        ("Navalny's", ""),
    ]
    hits = map(json.loads, Path("out/hits.jsonl").read_text().splitlines())
    assert [each["name"] for each in hits if each["accepted"]] == ["Lukashenko-Roy", "Navalny's"]
    assert "Lukashenko-Roy" in Path("out/transcript.ctm").read_text()
    assert Provenance.load(Path("out")).sources.corrections == (Path(path).resolve(),)


def test_an_unmarked_file_changes_nothing():
    first, rows = recover(), listed()
    assert recover("--corrections", save(rows), out="again") == first
    assert listed("again/changes.tsv") == rows


def test_a_file_marked_in_place_stays_and_the_next_list_carries_its_verdicts():
    content = Path(save(marked(), "out/changes.tsv")).read_bytes()
    for _ in range(2):
        assert recover("--corrections", "out/changes.tsv") == MARKED
    rows = listed("out/changes-2.tsv")
    rows[2]["new"] = "Nawalny"
    second = Path(save(rows, "out/changes-2.tsv")).read_bytes()
    assert recover("--corrections", "out/changes-2.tsv") == MARKED.replace("Navalny", "Nawalny")
    assert [Path(f"out/changes{n}.tsv").read_bytes() for n in ("", "-2")] == [content, second]
    assert len(listed("out/changes-3.tsv")) == 3


def test_forgetting_the_option_does_not_lose_the_marks():
    content = Path(save(marked(), "out/changes.tsv")).read_bytes()
    done = onoma("recover", "--names", "names.txt", "--transcript", "007.txt", "--out", "out")
    assert (done.exit_code, Path("out/changes.tsv").read_bytes()) == (1, content)


def test_a_later_recording_is_helped_even_under_the_same_name():
    path = save(marked())
    Path("007.txt").write_text("Then Navalnee's friend rang Lukashenka's, and Navalni too.")
    assert recover("--corrections", path) == (
        "Then Navalnee's friend rang Lukashenko-Roy's, and Navalny too."
    )


def test_rows_follow_their_words_when_the_text_before_them_changes():
    path = save(marked())
    Path("007.txt").write_text(f"Good evening to you.\n\n{TALK}")
    assert recover("--corrections", path) == f"Good evening to you.\n\n{MARKED}"


def test_an_added_row_puts_in_a_name_that_was_missed():
    Path("007.txt").write_text("A pack of dogs ran at Gregory pack, and then the pack left.")
    Path("added.csv").write_text('document,start,old,new\n007,"1,9",pack,Peck\n')
    assert recover("--corrections", "added.csv") == (
        "A pack of dogs ran at Gregory Peck, and then the pack left."
    )


def test_an_ordinary_word_never_becomes_an_alias():
    Path("added.csv").write_text("document,old,new\nfilm,pack,Peck\nfilm,Zorbo,Xhaka\n")
    recoverer = Recoverer(corrections="added.csv")
    text = "Pack a bag for the pack, as hens peck. A pack of cards. We'll pack Zorbo's things."
    assert recoverer.recover(text).text == text.replace("Zorbo", "Xhaka")
    assert recoverer.recover("It starred Gregory pack.", document="film").text.endswith("Peck.")
    assert recoverer.recover("They met Zorbo.", ["Zorbo"]).text == "They met Zorbo."
    stream = recoverer.stream()
    assert stream.feed("Zorbo").text + stream.flush().text == "Xhaka"


@pytest.mark.parametrize(
    ("old", "new", "verdict", "written"),
    [
        ("(Navalnee's),", "(Navalny's),", "Nawalny", "(Nawalny's),"),
        ("Navalnee's,", "Navalny's,", "Nawalny's,", "Nawalny's,"),
        ("anti-Navalnee", "anti-Navalny", "Nawalny", "anti-Nawalny"),
        ("Alexei Navalnee.", "Alexei Navalny.", "Nawalny", "Alexei Nawalny."),
        ("Alexei Navalnee.", "Alexei Navalny.", "Aleksey Nawalny", "Aleksey Nawalny."),
        ("Bed Rock", "Bed Rok", "Bedrock", "Bedrock"),
        ("Yahu,", "Yahou,", "Yahoo!", "Yahoo!,"),
        ("cone,", "Cohn,", "Koehn", "Koehn,"),
        ("Наволный", "Навольный", "Навальный", "Навальный"),
    ],
)
def test_a_typed_name_keeps_what_was_around_it(old, new, verdict, written):
    (change,) = read_changes(Path(save([{"old": old, "new": new, "verdict": verdict}])))
    assert (change.new, change.verdict) == (written, "right")


REMARKS = """wrnog; Wrnog; check this; ?; Navalny?; Not sure; Maybe; Not Navalny; TBD; Dunno; N/A;
Navalny ok; Navalny (check); maybe Nawalny; No Navalny; Navalny/Nawalny; Ask Dmitri; Nope; Nvm;
Naval officer; Navalny is wrong; Nawalny, I think; Vladimir Navalny; Inaudible; Lukashenko; 0.5"""


@pytest.mark.parametrize("verdict", [" ".join(each.split()) for each in REMARKS.split(";")])
def test_a_remark_is_not_a_name(verdict):
    path = save([{"old": "Navalnee", "new": "Navalny", "verdict": verdict}])
    with pytest.raises(OnomaError, match=r"marked\.tsv:2: the verdict .* does not sound like"):
        read_changes(Path(path))


def test_a_remark_stops_the_run_before_it_writes():
    path = save([{"old": "Navalnee", "new": "Navalny", "verdict": "Not Navalny"}])
    done = onoma("recover", "--corrections", path, "--transcript", "007.txt", "--out", "out")
    assert (done.exit_code, Path("out/text").exists()) == (1, False)
    assert "marked.tsv:2: the verdict 'Not Navalny'" in done.output


@pytest.mark.parametrize("column", ["verdict", "new"])
@pytest.mark.parametrize(
    ("heard", "typed", "written"),
    [
        ('"Alexei Navalnee,"', "Alexei Nawalny", '"Alexei Nawalny,"'),
        ("Alexey Navalnee's son", "Alexei Nawalny", "Alexei Nawalny's son"),
        ("Navalnee Junior,", "Nawalny Junior", "Nawalny Junior,"),
    ],
)
def test_a_typed_name_does_not_repeat_its_neighbours(recoverer, column, heard, typed, written):
    (row,) = rows_of(recoverer.recover(f"They met {heard} today.", ["Navalny"]).changes_tsv())
    corrected = Recoverer(corrections=save([row | {column: typed}]))
    assert corrected.recover(f"They met {heard} today.").text == f"They met {written} today."
    assert corrected.recover("Then Navalnee left.", document="b").text == "Then Nawalny left."


def test_an_added_row_does_not_repeat_a_forename():
    Path("added.csv").write_text("document,old,new\nspeech,Zorbo,Granit Xhaka\n")
    corrected = Recoverer(corrections="added.csv").recover("They met Granit Zorbo.")
    assert corrected.text == "They met Granit Xhaka."


def test_a_copied_row_is_about_its_own_words():
    first, rows = recover(), listed()
    copy = rows[0] | {"old": "turn", "new": "Tern"}
    assert recover("--corrections", save([*rows, copy])) == first.replace("turn", "Tern")


def test_a_copied_row_is_about_its_own_time():
    cues = ["They met Navalnee today.", "A navel knee was there."]
    Path("a.srt").write_text(
        "".join(f"{n}\n00:00:{n}0,000 --> 00:00:{n}2,000\n{t}\n\n" for n, t in enumerate(cues, 1))
        + "3\n00:00:30,000 --> 00:00:32,000\nThey met Navalnee again.\n"
    )
    recover(transcript="a.srt")
    row = listed()[0]
    rows = [row | {"start": "31", "new": "Nawalny"}, row | {"verdict": "wrong"}]
    text = recover("--corrections", save(rows), transcript="a.srt")
    assert ("Navalnee today" in text, "Nawalny again" in text) == (True, True)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("007,,Gregory,Grigory", "007 has no 'Gregory',"),
        ("007,50,turn,Tern", "007 has no 'turn' within 2 s of 50 s"),
        ("007.txt,,turn,Tern", "there is no document '007.txt'"),
    ],
)
def test_a_row_that_matches_nothing_is_reported(caplog, row, cause):
    Path("added.csv").write_text(f"document,start,old,new\n{row}\n")
    assert recover("--corrections", "added.csv") == recover(out="plain")
    assert f"added.csv:2: {cause}" in caplog.text


def test_an_alias_leaves_addresses_and_contractions():
    Path("added.csv").write_text("document,old,new\nb,Zorbo,Xhaka\nspeech,Don,Dawn\n")
    text = "Don't ask Don about @Zorbo, www.Zorbo.com or the anti-Zorbo's."
    assert Recoverer(corrections="added.csv").recover(text).text == (
        "Don't ask Dawn about @Zorbo, www.Zorbo.com or the anti-Xhaka's."
    )


def test_accents_survive_excel_or_the_run_stops():
    Path("names.txt").write_text("Erdoğan\n", "utf-8")
    Path("007.txt").write_text("They met Erdogann today.")
    recover()
    assert Path("out/changes.tsv").read_text("utf-8").startswith("\ufeffdocument")
    assert read_changes(Path("out/changes.tsv"))[0].new == "Erdoğan"
    with pytest.raises(OnomaError, match="lost a letter"):
        read_changes(Path(save([listed()[0] | {"new": "Erdo?an"}])))


def test_text_stays_text_in_a_spreadsheet(recoverer):
    result = recoverer.recover("=1+1 -Navalnee +2", ["Navalny"], document="@talk")
    (row,) = rows_of(result.changes_tsv())
    assert [row[key] for key in ("document", "old", "new", "context")] == [
        "'@talk",
        "'-Navalnee",
        "'-Navalny",
        "'=1+1 [-Navalnee] +2",
    ]
    (change,) = read_changes(Path(save([row])))
    assert (change.old, change.new, change.verdict) == ("-Navalnee", "-Navalny", "")


def test_python_redoes_posteriors(recoverer):
    rows = rows_of(recoverer.recover(frames(f"{HEARD} {HEARD}"), ["Navalny"]).changes_tsv())
    rows[1]["verdict"] = "x"
    corrected = Recoverer(corrections=[save(rows)], tokens=LETTERS.symbols, frame_shift=0.04)
    words = corrected.recover(frames(f"{HEARD} {HEARD}"), ["Navalny"]).text.split()
    assert (words[3], words[9]) == ("Navalny", "navalnee")


def test_two_names_put_into_one_gap_have_their_own_verdicts():
    def segment(id, start, edit):
        words = [TimedWord("word", 1, 2)]
        return RecoveredSegment(Segment(id, "r", start, start + 3), words, words, edits=[edit])

    edits = [Edit("a", 1, 1, "", "Li", 2, 3, 0.9, ""), Edit("b", 0, 0, "", "Wu", 9, 10, 0.9, "")]
    recovered = RecoveredDocument("d", [segment("a", 0, edits[0]), segment("b", 9, edits[1])], [])
    engine = Engine(Sources())
    li, wu = Corrections([], engine).review("d", []).changes(recovered)
    review = Corrections([[li, replace(wu, verdict="wrong")]], engine).review("d", ["word"] * 2)
    applied = review.apply(recovered)
    assert (applied.edits, review.strays) == (edits[:1], [])
    assert [(e.new, e.verdict) for e in review.changes(applied)] == [("Li", ""), ("Wu", "wrong")]


def test_a_later_verdict_holds_over_an_earlier(recoverer):
    (row,) = rows_of(recoverer.recover(HEARD, ["Navalny"]).changes_tsv())
    paths = [save([row | {"verdict": each}], f"{each}.tsv") for each in ("wrong", "right")]
    for files, text in ((paths, MEANT), (paths[::-1], HEARD)):
        corrected = Recoverer(names=["Navalny"], corrections=files)
        assert [corrected.recover(HEARD, document=id).text for id in ("speech", "b")] == [text] * 2


def test_the_commands_of_the_page(tmp_path):
    assert run_page("review.md#in-a-spreadsheet", tmp_path).count("Nawalny") == 2
