"""The C++ gets its arguments, constants and memory layouts from the specs, and cannot drift."""

import shutil
from importlib import import_module
from types import ModuleType

import numpy as np
import pytest

from devtools.cxx import compile_cxx
from gpu_equity.kernels import generate, specs
from gpu_equity.kernels.source import SOURCE_FOLDER, kernel_files, kernels
from gpu_equity.kernels.specs.platform import round_up
from gpu_equity.kernels.specs.sweep import hand_width, sweep_scratch
from gpu_equity.kernels.specs.table import hand_words


def test_the_generated_headers_are_current():
    stored = {path: path.read_text() for path in SOURCE_FOLDER.glob("specs/*")}
    assert stored == generate.headers(), "run python -m gpu_equity.kernels.generate"


def test_every_kernel_is_described_by_the_spec_with_its_files_name():
    described = {
        name
        for file in kernel_files()
        for name, value in vars(import_module(f"{specs.__name__}.{file[8:-2]}")).items()
        if hasattr(value, "output_type") and hasattr(value, "launch")
    }
    assert described == {name for name, _ in kernels()}


def test_formulas_and_layouts_give_the_same_numbers_in_both_languages(tmp_path):
    checks = [f"hand_words({hole}) == {hand_words(hole)}" for hole in range(2, 7)]
    checks += [f"round_up({count}, 32) == {round_up(count, 32)}" for count in (0, 1, 32, 33)]
    checks.append(f"hand_width(3, 1, 50) == {hand_width(3, True, 50)}")
    lines = ['#include "specs/sweep.h"', '#include "specs/table.h"']
    lines += [f"static_assert({check});" for check in checks]
    lines.append(
        'extern "C" __attribute__((visibility("default"))) long end(int heroes, int villains) {'
        "static u64 base[1 << 15];"
        "return (u8*)(SweepScratch(base, heroes, villains).end_rows + heroes) - (u8*)base; }"
    )
    (tmp_path / "check.cpp").write_text("\n".join(lines))
    compile_cxx("-shared", f"-I{SOURCE_FOLDER}", tmp_path / "check.cpp", "-o", tmp_path / "a.so")
    library = np.ctypeslib.load_library("a.so", tmp_path)
    for sizes in (1, 1), (33, 1326), (1326, 64):
        assert library.end(*sizes) == sweep_scratch(*sizes)


@pytest.mark.parametrize(
    ("kernel", "file", "old", "new"),
    [
        ("evaluate", "kernels/evaluate.h", "FIELDS_OF_Evaluate", "FIELDS_OF_Evaluate u64 more;"),
        ("sweep", "specs/lookup_tables.h", "LEVELS_BYTES = ", "LEVELS_BYTES = -8 + "),
        ("deal", "specs/chain.h", "START_SCRATCH_BYTES = ", "START_SCRATCH_BYTES = -8 + "),
    ],
)
def test_a_struct_that_outgrows_its_spec_does_not_compile(kernel, file, old, new, tmp_path):
    source = shutil.copytree(SOURCE_FOLDER, tmp_path / "src")
    (source / file).write_text((source / file).read_text().replace(old, new))
    flags = "-fsyntax-only", f"-I{source}", f'-DKERNEL_FILE="kernels/{kernel}.h"', "-DVARIANT=test"
    with pytest.raises(RuntimeError, match=r"static.assert"):
        compile_cxx(*flags, SOURCE_FOLDER.with_name("host") / "variant.cpp")


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (specs.formula(lambda count: 1 if count else 2), "cannot branch"),
        (specs.formula(lambda count: max(count, 2)), "cannot branch"),
        (specs.memory(lambda count: {"a": (np.uint32, count), "b": (np.uint64, 1)}), "misaligned"),
    ],
)
def test_a_spec_that_would_mean_something_else_in_cxx_is_refused(value, message):
    module = ModuleType("example")
    module.__file__, module.example = __file__, value
    with pytest.raises((TypeError, ValueError), match=message):
        generate.header(module)
