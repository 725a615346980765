"""Tools that the tests and the benchmarks share. They are not part of either wheel."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
"""The top folder of the repository."""
