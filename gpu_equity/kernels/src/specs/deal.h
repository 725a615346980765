// Generated from specs/deal.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
#include "specs/chain.h"
#include "specs/table.h"
FN constexpr u32 deals_width(u32 slots, u32 size) { return (3 + (slots * size)); }
#define FIELDS_OF_Deal Header<u64> header; u64 size; const u8* needs; Chain chain; Table table; static constexpr u32 PACKED_BYTES = 2632;
