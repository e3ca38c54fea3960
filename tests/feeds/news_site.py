"""A web site on the loopback address, whose pages a test sets."""

import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def page(text, head=""):
    return (
        f"<!doctype html><html><head><meta charset='utf-8'>{head}</head><body><nav>Home Sport</nav>"
        f"<article><p>{text}</p></article><footer>Subscribe now</footer></body></html>"
    )


def feed(*links, date="Tue, 02 Feb 2021 10:00:00 GMT"):
    items = (
        f"<item><link>{link}</link><description>Summary.</description>"
        f"<pubDate>{date}</pubDate></item>"
        for link in links
    )
    return f"<?xml version='1.0'?><rss version='2.0'><channel>{''.join(items)}</channel></rss>"


def sitemap(dates, root="urlset", item="url"):
    items = (f"<{item}><loc>{at}</loc><lastmod>{on}</lastmod></{item}>" for at, on in dates.items())
    return f"<{root} xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>{''.join(items)}</{root}>"


def reply(status=200, body=b"", **headers):
    def answer(handler):
        handler.send_response(status)
        for name, value in headers.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(body)

    return answer


def endless(chunk, pause=0.0, start=b"HTTP/1.0 200 OK\r\n\r\n"):
    def answer(handler):
        handler.wfile.write(start)
        while True:
            handler.wfile.write(chunk)
            time.sleep(pause)

    return answer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        answer = self.server.pages.get(self.path, reply(404))
        if isinstance(answer, list):
            answer = answer.pop(0)
        if isinstance(answer, str):
            tag = f'"{hash(answer)}"'
            is_same = self.headers["If-None-Match"] == tag
            answer = reply(304) if is_same else reply(200, answer.encode(), ETag=tag)
        with suppress(OSError):  # the client has had enough
            answer(self)

    def log_message(self, *_):
        pass


@contextmanager
def serve():
    """A page is a text, a `reply`, or a list of them to give in turn."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as site:
        site.pages, site.requests = {"/robots.txt": "User-agent: *\nCrawl-delay: 0\n"}, []
        site.url = f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
