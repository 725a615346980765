// Generated from specs/evolve.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/platform.h"
constexpr u32 MOST_POOL = 12u;
constexpr u32 TRIALS = 0u;
constexpr u32 RETURNED = 1u;
constexpr u32 SUMS = 2u;
FN constexpr u32 pair_word(u32 pool, u32 lower, u32 higher) { return ((pool + ((higher * (higher - 1)) / 2)) + lower); }
#define FIELDS_OF_Evolve Header<u64> header; u64 seed; u64 round; u64 seats; u64 deals; u64 pool; const u32* good; const u32* cell_steps; const u32* rows; const u32* within_row; static constexpr u32 PACKED_BYTES = 96;
