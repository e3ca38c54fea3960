"""The links of feeds, sitemaps, OPML files and home pages."""

import datetime
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from defusedxml import ElementTree

from onoma.corpus.collection import Article
from onoma.corpus.dates import parse_date
from onoma.corpus.documents import feed_entries


@dataclass(frozen=True)
class Link:
    """An item of a listing: a page, or another listing."""

    address: str  # as written, so it may be relative; empty for a feed's entry with no link
    is_listing: bool = False
    date: datetime.date | None = None
    entry: Article | None = None  # what a feed itself says of the article
    version: str = ""  # when a sitemap last changed, if its index says


def feed_links(data: bytes, charset: str | None) -> list[Link]:
    return [Link(link, False, entry.date, entry) for link, entry in feed_entries(data, charset)]


def sitemap_links(data: bytes) -> list[Link]:
    """Return the pages of a sitemap, or the sitemaps of an index."""
    root, links = _parse_xml(data), []
    is_index = root.tag.endswith("sitemapindex")
    for item in root:
        changed, date = item.findtext("{*}lastmod", "").strip(), None
        with suppress(ValueError):
            date = parse_date(item.findtext(".//{*}publication_date", changed).strip())
        if address := item.findtext("{*}loc", "").strip():
            links.append(Link(address, is_index, date, version=changed if is_index else ""))
    return links


def opml_links(data: bytes) -> list[Link]:
    outlines = _parse_xml(data).iter("outline")
    found = (value for each in outlines for key, value in each.items() if key.lower() == "xmlurl")
    if not (links := [Link(each.strip(), True) for each in found if each.strip()]):
        raise ValueError("it lists no feed: no outline has an xmlUrl")
    return links


def advertised_feed(page: bytes) -> list[str]:
    """Return a web page's first feed, if it has one. Later ones are often readers' comments."""
    from trafilatura import load_html

    tree = load_html(page)
    query = "//link[contains(@type, 'rss+xml') or contains(@type, 'atom+xml')]/@href"
    return [] if tree is None else list(map(str, tree.xpath(query)[:1]))


def _parse_xml(data: bytes) -> Any:
    try:
        return ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"not well-formed XML ({error})") from error
