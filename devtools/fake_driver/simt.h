// What CUDA source needs to compile for the host, and to run there warp by warp.
#pragma once

struct Index { unsigned x; };
extern Index threadIdx, blockIdx, blockDim, gridDim;
extern unsigned* dynamic_shared;

#define __global__ __attribute__((visibility("default")))
#define __launch_bounds__(...)

// Waits until all 32 lanes have come from the same line of machine code, and gives their values.
const unsigned long long* meet(unsigned mask, unsigned long long value);

// Faults unless the address is in the current device's memory.
void require_global(const void* address);

#define INTRINSIC inline __attribute__((always_inline))

INTRINSIC void __syncwarp() { meet(~0u, 0); }

inline unsigned lane_bits_of(const unsigned long long* votes) {
    unsigned bits = 0;
    for (unsigned lane = 0; lane < 32; lane++) bits |= (unsigned)votes[lane] << lane;
    return bits;
}
INTRINSIC unsigned __ballot_sync(unsigned mask, bool vote) { return lane_bits_of(meet(mask, vote)); }

template <class T>
INTRINSIC T __shfl_sync(unsigned mask, T value, unsigned lane) {
    return (T)meet(mask, value)[lane % 32];
}
template <class T>
INTRINSIC T __shfl_xor_sync(unsigned mask, T value, unsigned bits) {
    return __shfl_sync(mask, value, threadIdx.x ^ bits);
}
template <class T>
INTRINSIC T __shfl_up_sync(unsigned mask, T value, unsigned step) {
    return __shfl_sync(mask, value, threadIdx.x - (threadIdx.x % 32 < step ? 0 : step));
}

template <class T>
T __ldg(const T* from) {
    require_global(from);
    return *from;
}

// Lanes take turns, so every update is atomic.
inline unsigned atomicAdd(unsigned* to, unsigned amount) { return (*to += amount) - amount; }
inline void atomicOr(unsigned* to, unsigned bits) { *to |= bits; }
inline unsigned long long atomicAdd(unsigned long long* to, unsigned long long amount) {
    require_global(to);  // Team::add promises the compiler so
    return (*to += amount) - amount;
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffsll(unsigned long long x) { return __builtin_ffsll(x); }
inline int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
