// A signed 128-bit sum of products.
#pragma once
#include "platform/lanes.h"
#include "specs/platform.h"

struct Wide {
    u64 low = 0, high = 0;

    // Both factors are signed.
    FN void add_product(u64 a, u64 b) {
#ifdef __CUDACC__
        low += a * b;
        high += __mul64hi(a, b) + (low < a * b);
#else
        const unsigned __int128 sum = ((unsigned __int128)high << 64 | low) + (__int128)(long long)a * (long long)b;
        low = (u64)sum;
        high = (u64)(sum >> 64);
#endif
    }

    // The number in base 2^DIGIT_BITS, so that many can be added in 64-bit words with no carries.
    // The last digit is signed.
    FN u64 digit(u32 place) const {
        const u32 shift = place * DIGIT_BITS;
        if (place == DIGITS - 1) return (long long)high >> (shift - 64);
        const u64 bits = shift >= 64 ? high >> (shift - 64) : low >> shift | high << 1 << (63 - shift);
        return bits & ((1u << DIGIT_BITS) - 1);
    }
};
