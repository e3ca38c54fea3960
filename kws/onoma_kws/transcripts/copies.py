"""Carrying edits from a transcript to the other places where its file has the same words.

A copy may be in another order or case, may lack the punctuation, or may quote only some words.
Wherever it has the words of an edit, its context and its time say which place in the transcript
that is, and it is edited if that place is.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

from rapidfuzz.distance import Postfix, Prefix

from onoma_kws.transcripts.edits import Replacement, pair_words
from onoma_kws.transcripts.letters import TOKEN, letters_of, patch_strings, patched
from onoma_kws.transcripts.tracks import FileToken

_CONTEXT = 24  # letters on each side, or about five words
_SLACK = 1.0  # seconds by which two copies' times of a word may differ


class Copy:
    """Strings in order, each of which may be `joined` to the one before with no space."""

    def __init__(self, strings: Sequence[str], joined: Sequence[bool] = ()) -> None:
        self.strings, self.joined = strings, joined or [False] * len(strings)
        pairs = zip(strings, self.joined, strict=True)
        self.text = "".join(each if is_joined else f" {each}" for each, is_joined in pairs)

    @cached_property
    def starts(self) -> list[int]:
        """The number of each string's first letter."""
        return list(accumulate((len(letters_of(each)) for each in self.strings), initial=0))

    def edit(self, replacements: Sequence[Replacement], are_words: bool) -> dict[int, str]:
        """Return the new text of each string that changes, by its index."""
        if are_words:
            patches = patch_strings(self.strings, map(self._less_punctuation, replacements))
        else:  # joined strings are patched as one, so that no space inside a word is closed
            firsts = [index for index, each in enumerate(self.joined) if not each]
            runs = [self.strings[a:b] for a, b in zip(firsts, [*firsts[1:], None], strict=True)]
            patches = defaultdict(dict)
            for run, patch in patch_strings(list(map("".join, runs)), replacements).items():
                starts = list(accumulate(map(len, runs[run]), initial=0))
                for at, new in patch.items():
                    index = bisect_right(starts, at) - 1
                    patches[firsts[run] + index][at - starts[index]] = new
        return {index: patched(self.strings[index], each) for index, each in patches.items()}

    def _less_punctuation(self, whole: Replacement) -> Replacement:
        """Drop from a replacement any closing punctuation that is a separate item of this copy."""
        old, new = whole.old[-1], whole.new[-1] if whole.new else ""
        first = bisect_right(self.starts, whole.numbers[-1])
        for start in self.starts[first : bisect_left(self.starts, whole.numbers[-1] + len(old))]:
            tail = old[start - whole.numbers[-1] :]
            if not any(map(str.isalnum, tail)) and new.endswith(tail) and new != tail:
                old, new = old.removesuffix(tail), new.removesuffix(tail)
                return replace(whole, old=[*whole.old[:-1], old], new=[*whole.new[:-1], new])
        return whole


class _Words:
    """Words, searched by their *key*: their letters and digits alone, in lower case."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words, self.letters = words, "".join(words)
        self.starts = list(accumulate(map(len, words), initial=0))
        self.places = [at for at, each in enumerate(self.letters) if each.isalnum()]
        self.key = "".join(self.letters[at].lower()[0] for at in self.places)
        self._edges = set(self.starts)

    def find(self, key: str) -> Iterator[int]:
        """Yield each index in the key where these letters stand as whole words."""
        at = -1
        while (at := self.key.find(key, at + 1)) >= 0:
            first, stop = self.span(at, len(key))
            if all(
                edge in self._edges or not self.letters[outside].isalnum()
                for edge, outside in ((first, first - 1), (stop, stop))
            ):
                yield at

    def span(self, at: int, size: int) -> tuple[int, int]:
        return self.places[at], self.places[at + size - 1] + 1

    def context(self, at: int, size: int) -> tuple[str, str]:
        return self.key[max(at - _CONTEXT, 0) : at], self.key[at + size : at + size + _CONTEXT]

    def word_at(self, letter: int) -> int:
        return bisect_right(self.starts, letter) - 1


class Original:
    """A transcript's tokens, numbered from 0, with their replacements."""

    def __init__(self, tokens: Sequence[FileToken], replacements: Sequence[Replacement]) -> None:
        self._tokens, self._replacements = tokens, replacements
        self._own = own = _Words([each.text for each in tokens])
        self._edited: dict[str, dict[int, Replacement]] = defaultdict(dict)  # by key and index
        for each in replacements:
            first = bisect_left(own.places, each.numbers[0])
            stop = bisect_left(own.places, each.numbers[-1] + len(each.old[-1]))
            if first < stop:
                self._edited[own.key[first:stop]][first] = each

    def for_copy(
        self, copy: Copy, span_of: Callable[[int], tuple[float | None, float | None]]
    ) -> Sequence[Replacement]:
        """Return the replacements as a copy numbers and spells its words.

        Args:
            copy: its strings.
            span_of: gives the start and end of a string by its index, where they are stated.
        """
        if letters_of(copy.text) == self._own.letters:
            return self._replacements
        own, other = self._own, _Words(TOKEN.findall(copy.text))
        style = str.lower if other.letters.islower() and not own.letters.islower() else str
        found, taken = list[Replacement](), set[int]()
        for key, edited in self._edited.items():
            contexts = {at: own.context(at, len(key)) for at in own.find(key)}
            alike = defaultdict(list)
            for at, context in contexts.items():
                alike[context].append(at)
            for at in other.find(key):
                before, after = context = other.context(at, len(key))
                span = span_of(bisect_right(copy.starts, other.places[at]) - 1)
                ranked = (
                    (
                        Postfix.similarity(before, contexts[each][0])
                        + Prefix.similarity(after, contexts[each][1]),
                        -distance,
                        -abs(each - at),
                        each,
                    )
                    for each in alike.get(context) or contexts
                    if (distance := self._distance(each, *span)) <= _SLACK
                )
                if (best := max(ranked, default=[-1])[-1]) in edited:
                    whole = self._moved(edited[int(best)], int(best), other, at, len(key), style)
                    if taken.isdisjoint(whole.numbers):
                        taken.update(whole.numbers)
                        found += pair_words(whole)
        return found

    def _distance(self, at: int, start: float | None, end: float | None) -> float:
        token = self._tokens[self._own.word_at(self._own.places[at])]
        if start is None or end is None or not token.is_timed:
            return 0.0
        return max(start - token.end, token.start - end, 0.0)

    def _moved(
        self, edit: Replacement, source: int, other: _Words, at: int, size: int, style: Callable
    ) -> Replacement:
        """The replacement of whole words of the copy, which keep their own outer punctuation."""
        (first, stop), (start, end) = self._own.span(source, size), other.span(at, size)
        lead = self._own.letters[edit.numbers[0] : first]
        trail = self._own.letters[stop : edit.numbers[-1] + len(edit.old[-1])]
        low, high = other.word_at(start), other.word_at(end - 1) + 1
        before = other.letters[other.starts[low] : start]
        after = other.letters[end : other.starts[high]]
        new = style(" ".join(edit.new))
        new = before + new[len(lead) :] if new.startswith(lead) else before.removesuffix(lead) + new
        new = (
            new.removesuffix(trail) + after
            if new.endswith(trail)
            else new + after.removeprefix(trail)
        )
        return Replacement(
            other.starts[low:high], other.words[low:high], new.split(), edit.probability
        )
