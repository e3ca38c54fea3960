import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from onoma.cli.corpus_options import encoding_option
from onoma.recovery.options import RecoveryOptions
from onoma_kws.errors import InputError, OnomaError

if TYPE_CHECKING:
    from onoma.api.result import Result
    from onoma.api.stream import Stream

_FILE = click.Path(dir_okay=False, path_type=Path)
_STDIN = "standard input"


@click.command("stream")
@click.option("--model", type=click.Path(path_type=Path), help="From `onoma train`.")
@click.option("--names", type=_FILE, help="Your own names: one a line, or a table.")
@click.option("--context", type=click.Path(path_type=Path), help="The script, agenda or slides.")
@click.option("--corrections", type=_FILE, multiple=True, help="A changes.tsv with your verdicts.")
@encoding_option
@click.option("--language", help="Such as en, fr or es.  [default: the model's, or en]")
@click.option("--calibration", type=_FILE, help="From `onoma calibrate`.")
@click.option("--threshold", type=float, help="The confidence from which a name is written.")
@click.option("--tokens", type=_FILE, help="tokens.txt: the input is posteriors.")
@click.option("--frame-shift", type=float, help="The seconds of a frame of the posteriors.")
@click.option("--document", default="speech", help="Its id, in a list that has a document column.")
@click.option("--json", "as_json", is_flag=True, help="Write JSON lines with times and edits.")
def command(
    context: Path | None, threshold: float | None, document: str, as_json: bool, **sources: Any
) -> None:
    """Put names into live speech, from standard input to standard output.

    Each word is written once, at most 2 s of audio after its end. A line of input is one of:

    \b
    some words                                 timed by their length
    {"word": "it", "start": 1.2, "end": 1.4}   or a segment of Whisper's, or a list of either
    {"time": 9.5}                              the audio has come this far, with no new word
    nothing                                    the turn is over: write all that waits

    With --tokens, the input is arrays [frame, token], one after another, as numpy.save writes them.
    """
    from onoma.api.recoverer import Recoverer
    from onoma.names.context import read_context

    if not (context or any(sources[each] for each in ("model", "names", "corrections"))):
        raise OnomaError("there are no names to look for: give a model, a list or a context")
    texts = read_context(context, encoding=sources["encoding"]).texts() if context else None
    recoverer = Recoverer(**sources, options=RecoveryOptions(threshold=threshold))
    stream = recoverer.stream(context=texts, document=document)
    feed = _feed_arrays if sources["tokens"] else _feed_lines
    try:
        for result in feed(stream, sys.stdin.buffer):
            _write(result, as_json)
    finally:  # neither bad input nor Ctrl-C loses the words that wait
        _write(stream.flush(), as_json)


def _feed_lines(stream: "Stream", file: BinaryIO) -> Iterator["Result"]:
    for number, raw in enumerate(file, 1):
        try:
            line = raw.decode("utf-8-sig").strip()
            is_json = line.startswith("{") or line.replace(" ", "").startswith(("[{", "[]"))
            chunk = json.loads(line) if is_json else line
            if isinstance(chunk, dict) and chunk.keys() == {"time"}:
                yield stream.feed((), float(chunk["time"]))
            else:
                yield stream.feed(chunk) if line else stream.flush()
        except (OnomaError, ValueError, TypeError) as error:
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
