// Rows of weights times a square matrix that is stored in panels of LANES columns.
//
// Each sum runs down its column in order, so a row's bits do not depend on the rows beside it.
#pragma once
#include "platform/packs.h"

template <class Float>
struct MatrixProduct {
    const float* matrix;
    u32 size;
    Float* packed;  // the weights: tile after tile, each as [size][its rows]
    u32 rows;

    // Rows are multiplied in tiles. The last rows get smaller ones.
    FN u32 tile_from(u32 first) const { return rows - first >= TILE_ROWS ? TILE_ROWS : rows - first >= 3 ? 3 : 1; }

    // Sets a row's weights to weight(0), weight(1) and so on.
    template <class Weight>
    FN void set_row(u32 row, const Team& team, Weight weight) const {
        u32 first = row - row % TILE_ROWS;
        while (first + tile_from(first) <= row) first += tile_from(first);
        const u64 step = tile_from(first);
        Float* to = packed + (u64)first * size + (row - first);
        KEEP_LOOP for (u32 i = team.rank; i < size; i += Team::SIZE) to[i * step] = weight(i);
    }

    // Calls visit(row, first column, columns, their sums) until the product is covered.
    template <class Visit>
    FN void multiply(const Team& team, Visit visit) const {
        team.sync();
        KEEP_LOOP for (u32 column = team.rank; column < size; column += STRIP * Team::SIZE) {
            KEEP_LOOP for (u32 row = 0; row < rows; row += tile_from(row)) {
                if (tile_from(row) == TILE_ROWS) tile<TILE_ROWS>(row, column, visit);
                else if (tile_from(row) == 3) tile<3>(row, column, visit);
                else tile<1>(row, column, visit);
            }
        }
    }

  private:
    // A thread does a strip of this many packs, and columns, at a time.
    static constexpr u32 PACKS = Team::SIZE > 1 ? 1 : WIDTH > 1 ? 2 : 4, STRIP = PACKS * ACROSS<Float>;
    typedef Pack<Float, ACROSS<Float>> Floats;

    template <u32 ROWS, class Visit>
    OUTLINED void tile(u32 row, u32 column, Visit& visit) const {
        const float* entries = matrix + (u64)(column - column % LANES) * size + column % LANES;
        const Float* weights = packed + (u64)row * size;
        Floats sums[ROWS][PACKS] = {};
        UNROLL_BY_4 for (u32 i = 0; i < size; i++, entries += LANES, weights += ROWS) {
            Floats some[PACKS];
            UNROLL for (u32 p = 0; p < PACKS; p++) {
                load_floats(entries + p * ACROSS<Float>, some[p]);
                if (p * ACROSS<Float> % 16 == 0) prefetch(entries + p * ACROSS<Float> + 32 * LANES);
            }
            UNROLL for (u32 r = 0; r < ROWS; r++) {
                UNROLL for (u32 p = 0; p < PACKS; p++) sums[r][p] = multiply_add(some[p], weights[r], sums[r][p]);
            }
        }
        union {
            Floats packs[ROWS][PACKS];
            Float values[ROWS][STRIP];
        } done;
        UNROLL for (u32 r = 0; r < ROWS; r++) {
            UNROLL for (u32 p = 0; p < PACKS; p++) done.packs[r][p] = sums[r][p];
        }
        const u32 columns = STRIP > 1 && size - column < STRIP ? size - column : STRIP;
        for (u32 r = 0; r < ROWS; r++) visit(row + r, column, columns, done.values[r]);
    }
};
