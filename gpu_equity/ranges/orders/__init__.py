"""Orders of hands, best first, from which a range such as ``15%`` is cut."""

from gpu_equity.ranges.classes import game_classes

__all__ = ["game_classes"]
