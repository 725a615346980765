"""One module for each public method. Each takes a validated request and builds its result."""
