// Vectors of any element type, for kernels that put a row of a batch in each lane.
//
// A `Pack<T, N>` holds N values, where N is 1 or ACROSS<T>. Portable code and a GPU only have N = 1.
#pragma once
#include "platform/team.h"

// For a long loop with many callers. A copy in each would make the host's build several times slower.
#ifdef __CUDACC__
#define OUTLINED FN
#else
#define OUTLINED __attribute__((noinline))
#endif

template <class T>
constexpr u32 ACROSS = WIDTH == 1 ? 1 : 4 * WIDTH / sizeof(T);

#if defined(LANES_AVX512) || defined(LANES_AVX2)
template <class T, u32 N>
struct PackOf {
    typedef T Type __attribute__((vector_size(N * sizeof(T))));
};
#else
template <class T, u32 N>
struct PackOf;
#endif

template <class T>
struct PackOf<T, 1> {
    typedef T Type;
};

template <class T, u32 N>
using Pack = typename PackOf<T, N>::Type;

// `multiply_add` is a * b + c with one rounding, which IEEE 754 defines: it has the same bits on
// every machine. What would differ is a compiler's own choice of where to fuse.
#ifdef __CUDACC__
FN float multiply_add(float a, float b, float c) { return __fmaf_rn(a, b, c); }
FN double multiply_add(double a, double b, double c) { return __fma_rn(a, b, c); }
#else
FN float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
FN double multiply_add(double a, double b, double c) { return __builtin_fma(a, b, c); }
#endif

#if defined(LANES_AVX512) || defined(LANES_AVX2)

typedef Pack<double, WIDTH / 2> DoublePack;
typedef Pack<u64, WIDTH / 2> LongPack;

#ifdef LANES_AVX512
constexpr u32 TILE_ROWS = 12;  // the rows of a matrix product whose sums fit in the registers

FN Real multiply_add(Real a, float b, Real c) { return _mm512_fmadd_ps(a, _mm512_set1_ps(b), c); }
FN DoublePack multiply_add(DoublePack a, double b, DoublePack c) {
    return _mm512_fmadd_pd(a, _mm512_set1_pd(b), c);
}
FN void load_floats(const float* from, DoublePack& to) { to = _mm512_maskz_cvtps_pd(0xff, _mm256_loadu_ps(from)); }
FN void split_halves(Raw first, Raw second, LongPack& even, LongPack& odd) {
    const LongPack places{0, 2, 4, 6, 8, 10, 12, 14};
    even = (LongPack)_mm512_permutex2var_epi64(first, (Raw)places, second);
    odd = (LongPack)_mm512_permutex2var_epi64(first, (Raw)(places + 1), second);
}
#else
constexpr u32 TILE_ROWS = 6;

// In assembly, because this build is compiled without the FMA extension. module.cpp checks for it.
FN Real multiply_add(Real a, float b, Real c) {
    asm("vfmadd231ps %2, %1, %0" : "+x"(c) : "x"(a), "x"(_mm256_set1_ps(b)));
    return c;
}
FN DoublePack multiply_add(DoublePack a, double b, DoublePack c) {
    asm("vfmadd231pd %2, %1, %0" : "+x"(c) : "x"(a), "x"(_mm256_set1_pd(b)));
    return c;
}
FN void load_floats(const float* from, DoublePack& to) { to = _mm256_cvtps_pd(_mm_loadu_ps(from)); }
FN void split_halves(Raw first, Raw second, LongPack& even, LongPack& odd) {
    even = (LongPack)_mm256_permute4x64_epi64(_mm256_unpacklo_epi64(first, second), 0xd8);
    odd = (LongPack)_mm256_permute4x64_epi64(_mm256_unpackhi_epi64(first, second), 0xd8);
}
#endif

FN void load_floats(const float* from, Real& to) { to = SIMD(loadu_ps)(from); }

// Transposes N x N values. The rows of each side are `step` packs apart.
template <u32 N, class P>
FN void transpose(const P* from, u32 from_step, P* to, u32 to_step) {
    P rows[N], next[N];
    UNROLL for (u32 i = 0; i < N; i++) rows[i] = from[i * from_step];
    UNROLL for (u32 round = 0; round < (N == 16 ? 4 : N == 8 ? 3 : 2); round++) {
        UNROLL for (u32 i = 0; i < N / 2; i++) {
            split_halves((Raw)rows[2 * i], (Raw)rows[2 * i + 1], next[i], next[i + N / 2]);
        }
        UNROLL for (u32 i = 0; i < N; i++) rows[i] = next[i];
    }
    UNROLL for (u32 i = 0; i < N; i++) to[i * to_step] = rows[i];
}

FN void prefetch(const void* address) { __builtin_prefetch(address, 0, 2); }

#else

constexpr u32 TILE_ROWS = 4;

template <class T>
FN void load_floats(const float* from, T& to) { to = read_constant(from); }

template <u32 N, class P>
void transpose(const P*, u32, P*, u32);  // never needed for one lane

FN void prefetch(const void*) {}

#endif

// The sum and the largest of the threads' values. Every thread of the team must call them together.
#ifdef ON_DEVICE
template <class T>
FN T team_sum(const Team& team, T x) { return (T)team.sum(x); }

FN u64 team_max(const Team&, u64 x) {
    UNROLL for (int step = 16; step; step >>= 1) {
        const u64 other = __shfl_xor_sync(0xffffffffu, x, step);
        x = other > x ? other : x;
    }
    return x;
}
#else
template <class T>
FN T team_sum(const Team&, T x) { return x; }

FN u64 team_max(const Team&, u64 x) { return x; }
#endif
