"""Where a command's result goes: to the screen as text or JSON, to a CSV file, or to a picture."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gpu_equity.cli import options
from gpu_equity.cli.options import flag, refuse
from gpu_equity.cli.output import print_notice
from gpu_equity.cli.tables import Part, Table, print_part
from gpu_equity_client.errors import InvalidInputError

_PANEL = "Output"


@dataclass
class Destinations:
    """The flags of a command that has tables."""

    as_json: options.Json = False
    csv: Path | None = flag("Write the main table as CSV; - for the screen.", "PATH", _PANEL)
    csv_table: str | None = flag("With --csv: write this table instead.", "NAME", _PANEL)

    def __post_init__(self) -> None:
        """Fail now, rather than after the work, if a file cannot be saved."""
        if self.csv is None:
            refuse({"--csv-table": self.csv_table}, "needs --csv")
        elif self._csv_only:
            refuse({"--json": self.as_json}, "cannot be used with --csv -")
        else:
            _check_path(self.csv)

    @property
    def _csv_only(self) -> bool:
        return str(self.csv) == "-"

    @property
    def wants_tables(self) -> bool:
        """Whether tables are needed even if they are not printed."""
        return self.csv is not None

    def send(self, parts: Iterable[Part], print_json: Callable[[], None]) -> None:
        """Deliver a result. With only ``--json``, ``parts`` is not read."""
        parts = list(parts) if self.wants_tables or not self.as_json else []
        try:
            self._save([part for part in parts if isinstance(part, Table)])
        finally:  # a file that cannot be saved should not cost the user the result
            if self.as_json:
                print_json()
            elif not self._csv_only:
                for part in parts:
                    print_part(part)

    def _save(self, tables: Sequence[Table]) -> None:
        if self.csv is None:
            return
        named = {table.name: table for table in tables if table.name}
        main = max(named, key=lambda name: named[name].main)
        name = main if self.csv_table is None else self.csv_table
        if name not in named:
            raise InvalidInputError(f"--csv-table takes {' or '.join(named)} here, not {name!r}")
        if self._csv_only:
            named[name].write_csv(sys.stdout)
        else:
            with self.csv.open("w", encoding="utf-8", newline="") as file:
                named[name].write_csv(file)
        if self.csv_table is None and len(named) > 1:
            others = " or ".join(other for other in named if other != name)
            print_notice(
                "note", f"the CSV has the table {name}; --csv-table takes {others}", "cyan"
            )


@dataclass
class PlotDestinations(Destinations):
    """The flags of a command that also has charts."""

    plot: Path | None = flag("Draw the view that was asked for.", "PICTURE", _PANEL)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.plot is not None:
            from gpu_equity.cli.plot import check_plot

            check_plot(self.plot)
            _check_path(self.plot)

    @property
    def wants_tables(self) -> bool:
        return self.csv is not None or self.plot is not None

    def _save(self, tables: Sequence[Table]) -> None:
        super()._save(tables)
        if self.plot is not None:
            from gpu_equity.cli.plot import save_plot

            save_plot(self.plot, tables)


def _check_path(path: Path) -> None:
    if not path.parent.is_dir():
        raise InvalidInputError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_dir():
        raise InvalidInputError(f"cannot write {path}: it is a folder")
