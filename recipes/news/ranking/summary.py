"""The comparison's tables and plots."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from recipes.news.ranking.presets import FIRST_PHASE

from onoma_kws.files import atomic_path, atomic_text

_RECALL_SIZES = (8, 128)
_PLOTTED = (
    *("combined", "d-cbow2+-tuned", "neighbours", "d-cbow", "d-cbow2", "d-cbow2+"),
    *("lda", "average-vec", "doc2vec", "frequency"),
)
_CURVES = {
    "error": "Held-out error of the first name",
    "map": "Held-out MAP",
    "attended_words": "Words attended to",
}


def write_summary(results: Mapping[str, Any], out_dir: Path) -> None:
    with atomic_text(out_dir / "ranking.md") as file:
        file.writelines(f"{line}\n" for line in (*_tables(results), *_anchors(results)))
    figures = {"ranking.png": _against_n(results), "convergence.png": _convergence(results)}
    for name, figure in figures.items():
        with atomic_path(out_dir / name) as partial:
            figure.savefig(partial, dpi=90)


def _tables(results: Mapping[str, Any]) -> Iterator[str]:
    places = [list(results["list_sizes"]).index(size) for size in _RECALL_SIZES]
    for name, own in results["sets"].items():
        yield f"### {name}: {own['documents']} documents, {results['names']:,} names\n"
        yield (
            "| ranker | MAP | 95% interval | after phase 1 | recall@8 | recall@128 "
            "| training, CPU s | query, ms |\n|---|---|---|---|---|---|---|---|"
        )
        for label, scores in own["rankers"].items():
            if label.endswith(FIRST_PHASE):
                continue
            first = own["rankers"].get(f"{label}/{FIRST_PHASE}")
            cells = (
                label,
                f"{scores['map'][-1]:.3f}",
                "{:.2f}-{:.2f}".format(*scores["map_95"]),
                f"{first['map'][-1]:.3f}" if first else "",
                *(f"{scores['recall'][place]:.2f}" for place in places),
                f"{results['training'][label.partition('/')[0]]['cpu_seconds']:.0f}",
                f"{scores['query_ms']:.1f}",
            )
            yield f"| {' | '.join(cells)} |"
        yield ""


def _anchors(results: Mapping[str, Any]) -> Iterator[str]:
    for label, words in results["anchors"].items():
        yield f"### The anchor of {label}\n"
        yield f"Most weight: {', '.join(words['most'])}. Least: {', '.join(words['least'])}.\n"
        yield "| a document's names | its heaviest words |\n|---|---|"
        for example in words["examples"]:
            keywords = (f"{word} {weight:.2f}" for word, weight in example["keywords"].items())
            yield f"| {', '.join(example['names'])} | {', '.join(keywords)} |"
        yield ""


def _against_n(results: Mapping[str, Any]) -> Figure:
    sets = results["sets"]
    figure = Figure(figsize=(2 + 4.5 * len(sets), 7), layout="constrained")
    grid = figure.subplots(2, len(sets), squeeze=False, sharey="row")
    for column, (name, own) in enumerate(sets.items()):
        shown = [label for label in _PLOTTED if label in own["rankers"]] or list(own["rankers"])
        for axes, measure, title in zip(
            grid[:, column], ("recall", "map"), ("Recall", "MAP"), strict=True
        ):
            for label in shown:
                axes.plot(results["list_sizes"], own["rankers"][label][measure], label=label)
            axes.set_xscale("log", base=2)
            axes.set(title=name, xlabel="Names retrieved (N)", ylabel=title)
            axes.grid(alpha=0.3)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right upper")
    return figure


def _convergence(results: Mapping[str, Any]) -> Figure:
    figure = Figure(figsize=(13, 4), layout="constrained")
    panels = figure.subplots(1, len(_CURVES))
    for axes, (measure, title) in zip(panels, _CURVES.items(), strict=True):
        for label, record in results["training"].items():
            if record["epochs"] and "tuned" not in label:
                values = [epoch[measure] for epoch in record["epochs"]]
                second = [epoch["phase"] == 2 for epoch in record["epochs"]]
                axes.plot(
                    range(1, len(values) + 1), values, "o-", markevery=second, label=label, ms=4
                )
        axes.set(xlabel="Epoch (dots: second phase)", ylabel=title)
        axes.grid(alpha=0.3)
    if panels[0].lines:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper")
    return figure
