"""NeMo's manifests: a JSON object a line. With a `pred_text`, `text` is the reference and stays."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from onoma_kws.transcripts import whisper
from onoma_kws.transcripts.edits import Replacement
from onoma_kws.transcripts.json_text import parse_json, rewrite_json
from onoma_kws.transcripts.letters import letters_of, patch_strings, patched, spliced
from onoma_kws.transcripts.plain import lines_of
from onoma_kws.transcripts.tracks import Track


def read(source: str, path: Path) -> list[Track]:
    """A track for each audio file, named as that is less its suffix, with a turn for each line."""
    tracks: dict[str, Track] = {}
    letters = 0
    for line, _, item in _items(source, path):
        with whisper.reporting(path, "a line of a NeMo manifest", line):
            tokens = whisper.read_result([_as_segment(item)], letters)
            audio, offset = item["audio_filepath"], whisper.seconds(item.get("offset")) or 0.0
            name = "_".join(PureWindowsPath(audio).stem.split())
        for index, each in enumerate(tokens):
            each.start, each.end, each.opens_turn = (
                each.start + offset,
                each.end + offset,
                not index,
            )
            letters += len(each.text)
        tracks.setdefault(audio, Track([], name)).tokens += tokens
    return list(tracks.values())


def edit(source: str, replacements: Sequence[Replacement]) -> str:
    lines = list(_items(source, Path()))
    old = [_as_segment(item) for _, _, item in lines]
    new = whisper.edit_result(old, replacements)
    # With timestamps, a line also has its text as a list of sentences.
    sentences = [_sentences(item) or [{"segment": item[_text_key(item)]}] for _, _, item in lines]
    texts = [each["segment"] for held in sentences for each in held]
    patches = patch_strings(texts, replacements, letters_of("".join(s["text"] for s in old)))
    revised = iter([patched(text, patches.get(index, {})) for index, text in enumerate(texts)])
    splices = []
    for (_, (start, stop), item), before, after, held in zip(
        lines, old, new, sentences, strict=True
    ):
        held = [{**each, "segment": next(revised)} for each in held]
        if after is not before:
            values = {_text_key(item): after["text"], "word": after["words"]}
            values |= {"segment": held} if _sentences(item) else {}
            edited = {key: values.get(key, each) for key, each in item.items()}
            splices.append((start, stop, rewrite_json(source[start:stop], item, edited)))
    return spliced(source, splices)


def _items(source: str, path: Path) -> Iterator[tuple[int, tuple[int, int], Any]]:
    for line, match in lines_of(source):
        yield line, match.span(), parse_json(match[0], path, line)


def _text_key(item: dict[str, Any]) -> str:
    return "pred_text" if "pred_text" in item else "text"


def _as_segment(item: dict[str, Any]) -> dict[str, Any]:
    text, end = item[_text_key(item)], item.get("duration")
    return {"text": text, "start": 0.0 if end else None, "end": end, "words": item.get("word")}


def _sentences(item: dict[str, Any]) -> list[dict[str, Any]]:
    held = item.get("segment")
    is_list = isinstance(held, list) and all(isinstance(each, dict) for each in held)
    return held if held and is_list and all("segment" in each for each in held) else []
