"""Plots a range's equity distribution."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cli.output import printable
from gpu_equity_client.errors import EquityError, InvalidInputError
from gpu_equity_client.results import HandEquities

_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_POINTS = 2000


def check_plot(path: Path) -> None:
    """Fail now, rather than after the work, if the picture cannot be saved."""
    if path.suffix.lower() not in _FORMATS:
        raise InvalidInputError(f"--plot takes a file that ends in {', '.join(_FORMATS)}")
    if not path.parent.is_dir():
        raise InvalidInputError(f"cannot write {path}: there is no folder {path.parent}")
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise EquityError("--plot needs matplotlib; install the extra gpu-equity[plot]") from None


def distribution(hands: HandEquities, at: NDArray[np.float64]) -> NDArray[np.float64]:
    """The equity at these quantiles of a range, with hands weighted by how often they are dealt."""
    order = np.argsort(hands.equity)
    below = np.cumsum((hands.weights * hands.opposing)[order])
    return np.asarray(hands.equity[order[np.searchsorted(below, at * below[-1])]])


def save_plot(path: Path, curves: Mapping[str, HandEquities], title: str) -> None:
    """Draw one curve for each labelled range, from its weakest hand to its strongest."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 5), dpi=120, layout="constrained")
    axes, at = figure.add_subplot(), np.linspace(0, 1, _POINTS)
    for label, hands in curves.items():
        axes.plot(100 * at, 100 * distribution(hands, at), label=_literal(label), linewidth=2)
    axes.set(xlim=(0, 100), ylim=(-1, 101), title=_literal(title))
    axes.set(xlabel="Share of the range, weakest first (%)", ylabel="Equity (%)")
    axes.grid(alpha=0.3)
    axes.legend(loc="best")
    figure.savefig(path)


def _literal(text: str) -> str:
    """Shorten a label and escape its dollar signs, which matplotlib reads as math."""
    return printable(text if len(text) <= 60 else text[:57] + "...").replace("$", r"\$")
