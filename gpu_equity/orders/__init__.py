"""Generates the shipped orders of hands: ``python -m gpu_equity.orders``."""

from gpu_equity.orders import reference  # noqa: F401  (it registers itself with the numpy back end)
