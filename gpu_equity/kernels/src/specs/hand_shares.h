// Generated from specs/hand_shares.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/lookup_tables.h"
#include "specs/platform.h"
constexpr u32 SHEET_DEALS = 32u;
constexpr u32 MOST_SHEETS = 128u;
constexpr u32 MOST_OPPONENTS = 22u;
constexpr u32 LOW_PAIRS = 28u;
constexpr u32 FREE = 0u;
constexpr u32 SHARING = 52u;
constexpr u32 HIGH = 96u;
constexpr u32 HAS_LOW = 2748u;
constexpr u32 LOW = 2749u;
constexpr u32 ROW = 0u;
constexpr u32 SUITS = 32u;
constexpr u32 BEST = 64u;
constexpr u32 FLUSH_SUIT = 96u;
constexpr u32 OUTCOME_WORDS = 100u;
constexpr u32 SHARES_WORD = 0u;
constexpr u32 DEALS_WORD = 1u;
constexpr u32 TALLY_WORDS = 2u;
constexpr u32 WON = 0u;
constexpr u32 MET = 1u;
constexpr u32 WON_WON = 2u;
constexpr u32 WON_MET = 3u;
constexpr u32 MET_MET = 4u;
constexpr u32 SERVED = 5u;
constexpr u32 SUMS = 6u;
FN constexpr u32 sheet_rows(u32 hilo) { return (2749 + (56 * hilo)); }
#define FIELDS_OF_PairOutcomes Header<u32> header; u64 seats; u64 players; u64 sheets; const u64* deals; static constexpr u32 PACKED_BYTES = 56;
#define FIELDS_OF_HandShares Header<double> header; u64 batches; u64 sheets; const u32* outcomes; const double* weights; u64 count; const u64* hands; static constexpr u32 PACKED_BYTES = 72;
