"""Assigning a transcript's tokens to the user's segments."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from onoma_kws.formats.fields import channel_key
from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.transcripts.folders import known_name
from onoma_kws.transcripts.segmentation import SegmentTokens, cut_track, fill_segment, share_out
from onoma_kws.transcripts.token_times import retime
from onoma_kws.transcripts.tracks import Track, spread
from onoma_kws.utterance import Segment

logger = logging.getLogger(__name__)


class Placement:
    """Places tracks in stated segments, by the posteriors of those where there are any."""

    def __init__(
        self,
        segments: Sequence[Segment] = (),
        speakers: Mapping[str, str] | None = None,
        load_posteriors: Callable[[Segment], Posteriors | None] | None = None,
    ) -> None:
        self.segments = {each.id: each for each in segments}
        self.speakers = speakers or {}  # by segment
        self._load = load_posteriors
        self._recordings: dict[str, dict[str, list[Segment]]] = {}
        for each in sorted(segments, key=lambda each: each.start):
            channels = self._recordings.setdefault(each.recording, {})
            channels.setdefault(channel_key(each.channel), []).append(each)

    def place(self, track: Track, document: str, is_alone: bool) -> Iterator[SegmentTokens]:
        """Yield the segments of a track of this document's file; `is_alone` if it is the only one.

        Tokens outside the stated segments get new ones.
        """
        name = track.id or document
        if name in self.segments and name not in self._recordings:  # as nbest-to-ctm writes it
            return self._in_segment(track, self.segments[name])
        stated = self._stated(track, name, is_alone)
        recording = stated[0].recording if stated else "_".join(name.split())
        channel = track.channel or (stated[0].channel if stated else "1")
        prefix = f"{recording}-{channel}-" if track.channel else f"{recording}-"
        like = Segment(prefix, recording, 0.0, 0.0, channel)
        if self._load and not stated and track.id is None:
            logger.warning("%s: no recording of this name has posteriors", document)
        if stated and not (self._load or any(each.is_timed for each in track.tokens)):
            # Guessed times would put the cuts anywhere.
            return (replace(each, stated=stated[0]) for each in cut_track(track.tokens, like))
        if stated and self._fit(track, stated):
            stated = [replace(each, channel=channel) for each in stated]
            return self._widened(share_out(track.tokens, stated, like))
        parts = list(cut_track(track.tokens, like))
        parts = parts or [SegmentTokens(replace(like, id=f"{prefix}00000"), [])]
        if len(parts) == 1 and track.id and not track.channel and not stated:
            parts = [replace(parts[0], segment=replace(parts[0].segment, id=recording))]
        return iter(parts)

    def _stated(self, track: Track, name: str, is_alone: bool) -> list[Segment]:
        """Return the user's segments of a track's recording and channel, where A is 1."""
        name = track.id or known_name(name, self._recordings)
        if track.id is None and is_alone and len(self._recordings) == 1:
            (name,) = self._recordings
        channels = self._recordings.get(name, {})
        if track.channel is None or (track.is_only_channel and len(channels) == 1):
            return channels[min(channels)] if channels else []
        return channels.get(channel_key(track.channel), [])

    def _fit(self, track: Track, stated: Sequence[Segment]) -> bool:
        """Time the tokens for these segments. False if their posteriors are of other words."""
        if self._load is None or not track.tokens:
            return True
        is_timed = retime(track.tokens, stated, self._load)
        if not is_timed and len(stated) > 1:
            message = "%s: the posteriors do not spell the transcript's words, and are not used"
            logger.warning(message, stated[0].recording)
        return is_timed

    def _in_segment(self, track: Track, segment: Segment) -> Iterator[SegmentTokens]:
        tokens = track.tokens
        if any(each.is_timed for each in tokens) or math.isinf(segment.end):
            for each in tokens:
                each.start, each.end = each.start + segment.start, each.end + segment.start
        else:
            spread(tokens, segment.start, segment.end)
        self._fit(track, [segment])
        return fill_segment(segment, tokens)

    def _widened(self, parts: Iterable[SegmentTokens]) -> Iterator[SegmentTokens]:
        """Move each segment's start back to its first token's, unless posteriors count from it."""
        for part in parts:
            start = min([part.segment.start, *(each.start for each in part.tokens)])
            yield part if self._load else replace(part, segment=replace(part.segment, start=start))
