// Rates hands whose cards are all given.
#pragma once
#include "platform/team.h"
#include "poker/rating.h"
#include "specs/evaluate.h"

// A unit rates EVALUATE_ROWS rows. A row with too few cards, a duplicate or a card not in the deck
// gets strength 0, and adds to the output.
struct Evaluate {
    FIELDS_OF_Evaluate

    // The lookup tables are larger than a CPU's L1 and L2 caches, so it reads several Vecs of rows and
    // prefetches their entries before it uses any. A GPU hides that latency with other warps.
    template <int K>
    FN void run(u64 unit, const Team& team) const {
        constexpr u32 AHEAD = WIDTH > 1 ? 4 : 1;
        const LookupTables& tables = *header.tables;
        const u32 count = (u32)rows;
        const u32 end = (u32)(unit + 1) * EVALUATE_ROWS < count ? (u32)(unit + 1) * EVALUATE_ROWS : count;
        Vec faults = splat(0);
        KEEP_LOOP for (u32 at = (u32)unit * EVALUATE_ROWS + team.rank; at < end;) {
            Row<K> ahead[AHEAD];
            for (u32 i = 0; i < AHEAD; i++) {
                read(smaller(at + i * WIDTH + lane_numbers(), splat(count - 1)), ahead[i]);
                prefetch(tables.rows, ahead[i].board.row + (ahead[i].hand.packed[0] & 0xff));
            }
            for (u32 i = 0; i < AHEAD && at < end; i++, at += Team::SPAN) {
                const Row<K>& row = ahead[i];
                Vec rating = when(row.fault == 0, row.hand.template rate<true>(tables, row.board));
                Vec key = rating & 0xffff, pokerval = gather(tables.pokerval, key);
                faults |= row.fault;
                store_rows(pokervals, at, pokerval);
                store_rows(strengths, at, key >> KEY_BITS << 20 | (pokerval & 0xfffff));
                if (K > 2 && lows) store_rows(lows, at, rating >> 16);
            }
        }
        if (any(faults != 0)) Team::add(*header.out, 1u);
    }

  private:
    FN void store_rows(u32* out, u32 at, Vec values) const {
        if (WIDTH == 1 || at + WIDTH <= rows) return store(out + at, values);
        u32 lanes[WIDTH];
        store(lanes, values);
        for (u32 lane = 0; at + lane < rows; lane++) out[at + lane] = lanes[lane];
    }

    // An array of fewer than four bytes, as a word.
    static FN u32 short_word(const u8* array, u32 bytes) {
        u32 word = 0;
        KEEP_LOOP for (u32 byte = 0; byte < bytes; byte++) word |= array[byte] << 8 * byte;
        return word;
    }

    template <int K>
    struct Row {
        Hand<K> hand;
        Board board;
        Vec fault;
    };

    template <int K>
    FN void read(Vec index, Row<K>& row) const {
        const LookupTables& tables = *header.tables;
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
                    word = bytes < 4 ? splat(short_word(array, bytes)) : gather_bytes(array, start);
                    word >>= 8 * (wanted - start);
                    if (size - i < 4) word |= ~0u << 8 * (size - i);
                    // The top bit of each byte from 52 to 254.
                    const Vec low = word & 0x7f7f7f7f;
                    fault |= (((low + 0x4c4c4c4c) | word) ^ ((low + 0x01010101) & word)) & 0x80808080;
                }
                bits = (word >> 2 & 0x0f0f0f0f) | (word << 4 & 0x30303030);
            }
            Vec bit = bits >> i % 4 * 8 & 0xff;
            Cards card = {bit_or_none(bit), bit_or_none(bit ^ 32)};
            cards = cards | card;
            sums.lo += card.lo, sums.hi += card.hi;
            ranks[i] = smaller(bit & 15, splat(NO_RANK));
        }
        fault |= (sums.lo ^ cards.lo) | (sums.hi ^ cards.hi) << 1;  // a duplicate card causes a carry
        return cards;
    }
};

#define KERNELS(X) X(Evaluate, 2) X(Evaluate, 4) X(Evaluate, 5) X(Evaluate, 6)
