// The weight of the tails, among those added so far, that share no card with a given tail.
//
// A tail is up to five cards of a combo. By inclusion and exclusion the answer is the total, less
// the weight that holds each card of the tail, plus that which holds each two of them, and so on.
// Weights are integers, so the sum is exact.
#pragma once
#include "platform/team.h"
#include "poker/cards.h"
#include "specs/omaha_sweep.h"

// Six bits for each card's number, from 0 to 51 and lowest first. Unused places hold NONE.
template <int K>
struct Tail {
    static constexpr u32 MOST = K < MOST_TAIL ? K : MOST_TAIL, NONE = 63;

    static FN Vec pack(Cards cards) {
        Vec packed = splat(0);
        UNROLL for (u32 i = 0; i < MOST; i++) {
            const Vec bit = cards.pop();
            packed |= pick(bit == NO_RANK, splat(NONE), bit - 3 * (bit >> 4)) << 6 * i;
        }
        return packed;
    }

    static FN u32 card(u32 tail, u32 place) { return tail >> 6 * place & 63; }
};

template <int K>
struct SubsetSums {
    const LookupTables& tables;
    u64* sums;
    u32 longest;    // the most cards in a tail
    u64 total = 0;  // the term of the empty subset

    // For tails whose cards are all numbered below `cards`.
    FN void clear(u32 cards, const Team& team) {
        team.sync();
        zero(sums, cards, team);
        if (longest >= 2) zero(sums + PAIRS_AT, tables.choose[2][cards], team);
        if (longest >= 3) zero(sums + TRIPLES_AT, tables.choose[3][cards], team);
        if (has_quads()) zero(sums + QUADS_AT, tables.choose[4][cards], team);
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

    // A longest tail of four or five cards has no sum of its own, which would take a large table.
    // The caller adds that term: `last_term` of the weight of the identical tail.
    FN bool lacks_term(u32 tail) const { return Tail<K>::card(tail, has_quads() ? 4 : 3) != Tail<K>::NONE; }
    FN u64 last_term(u64 weight) const { return has_quads() ? -weight : weight; }

  private:
    FN bool has_quads() const { return K > 4 && longest == 5; }

    static FN void zero(u64* from, u64 count, const Team& team) {
        for (u64 i = team.rank; i < count; i += Team::SIZE) from[i] = 0;
    }

    template <class Visit>
    FN void each_subset(u32 tail, Visit visit) const {
        constexpr u32 NONE = Tail<K>::NONE;
        u64 *const pairs = sums + PAIRS_AT, *const triples = sums + TRIPLES_AT, *const quads = sums + QUADS_AT;
        const u64 a = Tail<K>::card(tail, 0);
        if (a == NONE) return;
        visit(sums[a], true);

        const u64 b = Tail<K>::card(tail, 1);
        if (b == NONE) return;
        const u64 b2 = tables.choose[2][b], ab = b2 + a;
        visit(sums[b], true), visit(pairs[ab], false);

        const u64 c = Tail<K>::card(tail, 2);
        if (c == NONE) return;
        const u64 c2 = tables.choose[2][c], ac = c2 + a, bc = c2 + b, abc = tables.choose[3][c] + ab;
        visit(sums[c], true), visit(pairs[ac], false), visit(pairs[bc], false), visit(triples[abc], true);

        const u64 d = Tail<K>::card(tail, 3);
        if (d == NONE) return;
        const u64 d2 = tables.choose[2][d], d3 = tables.choose[3][d];
        visit(sums[d], true), visit(pairs[d2 + a], false), visit(pairs[d2 + b], false), visit(pairs[d2 + c], false);
        visit(triples[d3 + ab], true), visit(triples[d3 + ac], true), visit(triples[d3 + bc], true);
        if (!has_quads()) return;
        visit(quads[tables.choose[4][d] + abc], false);

        const u64 e = Tail<K>::card(tail, 4);
        if (e == NONE) return;
        u64 *const e2 = pairs + tables.choose[2][e], *const e3 = triples + tables.choose[3][e];
        u64* const e4 = quads + tables.choose[4][e];
        visit(sums[e], true), visit(e2[a], false), visit(e2[b], false), visit(e2[c], false), visit(e2[d], false);
        visit(e3[ab], true), visit(e3[ac], true), visit(e3[bc], true);
        visit(e3[d2 + a], true), visit(e3[d2 + b], true), visit(e3[d2 + c], true);
        visit(e4[abc], false), visit(e4[d3 + ab], false), visit(e4[d3 + ac], false), visit(e4[d3 + bc], false);
    }
};
