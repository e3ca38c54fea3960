"""The stories of a run: their places in paragraphs, with the names that the references mark."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from onoma.report.places import Mark, Place, differences, find_places
from onoma.report.runs import AFTER, BEFORE, Run
from onoma.scoring.alignment import ABSENT, align
from onoma.scoring.judging import Scored
from onoma.scoring.measures import totals
from onoma.scoring.transcripts import Sides
from onoma.scoring.words import stem, written_parts
from onoma_kws.formats.ctm import Channel, stream_ctm
from onoma_kws.lattice.word_lattice import TimedWord

_PAUSE = 0.6  # seconds that end a paragraph
_FEWEST_WORDS, _MOST_WORDS = 25, 70


@dataclass
class Story:
    id: str
    places: list[Place]
    title: str = ""
    wer: tuple[float, float] | None = None  # before and after
    units: list[int] = field(default_factory=list)  # on the map, best first

    @property
    def marks(self) -> list[Mark]:
        return [mark for place in self.places for mark in place.marks]

    @property
    def paragraphs(self) -> list[list[Place]]:
        """Cut at the end of a sentence or at a pause, and between recordings."""
        cut: list[list[Place]] = []
        for last, place in zip([None, *self.places], self.places, strict=False):
            if last and last.recording == place.recording:
                has_ended = place.start - last.end >= _PAUSE or last.old.endswith(("?", "."))
                if len(cut[-1]) < (_FEWEST_WORDS if has_ended else _MOST_WORDS):
                    cut[-1].append(place)
                    continue
            cut.append([place])
        return cut


def read_stories(run: Run) -> list[Story]:
    """Return a story for each reference, or with none for each channel of a recording."""
    channels = dict(_channels(run))
    if run.judged is None:
        sides = Sides(channels)
        return [Story(sides.document(*key), places) for key, places in channels.items()]
    stories = {each.judgement.reference.id: list[Place]() for each in run.judged[0]}
    for (recording, channel), places in sorted(
        channels.items(), key=lambda c: (len(c[0][0]), c[0])
    ):
        # A reference is a recording, a channel ID:CHANNEL of one, or the recordings ID-PART.
        ids = recording, Sides([]).document(recording, channel), recording.rpartition("-")[0]
        next((stories[id] for id in ids if id in stories), []).extend(places)
    result = []
    for (id, places), after, before in zip(stories.items(), *run.judged, strict=True):
        places = places or [Place(id, 0.0, 0.0, "")]
        mark_names(places, after)
        wer = totals([before.judgement.counts])["wer"], totals([after.judgement.counts])["wer"]
        result.append(Story(id, places, after.judgement.reference.title, wer))
    return result


def _channels(run: Run) -> Iterator[tuple[Channel, list[Place]]]:
    before, after = (_recordings(run, name) for name in (BEFORE, AFTER))
    for recording in before | after:
        words, hits = [word for _, word in before[recording]], run.hits.get(recording, [])
        if run.rows is None:
            rows = list(differences(recording, words, [w for _, w in after[recording]], hits))
        else:
            rows = run.rows.get(recording, [])
        offered = [each for each in hits if each.accepted or each.confidence < run.threshold]
        channels, said = defaultdict(list), before[recording] or after[recording]
        for index, place in find_places(recording, words, rows, offered):
            channels[said[min(index, len(said) - 1)][0]].append(place)
        yield from channels.items()


def _recordings(run: Run, name: str) -> dict[str, list[tuple[Channel, TimedWord]]]:
    recordings = defaultdict(list)
    for channel, word in stream_ctm(run.files.directory / name):
        recordings[channel[0]].append((channel, word))
    return recordings


def mark_names(places: Sequence[Place], document: Scored) -> None:
    """Mark a hit or a false alarm at its word, and a miss at the last word recognised for it."""
    judgement, words = document.judgement, document.words
    steps, reference = judgement.alignment, judgement.reference
    # The judged words are in time order, and may have had their numerals spelt out.
    shown = [(word, place) for place in places for word in place.final.split()] or [("", places[0])]
    pairs = align([each.word for each in words], [word for word, _ in shown])
    at = np.maximum.accumulate(pairs.hypothesis.clip(0))[pairs.reference != ABSENT]
    owners = [shown[index][1] for index in at[judgement.origin]]
    parts = [part for each in words for part in written_parts(each.word)]
    said, heard = dict[int, str](), dict[int, str]()
    for wanted, written in steps.error_runs():
        said |= dict.fromkeys(written, " ".join(reference.words[wanted.start : wanted.stop]))
        indexes = dict.fromkeys(at[judgement.origin[written.start : written.stop]].tolist())
        heard |= dict.fromkeys(wanted, " ".join(shown[index][0] for index in indexes))

    for part in np.flatnonzero(judgement.hit | judgement.false_alarm).tolist():
        place, name = owners[part], stem(judgement.words[part])
        where = place.recording, place.start, place.end
        if judgement.hit[part]:
            place.marks.append(Mark("hit", name, parts[part], *where))
        else:
            place.marks.append(Mark("false-alarm", name, parts[part], *where, said[part]))

    last_part = np.maximum.accumulate(steps.hypothesis)
    step = np.append(np.flatnonzero(steps.reference != ABSENT), len(last_part))
    missed = [index for index in reference.names if not judgement.found[index]]
    for index, (start, end) in zip(missed, document.gaps(missed), strict=True):
        # Words inserted after the name's own step most likely stand for it too.
        part, text = last_part[step[index + 1] - 1], reference.words[index]
        place = places[0] if part == ABSENT else owners[part]
        end = end if np.isfinite(end) else max(start, places[-1].end)
        where = place.recording, min(start, end), end
        place.marks.append(Mark("miss", stem(text), text, *where, heard[index]))
