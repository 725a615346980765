// One round of the evolution that orders starting hands: what each suit class gets back for its
// chip, against one blind opponent and others who pay only with a good hand.
//
// Dealing is the expensive part, so a lane deals a board, the opponents and a pool of up to 12 more
// cards, and then tries every hand in the pool. Each of these is a fair deal in itself, and they
// nearly all fall in different classes. A hand is as good as its best pair of cards, so the pool's
// pairs are rated once, and a trial costs a few comparisons and the look-up of its class.
//
// All units add to one output, [classes][SUMS]: trials, and chips returned in units of 1 / POT.
#pragma once
#include "platform/team.h"
#include "poker/random.h"
#include "poker/rating.h"
#include "specs/evolve.h"

struct Evolve {
    FIELDS_OF_Evolve

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        KEEP_LOOP for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
            Random random(stream_key(seed, round, unit), at + lane_numbers());
            KEEP_LOOP for (u32 i = 0; i < (u32)deals; i++) play<K>(random, Words{team.shared + at});
        }
    }

  private:
    // The opponents' best hand for one half of the pot.
    struct Best {
        Vec key, holders;
        Vec outright, tied;  // another hand's share of a whole pot if it beats this one, and if it ties

        FN void show(Vec other) {
            holders = pick(other > key, splat(1), holders + one_if(other == key));
            key = larger(key, other);
        }

        FN void close(const LookupTables& tables, Vec chips) {
            outright = chips * POT;
            tied = when(key != 0, chips * lookup16(tables.split, holders + 1));
        }

        FN Vec won_by(Vec mine) const { return pick(mine > key, outright, when(mine == key, tied)); }
    };

    struct Field {
        Best high, low;
        Words words;  // the pool's cards, ascending, and the ratings of their pairs: see pair_word
    };

    template <int K>
    FN void play(Random& random, Words words) const {
        const LookupTables& tables = *header.tables;
        const u64 missing = 0x0001000100010001ull * ((1u << tables.lowest_rank) - 1);
        u32 size = 52 - count_bits(missing);
        Cards used = Cards::same(missing), common = Cards::same(0);
        Vec board_ranks[5];
        deal(tables, Deck(used), size, 5, random, common, board_ranks);
        const Board board(tables, common, board_ranks);
        used = used | common, size -= 5;

        Field field{{}, {}, words};
        Vec chips = splat(1);
        KEEP_LOOP for (u32 seat = 1; seat < (u32)seats; seat++, size -= K) {
            Cards cards = Cards::same(0);
            Vec ranks[K], cell = splat(0);
            deal(tables, Deck(used), size, K, random, cards, ranks);
            used = used | cards;
            const Vec rating = Hand<K>(tables, cards).rate(tables, board);
            UNROLL for (int i = 0; i < K; i++) cell += gather(cell_steps + 52 * i, pop_lowest(cards));
            const Vec number = class_of<K>(cell);
            const Vec pays = seat == 1 ? splat(1) : gather(good, number >> 5) >> (number & 31) & 1;
            field.high.show(rating & 0xffff & -pays);
            field.low.show(rating >> 16 & -pays);
            chips += pays;
        }
        field.high.close(tables, chips);
        field.low.close(tables, chips);

        Cards rest = Cards::same(0);
        Vec unused[MOST_POOL];
        deal(tables, Deck(used), size, (u32)pool, random, rest, unused);
        KEEP_LOOP for (u32 j = 0; j < (u32)pool; j++) {
            const Vec card = field.words[j] = pop_lowest(rest);
            KEEP_LOOP for (u32 i = 0; i < j; i++) {
                field.words[pair_word((u32)pool, i, j)] = rate_pair<K>(tables, board, field.words[i], card);
            }
        }
        u32 chosen[K];
        try_hands<K, 0>(field, chosen, splat(0), splat(0), splat(0));
    }

    // Tries every hand whose first HELD cards are those `chosen`.
    template <int K, int HELD>
    FN void try_hands(const Field& field, u32 (&chosen)[K], Vec cell, Vec high, Vec low) const {
        if constexpr (HELD == K) {
            const Vec won = field.high.won_by(high), halves = (won + field.low.won_by(low)) >> 1;
            tally(class_of<K>(cell), pick((low | field.low.key) != 0, halves, won));
        } else {
            u32 j = 0;
            if constexpr (HELD > 0) j = chosen[HELD - 1] + 1;
            KEEP_LOOP for (; j + K - HELD <= (u32)pool; j++) {
                Vec new_high = high, new_low = low;
                UNROLL for (int i = 0; i < HELD; i++) {
                    const Vec rating = field.words[pair_word((u32)pool, chosen[i], j)];
                    new_high = larger(new_high, rating & 0xffff);
                    new_low = larger(new_low, rating >> 16);
                }
                chosen[HELD] = j;
                const Vec step = gather(cell_steps + 52 * HELD, field.words[j]);
                try_hands<K, HELD + 1>(field, chosen, cell + step, new_high, new_low);
            }
        }
    }

    // What Hand<K>::rate would give if only these two cards could play.
    template <int K>
    static FN Vec rate_pair(const LookupTables& tables, const Board& board, Vec lower, Vec higher) {
        Hand<K> hand;
        hand.cards = only(lower) | only(higher);
        const Vec place = lookup16(tables.pair_step, higher >> 2) + (lower >> 2);
        const Vec high = larger(gather(tables.rows, board.row + place),
                                hand.template flush<false>(tables, board));
        if (K == 2 || !tables.hilo) return high;
        return high | gather(tables.low, board.low_row | hand.cards.low_ranks()) << 16;
    }

    static FN Cards only(Vec card) {
        const Vec bit = splat(1) << ((card >> 2) + (card << 4 & 16));
        return {when((card & 2) == 0, bit), when((card & 2) != 0, bit)};
    }

    // Removes the lowest card, and gives it as 4 * rank + suit.
    static FN Vec pop_lowest(Cards& cards) {
        const Vec rank = cards.ranks() & -cards.ranks(), either = rank | rank << 16;
        const Mask in_lo = (cards.lo & either) != 0;
        const Vec word = pick(in_lo, cards.lo, cards.hi) & either, bit = word & -word;
        cards.lo ^= when(in_lo, bit);
        cards.hi ^= pick(in_lo, splat(0), bit);
        const Vec place = bit_position(bit);
        return (place & 15) << 2 | place >> 4 | pick(in_lo, splat(0), splat(2));
    }

    template <int K>
    FN Vec class_of(Vec cell) const {
        const Vec row = gather(rows, cell >> 2 * K);
        return (row >> 5) + gather(within_row, (row & 31) << 2 * K | (cell & ((1u << 2 * K) - 1)));
    }

    FN void tally(Vec number, Vec returned) const {
        u32 numbers[WIDTH], amounts[WIDTH];
        store(numbers, number);
        store(amounts, returned);
        u64* const totals = header.out;
        UNROLL for (u32 lane = 0; lane < WIDTH; lane++) {
            Team::add(totals[SUMS * numbers[lane] + TRIALS], (u64)1);
            Team::add(totals[SUMS * numbers[lane] + RETURNED], (u64)amounts[lane]);
        }
    }
};

#define KERNELS(X) X(Evolve, 2) X(Evolve, 4) X(Evolve, 5) X(Evolve, 6)
