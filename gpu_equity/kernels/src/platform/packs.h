// Vectors of any element type, for kernels that put a row of a batch in each lane.
//
// A `Pack<T, N>` holds N values, where N is 1 or ACROSS<T>. Portable code and a GPU only have N = 1.
#pragma once
#include "platform/team.h"

// OUTLINED is for a long loop with many callers: a copy in each would make the host's build several
// times slower. AS_VECTORS keeps a short loop from being unrolled before it can be vectorised.
#ifdef __CUDACC__
#define OUTLINED FN
#define AS_VECTORS
#define COPY_BYTES memcpy
#else
#define AS_VECTORS _Pragma("GCC unroll 1")
#define OUTLINED __attribute__((noinline))
#define COPY_BYTES __builtin_memcpy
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

template <class To, class From>
FN To reinterpreted(From from) {
    To to;
    COPY_BYTES(&to, &from, sizeof to);
    return to;
}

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

template <class P, u32 N>
FN void transpose(P (&rows)[N]) {
    P next[N];
    UNROLL for (u32 round = 0; round < (N == 16 ? 4 : N == 8 ? 3 : 2); round++) {
        UNROLL for (u32 i = 0; i < N / 2; i++) {
            split_halves((Raw)rows[2 * i], (Raw)rows[2 * i + 1], next[i], next[i + N / 2]);
        }
        UNROLL for (u32 i = 0; i < N; i++) rows[i] = next[i];
    }
}

template <class To, class From>
FN To converted(From from) {
    if constexpr (sizeof(From) <= 8) return (To)from;
    else return __builtin_convertvector(from, To);
}

FN void prefetch(const void* address) { __builtin_prefetch(address); }

#else

constexpr u32 TILE_ROWS = 4;

template <class T>
FN void load_floats(const float* from, T& to) { to = read_constant(from); }

template <class P, u32 N>
void transpose(P (&rows)[N]);  // never needed for one lane

template <class To, class From>
FN To converted(From from) { return (To)from; }

FN void prefetch(const void*) {}

#endif

// Sums over a team, whose threads must all call them together. `sum_in_order` takes a float for
// each of a thread's logical lanes, and adds them in the same order on every machine.
#ifdef ON_DEVICE
template <class T>
FN T team_sum(const Team& team, T x) { return (T)team.sum(x); }

template <class Float>
FN Float sum_in_order(Float (&own)[1]) {
    Float sum = own[0];
    UNROLL for (int step = LANES / 2; step; step >>= 1) {
        sum += reinterpreted<Float>(__shfl_xor_sync(0xffffffffu, as_bits(sum), step));
    }
    return sum;
}
#else
template <class T>
FN T team_sum(const Team&, T x) { return x; }

template <class Float>
FN Float sum_in_order(Float (&own)[LANES]) {
    UNROLL for (u32 round = 1; round <= 5; round++) {
        UNROLL for (u32 lane = 0; lane < LANES >> round; lane++) own[lane] += own[lane + (LANES >> round)];
    }
    return own[0];
}
#endif
