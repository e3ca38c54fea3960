"""A recovered document as lines of the output files."""

import json
from collections.abc import Sequence
from pathlib import Path

from onoma.recovery.options import Sources
from onoma.recovery.results import RecoveredDocument, RecoveredSegment
from onoma.review.changes import CHANGES, Change, change_lines, changes_path
from onoma_kws.formats.ctm import ctm_lines
from onoma_kws.lattice.word_lattice import TimedWord

FILES = ("first-pass.ctm", "transcript.ctm", "text", "hits.jsonl", CHANGES)


def output_paths(out_dir: Path, sources: Sources) -> dict[str, Path]:
    """Return where each of `FILES` goes."""
    changes = changes_path(out_dir, sources.corrections)
    return {name: out_dir / name for name in FILES} | {CHANGES: changes}


def output_texts(document: RecoveredDocument, changes: Sequence[Change]) -> dict[str, str]:
    """The document's share of each of `FILES`."""
    segments = document.segments
    texts = (
        "".join(_ctm(each, each.first_pass) for each in segments),
        "".join(_ctm(each, each.words) for each in segments),
        "".join(_text_line(each) for each in segments),
        "".join(json.dumps(vars(hit), ensure_ascii=False) + "\n" for hit in document.hits),
        change_lines(changes),
    )
    return dict(zip(FILES, texts, strict=True))


def _ctm(recovered: RecoveredSegment, words: Sequence[TimedWord]) -> str:
    segment = recovered.segment
    return "".join(ctm_lines((segment.recording, segment.channel), words, segment.start))


def _text_line(recovered: RecoveredSegment) -> str:
    return " ".join([recovered.segment.id, *(each.word for each in recovered.words)]) + "\n"
