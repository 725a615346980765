"""The cuda back end on a real GPU. These are skipped where there is none."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from devtools.device_arrays import to_device, to_host
from devtools.gpu_cases import CASES, call, fingerprint
from gpu_equity import DeadlineError, Engine, Limits
from gpu_equity.backends.cuda import open_cuda


def has_gpu():
    """Asked without the back end, so that a back end that cannot open fails and is not skipped."""
    if not shutil.which("nvidia-smi"):
        return False
    return "GPU 0" in subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout


pytestmark = pytest.mark.skipif(not has_gpu(), reason="there is no NVIDIA GPU")


@pytest.fixture(scope="module")
def gpu():
    with Engine(open_cuda(None, Limits().device_memory, gpu_only=True)) as engine:
        engine.warm()
        yield engine


def six_way(trials, seed=1):
    return call("equity", ["AsAhKsKh", *["random"] * 5], game="plo4", trials=trials, seed=seed)


@pytest.mark.parametrize("name", CASES)
def test_every_case_has_the_cpus_bits(gpu, engine, name):
    assert fingerprint(CASES[name](gpu)) == fingerprint(CASES[name](engine))


def test_concurrent_calls_on_both_streams_and_the_cpu_have_the_cpus_bits(engine):
    cases = [six_way(10 ** (3 + seed % 5) * 3, seed) for seed in range(15)]
    with Engine("cuda") as mixed, ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda case: fingerprint(case(mixed)), cases))
    assert found == [fingerprint(case(engine)) for case in cases]


@pytest.mark.parametrize("name", ["plo4_hilo: evaluate", "holdem: batch", "plo4: features"])
def test_device_arrays_have_the_cpus_bits(gpu, engine, name):
    case = CASES[name]
    arguments = to_device([each.astype("int64") for each in case.arguments])
    found = getattr(gpu, case.method)(*arguments, **case.options, output="device")
    assert fingerprint(to_host(found)) == fingerprint(case(engine))


def test_a_deadline_ends_a_long_call_and_closing_frees_the_memory():
    with Engine("cuda", devices=0) as engine:
        with pytest.raises(DeadlineError):
            engine.equity(["random"] * 6, game="plo4", trials=10**12, timeout=0.5)
        assert six_way(10**8)(engine).trials == 10**8
        assert all(engine.stats().device_memory.values())
    assert not any(engine.stats().device_memory.values())
