// Rounds each of N rows of weights to whole multiples of its own unit, a power of two.
//
// Card removal subtracts large sums from each other. In integers that is exact, so a hand that
// blocks the whole range meets exactly 0, and the order of the additions does not matter.
#pragma once
#include "platform/packs.h"
#include "specs/showdown_values.h"

// The floats that are as wide as an unsigned type of whole numbers.
template <class Sum>
struct Format;

template <>
struct Format<u32> {
    typedef float Float;
    typedef int Signed;
    static constexpr int FRACTION = 23, BIAS = 127;
};

template <>
struct Format<u64> {
    typedef double Float;
    typedef long long Signed;
    static constexpr int FRACTION = 52, BIAS = 1023;
};

template <class Sum, u32 N>
struct RowUnits {
    typedef typename Format<Sum>::Float Wide;
    typedef typename Format<Sum>::Signed Signed;
    typedef Pack<Sum, N> Sums;
    typedef Pack<Signed, N> Signeds;
    typedef Pack<Wide, N> Floats;
    static constexpr int FRACTION = Format<Sum>::FRACTION, BIAS = Format<Sum>::BIAS;
    static constexpr Sum INFINITE = (Sum)(2 * BIAS + 1) << FRACTION;

    Floats first, second;  // their product is the unit, which as one number could be out of range
    Floats up, further_up;
    Signeds half_unit;     // as bits

    // Sets a row's unit so that its weights add up to less than 2^bits, and returns its status.
    // As bits, a negative weight or -0 is above infinity, and either makes the row `suspect`.
    template <class Float>
    FN u32 choose(u32 lane, Wide total, bool suspect, const Float* row, u32 count, u32 bits) {
        constexpr int TOO_HIGH = BIAS + (sizeof(Float) == 4 ? 128 : 1024);
        u32 bad = suspect ? 0 : count;
        KEEP_LOOP while (bad < count && row[bad] >= 0 && as_bits((Wide)row[bad]) != INFINITE) bad++;
        // The margin covers the rounding of the total, and of each weight.
        const int exponent = (int)((as_bits(total) + ((Sum)1 << (FRACTION - 8))) >> FRACTION);
        const u32 status = bad < count ? BAD_WEIGHT + bad : exponent >= TOO_HIGH ? TOO_LARGE : ROW_OK;
        const int unit = status == ROW_OK && total > 0 ? exponent + 1 - BIAS - (int)bits : 0;
        ((Wide*)&first)[lane] = power_of_two(unit / 2), ((Wide*)&second)[lane] = power_of_two(unit - unit / 2);
        ((Wide*)&up)[lane] = power_of_two(-(unit / 2)), ((Wide*)&further_up)[lane] = power_of_two(unit / 2 - unit);
        const Sum half = unit + BIAS > 1 ? (Sum)(unit + BIAS - 1) << FRACTION : 0;
        ((Signed*)&half_unit)[lane] = status == ROW_OK ? half : ~(Sum)0 >> 1;
        return status;
    }

    // Weights that would round to 0 are dropped first, because subnormal ones multiply slowly.
    FN Sums whole(Sums bits) const {
        const Floats kept = reinterpreted<Floats>(bits & where((Signeds)bits > half_unit));
        return (Sums)converted<Signeds>(kept * up * further_up + (Wide)0.5);
    }

    // The whole numbers are below 2^31 or 2^63, and signed ones are quicker to convert.
    static FN Floats real(Sums whole) { return converted<Floats>((Signeds)whole); }

    // All bits where a comparison holds, and none elsewhere.
    template <class Holds>
    static FN Sums where(Holds holds) {
        if constexpr (N == 1) return 0 - (Sum)holds;
        else return (Sums)holds;
    }

  private:
    static FN Wide power_of_two(int n) { return reinterpreted<Wide>((Sum)(n + BIAS) << FRACTION); }
};
