"""Waugh's hand index: a number for each deal, whatever its suits are called. See docs/indexing.md.

It needs only NumPy, and gives the numbers of the library at github.com/kdub0/hand-isomorphism.
"""

from gpu_equity_client.indexing.indexer import HandIndexer

__all__ = ["HandIndexer"]
