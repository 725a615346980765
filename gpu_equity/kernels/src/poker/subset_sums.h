// The weight of the tails, among those added so far, that share no card with a given tail.
//
// A tail is up to four cards of a combo. By inclusion and exclusion the answer is the total, less
// the weight that holds each card of the tail, plus that which holds each two of them, and so on.
// Weights are integers, so the sum is exact. The term of four cards is left to the caller.
#pragma once
#include "platform/team.h"
#include "poker/cards.h"

// Seven bits for each card's number, from 0 to 51 and lowest first, and then how many there are.
struct Tail {
    static constexpr u32 MOST = 4;

    static FN Vec pack(Cards cards) {
        const Vec counts = count_bits_by_half(cards.lo) + count_bits_by_half(cards.hi);
        Vec packed = (counts + (counts >> 16)) << 28;
        UNROLL for (u32 i = 0; i < MOST; i++) {
            const Vec bit = cards.pop();
            packed |= (bit - 3 * (bit >> 4)) << 7 * i;
        }
        return packed;
    }

    static FN u32 size(u32 tail) { return tail >> 28; }
    static FN u32 card(u32 tail, u32 place) { return tail >> 7 * place & 127; }
};

struct SubsetSums {
    static constexpr u32 PAIRS = 52, TRIPLES = PAIRS + 1326, ENTRIES = TRIPLES + 22100;

    const Tables& tables;
    u64* sums;  // single cards, then pairs, then triples, each in colexicographic order
    u64 total;  // the term of the empty subset

    // For tails of at most `size` cards, all numbered below `cards`.
    FN void clear(u32 cards, u32 size, const Team& team) {
        const u32 pairs = size < 2 ? 0 : tables.choose[2][cards], triples = size < 3 ? 0 : tables.choose[3][cards];
        team.sync();
        for (u32 i = team.rank; i < cards; i += Team::SIZE) sums[i] = 0;
        for (u64 i = team.rank; i < pairs; i += Team::SIZE) sums[PAIRS + i] = 0;
        for (u64 i = team.rank; i < triples; i += Team::SIZE) sums[TRIPLES + i] = 0;
        total = 0;
        team.sync();
    }

    // The caller adds the weight to `total`, once for the whole team.
    FN void add(u32 tail, u64 weight) const {
        each_subset(tail, [&](u64& sum, bool) { Team::add(sum, weight); });
    }

    FN u64 unblocked(u32 tail) const {
        u64 weight = total;
        each_subset(tail, [&](u64 sum, bool odd) { weight += odd ? -sum : sum; });
        return weight;
    }

  private:
    template <class Visit>
    FN void each_subset(u32 tail, Visit visit) const {
        const u32 size = Tail::size(tail);
        if (size < 1) return;
        const u64 a = Tail::card(tail, 0), b = Tail::card(tail, 1), c = Tail::card(tail, 2), d = Tail::card(tail, 3);
        u64 *const pairs = sums + PAIRS, *const triples = sums + TRIPLES;
        visit(sums[a], true);
        if (size < 2) return;
        const u64 b2 = tables.choose[2][b];
        visit(sums[b], true), visit(pairs[b2 + a], false);
        if (size < 3) return;
        const u64 c2 = tables.choose[2][c];
        visit(sums[c], true), visit(pairs[c2 + a], false), visit(pairs[c2 + b], false);
        visit(triples[tables.choose[3][c] + b2 + a], true);
        if (size < 4) return;
        u64 *const d2 = pairs + tables.choose[2][d], *const d3 = triples + tables.choose[3][d];
        visit(sums[d], true), visit(d2[a], false), visit(d2[b], false), visit(d2[c], false);
        visit(d3[b2 + a], true), visit(d3[c2 + a], true), visit(d3[c2 + b], true);
    }
};
