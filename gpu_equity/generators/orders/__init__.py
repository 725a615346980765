"""Generates the shipped orders of hands: ``python -m gpu_equity.generators.orders``."""

from gpu_equity.generators.orders import reference  # noqa: F401  (it registers itself with the numpy back end)
