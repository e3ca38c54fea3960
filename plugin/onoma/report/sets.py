"""What the page shows of one set of speech."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from onoma.report.explanation import REMEDIES, explained_stories
from onoma.report.runs import HITS, Run
from onoma.report.stories import Story
from onoma.review.changes import RESCORED, change_lines
from onoma.review.typed_names import parts_of
from onoma.scoring.files import score_documents
from onoma.scoring.words import CommonWords, name_parts


@dataclass
class NameRow:
    written: str
    counts: Counter[str] = field(default_factory=Counter)  # by kind of mark, or "change"
    causes: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class SetView:
    name: str
    run: Run
    stories: list[Story]
    scores: Mapping[str, Any]  # empty where there are no references

    @staticmethod
    def from_run(name: str, run: Run, results: Mapping[str, Any]) -> "SetView":
        """`results` is the set's part of results.json."""
        scores = {}
        if run.judged:
            (after, before), hits = run.judged, run.files.directory / HITS
            scores = score_documents(after, run.known, before, hits, run.threshold) | {
                "f1_against_n": results.get("f1_against_n"),
                "threshold": run.threshold,
                "top_n": run.options.top_n,
                "has_vocabulary": not isinstance(run.known, CommonWords),
            }
        return SetView(name, run, explained_stories(run), scores)

    @property
    def key(self) -> str:
        """Under which a browser keeps the verdicts: the same for as long as the places are."""
        places = [each for story in self.stories for each in story.places]
        rows = change_lines(each.row for each in places if each.row)
        text = f"{self.run.files.directory.resolve()} {[each.old for each in places]} {rows}"
        return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]

    @property
    def names(self) -> list[NameRow]:
        """The names with the most errors first, or with no references the most changed."""
        rows: dict[tuple[str, ...], NameRow] = {}
        for place in (each for story in self.stories for each in story.places):
            named: list[tuple[str, str, str]] = [(m.kind, m.text, m.cause) for m in place.marks]
            if place.row and place.row.reason != RESCORED and not self.scores:
                named += [("change", place.final, "")] * (place.final != place.old)
            for kind, text, cause in named:
                row = rows.setdefault(name_parts(text), NameRow(parts_of(text)[1]))
                row.counts[kind] += 1
                row.causes.update([cause] if cause else [])
                row.written = row.written if kind == "miss" else parts_of(text)[1]

        def rank(row: NameRow) -> tuple[int, int, str]:
            return -row.counts["miss"] - row.counts["false-alarm"], -row.counts.total(), row.written

        return sorted(rows.values(), key=rank)

    @property
    def causes(self) -> list[tuple[str, int, str]]:
        """Each cause of a miss, how many it explains, and what may help."""
        counts = Counter(m.cause for each in self.stories for m in each.marks if m.kind == "miss")
        return [(c or "not explained", n, REMEDIES.get(c, "")) for c, n in counts.most_common()]
