"""Reading transcripts, and giving each of their words to its reference."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from onoma.scoring.numerals import spell_out
from onoma.scoring.words import PUNCTUATION
from onoma_kws.errors import InputError
from onoma_kws.formats.ctm import Channel, read_ctm
from onoma_kws.formats.fields import channel_key
from onoma_kws.lattice.word_lattice import TimedWord
from onoma_kws.transcripts import kaldi_text, plain
from onoma_kws.transcripts.files import TranscriptFile
from onoma_kws.transcripts.folders import find_transcripts, known_name
from onoma_kws.utterance import Segment

Transcript = Mapping[Channel, list[TimedWord]]  # only a CTM has channels

_SENTENCE_END = re.compile(r"[.?!](?:\s|$)")

logger = logging.getLogger(__name__)


def has_suffix(path: Path, suffix: str) -> bool:
    """Whether a file is NAME.ctm, NAME.ctm.gz or, as Kaldi has it, plain `ctm`."""
    return suffix[1:] in path.name.lower().split(".")[-2:]


def is_prose(source: str) -> bool:
    """Whether lines begin with words where Kaldi's have ids: "The court met. It was the last."."""
    if kaldi_text.is_kaldi_text(source, ()) or not _SENTENCE_END.search(source):
        return False
    firsts = [line[0].split()[0].strip(PUNCTUATION) for _, line in plain.lines_of(source)]
    words, capitalised = set(source.split()), [each for each in firsts if each[:2].istitle()]
    if len(firsts) == 1:
        return len(firsts[0]) > 1 and bool(capitalised)
    is_repeated = len(set(capitalised)) < len(capitalised)
    return is_repeated or any(len(each) > 1 and each.lower() in words for each in capitalised)


def read_text(path: Path) -> dict[str, list[str]]:
    """Kaldi text: an id and its words on each line."""
    tracks = kaldi_text.read(TranscriptFile.open(path).source, path)
    return {each.id or "": [token.text for token in each.tokens] for each in tracks}


def read_transcript(
    path: Path, ids: Collection[str], language: str | None = None, written_ctm: bool = False
) -> Transcript:
    """Read any file or folder that `onoma recover` takes as --transcript or --ctm.

    Args:
        path: the file or folder.
        ids: of the references and segments. A lone file goes with a lone reference.
        language: in which to spell out the numbers and symbols of written text, if at all.
        written_ctm: whether a CTM holds written text, as one made from subtitles does.
    """
    if has_suffix(path, ".ctm"):
        return {
            channel: spell_out(words, language, True) if language and written_ctm else words
            for channel, words in read_ctm(path).items()
        }
    found = find_transcripts(path)
    transcript: dict[Channel, list[TimedWord]] = defaultdict(list)
    for document, (first, *_) in found.items():
        file = TranscriptFile.open(first, ids)
        is_named = path.is_dir() or known_name(document, ids) in ids
        if file.format is plain and not is_named and not is_prose(file.source):
            file = replace(file, format=kaldi_text)
        if document not in ids and len(ids) == len(found) == 1:
            (document,) = ids
        for track in file.tracks():
            words = [TimedWord(t.text, t.start, t.end, t.confidence) for t in track.tokens]
            name = track.id or known_name(document, ids)
            transcript[name, track.channel or ""] += (
                spell_out(words, language, True) if language and file.is_written else words
            )
    return transcript


class Sides:
    """Names the document of each channel: its recording, or RECORDING:CHANNEL if it has several."""

    def __init__(self, channels: Iterable[Channel]) -> None:
        self._channels = defaultdict(set)
        for recording, channel in channels:
            self._channels[recording].add(channel_key(channel))

    def document(self, recording: str, channel: str) -> str:
        alone = len(self._channels.get(recording, ())) == 1
        return recording if alone else f"{recording}:{channel_key(channel)}"

    def match(self, written: Collection[Channel]) -> dict[Channel, str]:
        """The documents of a transcript's channels. A lone channel may go by any name."""
        count = Counter(recording for recording, _ in written)
        return {
            (recording, channel): self.document(recording, channel)
            for recording, channel in written
            if channel_key(channel) in (known := self._channels.get(recording, ()))
            or len(known) == count[recording] == 1
        }


def by_recording(
    transcript: Transcript, segments: Mapping[str, Segment], sides: Sides
) -> tuple[dict[str, list[TimedWord]], list[str]]:
    """Each document's words in time order, and the ids that belong to none."""
    documents: dict[str, list[TimedWord]] = defaultdict(list)
    whole = sides.match([key for key in transcript if key[0] not in segments])
    in_order = {document for key, document in whole.items() if not key[1]}
    strangers = []
    for key, words in transcript.items():
        if segment := segments.get(key[0]):
            if not key[1]:  # guessed times must not mix the words of neighbouring segments
                words = [replace(each, start=0.0, end=0.0) for each in words]
            documents[sides.document(segment.recording, segment.channel)] += [
                replace(each, start=segment.start + each.start, end=segment.start + each.end)
                for each in words
            ]
        elif key in whole:
            documents[whole[key]] += words
        else:
            strangers.append(key[0])
    for id, words in documents.items():
        if id not in in_order:
            words.sort(key=lambda each: each.start)
    return documents, strangers


def by_id(
    transcript: Transcript, ids: Collection[str]
) -> tuple[dict[str, list[TimedWord]], list[str]]:
    """As `by_recording`, where nothing says more than the ids: STORY-007 is a part of STORY."""
    parts: dict[str, list[TimedWord]] = defaultdict(list)
    for (id, channel), words in transcript.items():
        parts[id] += words
        if channel:
            parts[id].sort(key=lambda each: each.start)
    documents: dict[str, list[TimedWord]] = defaultdict(list)
    strangers = []
    for id in sorted(parts, key=lambda id: (len(id), id)):
        document = id if id in ids else id.rpartition("-")[0]
        if document in ids:
            documents[document] += parts[id]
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
