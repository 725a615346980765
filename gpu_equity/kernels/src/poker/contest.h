// One hand against sampled opponents: drawing them from a cluster, and the showdown.
#pragma once
#include "platform/team.h"
#include "poker/cards.h"
#include "specs/sampled_features.h"

struct Clusters {
    FIELDS_OF_Clusters

    // A combo of a cluster, chosen by 64 random bits.
    FN Cards draw(const u64* span, Vec high, Vec low) const {
        const u32 count = (u32)span[COMBO_COUNT];
        Vec index = splat(0);
        if (span[WEIGHTED]) {
            KEEP_LOOP for (u32 step = 1u << highest_bit(count); step; step >>= 1) {
                const Vec next = smaller(index + step, splat(count - 1));
                const Cards before = Cards::at(weight_before + span[FIRST_COMBO], next);
                index = pick((before.hi < high) | ((before.hi == high) & (before.lo <= low)), next, index);
            }
        } else {
            const Vec fraction = high * count;
            index = multiply_high(high, count) + one_if(fraction + multiply_high(low, count) < fraction);
        }
        return Cards::at(combos + span[FIRST_COMBO], index);
    }

    FN bool all_blocked(const u64* span, u64 taken, const Team& team) const {
        KEEP_LOOP for (u64 at = 0; at < span[COMBO_COUNT]; at += Team::SIZE) {
            const u64 i = at + team.rank;
            if (team.sum(i < span[COMBO_COUNT] && !(combos[span[FIRST_COMBO] + i] & taken))) return false;
        }
        return true;
    }
};

// One hand's showdown against opponents who show their hands in turn.
template <int K>
struct Contest {
    Vec mine;
    Vec standing = splat(0x10001);  // high | low << 16: the hands level with this one, or BEATEN and up

    FN void meet(const LookupTables& tables, Vec rival) {
        standing += step(mine & 0xffff, rival & 0xffff);
        if (K > 2 && tables.hilo) standing += step(mine >> 16, rival >> 16) << 16;
    }

    // In units of POT.
    FN Vec share(const LookupTables& tables) const {
        const Vec high = split(tables, standing & 0xffff);
        if (K == 2 || !tables.hilo) return high;
        return pick((mine > 0xffff) | (standing >= BEATEN << 16), (high + split(tables, standing >> 16)) >> 1, high);
    }

  private:
    static constexpr u32 BEATEN = 32;

    static FN Vec step(Vec mine, Vec rival) { return pick(rival > mine, splat(BEATEN), one_if(rival == mine)); }

    static FN Vec split(const LookupTables& tables, Vec level) {
        const Vec ways = when(level < BEATEN, level);
        return K == 2 ? lookup32(tables.split, ways) : lookup16(tables.split, ways);
    }
};
