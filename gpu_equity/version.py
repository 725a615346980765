"""The versions of the release, which pyproject.toml reads, and of its sampler."""

VERSION = "0.1.0"

SAMPLER_VERSION = 2
"""Raise this whenever a seed stops giving the same bits."""
