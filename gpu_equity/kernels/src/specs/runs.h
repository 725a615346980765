// Generated from specs/runs.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/amounts.h"
#include "specs/platform.h"
#include "specs/table.h"
constexpr u32 BINOMIAL_ROW = 53u;
constexpr u32 PLAYER_WORDS = 3u;
constexpr u32 LANE_WORDS = 3u;
struct RunsShared {
    double* weights; u32* hands;
    FN RunsShared(void* base) {
        this->weights = (double*)((u8*)base + 0);
        this->hands = (u32*)((u8*)base + 256);
    }
};
#define FIELDS_OF_Runs Header<double> header; u64 units; u64 passes; u64 deals; u64 beginnings; u64 split; u64 players; u64 runs; u64 room; u64 last; u64 needs; u64 other_needs; u64 runout_count; const u32* runouts; const u64* binomials; Table table; static constexpr u32 PACKED_BYTES = 2568;
