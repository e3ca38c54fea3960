"""Scoring transcripts that are in files."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from onoma.scoring.hits import assess, read_hits, written_hits
from onoma.scoring.judging import Counts, Scored, judge
from onoma.scoring.measures import compare, summarise
from onoma.scoring.numerals import has_numerals, spell_out
from onoma.scoring.references import NameRule, ReferenceText, read_reference_texts
from onoma.scoring.sclite import judge_against_stm
from onoma.scoring.transcripts import (
    Sides,
    by_id,
    by_recording,
    check_coverage,
    has_suffix,
    read_transcript,
)
from onoma.scoring.words import KnownWords
from onoma_kws.errors import InputError
from onoma_kws.speech.layout import read_layout
from onoma_kws.utterance import Segment

# The figures that need no vocabulary.
_WER = ("documents", "words", "substitutions", "deletions", "insertions", "wer", "wer_95")


def score_files(
    reference: Path,
    transcript: Path,
    vocabulary: Collection[str] | None,
    *,
    segments: Path | None = None,
    baseline: Path | None = None,
    hits: Path | None = None,
    language: str = "en",
) -> dict[str, Any]:
    """Score a transcript, as `onoma score` does.

    Args:
        reference: stories, supervisions, an STM, Kaldi text, subtitles or plain text.
        transcript: a CTM, or a file or folder that `onoma recover` reads.
        vocabulary: the recogniser's words. With none there are no names, and only WER is given.
        segments: joins segments into recordings.
        baseline: another transcript, for a paired bootstrap.
        hits: the transcript's hits.jsonl.
        language: in which numerals are spelt out.

    Returns:
        What `onoma score --json` prints.
    """
    known = None if vocabulary is None else KnownWords(vocabulary)
    paths = [transcript] if baseline is None else [transcript, baseline]
    documents, *others = judge_files(reference, paths, known, segments, language)
    return score_documents(documents, known, others[0] if others else None, hits)


def score_documents(
    documents: Sequence[Scored],
    known: KnownWords | None,
    baseline: Sequence[Scored] | None = None,
    hits: Path | None = None,
    threshold: float | None = None,
) -> dict[str, Any]:
    """Every figure of judged documents. `threshold` is the one that chose among the `hits`."""

    def measurable(figures: dict[str, Any]) -> dict[str, Any]:
        return {key: each for key, each in figures.items() if known is not None or key in _WER}

    result = measurable(summarise(_counts(documents)))
    if baseline is not None:
        result["baseline"] = measurable(summarise(_counts(baseline)))
        result["comparison"] = measurable(compare(_counts(documents), _counts(baseline)))
    if known is not None:
        ids = [each.judgement.reference.id for each in documents]
        found = read_hits(hits) if hits else {}
        if found.keys().isdisjoint(ids):
            found = {id: written_hits(each, known) for id, each in zip(ids, documents, strict=True)}
        result |= assess(documents, found, known, baseline, threshold)
    return result


def judge_files(
    reference: Path,
    transcripts: Sequence[Path],
    known: KnownWords | None,
    segments: Path | None = None,
    language: str = "en",
    written_ctm: bool = False,
) -> list[list[Scored]]:
    """Judge each transcript on the same documents.

    They are the references as given or, if those are segments and a transcript is not, recordings.
    Unless every side writes numbers as numerals, they are spelt out in `language`, and so are the
    symbols and titles of written text if the references have no numerals.
    A CTM is taken for written text only if `written_ctm`.
    """
    if has_suffix(reference, ".stm"):
        return [judge_against_stm(reference, path, known) for path in transcripts]
    texts = read_reference_texts(reference)
    places = {each.id: each.segment for each in texts if each.segment}
    places |= {each.id: each for each in read_layout(segments).segments} if segments else {}
    ids = {*(each.id for each in texts), *places, *(each.recording for each in places.values())}
    is_spoken = not has_numerals(word for each in texts for word in each.words)
    spelt = language if is_spoken else None
    written = [read_transcript(path, ids, spelt, written_ctm) for path in transcripts]
    if is_spoken or not all(has_numerals(w.word for w in chain(*t.values())) for t in written):
        texts = [each.with_numerals_spelt(language) for each in texts]
        written = [{key: spell_out(each, language) for key, each in t.items()} for t in written]
    rule = NameRule(known, (word for each in texts for word in each.words))
    groups = {each.id: [each] for each in texts}
    if not places or all(id in groups for transcript in written for id, _ in transcript):
        gather = partial(by_id, ids=groups)
    else:
        groups, sides = _by_recording(reference, texts, places)
        gather = partial(by_recording, segments=places, sides=sides)
    references = [rule.reference(id, group) for id, group in groups.items()]
    systems = []
    for path, transcript in zip(transcripts, written, strict=True):
        said, strangers = gather(transcript)
        check_coverage(path, groups, said, strangers)
        pairs = ((each, said.get(each.id, [])) for each in references)
        systems.append(
            [Scored(words, judge(each, [w.word for w in words], known)) for each, words in pairs]
        )
    return systems


def _by_recording(
    path: Path, texts: Sequence[ReferenceText], places: Mapping[str, Segment]
) -> tuple[dict[str, list[ReferenceText]], Sides]:
    """Group the reference texts by recording. Each text is a segment or a whole recording."""
    recordings = {
        each.recording: Segment("", each.recording, 0, 0, each.channel) for each in places.values()
    }
    placed = []
    for text in texts:
        place = places.get(text.id) or recordings.get(text.id)
        if place is None and any(each.id in places for each in texts):
            raise InputError(path, f"{text.id} is not among the segments")
        placed.append((place or Segment("", text.id, 0, 0), text))
    sides = Sides((place.recording, place.channel) for place, _ in placed)
    groups: dict[str, list[ReferenceText]] = defaultdict(list)
    for place, _ in placed:
        groups[sides.document(place.recording, place.channel)] = []
    for place, text in sorted(placed, key=lambda pair: pair[0].start):
        groups[sides.document(place.recording, place.channel)].append(text)
    return groups, sides


def _counts(documents: Sequence[Scored]) -> list[Counts]:
    return [each.judgement.counts for each in documents]
