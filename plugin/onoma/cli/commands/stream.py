import io
import json
import logging
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from onoma.cli.common_options import (
    PATH,
)
from onoma.cli.recovery_options import name_options
from onoma.recovery.options import RecoveryOptions
from onoma_kws.errors import InputError, OnomaError

if TYPE_CHECKING:
    from onoma.api.result import Result
    from onoma.api.stream import Stream

_JSON = re.compile(r"""[\[\s]*\{\s*(["'}]|$)|\[\s*\]""")  # and not {laughter} or [music]
_STDIN = "standard input"

logger = logging.getLogger(__name__)


@click.command("stream")
@name_options
@click.option("--tokens", type=PATH, help="tokens.txt: the input is posteriors.")
@click.option("--frame-shift", type=float, help="The seconds of a frame of the posteriors.")
@click.option("--date", help="Of the speech, such as 2021-04-04, for a model.  [default: none]")
@click.option("--document", default="speech", help="Its id in a list or a context.")
@click.option("--json", "as_json", is_flag=True, help="Write JSON lines with times and edits.")
def command(
    context: tuple[Path, ...],
    threshold: float | None,
    date: str | None,
    document: str,
    as_json: bool,
    **sources: Any,
) -> None:
    """Put names into live speech, from standard input to standard output.

    Each word is written once, at most 2 s of audio after its end. A line of input is one of:

    \b
    some words                                 timed by their length
    {"word": "it", "start": 1.2, "end": 1.4}   or a segment of Whisper's, or a list of either
    {"time": 9.5}                              the audio has come this far, with no new word
    {"names": ["Sall"]}                        seek these too, in place of the last such line's
    nothing                                    the turn is over: write all that waits

    With --tokens, the input is arrays [frame, token], one after another, as numpy.save writes them.
    An update of --model is taken up while the stream runs.
    """
    from onoma.api.recoverer import Recoverer

    recoverer = Recoverer(**sources, options=RecoveryOptions(threshold=threshold))
    stream = recoverer.stream(context=context, date=date, document=document)
    if not (context or any(sources[each] for each in ("model", "names", "corrections"))):
        logger.warning('There are no names to look for until a line gives {"names": [...]}')
    file, encoding = sys.stdin.buffer, sources["encoding"] or "utf-8-sig"
    results = (
        _feed_arrays(stream, file) if sources["tokens"] else _feed_lines(stream, file, encoding)
    )
    try:
        for result in results:
            _write(result, as_json)
    finally:  # neither bad input nor Ctrl-C loses the words that wait
        _write(stream.flush(), as_json)


def _feed_lines(stream: "Stream", file: BinaryIO, encoding: str) -> Iterator["Result"]:
    for number, raw in enumerate(file, 1):
        try:
            line = raw.decode(encoding).strip()
            chunk: Any = json.loads(line) if _JSON.match(line) else line
            keys = list(chunk) if isinstance(chunk, dict) else None
            if keys == ["names"]:
                for warning in stream.set_names(chunk["names"]):
                    logger.warning("%s:%d: %s", _STDIN, number, warning)
            elif keys == ["time"]:
                yield stream.feed((), float(chunk["time"]))
            else:
                yield stream.feed(chunk) if line else stream.flush()
        except UnicodeDecodeError as error:
            raise InputError(_STDIN, f"not {error.encoding}; give --encoding", number) from error
        except RecursionError as error:
            raise InputError(_STDIN, "the JSON is nested too deeply", number) from error
        except (OnomaError, ValueError, TypeError, OverflowError) as error:
            raise InputError(_STDIN, getattr(error, "cause", str(error)), number) from error


def _feed_arrays(stream: "Stream", file: BinaryIO) -> Iterator["Result"]:
    import numpy as np

    buffered = file if isinstance(file, io.BufferedReader) else io.BufferedReader(file)  # type: ignore[type-var]
    pipe = SimpleNamespace(read=buffered.read)  # NumPy would seek in a real file
    while buffered.peek(1):
        try:
            chunk = np.lib.format.read_array(pipe, allow_pickle=False)
        except ValueError as error:
            raise InputError(_STDIN, f"not an array from numpy.save ({error})") from error
        yield stream.feed(chunk)


def _write(result: "Result", as_json: bool) -> None:
    if result.words and as_json:
        words, edits = ([vars(each) for each in items] for items in (result.words, result.edits))
        record = {"text": result.text, "words": words, "edits": edits}
        click.echo(json.dumps(record, ensure_ascii=False).encode())
    elif result.words:
        click.echo(result.text.encode())
