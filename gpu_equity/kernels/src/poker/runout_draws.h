// The runouts of one two-card hand on a flop, a turn or a river, by classes, and their tally.
//
// Runouts play alike against random hands if they have the same ranks, and the same of those in the
// suit that the final board holds three of. A flop's 1,081 fall into about 300 classes. Unlike in
// runout_classes.h, all lanes take the same class, which leaves them free for the opponents.
#pragma once
#include "poker/situation.h"

// The cards that may come as one card of a runout. The rank NO_RANK stands for no card.
struct Draw {
    u32 rank, ways, suited;
};

FN Draw no_draw() { return {NO_RANK, 1, 0}; }
FN u32 in_suit(u64 cards, u32 suit) { return cards >> 16 * suit & SUIT_RANKS; }
FN Vec halves(u32 mine, Vec theirs) { return one_if(theirs < mine) + one_if(theirs <= mine); }

// The runouts of two draws, given how many cards each has to choose from.
template <class Count>
FN Count ways(Draw first, Draw second, Count ones, Count twos) {
    const bool same_cards = first.rank == second.rank && first.suited == second.suited && first.rank != NO_RANK;
    return same_cards ? ones * (ones - 1) >> 1 : ones * twos;
}

// What a hand wins on one runout from all the opponents' deals, and gains since the row's board.
struct Won {
    u32 shares, gain;
};

struct RunoutDraws {
    const LookupTables& tables;
    const u64 hole, board, unseen;
    u32 board_ranks = ~0u / 15 * NO_RANK;  // a nibble each
    u32 hole_place;                        // in a row of the lookup table

    FN RunoutDraws(const LookupTables& tables, const Situation<2>& row)
        : tables(tables), hole(row.hole), board(row.board), unseen(row.unseen()) {
        for (u64 rest = board; rest; rest &= rest - 1) board_ranks = board_ranks << 4 | (lowest_bit(rest) & 15);
        const u32 a = lowest_bit(hole) & 15, b = lowest_bit(hole & (hole - 1)) & 15;
        hole_place = a > b ? a * (a + 1) / 2 + b : b * (b + 1) / 2 + a;
    }

    FN u32 needs() const { return 5 - count_bits(board); }

    // The suit that the row's board holds three of, or any if there is none.
    FN u32 flush_suit() const {
        u32 found = 0;
        UNROLL for (u32 suit = 1; suit < 4; suit++) found = count_bits(in_suit(board, suit)) >= 3 ? suit : found;
        return found;
    }

    // The lookup table's row for the board with these draws.
    FN const u16* keys(Draw first, Draw second) const {
        u32 r[5], offset = 0;
        UNROLL for (u32 i = 0; i < 5; i++) r[i] = board_ranks >> 4 * i & 15;
        if (second.rank != NO_RANK) r[3] = second.rank;
        if (first.rank != NO_RANK) r[4] = first.rank;
        UNROLL for (u32 i = 0; i < 5; i++) {
            u32 place = 0;
            UNROLL for (u32 j = 0; j < 5; j++) place += j < i ? r[j] <= r[i] : r[j] < r[i];
            offset += tables.row_step[place][r[i]];
        }
        return tables.rows + offset;
    }

    // For each set of ranks, calls `player.deal_ranks(first, second)`. Then it tallies
    // `player.play(suit, first, second)` for each class that allows a flush, and
    // `player.play_without_flushes()` for the rest.
    template <class Player, class Tally>
    FN void play_all(Player& player, Tally& tally) const {
        const u32 needs = this->needs();
        KEEP_LOOP for (u32 low = needs ? tables.lowest_rank : NO_RANK; low < NO_RANK + !needs; low++) {
            KEEP_LOOP for (u32 high = needs == 2 ? low : NO_RANK; high < NO_RANK + (needs < 2); high++) {
                const Draw first = of_rank(low), second = of_rank(high);
                u32 rest = ways(first, second, first.ways, second.ways);
                if (!rest) continue;
                player.deal_ranks(first, second);
                KEEP_LOOP for (u32 suit = 0; suit < 4; suit++) {
                    const u32 held = count_bits(in_suit(board, suit)), free = in_suit(unseen, suit);
                    if (held + needs < 3) continue;
                    KEEP_LOOP for (u32 suited = 0; suited < (low == high ? 2 : 4); suited++) {
                        if (held + count_bits(suited) < 3) continue;
                        const Draw one = narrowed(first, suited & 1, free), two = narrowed(second, suited >> 1, free);
                        const u32 count = ways(one, two, one.ways, two.ways);
                        if (count) tally.add(count, player.play(suit, one, two));
                        rest -= count;
                    }
                }
                if (rest) tally.add(rest, player.play_without_flushes());
            }
        }
    }

  private:
    FN Draw of_rank(u32 rank) const {
        return rank == NO_RANK ? no_draw() : Draw{rank, count_bits(unseen >> rank & 0x0001000100010001ull), 0};
    }

    // The cards of a draw that are in a suit with these unseen ranks, or those that are not.
    static FN Draw narrowed(Draw draw, u32 suited, u32 free) {
        const u32 there = free >> draw.rank & 1;
        return {draw.rank, suited ? there : draw.ways - there, suited};
    }
};

// Integer sums over all runouts. They become figures by the same steps as in
// engine/rows/swept_features.py, so that a row has the same bits either way.
struct RunoutTally {
    const Team& team;
    u32* const histogram;  // in shared memory
    const u32 bins;
    const u32 whole;  // the shares of winning every deal of a runout
    u64 won = 0, squares = 0, gained = 0;

    FN RunoutTally(const Team& team, u32* histogram, u32 bins, u32 whole)
        : team(team), histogram(histogram), bins(bins), whole(whole) {
        for (u32 bin = team.rank; bin < bins; bin += Team::SIZE) histogram[bin] = 0;
        team.sync();
    }

    FN void add(u64 runouts, Won each) {
        won += runouts * each.shares, squares += runouts * each.shares * each.shares, gained += runouts * each.gain;
        if (bins && team.rank == 0) histogram[(u64)bins * each.shares / whole - (each.shares == whole)] += (u32)runouts;
    }

    // Sets all but the clusters' figures.
    FN void set(const Figures& figures, u64 row, double strength, double runouts) const {
        team.sync();
        if (team.rank == 0) {
            const double all = runouts * whole, ehs = won / all, gain = gained / all, loss = gain - (ehs - strength);
            figures.set(figures.strength, row, strength);
            figures.set(figures.ehs, row, ehs);
            figures.set(figures.ehs2, row, squares * (runouts / (all * all)));
            figures.set(figures.ppot, row, strength < 1 ? gain / (1 - strength) : 0);
            figures.set(figures.npot, row, strength > 0 && loss > 0 ? loss / strength : 0);
        }
        for (u32 bin = team.rank; bin < bins; bin += Team::SIZE) {
            figures.set(figures.histogram, row * bins + bin, histogram[bin] ? histogram[bin] / runouts : 0);
        }
    }
};
