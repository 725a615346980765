// The CUDA entry points. `ENTRY(Sample, 4)` defines the kernel `Sample_4`.
//
// The grid is persistent: each warp is a team that takes the next unit until none is left, so
// units of uneven cost keep every warp busy. Blocks are small and their warps never wait for each
// other.
#define ON_DEVICE
#include "platform/team.h"

constexpr u32 MOST_THREADS = 128;

// The only argument. One launch can serve many calls, each with its own arguments and output.
struct Grid {
    struct Call {
        u64 end;  // the units of this call and of those before it
        const void* arguments;
    };

    u64 units, calls;
    u64 shared_words, scratch_bytes;  // a team
    u8* scratch;
    u64* taken;  // how many units the teams have taken; starts at 0
    const Call* call;
};
static_assert(sizeof(Grid) == 56, "backends/cuda/parcel.py packs seven words");

#ifdef __CUDACC__
extern __shared__ __align__(16) u32 dynamic_shared[];
#endif

// Lane 0's value. The compiler then knows that the lanes agree, and guards fewer branches.
template <class T>
FN T uniform(T value) { return __shfl_sync(0xffffffffu, value, 0); }

template <class Kernel, int K>
FN void run_grid(const Grid& grid) {
    const u32 warp = uniform(threadIdx.x / LANES);
    const u64 number = (u64)blockIdx.x * (blockDim.x / LANES) + warp;
    const Team team{threadIdx.x % LANES, dynamic_shared + warp * (u32)grid.shared_words,
                    in_global(grid.scratch + number * grid.scratch_bytes)};
    const Grid::Call* call = in_global(grid.call);
    KEEP_LOOP for (u64 before = 0;;) {
        const u64 unit = uniform(team.rank == 0 ? Team::add(*grid.taken, 1ull) : 0);
        if (unit >= grid.units) return;
        for (; unit >= call->end; call++) before = call->end;
        const Kernel& kernel = *in_global((const Kernel*)call->arguments);
        kernel.template run<K>(kernel.header.first + unit - before, team);
        team.sync();
    }
}

// Without the second bound, ptxas trims registers to a step of occupancy, and spills.
#define ENTRY(Kernel, K)                                          \
    extern "C" __global__ void __launch_bounds__(MOST_THREADS, 2) \
    Kernel##_##K(const Grid* __restrict__ grid) {                 \
        run_grid<Kernel, K>(*grid);                               \
    }
