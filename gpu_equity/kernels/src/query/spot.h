// What a query can ask about one hand on one street.
#pragma once
#include "poker/holdings.h"
#include "specs/query.h"

FN Vec bits_in(Vec set) {
    const Vec halves = count_bits_by_half(set);
    return (halves & 0xffff) + (halves >> 16);
}

FN Vec top_bit(Vec set) { return when(set != 0, splat(1) << (bit_position(set) & 31)); }

FN Vec in_suit(Cards cards, u32 suit) { return (suit < 2 ? cards.lo : cards.hi) >> (suit & 1) * 16 & SUIT_RANKS; }

FN Vec paired_ranks(Cards cards) {
    const Vec either = cards.lo | cards.hi, both = cards.lo & cards.hi;
    return (both | both >> 16 | (either & either >> 16)) & SUIT_RANKS;
}

FN Vec strength_of(const LookupTables& tables, Vec key) {
    return key >> KEY_BITS << 20 | (gather(tables.pokerval, key) & 0xfffff);
}

// Calls visit(key, has, low, high, top) for each kind of two-card holding, from the highest ranks
// down, while `visit.wanted()`. `has` is 0 where the pool has none of the kind, and `top` is 1 + the
// rank of its highest card in the board's suit, or 0.
template <int K, class Visitor>
FN void visit_pairs(const LookupTables& tables, const Board& board, Cards pool, Visitor& visit) {
    const Vec suited = board.in_flush_suit(pool);
    const u32 kinds = any(board.suited != 0) ? 4 : 1;
    KEEP_LOOP for (u32 high = 13; high-- && visit.wanted();) {
        const Vec high_in = suited >> high & 1, high_out = count_of_rank(pool, high) - high_in;
        if (!any((high_in | high_out) != 0)) continue;
        KEEP_LOOP for (u32 low = high + 1; low--;) {
            const Vec low_in = suited >> low & 1, low_out = count_of_rank(pool, low) - low_in;
            const Vec plain = gather(tables.rows, board.row + (high * (high + 1) / 2 + low));
            KEEP_LOOP for (u32 kind = 0; kind < kinds - 2 * (kinds > 1 && low == high); kind++) {
                const Vec left = kind & 1 ? high_out : high_out - (low == high);
                const Vec has = when((kind & 1 ? low_in : low_out) != 0, kind & 2 ? high_in : left);
                if (!any(has != 0)) continue;
                Vec key = plain;
                if (kinds > 1 && (K == 2 || kind == 3)) {
                    Hand<K> hand;
                    const Vec ranks = splat((kind & 1) << low | (kind >> 1) << high) << (board.suit_shift & 16);
                    hand.cards = {when(board.suit_shift < 32, ranks), when(board.suit_shift >= 32, ranks)};
                    key = larger(key, hand.template flush<true>(tables, board));
                }
                visit(key, has, low, high, kind & 2 ? high + 1 : kind ? low + 1 : 0);
            }
        }
    }
}

template <int K>
struct Spot {
    const LookupTables& tables;
    Cards hand, board, dead;
    u32 shown;  // the number of board cards

    FN Cards unseen() const { return (hand | board | dead).others(); }

    // Omaha needs two hole cards of the suit, and Hold'em one.
    FN Vec toward_flush(u32 suit) const {
        const Vec held = bits_in(in_suit(hand, suit)), playing = K > 2 ? when(held >= 2, splat(2)) : held;
        return when(playing != 0, playing + bits_in(in_suit(board, suit)));
    }

    FN Vec flop_class() const {
        const Vec held = hand.ranks(), pockets = paired_ranks(hand), flop = board.ranks(), paired = paired_ranks(board);
        const Vec first = top_bit(flop), second = top_bit(flop ^ first), third = flop ^ first ^ second;
        const auto has = [&](Vec rank) LAMBDA { return (held & rank) != 0; };
        const auto pocket_below = [&](Vec rank) LAMBDA { return pockets & (rank - 1); };
        Vec found = one_if(pocket_below(flop & -flop) != 0);
        found = pick(has(third), splat(2), found);
        found = pick((third != 0) & (pocket_below(second) > third), splat(3), found);
        found = pick(has(second), splat(4), found);
        found = pick((second != 0) & (pocket_below(first) > second), splat(5), found);
        found = pick(has(first), splat(6), found);
        found = pick(pockets > first, splat(7), found);
        found = pick(has(second) & has(third), splat(8), found);
        found = pick(has(first) & has(third), splat(9), found);
        found = pick(has(first) & has(second), splat(10), found);
        found = pick(has(paired), splat(11), found);
        return pick((pockets & flop) != 0, splat(12), found);
    }

    // In Hold'em any two cards can stand for the hole cards, so smaller sets are rated alike.
    FN Vec cards_playing(Vec key) const {
        Vec fewest = splat(2);
        KEEP_LOOP for (u32 i = 0; i < shown - 2; i++) {
            const Cards all = i == 0 ? board | lowest_card(hand) : i == 1 ? board | hand.without_lowest() : board;
            const Cards rest = all.without_lowest().without_lowest();
            const Vec theirs = Hand<2>(tables, all ^ rest).high(tables, Board(tables, rest));
            fewest = pick(theirs == key, splat(i < 2), fewest);
        }
        return fewest;
    }

    // Whether the hand passes a test or, with `outs`, after how many next cards it does.
    FN Vec passes(u32 test, bool outs, Vec now, Vec category) const {
        const Hand<K> mine(tables, hand);
        Vec count = splat(0);
        KEEP_LOOP for (u32 card = 0; card < (outs ? CARDS : 1); card++) {
            const Cards next = Cards::same(outs ? 1ull << (16 * (card & 3) + (card >> 2)) : 0);
            const Vec possible = outs ? one_if(next.shared_with(unseen()) != 0) : splat(1);
            if (!any(possible != 0)) continue;
            const Board later(tables, pick(possible != 0, board | next, board));
            const Cards pool = without(unseen(), next);
            if (test == NUT_LOW) {
                const Vec low = mine.low(tables, later);
                count += when((low != 0) & (low >= gather(tables.low, later.low_row | pool.low_ranks())), possible);
                continue;
            }
            const Vec key = mine.template high<true>(tables, later);
            if (test == IMPROVED_TO) {
                count += when((key >> KEY_BITS == category) & (key > now), possible);
                continue;
            }
            Unbeaten unbeaten{key, test == NUT_HIGH ? splat(~0u) : key | ((1 << KEY_BITS) - 1), possible};
            visit_pairs<K>(tables, later, pool, unbeaten);
            count += unbeaten.still;
        }
        return count;
    }

  private:
    struct Unbeaten {
        Vec key, ceiling, still;

        FN bool wanted() const { return any(still != 0); }
        FN void operator()(Vec theirs, Vec has, u32, u32, u32) {
            still = when((has == 0) | (theirs <= key) | (theirs > ceiling), still);
        }
    };
};
