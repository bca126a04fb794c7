"""The papers' figures, drawn from an experiment's table."""

from collections import defaultdict
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure


def _curves(rows: list[dict[str, Any]]) -> Figure:
    """Draw a panel for each that the rows' `points` name: lines by series, or bars if there is no series."""
    panels: dict[str, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        for point in row["points"]:
            panels[point["panel"]][point["series"]][str(point["x"])] = row["score"]["mean"]
    figure = Figure(figsize=(5 * len(panels), 3.6), layout="constrained")
    for axes, (panel, curves) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        if list(curves) == [""]:
            names, scores = list(curves[""])[::-1], list(curves[""].values())[::-1]
            axes.bar_label(axes.barh(names, scores), fmt="%.1f", padding=3)
            axes.set(xlim=(min(scores) - 3, max(scores) + 2), xlabel="F1", title=panel)
            continue
        for marker, points in enumerate(curves.values()):
            axes.plot(list(points), list(points.values()), marker="os^vD"[marker % 5])
        axes.set(xlabel=panel, ylabel="F1")
        axes.grid(alpha=0.3)
        axes.legend(list(axes.lines), list(curves))  # named, or one that starts with `_` would be left out
    return figure


def _heatmap(attention: dict[str, dict[str, float]], title: str) -> Figure:
    """Draw the mean attention on each source, with a row for each held-out domain."""
    targets = list(attention)
    sources = list(dict.fromkeys([*targets, *(source for each in attention.values() for source in each)]))
    weights = np.array([[attention[target].get(source, np.nan) for source in sources] for target in targets])
    figure = Figure(figsize=(2 + 0.7 * len(sources), 1.5 + 0.5 * len(targets)), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(weights, cmap="Blues", vmin=0, aspect="auto"), label="mean attention")
    axes.set(xlabel="source", ylabel="held-out target", title=title)
    axes.set_xticks(range(len(sources)), sources, rotation=30, ha="right")
    axes.set_yticks(range(len(targets)), targets)
    for (row, column), weight in np.ndenumerate(weights):
        colour = "white" if weight > 0.6 * np.nanmax(weights) else "black"
        axes.text(
            column, row, "–" if np.isnan(weight) else f"{weight:.2f}", ha="center", va="center", color=colour
        )
    return figure


def _png(figure: Figure) -> bytes:
    stream = BytesIO()
    figure.savefig(stream, format="png", dpi=100)
    return stream.getvalue()


@rc_context({"text.parse_math": False})  # a `$` in a name is a dollar
def draw_plots(table: dict[str, Any]) -> dict[str, bytes]:
    """Draw the figures that a table's rows ask for, and return each as PNG under its file's name."""
    name, figures = table["name"], {}
    if any(row["points"] for row in table["rows"]):
        figures[f"{name}.png"] = _curves(table["rows"])
    attending = [row for row in table["rows"] if any(row["attention"].values())]
    for number, row in enumerate(attending, 1):
        suffix = f"_{number}" if number > 1 else ""
        figures[f"{name}_attention{suffix}.png"] = _heatmap(row["attention"], f"{row['name']} ({name})")
    return {file: _png(figure) for file, figure in figures.items()}
