// The high hands and the lows that Omaha hands can make on a board, numbered from the weakest.
//
// A hand plays two of its cards, so there are few. The numbers depend on the board alone, which
// lets separate units add to one histogram. A hand's level is the best of three lookups: by its
// ranks, by the ranks that it holds twice, and by its ranks in the board's flush suit.
#pragma once
#include "poker/levels.h"
#include "specs/omaha_sweep.h"

struct OmahaLevels {
    u8 by_ranks[8192], by_suited[8192];
    u8 by_paired[128 + 64];  // the seven lowest ranks, and the six others
    u8 by_low_ranks[256];    // 0 is no low
    u8 category_of[MOST_LEVELS];
    u32 count, lows;

    FN void number(const LookupTables& tables, u64 common, Levels& bitmap, const Team& team) {
        bitmap.clear(team);
        const Board board(tables, Cards::same(common));
        list_keys(tables, board, team);
        team.sync();
        const bool flushes = any(board.suit_ranks != 0);
        const u32 listed = flushes ? 2 * ROW_WIDTH : ROW_WIDTH;
        for (u32 i = team.rank; i < listed; i += Team::SIZE) bitmap.note_key(tables, keys[i]);
        bitmap.number(team);
        for (u32 i = team.rank; i < listed; i += Team::SIZE) {
            const u32 level = bitmap.of(tables, keys[i]);
            category_of[level] = (u8)(keys[i] >> KEY_BITS);
            keys[i] = level;
        }
        if (team.rank == 0) by_suited[0] = by_paired[0] = by_paired[128] = 0;
        team.sync();
        KEEP_LOOP for (u32 at = 0; at < listed; at += ROW_WIDTH) best_pairs(keys + at, at ? by_suited : by_ranks, team);
        KEEP_LOOP for (u32 rank = 0; rank < 13; rank++) {
            u8* table = by_paired + (rank < 7 ? 0 : 128);
            const u32 half = 1 << rank % 7;
            raise(table + half, table, table, (u8)keys[rank * (rank + 3) / 2], half, team);
        }
        const u32 found = tables.hilo ? number_lows(tables, common, team) : 1;
        if (team.rank == 0) count = bitmap.count, lows = found;
        team.sync();
    }

    // A hand's ranks, and those that it holds twice or more, 13 bits each.
    static FN Vec ranks_of(Cards cards) {
        const Vec any_suit = cards.lo | cards.hi, two_suits = cards.lo & cards.hi;
        const Vec paired = two_suits | two_suits >> 16 | (any_suit & any_suit >> 16);
        return cards.ranks() | (paired & SUIT_RANKS) << 13;
    }

    FN u32 level(u32 ranks, u32 suited) const {
        const u32 a = by_ranks[ranks & SUIT_RANKS], b = by_suited[suited];
        const u32 c = by_paired[ranks >> 13 & 127], d = by_paired[128 + (ranks >> 20)];
        return better(better(a, b), better(c, d));
    }

    FN u32 low(u32 ranks) const { return by_low_ranks[low_ranks(ranks & SUIT_RANKS)]; }

  private:
    u32 keys[2 * ROW_WIDTH];  // for each pair of ranks, without a flush and then in the board's suit
    u8 low_numbers[256];

    template <class T>
    static FN T better(T a, T b) { return a > b ? a : b; }

    static FN u32 low_ranks(u32 ranks) { return (ranks << 1 | ranks >> 12) & 0xff; }

    FN void list_keys(const LookupTables& tables, const Board& board, const Team& team) {
        KEEP_LOOP for (u32 at = team.rank; at < ROW_WIDTH; at += Team::SPAN) {
            Vec pair = smaller(at + lane_numbers(), splat(90)), high = splat(0);
            store(keys + at, gather(tables.rows, board.row + pair));
            if (!any(board.suit_ranks != 0)) continue;
            UNROLL for (u32 rank = 1; rank < 13; rank++) high += one_if(pair >= rank * (rank + 1) / 2);
            const Vec both = splat(1) << high | splat(1) << (pair - lookup16(tables.pair_step, high));
            // Tries every three of the board's cards in the suit. Fewer than five ranks give 0.
            Vec flush = splat(0);
            KEEP_LOOP for (Vec a = board.suited; any(a != 0); a &= a - 1) {
                KEEP_LOOP for (Vec b = a & (a - 1); any(b != 0); b &= b - 1) {
                    KEEP_LOOP for (Vec c = b & (b - 1); any(c != 0); c &= c - 1) {
                        flush = larger(flush, gather(tables.flush, both | (a & -a) | (b & -b) | (c & -c)));
                    }
                }
            }
            store(keys + ROW_WIDTH + at, when((both & board.suited) == 0, flush));
        }
    }

    static FN void raise(u8* to, const u8* one, const u8* other, u8 least, u32 size, const Team& team) {
        for (u64 i = team.rank; i < size; i += Team::SIZE) to[i] = better(better(one[i], other[i]), least);
        team.sync();
    }

    // For each set of ranks, its best two: its highest two, or the best without one of those.
    static FN void best_pairs(const u32* pairs, u8* best, const Team& team) {
        for (u32 i = team.rank; i <= 13; i += Team::SIZE) best[1 << i >> 1] = 0;
        team.sync();
        KEEP_LOOP for (u32 high = 1; high < 13; high++) {
            u8* with_high = best + (1 << high);
            UNROLL for (u32 low = 0; low < 12; low++) {
                if (low >= high) break;
                raise(with_high + (1 << low), with_high, best + (1 << low), (u8)pairs[high * (high + 1) / 2 + low], 1 << low, team);
            }
        }
    }

    FN u32 number_lows(const LookupTables& tables, u64 common, const Team& team) {
        const u8* values = tables.low + 256 * low_ranks((u32)(common | common >> 16 | common >> 32 | common >> 48) & SUIT_RANKS);
        for (u32 i = team.rank; i < 256; i += Team::SIZE) low_numbers[i] = 0;
        team.sync();
        for (u32 i = team.rank; i < 256; i += Team::SIZE) low_numbers[values[i]] = 1;
        team.sync();
        u32 found = 0;
        KEEP_LOOP for (u32 i = team.rank; i < 256; i += Team::SIZE) low_numbers[i] = (u8)team.running_sum(low_numbers[i], found);
        team.sync();
        for (u32 i = team.rank; i < 256; i += Team::SIZE) by_low_ranks[i] = low_numbers[values[i]];
        return found;
    }
};
