// One file of src/kernels/, for one instruction set. CMake sets KERNEL_FILE and VARIANT.
#if defined(LANES_AVX512) || defined(LANES_AVX2)
#include <immintrin.h>
#endif

// Unnamed, so that the linker can never hand one build's code to another.
namespace {

#include KERNEL_FILE

template <class Kernel, int K>
void run_units(const void* arguments, u64 units, void* shared, void* scratch) {
    static_assert(sizeof(Kernel) == Kernel::PACKED_BYTES, "its only data must be the fields of its spec");
    const Kernel& kernel = *static_cast<const Kernel*>(arguments);
    const Team team{0, static_cast<u32*>(shared), static_cast<u8*>(scratch)};
    for (u64 i = 0; i < units; i++) kernel.template run<K>(kernel.header.first + i, team);
}

}  // namespace

// Exports `Sample_4_avx2` and the like, which backends/cpu.py looks up by name.
#define EXPORT(Kernel, K, variant)                                                \
    extern "C" __attribute__((visibility("default"))) void Kernel##_##K##_##variant( \
        const void* arguments, u64 units, void* shared, void* scratch) {          \
        run_units<Kernel, K>(arguments, units, shared, scratch);                  \
    }
#define EXPORT_EXPANDED(...) EXPORT(__VA_ARGS__)
#define ENTRY(Kernel, K) EXPORT_EXPANDED(Kernel, K, VARIANT)
KERNELS(ENTRY)
