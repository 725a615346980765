"""The readers of a batch job's input file."""
