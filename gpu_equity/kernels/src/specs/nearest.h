// Generated from specs/nearest.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/platform.h"
constexpr u32 NEAREST_ROWS = 32u;
constexpr u32 ATOM_MASS = 1024u;
#define FIELDS_OF_Nearest Header<u32> header; u64 rows; u64 columns; u64 count; u64 squared; const float* points; const float* centroids; u32* labels; float* distances; static constexpr u32 PACKED_BYTES = 88;
#define FIELDS_OF_Ground u64 places; u64 columns; const float* points; const u32* neighbours; const float* distances; static constexpr u32 PACKED_BYTES = 40;
struct TransportMemory {
    u32* sources; u32* unmoved; u32* room; float* moment; float* floors;
    FN TransportMemory(void* base, u64 atoms, u64 places, u64 columns) {
        this->sources = (u32*)((u8*)base + 0);
        this->unmoved = (u32*)((u8*)base + (0 + (4 * atoms)));
        this->room = (u32*)((u8*)base + ((0 + (4 * atoms)) + (4 * atoms)));
        this->moment = (float*)((u8*)base + (((0 + (4 * atoms)) + (4 * atoms)) + (4 * places)));
        this->floors = (float*)((u8*)base + ((((0 + (4 * atoms)) + (4 * atoms)) + (4 * places)) + (4 * columns)));
    }
};
#define FIELDS_OF_NearestByTransport Header<u32> header; u64 rows; u64 atoms; u64 count; u64 thread_bytes; Ground ground; const u32* points; const u32* masses; const float* moments; const float* limits; u32* labels; float* distances; static constexpr u32 PACKED_BYTES = 144;
