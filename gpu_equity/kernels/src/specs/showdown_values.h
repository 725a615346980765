// Generated from specs/showdown_values.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/hand_levels.h"
#include "specs/lookup_tables.h"
constexpr u32 VECTOR_WORDS = 8u;
constexpr u32 FEWEST_ACROSS = 3u;
constexpr u32 ROW_OK = 0u;
constexpr u32 IMPRECISE = 1u;
constexpr u32 TOO_LARGE = 2u;
constexpr u32 BAD_WEIGHT = 3u;
constexpr u32 TRUSTED_BITS = 29u;
struct ShowdownScratch {
    u64* weights; u64* won; u64* sums; u64* packed; double* factors; u32* open; u32* ratings; u32* order; u32* ends;
    FN ShowdownScratch(void* base, u64 room, u64 slots, u64 words, u64 unit_rows, u64 columns) {
        this->weights = (u64*)((u8*)base + 0);
        this->won = (u64*)((u8*)base + (0 + (8 * (words * room))));
        this->sums = (u64*)((u8*)base + ((0 + (8 * (words * room))) + (8 * (words * room))));
        this->packed = (u64*)((u8*)base + (((0 + (8 * (words * room))) + (8 * (words * room))) + (8 * (words * slots))));
        this->factors = (double*)((u8*)base + ((((0 + (8 * (words * room))) + (8 * (words * room))) + (8 * (words * slots))) + (8 * (unit_rows * columns))));
        this->open = (u32*)((u8*)base + (((((0 + (8 * (words * room))) + (8 * (words * room))) + (8 * (words * slots))) + (8 * (unit_rows * columns))) + (8 * (2 * unit_rows))));
        this->ratings = (u32*)((u8*)base + ((((((0 + (8 * (words * room))) + (8 * (words * room))) + (8 * (words * slots))) + (8 * (unit_rows * columns))) + (8 * (2 * unit_rows))) + (4 * room)));
        this->order = (u32*)((u8*)base + (((((((0 + (8 * (words * room))) + (8 * (words * room))) + (8 * (words * slots))) + (8 * (unit_rows * columns))) + (8 * (2 * unit_rows))) + (4 * room)) + (4 * room)));
        this->ends = (u32*)((u8*)base + ((((((((0 + (8 * (words * room))) + (8 * (words * room))) + (8 * (words * slots))) + (8 * (unit_rows * columns))) + (8 * (2 * unit_rows))) + (4 * room)) + (4 * room)) + (4 * room)));
    }
};
#define FIELDS_OF_Hands u64 count; u64 room; const u64* masks; u64 slot_count; const u32* slots; static constexpr u32 PACKED_BYTES = 40;
#define FIELDS_OF_Reach u64 rows; u64 unit_rows; const float* singles; const double* doubles; u64 row_step; const u64* boards; u64 board_step; u64 bits; u64 equities; static constexpr u32 PACKED_BYTES = 72;
#define FIELDS_OF_Outcomes u64 showdowns; const u32* order; const u32* ends; u64 level_count; const float* matrix; u64 columns; const u32* places; const u64* won; u64 check_only; static constexpr u32 PACKED_BYTES = 72;
#define FIELDS_OF_ShowdownValues Header<u32> header; Hands hands; Reach reach; Outcomes outcomes; float* single_values; float* single_mass; double* double_values; double* double_mass; static constexpr u32 PACKED_BYTES = 240;
#define FIELDS_OF_SweepRunouts Header<u64> header; Hands hands; Reach reach; u64 runout_count; const u64* runouts; u64 unit_runouts; static constexpr u32 PACKED_BYTES = 160;
