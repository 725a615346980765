// Generated from specs/lookup_tables.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
constexpr u32 CATEGORIES = 9u;
constexpr u32 KEY_BITS = 12u;
constexpr u32 NO_RANK = 13u;
constexpr u32 POT = 720720u;
constexpr u32 ROW_WIDTH = 96u;
struct LookupTables {
    u16 rows[822528];
    u16 flush[8192];
    u8 low[65536];
    u8 nth_rank[131072];
    u32 pokerval[36864];
    u32 row_step[5][16];
    u32 pair_step[16];
    u32 keys_before[16];
    u32 split[32];
    u32 leftover[32];
    u32 choose[6][64];
    u32 hilo;
    u32 flush_key;
    u32 lowest_rank;
    u32 padding[13];
};
static_assert(sizeof(LookupTables) == 2007808, "NumPy adds no padding");
constexpr u32 CARDS = 52u;
constexpr u32 COMBOS = 1326u;
constexpr u32 KEY_WORDS = 320u;
constexpr u32 LEVELS_BYTES = 2568u;
