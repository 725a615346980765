// Generated from specs/convert.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
constexpr u32 CONVERT_ITEMS = 1024u;
constexpr u32 NOT_A_CARD = 254u;
enum Stored : u32 { UNSIGNED_ITEMS = 0, SIGNED_ITEMS = 1, FLOAT_ITEMS = 2, BFLOAT_ITEMS = 3 };
enum Wanted : u32 { SAME_BITS = 0, AS_CARDS = 1, AS_FLAGS = 2, AS_COUNTS = 3, AS_FLOATS = 4, AS_DOUBLES = 5 };
#define FIELDS_OF_Convert Header<u32> header; u64 items; u64 height; u64 width; u64 start; u64 row_stride; u64 height_stride; u64 width_stride; u64 item_bytes; u64 stored; u64 wanted; const u8* source; u8* target; static constexpr u32 PACKED_BYTES = 120;
