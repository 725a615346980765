"""Writers of compact text that parses back to the same combos and weights."""
