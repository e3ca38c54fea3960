"""The detection error trade-off plot."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

from onoma_kws.files import atomic_path
from onoma_kws.keywords.trials import Trials
from onoma_kws.keywords.twv import det_curve, summarise

_FALSE_ALARM_TICKS = np.array([0.0001, 0.001, 0.01, 0.1, 1, 10])  # per cent
_MISS_TICKS = np.array([0.5, 2, 5, 10, 20, 40, 60, 80, 95, 99])


def plot_det(groups: Mapping[str, Sequence[Trials]], seconds: float, path: Path) -> None:
    """One curve a group, on normal-deviate axes, with a dot at its actual decisions."""
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="False alarms (%)", ylabel="Misses (%)")
    lines, labels = [], []
    for label, trials in groups.items():
        summary, curve = summarise(trials, seconds), det_curve(trials, seconds)
        if not summary["keywords"]:
            continue
        false_alarm = np.append(curve.false_alarm, summary["p_false_alarm"])
        miss = np.append(curve.miss, summary["p_miss"])
        x = ndtri(np.clip(false_alarm, *_FALSE_ALARM_TICKS[[0, -1]] / 100))
        y = ndtri(np.clip(miss, *_MISS_TICKS[[0, -1]] / 100))
        lines += axes.plot(x[:-1], y[:-1], drawstyle="steps-post")
        axes.plot(x[-1], y[-1], "o", color=lines[-1].get_color())
        labels.append(f"{label}: ATWV {summary['atwv']:.3f}, MTWV {summary['mtwv']:.3f}")
    for axis, ticks in ((axes.xaxis, _FALSE_ALARM_TICKS), (axes.yaxis, _MISS_TICKS)):
        axis.set_ticks(ndtri(ticks / 100), [f"{tick:g}" for tick in ticks])
    axes.grid(alpha=0.3)
    for text in axes.legend(lines, labels).get_texts():
        text.set_parse_math(False)
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=120)
