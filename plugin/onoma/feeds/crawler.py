"""From addresses to the articles that earlier runs have not read."""

import asyncio
import datetime
import hashlib
import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace

from yarl import URL

from onoma.corpus.collection import Article
from onoma.corpus.documents import kind_of_content, parse_document
from onoma.feeds import client, listings
from onoma.feeds.addresses import without_password
from onoma.feeds.client import Client, FetchError, Request, Response, join
from onoma.feeds.listings import Link
from onoma.feeds.sources import Sources, Visit

_MAX_DEPTH = 3  # home page, sitemap index, sitemap, and one to spare
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}

logger = logging.getLogger(__name__)


def fetch_articles(
    addresses: Sequence[str], sources: Sources, max_pages: int, keep_days: int = 0
) -> tuple[list[Article], int]:
    """Read feeds, sitemaps and pages, and log what each gave. A dead one does not stop the rest.

    Args:
        addresses: those to read now.
        sources: what earlier runs read. It is changed in place; save it once the articles are safe.
        max_pages: how many links of one address to follow, newest first. The rest wait for later.
        keep_days: links more days older than their listing's newest are passed over; 0 for none.

    Returns:
        The new articles, each with a date and with its address as its id, and the number of
        addresses that answered.
    """
    for address in addresses:
        sources.visits.setdefault(address, Visit())

    async def crawl() -> list[_Yield | None]:
        given = []
        for address in sources.visits:
            with suppress(FetchError):  # reported when it is read
                given.append(join(URL(), address))
        async with aclosing(Client(given, sources.retry_after)) as web:
            crawler = _Crawler(web, sources, keep_days)
            return await asyncio.gather(*(crawler.read(each, max_pages) for each in addresses))

    yields = [each for each in asyncio.run(crawl()) if each]
    return [article for each in yields for article in each.articles], len(yields)


@dataclass
class _Yield:
    """What one of the user's addresses has given in this run."""

    links_left: int
    articles: list[Article] = field(default_factory=list)
    failed: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by cause
    waiting: int = 0


class _Crawler:
    def __init__(self, web: Client, sources: Sources, keep_days: int) -> None:
        self._web, self._sources, self._keep_days = web, sources, keep_days
        self._done = {key for visit in sources.visits.values() for key in visit.all_done()}
        self._started: set[str] = set()

    async def read(self, address: str, max_pages: int) -> _Yield | None:
        """Return what an address gives, or None if it is dead."""
        got, shown = _Yield(max_pages), without_password(address)
        try:
            await self._visit(join(URL(), address), True, self._sources.visits[address], got, 0)
        except FetchError as error:
            logger.warning("Could not read %s: %s", shown, error)
            return None
        waiting = f"; {got.waiting:,} more links wait for the next update" if got.waiting else ""
        logger.info("%s: %s new%s", shown, f"{len(got.articles):,}", waiting)
        for cause, failed in got.failed.items():
            more = f" and {len(failed) - 1:,} more" if failed[1:] else ""
            logger.warning("  could not read %r%s: %s", without_password(failed[0]), more, cause)
        return got

    async def _visit(self, url: URL, private: bool, visit: Visit, got: _Yield, depth: int) -> bool:
        """Read an address and its new links. Return whether none is left for a later run."""
        request = Request(url, private, client.MAX_LISTING_BYTES, visit.conditions)
        response = await self._web.get(request)
        if response.status == 304:
            return True
        links = await self._links(response, depth)
        if links is None:
            got.articles.append(_dated(await _page(response), None))
        links = sorted(links or (), key=lambda each: each.date or datetime.date.max, reverse=True)
        today = datetime.date.today()
        newest = min(next((each.date for each in links if each.date), today), today)
        done, below, is_settled = [], {}, True
        for link in links:
            key, child = _key(response.url, link), visit.listings.get(link.address, Visit())
            if key in self._done or 0 < self._keep_days < (newest - (link.date or today)).days:
                is_done = True
            else:
                is_done = await self._follow(response, link, key, child, got, depth)
            # A listing with no stated version may change while this one stays the same.
            if is_done and (link.version or not link.is_listing):
                done.append(key)
            else:
                is_settled = False
            if link.is_listing and child != Visit():
                below[link.address] = child
        stated = {ask: response.headers.get(name, "") for name, ask in _CONDITIONS.items()}
        visit.conditions = {ask: x for ask, x in stated.items() if is_settled and x and x.isascii()}
        visit.done, visit.listings = done, below
        return is_settled

    async def _follow(
        self, origin: Response, link: Link, key: str, child: Visit, got: _Yield, depth: int
    ) -> bool:
        """Read one link, and return whether it is finished with."""
        if key in self._started:  # through another listing; the next run will know how it went
            return False
        if link.address and got.links_left == 0:
            got.waiting += 1
            return False
        self._started.add(key)
        article, is_done = link.entry, True
        try:
            if link.address:
                got.links_left -= 1
                url = join(origin.url, link.address)
                if link.is_listing:
                    return await self._visit(url, origin.is_private, child, got, depth + 1)
                article = article and replace(article, id=without_password(str(url)))
                request = Request(url, origin.is_private, client.MAX_BYTES)
                article = _fuller(await _page(await self._web.get(request)), article)
        except FetchError as error:
            got.failed[str(error)].append(link.address[:200])
            is_done = not error.temporary
        if article and article.full_text.strip():
            got.articles.append(_dated(replace(article, id=article.id or key), link.date))
        return is_done

    async def _links(self, response: Response, depth: int) -> list[Link] | None:
        """Return the links of a listing, or None for a page that is itself an article."""
        kind, body = kind_of_content(response.body), response.body
        if depth > _MAX_DEPTH:
            raise FetchError("its listings are nested too deeply")
        try:
            if kind == ".rss":
                return await asyncio.to_thread(listings.feed_links, body, response.charset)
            if kind in (".sitemap", ".opml"):
                return (listings.opml_links if kind == ".opml" else listings.sitemap_links)(body)
        except Exception as error:  # whatever a parser makes of one site must not end the run
            raise FetchError(str(error), temporary=True) from error
        if response.url.path_qs != "/" or len(body) > client.MAX_BYTES:
            return None
        rules = await self._web.robots(response.url, response.is_private)
        found = listings.advertised_feed(body) or rules.sitemaps
        return [Link(address, is_listing=True) for address in found] or None


async def _page(response: Response) -> Article:
    data, kind = response.body, kind_of_content(response.body)
    if not kind and "html" in response.headers.get("Content-Type", ""):
        kind = ".html"
    if kind not in (".html", ".pdf"):
        raise FetchError("it is not a web page or a PDF")
    if len(data) > client.MAX_BYTES:
        raise FetchError(f"it has over {client.MAX_BYTES:,} bytes")
    try:
        (article,) = await asyncio.to_thread(parse_document, data, kind, response.charset)
    except ValueError as error:
        raise FetchError(f"it {error}") from error
    return replace(article, id=without_password(str(response.url)))


def _fuller(page: Article, entry: Article | None) -> Article:
    """The feed's title, date and category, with the longer text: a page may be behind a paywall."""
    if entry is None:
        return page
    text = max(page.text, entry.text, key=len)
    return replace(entry, text=text, title=entry.title or page.title, date=entry.date or page.date)


def _dated(article: Article, listed: datetime.date | None) -> Article:
    """Every article needs a date to expire, and one in the future would make the rest look old."""
    today = datetime.date.today()
    return replace(article, date=min(article.date or listed or today, today))


def _key(base: URL, link: Link) -> str:
    name = link.address or (link.entry.full_text if link.entry else "")
    if link.address:
        with suppress(FetchError):
            name = str(join(base, link.address))
    data = f"{name} {link.version}".encode(errors="replace")
    return hashlib.blake2b(data, digest_size=8).hexdigest()
