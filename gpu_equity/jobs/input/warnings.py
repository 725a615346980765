"""What a batch file may not have meant as it was read."""

from __future__ import annotations

from collections.abc import Iterable

from gpu_equity_client.results import EquityWarning

_MOST_COLUMNS = 20


class Doubts:
    """The warnings about one file, each given once."""

    def __init__(self) -> None:
        self.warnings: list[EquityWarning] = []
        self._ignored: set[str] = set()

    def ignore(self, columns: Iterable[str]) -> None:
        """Note columns that mean nothing: one may be a misspelt ``board``."""
        new = [name for name in dict.fromkeys(columns) if name not in self._ignored]
        if new := new[: _MOST_COLUMNS - len(self._ignored)]:
            self._ignored.update(new)
            names = ", ".join(repr(name[:40]) for name in new)
            self.warnings.append(EquityWarning("ignored_columns", f"ignored columns: {names}"))

    def drop_last_cells(self, separator: str) -> None:
        """Note rows that all end in a separator: each may instead hold a range with no quotes."""
        message = (
            f"the rows end in a {separator!r} that the header lacks, which is ignored; "
            "if it comes from a range that holds one, put quotes round that range"
        )
        self.warnings.append(EquityWarning("extra_cells", message))
