// Generated from specs/rank_classes.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/platform.h"
#include "specs/table.h"
constexpr u32 WITHOUT_FLUSHES = 16u;
FN constexpr u32 seat_words(u32 hole) { return ((((2 + ((((hole * (hole - 1)) / 2) / 4) + 1)) + 2) + 13) + 2); }
#define FIELDS_OF_RankClasses Header<double> header; u64 units; u64 passes; u64 pieces; u64 deals; u64 needs; u64 class_count; const u32* classes; const u32* terms; const double* row_weights; Table table; static constexpr u32 PACKED_BYTES = 2528;
