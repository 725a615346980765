// Rating a hand on a board.
//
// Without a flush, the best hand depends on ranks alone. A board's ranks choose a row of the
// lookup table, and a seat reads one entry of it for each pair of its hole cards: 1, 6, 10 or 15 reads
// from the same three cache lines.
#pragma once
#include "poker/cards.h"

FN void order(Vec& a, Vec& b) {
    Vec least = smaller(a, b);
    b = larger(a, b);
    a = least;
}

FN Vec row_of(const LookupTables& tables, Vec (&r)[5]) {
    order(r[0], r[1]), order(r[3], r[4]), order(r[2], r[4]);
    order(r[2], r[3]), order(r[0], r[3]), order(r[0], r[2]);
    order(r[1], r[4]), order(r[1], r[3]), order(r[1], r[2]);
    Vec row = splat(0);
    UNROLL for (int i = 0; i < 5; i++) row += lookup16(tables.row_step[i], r[i]);
    return row;
}

// Clears the lowest bit of each 16-bit half. The guard bits stop a borrow from crossing.
FN Vec drop_lowest(Vec halves) { return halves & ((halves | 0x80008000) - 0x00010001); }

struct Board {
    Vec row;           // its offset in LookupTables::rows
    Vec low_row;       // its offset in LookupTables::low
    Vec suit_shift;    // 16 times the suit that it holds three of
    Vec suit_ranks;    // SUIT_RANKS if there is such a suit, else 0
    Vec suited;        // its ranks in that suit

    Board() = default;

    // `ranks` are those of `cards`, in any order, padded with NO_RANK.
    FN Board(const LookupTables& tables, Cards cards, Vec (&ranks)[5]) { set(tables, cards, ranks); }

    FN Board(const LookupTables& tables, Cards cards) {
        Cards rest = cards;
        Vec ranks[5];
        UNROLL for (int i = 0; i < 5; i++) ranks[i] = rest.pop_rank();
        set(tables, cards, ranks);
    }

    FN Vec in_flush_suit(Cards cards) const {
        return pick(suit_shift >= 32, cards.hi, cards.lo) >> (suit_shift & 16) & suit_ranks;
    }

  private:
    FN void set(const LookupTables& tables, Cards cards, Vec (&ranks)[5]) {
        row = row_of(tables, ranks);
        low_row = cards.low_ranks() << 8;
        Vec third_hi = drop_lowest(drop_lowest(cards.hi));
        Vec third = drop_lowest(drop_lowest(cards.lo)) | third_hi;
        suit_shift = when(third_hi != 0, splat(32)) | when(third > 0xffff, splat(16));
        suit_ranks = when(third != 0, splat(SUIT_RANKS));
        suited = in_flush_suit(cards);
    }
};

// K hole cards, prepared for rating on many boards.
template <int K>
struct Hand {
    static constexpr int PAIRS = K * (K - 1) / 2, PACKED = PAIRS / 4 + 1;

    Cards cards;
    Vec packed[PACKED];  // a byte for each pair's place in a row; the last byte is low_ranks()

    Hand() = default;

    // `ranks` are those of `hole`, in any order.
    FN Hand(const LookupTables& tables, Cards hole, const Vec (&ranks)[K]) : cards(hole), packed{} {
        pack(tables, ranks);
    }

    FN Hand(const LookupTables& tables, Cards hole) : cards(hole), packed{} {
        Vec ranks[K];
        UNROLL for (int i = 0; i < K; i++) ranks[i] = hole.pop_rank();
        pack(tables, ranks);
    }

    FN Vec without_flush(const LookupTables& tables, const Board& board) const {
        Vec best = splat(0);
        UNROLL for (int pair = 0; pair < PAIRS; pair++) {
            Vec place = packed[pair / 4] >> pair % 4 * 8 & 0xff;
            best = larger(best, gather(tables.rows, board.row + place));
        }
        return best;
    }

    // The key of its flush, or 0. Unless EXACT, an Omaha flush only has its category right and
    // its order among hands that share no card: they all play the same three board cards, so
    // the highest hole card decides.
    template <bool EXACT>
    FN Vec flush(const LookupTables& tables, const Board& board) const {
        Vec mine = board.in_flush_suit(cards);
        if (K == 2) return gather(tables.flush, mine | board.suited);

        Mask made = (mine & (mine - 1)) != 0;
        Vec key = tables.flush_key | mine >> 1;
        if (EXACT) key = gather(tables.flush, highest<2, K>(mine) | highest<3, 5>(board.suited));
        key = when(made, key);

        Vec both = with_low_ace(tables, mine | board.suited), run = both & both >> 1;
        if (any(when(made, run & run >> 2 & both >> 4) != 0)) {
            KEEP_LOOP for (u32 start = tables.lowest_rank; start < 10; start++) {
                Vec held = with_low_ace(tables, mine) >> start & 31, second = held & (held - 1);
                Mask two = (second != 0) & ((second & (second - 1)) == 0);
                u32 straight_flush = 8 << KEY_BITS | (start - tables.lowest_rank);
                key = pick(two & ((both >> start & 31) == 31), splat(straight_flush), key);
            }
        }
        return key;
    }

    template <bool EXACT = false>
    FN Vec high(const LookupTables& tables, const Board& board) const {
        return larger(without_flush(tables, board), flush<EXACT>(tables, board));
    }

    // 0 for none, else larger for better. Only for hi-lo games.
    FN Vec low(const LookupTables& tables, const Board& board) const {
        return gather(tables.low, board.low_row | packed[PACKED - 1] >> 24);
    }

    // Both halves in one word: high | low << 16.
    template <bool EXACT = false>
    FN Vec rate(const LookupTables& tables, const Board& board) const {
        Vec key = high<EXACT>(tables, board);
        return K > 2 && tables.hilo ? key | low(tables, board) << 16 : key;
    }

  private:
    FN void pack(const LookupTables& tables, const Vec (&ranks)[K]) {
        Vec steps[K];
        UNROLL for (int i = 0; i < K; i++) steps[i] = lookup16(tables.pair_step, ranks[i]);
        int pair = 0;
        UNROLL for (int i = 1; i < K; i++) {
            UNROLL for (int j = 0; j < i; j++, pair++) {
                packed[pair / 4] |= larger(steps[i] + ranks[j], steps[j] + ranks[i]) << pair % 4 * 8;
            }
        }
        if (K > 2) packed[PACKED - 1] |= cards.low_ranks() << 24;
    }

    static FN Vec with_low_ace(const LookupTables& tables, Vec ranks) {
        return ranks << 1 | ranks >> 12 << tables.lowest_rank;
    }

    // The KEEP highest of at most MOST ranks.
    template <int KEEP, int MOST>
    static FN Vec highest(Vec ranks) {
        Vec ahead = ranks;
        UNROLL for (int i = 0; i < KEEP; i++) ahead &= ahead - 1;
        UNROLL for (int i = KEEP; i < MOST; i++) {
            ranks = pick(ahead != 0, ranks & (ranks - 1), ranks);
            ahead &= ahead - 1;
        }
        return ranks;
    }
};
