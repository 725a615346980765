// Puts a list of hands in order of strength on one complete board.
//
// Heads-up, each half of a hi-lo pot has a plain order. One half goes by the high hands. The other
// goes by the lows, and by the high hands again where neither has a low.
#pragma once
#include "platform/packs.h"
#include "poker/levels.h"
#include "specs/hand_levels.h"

template <int K>
struct HandOrder {
    const LookupTables& tables;
    const u64* masks;
    u32 count;
    u32* ratings;  // room for `count`, rounded up to a multiple of LANES
    Levels& levels;

    FN u32 halves() const { return K > 2 && tables.hilo ? 2 : 1; }

    // Afterwards, a hand's word holds its level as a high hand, and its low in the upper 16 bits.
    // Both are 0 if it holds one of the cards that are `gone`.
    OUTLINED void rate(u64 board_cards, u64 gone, const Team& team) const {
        const Board board(tables, Cards::same(board_cards));
        levels.clear(team);
        KEEP_LOOP for (u32 at = team.rank; at < round_up(count, Team::SPAN); at += Team::SPAN) {
            const Cards cards = Cards::from(masks, at, count);
            const Vec rating = Hand<K>(tables, cards).template rate<true>(tables, board);
            store(ratings + at, when(cards.shared_with(Cards::same(gone)) == 0, rating | OPEN));
        }
        team.sync();
        KEEP_LOOP for (u32 i = team.rank; i < count; i += Team::SIZE) {
            levels.note_key(tables, ratings[i]);
        }
        levels.number(team);
        KEEP_LOOP for (u32 at = team.rank; at < round_up(count, Team::SPAN); at += Team::SPAN) {
            const Vec rating = load(ratings + at);
            const Vec key = lookup16(tables.keys_before, rating >> KEY_BITS & 15) + (rating & 4095);
            Vec below = count_bits_by_half(gather_written(levels.seen, key >> 5) & ((splat(1) << (key & 31)) - 1));
            below = (below & 0xffff) + (below >> 16) + gather_written(levels.before, key >> 5);
            store(ratings + at, when(rating != 0, (below + 1) | (rating & 0xff0000)));
        }
        team.sync();
    }

    FN u32 level(u32 hand, u32 half) const {
        const u32 word = ratings[hand];
        return half && word >> 16 ? levels.count + (word >> 16) : word & 0xffff;
    }

    // Lists the open hands, weakest first, and where each level ends. Returns the number of levels.
    // On a GPU, the order within a level is arbitrary.
    OUTLINED u32 sort(u32 half, u32* __restrict__ order, u32* __restrict__ ends, const Team& team) const {
        const u32 used = round_up(levels.count + 1 + 255 * half, Team::SIZE);
        team.sync();
        KEEP_LOOP for (u32 i = team.rank; i < used; i += Team::SIZE) ends[i] = 0;
        team.sync();
        KEEP_LOOP for (u32 i = team.rank; i < count; i += Team::SIZE) {
            if (const u32 mine = level(i, half)) Team::add(ends[mine], 1u);
        }
        team.sync();
        u32 total = 0;
        KEEP_LOOP for (u32 i = team.rank; i < used; i += Team::SIZE) ends[i] = team.running_sum(ends[i], total);
        team.sync();
        KEEP_LOOP for (u32 i = team.rank; i < count; i += Team::SIZE) {
            if (const u32 mine = level(i, half)) order[Team::add(ends[mine], 1u)] = i;
        }
        team.sync();
        return used;
    }

  private:
    static constexpr u32 OPEN = 1u << 31;
};
