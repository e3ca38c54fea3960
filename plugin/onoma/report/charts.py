"""The geometry of the page's line charts. The template draws them as SVG."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

WIDTH, HEIGHT = 360, 240
LEFT, RIGHT, TOP, BOTTOM = 38, 346, 10, 204
_FIFTHS = [step / 5 for step in range(6)]
_MOST_TICKS = 7

Point = tuple[float, float]


@dataclass(frozen=True)
class Line:
    label: str
    points: list[Point]
    tips: list[str]
    radii: list[float]
    band: list[Point] = field(default_factory=list)  # the outline of its interval


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    x_label: str
    x_ticks: list[tuple[float, str]]
    lines: list[Line]
    diagonal: bool = False
    y_ticks = tuple((BOTTOM - each * (BOTTOM - TOP), f"{each:g}") for each in _FIFTHS)


def charts(scores: Mapping[str, Any]) -> list[Chart]:
    """Those that a set's scores allow."""
    makers: dict[str, Callable[[Any], Chart]] = {
        "f1_against_n": _against_n,
        "thresholds": _against_threshold,
        "calibration": _reliability,
    }
    return [make(scores[key]) for key, make in makers.items() if scores.get(key)]


def _point(x: float, y: float) -> Point:
    return round(LEFT + x * (RIGHT - LEFT), 1), round(BOTTOM - y * (BOTTOM - TOP), 1)


def _unit_ticks() -> list[tuple[float, str]]:
    return [(_point(each, 0)[0], f"{each:g}") for each in _FIFTHS]


def _against_n(table: Mapping[str, Sequence[Mapping[str, Any]]]) -> Chart:
    sizes = sorted({row["n"] for rows in table.values() for row in rows})
    low, high = (math.log(max(n, 0.5)) for n in (sizes[0], sizes[-1]))
    x = {n: (math.log(max(n, 0.5)) - low) / (high - low) if high > low else 0.5 for n in sizes}
    lines = []
    for label, rows in table.items():
        bounded = [row for row in rows if row["f1_95"]]
        band = [_point(x[row["n"]], row["f1_95"][0]) for row in bounded]
        band += [_point(x[row["n"]], row["f1_95"][1]) for row in reversed(bounded)]
        points = [_point(x[row["n"]], row["f1"]) for row in rows]
        tips = [f"{label}, N = {row['n']}: F1 {row['f1']:.3f}" for row in rows]
        lines.append(Line(label, points, tips, [2.5] * len(rows), band))
    ticks = [(_point(x[n], 0)[0], str(n)) for n in sizes[:: math.ceil(len(sizes) / _MOST_TICKS)]]
    caption = "Bands are 95% intervals."
    return Chart("F1 against N", caption, "Names searched in each story", ticks, lines)


def _against_threshold(rows: Sequence[Mapping[str, float]]) -> Chart:
    rows = [row for row in rows if row["recall"]] or rows  # precision means nothing without hits
    lines = [
        Line(
            label,
            [_point(row["threshold"], row[key]) for row in rows],
            [f"{label} {row[key]:.3f} at {row['threshold']:g}" for row in rows],
            [2.0] * len(rows),
        )
        for key, label in (("f1", "F1"), ("precision", "Precision"), ("recall", "Recall"))
    ]
    best = max(rows, key=lambda row: row["f1"])
    caption = f"F1 peaks at {best['f1']:.3f}, with a threshold of {best['threshold']:g}."
    return Chart("F1 against threshold", caption, "Least confidence written", _unit_ticks(), lines)


def _reliability(calibration: Mapping[str, Any]) -> Chart:
    bins = calibration["bins"]
    most = max(each["count"] for each in bins)
    line = Line(
        "Share of hits that are right",
        [_point(each["confidence"], each["accuracy"]) for each in bins],
        [
            "{count} hits from {low:g} to {high:g}: {accuracy:.0%} right".format_map(each)
            for each in bins
        ],
        [round(2 + 6 * math.sqrt(each["count"] / most), 1) for each in bins],
    )
    caption = (
        f"Expected calibration error {calibration['ece']:.3f} over {calibration['hits']} hits."
    )
    return Chart("Calibration", caption, "Confidence", _unit_ticks(), [line], diagonal=True)
