"""Candidates from the greedy spelling, placed in a closed vocabulary's transcript.

Such a transcript writes an OOV as a fragment, or leaves it out, so names are not sought in it.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from onoma.recovery.candidates.one_best import OneBest
from onoma.recovery.candidates.record import Candidate, Candidates
from onoma_kws.languages.spelling import fold, stem
from onoma_kws.utterance import Utterance


def onto_transcripts(
    found: Candidates, utterances: Sequence[Utterance], language: str
) -> Candidates:
    """Each candidate takes the place of the words whose middles it covers, which may be none."""
    closed = {
        number: OneBest.from_utterance(each, language)
        for number, each in enumerate(utterances)
        if each.is_closed and not found.one_bests[number].is_transcript
    }
    if not closed:
        return found
    middles = {
        number: list(accumulate(((word.start + word.end) / 2 for word in each.words), max))
        for number, each in closed.items()
    }

    def placed(row: Candidate) -> Candidate:
        first, stop = (bisect_left(middles[row.segment], time) for time in (row.start, row.end))
        said = {stem(fold(word.spoken)) for word in closed[row.segment].words[first:stop]}
        new = tuple(word for word in row.spoken if stem(word) not in said)
        return row._replace(first=first, stop=stop, new=new)

    return replace(
        found,
        one_bests=[closed.get(number, each) for number, each in enumerate(found.one_bests)],
        rows=[placed(row) if row.segment in closed else row for row in found.rows],
    )
