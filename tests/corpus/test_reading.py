import datetime
import gzip

import pytest

from onoma.corpus import reading
from onoma.corpus.dates import parse_date
from onoma.corpus.reading import read_articles
from onoma.corpus.record import Article
from onoma_kws.errors import InputError

DAY = datetime.date(2021, 3, 29)


def test_json_lines_as_windows_saves_them(tmp_path):
    text = (
        '\ufeff{"ID": 7, "Text": ["a", "b"], "date": "2021-03-29T23:00:00Z"}\r\n\r\n{"text": null}'
    )
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    assert list(read_articles([tmp_path / "a.jsonl.gz"])) == [
        Article("7", "a\nb", date=DAY),
        Article("a.jsonl.gz:3", ""),
    ]


def test_a_folder_has_one_article_a_file(tmp_path):
    (tmp_path / "2021-03-29").mkdir()
    (tmp_path / "2021-03-29/a.txt").write_text("Title\nA wrapped\nline.\n")
    (tmp_path / "b.jsonl").write_text('{"id": "b", "text": "x"}')
    (tmp_path / ".DS_Store").write_bytes(b"\0\1")
    (tmp_path / "photo.jpg").write_bytes(b"\xff\xd8")
    assert list(read_articles([tmp_path])) == [
        Article("2021-03-29/a.txt", "Title\nA wrapped line.", date=DAY),
        Article("b", "x"),
    ]


def test_a_text_file_has_one_article_a_line(tmp_path):
    (tmp_path / "news.cor").write_text("one\n\ntwo\n")
    assert [each.text for each in read_articles([tmp_path / "news.cor"])] == ["one", "two"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"text": "x"}\n{"text": "cut', "a.jsonl:2: not JSON Lines"),
        ("a.json", '[{"text": "x"}]', "a JSON array"),
        ("a.jsonl", '{"body": "x"}', "no \"text\" field among 'body'"),
        ("a.jsonl", '{"text": {"en": "x"}}', "must be a string"),
        ("a.jsonl", '{"text": "x", "date": "01/02/2021"}', "ambiguous"),
        ("a.jsonl", '{"text": "x", "date": "soon"}', "not a date"),
        ("a.csv", "id,text", "a table is not a corpus"),
        ("a.txt", "x" * 101, "over 100 characters"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, monkeypatch, name, text, message):
    monkeypatch.setattr(reading, "MAX_ARTICLE_CHARACTERS", 100)
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        list(read_articles([tmp_path / name]))


@pytest.mark.parametrize(
    "written",
    [
        "2021/3/29",
        "20210329",
        "29.03.2021",
        "3/29/2021",
        "Mon, 29 Mar 2021 10:00 GMT",
        "1617012000",
    ],
)
def test_spellings_of_a_date(written):
    assert parse_date(written) == DAY


def test_dots_put_the_day_first():
    assert parse_date("02.04.2021") == datetime.date(2021, 4, 2)


def test_a_date_without_a_year_is_refused():
    with pytest.raises(ValueError, match="ambiguous"):
        parse_date("March 29")
