"""Merging and splitting the items of a JSON list of timed words after an edit."""

import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any

from onoma_kws.transcripts.json_files.source import DerivedList
from onoma_kws.transcripts.json_files.strings import String, columns, put
from onoma_kws.transcripts.json_files.times import Times, field
from onoma_kws.transcripts.word_lists import regroup

_OUTER = re.compile(r"^\W+|\W+$")  # so that copies with and without punctuation agree on times


def relist(changed: Mapping[int, Sequence[String]], times: Sequence[Times]) -> None:
    """Drop emptied items and split those that gained words, in place.

    Args:
        changed: by the index of their item, the strings of one list that were edited. An item
            may have several, as Deepgram's have `punctuated_word` and `word`.
        times: the fields to share out.
    """
    _, nodes, keys, depth = next(iter(changed.values()))[0]
    parent, name, items = nodes[depth - 1], keys[depth - 1], nodes[depth]
    table = columns(parent, len(items)) if depth == len(keys) - 1 else {}  # as sherpa-onnx has
    if table:
        items = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]

    def place(index: int, rank: int = 0) -> tuple[Any, ...]:
        return (changed[index][rank].keys if index in changed else keys)[depth + 1 :] or (name,)

    def text(index: int, rank: int = 0) -> str:
        return str(field(items[index], ".".join(map(str, place(index, rank))))).replace("▁", " ")

    texts = list(map(text, range(len(items))))
    space = None if table or " " not in texts else texts.index(" ")  # Rev has an item for each
    listed = []
    for index, last, words in regroup(texts, {at: own[0].text for at, own in changed.items()}):
        parts = [items[index], *(deepcopy(items[index]) for _ in words[1:])]
        for rank in range(len(changed[index])) if len(words) > 1 else ():
            own, (*path, key) = text(index, rank).split(), place(index, rank)
            for part, word in zip(parts, own if rank and len(own) == len(words) else words):  # noqa: B905
                put(reduce(getitem, path, part), key, word)
        for each in times if last > index or len(words) > 1 else ():
            end = each.read(items[last])[1]
            if end is None and table:  # only starts are given
                end = each.read(items[min(last + 1, len(items) - 1)])[0]
            each.share(parts, [_OUTER.sub("", word) or "." for word in words], end)
        for part in parts:
            if space is not None and part is not parts[0]:
                listed.append((space, items[space]))
            listed.append((index, part))
    for key in table or [name]:
        parent[key] = DerivedList.of((at, item[key] if table else item) for at, item in listed)
