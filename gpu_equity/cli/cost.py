"""States what a long job will cost, before it starts."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from gpu_equity.cli.options import flag
from gpu_equity.cli.output import print_json, print_line, print_notice

if TYPE_CHECKING:
    from gpu_equity.jobs.estimate import Estimate


@dataclass
class CostOptions:
    """The flags that ``table`` and ``buckets`` share."""

    dry_run: bool = flag("Only state the rows, disk space and time that are left.")
    skip_space_check: bool = flag("Start even if the disk seems too small.")

    def announce(self, folder: str | Path, as_json: bool, cost: Estimate) -> None:
        """Print the estimate of a long job. A dry run prints any, and ends the command."""
        if self.dry_run:
            print_json(cost) if as_json else print_line(str(cost))
            if not self.skip_space_check:
                cost.require_space(folder)
            raise typer.Exit
        if cost.long:
            print_notice("estimate", str(cost), "cyan")
