// Generated from specs/sampled_features.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/platform.h"
constexpr u32 WON = 0u;
constexpr u32 SQUARES = 1u;
constexpr u32 AHEAD = 2u;
constexpr u32 GAINED = 3u;
constexpr u32 SUMS = 4u;
#define FIELDS_OF_SampledFeatures Header<u32> header; u64 seed; u64 groups; u64 opponents; const u64* known; static constexpr u32 PACKED_BYTES = 56;
