// What each seat and board may hold. A slot is a seat or, after the seats, a board.
#pragma once
#include "poker/random.h"
#include "specs/table.h"

struct Range {
    FIELDS_OF_Range

    static constexpr u32 CODE_OF_ONE = 1023u << FRACTION_BITS;

    // Draws a combo by weight from two random words, and returns 0 unless the draw is void.
    // To make all buckets equally likely, 2^32 modulo `count` of the possible words are void.
    FN Vec draw(Vec first, Vec second, Cards& combo, Vec& index) const {
        if (!joined) index = multiply_high(first, (u32)count);
        if (aliases) {
            Cards alias = Cards::at(aliases, index);
            index = pick(second < alias.lo, index, alias.hi);
        }
        combo = Cards::at(combos, index);
        return one_if(first * (u32)count < (u32)uneven);
    }

    FN Vec draw(Random& random, Cards& combo, Vec& index) const {
        Vec first = random.next();
        return draw(first, aliases ? random.next() : first, combo, index);
    }

    // The code of a hand's weight, or 0 if the hand is not in the range.
    FN Vec code_of(Vec hand_number) const {
        Vec word = gather(members, hand_number >> 5), bit = splat(1) << (hand_number & 31);
        Mask member = (word & bit) != 0;
        if (!codes) return when(member, splat(CODE_OF_ONE));
        Vec halves = count_bits_by_half(word & (bit - 1));
        Vec place = gather(members_before, hand_number >> 5) + (halves & 0xffff) + (halves >> 16);
        return when(member, gather(member_codes, when(member, place)));
    }

    // A weight without its exponent: from 1 up to 2.
    static FN Real fraction(Vec code) { return as_real((code << (23 - FRACTION_BITS) & 0x7fffff) | 127 << 23); }

    FN Vec boost(Vec code) const {
        return lookup16(boosts, smaller((1023 - (code >> FRACTION_BITS)) >> (u32)tier_shift, splat(15)));
    }
};

struct Table {
    FIELDS_OF_Table

    FN u32 slots() const { return (u32)(seats + boards); }
    FN const u64* row(u64 index) const { return known + index * (slots() + 2); }
    FN u64 number(const u64* row) const { return row[slots() + 1]; }

    // The cards that a slot holds before any are dealt at random.
    FN u32 held(const u64* row, u32 slot) const {
        return count_bits(ranges[slot].count ? ranges[slot].combos[0] : row[slot]);
    }

    // The cards left once the known ones and the ranges' are dealt.
    FN u32 undealt(const u64* row) const {
        u32 left = 52 - count_bits(row[slots()]);
        for (u32 slot = 0; slot < slots(); slot++) left -= held(row, slot);
        return left;
    }

    FN u64 taken(const u64* row) const {
        u64 cards = 0;
        for (u32 slot = 0; slot <= slots(); slot++) cards |= row[slot];
        return cards;
    }

    // Attempt number `attempt` at dealing every range at once, which returns 0 where no cards clash.
    // A deal that works is an exact draw from the true distribution.
    template <class Keep>
    FN Vec attempt(u64 key, Vec attempt, Cards& used, Keep keep) const {
        Vec clash = splat(0), index = clash;
        for (u32 slot = 0; slot < slots() && any(clash == 0); slot++) {
            if (!ranges[slot].count) continue;
            Vec first = attempt, second = splat(slot);
            threefry(key, first, second);
            Cards combo;
            clash |= ranges[slot].draw(first, second, combo, index);
            clash |= combo.shared_with(used);
            used = used | combo;
            keep(slot, combo);
        }
        return clash;
    }

    // Deal number `deal` of the product of the ranges: its weight, or 0 if cards clash.
    template <class Keep>
    FN double nth_deal(const u64* row, u64 deal, u64& used, Keep keep) const {
        double weight = 1;
        for (u32 slot = 0; slot < slots(); slot++) {
            const Range& range = ranges[slot];
            u64 combo = 0;
            if (range.count) {
                u64 index = deal % range.count;
                deal /= range.count;
                combo = range.combos[index];
                if (range.weights) weight *= range.weights[index];
                if (combo & used) weight = 0;
                used |= combo;
            }
            keep(slot, row[slot] | combo);
        }
        return weight;
    }
};
