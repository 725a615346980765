"""Quick proofs that ranges cannot be dealt together."""

from __future__ import annotations

import numpy as np

from gpu_equity.cards import Masks
from gpu_equity.control import checkpoint
from gpu_equity.engine.deal.table import Table, no_deal
from gpu_equity_client.cards import RANKS
from gpu_equity_client.errors import ImpossibleDealError, LimitError

_SEARCH_BUDGET = 3e7  # combos looked at, with each step counted as a thousand more
_SUITS = ("clubs", "diamonds", "hearts", "spades")
_SETS = {
    **{f"of rank {RANKS[rank]}": 0xF << 4 * rank for rank in range(12, -1, -1)},
    **{f"of {name}": 0x1_1111_1111_1111 << suit for suit, name in enumerate(_SUITS)},
    **{f"of rank {RANKS[rank]} or higher": 2**52 - 16**rank for rank in range(11, 0, -1)},
    **{f"of rank {RANKS[rank]} or lower": 16 ** (rank + 1) - 1 for rank in range(1, 12)},
}


def gave_up(possible: bool) -> LimitError:
    """The error for a table on which sampling found no start. ``possible``: it does have a deal."""
    verdict = "they can be dealt together" if possible else "it is not known whether they can"
    return LimitError(
        f"the search for deals gave up: these ranges almost never fit together ({verdict}); "
        "widen a range or remove a seat",
        limit="deal_search",
    )


def refuse_if_impossible(table: Table) -> bool:
    """Raise if counting cards, or a short search, proves that there is no deal.

    Returns whether the search found a deal.
    """
    refuse_by_counting(table)
    if (found := _Search().finds_deal([combos.masks for combos in table.ranges])) is False:
        raise no_deal()
    return bool(found)


def refuse_by_counting(table: Table) -> None:
    """Raise if the ranges need more of some set of cards than the deck has left."""
    ranges = [combos.masks for combos in table.ranges]
    free = table.game.deck_mask & ~table.taken
    unions = {int(np.bitwise_or.reduce(masks)) for masks in ranges}
    for name, cards in [*_SETS.items(), *(("that one range is made of", u) for u in unions)]:
        checkpoint()
        needed = sum(int(np.bitwise_count(masks & np.uint64(cards)).min()) for masks in ranges)
        if needed > (left := (cards & free).bit_count()):
            raise ImpossibleDealError(
                f"the ranges cannot be dealt together: they need {needed} of the cards {name}, "
                f"and the deck has {left}"
            )


class _Search:
    def __init__(self) -> None:
        self.budget = _SEARCH_BUDGET

    def finds_deal(self, ranges: list[Masks]) -> bool | None:
        """Whether a depth-first search finds a deal, or ``None`` if it runs out of budget."""
        if not ranges:
            return True
        first, *rest = sorted(ranges, key=len)
        for combo in first:
            self.budget -= sum(len(masks) + 1000 for masks in rest)
            checkpoint()
            if self.budget < 0:
                return None
            found = self.finds_deal([masks[masks & combo == 0] for masks in rest])
            if found is not False:
                return found
        return False
