// Generated from specs/sample.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/chain.h"
#include "specs/lookup_tables.h"
#include "specs/table.h"
constexpr u32 ATTEMPTS = 512u;
constexpr u32 COUNTED = 8u;
#define FIELDS_OF_Sample Header<u64> header; u64 trials; u64 leg; Chain chain; Table table; static constexpr u32 PACKED_BYTES = 2632;
#define FIELDS_OF_Attempt Header<u64> header; u64 seed; u64 groups; Table table; static constexpr u32 PACKED_BYTES = 2472;
