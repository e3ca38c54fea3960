"""Scoring a kwslist file against NIST's other three."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from onoma_kws.errors import InputError
from onoma_kws.keywords.nist import read_ecf, read_kwlist, read_kwslist, read_rttm
from onoma_kws.keywords.occurrences import WHOLE_WORDS, Splitting, TimedReference
from onoma_kws.keywords.record import Keyword, KeywordResult
from onoma_kws.keywords.trials import Trials, pair_all, scored_seconds
from onoma_kws.keywords.twv import keyword_value, summarise


@dataclass(frozen=True)
class Evaluation:
    trials: Sequence[Trials]
    seconds: float

    def groups(self, attribute: str) -> dict[str, list[Trials]]:
        """The keywords that have an attribute, by its value."""
        groups = defaultdict(list)
        for each in self.trials:
            if attribute in each.keyword.attributes:
                groups[each.keyword.attributes[attribute]].append(each)
        return dict(sorted(groups.items()))

    def to_dict(self, by: str | None = None) -> dict[str, Any]:
        groups = self.groups(by) if by else {}
        return summarise(self.trials, self.seconds) | {
            "seconds": self.seconds,
            "groups": {value: summarise(group, self.seconds) for value, group in groups.items()},
            "by_keyword": {
                each.keyword.id: keyword_value(each, self.seconds) for each in self.trials
            },
        }


def evaluate(
    ecf: Path,
    rttm: Path,
    kwlist: Path,
    kwslist: Path,
    split: Splitting = WHOLE_WORDS,
    sources: Collection[str] = (),
) -> Evaluation:
    """Score the excerpts of the given source types, or all of them."""
    excerpts = [each for each in read_ecf(ecf) if not sources or each.source in sources]
    if not excerpts:
        raise InputError(ecf, "has no excerpt to score")
    keywords, lexemes = read_kwlist(kwlist), read_rttm(rttm)
    results = {each.keyword: each for each in read_kwslist(kwslist)}
    if strangers := results.keys() - {keyword.id for keyword in keywords.keywords}:
        raise InputError(kwslist, f"the keyword {min(strangers)} is not in {kwlist}")
    sides = {(each.recording, each.channel) for each in excerpts}
    detected = {found[:2] for each in results.values() for found in each.detections}
    if not lexemes:
        raise InputError(rttm, "has no LEXEME line")
    for path, named in ((rttm, {each[:2] for each in lexemes}), (kwslist, detected)):
        if named and sides.isdisjoint(named):
            recording, channel = min(named)
            cause = f"no recording is in {ecf}: the first is {recording}, channel {channel}"
            raise InputError(path, cause)
    reference = TimedReference(lexemes, split, keywords.ignore_case)
    marked = [_with_vocabulary(each, results.get(each.id)) for each in keywords.keywords]
    trials = list(pair_all(marked, results.values(), reference, excerpts))
    return Evaluation(trials, scored_seconds(excerpts))


def _with_vocabulary(keyword: Keyword, result: KeywordResult | None) -> Keyword:
    if result is None or result.oov_count is None:
        return keyword
    side = "out" if result.oov_count else "in"
    return replace(keyword, attributes={"vocabulary": side, **keyword.attributes})
