"""A validated dataclass per method of the API, and ``METHODS``, the table of them.

A request is built from a call's arguments, in the caller's process, so bad input gets the same
error from ``Engine`` and ``Client``. Checks that need the game's rules, a range parser or the
limits are left to the engine. Defaults and documentation are in ``gpu_equity_client.api``.
"""

from gpu_equity_client.requests import rows, tables
from gpu_equity_client.requests.base import METHODS, Request

__all__ = ["METHODS", "Request", "rows", "tables"]
