"""The former home of ``lazy``."""

from gpu_equity.cache import lazy

__all__ = ["lazy"]
