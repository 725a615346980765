"""Times ``equity`` with folded ranges, several runs and shares, beside the plain table.

python -m benchmarks.runs
"""

import time
from typing import Any

from gpu_equity import Engine

_SAMPLED = {"method": "sample", "trials": 500_000}
_TURN, _FLOP = {"board": "Js7s2d4c"}, {"board": "Js7s2d"}
_FOLDS = {"folded": ["100%!20%"] * 4}
_SHARES, _TWICE = {"shares": True}, {"runs": 2}

TABLES: list[tuple[dict[str, Any], list[dict[str, Any]]]] = [
    (
        {"ranges": ["15%", "30%"], **_SAMPLED},
        [{"folded": ["random"] * 7}, _FOLDS, _TWICE, {"runs": 4}, _SHARES, {"runs": 4, **_SHARES}],
    ),
    (
        {"ranges": ["20%", "30%", "40%", "random"], "game": "plo4_hilo", **_FLOP, **_SAMPLED},
        [_FOLDS, _TWICE, _SHARES, {"runs": 4, **_SHARES}, {"runs": 12, **_SHARES}],
    ),
    ({"ranges": ["AsKs", "QdQh"]}, [{"folded": ["30%!5%"]}, _FOLDS, _TWICE, _SHARES]),
    ({"ranges": ["AsKs", "QdQh"], **_FLOP}, [{"folded": ["30%!5%"]}, _TWICE, {"runs": 3}]),
    ({"ranges": ["15%", "30%"], **_TURN}, [{"folded": ["30%!5%"]}, _FOLDS, _TWICE, _SHARES]),
    ({"ranges": ["AsAh2s3h", "KsKhQsJh"], "game": "plo4_hilo"}, [_SHARES, _TWICE, _FOLDS]),
    ({"ranges": ["5%", "10%"], "game": "plo4_hilo", **_TURN}, [_SHARES, _TWICE]),
    (
        {"ranges": ["10%", "20%", "AK"], "board": "Js7s2d4c9h", "method": "exact"},
        [_SHARES, {"second_board": "8h8d3c9s5d"}, {"second_board": "8h8d3c9s5d", **_SHARES}],
    ),
]


def _timed(engine: Engine, table: dict[str, Any]) -> tuple[float, str]:
    times = []
    for _ in range(3):
        start = time.process_time()
        result = engine.equity(**table, seed=1)
        times.append(time.process_time() - start)
    return min(times), result.algorithm


def main() -> None:
    """Print each table's time on one thread, and then that of each variation, with the ratio."""
    with Engine("cpu", 1) as engine:
        for table, variations in TABLES:
            plain, algorithm = _timed(engine, table)
            print(f"{1e3 * plain:8.1f} ms         {algorithm:14} {table}")
            for options in variations:
                seconds, algorithm = _timed(engine, table | options)
                print(f"{1e3 * seconds:8.1f} ms {seconds / plain:6.1f}x {algorithm:14}   {options}")


if __name__ == "__main__":
    main()
