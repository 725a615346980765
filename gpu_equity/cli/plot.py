"""Draws the tables that have a chart, one above the other."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gpu_equity.cli.output import printable
from gpu_equity.cli.tables import Chart, Column, Table
from gpu_equity.text import shorten
from gpu_equity_client.errors import EquityError, InvalidInputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_MOST_CHARTS, _MOST_LABELS, _MOST_BARS = 12, 52, 200
_LETTERS_ACROSS = 80  # of labels that fit side by side


def check_plot(path: Path) -> None:
    """Refuse a kind of picture that cannot be drawn."""
    if path.suffix.lower() not in _FORMATS:
        raise InvalidInputError(f"--plot takes a file that ends in {', '.join(_FORMATS)}")
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise EquityError("--plot needs matplotlib; install the extra gpu-equity[plot]") from None


def save_plot(path: Path, tables: Sequence[Table]) -> None:
    """Save the tables' charts as one picture."""
    draw(tables).savefig(path)


def draw(tables: Sequence[Table]) -> Figure:
    """The figure of the tables' charts."""
    from matplotlib.figure import Figure

    charts = [(table.chart, table.columns) for table in tables if table.chart]
    if not 0 < len(charts) <= _MOST_CHARTS:
        raise InvalidInputError(
            f"--plot draws 1 to {_MOST_CHARTS} histograms, and this result has {len(charts)}"
        )
    figure = Figure(figsize=(8, 1 + 4 * len(charts)), dpi=120, layout="constrained")
    for number, (chart, columns) in enumerate(charts, 1):
        _draw_chart(figure.add_subplot(len(charts), 1, number), chart, columns)
    return figure


def _draw_chart(axes: Axes, chart: Chart, columns: Sequence[Column]) -> None:
    series = [column for column in columns if column.legend]
    if chart.curves:
        for column in series:
            x, y = (_percent(each.values) for each in (columns[0], column))
            axes.plot(x, y, label=_literal(column.legend), linewidth=2)
        axes.set(xlim=(0, 100), ylim=(-1, 101))
    else:
        _draw_bars(axes, columns[0].texts(columns[0].values), series)
    axes.set(title=_literal(chart.title), xlabel=chart.x_label, ylabel=f"{chart.y_label} (%)")
    axes.set_axisbelow(True)
    axes.grid(alpha=0.3, axis="both" if chart.curves else "y")
    if chart.curves or len(series) > 1:
        axes.legend(loc="best")


def _draw_bars(axes: Axes, labels: Sequence[str], series: Sequence[Column]) -> None:
    places, width = np.arange(len(labels)), 0.8 / len(series)
    for number, column in enumerate(series):
        heights, label = _percent(column.values), _literal(column.legend)
        if len(labels) > _MOST_BARS:  # thousands of bars would take long to draw
            axes.stairs(heights, np.arange(len(labels) + 1) - 0.5, label=label, fill=True)
            continue
        sampled = column.errors is not None and any(column.errors)
        axes.bar(
            places + (number + 0.5) * width - 0.4,
            heights,
            width,
            label=label,
            yerr=1.96 * _percent(column.errors) if sampled else None,
            error_kw={"linewidth": 0.8},
        )
    step = 1 if len(labels) <= _MOST_LABELS else -(-len(labels) // 20)
    shown = [
        _literal(label if len(label) <= 32 else label[:29] + "...") for label in labels[::step]
    ]
    crowded = len(shown) * (max(map(len, shown)) + 1) > _LETTERS_ACROSS
    axes.set_xticks(places[::step], shown, rotation=90 * crowded, fontsize=8 if crowded else 10)


def _percent(values: Sequence[float | None]) -> np.typing.NDArray[np.float64]:
    return 100 * np.array(values, np.float64)  # None becomes NaN, which is not drawn


def _literal(text: str) -> str:
    """Shorten a label and escape its dollar signs, which matplotlib reads as math."""
    return printable(shorten(text)).replace("$", r"\$")
