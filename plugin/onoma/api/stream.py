"""Live speech: the engine runs again on a sliding window, whose older words are already final."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from onoma.api.result import Result
from onoma.api.speech import Recogniser, is_array
from onoma.names.lists import ListedName
from onoma.recovery.candidates.one_best import first_pass
from onoma.recovery.candidates.words import split_words
from onoma.recovery.engine import Engine, Hints, timed
from onoma.recovery.priors.keywords import Keywords
from onoma.recovery.results import Hit
from onoma.review.corrections import Review
from onoma_kws.errors import OnomaError
from onoma_kws.languages.spelling import stem
from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.transcripts.edits import apply_edits, split_edit
from onoma_kws.transcripts.memory import read_tokens
from onoma_kws.utterance import Edit, Segment, Token, Utterance

DELAY = 2.0  # seconds from a word's end to its being final, at most
_LOOK_AHEAD = 0.7  # seconds of what follows, before a word can be final
_USUAL_STEP = 0.5  # seconds that the next chunk is taken to last, at least
_CONTEXT = 8.0  # seconds of final words that stay in the window
_MOST_TOKENS = 40  # final or waiting, should the times stand still
_LONGEST_WORD = 5.0  # seconds
_SEEN_ODDS = 1.0  # that a name which was said is said again
_MOST_SEEN = 200
_LEAST_SEEN = 0.6  # the confidence from which a hit counts as said
_RANK_EVERY = 25  # words
_TOPIC_WORDS = 600  # a word's count in the topic falls by a factor of e over as many later words
_LEAST_COUNT = 0.1


class Stream:
    """Takes chunks of words or of posteriors, and gives each word once, when it is final.

    `Recoverer.stream` makes one. Its memory does not grow with the speech.
    """

    def __init__(
        self, engine: Engine, recogniser: Recogniser, review: Review, hints: Hints, document: str
    ) -> None:
        self._engine, self._recogniser, self._review = engine, recogniser, review
        self._hints, self._document = hints, document
        self.time = 0.0  # seconds of audio taken so far
        self._tokens: list[Token] = []  # the window's first pass, in the stream's seconds
        self._final = 0  # how many of them have been given
        self._dropped = 0  # tokens before the window
        self._frames: Posteriors | None = None
        self._first_frame = 0
        self._seen: dict[str, Hit] = {}  # by name, the latest last
        self._seen_keywords: list[Keywords] = []
        self._topic: Counter[str] = Counter()
        self._unranked = 0  # words since the pool was ranked

    def feed(self, chunk: Any, time: float | None = None) -> Result:
        """Take the next chunk, and return the words that are now final; there may be none.

        Args:
            chunk: posteriors [frame, token]; or whole words that will not be revised: a string, or
                Whisper's words or segments with times from the stream's start.
            time: how far the audio has come, in seconds. With an empty chunk, it tells of a pause.
        """
        before = self.time
        self._add_frames(chunk) if is_array(chunk) else self._add_words(chunk)
        if time is not None and not math.isfinite(time):
            raise OnomaError(f"the time is {time}; it must be in seconds")
        self.time = max(self.time, time or 0.0)
        waiting = self._tokens[self._final :]
        next_time = self.time + max(self.time - before, _USUAL_STEP)
        if len(waiting) > _MOST_TOKENS or (waiting and _end(waiting[0]) + DELAY <= next_time):
            ready = sum(_end(each) <= self.time - _LOOK_AHEAD for each in waiting)
            return self._give(self._final + max(ready, len(waiting) - _MOST_TOKENS // 2))
        return self._give(self._final)

    def flush(self) -> Result:
        """Return all the words that wait: at the end of a turn, or of the stream."""
        return self._give(len(self._tokens))

    def _add_words(self, chunk: Any) -> None:
        items = list(chunk) if isinstance(chunk, Iterator) else chunk
        items = items if isinstance(items, str) or type(items) in (list, tuple) else [items]
        tokens = read_tokens(items if isinstance(items, str) else _segments(items), "the chunk")
        if tokens and self._frames is not None:
            raise OnomaError("a stream takes words or posteriors, not both")
        # Times that are guessed, or that start again with each chunk, go on from the last.
        restarts = tokens and self._tokens and tokens[0].start < self._tokens[-1].start - DELAY
        origin = self.time if isinstance(chunk, str) or restarts else 0.0
        for each in tokens:
            start, end = origin + each.start, origin + each.end
            self._tokens.append(Token(each.text, start, end, each.confidence, each.speaker))
            self.time = max(self.time, end)

    def _add_frames(self, chunk: Any) -> None:
        frames = self._recogniser.posteriors(chunk)
        if self._frames is not None:
            joined = np.concatenate([self._frames.log_probs, frames.log_probs])
            frames = replace(frames, log_probs=joined)
        elif self._tokens or self._dropped:
            raise OnomaError("a stream takes words or posteriors, not both")
        self._frames = frames
        self.time = (self._first_frame + len(frames.log_probs)) * frames.frame_shift
        window = self._window()
        self._tokens = _moved(first_pass(window), window.segment.start)

    def _window(self) -> Utterance:
        if self._frames is not None:
            start = self._first_frame * self._frames.frame_shift
        else:
            start = min(each.start for each in self._tokens)
        segment = Segment(self._document, self._document, start, self.time)
        tokens = None if self._frames else _moved(self._tokens, -start)
        return Utterance(segment, posteriors=self._frames, tokens=tokens)

    def _give(self, stop: int) -> Result:
        """Make the window's tokens final up to `stop`, or to the edge of a name that holds it."""
        first, edits, hits = self._final, list[Edit](), list[Hit]()
        if stop > first:
            stop, edits, hits = self._decide(first, stop)
        words = apply_edits(self._tokens[first:stop], _renumbered(edits, -first))
        edits, self._final = _renumbered(edits, self._dropped), stop
        self._remember(words, hits)
        self._slide()
        text = " ".join(each.text for each in words)
        return Result(text, text, timed(words), edits, hits)

    def _decide(self, first: int, stop: int) -> tuple[int, list[Edit], list[Hit]]:
        engine, tokens, hints = self._engine, self._tokens, self._current_hints()
        recovered = self._review.apply(engine.recover(self._document, [self._window()], hints))
        edits = [part for each in recovered.edits for part in _from(first, each, tokens)]
        for each in edits:
            if each.first < stop < each.stop:
                # A name that runs to the last word heard may not be over.
                can_wait = _end(tokens[each.first]) + DELAY > self.time + _USUAL_STEP
                stop = each.first if can_wait and each.stop == len(tokens) else each.stop
        if stop == first:
            return stop, [], []
        low, high = tokens[first].start, tokens[stop - 1].end
        hits = [each for each in recovered.hits if low < each.end - 0.01 <= high]
        return stop, [each for each in edits if each.stop <= stop], hits

    def _current_hints(self) -> Hints:
        pool, hints = self._engine.pool, self._hints
        if pool and (hints.ranked is None or self._unranked >= _RANK_EVERY):
            counts = self._topic + self._counts(self._tokens[self._final :])
            ranked = pool.keywords(counts, hints.date, self._engine.options.top_n)
            fading = math.exp(-self._unranked / _TOPIC_WORDS)
            kept = {word: fading * n for word, n in self._topic.items() if n >= _LEAST_COUNT}
            self._hints = hints = replace(hints, ranked=ranked)
            self._topic, self._unranked = Counter(kept), 0
        return replace(hints, names=[*hints.names, *self._seen_keywords])

    def _counts(self, tokens: Sequence[Token]) -> Counter[str]:
        words = split_words(tokens, self._engine.pronouncer.language)
        return Counter(part for each in words for part in each.spoken.split())

    def _remember(self, words: Sequence[Token], hits: Sequence[Hit]) -> None:
        if self._engine.pool:
            self._topic.update(self._counts(words))
            self._unranked += len(words)
        said = {stem(h.name): h for h in hits if h.accepted and h.confidence >= _LEAST_SEEN}
        said = {name: each for name, each in said.items() if each.origin != "unlisted"}
        is_new = said.keys() - self._seen.keys()
        earlier = [each for each in self._seen.items() if each[0] not in said]
        self._seen = dict([*earlier, *said.items()][-_MOST_SEEN:])
        if is_new:
            names = list(map(ListedName, self._seen))
            self._seen_keywords = [self._engine.keywords(names, _SEEN_ODDS, "pool")]

    def _slide(self) -> None:
        since, final = self.time - _CONTEXT, self._tokens[: self._final]
        count = max(sum(each.start < since for each in final), len(final) - _MOST_TOKENS)
        if self._frames is not None:
            # The cut is at a word's first frame, so that the words after it are spelt as before.
            start = self._tokens[count].start if count < len(self._tokens) else since
            start = max(start, final[count - 1].end) if count else min(start, max(since, 0.0))
            cut = max(round(start / self._frames.frame_shift) - self._first_frame, 0)
            self._frames = replace(self._frames, log_probs=self._frames.log_probs[cut:])
            self._first_frame += cut
        del self._tokens[:count]
        self._final, self._dropped = self._final - count, self._dropped + count


def _segments(items: Sequence[Any]) -> Any:
    """Whisper's segments as they are; a result's segments; or words as one segment."""
    if len(items) == 1 and isinstance(items[0], Mapping) and "segments" in items[0]:
        return items[0]
    words = [
        each.get("word") if isinstance(each, Mapping) else getattr(each, "word", None)
        for each in items
    ]
    if not (words and all(isinstance(each, str) for each in words)):
        return items
    own = [each if isinstance(each, Mapping | tuple) else vars(each) for each in items]
    return [{"text": " ".join(words), "words": own}]  # type: ignore[arg-type]


def _end(token: Token) -> float:
    return min(token.end, token.start + _LONGEST_WORD)


def _moved(tokens: Sequence[Token], by: float) -> list[Token]:
    return [
        Token(t.text, round(t.start + by, 3), round(t.end + by, 3), t.confidence, t.speaker)
        for t in tokens
    ]


def _renumbered(edits: Sequence[Edit], by: int) -> list[Edit]:
    return [replace(each, first=each.first + by, stop=each.stop + by) for each in edits]


def _from(first: int, edit: Edit, tokens: Sequence[Token]) -> Iterator[Edit]:
    """An edit, or those of its parts that leave the tokens before `first` alone."""
    if edit.first > first or edit.stop > edit.first == first:
        yield edit
    elif edit.stop > first:
        for part in split_edit(edit, [each.text for each in tokens], range(len(tokens))):
            low, high = part.numbers[0], part.numbers[-1] + 1
            if low >= first:
                old, new, start = " ".join(part.old), " ".join(part.new), tokens[low].start
                yield replace(
                    edit,
                    first=low,
                    stop=high,
                    old=old,
                    new=new,
                    start=start,
                    end=tokens[high - 1].end,
                )
