// WinHoldem's tallies over the unseen cards. backends/numpy/symbols.py is the NumPy reference.
#pragma once
#include "platform/team.h"
#include "poker/holdings.h"
#include "specs/symbols.h"

// Final hands by category, and the best of them.
struct Endings {
    Vec at_least[CATEGORIES], best, at_best;

    FN void operator()(Vec key, Vec count, u32) {
        UNROLL for (u32 c = 0; c < CATEGORIES; c++) {
            at_least[c] += when(key >= c << KEY_BITS, count);
        }
        key = when(count != 0, key);
        at_best = when(key <= best, at_best) + when(key >= best, count);
        best = larger(best, key);
    }
};

// A lane works on one row, or on every `parts`-th of its draws: the ways to finish its board.
// Lane l of unit u is item u * LANES + l, of row item / parts. The unit's output is
// [the task's width][LANES], with the columns that kernels/specs/symbols.py names.
struct Symbols {
    FIELDS_OF_Symbols

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const LookupTables& tables = *header.tables;
        KEEP_LOOP for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
            const Vec item = (u32)unit * LANES + at + lane_numbers();
            const Vec row = smaller(item >> (u32)parts_log2, splat((u32)rows - 1));
            const Vec part = item & ((1u << parts_log2) - 1);
            const Cards hole = Cards::at(holes, row), common = Cards::at(boards, row);
            u32* out = header.out + (unit - header.first) * width * LANES + at;
            if (!any(item >> (u32)parts_log2 == row)) continue;
            if (task == OUTS) count_outs(tables, hole, common, out);
            else if (task == HOLDINGS) count_holdings(tables, hole, common, out);
            else if (task == RUN || task == RON) count_endings(tables, hole, common, part, out);
            else count_showdowns(tables, hole, common, part, out);
        }
    }

  private:
    FN void put(u32* out, u32 column, Vec value) const {
        if (column < width) store(out + column * LANES, value);
    }

    static FN Cards card(u32 n) { return Cards::same(1ull << (16 * (n & 3) + n / 4)); }

    static FN Vec key_of(const LookupTables& tables, const Board& board, Cards holding) {
        return Hand<2>(tables, holding).high(tables, board);
    }

    // In Hold'em it does not matter which cards are the board's. So one board card and the new
    // card act as the holding, and the boards stay the same for every new card. On the river the
    // player's cards would not fit a board, and leaving them out gives no outs, as it should.
    FN void count_outs(const LookupTables& tables, Cards hole, Cards common, u32* out) const {
        const bool river = count_bits(boards[0]) == 5;
        const Cards lent = lowest_card(common), rest = common ^ lent;
        const Board alone(tables, rest), seen(tables, river ? rest : rest | hole);
        const Vec now = key_of(tables, Board(tables, common), hole);
        Vec outs = splat(0), better = outs;
        KEEP_LOOP for (u32 number = 0; number < 52; number++) {
            const Mask unseen = card(number).shared_with(hole | common) == 0;
            const Hand<2> hand(tables, pick(unseen, lent | card(number), hole));
            const Vec theirs = hand.high(tables, alone), mine = hand.high(tables, seen);
            outs += when(unseen, one_if(mine >> KEY_BITS > larger(now, theirs) >> KEY_BITS));
            better += when(unseen, one_if(theirs > now));
        }
        put(out, 0, outs);
        put(out, 1, better);
    }

    static FN Comparison against_all(const LookupTables& tables, Cards hole, Cards common) {
        const Board board(tables, common);
        return Comparison(tables, board, (hole | common).others(), key_of(tables, board, hole));
    }

    FN void count_holdings(const LookupTables& tables, Cards hole, Cards common, u32* out) const {
        const Comparison rivals = against_all(tables, hole, common);
        put(out, 0, rivals.above);
        put(out, 1, rivals.equal);
    }

    // Draw number `index`, where it fits the seen cards. Other lanes get no cards, and no count.
    struct Draw {
        Vec fits;  // 1 or 0
        Cards cards, later;
    };

    FN Draw draw(Vec index, Cards seen) const {
        const Vec at = 2 * smaller(index, splat((u32)draw_count - 1));
        const Cards cards = Cards::at(draws, at), none = Cards::same(0);
        const Mask fits = (index < (u32)draw_count) & (cards.shared_with(seen) == 0);
        return {one_if(fits), pick(fits, cards, none), pick(fits, Cards::at(draws, at + 1), none)};
    }

    // An opponent's hand is the same however its unseen cards are split between board and holding.
    // So we rate only the split in which the holding comes last, and count it for them all.
    FN void count_endings(const LookupTables& tables, Cards hole, Cards common, Vec part,
                          u32* out) const {
        Endings endings{};
        KEEP_LOOP for (u32 first = 0; first < (u32)draw_count; first += 1u << parts_log2) {
            const Draw next = draw(first + part, hole | common);
            const Board board(tables, common | next.cards);
            const Cards pool = without(next.later, hole | common);
            if (task == RUN) endings(key_of(tables, board, hole), next.fits, 0);
            else endings = visit_holdings(tables, board, pool, endings);
        }
        const u32 drawn = count_bits(draws[0]);
        const u32 splits = task == RON ? (drawn + 2) * (drawn + 1) / 2 : 1;
        const Vec best = gather(tables.pokerval, endings.best);
        Vec higher = when(best == ROYAL_FLUSH, endings.at_best);
        put(out, ROYALS, higher * splits);
        UNROLL for (int c = CATEGORIES - 1; c >= 0; c--) {
            put(out, c, (endings.at_least[c] - higher) * splits);
            higher = endings.at_least[c];
        }
        put(out, BEST_POKERVAL, best);
        put(out, AT_BEST, endings.at_best * splits);
    }

    FN void count_showdowns(const LookupTables& tables, Cards hole, Cards common, Vec part,
                            u32* out) const {
        Vec count = splat(0), ties = count;
        KEEP_LOOP for (u32 first = 0; first < (u32)draw_count; first += 1u << parts_log2) {
            const Draw next = draw(first + part, hole | common);
            if (!any(next.fits != 0)) continue;
            if (task == RON_NUTS) {
                count += next.fits * unbeaten(tables, hole, common | next.cards);
            } else {
                const Comparison rivals = against_all(tables, hole, common | next.cards);
                count += next.fits * (task == RUN_NUTS ? one_if(rivals.above == 0) : rivals.above);
                ties += next.fits * rivals.equal;
            }
        }
        put(out, 0, count);
        put(out, 1, ties);
    }

    // How many holdings without the player's cards are beaten by no holding of other cards.
    //
    // A holding that shares no card with the strongest must equal it. One that holds a card of the
    // strongest faces the strongest without that card, unless its other card blocks that one too.
    static FN Vec unbeaten(const LookupTables& tables, Cards hole, Cards common) {
        const Board board(tables, common);
        const Cards pool = common.others();
        const Strongest top(tables, board, pool);
        Cards partners = pool ^ hole;
        Vec count = Comparison(tables, board, without(partners, top.cards), top.key).equal;
        KEEP_LOOP for (u32 i = 0; i < 2; i++) {
            const Cards held = one_of(top.cards, i);
            const Strongest next(tables, board, pool ^ held);
            partners = without(partners, held);
            Vec found = splat(0);
            KEEP_LOOP for (u32 number = 0; number < 52; number++) {
                const Mask fits = card(number).shared_with(without(partners, next.cards)) != 0;
                const Vec key = key_of(tables, board, pick(fits, held | card(number), hole));
                found += when(fits, one_if(key >= next.key));
            }
            KEEP_LOOP for (u32 j = 0; j < 2; j++) {
                const Cards other = one_of(next.cards, j);
                const Vec key = key_of(tables, board, held | other);
                const Vec rival = Strongest(tables, board, pool ^ held ^ other).key;
                found += when(other.shared_with(partners) != 0, one_if(key >= rival));
            }
            count += when(held.shared_with(hole) == 0, found);
        }
        return count;
    }

    static FN Cards one_of(Cards pair, u32 which) {
        return which ? pair ^ lowest_card(pair) : lowest_card(pair);
    }
};

#define KERNELS(X) X(Symbols, 2)
