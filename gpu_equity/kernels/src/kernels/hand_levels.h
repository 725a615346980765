// The matrix of a list of hands against itself: their levels on each board, and who beats whom.
#pragma once
#include "poker/hand_order.h"

// A unit does WORD_LEVELS complete boards. Its output is [halves of the pot][hands]: each word
// holds a hand's levels on those boards, LEVEL_BITS apart. A higher level wins, and 0 is blocked.
struct LevelHands {
    FIELDS_OF_LevelHands

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const HandOrder<K> rated{*header.tables, hands, (u32)count, (u32*)team.scratch, *(Levels*)team.shared};
        u32* out = header.out + (unit - header.first) * rated.halves() * count;
        KEEP_LOOP for (u32 field = 0; field < WORD_LEVELS; field++) {
            const u64 board = unit * WORD_LEVELS + field;
            if (board >= board_count) break;
            rated.rate(boards[board], boards[board], team);
            for (u32 half = 0; half < rated.halves(); half++, out += count) {
                for (u32 i = team.rank; i < rated.count; i += Team::SIZE) {
                    out[i] |= rated.level(i, half) << field * LEVEL_BITS;
                }
            }
            out -= rated.halves() * count;
        }
    }
};

// A unit takes LANES hands. Its output is [hands][LANES]: how often each hand beats each of those.
//
// Adding 511 - x to a level y carries into the spare bit exactly if y > x, so one addition makes
// three comparisons per lane.
struct CountWins {
    FIELDS_OF_CountWins

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        constexpr u32 TILE = 8, SPARE = LEVEL_BITS - 1, FIELD = (1 << LEVEL_BITS) - 1;
        constexpr u32 ONES = 1 | 1 << LEVEL_BITS | 1 << 2 * LEVEL_BITS;
        u32* losers = (u32*)team.scratch;
        u32* out = header.out + (unit - header.first) * count * LANES;
        for (u32 lane = team.rank; lane < LANES; lane += Team::SIZE) {
            for (u32 word = 0; word < words; word++) {
                const u32 mine = levels[(unit * LANES + lane) * words + word];
                const u32 open = (mine + (ONES << SPARE) - ONES) & ONES << SPARE;
                losers[word * LANES + lane] = ~mine & (open - (open >> SPARE));  // a blocked hand never loses
            }
        }
        KEEP_LOOP for (u32 first = 0; first < count; first += TILE) {
            const u32* winners = levels + first * words;
            KEEP_LOOP for (u32 part = 0; part < Team::PARTS; part++) {
                Vec wins[TILE] = {};
                KEEP_LOOP for (u64 word = 0; word < words; word++) {
                    const Vec loser = load(losers + word * LANES + team.lane(part));
                    UNROLL for (u32 i = 0; i < TILE; i++) wins[i] += (loser + winners[i * words + word]) >> SPARE & ONES;
                }
                UNROLL for (u32 i = 0; i < TILE; i++) {
                    const Vec sum = (wins[i] & FIELD) + (wins[i] >> LEVEL_BITS & FIELD) + (wins[i] >> 2 * LEVEL_BITS);
                    store(out + (first + i) * LANES + team.lane(part), sum);
                }
            }
        }
    }
};

#define KERNELS(X) \
    X(LevelHands, 2) X(LevelHands, 4) X(LevelHands, 5) X(LevelHands, 6) \
    X(CountWins, 2) X(CountWins, 4) X(CountWins, 5) X(CountWins, 6)
