"""Edits of a list of timed words, which must still have one word an item afterwards."""

import re
from collections.abc import Iterator, Mapping, Sequence

from onoma_kws.transcripts.edits import share_time
from onoma_kws.transcripts.letters import Patch, patched
from onoma_kws.transcripts.tracks import Cue

_SPACED_WORD = re.compile(r"\s*\S+")


def patch_words(
    words: Sequence[Cue], patches: Mapping[int, Patch], first: int = 0
) -> Iterator[tuple[int, Cue | None]]:
    """Yield each word of the new list: the index of the old one, and what it becomes or None.

    `patches` count the words from `first`. An emptied word leaves its time to the changed one
    before it, and a word that has become several shares its time among them.
    """
    texts = {
        index: patched(each.text, patches[first + index])
        for index, each in enumerate(words)
        if first + index in patches
    }
    is_spaced = any(each.text.startswith(" ") for each in words)  # as Whisper's are
    for index, word in enumerate(words):
        if index not in texts:
            yield index, None
        elif parts := _SPACED_WORD.findall(texts[index]):
            last = index
            while not texts.get(last + 1, "kept").strip():
                last += 1
            if len(parts) <= len(word.text.split()):
                parts = [texts[index]]
            elif not is_spaced:
                parts = [each.strip() for each in parts]
            end = words[last].end or word.end
            if word.start is None or end is None:
                yield from ((index, Cue(each, word.start, end)) for each in parts)
                continue
            times = share_time([each.strip() for each in parts], word.start, end)
            for text, span in zip(parts, times, strict=True):
                start, stop = (at if at in (word.start, end) else round(at, 3) for at in span)
                yield index, Cue(text, start, stop)
