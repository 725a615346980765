"""The options that all sampled calls share."""

from __future__ import annotations

import math
import numbers

from gpu_equity.engine.core import Core
from gpu_equity.engine.sampling.rounds import Stop
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.inputs import as_integer, as_seed

METHODS = ("auto", "exact", "sample")


def read_stop(
    core: Core, method: str, trials: object, stderr: object, seed: object, rows: int = 1
) -> Stop:
    """Check the options that all sampled calls share. ``trials`` is for each of ``rows``."""
    if not isinstance(method, str) or method not in METHODS:
        raise InvalidInputError(f"method must be {', '.join(METHODS)}, not {method!r}")
    stop = Stop(None, None, as_seed(seed))
    if trials is not None:
        stop.trials = as_integer(trials, "trials", 1)
        core.limits.require("max_trials", stop.trials * rows, "trials")
    if stderr is not None:
        if not (isinstance(stderr, numbers.Real) and 0 < float(stderr) < math.inf):
            raise InvalidInputError(f"target_stderr must be a number above 0, not {stderr!r}")
        stop.stderr = float(stderr)
    return stop
