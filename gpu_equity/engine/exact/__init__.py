"""The exact algorithms. ``choice`` estimates their costs and runs the cheapest."""
