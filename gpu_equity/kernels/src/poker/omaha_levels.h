// The high hands and the lows that Omaha hands can make on a board, numbered from the weakest.
//
// A hand plays two of its cards, so there are few. The numbers depend on the board alone, which
// lets separate units add to one histogram.
#pragma once
#include "poker/ladder.h"

struct OmahaLevels {
    // 91 pairs of ranks, 45 of flush cards and 10 straight flushes; 28 pairs of low ranks.
    static constexpr u32 MOST = 160, MOST_LOWS = 32;

    u32 keys[2 * ROW_WIDTH];
    u8 level_of[CATEGORIES << KEY_BITS];  // set only for the keys that occur
    u8 low_of[256];                       // 0 is no low
    u8 category_of[MOST];
    u32 count, lows;

    FN void number(const Tables& tables, u64 common, Levels& bitmap, const Team& team) {
        bitmap.clear(team);
        list_keys(tables, Board(tables, Cards::same(common)), team);
        team.sync();
        for (u32 i = team.rank; i < 2 * ROW_WIDTH; i += Team::SIZE) bitmap.note_key(tables, keys[i]);
        bitmap.number(team);
        for (u32 i = team.rank; i < 2 * ROW_WIDTH; i += Team::SIZE) {
            const u32 level = bitmap.of(tables, keys[i]);
            level_of[keys[i]] = (u8)level;
            category_of[level] = (u8)(keys[i] >> KEY_BITS);
        }
        const u32 found = tables.hilo ? number_lows(tables, common, team) : 1;
        if (team.rank == 0) count = bitmap.count, lows = found;
        team.sync();
    }

  private:
    // For each pair of ranks, its key without a flush and then its key in the board's suit. No
    // suit holds a rank twice, so the places of such pairs take the straight flushes.
    FN void list_keys(const Tables& tables, const Board& board, const Team& team) {
        Vec three = board.suited;
        UNROLL for (int i = 0; i < 2; i++) three = pick(count_bits_by_half(three) > 3, three & (three - 1), three);
        KEEP_LOOP for (u32 at = team.rank; at < ROW_WIDTH; at += Team::SPAN) {
            Vec pair = smaller(at + lane_numbers(), splat(90)), high = splat(0);
            UNROLL for (u32 rank = 1; rank < 13; rank++) high += one_if(pair >= rank * (rank + 1) / 2);
            const Vec low = pair - lookup16(tables.pair_step, high), both = splat(1) << high | splat(1) << low;
            const Vec flush = when((both & board.suited) == 0, gather(tables.flush, both | three));
            const Vec straight_flush = 8 << KEY_BITS | smaller(high, splat(9));
            store(keys + at, gather(tables.rows, board.row + pair));
            store(keys + ROW_WIDTH + at, when(three != 0, pick(high == low, straight_flush, flush)));
        }
    }

    FN u32 number_lows(const Tables& tables, u64 common, const Team& team) {
        const u32 ranks = (u32)(common | common >> 16 | common >> 32 | common >> 48) & SUIT_RANKS;
        const u8* by_hole = tables.low + ((ranks << 1 | ranks >> 12) & 0xff) * 256;
        for (u32 i = team.rank; i < 256; i += Team::SIZE) low_of[i] = i == 0;
        team.sync();
        for (u32 i = team.rank; i < 64; i += Team::SIZE) low_of[by_hole[1 << i / 8 | 1 << i % 8]] = 1;
        team.sync();
        u32 found = 0;
        KEEP_LOOP for (u32 i = team.rank; i < 256; i += Team::SIZE) low_of[i] = (u8)team.running_sum(low_of[i], found);
        return found;
    }
};
