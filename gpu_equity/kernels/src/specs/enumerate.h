// Generated from specs/enumerate.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/platform.h"
#include "specs/table.h"
struct EnumerateShared {
    double* weights; u32* slots;
    FN EnumerateShared(void* base) {
        this->weights = (double*)((u8*)base + 0);
        this->slots = (u32*)((u8*)base + 256);
    }
};
#define FIELDS_OF_Enumerate Header<double> header; u64 units; u64 passes; u64 deals; u64 split; u64 weighted; u64 needs; u64 runout_count; const u32* runouts; Table table; static constexpr u32 PACKED_BYTES = 2520;
