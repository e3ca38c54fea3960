"""The geometry of the page's line charts. The template draws them as SVG."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

WIDTH, HEIGHT = 360, 240
LEFT, RIGHT, TOP, BOTTOM = 38, 346, 10, 204
_FIFTHS = [step / 5 for step in range(6)]
_MOST_TICKS = 7

Point = tuple[float, float]


@dataclass(frozen=True)
class Curve:
    label: str
    points: list[Point]
    values: list[str]  # each point in words
    radii: list[float]
    band: list[Point] = field(default_factory=list)  # the outline of its interval


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    x_label: str
    x_ticks: list[tuple[float, str]]
    lines: list[Curve]
    own: Point | None = None  # where the run itself lies
    diagonal: bool = False
    y_ticks = tuple((BOTTOM - each * (BOTTOM - TOP), f"{each:g}") for each in _FIFTHS)


def charts(scores: Mapping[str, Any]) -> list[Chart]:
    """Those that a set's scores allow."""
    makers: dict[str, Callable[[Mapping[str, Any]], Chart]] = {
        "f1_against_n": _against_n,
        "thresholds": _against_threshold,
        "calibration": _reliability,
    }
    return [make(scores) for key, make in makers.items() if scores.get(key)]


def _point(x: float, y: float) -> Point:
    return round(LEFT + x * (RIGHT - LEFT), 1), round(BOTTOM - y * (BOTTOM - TOP), 1)


def _unit_ticks() -> list[tuple[float, str]]:
    return [(_point(each, 0)[0], f"{each:g}") for each in _FIFTHS]


def _against_n(scores: Mapping[str, Any]) -> Chart:
    table, own = scores["f1_against_n"], scores["top_n"]
    sizes = sorted({row["n"] for rows in table.values() for row in rows})
    logs = {n: math.log(max(n, 0.5)) for n in [*sizes, 8 * sizes[-1] if own is None else own]}
    low, high = min(logs.values()), max(logs.values())
    x = {n: (log - low) / (high - low) if high > low else 0.5 for n, log in logs.items()}
    lines = []
    for label, rows in table.items():
        bounded = [row for row in rows if row["f1_95"]]
        band = [_point(x[row["n"]], row["f1_95"][0]) for row in bounded]
        band += [_point(x[row["n"]], row["f1_95"][1]) for row in reversed(bounded)]
        points = [_point(x[row["n"]], row["f1"]) for row in rows]
        values = [
            f"N = {row['n']}: {row['f1']:.3f}"
            + (" ({:.3f} to {:.3f})".format(*row["f1_95"]) if row["f1_95"] else "")
            for row in rows
        ]
        lines.append(Curve(label, points, values, [2.5] * len(rows), band))
    ticks = [(_point(x[n], 0)[0], str(n)) for n in sizes[:: math.ceil(len(sizes) / _MOST_TICKS)]]
    point = _point(x.get(own, 1), scores["f1"])
    ticks += [(point[0], "all")] if own is None else []
    caption = (
        f"This run searched {'all' if own is None else f'the top {own}'} names: "
        f"F1 {scores['f1']:.3f}. Bands are 95% intervals."
    )
    return Chart("F1 against N", caption, "N, names searched per document", ticks, lines, point)


def _against_threshold(scores: Mapping[str, Any]) -> Chart:
    rows, own = scores["thresholds"], scores["threshold"]
    rows = [row for row in rows if row["recall"]] or rows  # precision means nothing without hits
    lines = [
        Curve(
            label,
            [_point(row["threshold"], row[key]) for row in rows],
            [f"at {row['threshold']:g}: {row[key]:.3f}" for row in rows],
            [2.0] * len(rows),
        )
        for key, label in (("f1", "F1"), ("precision", "Precision"), ("recall", "Recall"))
    ]
    caption = f"This run: F1 {scores['f1']:.3f} at {own:g}."
    best = max(rows, key=lambda row: row["f1"])
    if best["f1"] > scores["f1"] + 0.001:
        caption += f" At {best['threshold']:g} it would be {best['f1']:.3f}."
    point = _point(own, scores["f1"])
    return Chart("F1 against threshold", caption, "Threshold", _unit_ticks(), lines, point)


def _reliability(scores: Mapping[str, Any]) -> Chart:
    calibration = scores["calibration"]
    bins = calibration["bins"]
    most = max(each["count"] for each in bins)
    line = Curve(
        "Share of candidates that are right",
        [_point(each["confidence"], each["accuracy"]) for each in bins],
        [
            "{count} from {low:g} to {high:g}: {accuracy:.0%} right".format_map(each)
            for each in bins
        ],
        [round(2 + 6 * math.sqrt(each["count"] / most), 1) for each in bins],
    )
    caption = "Expected calibration error {ece:.3f} over {hits} candidates.".format_map(calibration)
    return Chart("Calibration", caption, "Probability", _unit_ticks(), [line], diagonal=True)
