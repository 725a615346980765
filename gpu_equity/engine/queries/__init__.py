"""Running a compiled query: its table, its launches, its nested equities and its errors."""
