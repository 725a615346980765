"""The programs that write the tables which ship with the package. See docs/contributing.md."""
