"""examples/serve.py, run as a user runs it."""

import asyncio
import re
import subprocess
import sys

import aiohttp
import pytest
from api.spoken import HEARD, MEANT, whisper
from doc_pages import ROOT


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, "-u", ROOT / "examples/serve.py", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
        finally:
            server.terminate()


def post(address, *requests):
    async def one(session, request):
        async with session.post("/recover", **request) as response:
            is_json = response.content_type == "application/json"
            return response.status, await response.json() if is_json else None

    async def together():
        async with aiohttp.ClientSession(address) as session:
            return await asyncio.gather(*(one(session, each) for each in requests))

    return asyncio.run(together())


def test_calls_at_once_each_have_their_own_names(address):
    calls = [
        {"speech": HEARD, "names": ["Navalny"]},
        {"speech": HEARD, "names": ["Tsitsipas"], "date": "2021-04-04", "document": 5},
        {"speech": whisper(HEARD), "names": [{"name": "Navalny", "weight": 2}]},
    ]
    replies = [reply for _, reply in post(address, *({"json": each} for each in calls * 3))]
    assert [each["output"] for each in replies] == [MEANT, HEARD, whisper(MEANT)] * 3
    assert [each["new"] for each in replies[0]["edits"]] == ["Navalny,"]


def test_bad_requests_are_refused(address):
    wrong = [[], {}, {"speech": HEARD, "names": "names.txt"}, {"speech": HEARD, "posteriors": 1}]
    requests = [*({"json": each} for each in wrong), {"data": b"\xff"}, {"data": "[" * 99_999}]
    assert [(code, *reply) for code, reply in post(address, *requests)] == [(400, "error")] * 6
    page = {"json": {"speech": HEARD}, "headers": {"Origin": "null"}}
    assert post(address, page) == [(403, None)]


def test_a_stream_whose_names_change(address):
    turn = {"chunk": HEARD, "flush": True}

    async def talk():
        async with aiohttp.ClientSession(address) as session, session.ws_connect("/stream") as live:
            replies = []
            for message in [turn, {"time": "soon"}, {"names": ["Navalny"]}, turn]:
                await live.send_json(message)
                replies.append(await live.receive_json())
            return replies

    before, refused, _, after = asyncio.run(talk())
    assert [" ".join(w["word"] for w in each["words"]) for each in (before, after)] == [
        HEARD,
        MEANT,
    ]
    assert "must be in seconds" in refused["error"]
