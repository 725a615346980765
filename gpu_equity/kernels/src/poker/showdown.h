// Each lane's seats and tallies, shared by sampling and enumeration.
#pragma once
#include "platform/team.h"
#include "poker/pot.h"
#include "poker/rating.h"
#include "poker/table.h"

// A slot's words begin with its cards and its Hand.
template <int K>
struct Slot : Words {
    static constexpr u32 LO = 0, HI = 1, PACKED = 2, HAND_END = PACKED + Hand<K>::PACKED;

    FN Cards cards(u32 at = LO) const { return {(*this)[at], (*this)[at + 1]}; }
    FN void set_cards(Cards cards, u32 at = LO) const {
        (*this)[at] = cards.lo;
        (*this)[at + 1] = cards.hi;
    }

    FN void set_hand(const LookupTables& tables, Cards cards) const {
        Hand<K> hand(tables, cards);
        set_cards(cards);
        UNROLL for (int i = 0; i < Hand<K>::PACKED; i++) (*this)[PACKED + i] = hand.packed[i];
    }

    FN Hand<K> hand() const {
        Hand<K> hand;
        hand.cards = cards();
        UNROLL for (int i = 0; i < Hand<K>::PACKED; i++) hand.packed[i] = (*this)[PACKED + i];
        return hand;
    }

    // For a board: keeps the ranks of its `known` cards in the last of five nibbles.
    FN void set_board(Cards cards, u32 known) const {
        set_cards(cards);
        Vec nibbles = splat(0);
        for (u32 i = 0; i < known; i++) nibbles |= cards.pop_rank() << (16 - 4 * i);
        (*this)[PACKED] = nibbles;
    }

    FN void board_ranks(Vec (&ranks)[5]) const {
        UNROLL for (int i = 0; i < 5; i++) ranks[i] = (*this)[PACKED] >> 4 * i & 15;
    }
};

// The slots of a team's lanes. The words that only some tables need come last, so that the others
// can leave them out with a smaller `stride`: on a GPU, shared memory limits the number of warps.
template <int K>
struct Slots {
    enum : u32 {
        RATING = Slot<K>::HAND_END,
        SHARES,
        OUTCOMES,  // wins | ties << 16
        RECENT,    // a nibble for each category but the best
        ASIDES,    // in hi-lo, and with more than 16 seats
        WON,       // on the first of two boards
        CODE,      // sampling a tight table with weights: the code of the combo's weight
        COUNTS = CODE,  // enumerating: 16 bits each; categories c and c + 4 are in word c
        MOST_WORDS = COUNTS + 4,
    };
    static_assert(RATING == hand_words(K) && ASIDES == RATING + BASIC_WORDS && WON == RATING + ASIDE_WORDS &&
                  CODE == RATING + TWO_BOARD_WORDS && CODE < RATING + CODE_WORDS &&
                  MOST_WORDS == RATING + ENUMERATION_WORDS, "see specs/table.py");

    Words words;
    u32 stride;

    FN Slot<K> slot(u32 index) const { return {words.from(index * stride)}; }
    FN Slots from_lane(u32 lane) const { return {{words.first + lane}, stride}; }
};

// A lane may play at most 4,096 boards between `clear` and `total`, and 15 between calls of
// `carry`: 32-bit shares and narrow counters make a showdown cost a few additions per seat.
template <int K>
struct Showdown : Slots<K> {
    using Slots<K>::slot, Slots<K>::RATING, Slots<K>::SHARES, Slots<K>::OUTCOMES, Slots<K>::RECENT,
        Slots<K>::ASIDES, Slots<K>::WON, Slots<K>::COUNTS;

    const LookupTables& tables;
    u32 seats, boards, eligible;

    FN Showdown(const LookupTables& tables, const Table& table, Slots<K> slots)
        : Slots<K>(slots), tables(tables), seats((u32)table.seats), boards((u32)table.boards),
          eligible((u32)table.eligible) {}

    // The first board's slot has no tallies, so it keeps each lane's number of showdowns.
    FN Vec& played() const { return slot(seats)[OUTCOMES]; }

    // Sets each seat's words from SHARES up to `end` to 0.
    FN void clear(u32 end) const {
        for (u32 seat = 0; seat < seats; seat++) {
            for (u32 word = SHARES; word < end; word++) slot(seat)[word] = splat(0);
        }
    }

    // Plays board number `which` of a deal, in the lanes where `live` is 1.
    FN void play(const Board& board, u32 which, Vec live) const {
        Pot<K> pot(tables);
        KEEP_LOOP for (u32 seat = 0; seat < seats; seat++) {
            Slot<K> mine = slot(seat);
            Vec rating = mine.hand().rate(tables, board);
            Vec half_shift = rating >> (KEY_BITS - 1) & 30;
            mine[RECENT] += live << half_shift << half_shift;
            if (!(eligible >> seat & 1)) rating = splat(0);
            mine[RATING] = rating;
            pot.show(rating);
        }
        pot.close(tables, seats);
        pot.highs &= -live, pot.lows &= -live, pot.extra &= -live;
        KEEP_LOOP for (u32 seat = 0; seat < seats; seat++) {
            Slot<K> mine = slot(seat);
            Vec won = pot.share(mine[RATING]);
            if (pot.has_aside(seats)) mine[ASIDES] += pot.aside(mine[RATING]);
            if (which) won += mine[WON];
            if (which + 1 < boards) {
                mine[WON] = won;
            } else {
                mine[SHARES] += won;
                mine[OUTCOMES] += pick(won == POT * boards, splat(1), when(won != 0, splat(1 << 16)));
            }
        }
    }

    // Empties RECENT. `add(seat, c, counts)` gets the counts of categories c and c + 4, by halves.
    template <class Add>
    FN void carry(Add add) const {
        KEEP_LOOP for (u32 seat = 0; seat < seats; seat++) {
            Vec recent = slot(seat)[RECENT];
            UNROLL for (u32 c = 0; c < 4; c++) add(seat, c, recent >> 4 * c & 0x000f000f);
            slot(seat)[RECENT] = splat(0);
        }
    }

    FN void carry_to_lanes() const {
        carry([&](u32 seat, u32 c, Vec counts) { slot(seat)[COUNTS + c] += counts; });
    }

    // Figure number `index` of the output row, over all lanes. `sum` is given a function from a
    // lane to its count. This needs the view of lane 0 and, for the categories, `carry_to_lanes`.
    template <class Sum>
    FN auto total(u32 index, Sum sum) const {
        const u32* played = &slot(seats).of_lane(OUTCOMES, 0);
        if (index == 0) return sum([&](u32 lane) { return played[lane]; });
        Slot<K> mine = slot((index - 1) / FIELDS);
        u32 field = (index - 1) % FIELDS, category = field - FIRST_CATEGORY;
        if (field == FIELDS - 1) {
            return sum([&](u32 lane) {
                u32 rest = 0;
                UNROLL for (u32 c = 0; c < 4; c++) rest += mine.of_lane(COUNTS + c, lane);
                return played[lane] * boards - (rest & 0xffff) - (rest >> 16);
            });
        }
        u32 word = field == SHARE ? SHARES : field == ASIDE ? ASIDES : field <= TIES ? OUTCOMES : COUNTS + category % 4;
        u32 shift = field == TIES || (field > TIES && category >= 4) ? 16 : 0;
        u32 keep = field < WINS ? ~0u : 0xffff;
        const u32* counts = &mine.of_lane(word, 0);
        return sum([&](u32 lane) { return counts[lane] >> shift & keep; });
    }
};

struct SumOfLanes {
    template <class Count>
    FN u64 operator()(Count count) const {
        u64 sum = 0;
        for (u32 lane = 0; lane < LANES; lane++) sum += count(lane);
        return sum;
    }
};
