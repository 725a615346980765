"""One module per public method, with a function of the same name that takes (core, request)."""
