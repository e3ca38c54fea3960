"""Whisper's results, as openai-whisper, faster-whisper, WhisperX and whisper.cpp lay them out.

The segments' texts are the transcript. Their words, and the text and words of the whole, are
copies that give times and follow each edit.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate
from numbers import Real
from pathlib import Path
from typing import Any

from onoma_kws.errors import InputError
from onoma_kws.formats.fields import MAX_SECONDS
from onoma_kws.transcripts.edits import Replacement
from onoma_kws.transcripts.json_text import DerivedList, parse_json, rewrite_json
from onoma_kws.transcripts.letters import Patch, letters_of, patch_strings, patched
from onoma_kws.transcripts.tracks import Cue, FileToken, Track, fill_times, tokens_of
from onoma_kws.transcripts.word_lists import patch_words

_SEGMENTS = ("segments", "transcription")
_ALL_WORDS = ("words", "word_segments")
_CONFIDENCES = ("probability", "score", "p", "confidence")
_TUPLE_FIELDS = ("start", "end", "word", "probability")  # faster-whisper's Word, before 1.1


def read(source: str, path: Path) -> list[Track]:
    result = parse_json(source, path)
    with reporting(path, "Whisper's JSON"):
        return [Track(read_result(result))]


def edit(source: str, replacements: Sequence[Replacement]) -> str:
    result = parse_json(source, Path())
    return rewrite_json(source, result, edit_result(result, replacements))


@contextmanager
def reporting(path: Path | str, expected: str, line: int | None = None) -> Iterator[None]:
    """Report a value of the wrong shape as bad input."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(path, "not UTF-8 text; save the file as UTF-8", line) from error
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(path, f"not {expected}: {cause}", line) from error


def read_result(result: Any, first_number: int = 0) -> list[FileToken]:
    """The tokens of a result: an object with segments or a text, or a list of segments."""
    segments, cues, is_turn = _segments(result), list[Cue](), False
    for segment in segments:
        whole, words = _cue(segment), [_cue(each) for each in _words(segment)]
        if any(each.text for each in words):
            fill_times(words, whole.start, whole.end)
        else:
            words = [whole]
        for each in words:
            each.speaker = each.speaker or whole.speaker
        words[0].opens_turn, is_turn = is_turn, bool(segment.get("speaker_turn_next"))
        cues += words
    for key in filter(result.get, _ALL_WORDS) if _segments_key(result) else ():
        words = [_cue(each) for each in result[key]]
        cues = cues if any(map(_words, segments)) else words  # OpenAI's service has only these
    text = ("" if _cuts_words(result) else " ").join(each["text"] for each in segments)
    text.encode()  # refuses what was not UTF-8
    return tokens_of(cues, text, first_number)


def edit_result(result: Any, replacements: Sequence[Replacement]) -> Any:
    """Return a result with the replacements made. It shares its unchanged parts with the old."""
    old = _segments(result)
    texts = [each["text"] for each in old]
    letters, new = letters_of("".join(texts)), list(old)
    for index, patch in _patch_texts(texts, replacements, _cuts_words(result)).items():
        new[index] = {**old[index], "text": patched(texts[index], patch)}
    # A segment with no words stands for itself, lest its letters be sought among the others'.
    lists = [_words(each) or [{"text": each["text"]}] for each in old]
    for index, words in _edit_word_lists(lists, replacements, letters).items():
        if _words(old[index]):
            new[index] = {**new[index], _words_key(old[index]): words}
    if not isinstance(result, Mapping):
        return new
    if (key := _segments_key(result)) is None:
        return new[0]
    edited = {**result, key: new}
    if isinstance(text := result.get("text"), str):
        edited["text"] = patched(text, patch_strings([text], replacements, letters).get(0, {}))
    for key in filter(result.get, _ALL_WORDS):
        edited[key] = _edit_word_lists([result[key]], replacements, letters).get(0, result[key])
    return edited


def _cuts_words(result: Any) -> bool:
    """whisper.cpp may end a segment inside a word; the next then begins with no space."""
    is_cpp = _segments_key(result) == "transcription"
    return is_cpp and any(each["text"].startswith(" ") for each in _segments(result))


def _patch_texts(
    texts: Sequence[str], replacements: Sequence[Replacement], as_one: bool
) -> dict[int, Patch]:
    if not as_one:
        return patch_strings(texts, replacements)
    starts, patches = list(accumulate(map(len, texts), initial=0)), dict[int, Patch]()
    for at, new in patch_strings(["".join(texts)], replacements).get(0, {}).items():
        index = bisect_right(starts, at) - 1
        patches.setdefault(index, {})[at - starts[index]] = new
    return patches


def _edit_word_lists(
    lists: Sequence[Sequence[Any]], replacements: Sequence[Replacement], letters: str
) -> dict[int, DerivedList]:
    """The lists that change, by index."""
    cues = [[_cue(each) for each in words] for words in lists]
    texts = [each.text for words in cues for each in words]
    patches, edited = patch_strings(texts, replacements, letters), {}
    firsts = accumulate(map(len, lists), initial=0)
    for number, (words, first) in enumerate(zip(lists, firsts, strict=False)):
        if any(index in patches for index in range(first, first + len(words))):
            revised = list(patch_words(cues[number], patches, first))
            edited[number] = DerivedList(
                words[index] if cue is None else _revised(words[index], cue)
                for index, cue in revised
            )
            edited[number].origins = [index for index, _ in revised]
    return edited


def _revised(word: Any, cue: Cue) -> Any:
    if not isinstance(word, Mapping):
        return [cue.start, cue.end, cue.text, *word[3:]]
    values: dict[str, Any] = {_text_key(word): cue.text, "start": cue.start, "end": cue.end}
    if "offsets" in word and cue.start is not None and cue.end is not None:
        offsets = {"from": round(cue.start * 1000), "to": round(cue.end * 1000)}
        values["offsets"] = {**word["offsets"], **offsets}
        clocks = {key: _clock(each) for key, each in offsets.items()}
        values["timestamps"] = {**word.get("timestamps", {}), **clocks}
    return {key: values.get(key, each) for key, each in word.items()}


def _clock(milliseconds: int) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return f"{minutes // 60:02d}:{minutes % 60:02d}:{rest // 1000:02d},{rest % 1000:03d}"


def _segments_key(result: Any) -> str | None:
    keys = _SEGMENTS if isinstance(result, Mapping) else ()
    return next((key for key in keys if result.get(key) is not None), None)


def _segments(result: Any) -> Sequence[Any]:
    key = _segments_key(result)
    segments = result[key] if key else [result] if isinstance(result, Mapping) else result
    if not isinstance(segments, list | tuple) or not all(isinstance(s, Mapping) for s in segments):
        raise TypeError("the segments must be a list of objects")
    return segments


def _words_key(segment: Mapping[str, Any]) -> str:
    return "words" if "words" in segment else "tokens"


def _words(segment: Mapping[str, Any]) -> Sequence[Any]:
    """Its timed words or, from whisper.cpp, parts of words. The others' `tokens` are only ids."""
    words = segment.get(_words_key(segment)) or []
    return [] if words and isinstance(words[0], Real) else words


def _text_key(item: Mapping[str, Any]) -> str:
    return "word" if "word" in item else "text"


def _cue(item: Any) -> Cue:
    if isinstance(item, list | tuple):
        item = dict(zip(_TUPLE_FIELDS, item, strict=False))
    text = item[_text_key(item)]
    if not isinstance(text, str):
        raise TypeError(f"a text must be a string, not {text!r:.40}")
    if offsets := item.get("offsets"):
        start, end = offsets["from"] / 1000, offsets["to"] / 1000
    else:
        start, end = item.get("start"), item.get("end")
    stated = next((item[key] for key in _CONFIDENCES if key in item), None)
    speaker = item.get("speaker")
    return Cue(
        "" if text.startswith("[_") and text.endswith("]") else text,  # whisper.cpp's [_BEG_]
        seconds(start),
        seconds(end),
        float(stated) if stated is not None and 0 <= float(stated) <= 1 else None,
        None if speaker is None else str(speaker),
    )


def seconds(value: Any) -> float | None:
    """A time, or None for a null or for the NaN that WhisperX gives a word it cannot align."""
    if value is None or value != value:
        return None
    if not -1 <= float(value) <= MAX_SECONDS:
        raise ValueError(f"{value} is not a time in seconds")
    return max(float(value), 0.0)
