// Doubles for sums that one thread takes over an array: four at a time with vector instructions,
// and one at a time without. Every build keeps DOUBLE_LANES partial sums and adds them in order,
// so that the bits are the same.
#pragma once
#include "platform/lanes.h"
#include "specs/platform.h"

#if defined(LANES_AVX512) || defined(LANES_AVX2)
constexpr u32 DOUBLE_WIDTH = 4;
typedef double Doubles __attribute__((vector_size(32)));

FN Doubles splat_double(double x) { return Doubles{x, x, x, x}; }
FN Doubles load(const double* from) { return _mm256_loadu_pd(from); }
FN void store(double* to, Doubles x) { _mm256_storeu_pd(to, x); }
FN double add_lanes(double total, Doubles x) { return total + x[0] + x[1] + x[2] + x[3]; }
FN Doubles at_least_zero(Doubles x) { return _mm256_max_pd(x, Doubles{}); }
#else
constexpr u32 DOUBLE_WIDTH = 1;
typedef double Doubles;

FN Doubles splat_double(double x) { return x; }
FN Doubles load(const double* from) { return *from; }
FN void store(double* to, Doubles x) { *to = x; }
FN double add_lanes(double total, Doubles x) { return total + x; }
FN Doubles at_least_zero(Doubles x) { return x > 0 ? x : 0; }
#endif
