// Generated from specs/hand_levels.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/lookup_tables.h"
#include "specs/platform.h"
constexpr u32 LEVEL_COUNT = 512u;
constexpr u32 LEVEL_BITS = 10u;
constexpr u32 WORD_LEVELS = 3u;
constexpr u32 MOST_LEVEL_WORDS = 1023u;
#define FIELDS_OF_LevelHands Header<u32> header; u64 count; const u64* hands; u64 board_count; const u64* boards; static constexpr u32 PACKED_BYTES = 56;
#define FIELDS_OF_CountWins Header<u32> header; u64 count; u64 words; const u32* levels; static constexpr u32 PACKED_BYTES = 48;
