// Generated from specs/evaluate.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
constexpr u32 EVALUATE_ROWS = 256u;
constexpr u32 HALVES_WON = 0u;
constexpr u32 BOARDS_MET = 1u;
constexpr u32 VERSUS_SUMS = 2u;
#define FIELDS_OF_Evaluate Header<u32> header; u64 rows; u64 board_size; const u8* holes; const u8* boards; u32* pokervals; u32* strengths; u32* lows; static constexpr u32 PACKED_BYTES = 80;
#define FIELDS_OF_Versus Header<u32> header; u64 count; u64 boards; const u32* strengths; static constexpr u32 PACKED_BYTES = 48;
