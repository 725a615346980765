// Generated from specs/batch.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/platform.h"
#include "specs/table.h"
constexpr u32 ROW_SEATS = 16u;
constexpr u32 LONGEST_ROW = 2000000u;
constexpr u32 MOST_ATTEMPTS = 131072u;
constexpr u64 UNLIMITED = 9223372036854775808u;
constexpr u32 LISTED_CARDS = 4u;
constexpr u32 SURVEY_ROWS = 256u;
constexpr u32 SEAT_WORDS = 4u;
constexpr u32 STATUS_BITS = 4u;
constexpr u32 MATCHUP_WIDTH = 1327u;
enum Status : u32 { SOLVED = 0, TOO_HARD = 1, TOO_TIGHT = 2, IN_PIECES = 3, BAD_CARD = 4, REPEATED_CARD = 5, NO_SEATS = 6, DECK_TOO_SMALL = 7, BAD_STAKE = 8, BAD_WEIGHT = 9, NO_WEIGHT = 10, BLOCKED = 11 };
enum Surveyed : u32 { TOTAL_COST = 0, LARGEST_COST = 1, EXACT_COST = 2, LOOKUPS = 3, SAMPLED_ROWS = 4, SURVEYED = 5 };
enum Sums : u32 { SUM_SHARES = 0, SUM_WINS = 1, SUM_TIES = 2, SUM_CHIPS = 3, SEAT_SUMS = 4 };
#define FIELDS_OF_CardRows u64 size; u64 step; const u8* cards; static constexpr u32 PACKED_BYTES = 24;
#define FIELDS_OF_Opponent Range range; const float* floats; const double* doubles; u64 table; u64 first_alike; static constexpr u32 PACKED_BYTES = 128;
#define FIELDS_OF_Rows u64 count; u64 seats; u64 card_seats; const u8* hands; CardRows boards; CardRows dead; const u8* present; const double* stakes; const float* fits; u64 trials; u64 pieces; u64 allowance; u64 premium; u64 ceiling; Opponent opponents[25]; static constexpr u32 PACKED_BYTES = 3344;
FN constexpr u32 table_words(u32 combos) { return (((((combos + 32) - 1) / 32) * 32) + 32); }
struct BatchShared {
    u64* known; double* amounts; u32* eligible; u32* columns; u32* heaviest; u32* totals; u32* spare; u32* slots;
    FN BatchShared(void* base) {
        this->known = (u64*)((u8*)base + 0);
        this->amounts = (double*)((u8*)base + 128);
        this->eligible = (u32*)((u8*)base + 256);
        this->columns = (u32*)((u8*)base + 320);
        this->heaviest = (u32*)((u8*)base + 384);
        this->totals = (u32*)((u8*)base + 448);
        this->spare = (u32*)((u8*)base + 512);
        this->slots = (u32*)((u8*)base + 640);
    }
};
struct BatchScratch {
    double* sums; u32* side_shares; u32* tables;
    FN BatchScratch(void* base, u64 seats, u64 side_words) {
        this->sums = (double*)((u8*)base + 0);
        this->side_shares = (u32*)((u8*)base + (0 + (8 * ((1 + (seats * 4)) * 32))));
        this->tables = (u32*)((u8*)base + ((0 + (8 * ((1 + (seats * 4)) * 32))) + (132 * side_words)));
    }
};
#define FIELDS_OF_BatchSurvey Header<float> header; Rows rows; static constexpr u32 PACKED_BYTES = 3368;
#define FIELDS_OF_Figures double* equity; double* error; double* win; double* tie; u8* exact; double* chips; double* chips_stderr; static constexpr u32 PACKED_BYTES = 56;
#define FIELDS_OF_Batch Header<u16> header; u64 seed; u64 first_row; const u64* numbers; const u32* piece_numbers; const u32* classes; const u32* places; const u32* matchups; const u64* outcomes; Figures figures; Rows rows; static constexpr u32 PACKED_BYTES = 3488;
