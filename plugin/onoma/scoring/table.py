"""Scores laid out for reading."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tabulate import tabulate

_LABELS = {
    "wer": "WER %",
    "name_wer": "WER of names %",
    "other_wer": "WER of other words %",
    "other_missed": "Other words missed %",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}


class Figure(NamedTuple):
    value: str
    interval: str


class Row(NamedTuple):
    rate: str
    label: str
    system: Figure
    baseline: Figure | None = None
    change: Figure | None = None
    p: str = ""


def score_rows(result: Mapping[str, Any]) -> list[Row]:
    """One row for each rate in a result of `score_files`."""
    rows = []
    for rate, label in _LABELS.items():
        if rate not in result:
            continue
        row = Row(rate, label, _figure(result, rate, label))
        if "baseline" in result:
            paired = result["comparison"][rate]
            row = row._replace(
                baseline=_figure(result["baseline"], rate, label),
                change=_figure(paired, "change", label, sign="+"),
                p="" if paired["p"] is None else f"{paired['p']:.3f}",
            )
        rows.append(row)
    return rows


def _figure(figures: Mapping[str, Any], key: str, label: str, sign: str = "") -> Figure:
    scale, digits = (100, 2) if label.endswith("%") else (1, 3)
    value, *interval = (
        f"{scale * each:{sign}.{digits}f}" for each in (figures[key], *(figures[f"{key}_95"] or ()))
    )
    return Figure(value, " to ".join(interval))


def format_scores(result: Mapping[str, Any]) -> str:
    header = ["", "transcript", "95%"]
    header += ["baseline", "change", "95%", "p"] if "baseline" in result else []
    cells = [
        [row.label, *row.system]
        + ([row.baseline.value, *row.change, row.p] if row.baseline and row.change else [])
        for row in score_rows(result)
    ]
    lines = [
        tabulate(
            cells, header, disable_numparse=True, colalign=["left", *["right"] * len(header[1:])]
        ),
        "",
        "Documents {documents}, words {words}: substituted {substitutions}, deleted {deletions}, "
        "inserted {insertions}".format_map(result),
    ]
    if "names" in result:
        lines.append("Names {names}: found {hits}, false alarms {false_alarms}".format_map(result))
    if "calibration" in result:
        template = "Expected calibration error: {ece:.3f} over {hits} hits"
        lines.append(template.format_map(result["calibration"]))
    return "\n".join(lines)
