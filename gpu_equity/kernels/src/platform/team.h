// A team does one numbered unit of a launch. It is a warp on a GPU, and one thread on a CPU.
//
// Either way it has LANES logical lanes, so results cannot depend on the machine:
//
//     for (u32 at = team.rank; at < n; at += Team::SPAN)   // items at + lane_numbers(), as a Vec
//     for (u32 i = team.rank; i < n; i += Team::SIZE)      // item i, in scalar code
#pragma once
#include "platform/lanes.h"
#include "specs/platform.h"

struct Team {
    u32 rank;      // this thread's place in the team
    u32* shared;   // fast memory of the size that the launch asked for; not cleared
    u8* scratch;   // large memory, likewise

#ifdef ON_DEVICE
    static constexpr u32 SIZE = LANES, SPAN = LANES, STRIDE = GPU_STRIDE;

    // Every thread of the team must reach these five together.
    FN void sync() const { __syncwarp(); }
    FN u32 ballot(Mask m) const { return __ballot_sync(0xffffffffu, m); }
    FN u64 sum(u64 x) const {
        UNROLL for (int step = 16; step; step >>= 1) x += __shfl_xor_sync(0xffffffffu, x, step);
        return x;
    }
    FN u32 sum_span(Vec x) const {
#if __CUDA_ARCH__ >= 800
        return __reduce_add_sync(0xffffffffu, x);
#else
        UNROLL for (int step = 16; step; step >>= 1) x += __shfl_xor_sync(0xffffffffu, x, step);
        return x;
#endif
    }
    // Returns `total` plus the earlier threads' x, and then adds every thread's x to `total`.
    FN u32 running_sum(u32 x, u32& total) const {
        u32 sum = x;
        UNROLL for (u32 step = 1; step < SIZE; step <<= 1) {
            u32 earlier = __shfl_up_sync(0xffffffffu, sum, step);
            if (rank >= step) sum += earlier;
        }
        u32 before = total + sum - x;
        total += __shfl_sync(0xffffffffu, sum, SIZE - 1);
        return before;
    }

    // Calls visit(lane, how many set bits are below it) for each set bit, on that lane's thread.
    template <class Visit>
    FN void each_bit(u32 bits, Visit visit) const {
        if (bits >> rank & 1) visit(rank, count_bits(bits & ((1u << rank) - 1)));
    }

    // For memory that other lanes, or other teams of the launch, also change. A 64-bit sum must
    // not be in shared memory, which has no instruction for it.
    static FN u64 add(u64& to, u64 amount) { return atomicAdd(in_global(&to), amount); }
    static FN u32 add(u32& to, u32 amount) { return atomicAdd(&to, amount); }
    static FN void set_bits(u32& in, u32 bits) { atomicOr(&in, bits); }
#else
    static constexpr u32 SIZE = 1, SPAN = WIDTH, STRIDE = LANES;

    FN void sync() const {}
    FN u32 ballot(Mask m) const { return lane_bits(m); }
    FN u64 sum(u64 x) const { return x; }
    FN u32 sum_span(Vec x) const { return sum_of_lanes(x); }
    FN u32 running_sum(u32 x, u32& total) const { return (total += x) - x; }

    template <class Visit>
    FN void each_bit(u32 bits, Visit visit) const {
        for (u32 below = 0; bits; bits &= bits - 1) visit(lowest_bit(bits), below++);
    }

    template <class T>
    static FN T add(T& to, T amount) { return (to += amount) - amount; }
    static FN void set_bits(u32& in, u32 bits) { in |= bits; }
#endif

    // A thread holds a value for each of its lanes as `Vec values[PARTS]`. Part p starts at lane(p).
    static constexpr u32 PARTS = LANES / SPAN;
    FN u32 lane(u32 part) const { return rank + part * SPAN; }
};

// Words that belong to some lanes, in shared memory: an array that may be indexed at run time
// without going to a GPU's local memory. Word w of lane l is at shared[w * STRIDE + l].
struct Words {
    u32* first;

    FN Vec& operator[](u32 word) const { return *(Vec*)(first + word * Team::STRIDE); }
    FN u32& of_lane(u32 word, u32 lane) const { return first[word * Team::STRIDE + lane]; }
    FN Words from(u32 word) const { return {first + word * Team::STRIDE}; }
};
