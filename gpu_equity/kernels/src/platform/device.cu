// The CUDA entry points. `ENTRY(Sample, 4)` defines the kernel `Sample_4`.
//
// The grid is persistent: each warp is a team that takes the next unit until none is left, so
// units of uneven cost keep every warp busy. Blocks are small and their warps never wait for each
// other.
#define ON_DEVICE
#include "platform/team.h"
#include "specs/grid.h"

constexpr u32 MOST_THREADS = 128;

struct Grid { FIELDS_OF_Grid };
struct GridCall { FIELDS_OF_GridCall };

#ifdef __CUDACC__
extern __shared__ __align__(16) u32 dynamic_shared[];
#endif

// Lane 0's value. The compiler then knows that the lanes agree, and guards fewer branches.
template <class T>
FN T uniform(T value) { return __shfl_sync(0xffffffffu, value, 0); }

template <class Kernel, int K>
FN void run_grid(const Grid& grid) {
    static_assert(sizeof(Kernel) == Kernel::PACKED_BYTES, "its only data must be the fields of its spec");
    const u32 warp = uniform(threadIdx.x / LANES);
    const u64 number = (u64)blockIdx.x * (blockDim.x / LANES) + warp;
    const Team team{threadIdx.x % LANES, dynamic_shared + warp * (u32)grid.shared_words,
                    in_global((u8*)grid.scratch + number * grid.scratch_bytes)};
    const GridCall* call = in_global((const GridCall*)(&grid + 1));
    KEEP_LOOP for (u64 before = 0;;) {
        const u64 unit = uniform(team.rank == 0 ? Team::add(*(u64*)grid.taken, 1ull) : 0);
        if (unit >= grid.units) return;
        for (; unit >= call->end; call++) before = call->end;
        const Kernel& kernel = *in_global((const Kernel*)call->arguments);
        kernel.template run<K>(kernel.header.first + unit - before, team);
        team.sync();
    }
}

// Four blocks allow 128 registers. Without that bound, ptxas trims registers to a step of occupancy, and spills.
#define LEAST_BLOCKS 4
#define ENTRY(Kernel, K)                                          \
    extern "C" __global__ void __launch_bounds__(MOST_THREADS, LEAST_BLOCKS) \
    Kernel##_##K(const Grid* __restrict__ grid) {                 \
        run_grid<Kernel, K>(*grid);                               \
    }
