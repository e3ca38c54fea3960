"""Every name is resolved by a table, and every connection goes to the test's own server."""

import asyncio
import datetime
import gzip
import os
import socket
import time
from asyncio.selector_events import BaseSelectorEventLoop
from email.utils import formatdate

import pytest
from feeds.news_site import endless, feed, page, reply, serve, sitemap

from onoma.feeds import client
from onoma.feeds.addresses import split_corpus
from onoma.feeds.client import is_public
from onoma.feeds.crawler import fetch_articles
from onoma.feeds.sources import Sources, Visit
from onoma_kws.errors import InputError

NEWS, PUBLIC, PRIVATE = "http://news.test", "192.0.2.1", "10.0.0.1"
DAY = datetime.date(2021, 2, 2)
ONE, TWO = "The court said Navalny will stay in prison.", "Tsitsipas won the final in Athens."


@pytest.fixture
def site(monkeypatch, tmp_path):
    real_connect = BaseSelectorEventLoop.sock_connect

    def resolve(host, port, *_, **__):
        answers = site.names.get(host, [host] if host[0].isdigit() else None)
        if not answers:
            raise socket.gaierror
        address = answers.pop(0) if answers[1:] else answers[0]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port))]

    def connect(loop, sock, address):
        site.dialled.add(address[0])
        return real_connect(loop, sock, site.server_address)

    with serve() as site:
        site.names = {"news.test": [PUBLIC], "other.test": [PUBLIC], "wire.test": [PRIVATE]}
        site.dialled = set()
        site.pages |= {"/feed": feed("/1"), "/1": page(ONE), "/2": page(TWO)}
        monkeypatch.setattr(socket, "getaddrinfo", resolve)
        monkeypatch.setattr(BaseSelectorEventLoop, "sock_connect", connect)
        monkeypatch.setattr(client, "is_public", PUBLIC.__eq__)  # it is one kept for documentation
        monkeypatch.setattr(client, "DELAY_SECONDS", 0)
        for name in [each for each in os.environ if each.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        site.sources, site.model = Sources(), tmp_path
        yield site


def fetch(site, *addresses, max_pages=100, keep_days=0):
    site.requests.clear()
    site.sources.save(site.model)
    site.sources = Sources.load(site.model)
    given = [NEWS + each if each[0] == "/" else each for each in addresses or ["/feed"]]
    return fetch_articles(given, site.sources, max_pages, keep_days)[0]


def texts(*arguments, **options):
    return [each.text for each in fetch(*arguments, **options)]


def asked(site):
    return [each.path for each in site.requests if each.path != "/robots.txt"]


def test_an_entry_is_followed_to_its_article_once(site):
    (article,) = fetch(site)
    assert (article.id, article.text, article.date) == (f"{NEWS}/1", ONE, DAY)
    assert all(each.headers["User-Agent"].startswith("onoma/") for each in site.requests)
    assert (texts(site), asked(site)) == ([], ["/feed"])
    assert site.requests[-1].headers["If-None-Match"]
    site.pages["/feed"] = feed("/2", "/1#comments")
    assert (texts(site), asked(site)) == ([TWO], ["/feed", "/2"])
    site.pages["/feed"] = feed("/2")
    assert texts(site) == []
    assert len(list(site.sources.visits[f"{NEWS}/feed"].all_done())) == 1


def test_two_feeds_with_one_page(site):
    site.pages["/also"] = feed(f"{NEWS}/1")
    assert texts(site, "/feed", "/also") == [ONE]
    assert texts(site, "/feed", "/also") == []


def test_a_sitemap_is_read_newest_first_over_several_runs(site):
    pages = sitemap({"/1": "2021-02-02", "/2": "2021-02-03T10:00:00Z", "/old": "2020-01-01"})
    site.pages["/a.xml.gz"] = reply(200, gzip.compress(pages.encode()))
    site.pages["/index"] = sitemap({"/a.xml.gz": "2021-02-03"}, "sitemapindex", "sitemap")
    runs = [texts(site, "/index", max_pages=2, keep_days=1) for _ in range(3)]
    assert (runs, asked(site)) == ([[TWO], [ONE], []], ["/index"])


def test_a_home_page_leads_to_its_feed_or_else_its_sitemaps(site):
    site.pages["/"] = page(
        "Welcome.", "<link rel=alternate type='application/rss+xml' href='feed'>"
    )
    assert texts(site, "/") == [ONE]
    site.pages["/feed"] = feed("/2")  # while the home page stays the same
    assert texts(site, "/") == [TWO]
    site.sources, site.pages["/"] = Sources(), page("Welcome.")
    site.pages |= {"/robots.txt": f"Sitemap: {NEWS}/map", "/map": sitemap({"/1": "soon"})}
    assert texts(site, "/") == [ONE]


def test_a_page_in_the_charset_of_its_header(site):
    text = "Erdoğan met Şimşek in İzmir."
    body = f"<html><body><p>{text}</p></body></html>".encode("iso-8859-9")
    site.pages["/tr"] = reply(200, body, Content_Type="text/html; charset=iso-8859-9")
    assert texts(site, "/tr") == [text]


@pytest.mark.parametrize("date", ["Mon, 02 Feb 2099 10:00:00 GMT", "mardi"])
def test_a_future_or_unclear_date_is_today(site, date):
    site.pages["/feed"] = feed("/1", date=date)
    assert fetch(site)[0].date == datetime.date.today()


@pytest.mark.parametrize(
    ("answer", "cause", "is_retried"),
    [
        (reply(404), "HTTP 404", False),
        (reply(500), "HTTP 500", True),
        (endless(b"x", 0.02), "it took over", True),
        (endless(b"x", 0.02, b"HTTP/1.0 200 OK\r\nSlow: "), "it took over", True),
        (endless(b"x" * 10_000), "over 100,000 bytes", False),
        (reply(200, gzip.compress(bytes(10**6)), Content_Encoding="gzip"), "100,000 bytes", False),
        (reply(200, gzip.compress(bytes(10**6))), "over 100,000 bytes", False),
        (reply(200, b"<html>cut", Content_Length="99"), "the transfer failed", True),
        (reply(200, b"ID3", Content_Type="audio/mpeg"), "audio/mpeg", False),
        (reply(200, b"\0\1"), "not a web page", False),
        (reply(302, Location="/bad"), "more than 5 redirects", False),
        (reply(302, Location="file:///no/such/file"), "not an http or https", False),
        (reply(302, Location="http://["), "not an http or https", False),
    ],
)
def test_a_bad_page_leaves_its_summary(site, monkeypatch, caplog, answer, cause, is_retried):
    monkeypatch.setattr(client, "REQUEST_SECONDS", 1.0)
    monkeypatch.setattr(client, "MAX_BYTES", 100_000)
    site.pages |= {"/feed": feed("/bad", "/1"), "/bad": answer}
    assert texts(site) == ["Summary.", ONE]
    assert cause in caplog.text
    site.pages["/bad"] = page(TWO)
    assert texts(site) == [TWO] * is_retried


def test_dead_sources_are_reported_and_the_rest_go_on(site, caplog):
    entities = "<urlset><url><loc>&a;</loc></url></urlset>"
    site.pages |= {"/moved": reply(301, Location="/feed"), "/cut": feed("/2")[:-9], "/x": entities}
    assert texts(site, "http://me:secret@gone.test/", "/none", "/cut", "/x", "/moved") == [ONE]
    for cause in ("gone.test/: the host is unknown", "none: HTTP 404", "cut short", "well-formed"):
        assert cause in caplog.text
    assert "secret" not in caplog.text


def test_a_failing_host_is_left_alone(site):
    site.pages["/feed"] = feed(*(f"/down{number}" for number in range(9)))
    site.pages |= {f"/down{number}": reply(502) for number in range(9)}
    assert (len(texts(site)), len(asked(site))) == (9, 1 + client.MAX_FAILURES)


def test_robots_txt_is_obeyed_also_after_a_redirect(site):
    site.pages["/robots.txt"] = "\ufeffUser-agent: onoma\nDisallow: /*2$\n\nUser-agent: *\nAllow: /"
    site.pages |= {"/feed": feed("/1", "/2", "/to"), "/to": reply(307, Location="/2")}
    assert texts(site) == [ONE, "Summary.", "Summary."]
    assert asked(site) == ["/feed", "/1", "/to"]


@pytest.mark.parametrize(("status", "expected"), [(404, ["/feed", "/1"]), (503, [])])
def test_a_missing_robots_txt_allows_all_and_a_failing_one_nothing(site, status, expected):
    site.pages["/robots.txt"] = reply(status)
    fetch(site)
    assert asked(site) == expected


@pytest.fixture
def waits(monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    return waits


@pytest.mark.parametrize(("robots", "delay"), [("", 20), ("User-agent: *\nCrawl-delay: 40", 40)])
def test_a_host_gets_its_delay(site, monkeypatch, waits, robots, delay):
    monkeypatch.setattr(client, "DELAY_SECONDS", 20)
    site.pages["/robots.txt"] = robots
    assert texts(site) == [ONE]
    assert [each for each in waits if each > 0] == pytest.approx([delay, delay], abs=9)


def test_a_short_retry_after_is_waited_for(site, waits):
    site.pages["/1"] = [reply(429, Retry_After="60"), page(ONE)]
    assert texts(site) == [ONE]
    assert max(waits) == pytest.approx(60, abs=9)


@pytest.mark.parametrize("later", ["9000", formatdate(time.time() + 9000, usegmt=True)], ids=len)
def test_a_long_retry_after_holds_for_later_runs(site, later):
    site.pages["/feed"] = [reply(503, Retry_After=later), feed("/1")]
    assert (texts(site), texts(site), site.requests) == ([], [], [])
    site.sources.retry_after["news.test"] -= 9001
    assert texts(site) == [ONE]


@pytest.mark.parametrize("link", ["http://wire.test/2", f"http://{PRIVATE}/2", "/to"])
def test_a_public_feed_leads_to_no_private_address(site, caplog, link):
    site.pages |= {"/feed": feed(link), "/to": reply(302, Location="http://wire.test/2")}
    site.sources = Sources({"http://wire.test/own": Visit()})
    assert (texts(site), site.dialled) == (["Summary."], {PUBLIC})
    assert "private address" in caplog.text


def test_a_name_that_turns_private_after_its_check_is_not_dialled(site):
    site.names["other.test"] = [PUBLIC, PUBLIC, PRIVATE]
    site.pages["/feed"] = feed("http://other.test/2")
    assert (texts(site), site.dialled) == (["Summary."], {PUBLIC})


def test_a_private_feed_leads_only_to_the_private_hosts_given(site):
    site.pages["/feed"] = feed("/1", "http://wire.test:81/2", "http://10.0.0.2/2", f"{NEWS}/2")
    assert texts(site, "http://wire.test/feed") == [ONE, "Summary.", "Summary.", TWO]
    assert site.dialled == {PRIVATE, PUBLIC}


def test_a_proxy_is_used_and_is_not_asked_for_private_addresses(site, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://wire.test:3128")
    site.pages = {f"{NEWS}/feed": feed("/1", "http://10.0.0.2/2"), f"{NEWS}/1": page(ONE)}
    assert texts(site) == [ONE, "Summary."]
    assert asked(site) == [f"{NEWS}/robots.txt", f"{NEWS}/feed", f"{NEWS}/1"]


def test_which_addresses_are_public():
    private = "127.0.0.1 10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.7 100.64.0.1 0.0.0.0 224.0.0.1"
    private += " ::1 :: fe80::1 fd00::1 fec0::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::a00:1"
    assert list(filter(is_public, private.split())) == []
    assert all(map(is_public, ["11.0.0.1", "2a00::1", "::ffff:11.0.0.1", "64:ff9b::b00:1"]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lists_of_addresses(tmp_path, encoding):
    files = {
        "feeds.txt": f"# mine\r\n{NEWS}/a#b  # world\r\n\r\n {NEWS}/c\r\n",
        "feeds.opml": f"<opml><body><outline><outline xmlUrl='{NEWS}/d?a&amp;b'/></outline></body>"
        "</opml>",
        "news.txt": f"{NEWS}/e\nOne article.\nAnother, from {NEWS}/f\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding)
    paths, addresses = split_corpus([*map(tmp_path.joinpath, files), tmp_path, f"{NEWS}/c"])
    assert paths == [tmp_path / "news.txt", tmp_path]
    assert addresses == [f"{NEWS}/a#b", f"{NEWS}/c", f"{NEWS}/d?a&b"]


@pytest.mark.parametrize("line", ["news.test/feed", "ftp://news.test/", "World news", "http://a:b"])
def test_a_bad_line_in_a_list_is_named(tmp_path, line):
    (tmp_path / "feeds.txt").write_text(f"{NEWS}\n{line}\n")
    with pytest.raises(InputError, match=r"feeds.txt:2: .* is not an http"):
        split_corpus([tmp_path / "feeds.txt"])
