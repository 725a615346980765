// Generated from specs/symbols.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/platform.h"
constexpr u32 ROYAL_FLUSH = 2148457658u;
constexpr u32 ROYALS = 9u;
constexpr u32 BEST_POKERVAL = 10u;
constexpr u32 AT_BEST = 11u;
enum Task : u32 { OUTS = 0, HOLDINGS = 1, RUN = 2, RON = 3, RUN_NUTS = 4, RON_NUTS = 5, HEADS_UP = 6 };
#define FIELDS_OF_Symbols Header<u32> header; u64 task; u64 width; u64 rows; u64 parts_log2; const u64* holes; const u64* boards; u64 draw_count; const u64* draws; static constexpr u32 PACKED_BYTES = 88;
