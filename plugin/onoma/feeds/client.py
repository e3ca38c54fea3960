"""A polite and bounded HTTP client, which a public site cannot send to a private address."""

import asyncio
import gzip
import io
import ipaddress
import socket
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from importlib.metadata import version
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from protego import Protego
from yarl import URL

AGENT = "onoma"  # the name that robots.txt uses for us
DELAY_SECONDS = 1.0  # between requests to a host whose robots.txt gives no Crawl-delay
REQUEST_SECONDS = 30.0
RUN_SECONDS = 3600.0
MAX_WAIT_SECONDS = 120.0  # a host that asks for a longer wait is left to a later run
MAX_RETRY_AFTER_SECONDS = 7 * 86400.0
MAX_BYTES = 5_000_000  # of a page, unpacked
MAX_LISTING_BYTES = 52_428_800  # the limit of the sitemap protocol
MAX_REDIRECTS = 5
MAX_FAILURES = 5  # in a row, after which a host is left to a later run
_HOSTS_AT_ONCE = 8
_REDIRECTS = (301, 302, 303, 307, 308)
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class FetchError(Exception):
    """An address gave nothing. If the cause is `temporary`, a later run tries again."""

    def __init__(self, cause: str, temporary: bool = False) -> None:
        super().__init__(cause)
        self.temporary = temporary


@dataclass(frozen=True)
class Response:
    url: URL  # after redirects
    status: int
    headers: Mapping[str, str]
    charset: str | None
    body: bytes
    is_private: bool  # whether it came from a private address


@dataclass(frozen=True)
class Request:
    url: URL
    may_be_private: bool  # whether the user gave it, or only private pages led to it
    max_bytes: int
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass
class _Host:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    last_answer: float = 0.0  # Unix time
    failures: int = 0


class Client:
    """Create it inside a running event loop, and `aclose` it.

    Args:
        given: the user's own addresses. Only their hosts and ports may be private.
        retry_after: the Unix time before which each host must be left alone. Changed in place.
    """

    def __init__(self, given: Iterable[URL], retry_after: dict[str, float]) -> None:
        self._given = {(url.host, url.explicit_port) for url in given}
        self._retry_after, self._deadline = retry_after, time.time() + RUN_SECONDS
        self._hosts: dict[str, _Host] = defaultdict(_Host)
        self._robots: dict[tuple[URL, bool], asyncio.Task[Protego]] = {}
        self._slots = asyncio.Semaphore(_HOSTS_AT_ONCE)
        self._sessions = {kind: _session(kind) for kind in ("public", "private", "proxy")}

    async def aclose(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def get(self, request: Request) -> Response:
        """Follow redirects as far as robots.txt allows. The status is a success or 304."""
        response = await self._follow(request, obey_robots=True)
        if response.status >= 300 and response.status != 304:
            raise FetchError(f"HTTP {response.status}")
        return response

    async def robots(self, url: URL, is_private: bool) -> Protego:
        """Return a site's rules, which are read once a run."""
        key = url.origin(), is_private
        if key not in self._robots:
            self._robots[key] = asyncio.create_task(self._read_robots(*key))
        return await self._robots[key]

    async def _read_robots(self, origin: URL, is_private: bool) -> Protego:
        """As RFC 9309 says, a missing file allows everything, and a failing one nothing."""
        try:
            request = Request(origin / "robots.txt", is_private, MAX_BYTES)
            response = await self._follow(request, obey_robots=False)
        except FetchError as error:
            raise FetchError(f"{error}, on asking for robots.txt", temporary=True) from error
        return Protego.parse(response.body.decode("utf-8-sig", "replace"))

    async def _follow(self, request: Request, obey_robots: bool) -> Response:
        for _ in range(MAX_REDIRECTS + 1):
            url, delay = request.url, DELAY_SECONDS
            is_private = await self._check_address(request)
            if obey_robots:
                rules = await self.robots(url, is_private)
                if not rules.can_fetch(str(url), AGENT):
                    raise FetchError("robots.txt forbids it")
                if (stated := rules.crawl_delay(AGENT)) is not None:
                    delay = stated
            response = await self._in_turn(request, is_private, delay)
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                return response
            target = join(url, response.headers["Location"])
            request = replace(request, url=target, may_be_private=is_private)
        raise FetchError(f"more than {MAX_REDIRECTS} redirects")

    async def _check_address(self, request: Request) -> bool:
        """Return whether the host is private, and refuse one that may not be."""
        url = request.url
        if time.time() > self._deadline:
            raise FetchError("this run's time is up", temporary=True)
        try:
            found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, url.port)
        except (OSError, UnicodeError) as error:
            if _proxy(url) and "." in (url.host or ""):  # only the proxy may know public names
                return False
            raise FetchError("the host is unknown", temporary=True) from error
        if all(is_public(str(each[4][0])) for each in found):
            return False
        if not request.may_be_private or (url.host, url.explicit_port) not in self._given:
            raise FetchError("it leads to a private address")
        return True

    async def _in_turn(self, request: Request, is_private: bool, delay: float) -> Response:
        """Send one request at a time to a host, and once more if it says when to retry."""
        name = request.url.host or ""
        host = self._hosts[name]
        async with host.turn:
            for _ in range(2):
                if host.failures >= MAX_FAILURES:
                    raise FetchError(f"its host failed {MAX_FAILURES} times", temporary=True)
                wait = max(host.last_answer + delay, self._retry_after.get(name, 0)) - time.time()
                if wait > MAX_WAIT_SECONDS:
                    raise FetchError("its host asks us to come back later", temporary=True)
                await asyncio.sleep(wait)
                before, host.failures = host.failures, 0
                try:
                    async with self._slots:
                        response = await self._send(request, is_private)
                except FetchError as error:
                    host.failures = before + 1 if error.temporary else 0
                    raise
                finally:
                    host.last_answer = time.time()
                if response.status < 500 and response.status not in (408, 429):
                    return response
                host.failures = before + 1
                seconds = _retry_seconds(response.headers.get("Retry-After", ""))
                if seconds is None:
                    break
                self._retry_after[name] = time.time() + min(seconds, MAX_RETRY_AFTER_SECONDS)
        raise FetchError(f"HTTP {response.status}", temporary=True)

    async def _send(self, request: Request, is_private: bool) -> Response:
        url, body = request.url, bytearray()
        proxy = None if is_private else _proxy(url)
        session = self._sessions["proxy" if proxy else "private" if is_private else "public"]
        try:
            async with session.get(
                url, headers=request.headers, allow_redirects=False, proxy=proxy
            ) as answer:
                if answer.status < 300:
                    if answer.content_type.startswith(("audio/", "video/", "image/")):
                        raise FetchError(f"it is {answer.content_type}, not text")
                    async for chunk in answer.content.iter_any():
                        body += chunk
                        _check_size(len(body), request)
            if body.startswith(b"\x1f\x8b"):  # sitemap.xml.gz
                body[:] = gzip.GzipFile(fileobj=io.BytesIO(body)).read(request.max_bytes + 1)
                _check_size(len(body), request)
        except asyncio.TimeoutError as error:
            raise FetchError(f"it took over {REQUEST_SECONDS:g} s", temporary=True) from error
        except (aiohttp.ClientError, OSError, EOFError, ValueError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise FetchError(f"the transfer failed ({cause})", temporary=True) from error
        return Response(url, answer.status, answer.headers, answer.charset, bytes(body), is_private)


def join(base: URL, link: str) -> URL:
    """Return where a link leads. Raises `FetchError` unless that is an http or https address."""
    try:
        url = base.join(URL(link)).with_fragment(None)
        if url.scheme in ("http", "https") and url.host and url.port:
            return url
    except ValueError:
        pass
    raise FetchError("it is not an http or https address")


def is_public(address: str) -> bool:
    """Whether an IP address is on the internet, also where IPv6 only wraps an IPv4 one."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
        if inner := ip.ipv4_mapped or ip.sixtofour or translated:
            return is_public(str(inner))
        if ip.is_site_local or ip.is_reserved:
            return False
    return ip.is_global and not ip.is_multicast


def _session(kind: str) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(
            resolver=aiohttp.ThreadedResolver(), socket_factory=partial(_socket, kind)
        ),
        headers={"User-Agent": f"{AGENT}/{version('onoma')} (feed reader)"},
        timeout=aiohttp.ClientTimeout(total=REQUEST_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
    )


def _socket(kind: str, address_info: Any) -> socket.socket:
    """Check the address that is really dialled, since a name can change after it was checked."""
    family, socket_type, protocol, _, (address, *_) = address_info
    if kind != "proxy" and is_public(address) != (kind == "public"):
        raise OSError(0, f"its address is not {kind}")
    return socket.socket(family, socket_type, protocol)


def _proxy(url: URL) -> str | None:
    """The proxy that `https_proxy`, `http_proxy` and `no_proxy` choose."""
    proxy = None if proxy_bypass(url.host or "") else getproxies().get(url.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _check_size(size: int, request: Request) -> None:
    if size > request.max_bytes:
        raise FetchError(f"it has over {request.max_bytes:,} bytes")


def _retry_seconds(header: str) -> float | None:
    """Retry-After gives seconds or a date."""
    try:
        date = parsedate_tz(header)
        return mktime_tz(date) - time.time() if date else float(int(header))
    except (ValueError, OverflowError):
        return None
