import json
import shlex

import pytest
from click.testing import CliRunner
from doc_pages import BLOCK, ROOT
from feeds.news_site import feed, page, reply, serve

from onoma.cli.main import main
from onoma.corpus.storage import load_corpus
from onoma.model.store import read_parts

COURT = (
    "The court said Navalny will stay in prison. Lawyers for Navalny will appeal against the "
    "sentence next week. Police closed the streets around the court as Navalny was led away."
)
TENNIS = "In tennis, Tsitsipas won the match. The final on Sunday will test Tsitsipas."
TALK = "The court said Navalnee will stay in prison. Fans saw Tsitsipass win the tennis match.\n"


def onoma(arguments, status=0):
    result = CliRunner().invoke(main, shlex.split(arguments), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serve() as site:
        site.pages |= {"/a": feed("/court"), "/b": feed("/copy"), "/tennis": page(TENNIS)}
        site.pages |= {"/court": page(COURT), "/copy": page(f"{COURT} More soon.")}
        (tmp_path / "feeds.txt").write_text(
            "".join(f"{site.url}/{x}\n" for x in ("a", "b", "dead"))
        )
        yield site


def test_the_tutorials_two_commands_and_the_days_after(site, tmp_path):
    def held():
        return [each.removeprefix(site.url) for each in load_corpus(read_parts(news)["corpus"]).ids]

    news, corrected = tmp_path / "news", tmp_path / "corrected/transcripts/talk.txt"
    (tmp_path / "talk.txt").write_text(TALK)
    blocks = BLOCK.findall((ROOT / "docs/tutorial.md").read_text())
    (commands,) = (code for *_, code in blocks if "feeds.txt" in code)
    train, recover = (line.removeprefix("onoma") for line in commands.splitlines())
    onoma(train)
    onoma(recover)
    assert corrected.read_text() == TALK.replace("Navalnee", "Navalny")
    assert len(held()) == 1  # the two outlets ran one story

    site.pages["/a"] = feed("/tennis", date="Fri, 05 Feb 2021 10:00:00 GMT")
    onoma("train --update --out news")
    onoma(recover)
    assert corrected.read_text() == TALK.replace("Navalnee", "Navalny").replace("pass", "pas")

    onoma(f"train --update --forget {site.url}/b --keep-days 2 --out news")
    assert held() == ["/tennis"]
    assert "its addresses are" in onoma(f"train --update --forget {site.url}/b --out news", 1)
    site.pages["/a"], site.requests = reply(500), []
    assert "no address could be read" in onoma("train --update --out news", 1)
    assert {each.path for each in site.requests} == {"/robots.txt", "/a", "/dead"}

    site.requests.clear()
    (tmp_path / "own.txt").write_text(f"{COURT} See {site.url}/court")
    assert "is a model already" in onoma("train --corpus feeds.txt --out news", 1)
    onoma("train --corpus own.txt --force --out news")
    assert json.loads((news / "sources.json").read_text())["visits"] == {}
    assert "has no addresses" in onoma("train --update --out news", 1)
    assert site.requests == []


def test_what_would_fail_later_fails_before_any_request(site, tmp_path):
    assert "holds other files" in onoma("train --corpus feeds.txt --out .", 1)
    assert "none.txt" in onoma("train --corpus feeds.txt --vocabulary none.txt --out news", 1)
    assert "not a model" in onoma("train --corpus feeds.txt --update --out news", 1)
    assert "only `onoma train`" in onoma(f"corpus --corpus {site.url}/a --out news", 2)
    assert site.requests == []
    assert "no address gave an article" in onoma(f"train --corpus {site.url}/dead --out news", 1)
    assert not (tmp_path / "news").exists()
