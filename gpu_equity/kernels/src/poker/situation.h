// A row of raw cards, read and checked, and the arrays that its features go to.
#pragma once
#include "platform/team.h"
#include "poker/cards.h"
#include "specs/situations.h"

struct Situations {
    FIELDS_OF_Situations
};

template <int K>
struct Situation {
    u64 hole = 0, board = 0, deck;
    bool faulty = false;  // a hole card is missing, or the hand or the board repeats a card or has no such card

    FN Situation(const LookupTables& tables, const Situations& all, u64 row)
        : deck((SUIT_RANKS >> tables.lowest_rank << tables.lowest_rank) * 0x0001000100010001ull) {
        UNROLL for (u32 i = 0; i < K; i++) add(all.holes[row * K + i], hole);
        KEEP_LOOP for (u32 i = 0; i < all.board_size; i++) {
            const u32 card = all.boards[row * all.board_size + i];
            if (card != 255) add(card, board);
        }
    }

    FN bool blocked() const { return (hole & board) != 0; }
    FN u64 unseen() const { return deck & ~(hole | board); }

  private:
    FN void add(u32 card, u64& to) {
        const u64 bit = (u64)(card < 52) << (16 * (card & 3) + (card >> 2 & 15));
        faulty |= !(bit & deck & ~to);
        to |= bit;
    }
};

struct Figures {
    FIELDS_OF_Figures

    FN bool need_runouts() const { return ehs || ehs2 || ppot || npot || bins; }

    FN void set(double* array, u64 index, double value) const {
        if (!array) return;
        if (single) ((float*)array)[index] = (float)value;
        else array[index] = value;
    }

    // Sets a whole row, from a function of a figure's number: the scalars, the bins, the clusters.
    template <class Figure>
    FN void set_row(u64 row, const Team& team, Figure figure) const {
        if (team.rank == 0) {
            set(strength, row, figure(0)), set(ehs, row, figure(1)), set(ehs2, row, figure(2));
            set(ppot, row, figure(3)), set(npot, row, figure(4));
        }
        for (u32 i = team.rank; i < bins; i += Team::SIZE) set(histogram, row * bins + i, figure(5 + i));
        for (u32 i = team.rank; i < clusters; i += Team::SIZE) set(ochs, row * clusters + i, figure(5 + bins + i));
    }

    FN void clear_row(u64 row, const Team& team) const {
        set_row(row, team, [](u64) { return 0.0; });
    }
};
