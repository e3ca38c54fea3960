"""Keyword search from files to files."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from tqdm import tqdm

from onoma.names.lists import read_names
from onoma.parallel.resume import fingerprint, locked
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.files import atomic_text, read_lines
from onoma_kws.formats.fields import channel_number
from onoma_kws.formats.inputs import SpeechInputs, find_lexicon
from onoma_kws.keywords.index import Index, is_index_of
from onoma_kws.keywords.index_builder import build_index
from onoma_kws.keywords.nist import (
    read_ecf,
    read_kwlist,
    write_ecf,
    write_kwlist,
    write_kwslist,
)
from onoma_kws.keywords.record import Excerpt, Keyword, KeywordList, KeywordResult
from onoma_kws.keywords.searching import Searcher
from onoma_kws.keywords.thresholds import EVEN, decide, normalise
from onoma_kws.keywords.trials import Coverage, scored_seconds
from onoma_kws.outputs import claim
from onoma_kws.pronounce.pronouncer import Pronouncer
from onoma_kws.speech.sources import open_inputs
from onoma_kws.utterance import Segment, Speech

FILES = ("detections.jsonl", "kwslist.xml", "searched.kwlist.xml", "searched.ecf.xml")
_NUMBER = re.compile(r"\d[\d.,/ -]{0,30}%?")
_LAST_FRAME = 0.1  # seconds by which a word may outlast its segment

logger = logging.getLogger(__name__)


def read_keywords(path: Path, encoding: str | None = None) -> KeywordList:
    """A kwlist, or a list of the kind that `recover --names` takes, whose keywords are numbered."""
    _, first = next(read_lines(path, encoding), (0, ""))
    if first.lstrip().startswith(("<?xml", "<kwlist", "<!")) or ".xml" in path.suffixes:
        return read_kwlist(path)
    listed = read_names(path, encoding)
    said: dict[str, list[Sequence[str]]] = {}
    for name in listed.names:
        said.setdefault(name.written, []).extend(name.pronunciations)
        said |= {alias: [] for alias in name.aliases if alias not in said}
    for line, text, reason, _ in listed.unusable:
        if _NUMBER.fullmatch(text):  # no name, but a keyword
            said[text] = []
        else:
            logger.warning("%s:%d: %r is not searched: %s", path, line, text, reason)
    numbered = enumerate(said, 1)
    return KeywordList(
        [Keyword(f"KW-{n:04d}", text, {}, tuple(said[text])) for n, text in numbered]
    )


@dataclass(frozen=True)
class KeywordSearch:
    keywords: Path  # as `read_keywords` takes them
    inputs: SpeechInputs | None  # with none, the index is searched as it is
    index: Path
    lexicon: Path | None = None
    language: str = "en"
    ecf: Path | None = None
    threshold: float | None = EVEN  # with none, each keyword has its own
    encoding: str | None = None


def search_keywords(search: KeywordSearch, out: Path) -> tuple[int, int, list[str]]:
    """Index the speech, unless that is done, and write `FILES` in `out`.

    Returns:
        The numbers of keywords and of accepted detections, and a line for each segment that could
        not be read in full.
    """
    keywords = read_keywords(search.keywords, search.encoding)
    speech = search.inputs and open_inputs(search.inputs)
    outputs = [out / name for name in FILES] + [search.index] * bool(speech)
    read = search.keywords, search.inputs, search.lexicon, search.ecf, speech and speech.files
    claim("search", outputs, inputs=read)
    with locked(out):
        problems = _keep_index(search, search.inputs, speech) if search.inputs and speech else []
        accepted = _detect(Index.load(search.index), keywords, out, search.threshold, search.ecf)
    return len(keywords.keywords), accepted, problems


def _keep_index(search: KeywordSearch, inputs: SpeechInputs, speech: Speech) -> list[str]:
    lexicon, language = search.lexicon or find_lexicon(inputs), search.language
    source = fingerprint(inputs, speech.files, lexicon, language)
    if is_index_of(search.index, source):
        logger.info("Using the index in %s", search.index)
        return []
    pronouncer = (
        Pronouncer.from_lexicon(lexicon, language) if lexicon else Pronouncer.for_language(language)
    )
    index, problems = build_index(speech, pronouncer)
    index.save(search.index, "" if problems else source)
    return problems


def _detect(
    index: Index, keywords: KeywordList, out: Path, threshold: float | None, ecf: Path | None
) -> int:
    """Write the detections and count those accepted."""
    excerpts = read_ecf(ecf) if ecf else _whole_recordings(index.segments)
    coverage, seconds, searcher = Coverage(excerpts), scored_seconds(excerpts), Searcher(index)
    if ecf and {each.recording for each in excerpts}.isdisjoint(
        s.recording for s in index.segments
    ):
        raise InputError(ecf, "none of its recordings is in the index")
    decided = []
    with atomic_text(out / "detections.jsonl") as lines:
        for keyword in tqdm(keywords.keywords, "searching", unit="keyword", disable=None):
            found = searcher.search(_pronounceable(keyword, index.pronouncer))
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
    return sum(each.accepted for result in decided for each in result.detections)


def _pronounceable(keyword: Keyword, pronouncer: Pronouncer) -> Keyword:
    """Return the keyword without the pronunciations that have unknown phones."""
    kept = []
    for phones in keyword.pronunciations:
        try:
            pronouncer.phone_ids(phones)
            kept.append(phones)
        except OnomaError as error:
            logger.warning("%s: pronunciation ignored: %s", keyword.text, error)
    return replace(keyword, pronunciations=kept)


def _whole_recordings(segments: Iterable[Segment]) -> list[Excerpt]:
    ends: dict[tuple[str, str], float] = {}
    for each in segments:
        side = each.recording, each.channel
        ends[side] = max(ends.get(side, 0.0), each.end)
    return [Excerpt(*side, 0.0, end + _LAST_FRAME) for side, end in ends.items()]


def _lines(keyword: Keyword, found: KeywordResult, decided: KeywordResult) -> Iterator[str]:
    @cache
    def opening(recording: str, channel: str) -> str:
        row = {"id": keyword.id, "keyword": keyword.text, "recording": recording}
        return json.dumps(row | {"channel": channel}, ensure_ascii=False).removesuffix("}")

    for each, verdict in zip(found.detections, decided.detections, strict=True):
        place = f'{opening(each.recording, each.channel)}, "start": {each.start}, "end": {each.end}'
        accepted = "true" if verdict.accepted else "false"
        yield f'{place}, "posterior": {float(f"{each.score:.4g}")}, "accepted": {accepted}}}\n'
