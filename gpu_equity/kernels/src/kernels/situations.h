// Checks rows of raw cards, and counts them by the size of the board, so that a call can be
// planned or refused before any costly work. A unit is SURVEY_ROWS rows.
#pragma once
#include "poker/situation.h"

struct Survey {
    FIELDS_OF_Survey

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const u64 start = unit * SURVEY_ROWS;
        const u32 count = situations.rows - start < SURVEY_ROWS ? (u32)(situations.rows - start) : SURVEY_ROWS;
        u32* out = header.out + (unit - header.first) * SURVEY_WORDS;
        u32 first_fault = 0;
        KEEP_LOOP for (u32 at = 0; at < count; at += Team::SIZE) {
            bool bad = false;
            if (at + team.rank < count) {
                const Situation<K> row(*header.tables, situations, start + at + team.rank);
                bad = row.faulty || (row.blocked() && !blocked);
                if (blocked) blocked[start + at + team.rank] = row.blocked();
                if (!row.faulty && !row.blocked()) Team::add(out[count_bits(row.board)], 1u);
            }
            const u64 faults = team.sum((u64)bad << team.rank);
            if (faults && !first_fault) first_fault = 1 + at + lowest_bit(faults);
        }
        if (team.rank == 0) out[FIRST_FAULT] = first_fault;
    }
};

#define KERNELS(X) X(Survey, 2) X(Survey, 4) X(Survey, 5) X(Survey, 6)
