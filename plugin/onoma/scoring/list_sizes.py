"""Recovery against the number of names searched in each document."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from onoma.scoring.files import judge_files
from onoma.scoring.measures import summarise
from onoma.scoring.words import KnownWords
from onoma_kws.files import atomic_path

_KEPT = ("f1", "f1_95", "precision", "recall", "wer")


def f1_against_n(
    reference: Path,
    vocabulary: Collection[str],
    transcripts: Mapping[str, Mapping[int, Path]],
    segments: Path | None = None,
) -> dict[str, list[dict[str, Any]]]:
    """Score each system's transcript at each N."""
    known = KnownWords(vocabulary)
    table: dict[str, list[dict[str, Any]]] = {label: [] for label in transcripts}
    for label, paths in transcripts.items():
        sizes = sorted(paths)
        systems = judge_files(reference, [paths[n] for n in sizes], known, segments)
        for n, documents in zip(sizes, systems, strict=True):
            summary = summarise([each.judgement.counts for each in documents])
            table[label].append({"n": n} | {key: summary[key] for key in _KEPT})
    return table


def plot_f1_against_n(table: Mapping[str, Sequence[Mapping[str, Any]]], path: Path) -> None:
    """One line a system, with its 95% interval shaded."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="Names searched in each document (N)", ylabel="Recovery F1")
    axes.set_xscale("symlog", base=2, linthresh=1)
    for label, rows in table.items():
        sizes = [row["n"] for row in rows]
        axes.plot(sizes, [row["f1"] for row in rows], "o-", label=label)
        low, high = zip(*(row["f1_95"] or [row["f1"]] * 2 for row in rows), strict=True)
        axes.fill_between(sizes, low, high, alpha=0.12)
    sizes = sorted({row["n"] for rows in table.values() for row in rows})
    axes.set_xticks(sizes, [f"{n:,}" for n in sizes])
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)
    axes.legend()
    with atomic_path(path) as partial:
        figure.savefig(partial, dpi=120)
