// Generated from specs/chain.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/platform.h"
constexpr u32 FULL_STRENGTH = 4096u;
constexpr u32 MOST_HITS = 256u;
constexpr u32 REPORT_WORDS = 3u;
constexpr u32 START_SCRATCH_BYTES = 6784u;
#define FIELDS_OF_MoveCounts u64 redeals; u64 redraws; u64 discards; u64 trades; u64 exchanges; u64 swapping_count; const u8* swapping; const u32* places; static constexpr u32 PACKED_BYTES = 64;
#define FIELDS_OF_ParticlePlan u64 hits; u64 draws; const float* demands; const double* rates; u64 steps; const u32* strengths; u64 redraws; static constexpr u32 PACKED_BYTES = 56;
#define FIELDS_OF_Chain u64 seed; u64 groups; u64 first_group; u64 slot_words; u64 attempts; ParticlePlan particles; MoveCounts moves; static constexpr u32 PACKED_BYTES = 160;
struct ChainShared {
    u32* slots; u32* counts;
    FN ChainShared(void* base, u64 slot_count, u64 slot_words) {
        this->slots = (u32*)((u8*)base + 0);
        this->counts = (u32*)((u8*)base + (0 + (132 * (slot_count * slot_words))));
    }
};
