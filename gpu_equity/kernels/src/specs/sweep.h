// Generated from specs/sweep.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/lookup_tables.h"
#include "specs/platform.h"
constexpr u32 HIGH = 0u;
constexpr u32 LOW = 1u;
constexpr u32 VILLAIN_LOW = 2u;
constexpr u32 SCOOPED = 3u;
constexpr u32 LOST = 4u;
constexpr u32 HERO_CATEGORY = 5u;
constexpr u32 VILLAIN_CATEGORY = 14u;
constexpr u32 TOTALS = 23u;
constexpr u32 NO_SAME_COMBO = 4294967295u;
constexpr u32 MOST_LEVELS = 192u;
constexpr u32 COLUMNS = 56u;
constexpr u32 KINDS = 384u;
constexpr u32 SET_WORDS = 21u;
FN constexpr u32 hand_width(u32 channels, u32 details, u32 bins) { return (((2 * channels) + (2 * details)) + bins); }
struct SweepShared {
    u8* levels; double* sums;
    FN SweepShared(void* base) {
        this->levels = (u8*)((u8*)base + 0);
        this->sums = (double*)((u8*)base + 2568);
    }
};
struct SweepScratch {
    u64* grid; u32* kinds; u32* hero_places; u32* hero_ratings; u32* villain_places; u32* villain_ratings; u64* left; u64* blockers; u64* holders; u32* end_rows;
    FN SweepScratch(void* base, u64 heroes, u64 villains) {
        this->grid = (u64*)((u8*)base + 0);
        this->kinds = (u32*)((u8*)base + 86464);
        this->hero_places = (u32*)((u8*)base + 88000);
        this->hero_ratings = (u32*)((u8*)base + (88000 + (4 * ((((heroes + 32) - 1) / 32) * 32))));
        this->villain_places = (u32*)((u8*)base + ((88000 + (4 * ((((heroes + 32) - 1) / 32) * 32))) + (4 * ((((heroes + 32) - 1) / 32) * 32))));
        this->villain_ratings = (u32*)((u8*)base + (((88000 + (4 * ((((heroes + 32) - 1) / 32) * 32))) + (4 * ((((heroes + 32) - 1) / 32) * 32))) + (4 * ((((villains + 32) - 1) / 32) * 32))));
        this->left = (u64*)((u8*)base + ((((88000 + (4 * ((((heroes + 32) - 1) / 32) * 32))) + (4 * ((((heroes + 32) - 1) / 32) * 32))) + (4 * ((((villains + 32) - 1) / 32) * 32))) + (4 * ((((villains + 32) - 1) / 32) * 32))));
        this->blockers = (u64*)((u8*)base + (((((88000 + (4 * ((((heroes + 32) - 1) / 32) * 32))) + (4 * ((((heroes + 32) - 1) / 32) * 32))) + (4 * ((((villains + 32) - 1) / 32) * 32))) + (4 * ((((villains + 32) - 1) / 32) * 32))) + (8 * (villains + 1))));
        this->holders = (u64*)((u8*)base + ((((((88000 + (4 * ((((heroes + 32) - 1) / 32) * 32))) + (4 * ((((heroes + 32) - 1) / 32) * 32))) + (4 * ((((villains + 32) - 1) / 32) * 32))) + (4 * ((((villains + 32) - 1) / 32) * 32))) + (8 * (villains + 1))) + 416));
        this->end_rows = (u32*)((u8*)base + (((((((88000 + (4 * ((((heroes + 32) - 1) / 32) * 32))) + (4 * ((((heroes + 32) - 1) / 32) * 32))) + (4 * ((((villains + 32) - 1) / 32) * 32))) + (4 * ((((villains + 32) - 1) / 32) * 32))) + (8 * (villains + 1))) + 416) + 8736));
    }
};
#define FIELDS_OF_HeadsUp const u64* boards; u64 runout_count; const u64* runouts; const u32* copies; const u64* heroes; const u64* hero_spans; u64 most_heroes; const u32* same_combos; const u64* villains; u64 villain_count; static constexpr u32 PACKED_BYTES = 80;
#define FIELDS_OF_SweepRanges Header<double> header; const u64* hero_weights; const u64* villain_weights; const u32* villain_same_combos; HeadsUp heads_up; static constexpr u32 PACKED_BYTES = 128;
#define FIELDS_OF_SweepHands Header<u64> header; u64 channels; const u64* weights; u64 weights_by_row; u64 bins; u64 potential; u64 hand_endings; u64 endings; HeadsUp heads_up; static constexpr u32 PACKED_BYTES = 160;
