// The villain's weight in buckets by strength, for two-card hands. It needs no sort.
//
// On one board a hand's strength follows from its kind: its two ranks, and which of them are in
// the board's flush suit. So the at most 364 kinds are ranked, not the hands. The villain's weight
// is then entered in a grid by level and by card, and summed up the levels.
#pragma once
#include "poker/levels.h"
#include "specs/sweep.h"

// One seat's combos, and what is worked out about each on a board.
struct Side {
    const u64* combos;
    u32 count;
    u32* places;   // see StrengthBuckets::place
    u32* ratings;
};

struct StrengthBuckets {
    static constexpr u32 TOTAL = CARDS, EMPTY = CARDS + 1;  // the grid's columns after those of the cards
    static constexpr u32 NO_KIND = ROW_WIDTH - 1;           // no pair has that number

    // Once filled, [level][card] holds the weight of all weaker levels, less twice that which
    // holds the card. So two cells add up to twice the weaker weight that a hand leaves.
    u64* grid;
    u32* kinds;  // key | its level's first cell << 16
    u32 top;     // the row above the last level

    FN void rank_kinds(const LookupTables& tables, const Board& board, Levels& levels, const Team& team) {
        const u32 count = any(board.suit_ranks != 0) ? KINDS : ROW_WIDTH;
        KEEP_LOOP for (u32 at = team.rank; at < count; at += Team::SPAN) {
            u32 suited = at / ROW_WIDTH;
            Vec pair = at % ROW_WIDTH + lane_numbers(), high = splat(0);
            Vec key = gather(tables.rows, board.row + pair);
            if (count > ROW_WIDTH) {
                UNROLL for (u32 rank = 1; rank < 13; rank++) high += one_if(pair >= rank * (rank + 1) / 2);
                Vec low = pair - lookup16(tables.pair_step, high);
                Vec ranks = (splat(suited & 1) << high | splat(suited >> 1) << (low & 15)) & SUIT_RANKS;
                key = larger(key, gather(tables.flush, ranks | board.suited));
            }
            store(kinds + at, key);
        }
        team.sync();
        for (u32 i = team.rank; i < count; i += Team::SIZE) levels.note_key(tables, kinds[i]);
        levels.number(team);
        for (u32 i = team.rank; i < count; i += Team::SIZE) {
            kinds[i] = i == NO_KIND ? 0 : kinds[i] | levels.of(tables, kinds[i]) * COLUMNS << 16;
        }
        top = levels.count;
        team.sync();
    }

    // Gives each combo its place: its kind << 16 | its two columns. Those that hold a `taken` card
    // get NO_KIND and EMPTY.
    FN void place(const Board& board, u64 taken, const Side& side, const Team& team) const {
        const Vec suit = pick(board.suit_ranks != 0, board.suit_shift, splat(64));
        const u64* combos = side.combos;
        u32* out = side.places;
        KEEP_LOOP for (u32 at = team.rank, count = side.count; at < count; at += Team::SPAN) {
            Cards cards = Cards::from(combos, at, count);
            Mask free = cards.shared_with(Cards::same(taken)) == 0;
            Vec a = cards.lowest(), b = cards.highest();
            Vec high = pick((a & 15) > (b & 15), a, b), low = a ^ b ^ high;
            Vec kind = ((high & 15) * ((high & 15) + 1) >> 1) + (low & 15);
            kind += when((high & 48) == suit, splat(ROW_WIDTH)) + when((low & 48) == suit, splat(2 * ROW_WIDTH));
            Vec both = a << 8 | b, suits = both >> 4 & 0x0303;
            store(out + at, pick(free, kind << 16 | (both - 3 * suits), splat(NO_KIND << 16 | EMPTY * 0x101)));
        }
    }

    // Fills in `ratings`, for callers that need more than `ask`.
    FN void rate(const Side& side, const Team& team) const {
        team.sync();
        for (u32 i = team.rank; i < side.count; i += Team::SIZE) {
            side.ratings[i] = kinds[side.places[i] >> 16] & 0xffff;
        }
        team.sync();
    }

    // Also copies the weights to `left`, with 0 for the blocked combos and for one more.
    FN void fill(const Side& villain, const u64* weights, u64* left, const Team& team) const {
        const u32 count = villain.count, *place_of = villain.places;
        team.sync();
        for (u32 i = team.rank; i < (top + 1) * COLUMNS; i += Team::SIZE) grid[i] = 0;
        if (team.rank == 0) left[count] = 0;
        team.sync();
        KEEP_LOOP for (u32 i = team.rank; i < count; i += Team::SIZE) {
            const u32 place = place_of[i];
            const u64 weight = left[i] = weights[i] & (0ull - (place >> 16 != NO_KIND));
            if (Team::SIZE > 1 && !weight) continue;
            u64* row = row_of_place(place) + COLUMNS;
            Team::add(row[place & 255], weight);
            Team::add(row[place >> 8 & 255], weight);
            Team::add(row[TOTAL], weight);
        }
        team.sync();
        KEEP_LOOP for (u32 level = 1; level <= top; level++) {
            u64* __restrict__ row = grid + level * COLUMNS;
            const u64* __restrict__ below = grid + (level - 1) * COLUMNS;
            const u64 total = row[TOTAL];
            for (u32 i = team.rank; i < TOTAL; i += Team::SIZE) row[i] = below[i] + total - 2 * row[i];
        }
        team.sync();
    }

    // The weight that a hand does not block: below its level, up to it, and in all. The caller must add the
    // weight of the combo with the same cards to the last two.
    // A blocked hand gets zeros, which costs less than a branch that cannot be predicted.
    FN void ask(u32 place, u64& beaten, u64& reached, u64& all) const {
        const u64 a = place & 255, b = place >> 8 & 255;
        const u64 *row = row_of_place(place), *last = grid + top * COLUMNS;
        beaten = (long long)(row[a] + row[b]) >> 1;
        reached = (long long)(row[COLUMNS + a] + row[COLUMNS + b]) >> 1;
        all = (long long)(last[a] + last[b]) >> 1;
    }

    // Twice the sum of the first two: the quarters of a pot that the hand wins, likewise uncorrected.
    FN u64 quarters(u32 place) const {
        const u64 a = place & 255, b = place >> 8 & 255, *row = row_of_place(place);
        return row[a] + row[b] + row[COLUMNS + a] + row[COLUMNS + b];
    }

    // Where the grid's row for a place's level begins.
    FN u32 first_cell(u32 place) const { return kinds[place >> 16] >> 16; }

  private:
    FN u64* row_of_place(u32 place) const { return grid + first_cell(place); }
};
