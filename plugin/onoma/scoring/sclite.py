"""Scoring a CTM against an STM as sclite does: turn by turn, with its weights, words as written."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from onoma.scoring.alignment import ABSENT
from onoma.scoring.judging import Scored, count_edits, judge
from onoma.scoring.networks import CLOSE, OPEN, OR, WordNetwork, align_networks
from onoma.scoring.references import NameRule, ReferenceText
from onoma.scoring.transcripts import Sides, check_coverage, has_suffix
from onoma.scoring.words import KnownWords, scored_parts, written_parts
from onoma_kws.errors import InputError
from onoma_kws.formats.ctm import Channel, stream_ctm
from onoma_kws.formats.stm import Turn, read_stm
from onoma_kws.languages.spelling import lower
from onoma_kws.lattice.word_lattice import TimedWord

_MARKERS = {"<ALT_BEGIN>": OPEN, "<ALT>": OR, "<ALT_END>": CLOSE}
_TAGS = re.compile(r"(?<!\\);.*")
_BRACES = re.compile(r"[{}]|[^{}]+")

Choice = list[TimedWord]  # one word, or a set of alternatives with its markers


def judge_against_stm(reference: Path, transcript: Path, known: KnownWords | None) -> list[Scored]:
    if not has_suffix(transcript, ".ctm"):
        raise InputError(transcript, "an STM reference needs a transcript with times, NAME.ctm")
    turns, written = read_stm(reference), _read_choices(transcript)
    sides = Sides((turn.recording, turn.channel) for turn in turns)
    documents = defaultdict(list)
    for turn in turns:
        documents[sides.document(turn.recording, turn.channel)].append(turn)
    matched = sides.match(written)
    choices: dict[str, list[Choice]] = defaultdict(list)
    for channel, document in matched.items():
        choices[document] += written[channel]
    check_coverage(
        transcript, documents, choices, [key[0] for key in written if key not in matched]
    )
    rule = NameRule(known, (word for turn in turns for word in turn.words))
    return [
        _judge_document(id, _share_out(own, choices[id]), rule, known, (reference, transcript))
        for id, own in documents.items()
    ]


def _read_choices(path: Path) -> dict[Channel, list[Choice]]:
    channels: dict[Channel, list[Choice]] = defaultdict(list)
    depth: Counter[Channel] = Counter()
    for channel, word in stream_ctm(path, alternatives=True):
        if depth[channel] <= 0:
            channels[channel].append([])
        token = _MARKERS.get(word.word) or _untagged(word.word)
        channels[channel][-1].append(word if token == word.word else replace(word, word=token))
        depth[channel] += (token == OPEN) - (token == CLOSE)
    return channels


def _untagged(word: str) -> str:
    """Return a word without the tags that sclite allows after a semicolon."""
    return _TAGS.sub("", word) or word


def _share_out(turns: Sequence[Turn], choices: Sequence[Choice]) -> Iterator[tuple[Turn, Choice]]:
    """Give each turn the remaining words whose middle is before its end, and the last the rest."""
    turns, taken = sorted(turns, key=lambda turn: turn.start), 0
    choices = sorted(choices, key=lambda choice: max(each.start for each in choice))
    for turn in turns:
        first, end = taken, np.inf if turn is turns[-1] else float(np.float32(turn.end))
        while taken < len(choices) and max((w.start + w.end) / 2 for w in choices[taken]) < end:
            taken += 1
        if not turn.is_ignored:
            yield turn, [word for choice in choices[first:taken] for word in choice]


def _judge_document(
    id: str,
    turns: Iterator[tuple[Turn, Choice]],
    rule: NameRule,
    known: KnownWords | None,
    paths: tuple[Path, Path],
) -> Scored:
    """Word errors are sclite's. Names are then judged on the alternatives that it chose."""
    said: list[str] = []
    words: list[TimedWord] = []
    edits: Counter[str] = Counter()
    for turn, written in turns:
        tokens = [part for word in turn.words for part in _BRACES.findall(_untagged(word))]
        sides = zip(paths, (tokens, [each.word for each in written]), strict=True)
        steps = align_networks(*(_network(path, side, turn) for path, side in sides))
        is_name = np.array([any(map(rule, written_parts(token))) for token in tokens], bool)
        unknown = [
            known is not None and any(part not in known for part in scored_parts(each.word))
            for each in written
        ]
        edits.update(count_edits(steps, is_name, np.array(unknown, bool)))
        said += [tokens[index] for index in steps.reference if index != ABSENT]
        words += [written[index] for index in steps.hypothesis if index != ABSENT]
    judgement = judge(
        rule.reference(id, [ReferenceText(id, said)]), [each.word for each in words], known
    )
    return Scored(words, replace(judgement, counts=judgement.counts._replace(**edits)))


def _network(path: Path, tokens: Sequence[str], turn: Turn) -> WordNetwork:
    try:
        return WordNetwork.from_tokens([lower(token) for token in tokens])
    except ValueError as error:
        cause = f"bad alternatives in the turn of {turn.recording} at {turn.start:g} s: {error}"
        raise InputError(path, cause) from error
