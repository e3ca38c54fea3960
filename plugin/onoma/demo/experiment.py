"""Running the demo, and picking changes to show."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from onoma.demo.texts import write_texts
from onoma.demo.voice import read_aloud
from onoma.doctor.installation import examine
from onoma.parallel import Jobs
from onoma.parallel.resume import locked
from onoma.stages.config import Config
from onoma.stages.runner import RunSummary, run_experiment
from onoma.stages.yaml_options import load_options
from onoma_kws.files import read_lines, write_text
from onoma_kws.formats.ctm import read_ctm

SET = "news"
_CONTEXT_SECONDS = 1.5

logger = logging.getLogger(__name__)


def run_demo(directory: Path, jobs: Jobs) -> RunSummary:
    overrides = []
    if not examine().works:
        logger.warning(
            "k2 does not work here, so the first pass is greedy decoding, with no lattices. "
            "`onoma doctor` says how to fix that."
        )
        overrides.append("lang=null")
    data = directory / "demo-data"
    with locked(data):
        logger.info("Preparing the texts")
        scripts = write_texts(data)
        logger.info("A synthetic voice reads the openings of %d held-out stories", len(scripts))
        read_aloud(scripts, data / "audio", jobs)
        write_text(data / "demo.yaml", Path(__file__).with_name("demo.yaml").read_text("utf-8"))
    return run_experiment(
        load_options(Config, data / "demo.yaml", None, overrides), directory, jobs
    )


def first_changes(directory: Path) -> Iterator[tuple[str, str, str]]:
    """Each story with the words around its first recovered name, right or wrong: before, after."""
    first_hits: dict[str, dict[str, Any]] = {}
    hits = (json.loads(line) for _, line in read_lines(directory / SET / "hits.jsonl"))
    for hit in sorted(hits, key=lambda hit: hit["start"]):
        if hit["accepted"] and hit["name"][0].isupper():
            first_hits.setdefault(hit["recording"], hit)
    passes = [read_ctm(directory / SET / name) for name in ("first-pass.ctm", "transcript.ctm")]
    for channel in passes[1]:
        if hit := first_hits.get(channel[0]):
            start, end = hit["start"] - _CONTEXT_SECONDS, hit["end"] + _CONTEXT_SECONDS
            before, after = (
                " ".join(each.word for each in words.get(channel, ()) if start < each.start < end)
                for words in passes
            )
            yield channel[0], before, after
