"""The former name of ``python -m gpu_equity.generators.orders``."""

import runpy

if __name__ == "__main__":
    runpy.run_module("gpu_equity.generators.orders", run_name="__main__")
