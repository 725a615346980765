// Generated from specs/platform.py by kernels/generate.py. Do not edit.
#pragma once
#include "platform/lanes.h"
constexpr u32 LANES = 32u;
constexpr u32 GPU_STRIDE = 33u;
constexpr u32 WORD_BYTES = 132u;
constexpr u32 DOUBLE_LANES = 4u;
constexpr u32 DIGITS = 5u;
constexpr u32 DIGIT_BITS = 26u;
FN constexpr u32 round_up(u32 count, u32 step) { return ((((count + step) - 1) / step) * step); }
