// Generated from specs/hand_features.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/lookup_tables.h"
#include "specs/situations.h"
constexpr u32 SCALAR_FEATURES = 5u;
constexpr u32 VARIANTS = 4u;
struct HandFeaturesShared {
    u32* free; u32* left; u32* combos; u32* plain; u32* now; u32* terms; u32* cells; u32* histogram;
    FN HandFeaturesShared(void* base, u64 has_clusters) {
        this->free = (u32*)((u8*)base + 0);
        this->left = (u32*)((u8*)base + 768);
        this->combos = (u32*)((u8*)base + 1536);
        this->plain = (u32*)((u8*)base + 1920);
        this->now = (u32*)((u8*)base + 2304);
        this->terms = (u32*)((u8*)base + 3840);
        this->cells = (u32*)((u8*)base + (3840 + (4 * ((has_clusters * 17) * 96))));
        this->histogram = (u32*)((u8*)base + ((3840 + (4 * ((has_clusters * 17) * 96))) + (4 * ((has_clusters * 16) * 96))));
    }
};
#define FIELDS_OF_ClusterCells const u32* starts; const u32* cells; const u64* weights; static constexpr u32 PACKED_BYTES = 24;
#define FIELDS_OF_HandFeatures Header<u32> header; Situations situations; Figures figures; const u8* skipped; const double* preflop; const u32* rank_pairs; ClusterCells clusters; static constexpr u32 PACKED_BYTES = 184;
