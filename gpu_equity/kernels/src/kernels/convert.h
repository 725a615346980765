// Brings a caller's array on a GPU to the type and the layout that the other kernels read.
#pragma once
#include "platform/team.h"
#include "poker/header.h"
#include "specs/convert.h"

// A unit is CONVERT_ITEMS items. Neighbouring threads write neighbouring items.
struct Convert {
    FIELDS_OF_Convert

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const u64 end = (unit + 1) * CONVERT_ITEMS < items ? (unit + 1) * CONVERT_ITEMS : items;
        u32 misfits = 0;
        KEEP_LOOP for (u64 at = unit * CONVERT_ITEMS + team.rank; at < end; at += Team::SIZE) {
            const u32 line = (u32)at / (u32)width, row = line / (u32)height;
            const u64 offset = row * row_stride + line % (u32)height * height_stride + (u32)at % (u32)width * width_stride;
            misfits += !write(at, read(source + (long long)(start + offset)));
        }
        if (misfits) Team::add(*header.out, misfits);
    }

  private:
    // An item's bits. A signed integer is extended to 64.
    FN u64 read(const u8* from) const {
        if (item_bytes == 8) return *(const u64*)from;
        const u64 bits = item_bytes == 1 ? *from : item_bytes == 2 ? *(const u16*)from : *(const u32*)from;
        const u64 sign = stored == SIGNED_ITEMS ? 1ull << (8 * item_bytes - 1) : 0;
        return (bits ^ sign) - sign;
    }

    FN double number(u64 bits) const {
        if (stored == UNSIGNED_ITEMS) return (double)bits;
        if (stored == SIGNED_ITEMS) return (double)(long long)bits;
        if (item_bytes == 8) return as_double(bits);
        if (item_bytes == 4) return as_real((u32)bits);
        if (stored == BFLOAT_ITEMS) return as_real((u32)bits << 16);
        const u32 rest = (u32)bits & 0x7fff;  // a float16 without its sign
        const float size = rest < 0x400 ? rest * (1.0f / (1 << 24))
                                        : as_real((rest << 13) + (rest < 0x7c00 ? 112u << 23 : 224u << 23));
        return bits >> 15 ? -size : size;
    }

    // Returns whether the item fits.
    FN bool write(u64 at, u64 bits) const {
        if (wanted == AS_CARDS) {
            target[at] = bits < 256 ? (u8)bits : NOT_A_CARD;
            return bits < 256;
        }
        if (wanted == AS_FLAGS) {
            const double flag = number(bits);
            target[at] = flag != 0;
            return flag == 0 || flag == 1;
        }
        if (wanted == AS_FLOATS) ((float*)target)[at] = (float)number(bits);
        else if (wanted == AS_DOUBLES) ((double*)target)[at] = number(bits);
        else if (wanted == AS_COUNTS || item_bytes == 8) ((u64*)target)[at] = bits;
        else if (item_bytes == 4) ((u32*)target)[at] = (u32)bits;
        else if (item_bytes == 2) ((u16*)target)[at] = (u16)bits;
        else target[at] = (u8)bits;
        return wanted != AS_COUNTS || stored != SIGNED_ITEMS || !(bits >> 63);
    }
};

#define KERNELS(X) X(Convert, 2)
