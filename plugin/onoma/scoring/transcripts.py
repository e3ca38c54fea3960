"""Reading transcripts, and giving each of their words to its reference."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.formats.ctm import Channel, read_ctm
from onoma_kws.formats.fields import channel_number, read_rows
from onoma_kws.lattice.record import TimedWord
from onoma_kws.speech.record import Segment

Transcript = Mapping[Channel, list[TimedWord]]  # Kaldi text has neither channels nor times

logger = logging.getLogger(__name__)


def has_suffix(path: Path, suffix: str) -> bool:
    """Whether a file is NAME.ctm, NAME.ctm.gz or, as Kaldi has it, plain `ctm`."""
    return suffix[1:] in path.name.lower().split(".")[-2:]


def read_text(path: Path) -> dict[str, list[str]]:
    """Kaldi text: an id and its words on each line."""
    text: dict[str, list[str]] = {}
    for line, (id, *words) in read_rows(path):
        if text.setdefault(id, words) is not words:
            cause = f"{id} is given twice; the name of a CTM or STM file must end in .ctm or .stm"
            raise InputError(path, cause, line)
    return text


def read_transcript(path: Path) -> Transcript:
    if has_suffix(path, ".ctm"):
        return read_ctm(path)
    return {
        (id, ""): [TimedWord(word, 0.0, 0.0) for word in words]
        for id, words in read_text(path).items()
    }


def _side(channel: str) -> str:
    try:
        return channel_number(channel)
    except ValueError:
        return channel.lower()


class Sides:
    """Names the document of each channel: its recording, or RECORDING:CHANNEL if it has several."""

    def __init__(self, channels: Iterable[Channel]) -> None:
        self._channels = defaultdict(set)
        for recording, channel in channels:
            self._channels[recording].add(_side(channel))

    def document(self, recording: str, channel: str) -> str:
        alone = len(self._channels.get(recording, ())) == 1
        return recording if alone else f"{recording}:{_side(channel)}"

    def match(self, heard: Collection[Channel]) -> dict[Channel, str]:
        """The documents of a transcript's channels. A lone channel may go by any name."""
        count = Counter(recording for recording, _ in heard)
        return {
            (recording, channel): self.document(recording, channel)
            for recording, channel in heard
            if _side(channel) in (known := self._channels.get(recording, ()))
            or len(known) == count[recording] == 1
        }


def by_recording(
    transcript: Transcript, segments: Mapping[str, Segment], sides: Sides
) -> tuple[dict[str, list[TimedWord]], list[str]]:
    """Each document's words in time order, and the ids that belong to none."""
    documents: dict[str, list[TimedWord]] = defaultdict(list)
    whole = sides.match([key for key in transcript if key[0] not in segments])
    strangers = []
    for key, words in transcript.items():
        if segment := segments.get(key[0]):
            documents[sides.document(segment.recording, segment.channel)] += [
                replace(each, start=segment.start + each.start, end=segment.start + each.end)
                for each in words
            ]
        elif key in whole:
            documents[whole[key]] += words
        else:
            strangers.append(key[0])
    for words in documents.values():
        words.sort(key=lambda each: each.start)
    return documents, strangers


def by_id(
    transcript: Transcript, ids: Collection[str]
) -> tuple[dict[str, list[TimedWord]], list[str]]:
    """As `by_recording`, where nothing says more than the ids: STORY-007 is a part of STORY."""
    parts: dict[str, list[TimedWord]] = defaultdict(list)
    for (id, _), words in transcript.items():
        parts[id] += words
    documents: dict[str, list[TimedWord]] = defaultdict(list)
    strangers = []
    for id in sorted(parts, key=lambda id: (len(id), id)):
        document = id if id in ids else id.rpartition("-")[0]
        if document in ids:
            documents[document] += sorted(parts[id], key=lambda each: each.start)
        else:
            strangers.append(id)
    return documents, strangers


def check_coverage(
    path: Path, ids: Collection[str], documents: Collection[str], strangers: Collection[str]
) -> None:
    """Refuse a transcript of other speech, and say what is missing on either side."""
    missing = [id for id in ids if id not in documents]
    if strangers and len(missing) == len(ids):
        cause = f"its ids ({min(strangers)}) are not those of the references ({missing[0]})"
        raise InputError(path, f"{cause}; check the channels, or give --segments")
    if strangers:
        message = "%s: %d ids have no reference and are not scored, such as %s"
        logger.warning(message, path, len(strangers), min(strangers))
    if missing:
        message = "%s: %d references have no transcript and count as deleted, such as %s"
        logger.warning(message, path, len(missing), missing[0])
