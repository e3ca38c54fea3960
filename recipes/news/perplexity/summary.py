"""The table and the plot of the perplexity experiments."""

from collections.abc import Sequence
from pathlib import Path

from recipes.news.perplexity.trial import Row

from onoma_kws.files import atomic_path, atomic_text

_COLOURS = {"general": "#777777", "paper": "#d08c34", "onoma": "#2a6fb0", "ablation": "#8fb6d9"}


def write_table(rows: Sequence[Row], path: Path) -> None:
    with atomic_text(path) as table:
        table.write("| model | perplexity | change, % | 95% interval |\n|---|---|---|---|\n")
        for row in rows:
            low, high = (100 * end for end in row["change_95"])
            figures = f"{row['perplexity']:.1f} | {100 * row['change']:.1f}"
            table.write(f"| {row['name']} | {figures} | {low:.1f} to {high:.1f} |\n")


def plot_rows(rows: Sequence[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 1 + 0.28 * len(rows)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        range(len(rows)),
        [row["perplexity"] for row in rows],
        color=[_COLOURS[row["group"]] for row in rows],
        tick_label=[row["name"] for row in rows],
    )
    axes.bar_label(bars, fmt="%.1f", padding=3)
    axes.margins(x=0.12, y=0.01)
    axes.invert_yaxis()
    axes.set_xlabel("perplexity of the second halves")
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=110)
