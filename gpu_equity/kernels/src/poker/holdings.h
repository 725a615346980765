// Every Hold'em holding that a pool of cards allows on a board, a kind at a time.
//
// Once the board is known, only a card's rank matters, and whether it is of the suit that the
// board holds three of. So some 1,000 holdings fall into 338 kinds, or 91 with no such suit.
#pragma once
#include "poker/rating.h"

// A kind of card is five bits: its rank, and one for the board's suit. A holding has two kinds.
constexpr u32 LOW_SUITED = 16, HIGH_SUITED = 16 << 5;

FN Cards without(Cards cards, Cards gone) { return {cards.lo & ~gone.lo, cards.hi & ~gone.hi}; }

FN Cards lowest_card(Cards cards) {
    return {cards.lo & -cards.lo, when(cards.lo == 0, cards.hi & -cards.hi)};
}

FN Vec count_of_rank(Cards cards, u32 rank) {
    Vec halves = (cards.lo >> rank & 0x10001) + (cards.hi >> rank & 0x10001);
    return (halves + (halves >> 16)) & 7;
}

// Calls visit(key, how many holdings, their two kinds in ten bits). The number may be 0.
template <class Visitor>
FN Visitor visit_holdings(const LookupTables& tables, const Board& board, Cards pool, Visitor visit) {
    const Vec suited = board.in_flush_suit(pool), flush = gather(tables.flush, board.suited);
    const bool suits_matter = any(board.suited != 0);
    KEEP_LOOP for (u32 low = 0; low < 13; low++) {
        const Vec low_in = suited >> low & 1, low_out = count_of_rank(pool, low) - low_in;
        if (!any((low_in | low_out) != 0)) continue;
        const Vec with_low = board.suited | 1u << low, low_flush = gather(tables.flush, with_low);
        KEEP_LOOP for (u32 high = low; high < 13; high++) {
            const Vec high_in = suited >> high & 1, high_out = count_of_rank(pool, high) - high_in;
            const Vec plain = gather(tables.rows, board.row + (high * (high + 1) / 2 + low));
            const u32 kinds = high << 5 | low;
            const Vec neither = high > low ? low_out * high_out : low_out * (low_out - 1) >> 1;
            visit(larger(plain, flush), neither, kinds);
            if (!suits_matter) continue;
            visit(larger(plain, low_flush), high_out & -low_in, kinds | LOW_SUITED);
            if (high == low) continue;
            const Vec high_flush = gather(tables.flush, board.suited | 1u << high);
            const Vec both_flush = gather(tables.flush, with_low | 1u << high);
            visit(larger(plain, high_flush), low_out & -high_in, kinds | HIGH_SUITED);
            visit(larger(plain, both_flush), low_in & high_in, kinds | HIGH_SUITED | LOW_SUITED);
        }
    }
    return visit;
}

// Counts the holdings that beat a key, and those that equal it.
struct Comparison {
    Vec key, above, equal;

    FN Comparison(const LookupTables& tables, const Board& board, Cards pool, Vec rival)
        : key(rival), above(splat(0)), equal(splat(0)) {
        *this = visit_holdings(tables, board, pool, *this);
    }

    FN void operator()(Vec theirs, Vec count, u32) {
        above += when(theirs > key, count);
        equal += when(theirs == key, count);
    }
};

// One of the best holdings in a pool.
struct Strongest {
    Vec key;
    Cards cards;

    FN Strongest(const LookupTables& tables, const Board& board, Cards pool) {
        const Vec best = visit_holdings(tables, board, pool, Search{splat(0)}).best;
        const Cards first = of_kind(board, pool, best);
        key = best >> 10;
        cards = first | of_kind(board, pool ^ first, best >> 5);
    }

  private:
    struct Search {
        Vec best;
        FN void operator()(Vec key, Vec count, u32 kinds) {
            best = larger(best, when(count != 0, key << 10 | kinds));
        }
    };

    static FN Cards of_kind(const Board& board, Cards pool, Vec kind) {
        const Vec suit = board.suit_ranks << (board.suit_shift & 16);
        const Vec flip = when((kind & LOW_SUITED) == 0, splat(~0u));
        const Vec rank = splat(0x10001) << (kind & 15);
        return lowest_card({pool.lo & rank & (when(board.suit_shift < 32, suit) ^ flip),
                            pool.hi & rank & (when(board.suit_shift >= 32, suit) ^ flip)});
    }
};
