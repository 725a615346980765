// Generated from specs/play_flops.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/platform.h"
constexpr u32 BLOCK_DEALS = 32u;
constexpr u32 CARD_BITS = 64u;
constexpr u32 NO_COLUMN = 255u;
constexpr u32 ALL = 0u;
constexpr u32 ALL_ALL = 1u;
constexpr u32 OPEN = 2u;
constexpr u32 OPEN_OPEN = 3u;
constexpr u32 OPEN_ALL = 4u;
constexpr u32 DEALT = 5u;
constexpr u32 DEALT_DEALT = 6u;
constexpr u32 PLAYED = 7u;
constexpr u32 FIRST_COLUMN = 8u;
constexpr u32 POTS = 0u;
constexpr u32 POTS_POTS = 1u;
constexpr u32 POTS_DEALT = 2u;
constexpr u32 COLUMN_SUMS = 3u;
constexpr u32 OPEN_WORD = 0u;
constexpr u32 DEALT_WORD = 1u;
constexpr u32 FIRST_TALLY = 2u;
FN constexpr u32 flop_width(u32 columns) { return (8 + (columns * 3)); }
#define FIELDS_OF_DealPool u64 batches; u64 blocks; u64 seats; const u64* cards; static constexpr u32 PACKED_BYTES = 32;
#define FIELDS_OF_FreeCards Header<u32> header; DealPool pool; static constexpr u32 PACKED_BYTES = 56;
#define FIELDS_OF_PlayFlops Header<double> header; u64 seed; u64 round; u64 gone; u64 undealt; const u64* flops; const u32* spans; const u8* needs; u64 columns; const u8* seat_columns; const double* weights; const u32* free; DealPool pool; static constexpr u32 PACKED_BYTES = 144;
