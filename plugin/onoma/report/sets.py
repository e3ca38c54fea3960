"""What the page shows of one set of speech."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from onoma.focusing.model import FocusingModel
from onoma.recovery.hits.edits import RESCORED
from onoma.report.changes import ChangedSpan, find_changes
from onoma.report.explanation import REMEDIES
from onoma.report.runs import AFTER, BEFORE, HITS, Run
from onoma.report.stories import Story, judged, paragraphs, unjudged
from onoma.scoring.files import judge_files, score_documents
from onoma.scoring.measures import totals
from onoma.scoring.transcripts import Sides
from onoma.scoring.words import PUNCTUATION, CommonWords, stem
from onoma_kws.formats.ctm import read_ctm
from onoma_kws.languages.spelling import lower
from onoma_kws.lattice.word_lattice import TimedWord


@dataclass
class NameRow:
    name: str
    written: str
    counts: Counter[str] = field(default_factory=Counter)  # by kind of mark
    causes: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class SetView:
    name: str
    stories: list[Story]
    scores: Mapping[str, Any]  # empty where there are no references

    @property
    def names(self) -> list[NameRow]:
        """The names with the most errors first."""
        rows: dict[str, NameRow] = {}
        for mark in (mark for story in self.stories for mark in story.marks):
            is_rescored = mark.kind == "change" and mark.change and mark.change.reason == RESCORED
            if is_rescored or not mark.name:
                continue
            row = rows.setdefault(mark.name, NameRow(mark.name, mark.name))
            row.counts[mark.kind] += 1
            row.causes.update([mark.cause] if mark.cause else [])
            if mark.kind != "miss":
                row.written = stem(mark.text.strip(PUNCTUATION))

        def rank(row: NameRow) -> tuple[int, int, str]:
            return -row.counts["miss"] - row.counts["false-alarm"], -row.counts.total(), row.name

        return sorted(rows.values(), key=rank)

    @property
    def changes(self) -> list[tuple[ChangedSpan, Story, int]]:
        """Each change with its story and the number of its paragraph, the least probable first."""
        rows = [
            (change, story, number)
            for story in self.stories
            for number, paragraph in enumerate(story.paragraphs, 1)
            for change in paragraph.changes
        ]
        return sorted(rows, key=lambda row: (row[0].reason == RESCORED, row[0].probability or 0))

    @property
    def causes(self) -> list[tuple[str, int, str]]:
        """Each cause of a miss, how many it explains, and what may help."""
        misses = (mark for each in self.stories for mark in each.marks if mark.kind == "miss")
        counts = Counter(mark.cause for mark in misses)
        rows = [
            (cause or "not explained", count, REMEDIES.get(cause, ""))
            for cause, count in counts.most_common()
        ]
        return rows if any(counts) else []


def view_set(
    name: str, run: Run, focusing: FocusingModel | None, stored: Mapping[str, Any]
) -> SetView:
    """`stored` is the set's part of results.json."""
    files = run.files
    if files.references is None:
        return SetView(name, list(_unjudged(run, focusing)), {})
    paths, hits = [files.directory / AFTER, files.directory / BEFORE], files.directory / HITS
    after, before = judge_files(
        files.references, paths, run.known, files.segments, run.language, run.is_written_text
    )
    ids = {each.judgement.reference.id for each in after}
    stories = []
    # A reference is a recording, a channel ID:CHANNEL of one, or the recordings ID-PART.
    recordings = defaultdict(set, {id: {id, id.rpartition(":")[0]} for id in ids})
    for recording in {each for each, _ in read_ctm(paths[1])} - ids:
        recordings[recording.rpartition("-")[0]].add(recording)
    for new, old in zip(after, before, strict=True):
        reference = new.judgement.reference
        own = recordings[reference.id]
        own_hits = [hit for each in sorted(own) for hit in run.edits.get(each, ())]
        changes = find_changes(old.words, new.words, own_hits)
        shown = judged(new, changes, partial(_cause, run, own))
        text = paragraphs(old.words, new.words, changes, shown)
        wer = totals([old.judgement.counts])["wer"], totals([new.judgement.counts])["wer"]
        stories.append(Story(reference.id, reference.title, text, wer, _units(focusing, old.words)))
    scores = score_documents(after, run.known, before, hits, run.threshold) | {
        "f1_against_n": stored.get("f1_against_n"),
        "threshold": run.threshold,
        "top_n": run.options.top_n,
        "has_vocabulary": not isinstance(run.known, CommonWords),
    }
    return SetView(name, stories, scores)


def _cause(run: Run, recordings: set[str], name: str, gap: tuple[float, float]) -> tuple[str, str]:
    return run.explainer.cause(recordings, name, gap) if run.explainer else ("", "")


def _unjudged(run: Run, focusing: FocusingModel | None) -> Iterator[Story]:
    before, after = (read_ctm(run.files.directory / name) for name in (BEFORE, AFTER))
    sides = Sides(before | after)
    for channel in before | after:
        old, new = before.get(channel, []), after.get(channel, [])
        changes = find_changes(old, new, run.edits.get(channel[0], ()))
        text = paragraphs(old, new, changes, unjudged(new, changes))
        yield Story(sides.document(*channel), "", text, units=_units(focusing, old))


def _units(focusing: FocusingModel | None, first_pass: Sequence[TimedWord]) -> list[int]:
    words = [lower(each.word.strip(PUNCTUATION)) for each in first_pass]
    return focusing.focus([words]).units if focusing else []
