"""Reads the card abstractions that ``gpu-equity buckets`` builds. See docs/buckets.md.

It needs only NumPy: no server, and no compiler.
"""

from gpu_equity_client.buckets.reader import Buckets

__all__ = ["Buckets"]
