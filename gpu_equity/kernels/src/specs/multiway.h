// Generated from specs/multiway.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/lookup_tables.h"
#include "specs/platform.h"
constexpr u32 GROSS = 0u;
constexpr u32 MASS = 1u;
constexpr u32 SHARES = 2u;
constexpr u32 WON = 3u;
constexpr u32 TIED = 4u;
constexpr u32 CATEGORY = 5u;
constexpr u32 FIGURES = 14u;
constexpr u32 A = 0u;
constexpr u32 B = 1u;
constexpr u32 BOTH = 2u;
constexpr u32 SUMS = 3u;
constexpr u32 COLUMNS = 52u;
FN constexpr u32 sums_span(u32 width) { return (width + 4); }
struct MultiwayShared {
    double* tallies; u32* seen;
    FN MultiwayShared(void* base) {
        this->tallies = (double*)((u8*)base + 0);
        this->seen = (u32*)((u8*)base + 3584);
    }
};
struct MultiwayScratch {
    double* levels; u32* keys; double* sums;
    FN MultiwayScratch(void* base) {
        this->levels = (double*)((u8*)base + 0);
        this->keys = (u32*)((u8*)base + 21632);
        this->sums = (double*)((u8*)base + 27008);
    }
};
#define FIELDS_OF_Multiway Header<double> header; u64 board_count; u64 passes; u64 pieces; u64 piece_size; u64 deals; const u64* boards; const double* board_weights; u64 combo_count; const u64* combos; const u32* pairs; const u32* columns; u64 common; u64 width; const double* weights; const u64* partners; const double* least; u64 eligible; u64 listed; const u32* starts; const u32* listed_pairs; const double* listed_weights; static constexpr u32 PACKED_BYTES = 192;
