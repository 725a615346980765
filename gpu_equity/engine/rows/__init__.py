"""Computations over many rows at once: hands, tables of one shape, and features."""
