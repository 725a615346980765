// Generated from specs/sampled_features.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/lookup_tables.h"
#include "specs/platform.h"
#include "specs/situations.h"
constexpr u32 WHOLE = 2882880u;
constexpr u32 CLUSTER_DEALS = 8u;
constexpr u32 CLUSTER_ATTEMPTS = 32u;
constexpr u32 NOW = 0u;
constexpr u32 END = 1u;
constexpr u32 END_SQUARED = 2u;
constexpr u32 GAINED = 3u;
constexpr u32 LOST = 4u;
constexpr u32 MEANS = 5u;
constexpr u32 GAINED_BY_NOW = 10u;
constexpr u32 LOST_BY_NOW = 11u;
constexpr u32 MOMENTS = 12u;
constexpr u32 DEALT = 0u;
constexpr u32 SHARES = 1u;
constexpr u32 SQUARES = 2u;
constexpr u32 CLUSTER_TALLIES = 3u;
constexpr u32 FIRST_COMBO = 0u;
constexpr u32 COMBO_COUNT = 1u;
constexpr u32 RANDOM_CARDS = 2u;
constexpr u32 WEIGHTED = 3u;
constexpr u32 SPAN_WORDS = 4u;
FN constexpr u32 tally_words(u32 clusters, u32 bins) { return ((12 + (3 * clusters)) + bins); }
struct SampledFeaturesShared {
    u32* means; u64* tallies; u32* histogram;
    FN SampledFeaturesShared(void* base, u64 words) {
        this->means = (u32*)((u8*)base + 0);
        this->tallies = (u64*)((u8*)base + 640);
        this->histogram = (u32*)((u8*)base + (640 + (8 * words)));
    }
};
#define FIELDS_OF_Clusters const u64* spans; const u64* combos; const u64* weight_before; static constexpr u32 PACKED_BYTES = 24;
#define FIELDS_OF_SampledFeatures Header<u64> header; Situations situations; Figures figures; Figures errors; u64 seed; u64 first_row; const u64* row_numbers; u64 opponents; u64 groups; u64 deals; Clusters clusters; u64 pieces; const u64* tallies; static constexpr u32 PACKED_BYTES = 304;
