// How to solve one row of a batch, and what that costs. It depends on the numbers of known cards
// and on which seats are present, so a survey can foresee it cheaply. Costs are nanoseconds of one core.
#pragma once
#include "platform/team.h"
#include "poker/table.h"
#include "specs/batch.h"

constexpr u32 NO_CARD = 255;

struct CardRows {
    FIELDS_OF_CardRows

    FN const u8* of(u64 row) const { return cards + row * step; }
};

struct Opponent {
    FIELDS_OF_Opponent

    FN bool per_row() const { return floats || doubles; }
};

struct Rows {
    FIELDS_OF_Rows

    FN bool has(u64 row, u32 seat) const { return !present || present[row * seats + seat]; }
    FN const Opponent& opponent(u32 seat) const { return opponents[seat - card_seats]; }
    FN bool ranged(u32 seat) const { return seat >= card_seats && opponent(seat).range.count; }

    template <int K>
    FN const u8* hand(u64 row, u32 seat) const { return hands + (row * card_seats + seat) * K; }
};

FN u32 count_cards(const u8* cards, u32 size) {
    u32 count = 0;
    for (u32 i = 0; i < size; i++) count += cards[i] != NO_CARD;
    return count;
}

// A sampled row with ranges starts afresh at least this often, so that the floor of its standard
// error, 1.5 over the number of starts, is at most half of the usual error. It is 6 * sqrt(trials).
FN u32 fewest_starts(u32 trials) {
    const u32 half = highest_bit(trials) / 2;
    return 3 * ((1u << half) + (trials >> half));
}

template <int K>
struct RowPlan {
    enum Way : u32 { REFUSE, DEFER, DEFER_TIGHT, LOOK_UP, ENUMERATE, SAMPLE };

    static constexpr float ROW_COST = 150, DRAW_COST = 4;
    static constexpr u32 ATTEMPT_SLACK = 16;  // a row may need this many times the expected attempts

    Way way = REFUSE;
    u32 seats = 0, ranged = 0, random_cards = 0, needs, free;  // `free` cards are neither known nor dead
    u32 attempts = 0;
    float cost = ROW_COST;

    FN RowPlan(const LookupTables& tables, const Rows& rows, u64 row) {
        const u32 board = count_cards(rows.boards.of(row), (u32)rows.boards.size);
        const u32 dead = count_cards(rows.dead.of(row), (u32)rows.dead.size), deck = 52 - 4 * tables.lowest_rank;
        u32 listed = 0, partial = 0, own_weights = 0;
        u64 unknown = 0;  // a byte per number of unknown cards: how many seats have that number
        float deals = 1, combos = 0;
        KEEP_LOOP for (u32 seat = 0; seat < rows.seats; seat++) {
            if (!rows.has(row, seat)) continue;
            seats++;
            if (rows.ranged(seat)) {
                const u32 count = (u32)rows.opponent(seat).range.count;
                ranged++, listed++, deals *= count, combos += count;
                own_weights += rows.opponent(seat).per_row() ? count : 0;
            } else if (u32 lacking = K - (seat < rows.card_seats ? count_cards(rows.hand<K>(row, seat), K) : 0)) {
                random_cards += lacking, listed++, partial += lacking < K, unknown += 1ull << 8 * lacking;
            }
        }
        needs = 5 - board;
        free = deck - dead - board - (seats - ranged) * K + random_cards;
        if (!seats || dead + 5 + seats * K > deck) return;
        cost += 1.5f * own_weights;
        way = seats == 1 ? ENUMERATE : DEFER;
        if (seats == 1 || seats > ROW_SEATS) return;

        const bool listable = !(unknown >> 8 * (LISTED_CARDS + 1));
        KEEP_LOOP for (u32 lacking = 1; lacking <= LISTED_CARDS && random_cards; lacking++) {
            const float ways = tables.choose[lacking][free];
            for (u32 n = unknown >> 8 * lacking & 255; n; n--) deals *= ways, combos += ways;
        }
        const float showdown = 2 + seats * (1 + 0.2f * K * (K - 1) + tables.hilo) + (rows.stakes ? 0.5f * seats * seats : 0);
        const float trial = showdown + 2 + needs + random_cards + (listed * K + 2 * DRAW_COST * ranged) / 2;
        const float budget = at_most(at_least(rows.premium * trial * rows.trials, rows.allowance), rows.ceiling);

        const bool tabled = K == 2 && !tables.lowest_rank && seats == 2 && needs == 5 && !dead;
        const bool one_entry = listed < 2 && !ranged && !partial;
        const float runouts = needs == 5 ? 50000 : needs == 4 ? 8000 : needs == 3 ? 1500 : needs == 2 ? 300 : needs ? 48 : 2;
        const float exact = !tabled ? deals * runouts * showdown : one_entry ? 50 : 3 * deals;
        if (exact <= budget && listable) {
            if (cost + exact > LONGEST_ROW) return;
            way = tabled ? LOOK_UP : ENUMERATE, cost += exact;
            return;
        }
        if (rows.ceiling == UNLIMITED) return;
        // Two wide ranges are exact by the engine's sweep, long after enumeration is too slow.
        const float sweep = 2e5f + tables.choose[needs][free] * (1500 + 12 * combos);
        if (K == 2 && seats == 2 && listed == 2 && ranged && sweep <= budget) return;

        const u32 trials = (u32)((rows.trials + rows.pieces - 1) / rows.pieces);
        if (ranged) {
            const u32 starts = ranged == 1 ? LANES : fewest_starts(trials) + LANES;
            const float expected = starts / fit(rows, row, deck);
            // The engine's particles are then quicker, but serve only rows that can share a plan.
            const float most = own_weights || rows.stakes ? MOST_ATTEMPTS : 8000 + 2.0f * trials;
            if (!(expected <= at_most(most, MOST_ATTEMPTS / 2))) {
                way = DEFER_TIGHT;
                return;
            }
            attempts = (u32)at_most(ATTEMPT_SLACK * expected + trials + 2048, MOST_ATTEMPTS);
            cost += (K > 2 ? 4 : 2) * DRAW_COST * ranged * expected;
        }
        if (1.5f * own_weights > LONGEST_ROW) return;
        way = SAMPLE, cost += trial * trials;
    }

  private:
    static FN float at_least(float x, float least) { return x < least ? least : x; }
    static FN float at_most(float x, float most) { return x > most ? most : x; }

    // About how often one attempt deals all the ranges.
    FN float fit(const Rows& rows, u64 row, u32 deck) const {
        float clear = 1, fit = 1;  // `clear` is a combo's chance to avoid the known cards
        UNROLL for (u32 i = 0; i < K; i++) clear *= (float)(free - i) / (deck - i);
        if (K > 2 && ranged > 1) clear = 1 - (1 - clear) * (1 - clear) * (1 - clear);  // see RowSampler::attempt
        const u32 first = (u32)rows.card_seats, count = (u32)rows.seats - first;
        KEEP_LOOP for (u32 i = 0; i < count; i++) {
            if (!rows.has(row, first + i) || !rows.ranged(first + i)) continue;
            if (!rows.opponents[i].per_row()) fit *= clear;
            for (u32 j = 0; j < i; j++) fit *= rows.has(row, first + j) ? rows.fits[i * count + j] : 1;
        }
        return fit;
    }
};
