// The weight of the two-card combos, among those added so far, that share no card with a hand.
//
// It is the total, less the weight that holds each card of the hand. That subtracts the combo with
// the same two cards twice, which the caller corrects. Weights are integers, so any order of additions works.
#pragma once
#include "platform/team.h"
#include "specs/lookup_tables.h"

struct Blockers {
    u64* sums;  // by card
    u64 total;

    FN void clear(const Team& team) {
        team.sync();
        for (u32 i = team.rank; i < CARDS; i += Team::SIZE) sums[i] = 0;
        total = 0;
        team.sync();
    }

    // The caller adds the weight to `total`, once for the whole team.
    FN void add(u64 combo, u64 weight) const {
        Team::add(of_lowest(combo), weight);
        Team::add(of_lowest(combo & (combo - 1)), weight);
    }

    FN u64 unblocked(u64 hand) const { return total - of_lowest(hand) - of_lowest(hand & (hand - 1)); }

  private:
    FN u64& of_lowest(u64 cards) const {
        const u32 bit = lowest_bit(cards);
        return sums[bit - 3 * (bit >> 4)];
    }
};
