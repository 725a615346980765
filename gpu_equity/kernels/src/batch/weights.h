// A seat's own weights in one row: checking them, and drawing a combo by them.
//
// Combo i is entry i / LANES of lane i % LANES. The table has each entry's start within its lane,
// and then each lane's start. Weights become integers that add up to about 2^30, and those of
// combos that known cards block become 0.
#pragma once
#include "batch/row.h"

template <int K>
struct RowWeights {
    const Row<K>& row;
    const u32 seat;
    const Opponent& opponent;
    const u32 count;

    FN RowWeights(const Row<K>& row, u32 seat)
        : row(row), seat(seat), opponent(row.opponent(seat)), count((u32)opponent.range.count) {}

    // Returns the seat's status, and records the exponent of its largest unblocked weight.
    FN Status check() const {
        const Team& team = row.team;
        const u32 infinity = opponent.floats ? 0x7f800000 : 0x7ff00000;
        Vec top = splat(0), bad = top, positive = top;
        KEEP_LOOP for (u32 at = team.rank; at < count; at += Team::SPAN) {
            const Cards bits = bits_from(at);
            const Vec size = (bits.hi & 0x7fffffff) | one_if(bits.lo != 0);
            bad |= one_if(size >= infinity) | when(size != 0, bits.hi >> 31);
            positive |= size;
            top = larger(top, when(unblocked(at), size));
        }
        if (team.ballot(bad != 0)) return BAD_WEIGHT;
        if (!team.ballot(positive != 0)) return NO_WEIGHT;
        store(row.shared.spare + team.rank, top);
        team.sync();
        u32 largest = 0;
        for (u32 lane = 0; lane < Team::SPAN; lane++) largest = larger_of(largest, row.shared.spare[lane]);
        const u32 exponent = opponent.floats ? (largest >> 23) + 1023 - 127 : largest >> 20;
        if (team.rank == 0) row.shared.heaviest[seat] = exponent;
        team.sync();
        return !largest ? BLOCKED : exponent < 128 || exponent > 2040 ? TOO_HARD : SOLVED;
    }

    // One weight, scaled so that the largest is about 1.
    FN double weight(u32 combo) const {
        const u64 at = row.index * count + combo;
        const double scale = as_double((u64)(2046 - row.shared.heaviest[seat]) << 52);
        return (opponent.floats ? opponent.floats[at] : opponent.doubles[at]) * scale;
    }

    FN void build_table() const {
        const Team& team = row.team;
        const u32 room = round_up(count, LANES);
        u32 *table = row.scratch.tables + opponent.table, *spare = row.shared.spare;
        KEEP_LOOP for (u32 lane = team.rank; lane < LANES; lane += Team::SPAN) {
            Real sum = splat_real(0);
            KEEP_LOOP for (u32 at = lane; at < room; at += LANES) {
                const Real weight = as_real(when(unblocked(at) & (at + lane_numbers() < count), scaled(at)));
                store(table + at, as_bits(weight));
                sum += weight;
            }
            store(spare + lane, as_bits(sum));
        }
        team.sync();
        float total = 0;
        for (u32 lane = 0; lane < LANES; lane++) total += as_real(spare[lane]);
        team.sync();

        const Real scale = splat_real(0x1p30f / total);
        KEEP_LOOP for (u32 lane = team.rank; lane < LANES; lane += Team::SPAN) {
            Vec start = splat(0);
            KEEP_LOOP for (u32 at = lane; at < room; at += LANES) {
                const Vec whole = rounded(as_real(load(table + at)) * scale);
                store(table + at, start);
                start += whole;
            }
            store(spare + lane, start);
        }
        team.sync();
        u32 sum = 0;
        for (u32 lane = team.rank; lane < LANES; lane += Team::SIZE) table[room + lane] = team.running_sum(spare[lane], sum);
        if (team.rank == 0) row.shared.totals[seat] = sum;
        team.sync();
    }

    FN Cards draw(Vec random) const {
        const u32 room = round_up(count, LANES);
        const u32* table = row.scratch.tables + opponent.table;
        Vec point = multiply_high(random, row.shared.totals[seat]), combo = splat(0);
        UNROLL for (u32 step = LANES / 2; step; step >>= 1) {
            combo = pick(lookup32(table + room, combo + step) <= point, combo + step, combo);
        }
        point -= lookup32(table + room, combo);
        KEEP_LOOP for (u32 span = room / LANES; span > 1; span -= span / 2) {
            const Vec later = combo + span / 2 * LANES;
            combo = pick(gather_written(table, later) <= point, later, combo);
        }
        return Cards::at(opponent.range.combos, combo);
    }

  private:
    static FN u32 larger_of(u32 a, u32 b) { return a > b ? a : b; }

    FN Mask unblocked(u32 at) const {
        return Cards::from(opponent.range.combos, at, count).shared_with(Cards::same(row.taken)) == 0;
    }

    // The bits of weights `at` and up, with the last repeated. A float has only `hi`.
    FN Cards bits_from(u32 at) const {
        if (opponent.doubles) return Cards::from((const u64*)opponent.doubles + row.index * count, at, count);
        const u32* bits = (const u32*)opponent.floats + row.index * count;
        return {splat(0), at + WIDTH <= count ? load(bits + at) : gather(bits, smaller(at + lane_numbers(), splat(count - 1)))};
    }

    // The bits of those weights as floats, scaled so that the largest is at most 2.
    FN Vec scaled(u32 at) const {
        const Cards bits = bits_from(at);
        const u32 top = row.shared.heaviest[seat];
        if (opponent.floats) {  // in two steps, because the factor may be too large for a float
            const u32 exponents = 2 * 127 + 1023 - top;
            const Real half = splat_real(as_real(exponents / 2 << 23)), rest = splat_real(as_real((exponents + 1) / 2 << 23));
            return as_bits(as_real(bits.hi) * half * rest) & 0x7fffffff;
        }
        const Vec size = bits.hi & 0x7fffffff;
        return when((size >> 20) + 64 > top, (size - ((top - 127) << 20)) << 3 | bits.lo >> 29);
    }

    // The nearest integer to a float from 0 up to 2^31.
    static FN Vec rounded(Real x) {
        const Vec shift = 157 - (as_bits(x) >> 23);
        return (when(shift < 32, (as_bits(x) << 8 | 1u << 31) >> (shift & 31)) + 1) >> 1;
    }
};
