// Sets of cards. Bit 16 * suit + rank stands for a card, so a suit's ranks are one field.
#pragma once
#include "poker/header.h"

constexpr u32 SUIT_RANKS = 0x1fff;

struct Cards {
    Vec lo, hi;  // clubs and diamonds; hearts and spades

    static FN Cards same(u64 mask) { return {splat((u32)mask), splat((u32)(mask >> 32))}; }

    static FN Cards at(const u64* masks, Vec index) {
        Cards cards;
        gather_halves(masks, index, cards.lo, cards.hi);
        return cards;
    }

    // Masks `first` and up, with the last of `count` repeated to fill the lanes.
    static FN Cards from(const u64* masks, u32 first, u32 count) {
        if (first + WIDTH > count) return at(masks, smaller(first + lane_numbers(), splat(count - 1)));
        Cards cards;
        load_halves(masks + first, cards.lo, cards.hi);
        return cards;
    }

    FN Cards operator|(Cards other) const { return {lo | other.lo, hi | other.hi}; }
    FN Cards operator^(Cards other) const { return {lo ^ other.lo, hi ^ other.hi}; }
    FN Vec shared_with(Cards other) const { return (lo & other.lo) | (hi & other.hi); }
    FN Cards others() const { return {~lo & 0x1fff1fffu, ~hi & 0x1fff1fffu}; }

    FN Cards without_lowest() const { return {lo & (lo - 1), pick(lo != 0, hi, hi & (hi - 1))}; }

    FN Vec ranks() const { return (lo | hi | (lo | hi) >> 16) & SUIT_RANKS; }

    // The ranks that can make a low: bit 0 for the ace, up to bit 7 for the eight.
    FN Vec low_ranks() const { return (ranks() << 1 | ranks() >> 12) & 0xff; }

    // The numbers of the lowest and the highest bit, if there is a card.
    FN Vec lowest() const {
        Vec word = pick(lo != 0, lo, hi);
        return bit_position(word & -word) + when(lo == 0, splat(32));
    }
    FN Vec highest() const { return bit_position(pick(hi != 0, hi, lo)) + when(hi != 0, splat(32)); }

    // Removes one card and returns the number of its bit, or NO_RANK if none is left.
    FN Vec pop() {
        Mask in_lo = lo != 0;
        Vec word = pick(in_lo, lo, hi), bit = word & -word;
        hi ^= pick(in_lo, splat(0), bit);
        lo &= lo - 1;
        return pick(word != 0, bit_position(bit) + pick(in_lo, splat(0), splat(32)), splat(NO_RANK));
    }

    FN Vec pop_rank() { return pop() & 15; }
};

FN Cards pick(Mask m, Cards yes, Cards no) {
    return {pick(m, yes.lo, no.lo), pick(m, yes.hi, no.hi)};
}

// The cards still to be dealt, numbered from 0. Finding the n-th takes a fixed time, where
// drawing until a card is free would make every lane wait for the slowest.
struct Deck {
    Cards cards;
    Vec before_diamonds, before_hearts, before_spades;

    explicit FN Deck(Cards used) : cards(used.others()) {
        Vec counts = count_bits_by_half(cards.lo);
        before_diamonds = counts & 0xffff;
        before_hearts = before_diamonds + (counts >> 16);
        before_spades = before_hearts + (count_bits_by_half(cards.hi) & 0xffff);
    }

    // Adds card n to `to` and returns its rank.
    FN Vec take(const LookupTables& tables, Vec n, Cards& to) const {
        Mask in_hi = n >= before_hearts;
        Vec second_suit = pick(in_hi, before_spades, before_diamonds);
        Mask in_second = n >= second_suit;
        Vec shift = when(in_second, splat(16));
        Vec ranks = pick(in_hi, cards.hi, cards.lo) >> shift & SUIT_RANKS;
        Vec place = n - pick(in_second, second_suit, when(in_hi, before_hearts));
        Vec rank = nth_rank(tables, ranks, place);
        Vec bit = splat(1) << (rank + shift);
        to.lo |= pick(in_hi, splat(0), bit);
        to.hi |= when(in_hi, bit);
        return rank;
    }

  private:
    // A GPU counts bits in one instruction, and serves scattered reads slowly.
    static FN Vec nth_rank(const LookupTables& tables, Vec ranks, Vec n) {
#ifdef ON_DEVICE
        u32 rank = 0;
        UNROLL for (u32 step = 8; step; step >>= 1) {
            rank += __popc(ranks & ((1u << (rank + step)) - 1)) <= n ? step : 0;
        }
        return rank;
#else
        return gather(tables.nth_rank, (ranks << 4) + n);
#endif
    }
};
