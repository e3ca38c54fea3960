import datetime
import gzip
import logging
import sys

import docx
import pptx
import pytest
import xlsxwriter
from matplotlib import rc_context
from matplotlib.figure import Figure

from onoma.corpus import articles
from onoma.corpus.articles import read_articles
from onoma.corpus.collection import Article
from onoma.corpus.dates import parse_date
from onoma.corpus.spoken import Normaliser
from onoma_kws.errors import InputError, OnomaError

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
        ("a.json", '[\n{"text": "x"},', "a.json:2: not JSON"),
        ("a.jsonl", '{"url": "x"}', "no \"text\" field among 'url'"),
        ("a.jsonl", '{"text": {"en": "x"}}', "must be a string"),
        ("a.jsonl", '{"text": "x", "date": "01/02/2021"}', "ambiguous"),
        ("a.jsonl", '{"text": "x", "date": "soon"}', "not a date"),
        ("a.csv", "id,url\n1,x", "no column headed"),
        ("a.csv", "id,text\n1,Hello, world", "a.csv:2: more cells"),
        ("a.csv", "date,text\n21-03-29,x", "a.csv:2: the date '21-03-29' is ambiguous"),
        ("a.xml", "<a><b>x</b></a>", "neither RSS nor Atom"),
        ("a.rss", '<rss version="2.0"><channel><item><title>Cut', "cut short"),
        ("a.pdf", "%PDF-1.4 cut", "cannot be read as .pdf"),
        ("a.docx", "x", "cannot be read as .docx"),
        ("a.rtf", "{\\rtf1 x}", "save it as"),
        ("a.txt", "x" * 101, "over 100 characters"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, monkeypatch, name, text, message):
    monkeypatch.setattr(articles, "MAX_ARTICLE_CHARACTERS", 100)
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
        "Mon, 29 Mar 21 10:00 GMT",
        "March 29, 2021",
        "3/29/21",
        "1617012000",
    ],
)
def test_spellings_of_a_date(written):
    assert parse_date(written) == DAY


def test_dots_put_the_day_first():
    assert parse_date("02.04.2021") == datetime.date(2021, 4, 2)


@pytest.mark.parametrize(
    "written", ["March 29", "2021", "21-03-29", "29.03.21", "210329", "4/2/21"]
)
def test_a_date_with_two_readings_is_refused(written):
    with pytest.raises(ValueError, match="ambiguous"):
        parse_date(written)


TITLE, BODY = "Talks in Dakar", "Macky Sall met Erdoğan, who came late."


def said(article):
    return " ".join(word for each in Normaliser().sentences(article.full_text) for word in each)


def page(path):
    path.write_text(
        f'<!DOCTYPE html>\n<html><head><meta charset="utf-8"><title>{TITLE}</title>\n'
        '<meta property="article:published_time" content="2021-03-29T08:00:00Z">\n'
        "<style>\nbody { font-family: Verdana }\n</style><script>\nvar Tracker;\n</script></head>\n"
        f'<body><nav><a href="/">Sitemap</a></nav>\n<article><h1>{TITLE}</h1>\n'
        f"<p>{BODY.replace(' met ', chr(10) + 'met ')}</p></article>\n"
        "<footer>Copyright Acme</footer></body></html>"
    )


def rss(path):
    path.write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n<rss version="2.0"><channel><title>Acme</title>\n'
        f"<item><title>{TITLE}</title><pubDate>Mon, 29 Mar 2021 08:00:00 GMT</pubDate>\n"
        f"<description><![CDATA[<p>{BODY}</p>]]></description></item></channel></rss>"
    )


def atom(path):
    path.write_text(
        f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>{TITLE}</title>'
        "<updated>2021-03-29T08:00:00Z</updated><summary>Short</summary>"
        f'<content type="html">&lt;p&gt;{BODY}&lt;/p&gt;</content></entry></feed>'
    )


def table(path):
    path.write_text(f'Exported today\nHeadline;Published;Body\n{TITLE};29.03.2021;"{BODY}\n"\n;;\n')


def array(path):
    path.write_text(f'[\n {{"title": "{TITLE}", "date": "2021-03-29",\n  "text": "{BODY}"}}\n]')


def marked_up(path):
    text = f"<style>p {{ font: Verdana }}</style><![CDATA[{BODY}]]>"
    path.write_text(f'{{"title": "{TITLE}", "date": "2021-03-29", "text": "{text}"}}')


def workbook(path):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["title", "text", "date"])
        sheet.write_row("A2", [TITLE, BODY, DAY])


def word(path):
    document = docx.Document()
    document.add_heading(TITLE)
    document.add_table(1, 1).cell(0, 0).text = BODY
    document.save(path)


def slides(path):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[0])
    slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = TITLE, BODY
    deck.save(path)


def pdf(path, lines=(TITLE, BODY)):
    figure = Figure()
    for place, line in enumerate(lines):
        figure.text(0.1, 0.9 - place / 10, line)
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(path, format="pdf")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        *((name, page) for name in ("a.html", "a.txt", "index.php")),
        *((name, rss) for name in ("a.xml", "feed")),
        ("a.atom", atom),
        ("a.csv", table),
        ("a.json", array),
        ("a.jsonl", marked_up),
        ("a.xlsx", workbook),
        ("2021-03-29.docx", word),
        ("2021_03_29.pptx", slides),
        ("2021-03-29.pdf", pdf),
    ],
)
def test_each_format_gives_its_article_and_nothing_else(tmp_path, name, write):
    write(tmp_path / name)
    for path in (tmp_path / name, tmp_path):
        assert [(said(each), each.date) for each in read_articles([path])] == [
            ("Talks in Dakar Macky Sall met Erdoğan who came late", DAY)
        ]


def test_a_folder_reports_what_it_skips(tmp_path, caplog):
    page(tmp_path / "a.html")
    (tmp_path / "a_files").mkdir()
    page(tmp_path / "a_files/advert.html")
    pdf(tmp_path / "scan.pdf", ())
    for name, text in {"b.txt": "x", "c.txt": "", "d.jpg": "x", ".e.txt": "x"}.items():
        (tmp_path / name).write_text(text)
    with caplog.at_level(logging.INFO, "onoma"):
        assert len(list(read_articles([tmp_path]))) == 2
    assert [each.replace(f"{tmp_path}/", "") for each in caplog.messages] == [
        "Read 2 files: 2 articles, 1 with no date",
        "Skipped 1 file, hidden: .e.txt",
        "Skipped 1 file, a saved page's resources: a_files",
        "Skipped 1 file, empty: c.txt",
        "Skipped 1 file, not in a known format: d.jpg",
        "Skipped 1 file, has no text; a scan needs OCR: scan.pdf",
    ]


def test_a_missing_library_stops_the_reading(tmp_path, monkeypatch):
    word(tmp_path / "a.docx")
    monkeypatch.setitem(sys.modules, "docx", None)
    with pytest.raises(OnomaError, match=r"onoma\[documents\]"):
        list(read_articles([tmp_path]))


def test_a_long_cell_in_a_windows_file(tmp_path):
    (tmp_path / "a.csv").write_bytes(f"id,text\r\n1,{'é' * 200_000}\r\n".encode("cp1252"))
    assert list(read_articles([tmp_path / "a.csv"], "cp1252")) == [Article("1", "é" * 200_000)]
