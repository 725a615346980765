// Numbers the strengths that occur on one board, weakest first.
#pragma once
#include "platform/team.h"
#include "poker/rating.h"

// A bitmap over all keys.
struct Levels {
    static_assert(KEY_WORDS % LANES == 0, "whole teams sum them");

    u32 seen[KEY_WORDS], before[KEY_WORDS], count;

    FN void clear(const Team& team) {
        team.sync();
        for (u32 i = team.rank; i < sizeof(Levels) / 4; i += Team::SIZE) ((u32*)this)[i] = 0;
        team.sync();
    }

    FN void note_key(const LookupTables& tables, u32 rating) {
        u32 key = dense(tables, rating);
        if (!(seen[key / 32] >> key % 32 & 1)) Team::set_bits(seen[key / 32], 1u << key % 32);
    }

    FN void number(const Team& team) {
        team.sync();
        u32 found = 0;
        KEEP_LOOP for (u32 i = team.rank; i < KEY_WORDS; i += Team::SIZE) {
            before[i] = team.running_sum(count_bits(seen[i]), found);
        }
        if (team.rank == 0) count = found;
        team.sync();
    }

    FN u32 of(const LookupTables& tables, u32 rating) const {
        u32 key = dense(tables, rating);
        return before[key / 32] + count_bits(seen[key / 32] & ((1u << key % 32) - 1));
    }

  private:
    static FN u32 dense(const LookupTables& tables, u32 rating) {
        return tables.keys_before[rating >> KEY_BITS & 15] + (rating & 4095);
    }
};
static_assert(sizeof(Levels) <= LEVELS_BYTES, "see specs/lookup_tables.py");
