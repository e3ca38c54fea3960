import json
import shutil

import pytest
from click.testing import CliRunner
from doc_pages import code_blocks, run_page

from onoma.cli.main import main
from onoma_kws.keywords import nist
from onoma_kws.keywords.record import Excerpt, Keyword, KeywordList


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    directory = tmp_path_factory.mktemp("manual")
    return directory, run_page("keyword-search.md", directory)


@pytest.fixture
def here(manual, tmp_path, monkeypatch):
    for name in ("heard.ctm", "keywords.txt"):
        shutil.copy(manual[0] / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def search(*options, keywords="keywords.txt"):
    return CliRunner().invoke(main, ["search", "--keywords", keywords, "--out", "out", *options])


def detections(directory):
    lines = (directory / "out/detections.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def test_the_manual_finds_and_scores_all_three_keywords(manual, monkeypatch, capsys):
    directory, printed = manual
    rows = [" ".join(line.split()) for line in printed.splitlines()]
    assert rows[-3:] == [
        "all 3 3 3 0 0 1.0000 1.0000",
        "vocabulary in 1 1 1 0 0 1.0000 1.0000",
        "vocabulary out 2 2 2 0 0 1.0000 1.0000",
    ]
    assert (directory / "det.png").read_bytes().startswith(b"\x89PNG")
    monkeypatch.chdir(directory)
    exec(*code_blocks("python.md#searching-a-keyword-index", "python"))
    assert capsys.readouterr().out.startswith("news 12.4 13.1 ")


def test_the_index_is_kept_until_the_speech_changes(here):
    def built():
        assert search("--ctm", "heard.ctm").exit_code == 0
        return (here / "out/index/tables.json").stat().st_mtime_ns

    first = built()
    assert built() == first
    (here / "heard.ctm").write_text("other A 5 1 spoke 0.4\n")
    assert built() != first
    (found,) = detections(here)
    assert (found["recording"], found["posterior"], found["accepted"]) == ("other", 0.4, False)


def test_a_transcript_is_searched_for_numbers_from_a_list_in_another_encoding(here):
    (here / "talk.srt").write_text("1\n00:00:01,000 --> 00:00:03,000\nCafé, in 1984.\n", "utf-8")
    (here / "list").write_text("1984\ncafé\nnineteen eighty-four\n", "cp1252")
    assert (
        search("--transcript", "talk.srt", "--encoding", "cp1252", keywords="list").exit_code == 0
    )
    found = {each["keyword"] for each in detections(here) if each["posterior"] == 1}
    assert found == {"1984", "café", "nineteen eighty-four"}


def test_a_listed_pronunciation_finds_what_the_spelling_cannot(here, caplog):
    (here / "list.csv").write_text(
        "name,pronunciations\nXyq,L UW K AH SH EH NG K OW\nQyx,\nZyq,Q Q\n"
    )
    assert search("--ctm", "heard.ctm", keywords="list.csv").exit_code == 0
    assert {(each["keyword"], each["start"]) for each in detections(here)} == {("Xyq", 12.4)}
    assert "Zyq: pronunciation ignored" in caplog.text


def test_a_kwlist_keeps_its_ids_and_an_ecf_limits_the_search(here, manual):
    nist.write_kwlist(
        here / "list", KeywordList([Keyword("a", "spoke"), Keyword("b", "goodnight")])
    )
    nist.write_ecf(here / "ecf", [Excerpt("news", "1", 3000, 3600)])
    assert (
        search("--index", str(manual[0] / "found/index"), "--ecf", "ecf", keywords="list").exit_code
        == 0
    )
    assert [each["id"] for each in detections(here)] == ["b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give --lattices"),
        (["--ctm", "heard.ctm", "--index", "."], "cannot lie inside"),
        (["--index", "nowhere"], "not a keyword index"),
        (["--ctm", "heard.ctm", "--threshold", "0.1", "--keyword-thresholds"], "not both"),
    ],
)
def test_mistakes_are_named(here, options, message):
    result = search(*options)
    assert result.exit_code != 0
    assert message in result.output
