// Generated from specs/grid.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#define FIELDS_OF_Grid u64 units; u64 shared_words; u64 scratch_bytes; u64 scratch; u64 taken; static constexpr u32 PACKED_BYTES = 40;
#define FIELDS_OF_GridCall u64 end; u64 arguments; static constexpr u32 PACKED_BYTES = 16;
