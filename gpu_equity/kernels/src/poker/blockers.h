// The weight of the combos, among those added so far, that share no card with a hand.
//
// By inclusion and exclusion it is the total, less the weight holding each card of the hand, plus
// that holding each two of them, and so on. Weights are integers, so the sum is exact and the
// order of additions is free. The last term, the very same combo, is left to the caller.
#pragma once
#include "platform/team.h"
#include "poker/tables.h"

template <int K>
struct Blockers {
    static constexpr u32 SUBSETS = (1 << K) - 1;  // numbered by their bits, all but the whole

    u64* sums;  // by subset of the deck, smaller subsets first
    u64 total;  // the term of the empty subset

    static FN constexpr u32 subsets_smaller_than(int size) {
        u32 before = 0, count = 52;
        for (int k = 1; k < size; k++) before += count, count = count * (52 - k) / (k + 1);
        return before;
    }

    FN void clear(const Team& team) {
        team.sync();
        for (u32 i = team.rank; i < subsets_smaller_than(K); i += Team::SIZE) sums[i] = 0;
        total = 0;
        team.sync();
    }

    // The caller adds the weight to `total`, once for the whole team.
    FN void add(const Tables& tables, u64 combo, u64 weight) const {
        each_subset(tables, combo, [&](u32 index, int) { Team::add(sums[index], weight); });
    }

    FN u64 unblocked(const Tables& tables, u64 hand) const {
        u64 weight = total;
        each_subset(tables, hand, [&](u32 index, int size) {
            weight += size % 2 ? -sums[index] : sums[index];
        });
        return weight;
    }

    // The last term, given the weight of the hand's twin.
    static FN u64 twin_term(u64 weight) { return K % 2 ? -weight : weight; }

  private:
    template <class Visit>
    static FN void each_subset(const Tables& tables, u64 combo, Visit visit) {
        u32 cards[K];
        UNROLL for (int i = 0; i < K; i++, combo &= combo - 1) {
            u32 bit = lowest_bit(combo);
            cards[i] = bit - 3 * (bit >> 4);
        }
        extend<0, 1>(tables, cards, 0, visit);
    }

    // Visits the subsets that add card NEXT or a later one, as their SIZE-th, to a smaller one.
    template <int NEXT, int SIZE, class Visit>
    static FN void extend(const Tables& tables, const u32 (&cards)[K], u32 index, Visit visit) {
        if constexpr (NEXT < K && SIZE < K) {
            constexpr u32 before = subsets_smaller_than(SIZE);
            u32 larger = index + (SIZE == 1 ? cards[NEXT] : tables.choose[SIZE][cards[NEXT]]);
            visit(before + larger, SIZE);
            extend<NEXT + 1, SIZE + 1>(tables, cards, larger, visit);
            extend<NEXT + 1, SIZE>(tables, cards, index, visit);
        }
    }
};
