"""A number for each of many words, looked up where it lies on disk."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints, load_array, offsets_of, save_arrays

_ARRAYS = ("first", "offsets", "text", "values")


class WordTable(Mapping[str, float]):
    """A hash table in arrays. Unlike a dict, it opens at once and processes share it.

    Args:
        first: [bucket + 1] the first entry of each bucket.
        offsets: [entry + 1] into `text`.
        text: the words in UTF-8, end to end.
        values: [entry]
    """

    def __init__(self, first: Ints, offsets: Ints, text: Ints, values: Floats) -> None:
        self._arrays = first, offsets, text, values
        # A memoryview gives one number several times as fast as an array does.
        self._first, self._offsets, self._text, self._values = (each.data for each in self._arrays)
        self._buckets = len(first) - 1

    @staticmethod
    def from_mapping(numbers: Mapping[str, float]) -> "WordTable":
        words, buckets = [word.encode() for word in numbers], len(numbers) + 1
        bucket = np.fromiter(map(crc32, words), np.int64, len(words)) % buckets
        order = np.argsort(bucket, kind="stable")
        words = [words[each] for each in order.tolist()]
        return WordTable(
            offsets_of(np.bincount(bucket, minlength=buckets)).astype(np.int32),
            offsets_of(list(map(len, words))).astype(np.int32),
            np.frombuffer(b"".join(words), np.uint8),
            np.fromiter(numbers.values(), np.float64, len(words))[order],
        )

    def get(self, word: str, default: Any = None) -> Any:
        key, offsets = word.encode(errors="surrogatepass"), self._offsets
        bucket = crc32(key) % self._buckets
        for entry in range(self._first[bucket], self._first[bucket + 1]):
            if self._text[offsets[entry] : offsets[entry + 1]] == key:
                return self._values[entry]
        return default

    def __getitem__(self, word: str) -> float:
        if (value := self.get(word)) is None:
            raise KeyError(word)
        return value

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[str]:
        text, offsets = bytes(self._text), self._offsets
        return (text[offsets[entry] : offsets[entry + 1]].decode() for entry in range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return WordTable, self._arrays

    def save(self, directory: Path) -> None:
        save_arrays(directory, **dict(zip(_ARRAYS, self._arrays, strict=True)))

    @staticmethod
    def load(directory: Path) -> "WordTable":
        return WordTable(*(load_array(directory, name) for name in _ARRAYS))
