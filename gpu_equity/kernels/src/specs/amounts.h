// Generated from specs/amounts.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/platform.h"
FN constexpr u32 histogram_width(u32 players, u32 room) { return (1 + (room * (1 + players))); }
struct AmountsScratch {
    u32* counts; u64* keys;
    FN AmountsScratch(void* base, u64 players, u64 room) {
        this->counts = (u32*)((u8*)base + 0);
        this->keys = (u64*)((u8*)base + (0 + (4 * ((room * players) * 32))));
    }
};
