"""Every kernel compiles for real GPUs, and keeps all its values in registers."""

from itertools import product

import pytest

from devtools.nvrtc import ARCHITECTURES, compile_kernel, compile_source
from gpu_equity.kernels.source import kernels

MOST_REGISTERS = 128  # which leaves room for 16 warps on a multiprocessor


def assert_fits(kernel, hole, architecture):
    compiled = compile_kernel(kernel, hole, architecture)
    assert compiled.cubin.startswith(b"\x7fELF")
    assert f"'{kernel}_{hole}' for 'sm_{architecture}'" in compiled.log
    assert "warning" not in compiled.log
    assert (compiled.stack, compiled.spills) == (0, 0)
    assert compiled.registers <= (168 if kernel == "Query" else MOST_REGISTERS)


def test_the_main_job_fits():
    assert_fits("Sample", 4, 90)


def builds():
    """To keep CI short, sm_90 gets every kernel and the others get each one's largest hand."""
    largest = dict(kernels())
    for (kernel, hole), architecture in product(kernels(), ARCHITECTURES):
        in_ci = architecture == 90 or hole == largest[kernel]
        mark = pytest.mark.slow if in_ci else pytest.mark.exhaustive
        yield pytest.param(kernel, hole, architecture, marks=mark)


@pytest.mark.parametrize(("kernel", "hole", "architecture"), list(builds()))
def test_every_kernel_fits(kernel, hole, architecture):
    assert_fits(kernel, hole, architecture)


def test_local_memory_would_be_noticed():
    source = """
    extern "C" __global__ void indexed(int* data) {
        int local[64];
        for (int i = 0; i < 64; i++) local[data[i] & 63] = i;
        data[0] = local[data[64] & 63];
    }
    """
    assert compile_source(source, 90).stack == 256
