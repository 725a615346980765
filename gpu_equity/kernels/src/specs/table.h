// Generated from specs/table.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/lookup_tables.h"
constexpr u32 SHARE = 0u;
constexpr u32 ASIDE = 1u;
constexpr u32 WINS = 2u;
constexpr u32 TIES = 3u;
constexpr u32 FIRST_CATEGORY = 4u;
constexpr u32 FIELDS = 13u;
constexpr u32 MOST_SLOTS = 25u;
constexpr u32 LANE_BOARDS = 2048u;
constexpr u32 FRACTION_BITS = 21u;
constexpr u32 BASIC_WORDS = 4u;
constexpr u32 ASIDE_WORDS = 5u;
constexpr u32 TWO_BOARD_WORDS = 6u;
constexpr u32 CODE_WORDS = 7u;
constexpr u32 ENUMERATION_WORDS = 10u;
#define FIELDS_OF_Range const u64* combos; const u64* aliases; const double* weights; u64 count; u64 uneven; u64 joined; const u32* members; const u32* members_before; const u32* member_codes; const u32* codes; const u32* boosts; u64 tier_shift; static constexpr u32 PACKED_BYTES = 96;
#define FIELDS_OF_Table u64 seats; u64 boards; u64 eligible; const u64* known; Range ranges[25]; static constexpr u32 PACKED_BYTES = 2432;
FN constexpr u32 totals_width(u32 seats) { return (1 + (seats * 13)); }
FN constexpr u32 hand_words(u32 hole) { return (2 + ((((hole * (hole - 1)) / 2) / 4) + 1)); }
