"""A `Recoverer` behind HTTP, on the loopback address.

    pip install aiohttp
    python serve.py [--model MODEL] [--names FILE] [--port 8000]

POST /recover takes JSON: "speech" (text, or a recogniser's JSON) and any of "names", "context",
"date" and "document". /stream is a WebSocket. Each of its messages is answered, and has any of
"names" (in place of the last), "chunk", "time" and "flush".

It has no authentication. To serve other machines, put a reverse proxy in front of it.
"""

import argparse
import asyncio
import json
from dataclasses import asdict

from aiohttp import web

import onoma

MOST_BYTES = 10_000_000
RECOVERER = web.AppKey("recoverer", onoma.Recoverer)


def parse(data: str | bytes, keys: set[str]) -> dict:
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise onoma.OnomaError(f"not JSON: {error}") from error
    if not isinstance(fields, dict) or fields.keys() - keys:
        raise onoma.OnomaError(f"expected an object with any of {', '.join(sorted(keys))}")
    return fields


def answer(recoverer: onoma.Recoverer, data: bytes) -> dict:
    fields = parse(data, {"speech", "names", "context", "date", "document"})
    result = recoverer.recover(fields.pop("speech", None), **fields)
    edits = list(map(asdict, result.edits))
    return {"output": result.output, "edits": edits, "warnings": result.warnings}


def step(stream: onoma.Stream, data: str) -> dict:
    fields = parse(data, {"names", "chunk", "time", "flush"})
    warnings = stream.set_names(fields["names"]) if "names" in fields else []
    words = stream.feed(fields.get("chunk", []), fields.get("time")).words
    words += stream.flush().words if fields.get("flush") else []
    return {"words": list(map(asdict, words)), "warnings": warnings}


async def recover(request: web.Request) -> web.Response:
    try:  # in a thread, so that a long transcript holds up no stream
        reply = await asyncio.to_thread(answer, request.app[RECOVERER], await request.read())
    except onoma.OnomaError as error:
        return web.json_response({"error": str(error)}, status=400)
    return web.json_response(reply)


async def live(request: web.Request) -> web.WebSocketResponse:
    socket, stream = web.WebSocketResponse(max_msg_size=MOST_BYTES), request.app[RECOVERER].stream()
    await socket.prepare(request)
    async for message in socket:
        if message.type == web.WSMsgType.ERROR:
            break
        try:
            await socket.send_json(await asyncio.to_thread(step, stream, message.data))
        except onoma.OnomaError as error:
            await socket.send_json({"error": str(error)})
    return socket


@web.middleware
async def refuse_web_pages(request: web.Request, handler) -> web.StreamResponse:
    """Any page in a browser can reach the loopback address, and could read the names."""
    if "Origin" in request.headers:
        raise web.HTTPForbidden(text="requests from web pages are refused")
    return await handler(request)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", help="from `onoma train`; its updates are taken up")
    parser.add_argument("--names", help="a file of names that every call looks for")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    options = parser.parse_args()
    app = web.Application(client_max_size=MOST_BYTES, middlewares=[refuse_web_pages])
    app[RECOVERER] = onoma.Recoverer(options.model, options.names)
    app.add_routes([web.post("/recover", recover), web.get("/stream", live)])
    web.run_app(app, host="127.0.0.1", port=options.port)
