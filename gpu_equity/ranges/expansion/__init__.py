"""From a parsed range, or arrays, to combos and weights."""
