// Generated from specs/situations.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
constexpr u32 SURVEY_ROWS = 2048u;
constexpr u32 FIRST_FAULT = 6u;
constexpr u32 SURVEY_WORDS = 7u;
#define FIELDS_OF_Situations u64 rows; u64 board_size; const u8* holes; const u8* boards; static constexpr u32 PACKED_BYTES = 32;
#define FIELDS_OF_Figures u64 single; u64 bins; u64 clusters; double* strength; double* ehs; double* ehs2; double* ppot; double* npot; double* histogram; double* ochs; static constexpr u32 PACKED_BYTES = 80;
#define FIELDS_OF_Survey Header<u32> header; Situations situations; u8* blocked; static constexpr u32 PACKED_BYTES = 64;
