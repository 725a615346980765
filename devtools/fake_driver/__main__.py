"""Runs a module over the fake driver."""

import runpy
import sys

from devtools.fake_driver import install

if __name__ == "__main__":
    controls = install().controls
    del sys.argv[0]
    while "=" in sys.argv[0]:
        name, value = sys.argv.pop(0).split("=")
        getattr(controls, name)  # raises for a misspelt name
        setattr(controls, name, int(value))
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
