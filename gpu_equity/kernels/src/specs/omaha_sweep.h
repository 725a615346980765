// Generated from specs/omaha_sweep.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/lookup_tables.h"
#include "specs/platform.h"
constexpr u32 MOST_TAIL = 5u;
constexpr u64 NO_HISTOGRAM = 18446744073709551615u;
constexpr u32 MOST_LEVELS = 160u;
constexpr u32 MOST_LOWS = 32u;
constexpr u32 PAIRS_AT = 52u;
constexpr u32 TRIPLES_AT = 1378u;
constexpr u32 QUADS_AT = 23478u;
constexpr u32 FIXED_BYTES = 65536u;
constexpr u32 ENTRY_WORDS = 2u;
constexpr u32 SORT_COLUMNS = 4u;
enum Lows : u32 { WORSE = 0, EQUAL = 1, BETTER = 2, NO_LOWS = 3 };
constexpr u32 BEATEN = 0u;
constexpr u32 REACHED = 4u;
constexpr u32 MET = 8u;
constexpr u32 VILLAIN_CATEGORY = 44u;
constexpr u32 SUMS = 53u;
constexpr u32 QUARTERS_WON = 0u;
constexpr u32 WEIGHT_MET = 1u;
constexpr u32 HAND_SUMS = 2u;
FN constexpr u32 histogram_size(u32 hilo) { return (160 * (1 + (31 * hilo))); }
struct PieceScratch {
    u8* fixed; u32* columns; u64* heroes; u64* villains; u64* sums;
    FN PieceScratch(void* base, u64 larger_room, u64 hero_room, u64 villain_room) {
        this->fixed = (u8*)((u8*)base + 0);
        this->columns = (u32*)((u8*)base + 65536);
        this->heroes = (u64*)((u8*)base + (65536 + (4 * (4 * larger_room))));
        this->villains = (u64*)((u8*)base + ((65536 + (4 * (4 * larger_room))) + (8 * (2 * hero_room))));
        this->sums = (u64*)((u8*)base + (((65536 + (4 * (4 * larger_room))) + (8 * (2 * hero_room))) + (8 * (2 * villain_room))));
    }
};
#define FIELDS_OF_Piece u64 prefix; u64 hero_first; u64 hero_count; u64 villain_first; u64 villain_count; u64 histogram; static constexpr u32 PACKED_BYTES = 48;
#define FIELDS_OF_ComboList const u64* combos; const u32* numbers; const u64* weights; u64 room; static constexpr u32 PACKED_BYTES = 32;
#define FIELDS_OF_Pieces u64 board; u64 taken; const u64* runouts; const u32* copies; const u32* same_combos; ComboList hero; ComboList villain; u64 piece_count; const u64* pieces; u64 histogram_count; const u64* histograms; static constexpr u32 PACKED_BYTES = 136;
#define FIELDS_OF_TallyOmaha Header<u64> header; Pieces job; static constexpr u32 PACKED_BYTES = 160;
#define FIELDS_OF_SweepOmahaRanges Header<u64> header; Pieces job; static constexpr u32 PACKED_BYTES = 160;
#define FIELDS_OF_SweepOmahaHands Header<u64> header; u64 first_place; u64 place_count; Pieces job; static constexpr u32 PACKED_BYTES = 176;
