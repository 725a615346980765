"""The views of ``gpu-equity equity`` that rank many hands or flops by equity."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards, masks_of
from gpu_equity.cli.equity_views import TableText, method_note
from gpu_equity.cli.grid import Floats, print_equity_grid
from gpu_equity.cli.output import percents, plural
from gpu_equity.cli.tables import Chart, Column, Note, Part, Table
from gpu_equity_client.results import FlopEquities, HandEquities

MAX_TOP = 5000
LADDER = tuple(tenths / 10 for tenths in range(9, 0, -1))

_DEFAULT_TOP = 10
_POINTS = np.linspace(0, 1, 2001)  # of a curve
_ROUNDING = 1e-12


def distribution(equity: Floats, weights: Floats, at: Floats) -> Floats:
    """The weighted quantiles of some equities."""
    order = np.argsort(equity)
    below = np.cumsum(weights[order])
    return np.asarray(equity[order[np.searchsorted(below, at * below[-1])]])


class _Extremes(NamedTuple):
    """The best and worst groups of rows that differ only in suits and have equal figures."""

    rows: NDArray[np.intp]
    """The last member of each group that is shown, from best to worst."""
    places: NDArray[np.intp]
    """Those groups' places among all."""
    groups: NDArray[np.intp]
    """The place of each row's group."""
    gap: int | None

    @classmethod
    def of(cls, cards: Cards, figures: Sequence[Floats], top: int | None) -> _Extremes:
        """Rank by the last of ``figures``."""
        from gpu_equity.engine.deal.hand_classes import least_images
        from gpu_equity.engine.deal.suits import EXCHANGES

        keys = [least_images(masks_of(cards), EXCHANGES), *figures]
        order, top = np.lexsort(keys)[::-1], top or _DEFAULT_TOP
        changes = np.any([key[order[1:]] != key[order[:-1]] for key in keys], axis=0)
        starts, groups = np.append(True, changes), np.empty_like(order)
        groups[order] = np.cumsum(starts) - 1
        count = np.count_nonzero(starts)
        cut = count > 2 * top
        places = np.r_[:top, count - top : count] if cut else np.arange(count)
        return cls(order[starts][places], places, groups, top if cut else None)

    def sums(self, values: Floats | None = None) -> NDArray[np.intp]:
        """The sum of a figure over each group that is shown; by default, its size."""
        return np.bincount(self.groups, values)[self.places]

    def table(self, columns: list[Column]) -> Table:
        """The table to print."""
        return Table("", [Column("Rank", self.places + 1, ","), *columns], gap=self.gap)


def hands(
    found: HandEquities, table: TableText, top: int | None, curves: Sequence[HandEquities]
) -> Iterator[Part]:
    """The grid for two-card games; otherwise, or with ``top``, the best and the worst hands.

    ``curves`` has the hands of the first seats, to be plotted.
    """
    mean = np.average(found.equity, weights=found.weights * found.opposing)
    yield from table.heading(found)
    # Sampled hands share their deals, so their errors are correlated and do not average out.
    overall = f"{mean:.2%}" if found.exact else f"about {mean:.1%}"
    yield f"Seat 0 has {plural(len(found.cards), 'hand')}, and {overall} in all."
    if top is None and not table.game.omaha:
        yield partial(print_equity_grid, found, table.game)
    else:
        yield partial(_print_extreme_hands, found, top)
    yield method_note(found, f"{plural(found.trials, 'trial')} per hand")
    if not found.exact:
        yield Note(f"A hand's standard error is at most {found.stderr.max():.2%}.")

    every = [
        Column("Hand", found.cards[::-1]),
        Column("Equity", found.equity[::-1], errors=found.stderr[::-1]),
        Column("Weight", found.weights[::-1]),
        Column("Opposing", found.opposing[::-1]),
    ]
    yield Table("hands", every, printed=False)
    if curves:
        lines = [distribution(x.equity, x.weights * x.opposing, _POINTS) for x in curves]
        chart = Chart(str(table), "Equity", "Share of the range, weakest first (%)", curves=True)
        columns = [Column("Share", _POINTS), *table.by_seat("equity", lines)]
        yield Table("", columns, printed=False, chart=chart)


def _print_extreme_hands(found: HandEquities, top: int | None) -> None:
    shown = _Extremes.of(found.cards, [found.opposing, found.equity], top)
    rows, errors = shown.rows, found.stderr[shown.rows]
    columns = [
        Column("Hand", found.cards[rows]),
        Column("Combos", shown.sums(), "d"),
        Column("Equity", found.equity[rows], ".2%", errors=errors, print_errors=not found.exact),
        Column("Weight", shown.sums(found.weights) / shown.sums(), ".3g"),
    ]
    shown.table(columns).print()


def reached(found: FlopEquities, thresholds: Sequence[float]) -> Floats:
    """[thresholds, seats]: the chance of a flop that gives the seat at least that equity."""
    chances = [found.probability @ (found.equity >= each - _ROUNDING) for each in thresholds]
    return np.minimum(chances, 1)


def flops(
    found: FlopEquities, table: TableText, top: int | None, thresholds: Sequence[float]
) -> Iterator[Part]:
    """Seat 0's best and worst flops, and how often each seat reaches each equity."""
    overall = percents(found.probability @ found.equity, 2 if found.exact else 1)
    yield from table.heading(found)
    yield (
        f"Over {plural(len(found.flops), 'flop')}, the seats have "
        f"{'about ' * (not found.exact)}{', '.join(overall[:-1])} and {overall[-1]}."
    )
    equity = found.equity[:, 0].round(12)
    shown = _Extremes.of(found.flops, [found.probability, equity], top)
    yield shown.table(
        [
            Column("Flop", found.flops[shown.rows]),
            Column("Alike", shown.sums(), "d"),
            Column("Chance", shown.sums(found.probability), ".4%"),
            *table.by_seat("equity", found.equity[shown.rows].T),
        ]
    )
    rows = np.argsort(equity, kind="stable")[::-1]
    every = [
        Column("Flop", found.flops[rows]),
        Column("Probability", found.probability[rows], errors=found.probability_stderr[rows]),
        *table.by_seat("equity", found.equity[rows].T, found.stderr[rows].T),
    ]
    yield Table("flops", every, printed=False)

    yield ""
    least = Column("Flops at least", thresholds, lambda share: f"{100 * share:.10g}%", "equity")
    yield Table("ladder", [least, *table.by_seat("chance", reached(found, thresholds).T)])
    yield method_note(found, plural(found.trials, "trial"))
    if not found.exact:
        yield Note(f"A flop's standard error is at most {found.stderr.max():.2%}.")
        yield Note("A flop that is so close to a threshold may be counted on either side of it.")

    lines = [distribution(each, found.probability, 1 - _POINTS) for each in found.equity.T]
    chart = Chart(str(table), "Equity, at least", "Share of flops, best first (%)", curves=True)
    columns = [Column("Share", _POINTS), *table.by_seat("equity", lines)]
    yield Table("graph", columns, printed=False, chart=chart)
