// Vector types and operations for each machine that the kernels are compiled for.
//
// A `Vec` holds one 32-bit value for each of WIDTH lanes: 16 with AVX-512, 8 with AVX2, and 1 in
// portable code and in a CUDA thread. A `Real` holds as many floats. Kernels treat every lane alike
// and add floats in a fixed order, so that each width gives the same bits.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

#ifdef __CUDACC__
#define FN __device__ __forceinline__
#define LAMBDA
#define UNROLL _Pragma("unroll")
#define KEEP_LOOP _Pragma("unroll 1")
#define UNROLL_BY_4 _Pragma("unroll 4")
#else
#ifdef __SANITIZE_ADDRESS__  // forced inlining makes that build much slower to compile
#define FN inline
#define LAMBDA
#else
#define FN inline __attribute__((always_inline))
#define LAMBDA __attribute__((always_inline))  // after the parameters of a hot lambda
#endif
#define UNROLL _Pragma("GCC unroll 64")
#define KEEP_LOOP
#define UNROLL_BY_4 _Pragma("GCC unroll 4")
#endif

#ifdef ON_DEVICE
FN u32 count_bits(u64 x) { return __popcll(x); }
FN u32 lowest_bit(u64 x) { return __ffsll(x) - 1; }
FN u32 highest_bit(u32 x) { return 31 - __clz(x); }
#else
FN u32 count_bits(u64 x) { return __builtin_popcountll(x); }
FN u32 lowest_bit(u64 x) { return __builtin_ctzll(x); }
FN u32 highest_bit(u32 x) { return 31 - __builtin_clz(x); }
#endif

// A promise that an address is not in a GPU's shared memory. Without it, the compiler reads the
// value again after every write to shared memory.
template <class T>
FN T* in_global(T* address) {
#ifdef __CUDACC__
    __builtin_assume(__isGlobal(address));
#endif
    return address;
}

#ifdef __CUDACC__
FN float as_real(u32 bits) { return __uint_as_float(bits); }
FN u32 as_bits(float x) { return __float_as_uint(x); }
FN u64 as_bits(double x) { return __double_as_longlong(x); }
FN double as_double(u64 bits) { return __longlong_as_double(bits); }
FN double square_root(double x) { return sqrt(x); }
#else
template <class To, class From>
FN To same_bits(From from) {
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}
FN float as_real(u32 bits) { return same_bits<float>(bits); }
FN u32 as_bits(float x) { return same_bits<u32>(x); }
FN u64 as_bits(double x) { return same_bits<u64>(x); }
FN double as_double(u64 bits) { return same_bits<double>(bits); }
FN double square_root(double x) { return __builtin_sqrt(x); }
#endif

#if defined(LANES_AVX512) || defined(LANES_AVX2)

#ifdef LANES_AVX512
constexpr u32 WIDTH = 16;
typedef __m512i Raw;
#define SIMD(name) _mm512_##name
#else
constexpr u32 WIDTH = 8;
typedef __m256i Raw;
#define SIMD(name) _mm256_##name
#endif

typedef u32 Vec __attribute__((vector_size(4 * WIDTH)));
typedef int Mask __attribute__((vector_size(4 * WIDTH)));
typedef float Real __attribute__((vector_size(4 * WIDTH)));

FN Vec splat(u32 x) { return Vec{} + x; }

FN Vec load(const u32* from) {
    Vec v;
    __builtin_memcpy(&v, from, sizeof v);
    return v;
}

FN void store(u32* to, Vec v) { __builtin_memcpy(to, &v, sizeof v); }

#ifdef LANES_AVX512
FN Vec lane_numbers() { return Vec{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}; }
FN u32 lane_bits(Mask m) { return _mm512_movepi32_mask((Raw)m); }
FN Vec lookup16(const u32* table, Vec i) {
    return (Vec)_mm512_permutexvar_epi32((Raw)i, (Raw)load(table));
}
FN Vec lookup32(const u32* table, Vec i) {
    return (Vec)_mm512_permutex2var_epi32((Raw)load(table), (Raw)i, (Raw)load(table + 16));
}
FN Vec lookup64(const u32* table, Vec i) { return i < 32 ? lookup32(table, i) : lookup32(table + 32, i); }
FN u32 sum_of_lanes(Vec x) { return _mm512_reduce_add_epi32((Raw)x); }
FN void split_halves(Raw first, Raw second, Vec& low, Vec& high) {
    low = (Vec)_mm512_permutex2var_epi32(first, (Raw)(2 * lane_numbers()), second);
    high = (Vec)_mm512_permutex2var_epi32(first, (Raw)(2 * lane_numbers() + 1), second);
}
FN void gather_halves(const u64* table, Vec i, Vec& low, Vec& high) {
    __m256i first = _mm512_castsi512_si256((Raw)i), second = _mm512_extracti64x4_epi64((Raw)i, 1);
    split_halves(_mm512_mask_i32gather_epi64(Raw{}, 0xff, first, table, 8),
                 _mm512_mask_i32gather_epi64(Raw{}, 0xff, second, table, 8), low, high);
}
template <int SCALE>
FN Vec gather_words(const void* table, Vec i) {
    return (Vec)_mm512_mask_i32gather_epi32(Raw{}, 0xffff, (Raw)i, table, SCALE);
}
FN Vec blend_odd(Raw even, Raw odd) { return (Vec)_mm512_mask_blend_epi32(0xaaaa, even, odd); }
#else
FN Vec lane_numbers() { return Vec{0, 1, 2, 3, 4, 5, 6, 7}; }
FN u32 lane_bits(Mask m) { return _mm256_movemask_ps((__m256)m); }
FN Vec lookup16(const u32* table, Vec i) {
    Raw low = _mm256_permutevar8x32_epi32((Raw)load(table), (Raw)i);
    Raw high = _mm256_permutevar8x32_epi32((Raw)load(table + 8), (Raw)i);
    return (Vec)_mm256_blendv_ps((__m256)low, (__m256)high, (__m256)(i << 28));
}
template <int SCALE>
FN Vec gather_words(const void* table, Vec i) {
    return (Vec)_mm256_i32gather_epi32((const int*)table, (Raw)i, SCALE);
}
FN Vec lookup32(const u32* table, Vec i) { return gather_words<4>(table, i); }
FN Vec lookup64(const u32* table, Vec i) { return gather_words<4>(table, i); }
FN u32 sum_of_lanes(Vec x) { return ((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7])); }
FN void split_halves(Raw first, Raw second, Vec& low, Vec& high) {
    low = (Vec)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps((__m256)first, (__m256)second, 0x88), 0xd8);
    high = (Vec)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps((__m256)first, (__m256)second, 0xdd), 0xd8);
}
FN void gather_halves(const u64* table, Vec i, Vec& low, Vec& high) {
    const long long* from = (const long long*)table;
    split_halves(_mm256_i32gather_epi64(from, _mm256_castsi256_si128((Raw)i), 8),
                 _mm256_i32gather_epi64(from, _mm256_extracti128_si256((Raw)i, 1), 8), low, high);
}
FN Vec blend_odd(Raw even, Raw odd) { return (Vec)_mm256_blend_epi32(even, odd, 0xaa); }
#endif

// These read four bytes per lane, so narrower tables need padding after their last entry.
FN Vec gather(const u32* table, Vec i) { return gather_words<4>(table, i); }
FN Vec gather_written(const u32* table, Vec i) { return gather(table, i); }
FN Vec gather(const u16* table, Vec i) { return gather_words<2>(table, i) & 0xffff; }
FN Vec gather(const u8* table, Vec i) { return gather_words<1>(table, i) & 0xff; }

FN void load_halves(const u64* from, Vec& low, Vec& high) {
    split_halves((Raw)load((const u32*)from), (Raw)load((const u32*)from + WIDTH), low, high);
}

// The four bytes from byte i on.
FN Vec gather_bytes(const u8* table, Vec i) { return gather_words<1>(table, i); }

FN void prefetch(const u16* table, Vec i) {
    UNROLL for (u32 lane = 0; lane < WIDTH; lane++) __builtin_prefetch(table + i[lane]);
}

// 1 << n, or 0 from n = 32 on.
FN Vec bit_or_none(Vec n) { return (Vec)SIMD(sllv_epi32)((Raw)splat(1), (Raw)n); }

FN Vec multiply_high(Vec a, u32 b) {
    Raw factor = (Raw)splat(b);
    Raw even = SIMD(srli_epi64)(SIMD(mul_epu32)((Raw)a, factor), 32);
    return blend_odd(even, SIMD(mul_epu32)(SIMD(srli_epi64)((Raw)a, 32), factor));
}

// The position of the highest of a few bits below 2^31, read off their exponent as a float.
FN Vec bit_position(Vec bits) { return ((Vec)SIMD(cvtepi32_ps)((Raw)bits) >> 23) - 127; }

FN bool any(Mask m) { return lane_bits(m) != 0; }
FN Vec pick(Mask m, Vec yes, Vec no) { return m ? yes : no; }

FN Real as_real(Vec bits) { return (Real)bits; }
FN Vec as_bits(Real x) { return (Vec)x; }
FN Real to_real(Vec below_2_31) { return (Real)SIMD(cvtepi32_ps)((Raw)below_2_31); }

#else

constexpr u32 WIDTH = 1;
typedef u32 Vec;
typedef bool Mask;
typedef float Real;

FN Vec splat(u32 x) { return x; }
FN Vec load(const u32* from) { return *from; }
FN void store(u32* to, Vec v) { *to = v; }
FN Vec lane_numbers() { return 0; }
FN u32 lane_bits(Mask m) { return m; }

template <class T>
FN T read_constant(const T* from) {
#ifdef ON_DEVICE
    return __ldg(from);
#else
    return *from;
#endif
}

// For any memory, also that which the kernel writes.
FN Vec gather_written(const u32* table, Vec i) { return table[i]; }
FN Vec lookup32(const u32* table, Vec i) { return table[i]; }
FN Vec lookup64(const u32* table, Vec i) { return table[i]; }

// Lookup tables and arguments only: on a GPU these go through the read-only path.
FN Vec lookup16(const u32* table, Vec i) { return read_constant(table + (i & 15)); }
template <class T>
FN Vec gather(const T* table, Vec i) { return read_constant(table + i); }

FN void gather_halves(const u64* table, Vec i, Vec& low, Vec& high) {
    u64 both = read_constant(table + i);
    low = (u32)both;
    high = (u32)(both >> 32);
}

FN void load_halves(const u64* from, Vec& low, Vec& high) { gather_halves(from, 0, low, high); }

FN Vec gather_bytes(const u8* table, Vec i) {
    Vec word = 0;
    UNROLL for (u32 byte = 0; byte < 4; byte++) word |= gather(table, i + byte) << 8 * byte;
    return word;
}

FN void prefetch(const u16*, Vec) {}
FN Vec bit_or_none(Vec n) { return (u32)(n < 32) << (n & 31); }
FN Vec multiply_high(Vec a, u32 b) { return (u32)((u64)a * b >> 32); }
FN Vec bit_position(Vec bits) { return highest_bit(bits | 1); }

FN u32 sum_of_lanes(Vec x) { return x; }
FN Real to_real(Vec below_2_31) { return (float)(int)below_2_31; }

// A test for skipping rarely needed work. That work must be harmless in lanes that don't need it.
FN bool any(Mask m) { return m; }

#ifdef ON_DEVICE
FN Vec pick(Mask m, Vec yes, Vec no) { return m ? yes : no; }
#else
// Uses arithmetic, because the conditions are unpredictable and compilers turn `?:` into branches.
FN Vec pick(Mask m, Vec yes, Vec no) { return no ^ ((yes ^ no) & (0u - m)); }
#endif

#endif

FN Vec when(Mask m, Vec v) { return pick(m, v, splat(0)); }
FN Real pick_real(Mask m, Real yes, Real no) { return as_real(pick(m, as_bits(yes), as_bits(no))); }
FN Real splat_real(float x) { return as_real(splat(as_bits(x))); }
FN Vec one_if(Mask m) { return when(m, splat(1)); }
FN Vec larger(Vec a, Vec b) { return a > b ? a : b; }
FN Vec smaller(Vec a, Vec b) { return a < b ? a : b; }
FN Vec rotate(Vec x, int bits) { return x << bits | x >> (32 - bits); }

// The set bits of each 16-bit half, counted in that half.
FN Vec count_bits_by_half(Vec x) {
#ifdef ON_DEVICE
    return __popc(x & 0xffff) | __popc(x >> 16) << 16;
#else
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    x = (x + (x >> 4)) & 0x0f0f0f0f;
    return (x + (x >> 8)) & 0x001f001f;
#endif
}
