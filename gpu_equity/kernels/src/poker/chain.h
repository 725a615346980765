// A group of LANES Markov chains over the deals of a table's ranges, and how they start.
//
// Each lane starts from an exact deal, found by rejection, or else from a weighted particle. The
// moves preserve the true distribution, so every later deal is unbiased however slowly they mix.
// Deals within a group are correlated, so errors are taken between groups.
#pragma once
#include "poker/particles.h"

struct Chain {
    FIELDS_OF_Chain

    template <int K>
    FN Slots<K> slots(const Team& team) const { return {{team.shared}, (u32)slot_words}; }

    FN u64 key(const Table& table, const u64* row, u64 unit) const {
        return stream_key(seed, table.number(row), first_group + unit % groups);
    }

    // Deals the ranges in every lane. At least the first `wanted` lanes should be independent.
    template <int K>
    FN StartReport start(const LookupTables& tables, const Table& table, const u64* row, u64 key, u32 wanted,
                         const Team& team) const {
        StartScratch& scratch = *(StartScratch*)team.scratch;
        if (particles.hits) {
            return Particles<K>{tables, table, particles, moves, team, slots<K>(team), row, scratch, ~key, {}}.run();
        }
        StartReport report;
        if (!attempts) return report;

        // As in Particles::draw_hits, stopping at one extra success keeps the success rate unbiased.
        const u64 taken = table.taken(row);
        u32 found = 0, tried = 0;
        KEEP_LOOP for (; tried < (u32)attempts; tried += Team::SPAN) {
            Cards used = Cards::same(taken);
            u32 hits = team.ballot(table.attempt(key, tried + team.rank + lane_numbers(), used, [](u32, Cards) {}) == 0);
            team.each_bit(hits, [&](u32 lane, u32 before) {
                if (found + before < wanted) scratch.order[found + before] = tried + lane;
            });
            if (found + count_bits(hits) > wanted) {
                for (; found < wanted; found++) hits &= hits - 1;
                tried += lowest_bit(hits);
                break;
            }
            found += count_bits(hits);
        }
        team.sync();
        report.fraction = (double)found / tried;
        report.draws = tried;
        KEEP_LOOP for (u32 at = team.rank; at < LANES && found; at += Team::SPAN) {
            const Slots<K> mine = slots<K>(team).from_lane(at);
            const Vec lane = at + lane_numbers();
            Cards used = Cards::same(taken);
            table.attempt(key, lookup32(scratch.order, when(lane < found, lane)), used,
                          [&](u32 slot, Cards combo) { mine.slot(slot).set_cards(combo); });
        }
        team.sync();
        return report;
    }
};
