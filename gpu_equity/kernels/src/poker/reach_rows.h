// A unit's rows of weights, and their way into and out of the lanes of vectors.
#pragma once
#include "poker/fixed_row.h"
#include "poker/hand_order.h"

struct Hands { FIELDS_OF_Hands };
struct Reach { FIELDS_OF_Reach };

// What a unit's groups of rows share: the scratch memory, and which hands the board leaves open.
struct RowBlock {
    const Hands& hands;
    const Reach& reach;
    const Team& team;
    const ShowdownScratch memory;
    const u64 first;
    const u32 rows;
    const u64 board, gone;

    OUTLINED RowBlock(const Hands& hands, const Reach& reach, u64 number, u64 columns, const Team& team)
        : hands(hands), reach(reach), team(team),
          memory(team.scratch, hands.room, hands.slot_count, reach.unit_rows >= FEWEST_ACROSS ? VECTOR_WORDS : 1,
                 reach.unit_rows, columns),
          first(number * reach.unit_rows),
          rows((u32)(reach.rows - first < reach.unit_rows ? reach.rows - first : reach.unit_rows)),
          board(reach.boards[first * reach.board_step]), gone(reach.boards[first * reach.board_step + 1]) {
        const u64* masks = hands.masks;
        const u64 count = hands.count, out_of_play = gone;
        u32* open = memory.open;
        for (u64 i = team.rank; i < count; i += Team::SIZE) open[i] = (masks[i] & out_of_play) == 0;
        team.sync();
    }

    template <int K>
    FN HandOrder<K> hand_order(const LookupTables& tables) const {
        return {tables, hands.masks, (u32)hands.count, memory.ratings, *(Levels*)team.shared};
    }
};

// Up to N of a block's rows, as whole numbers, and what their hands win.
template <class Sum, u32 N>
struct RowGroup {
    typedef Pack<Sum, N> Sums;

    const RowBlock& block;
    const u32 count, rows;
    Sums* const weights;  // and then the masses
    Sums* const won;      // twice the weight that a hand beats, plus the weight that it ties

    FN RowGroup(const RowBlock& block, u32 first)
        : block(block), count((u32)block.hands.count), rows(block.rows - first < N ? block.rows - first : N),
          weights((Sums*)block.memory.weights), won((Sums*)block.memory.won) {}

    template <class Float>
    OUTLINED void load(const Float* source, FixedRow<Float, Sum>* fixed) const {
        const Team& team = block.team;
        const Reach& reach = block.reach;
        const u32* open = block.memory.open;
        team.sync();
        for (u32 row = 0; row < rows; row++) {
            fixed[row].measure(source + row * reach.row_step, open, count, (u32)reach.bits, team);
        }
        if constexpr (N == 1) {
            fixed->round(open, 0, count, (Sum)reach.equities, weights, team);
        } else {
            Sums* stage = (Sums*)block.memory.stage;
            clear(stage, STAGED_HANDS);
            for (u32 at = 0; at < count; at += STAGED_HANDS) {
                const u32 some = count - at < STAGED_HANDS ? count - at : STAGED_HANDS;
                for (u32 row = 0; row < rows; row++) {
                    fixed[row].round(open, at, some, (Sum)reach.equities, (Sum*)stage + row * STAGED_HANDS, team);
                }
                for (u32 i = 0; i < some; i += N) transpose<N>(stage + i / N, STAGED_HANDS / N, weights + at + i, 1);
            }
        }
        clear(won, (u32)block.hands.room);
    }

    // Calls visit(row, first hand, hands, their weights or masses, their `won`) until all are covered.
    template <class Visit>
    FN void each_row(Visit visit) const {
        if constexpr (N == 1) {
            visit(0, 0, count, weights, won);
        } else {
            const Sum* stage = (Sum*)block.memory.stage;
            for (u32 at = 0; at < count; at += STAGED_HANDS) {
                const u32 some = count - at < STAGED_HANDS ? count - at : STAGED_HANDS;
                stage_rows(at, some);
                for (u32 row = 0; row < rows; row++) {
                    visit(row, at, some, stage + row * STAGED_HANDS, stage + (N + row) * STAGED_HANDS);
                }
            }
        }
    }

    FN void clear(Sums* array, u32 length) const {
        const Team& team = block.team;
        team.sync();
        for (u64 i = team.rank; i < length; i += Team::SIZE) array[i] = Sums{};
        team.sync();
    }

  private:
    OUTLINED void stage_rows(u32 at, u32 some) const {
        Sums* stage = (Sums*)block.memory.stage;
        for (u32 i = 0; i < some; i += N) {
            transpose<N>(weights + at + i, 1, stage + i / N, STAGED_HANDS / N);
            transpose<N>(won + at + i, 1, stage + STAGED_HANDS + i / N, STAGED_HANDS / N);
        }
    }
};
