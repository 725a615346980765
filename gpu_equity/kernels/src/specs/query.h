// Generated from specs/query.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/chain.h"
#include "specs/platform.h"
#include "specs/table.h"
constexpr u32 STREETS = 4u;
constexpr u32 BOARD_SLOTS = 3u;
constexpr u32 NOBODY = 255u;
struct Instruction {
    u32 op;
    u32 to;
    u32 a;
    u32 b;
    u32 seat;
    u32 street;
    u32 x;
    u32 y;
};
static_assert(sizeof(Instruction) == 32, "NumPy adds no padding");
enum Op : u32 { CONSTANT = 0, MOVE = 1, ADD = 2, SUBTRACT = 3, MULTIPLY = 4, DIVIDE = 5, EQUAL = 6, LESS = 7, AT_MOST = 8, PERCENTILE = 9, INDEX_OF = 10, SAVE = 11, ACTIVATE = 12, FAIL = 13, WEIGH = 14, TAKE = 15, SUM = 16, MAXIMUM = 17, BIN = 18, NESTED = 19, SHARE_OF_POT = 20, LOOK_UP = 21, BYTE = 22, BIT = 23, COMMON = 24, COUNT_BITS = 25, NTH_BIT = 26, HAND_NUMBER = 27, CARD = 28, RANKS = 29, PAIRED_RANKS = 30, SUITS = 31, SUITED = 32, MATCHES = 33, HIGH = 34, LOW = 35, CATEGORY = 36, RIVAL_HIGH = 37, RIVAL_LOW = 38, FLOP_CLASS = 39, CARDS_PLAYING = 40, IS = 41, OUTS = 42, HOLDING = 43, PLAIN_HIGH = 44 };
enum Lanes : u32 { WHERE_FALSE = 0, WHERE_TRUE = 1, EVERYWHERE = 2 };
enum Test : u32 { NUT_HIGH = 0, NUT_OF_CATEGORY = 1, NUT_LOW = 2, IMPROVED_TO = 3 };
enum Filter : u32 { IS_OTHER = 0, IS_PAIR = 1, IS_TOPPAIR = 2, IS_OVERPAIR = 3, IS_TWOPAIR = 4, IS_TRIPS = 5, IS_SET = 6, IS_STRAIGHT = 7, IS_FLUSH = 8, IS_FULL = 9, IS_QUAD = 10, IS_STRAIGHTFLUSH = 11, IS_ONEPAIR = 12, IS_GUT = 13, IS_OESD = 14, IS_WRAP = 15, IS_SD = 16, IS_FD = 17, IS_BDFD = 18, IS_LOW = 19, IS_LOWDRAW = 20 };
enum Counted : u32 { DEALS_TAKEN = 0, FAULT = 1, COUNTED_WORDS = 2 };
#define FIELDS_OF_Program u64 length; const u32* code; const double* constants; const u32* words; const u32* places; const u32* rated; u64 filter_order; u64 registers; u64 sums; u64 maxima; u64 bins; static constexpr u32 PACKED_BYTES = 88;
#define FIELDS_OF_Nesting u64 width; const double* answers; u8* requests; double* thresholds; u64 card_count; u8* cards; static constexpr u32 PACKED_BYTES = 48;
FN constexpr u32 query_width(u32 figures) { return ((2 + figures) + 3); }
struct QueryScratch {
    u8* start; double* weights; double* values; double* totals; u32* halves; u32* digits; u32* ratings; u32* counts;
    FN QueryScratch(void* base, u64 slots, u64 registers, u64 totals) {
        this->start = (u8*)((u8*)base + 0);
        this->weights = (double*)((u8*)base + 6784);
        this->values = (double*)((u8*)base + 7040);
        this->totals = (double*)((u8*)base + (7040 + (8 * (registers * 32))));
        this->halves = (u32*)((u8*)base + ((7040 + (8 * (registers * 32))) + (8 * (totals * 32))));
        this->digits = (u32*)((u8*)base + (((7040 + (8 * (registers * 32))) + (8 * (totals * 32))) + (4 * ((2 * slots) * 32))));
        this->ratings = (u32*)((u8*)base + ((((7040 + (8 * (registers * 32))) + (8 * (totals * 32))) + (4 * ((2 * slots) * 32))) + (4 * (slots * 32))));
        this->counts = (u32*)((u8*)base + (((((7040 + (8 * (registers * 32))) + (8 * (totals * 32))) + (4 * ((2 * slots) * 32))) + (4 * (slots * 32))) + (4 * ((4 * slots) * 32))));
    }
};
#define FIELDS_OF_Query Header<double> header; u64 deals; u64 size; u64 quota; u64 leg; u64 weighted; const u8* needs; Program program; Nesting nesting; Chain chain; Table table; static constexpr u32 PACKED_BYTES = 2800;
