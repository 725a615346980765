// Generated from specs/sample.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/amounts.h"
#include "specs/chain.h"
#include "specs/lookup_tables.h"
#include "specs/platform.h"
#include "specs/table.h"
constexpr u32 ATTEMPTS = 512u;
constexpr u32 COUNTED = 8u;
FN constexpr u32 first_board_width(u32 players, u32 boards) { return ((2 * players) * (boards - 1)); }
struct SampleScratch {
    u32* before; u32* first_board; u32* size; u8* amounts;
    FN SampleScratch(void* base, u64 players) {
        this->before = (u32*)((u8*)base + 0);
        this->first_board = (u32*)((u8*)base + (0 + (4 * ((2 * players) * 32))));
        this->size = (u32*)((u8*)base + ((0 + (4 * ((2 * players) * 32))) + (4 * ((2 * players) * 32))));
        this->amounts = (u8*)((u8*)base + (((0 + (4 * ((2 * players) * 32))) + (4 * ((2 * players) * 32))) + 8));
    }
};
#define FIELDS_OF_Sample Header<u64> header; u64 trials; u64 leg; u64 players; u64 runs; u64 room; Chain chain; Table table; static constexpr u32 PACKED_BYTES = 2656;
#define FIELDS_OF_Attempt Header<u64> header; u64 seed; u64 groups; Table table; static constexpr u32 PACKED_BYTES = 2472;
