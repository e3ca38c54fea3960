"""Putting the page together."""

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from onoma.first_pass.audio import find_audio
from onoma.focusing.model import FocusingModel
from onoma.model.experiment import RESULTS, Experiment
from onoma.model.store import read_parts
from onoma.report import charts, topics
from onoma.report.clips import attach_clips
from onoma.report.runs import AFTER, Run, open_experiment
from onoma.report.sets import SetView, view_set
from onoma.report.stories import Mark
from onoma.scoring.table import score_rows
from onoma_kws.errors import InputError
from onoma_kws.files import write_text
from onoma_kws.languages.spelling import fold
from onoma_kws.outputs import claim

_HERE = Path(__file__).parent
# The filter folds what is typed as `fold` does; Unicode's decompositions cover the other letters.
_PLAIN = {letter: fold(letter) for letter in "’‘ʼøłđıæœßς"}


def write_report(
    directory: Path,
    out: Path,
    audio: bool = True,
    reference: Path | None = None,
    vocabulary: Path | None = None,
    recordings: Sequence[Path] = (),
) -> None:
    """Write the page.

    Args:
        directory: an experiment, or the output of one recovery.
        audio: whether to put in clips of the recordings.
        reference: for the output of a recovery, by which to judge it.
        vocabulary: the recogniser's words, in place of those that the directory names.
        recordings: more audio files, or folders of them, each named for its recording.
    """
    experiment = open_experiment(directory, reference, vocabulary)
    results = _read_results(directory / RESULTS)
    given = {each.id: each.files[0] for each in find_audio(recordings, None)[0]}
    claim("report", [out], (experiment, list(given.values())))
    parts = read_parts(experiment.model) if experiment.model else {}
    focusing = FocusingModel.load(parts["lm"]) if "lm" in parts else None
    sets = [
        view_set(name, Run(files, experiment.vocabulary), focusing, results.get(name, {}))
        for name, files in experiment.sets.items()
        if (files.directory / AFTER).exists()
    ]
    figures = {key: dict(_numbers(results.get(key, {}))) for key in ("ranking", "perplexity")}
    if not sets and not any(figures.values()):
        raise InputError(directory, "has no transcript and no result yet; finish `onoma run` first")
    topic_map = None
    if focusing:
        sizes = focusing.document_map.articles.lengths.tolist()
        topic_map = topics.TopicMap(focusing.map_shape, focusing.unit_labels(), sizes)
    clips = attach_clips(_audible(experiment, sets, given)) if audio else []
    page = _render(
        title=directory.resolve().name, sets=sets, map=topic_map, clips=clips, figures=figures
    )
    write_text(out, page)


def _read_results(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text(encoding="utf-8"))) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise InputError(path, f"damaged ({error})") from error


def _numbers(results: dict[str, Any], prefix: str = "") -> list[tuple[str, float]]:
    """The single figures of a text experiment; its tables and plots are files of their own."""
    rows = []
    for key, value in results.items():
        if isinstance(value, dict) and not prefix:
            rows += _numbers(value, f"{key}: ")
        elif isinstance(value, int | float):
            rows.append((prefix + key, value))
    return rows


def _audible(
    experiment: Experiment, sets: Sequence[SetView], given: Mapping[str, Path]
) -> dict[Path, list[Mark]]:
    marks: dict[Path, list[Mark]] = defaultdict(list)
    for view in sets:
        audio = {**experiment.sets[view.name].audio, **given}
        for story in view.stories:
            if path := audio.get(story.id) or audio.get(story.id.rpartition(":")[0]):
                marks[path] += story.marks
    return marks


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(int(seconds * 10), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


def _render(**values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(_HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, script = ((_HERE / name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    helpers = {
        "charts": charts,
        "map_width": topics.WIDTH,
        "score_rows": score_rows,
        "plain": _PLAIN,
        "clock": _clock,
    }
    template = environment.get_template("page.html", globals=helpers)
    return template.render(style=style, script=script, digest=digest, **values)
