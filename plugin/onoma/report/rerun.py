"""The command that repeats a recovery with an editor's verdicts."""

import shlex
from dataclasses import fields, replace
from itertools import count
from typing import Any

from onoma.report.runs import Run
from onoma_kws.outputs import is_ours

_NOT_OPTIONS = ("n_best", "use_posteriors")  # of `onoma recover`


def verdicts_name(run: Run) -> str:
    """Return a name for the saved verdicts that no earlier round's file has."""
    earlier = {each.name for each in run.made.sources.corrections} if run.made else set()
    stem = f"{run.files.directory.resolve().name}-verdicts"
    names = (f"{stem}-{number}.tsv" if number > 1 else f"{stem}.tsv" for number in count(1))
    return next(each for each in names if each not in earlier)


def rerun_command(run: Run, is_experiment: bool) -> str:
    """Return it for a shell. An experiment's results stay, and the output goes beside them."""
    made, out, words = run.made, run.files.directory.resolve(), ["..."]
    if made:
        # The lattices of --audio are its own output, and the sources have the encoding too.
        inputs = replace(made.inputs, lattices=None if made.audio else made.inputs.lattices)
        records = replace(inputs, encoding=None), made.sources, made.options
        given = {"audio": made.audio, "acoustic_model": made.acoustic_model or ()} | {
            each.name: value
            for record in records
            for each in fields(record)
            if (value := getattr(record, each.name)) != each.default
        }
        words = [word for name, value in given.items() for word in _option(name, value)]
    if run.changes and not is_ours(run.changes):  # it may have rows that the editor added
        words += ["--corrections", str(run.changes.resolve())]
    words += ["--out", str(out / "reviewed" if is_experiment else out)]
    return shlex.join(["onoma", "recover", *words, "--corrections", verdicts_name(run)])


def _option(name: str, value: Any) -> list[str]:
    option = name.replace("_", "-")
    if name in _NOT_OPTIONS:
        return []
    if isinstance(value, bool):
        return [f"--{option}" if value else f"--no-{option}"]
    values = ["{}/{}".format(*value)] if name == "share" else value
    values = values if isinstance(values, tuple | list) else [values]
    return [word for each in values for word in (f"--{option}", str(each))]
