"""Why a name was missed or written, going by the run's hits."""

import math
from collections.abc import Iterator

from rapidfuzz import fuzz, process

from onoma.report.places import Mark
from onoma.report.runs import Run
from onoma.report.stories import Story, read_stories
from onoma.scoring.hits import ScoredHit
from onoma.scoring.words import name_parts

UNKNOWN = "not in the list or the training text"
NO_MATCH = "no likely match"
OUTSIDE_TOP = "outside the top N, or no likely match"
LOST = "lost to another name"
WEAK = "below the threshold"
KEPT = "lost to the words that are there"
REMEDIES = {
    UNKNOWN: "list it with --names, or add text that mentions it",
    NO_MATCH: "list it, with a pronunciation or an alias, or keep the posteriors",
    OUTSIDE_TOP: "raise top_n, or list it",
    LOST: "list it, with a weight",
    WEAK: "list it, with a weight or a pronunciation, or lower the threshold",
    KEPT: "list it, with those words as an alias",
}
_SLACK = 0.05  # seconds


def explained_stories(run: Run) -> list[Story]:
    """Return the run's stories, in which each miss has a key of `REMEDIES` as its cause."""
    stories = read_stories(run)
    for mark in (mark for story in stories for mark in story.marks if mark.kind == "miss"):
        mark.cause, mark.detail = _cause(run, mark)
    return stories


def _cause(run: Run, miss: Mark) -> tuple[str, str]:
    hits = run.hits.get(miss.recording, [])
    there = [h for h in hits if h.end > miss.start + _SLACK and h.start < miss.end - _SLACK]
    own = [hit for hit in there if not hit.accepted and miss.name in name_parts(hit.name)]
    if best := max(own, key=lambda hit: hit.confidence, default=None):
        for rival in hits:
            if rival.accepted and rival.overlaps(best):
                return LOST, f"{rival.name} had {rival.confidence:.2f}, and this {_odds(best)}"
        return WEAK if best.confidence < run.threshold else KEPT, f"it had {_odds(best)}"
    if run.recovery is None:
        return "", ""
    if miss.name in run.listed(miss.recording):
        return NO_MATCH, ""
    if miss.name in run.pool:
        return NO_MATCH if run.options.top_n is None else OUTSIDE_TOP, ""
    return UNKNOWN, ""


def _odds(hit: ScoredHit) -> str:
    one_in = hit.log_prior is not None and round(math.exp(min(-hit.log_prior, 50)))
    prior = f", from a prior of 1 in {float(f'{one_in:.2g}'):,.0f}" if one_in > 1 else ""
    return f"{hit.confidence:.2f}{prior}"


def describe(run: Run, name: str) -> Iterator[str]:
    """Yield lines about a name: where it comes from, and its hits and misses in each story."""
    words, stories, is_found = set(name_parts(name)), explained_stories(run), False
    yield from _entry(run, name) if run.recovery else ()
    for story in stories:
        events = [
            (
                miss.start,
                f"missed, {miss.cause}; {REMEDIES[miss.cause]}" if miss.cause else "missed",
            )
            for miss in story.marks
            if miss.kind == "miss" and miss.name in words
        ]
        for recording in {each.recording for each in story.places}:
            for hit in (h for h in run.hits.get(recording, []) if words <= {*name_parts(h.name)}):
                fate = "written" if hit.accepted else "rejected"
                events.append((hit.start, f"{hit.name} {fate} for '{hit.heard}' at {_odds(hit)}"))
        if events:
            is_found = True
            yield from (story.id, *(f"  {at:.2f} s: {text}" for at, text in sorted(events)))
    if not is_found:
        runs = {
            " ".join(each.old for each in story.places[first : first + length]): story.id
            for story in stories
            for first in range(len(story.places))
            for length in (1, 2, 3)
        }
        nearest = process.extractOne(name, list(runs), scorer=fuzz.ratio, processor=str.lower)
        where = f" The nearest words are '{nearest[0]}', in {runs[nearest[0]]}." if nearest else ""
        yield f"No hit anywhere.{where}"


def _entry(run: Run, name: str) -> Iterator[str]:
    assert run.recovery
    engine, words = run.recovery.engine, name_parts(name)
    if engine.pool and len(words) == 1 and (index := run.pool.get(words[0])) is not None:
        pool = engine.pool.pool
        count, articles = pool.count[index], pool.article_count[index]
        yield f"In the pool as {pool.written[index]}: {count} times in {articles} articles."
    elif engine.pool:
        is_pooled = not run.pool.keys().isdisjoint(words)
        yield "Its rare words are in the pool." if is_pooled else "Not in the pool."
    is_listed = any(run.listed(each).issuperset(words) for each in run.documents)
    yield "In the list or the context." if is_listed else "Not in the list or the context."
    said, phones = engine.pronouncer.pronounce([name], 3).phones, engine.pronouncer.phones
    spoken = " or ".join(" ".join(phones[each] for each in said[row]) for row in range(len(said)))
    yield (
        f"Its spelling is pronounced {spoken}." if spoken else "Its spelling has no pronunciation."
    )
