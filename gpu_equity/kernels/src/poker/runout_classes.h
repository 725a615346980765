// The runouts of one deal, by classes instead of one by one.
//
// Boards with the same ranks play alike unless they hold three of a suit, and then only the ranks
// in that suit matter. So before the flop at most 150,000 showdowns, each with a count, stand for
// up to 2.6 million boards, and on the flop some 300 for 990. Lanes take the multisets of ranks.
//
// A deal's totals are a sum of five terms: its totals if flushes did not count, and the change that
// flushes in each suit make. A caller may ask for some terms only, because other deals share them.
#pragma once
#include "poker/rating.h"
#include "specs/rank_classes.h"

constexpr u32 ALL_TERMS = 2 * WITHOUT_FLUSHES - 1;

template <int K>
struct RunoutClasses {
    u64 used;
    u32 terms;
    u64 common = 0;       // the board's known cards
    u32 most_suited = 0;  // a byte per suit: the most that any seat holds, in unary

    FN void note_hand(u64 cards) {
        UNROLL for (u32 suit = 0; suit < 4; suit++) {
            most_suited |= ((1 << count_bits(cards >> 16 * suit & SUIT_RANKS)) - 1) << 8 * suit;
        }
    }

    // Plays a Vec of RankClasses::classes. It calls `player.rate(board)` for the ratings without
    // flushes, and then `player.play<FLUSHES>(board, count)` for each kind of board.
    template <class Player>
    FN void play(const LookupTables& tables, const u32* entry, u32 class_count, u32 needs, u32 known_ranks,
                 const Player player) const {
        const u64 free = ~used;
        const Vec ranks = load(entry + class_count), copies = load(entry + 2 * class_count);
        Vec left[5] = {}, all_of[5] = {}, all_but_one[5] = {}, boards = splat(1);
        Vec present = Cards::same(common).ranks();
        u32 groups = 0;
        UNROLL for (u32 g = 0; g < 5; g++) {
            if (g >= needs) break;
            Vec rank = ranks >> 4 * g & 15, count = copies >> 4 * g & 15;
            Vec halves = (splat((u32)free) >> rank & 0x10001) + (splat((u32)(free >> 32)) >> rank & 0x10001);
            left[g] = (halves + (halves >> 16)) & 7;
            all_of[g] = choose_row(count);
            all_but_one[g] = choose_row(count - 1);
            boards *= choose(all_of[g], left[g]);
            present |= one_if(count != 0) << rank;
            groups += any(count != 0);
        }
        if (!any(boards != 0)) return;
        if (!(terms & WITHOUT_FLUSHES)) boards = splat(0);  // this count then goes negative

        Board board;
        Vec five[5];
        UNROLL for (u32 i = 0; i < 5; i++) five[i] = (load(entry) | known_ranks) >> 4 * i & 15;
        board.row = row_of(tables, five);
        board.low_row = Cards{present, present}.low_ranks() << 8;
        board.suit_shift = board.suit_ranks = board.suited = splat(0);
        player.rate(board);

        board.suit_ranks = splat(SUIT_RANKS);
        KEEP_LOOP for (u32 suit = 0; suit < 4; suit++) {
            if (!(terms >> suit & 1)) continue;
            // Boards with too few of the suit for anyone's flush stay among the plain ones.
            u32 held = count_bits(most_suited >> 8 * suit & 0xff);
            u32 known = common >> 16 * suit & SUIT_RANKS;
            int fewest = (K == 2 ? 5 - held : held >= 2 ? 3 : 6) - count_bits(known);
            if (fewest > (int)groups) continue;
            Vec with[5] = {}, without[5] = {};
            UNROLL for (u32 g = 0; g < 5; g++) {
                if (g >= groups) break;
                Vec has = splat((u32)(free >> 16 * suit)) >> (ranks >> 4 * g & 15) & 1;
                with[g] = choose(all_but_one[g], left[g] - has) & -has;
                without[g] = choose(all_of[g], left[g] - has);
            }
            board.suit_shift = splat(16 * suit);
            KEEP_LOOP for (u32 subset = 0; subset < 1u << groups; subset++) {
                if ((int)count_bits(subset) < fewest) continue;
                Vec count = splat(1);
                board.suited = splat(known);
                UNROLL for (u32 g = 0; g < 5; g++) {
                    if (g >= groups) break;
                    u32 in = subset >> g & 1;
                    count *= in ? with[g] : without[g];
                    board.suited |= splat(in) << (ranks >> 4 * g & 15);
                }
                if (!any(count != 0)) continue;
                boards -= count;
                player.template play<true>(board, count);
            }
        }
        if (any(boards != 0)) player.template play<false>(board, boards);
    }

  private:
    // C(n, k) for n up to 4, with k as a row of nibbles.
    static FN Vec choose(Vec k_row, Vec n) { return k_row >> 4 * n & 15; }
    static FN Vec choose_row(Vec k) {
        Vec row = splat(0);
        const u32 rows[5] = {0x11111, 0x43210, 0x63100, 0x41000, 0x10000};
        UNROLL for (u32 i = 0; i < 5; i++) row = pick(k == i, splat(rows[i]), row);
        return row;
    }
};
