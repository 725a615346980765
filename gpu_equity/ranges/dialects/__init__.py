"""One parser per dialect, the parts that they share, and the choice among them."""
