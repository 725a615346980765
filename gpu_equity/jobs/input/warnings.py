"""Warnings about a batch file that may have been read differently than its author meant."""

from __future__ import annotations

from collections.abc import Iterable

from gpu_equity_client.results import EquityWarning

_MAX_COLUMNS = 20


class FileWarnings:
    """The warnings about one file, each given once."""

    def __init__(self) -> None:
        self.found: list[EquityWarning] = []
        self._ignored: set[str] = set()

    def ignore(self, columns: Iterable[str]) -> None:
        """Warn of unknown columns, since one may be a misspelt ``board``."""
        new = [name for name in dict.fromkeys(columns) if name not in self._ignored]
        if new := new[: _MAX_COLUMNS - len(self._ignored)]:
            self._ignored.update(new)
            names = ", ".join(repr(name[:40]) for name in new)
            self.found.append(EquityWarning("ignored_columns", f"ignored columns: {names}"))
