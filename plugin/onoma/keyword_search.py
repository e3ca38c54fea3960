"""Keyword search from files to files."""

import json
import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from onoma.names.lists import read_names
from onoma.resume import fingerprint
from onoma_kws.errors import InputError
from onoma_kws.files import atomic_text, read_lines
from onoma_kws.formats.fields import channel_number
from onoma_kws.formats.nist import (
    read_ecf,
    read_kwlist,
    write_ecf,
    write_kwlist,
    write_kwslist,
)
from onoma_kws.keywords.index import Index, check_replaceable, indexed_source
from onoma_kws.keywords.indexing import build_index
from onoma_kws.keywords.record import Excerpt, Findings, Keyword, KeywordList
from onoma_kws.keywords.searching import Searcher
from onoma_kws.keywords.thresholds import decide, normalise
from onoma_kws.keywords.trials import Coverage, scored_seconds
from onoma_kws.pronounce.pronouncer import Pronouncer
from onoma_kws.speech.inputs import SpeechInputs, find_lexicon
from onoma_kws.speech.record import Segment
from onoma_kws.speech.sources import open_inputs

_LAST_FRAME = 0.1  # seconds by which a word may outlast its segment

logger = logging.getLogger(__name__)


def read_keywords(path: Path) -> KeywordList:
    """A kwlist, or a list of the kind that `recover --names` takes, whose keywords are numbered."""
    _, first = next(read_lines(path), (0, ""))
    if first.lstrip().startswith(("<?xml", "<kwlist", "<!")) or ".xml" in path.suffixes:
        return read_kwlist(path)
    listed = read_names(path)
    for line, text, reason in listed.unusable:
        logger.warning("%s:%d: %r is not searched: %s", path, line, text, reason)
    texts = dict.fromkeys(text for name in listed.names for text in (name.written, *name.aliases))
    return KeywordList([Keyword(f"KW-{number:04d}", text) for number, text in enumerate(texts, 1)])


def keep_index(inputs: SpeechInputs, lexicon: Path | None, directory: Path) -> list[str]:
    """Index the speech unless the directory already has its index. Returns what went unread."""
    check_replaceable(directory)
    speech = open_inputs(inputs)
    lexicon = lexicon or find_lexicon(inputs)
    source = fingerprint(inputs, speech.files, lexicon)
    if indexed_source(directory) == source:
        logger.info("Using the index in %s", directory)
        return []
    pronouncer = Pronouncer.from_lexicon(lexicon) if lexicon else Pronouncer.default()
    index, problems = build_index(speech, pronouncer)
    index.save(directory, "" if problems else source)
    return problems


def search_all(
    index: Index, keywords: KeywordList, out: Path, threshold: float | None, ecf: Path | None = None
) -> int:
    """Write the detections and count those accepted. With no threshold, each keyword has one."""
    excerpts = read_ecf(ecf) if ecf else _whole_recordings(index.segments)
    coverage, seconds, searcher = Coverage(excerpts), scored_seconds(excerpts), Searcher(index)
    if ecf and {each.recording for each in excerpts}.isdisjoint(
        s.recording for s in index.segments
    ):
        raise InputError(ecf, "none of its recordings is in the index")
    decided = []
    with atomic_text(out / "detections.jsonl") as lines:
        for keyword in tqdm(keywords.keywords, "searching", unit="keyword", disable=None):
            found = searcher.search(keyword)
            if ecf:
                numbered = (
                    each._replace(channel=channel_number(each.channel)) for each in found.detections
                )
                found = replace(found, detections=list(filter(coverage.holds, numbered)))
            decided.append(
                decide(normalise(found, seconds)) if threshold is None else decide(found, threshold)
            )
            lines.writelines(_lines(keyword, found, decided[-1]))
    write_kwslist(out / "kwslist.xml", decided, "searched.kwlist.xml", keywords.language)
    write_kwlist(out / "searched.kwlist.xml", keywords, "searched.ecf.xml")
    write_ecf(out / "searched.ecf.xml", excerpts, keywords.language)
    return sum(each.accepted for findings in decided for each in findings.detections)


def _whole_recordings(segments: Iterable[Segment]) -> list[Excerpt]:
    ends: dict[tuple[str, str], float] = {}
    for each in segments:
        side = each.recording, each.channel
        ends[side] = max(ends.get(side, 0.0), each.end)
    return [Excerpt(*side, 0.0, end + _LAST_FRAME) for side, end in ends.items()]


def _lines(keyword: Keyword, found: Findings, decided: Findings) -> Iterator[str]:
    for each, verdict in zip(found.detections, decided.detections, strict=True):
        row = {"id": keyword.id, "keyword": keyword.text, "recording": each.recording}
        place = {"channel": each.channel, "start": each.start, "end": each.end}
        odds = {"posterior": float(f"{each.score:.4g}"), "accepted": verdict.accepted}
        yield json.dumps(row | place | odds, ensure_ascii=False) + "\n"
