// Checks a row of weights, and rounds it to whole multiples of a power of two.
//
// Card removal subtracts large sums from each other. In integers that is exact, so a hand that
// blocks the whole range meets exactly 0, and the order of the additions does not matter. The
// rounding works on the bits of the floats, which keeps subnormal weights as fast as any other.
#pragma once
#include "platform/packs.h"
#include "specs/showdown_values.h"

template <class Float>
struct Format;

template <>
struct Format<float> {
    typedef u32 Bits;
    static constexpr int FRACTION = 23, BIAS = 127;
    static FN float power_of_two(int n) { return as_real((u32)(n + BIAS) << FRACTION); }
};

template <>
struct Format<double> {
    typedef u64 Bits;
    static constexpr int FRACTION = 52, BIAS = 1023;
    static FN double power_of_two(int n) { return as_double((u64)(n + BIAS) << FRACTION); }
};

// `Sum` is the unsigned type of the whole numbers. `open` is 1 for the hands that the board leaves.
template <class Float, class Sum>
struct FixedRow {
    typedef typename Format<Float>::Bits Bits;
    static constexpr int FRACTION = Format<Float>::FRACTION, BIAS = Format<Float>::BIAS, SUM_BITS = 8 * sizeof(Sum);

    const Bits* source;
    u32 status;
    u32 weighted;  // how many open hands have weight
    Sum top;       // the exponent field of a float that is worth 2^(SUM_BITS - 1) units

    // Chooses the unit, so that the weights add up to less than 2^bits.
    OUTLINED void measure(const Float* row, const u32* open, u32 count, u32 bits, const Team& team) {
        constexpr Bits INFINITE = (Bits)(2 * BIAS + 1) << FRACTION;
        constexpr int COARSE_BITS = 20;
        source = (const Bits*)row;
        Bits largest = 0, largest_open = 0;
        for (u64 i = team.rank; i < count; i += Team::SIZE) {
            const Bits x = bits_of(source[i]), kept = x & (0 - (Bits)open[i]);
            largest = x > largest ? x : largest;
            largest_open = kept > largest_open ? kept : largest_open;
        }
        status = ROW_OK, weighted = 0, top = 1;
        if (team_max(team, largest) >= INFINITE) {
            for (status = BAD_WEIGHT; bits_of(source[status - BAD_WEIGHT]) < INFINITE;) status++;
            return;
        }
        const int exponent = (int)(team_max(team, largest_open) >> FRACTION), highest = exponent ? exponent : 1;
        const int coarse = highest + SUM_BITS - COARSE_BITS;
        Sum total = 0, some = 0;
        for (u64 i = team.rank; i < count; i += Team::SIZE) {
            const Bits x = bits_of(source[i]) & (0 - (Bits)open[i]);
            total += rounded(x, coarse), some += x != 0;
        }
        weighted = (u32)team.sum(some);
        const u64 bound = team.sum(total) + count;
        const int length = 1 + (bound >> 32 ? 32 + highest_bit((u32)(bound >> 32)) : highest_bit((u32)bound));
        const int fine = coarse + length - (int)bits;
        top = fine > highest ? fine : highest + 1;
        if (highest + length - COARSE_BITS > 2 * BIAS) status = TOO_LARGE;
    }

    // Writes hands `first` to `first + count` from `to` on. With `least` 1, no weight becomes 0.
    OUTLINED void round(const u32* open, u32 first, u32 count, Sum least, Sum* __restrict__ to, const Team& team) const {
        const Bits* from = source + first;
        const Bits usable = status < BAD_WEIGHT ? ~(Bits)0 : 0;
        const Sum unit = top;
        open += first;
        for (u64 i = team.rank; i < count; i += Team::SIZE) {
            const Bits x = bits_of(from[i]) & (0 - (Bits)open[i]) & usable;
            const Sum whole = rounded(x, unit);
            to[i] = whole | (least & (Sum)(whole == 0) & (Sum)(x != 0));
        }
    }

    // The unit is the product of these two. As one number it could be out of range.
    FN Float factor(int which) const {
        const int exponent = (int)top - BIAS - (SUM_BITS - 1);
        return Format<Float>::power_of_two(which ? exponent / 2 : exponent - exponent / 2);
    }

  private:
    // A negative weight compares above infinity, except for -0.
    static FN Bits bits_of(Bits x) { return x << 1 ? x : 0; }

    static FN Sum rounded(Bits x, Sum unit) {
        const Sum field = x >> FRACTION, exponent = field ? field : 1, shift = unit - 1 - exponent;
        const Sum digits = (Sum)(x - ((Bits)(exponent - 1) << FRACTION)) << (SUM_BITS - 1 - FRACTION);
        return ((digits >> (shift & (SUM_BITS - 1)) & (0 - (Sum)(shift < SUM_BITS))) + 1) >> 1;
    }
};
