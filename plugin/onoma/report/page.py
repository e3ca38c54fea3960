"""Putting the page together."""

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from onoma.model.experiment import MANIFEST, RESULTS, Experiment
from onoma.model.store import read_parts
from onoma.report import charts, topics
from onoma.report.clips import attach_clips
from onoma.report.places import Mark, Place
from onoma.report.rerun import rerun_command, verdicts_name
from onoma.report.runs import AFTER, Run, open_experiment
from onoma.report.sets import SetView
from onoma.review.changes import COLUMNS, RESCORED, VERBATIM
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
    """Write the page, which needs no other file.

    Args:
        directory: an experiment, or the output of one recovery.
        out: the HTML file.
        audio: whether to put in clips of the recordings.
        reference: for the output of a recovery, by which to judge it.
        vocabulary: the recogniser's words, in place of those that the directory names.
        recordings: more audio files, or folders of them, each named for its recording.
    """
    experiment = open_experiment(directory, reference, vocabulary)
    results = _read_results(directory / RESULTS)
    runs = {
        name: Run(files, experiment.vocabulary)
        for name, files in experiment.sets.items()
        if (files.directory / AFTER).exists()
    }
    heard = (path for each in runs.values() if each.made for path in each.made.audio)
    recordings = [*filter(Path.exists, heard), *recordings] if audio else []
    given = _recordings(recordings)
    claim("report", [out], (experiment, list(given.values())))
    sets = [SetView.from_run(name, run, results.get(name, {})) for name, run in runs.items()]
    if not sets:
        raise InputError(directory, "has no transcript yet; finish `onoma run` first")
    parts = read_parts(experiment.model) if experiment.model else {}
    audible = _audible(experiment, sets, given) if audio else {}
    page = _render(
        title=directory.resolve().name,
        sets=sets,
        map=topics.TopicMap.load(parts["lm"], sets) if "lm" in parts else None,
        clips=attach_clips(audible) if audible else [],
        is_experiment=(directory / MANIFEST).exists(),
    )
    write_text(out, page)


def _recordings(paths: Sequence[Path]) -> dict[str, Path]:
    if not paths:  # audio is an extra
        return {}
    from onoma.first_pass.audio import find_audio

    return {each.id: each.files[0] for path in paths for each in find_audio([path], None)[0]}


def _read_results(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text(encoding="utf-8"))) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise InputError(path, f"damaged ({error})") from error


def _audible(
    experiment: Experiment, sets: Sequence[SetView], given: Mapping[str, Path]
) -> dict[Path, list[Mark | Place]]:
    """By file, the places that an editor judges, and the errors."""
    spans: dict[Path, list[Mark | Place]] = defaultdict(list)
    for view in sets:
        audio = {**experiment.sets[view.name].audio, **given}
        for place in (each for story in view.stories for each in story.places):
            errors = [each for each in place.marks if each.kind != "hit"]
            if (path := audio.get(place.recording)) and (place.row or errors):
                spans[path] += [*errors, place] if place.row else errors
    return spans


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def _render(**values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(_HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, *scripts = (
        (_HERE / name).read_text(encoding="utf-8") for name in ("page.css", "review.js", "page.js")
    )
    script = "".join(scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    helpers = {
        "charts": charts,
        "map_width": topics.WIDTH,
        "score_rows": score_rows,
        "settings": {"plain": _PLAIN, "columns": COLUMNS, "rescored": RESCORED, "typed": VERBATIM},
        "rerun_command": rerun_command,
        "verdicts_name": verdicts_name,
        "clock": _clock,
    }
    template = environment.get_template("page.html", globals=helpers)
    return template.render(style=style, script=script, digest=digest, **values)
