"""Live speech: recovery runs again on the latest words, and the oldest that wait become final."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from onoma.api.recording import LiveRecording
from onoma.api.result import Result
from onoma.api.speech import Recogniser, is_array
from onoma.corpus.lexical import RARE, word_frequencies
from onoma.recovery.results import Hit
from onoma_kws.errors import OnomaError
from onoma_kws.languages.spelling import lower
from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.transcripts.edits import apply_edits, split_edit
from onoma_kws.transcripts.memory import read_tokens
from onoma_kws.transcripts.plain import LABEL
from onoma_kws.transcripts.segmentation import cut_track
from onoma_kws.transcripts.tracks import FileToken
from onoma_kws.utterance import Edit, Segment, Token, Utterance, timed_words

DELAY = 2.0  # seconds from a word's end to its being final, at most
_LOOK_AHEAD = 0.7  # seconds of what follows, before a word can be final
_USUAL_STEP = 0.5  # seconds that the next chunk is taken to last, at least
_WINDOW = 8.0  # seconds of final words that stay in the window
_MOST_TOKENS = 40  # final or waiting in the window, should the times stand still
_LONGEST_WORD = 5.0  # seconds
_HISTORY = 600  # words before the window: about a story, as in the documents that were fitted on
_LETTERS = re.compile(r"[^\W\d_]+")
_JITTER = 0.1  # seconds by which a recogniser's words may overlap


class Stream:
    """Takes chunks of words or of posteriors, and gives each word once, when it is final.

    `Recoverer.stream` makes one. Its memory does not grow with the speech.

    Attributes:
        time: the seconds of audio taken so far.
    """

    def __init__(self, recording: LiveRecording, recogniser: Recogniser) -> None:
        self._recording, self._recogniser = recording, recogniser
        self.time = 0.0
        self._history: list[FileToken] = []  # the first pass, never what the stream made of it
        self._tokens: list[FileToken] = []  # the window, in the stream's seconds
        self._final = 0  # how many of the window's tokens have been given
        self._dropped = 0  # how many tokens came before the window
        self._frames: Posteriors | None = None  # the window's
        self._first_frame = 0
        self._origin = self._last_end = 0.0  # of the chunks' own clock, and its last reading
        self._is_spaced = False  # whether words come with a space before them, as Whisper's do
        self._opens_turn = False

    def feed(self, chunk: Any, time: float | None = None) -> Result:
        """Take the next chunk of speech.

        Args:
            chunk: posteriors [frame, token]; or words that will not be revised: a string, or
                Whisper's words or segments. Times that go back count from the chunk's start.
            time: how far the audio has come, in seconds. With an empty chunk, it tells of a pause.

        Returns:
            The words that are now final, with their edits. There may be none.

        Raises:
            OnomaError: the chunk is of none of these kinds, or the time is not a number.
        """
        if not (time is None or (isinstance(time, Real) and math.isfinite(time))):
            raise OnomaError(f"the time is {time!r:.40}; it must be in seconds")
        before = self.time
        self._add_frames(chunk) if is_array(chunk) else self._add_words(chunk)
        self.time = max(self.time, float(time or 0.0))
        waiting = self._tokens[self._final :]
        next_time = self.time + max(self.time - before, _USUAL_STEP)
        if len(waiting) > _MOST_TOKENS or (waiting and _end(waiting[0]) + DELAY <= next_time):
            ready = sum(_end(each) <= self.time - _LOOK_AHEAD for each in waiting)
            return self._give(self._final + max(ready, len(waiting) - _MOST_TOKENS // 2))
        return self._give(self._final)

    def flush(self) -> Result:
        """Return all the words that wait: at the end of a turn, or of the stream."""
        self._opens_turn = True
        return self._give(len(self._tokens))

    def set_names(self, names: Iterable[Any]) -> list[str]:
        """Replace the names that were given to `Recoverer.stream`, for all words not yet final.

        Args:
            names: as `Recoverer.recover` takes them.

        Returns:
            A warning for each name that cannot be used.
        """
        self._recording = self._recording.with_names(names)
        return self._recording.warnings

    def _add_words(self, chunk: Any) -> None:
        items = list(chunk) if isinstance(chunk, Iterator) else chunk
        items = items if isinstance(items, str) or type(items) in (list, tuple) else [items]
        words = [] if isinstance(items, str) else list(map(_word_of, items))
        is_cut = False  # whether the chunk starts inside a word, as ",000" does after " 30"
        if words and all(words):
            self._is_spaced |= any(each[0].isspace() for each in words)
            is_cut = self._is_spaced and not words[0][0].isspace()
            own = [each if isinstance(each, Mapping | tuple) else vars(each) for each in items]
            items = [{"text": ("" if self._is_spaced else " ").join(words), "words": own}]
        elif len(items) == 1 and isinstance(items[0], Mapping):
            items = items[0]  # a whole result, or a segment
        if not (tokens := read_tokens(items, "the chunk")):
            return
        if self._frames is not None:
            raise OnomaError("a stream takes words or posteriors, not both")
        origin = self._origin_of(tokens, isinstance(chunk, str))
        for each in tokens:
            each.start, each.end = origin + each.start, origin + each.end
            self.time = max(self.time, each.end)
        tokens[0].opens_turn, self._opens_turn = self._opens_turn, False
        if is_cut and len(self._tokens) > self._final:
            head, tail = self._tokens.pop(), tokens[0]
            stated = (each.confidence for each in (head, tail) if each.confidence is not None)
            confidence = min(stated, default=None)
            tokens[0] = replace(
                head, text=head.text + tail.text, end=tail.end, confidence=confidence
            )
        self._tokens += tokens

    def _origin_of(self, tokens: Sequence[FileToken], is_text: bool) -> float:
        """The time in the stream from which a chunk's own times count."""
        start = tokens[0].start
        if is_text or (start == 0 and self._last_end and not tokens[0].is_timed):
            return self.time  # it has no times, or only those of a segment that starts at 0
        if self._last_end - start > (_JITTER if start < DELAY else DELAY):
            self._origin = self.time
        self._last_end = tokens[-1].end
        return self._origin

    def _add_frames(self, chunk: Any) -> None:
        frames = self._recogniser.posteriors(chunk)
        if self._frames is not None:
            joined = np.concatenate([self._frames.log_probs, frames.log_probs])
            frames = replace(frames, log_probs=joined)
        elif self._tokens or self._dropped:
            raise OnomaError("a stream takes words or posteriors, not both")
        self._frames = frames
        self.time = (self._first_frame + len(frames.log_probs)) * frames.frame_shift
        (window,) = self._window()
        at = window.segment.start
        self._tokens = [
            FileToken(0, t.text, round(at + t.start, 3), round(at + t.end, 3), t.confidence)
            for t in window.words
        ]

    def _window(self) -> list[Utterance]:
        if self._frames is None:
            return self._utterances(self._tokens, "")
        start, document = self._first_frame * self._frames.frame_shift, self._recording.document
        return [Utterance(Segment(document, document, start, self.time), posteriors=self._frames)]

    def _utterances(self, tokens: Sequence[FileToken], part: str) -> list[Utterance]:
        """Tokens cut into segments as a transcript's are."""
        like = Segment(f"{self._recording.document}-{part}", self._recording.document, 0.0, 0.0)
        return [each.to_utterance() for each in cut_track(tokens, like)]

    def _give(self, stop: int) -> Result:
        """Make the window's tokens final up to `stop`, or to the edge of a name that holds it."""
        first, edits, hits = self._final, list[Edit](), list[Hit]()
        if stop > first:
            # The history costs ten times the window, and matters only where a name may be.
            is_plain = not any(self._is_rare(each.text) for each in self._tokens[first:stop])
            if is_plain or not self._history:
                given, edits, hits = self._decide(first, stop, [])
                is_plain = not edits and all(each.heard == each.name for each in hits)
            if self._history and not is_plain:
                history = self._utterances(self._history, "before-")
                given, edits, hits = self._decide(first, stop, history)
            stop = given
        tokens = [Token(t.text, t.start, t.end, t.confidence) for t in self._tokens[first:stop]]
        words = timed_words(apply_edits(tokens, [_renumbered(edit, -first) for edit in edits]))
        edits, self._final = [_renumbered(each, self._dropped) for each in edits], stop
        self._slide()
        text = " ".join(each.word for each in words)
        return Result(text, text, words, edits, hits)

    def _is_rare(self, token: str) -> bool:
        frequencies = word_frequencies(self._recording.language)
        return any(frequencies.get(each, 0) < RARE for each in _LETTERS.findall(lower(token)))

    def _decide(
        self, first: int, stop: int, history: list[Utterance]
    ) -> tuple[int, list[Edit], list[Hit]]:
        tokens, document, edits, offset = self._tokens, self._recording.document, list[Edit](), 0
        recovered = self._recording.recover([*history, *self._window()])
        for segment in recovered.segments[len(history) :]:
            for each in segment.edits:
                edits += _from(first, replace(_renumbered(each, offset), segment=document), tokens)
            offset += len(segment.first_pass)
        edits = [e for e in edits if all(t.speaker != LABEL for t in tokens[e.first : e.stop])]
        for each in edits:
            if each.first < stop < each.stop:
                # A name that runs to the latest word may not be over.
                can_wait = _end(tokens[each.first]) + DELAY > self.time + _USUAL_STEP
                stop = each.first if can_wait and each.stop == len(tokens) else each.stop
        if stop == first:
            return stop, [], []
        low, high = tokens[first].start, tokens[stop - 1].end
        hits = [replace(h, segment=document) for h in recovered.hits if low < h.end - 0.01 <= high]
        return stop, [each for each in edits if each.stop <= stop], hits

    def _slide(self) -> None:
        since, final = self.time - _WINDOW, self._tokens[: self._final]
        count = max(sum(each.start < since for each in final), len(final) - _MOST_TOKENS)
        if self._frames is not None:
            # The cut is at a word's first frame, so that the words after it are spelt as before.
            start = self._tokens[count].start if count < len(self._tokens) else since
            start = max(start, final[count - 1].end) if count else min(start, max(since, 0.0))
            cut = max(round(start / self._frames.frame_shift) - self._first_frame, 0)
            self._frames = replace(self._frames, log_probs=self._frames.log_probs[cut:])
            self._first_frame += cut
        self._history += self._tokens[:count]
        del self._tokens[:count], self._history[:-_HISTORY]
        self._final, self._dropped = self._final - count, self._dropped + count


def _word_of(item: Any) -> str:
    """The text of one of Whisper's words. For anything else it is empty."""
    word = item.get("word") if isinstance(item, Mapping) else getattr(item, "word", None)
    return (word or " ") if isinstance(word, str) else ""


def _end(token: FileToken) -> float:
    return min(token.end, token.start + _LONGEST_WORD)


def _renumbered(edit: Edit, by: int) -> Edit:
    return replace(edit, first=edit.first + by, stop=edit.stop + by)


def _from(first: int, edit: Edit, tokens: Sequence[FileToken]) -> Iterator[Edit]:
    """An edit, or those of its parts that leave the tokens before `first` alone."""
    if edit.first > first or edit.stop > edit.first == first:
        yield edit
    elif edit.stop > first:
        for part in split_edit(edit, [each.text for each in tokens], range(len(tokens))):
            low, high = part.numbers[0], part.numbers[-1]
            if low >= first:
                moved = replace(edit, first=low, stop=high + 1, start=tokens[low].start)
                old, new = " ".join(part.old), " ".join(part.new)
                yield replace(moved, old=old, new=new, end=tokens[high].end)
