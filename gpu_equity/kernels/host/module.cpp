// The cpu back end's extension: packs a launch's arguments and runs it, without the GIL unless brief.
#include <nanobind/nanobind.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <optional>
#include <vector>

namespace nb = nanobind;

namespace {

// An entry point of variant.cpp. It runs `units` units of one launch on the calling thread.
using Entry = void (*)(const void* arguments, unsigned long long units, void* shared, void* scratch);

// The builds of the kernels that this processor can run, fastest first.
nb::list usable_variants() {
    nb::list variants;
#ifdef X86_VARIANTS
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma")) {
        if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
            __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
            variants.append("avx512");
        }
        variants.append("avx2");
    }
#endif
    variants.append("portable");
#ifdef ONLY_VARIANT
    if (!variants.attr("count")(ONLY_VARIANT).equal(nb::int_(1))) {
        throw nb::import_error("it was built for " ONLY_VARIANT ", which this processor lacks");
    }
    variants = nb::list(nb::make_tuple(ONLY_VARIANT));
#endif
    return variants;
}

// Integers stand for themselves, None for null, arrays for their address; tuples are flattened.
// The caller's tuple keeps the arrays alive.
void pack(nb::handle value, std::vector<uint64_t>& words) {
    if (value.is_none()) {
        words.push_back(0);
    } else if (PyLong_Check(value.ptr())) {
        words.push_back(PyLong_AsUnsignedLongLong(value.ptr()));
        if (PyErr_Occurred()) throw nb::python_error();
    } else if (PyTuple_Check(value.ptr())) {
        for (nb::handle item : nb::borrow<nb::tuple>(value)) pack(item, words);
    } else {
        Py_buffer view;
        if (PyObject_GetBuffer(value.ptr(), &view, PyBUF_C_CONTIGUOUS)) throw nb::python_error();
        int dimensions = view.ndim;
        words.push_back(reinterpret_cast<uintptr_t>(view.buf));
        PyBuffer_Release(&view);
        if (!dimensions) throw nb::type_error("a kernel argument is a NumPy scalar, not an int");
    }
}

struct Aligned {
    static constexpr std::align_val_t LINE{64};
    void* memory;

    explicit Aligned(size_t bytes) : memory(::operator new(bytes, LINE)) {}
    Aligned(const Aligned&) = delete;
    ~Aligned() { ::operator delete(memory, LINE); }
};

void run(uintptr_t entry, nb::tuple arguments, uint64_t units, size_t shared_bytes,
         size_t scratch_bytes, bool brief) {
    std::vector<uint64_t> words;
    words.reserve(160);
    pack(arguments, words);
    std::optional<nb::gil_scoped_release> release;
    if (!brief) release.emplace();
    Aligned shared(shared_bytes), scratch(scratch_bytes);
    reinterpret_cast<Entry>(entry)(words.data(), units, shared.memory, scratch.memory);
}

}  // namespace

NB_MODULE(_native, module) {
    usable_variants();  // fails the import if there is none
    module.def("run", run);
    module.def("variants", usable_variants);
}
