// Rating given hands.
#pragma once
#include "platform/team.h"
#include "poker/rating.h"

// A unit rates UNIT_ROWS rows. The output is [3][rows padded to whole teams]: pokerval, strength
// and low. A row with too few cards, a duplicate or a card not in the deck gets strength 0.
struct Evaluate {
    static constexpr u32 UNIT_ROWS = 256;

    Header header;
    u64 rows;
    u64 board_size;
    const u8* holes;   // [rows][K], as 4 * rank + suit. Both arrays have at least four bytes
    const u8* boards;  // [rows][board_size], 255 for none

    // The tables outgrow a CPU's near caches, so it reads several Vecs of rows, and asks for their
    // entries, before it needs any. A GPU has other warps to hide the wait.
    template <int K>
    FN void run(u64 unit, const Team& team) const {
        constexpr u32 AHEAD = WIDTH > 1 ? 4 : 1;
        const Tables& tables = *header.tables;
        const u32 count = (u32)rows, room = (count + LANES - 1) & -LANES;
        const u32 end = (u32)(unit + 1) * UNIT_ROWS < count ? (u32)(unit + 1) * UNIT_ROWS : count;
        u32* out = (u32*)header.out;
        KEEP_LOOP for (u32 at = (u32)unit * UNIT_ROWS + team.rank; at < end;) {
            Row<K> ahead[AHEAD];
            for (u32 i = 0; i < AHEAD; i++) {
                read(smaller(at + i * WIDTH + lane_numbers(), splat(count - 1)), ahead[i]);
                prefetch(tables.rows, ahead[i].board.row + (ahead[i].hand.packed[0] & 0xff));
            }
            for (u32 i = 0; i < AHEAD && at < end; i++, at += Team::SPAN) {
                const Row<K>& row = ahead[i];
                Vec rating = when(row.fault == 0, row.hand.template rate<true>(tables, row.board));
                Vec key = rating & 0xffff, pokerval = gather(tables.pokerval, key);
                store(out + at, pokerval);
                store(out + room + at, key >> KEY_BITS << 20 | (pokerval & 0xfffff));
                if (K > 2 && tables.hilo) store(out + 2 * room + at, rating >> 16);
            }
        }
    }

  private:
    template <int K>
    struct Row {
        Hand<K> hand;
        Board board;
        Vec fault;
    };

    template <int K>
    FN void read(Vec index, Row<K>& row) const {
        const Tables& tables = *header.tables;
        Vec hole_ranks[K], board_ranks[5], fault = splat(0);
        Cards hole = read_cards(holes, index, K, hole_ranks, fault);
        Cards common = read_cards(boards, index, (u32)board_size, board_ranks, fault);
        fault |= hole.hi >> 31;
        hole.hi &= 0x1fff1fff, common.hi &= 0x1fff1fff;
        fault |= (hole | common).ranks() & ((1u << tables.lowest_rank) - 1);
        row = {Hand<K>(tables, hole, hole_ranks), Board(tables, common, board_ranks),
               fault | hole.shared_with(common)};
    }

    // The `size` cards of a row. Any that is missing sets the top bit, and has the rank NO_RANK.
    template <int MOST>
    FN Cards read_cards(const u8* array, Vec index, u32 size, Vec (&ranks)[MOST], Vec& fault) const {
        const u32 bytes = (u32)rows * size, last_word = bytes > 4 ? bytes - 4 : 0;
        Cards cards = Cards::same(0), sums = cards;
        Vec bits = splat(0);
        UNROLL for (u32 i = 0; i < MOST; i++) {
            if (i % 4 == 0) {
                Vec word = splat(~0u);
                if (i < size) {
                    Vec wanted = index * size + i, start = smaller(wanted, splat(last_word));
                    word = gather_bytes(array, start) >> 8 * (wanted - start);
                    if (size - i < 4) word |= ~0u << 8 * (size - i);
                }
                bits = (word >> 2 & 0x0f0f0f0f) | (word << 4 & 0x30303030);
            }
            Vec bit = bits >> i % 4 * 8 & 0xff;
            Cards card = {bit_or_none(bit), bit_or_none(bit ^ 32)};
            cards = cards | card;
            sums.lo += card.lo, sums.hi += card.hi;
            ranks[i] = smaller(bit & 15, splat(NO_RANK));
        }
        fault |= (sums.lo ^ cards.lo) | (sums.hi ^ cards.hi) << 1;  // a duplicate carries
        return cards;
    }
};

// Every hand against every other, over some boards. A unit is one hand; its output is
// [2][count]: the half pots that it wins from each hand, and the boards that they both fit.
struct Versus {
    Header header;
    u64 count;
    u64 boards;
    const u32* strengths;  // [boards][count], 0 where the board blocks the hand

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const u32 hands = (u32)count;
        u32* __restrict__ halves = (u32*)header.out + (unit - header.first) * 2 * hands;
        u32* __restrict__ met = halves + hands;
        KEEP_LOOP for (u64 board = 0; board < boards; board++) {
            const u32* __restrict__ rivals = strengths + board * hands;
            const u32 mine = rivals[unit];
            if (!mine) continue;
            for (u32 j = team.rank; j < hands; j += Team::SIZE) {
                halves[j] += rivals[j] ? (mine > rivals[j]) + (mine >= rivals[j]) : 0;
                met[j] += rivals[j] != 0;
            }
        }
    }
};

#define KERNELS(X) \
    X(Evaluate, 2) X(Evaluate, 4) X(Evaluate, 5) X(Evaluate, 6) \
    X(Versus, 2)
