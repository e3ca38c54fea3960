"""What the page shows of one set of speech."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from onoma.experiment import Experiment, ExperimentSet
from onoma.focusing.model import FocusingModel
from onoma.recovery.explaining import REMEDIES, Miss, explain_misses
from onoma.report.stories import Mark, Shown, Story, judged, marked, paragraphs
from onoma.scoring.files import judge_files, score_documents
from onoma.scoring.hits import read_hits
from onoma.scoring.measures import totals
from onoma.scoring.transcripts import Sides
from onoma.scoring.words import KnownWords, scored_parts, stem
from onoma_kws.errors import OnomaError
from onoma_kws.formats.ctm import read_ctm
from onoma_kws.lattice.record import TimedWord
from onoma_kws.spelling import lower

BEFORE, AFTER, HITS = "first-pass.ctm", "transcript.ctm", "hits.jsonl"

logger = logging.getLogger(__name__)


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
            row = rows.setdefault(mark.name, NameRow(mark.name, mark.name))
            row.counts[mark.kind] += 1
            row.causes.update([mark.cause] if mark.cause else [])
            if mark.kind != "miss":
                row.written = stem(mark.text)

        def rank(row: NameRow) -> tuple[int, int, str]:
            return -row.counts["miss"] - row.counts["false-alarm"], -row.counts.total(), row.name

        return sorted(rows.values(), key=rank)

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
    experiment: Experiment,
    name: str,
    known: KnownWords | None,
    focusing: FocusingModel | None,
    stored: Mapping[str, Any],
) -> SetView:
    """`stored` is the set's part of results.json."""
    files = experiment.sets[name]
    if files.references is None:
        return SetView(name, _unjudged(files, focusing), {})
    paths = [files.directory / AFTER, files.directory / BEFORE]
    after, before = judge_files(files.references, paths, known, files.segments)
    stories = []
    for new, old in zip(after, before, strict=True):
        reference = new.judgement.reference
        wer = totals([old.judgement.counts])["wer"], totals([new.judgement.counts])["wer"]
        text = paragraphs(old.words, new.words, judged(new))
        stories.append(Story(reference.id, reference.title, text, wer, _units(focusing, old.words)))
    if any(story.count("miss") for story in stories):
        try:
            _add_causes(stories, explain_misses(experiment.directory, name))
        except OnomaError as error:
            logger.warning("The misses of %s are shown without their causes: %s", name, error)
    scores = score_documents(after, known, before, files.directory / HITS)
    return SetView(name, stories, scores | {"f1_against_n": stored.get("f1_against_n")})


def _unjudged(files: ExperimentSet, focusing: FocusingModel | None) -> list[Story]:
    before, after = (read_ctm(files.directory / name) for name in (BEFORE, AFTER))
    claims, sides = read_hits(files.directory / HITS), Sides(after)
    stories = []
    for (recording, channel), words in after.items():
        accepted = (each.name for each in claims.get(recording, ()) if each.accepted)
        names = {word for name in accepted for word in name.split()}
        shown: Shown = [
            marked(each, ["written"] * len(scored_parts(each.word)))
            if each.word in names
            else [each.word]
            for each in words
        ]
        old, id = before.get((recording, channel), []), sides.document(recording, channel)
        stories.append(Story(id, "", paragraphs(old, words, shown), units=_units(focusing, old)))
    return stories


def _units(focusing: FocusingModel | None, first_pass: Sequence[TimedWord]) -> list[int]:
    return focusing.focus([[lower(each.word) for each in first_pass]]).units if focusing else []


def _add_causes(stories: Sequence[Story], misses: Iterable[Miss]) -> None:
    """Give the misses of each name in each story their causes, in the order spoken."""
    waiting: dict[tuple[str, str], list[Mark]] = defaultdict(list)
    for story in stories:
        for mark in reversed(story.marks):
            if mark.kind == "miss":
                waiting[story.id, mark.name].append(mark)
    for miss in misses:
        if marks := waiting[miss.document, stem(miss.name)]:
            mark = marks.pop()
            mark.cause, mark.note = miss.cause, f"{miss.cause}: {miss.detail}"
