// Generated from specs/evaluate.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
constexpr u32 EVALUATE_ROWS = 256u;
#define FIELDS_OF_Evaluate Header<u32> header; u64 rows; u64 board_size; const u8* holes; const u8* boards; u32* pokervals; u32* strengths; u32* lows; static constexpr u32 PACKED_BYTES = 80;
