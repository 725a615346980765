// Two lists of combos, rated on one board and grouped by strength, weakest first.
#pragma once
#include "platform/team.h"
#include "poker/rating.h"

// Rates `count` combos. A combo that holds a `taken` card gets 0. Writes whole Vecs.
template <int K>
FN void rate_combos(const Tables& tables, const u64* combos, u32 count, u64 common, u64 taken,
                    u32* ratings, const Team& team) {
    const Board board(tables, Cards::same(common));
    KEEP_LOOP for (u32 at = team.rank; at < count; at += Team::SPAN) {
        Cards cards = Cards::from(combos, at, count);
        Vec rating = Hand<K>(tables, cards).template rate<true>(tables, board);
        store(ratings + at, when(cards.shared_with(Cards::same(taken)) == 0, rating));
    }
}

struct Rung {
    u64 combo;
    u32 index, rating;
};

// A board gives few distinct strengths: at most 91 by ranks and 92 by flush cards.
constexpr u32 MOST_LEVELS = 192;

struct Side {
    const u64* combos;
    u32 count;
    u32* ratings;  // in the order of `combos`
    u8* levels;    // likewise
    Rung* rungs;   // the combos that the board leaves, by level
    u32* ends;     // level l is rungs[ends[l - 1]] up to rungs[ends[l]]; ends[-1] is 0

    // kernels/specs/ mirrors the size.
    static FN u64 bytes(u64 count) { return ((count + 63) & ~63ull) * (sizeof(Rung) + 5); }

    FN Side(const u64* combos, u32 count, u8* memory, u32* ends)
        : combos(combos), count(count), ends(ends) {
        u64 room = (count + 63) & ~63ull;
        rungs = (Rung*)memory;
        ratings = (u32*)(rungs + room);
        levels = (u8*)(ratings + room);
    }

    FN u32 begin(u32 level) const { return (ends - 1)[level]; }
};

// Numbers the strengths that occur, with a bitmap over all keys, for a counting sort.
struct Levels {
    static constexpr u32 WORDS = 320;  // there are 9,828 keys at most
    static_assert(WORDS % LANES == 0 && MOST_LEVELS % LANES == 0, "whole teams sum them");

    u32 seen[WORDS], before[WORDS], count;
    u32 lows[2][8];  // which lows occur on each side
    u32 ends[2][1 + MOST_LEVELS];

    FN void clear(const Team& team) {
        team.sync();
        for (u32 i = team.rank; i < sizeof(Levels) / 4; i += Team::SIZE) ((u32*)this)[i] = 0;
        team.sync();
    }

    FN void note_key(const Tables& tables, u32 rating) {
        u32 key = dense(tables, rating);
        if (!(seen[key / 32] >> key % 32 & 1)) Team::set_bits(seen[key / 32], 1u << key % 32);
    }

    FN void note(const Tables& tables, const Side& side, u32 which, const Team& team) {
        const bool hilo = tables.hilo;
        if (!hilo && team.rank == 0) lows[which][0] = 1;
        for (u32 i = team.rank; i < side.count; i += Team::SIZE) {
            u32 rating = side.ratings[i];
            note_key(tables, rating);
            if (hilo && rating) Team::set_bits(lows[which][rating >> 21], 1u << (rating >> 16 & 31));
        }
    }

    FN void number(const Team& team) {
        team.sync();
        u32 found = 0;
        KEEP_LOOP for (u32 i = team.rank; i < WORDS; i += Team::SIZE) {
            before[i] = team.running_sum(count_bits(seen[i]), found);
        }
        if (team.rank == 0) count = found;
        team.sync();
    }

    FN u32 of(const Tables& tables, u32 rating) const {
        u32 key = dense(tables, rating);
        return before[key / 32] + count_bits(seen[key / 32] & ((1u << key % 32) - 1));
    }

    FN void sort(const Tables& tables, const Side& side, const Team& team) const {
        for (u32 i = team.rank; i < side.count; i += Team::SIZE) {
            if (!side.ratings[i]) continue;
            u32 level = of(tables, side.ratings[i]);
            side.levels[i] = (u8)level;
            Team::add(side.ends[level], 1u);
        }
        team.sync();
        KEEP_LOOP for (u32 first = 0, next = 0; first < count; first += Team::SIZE) {
            u32& end = side.ends[first + team.rank];
            end = team.running_sum(end, next);
        }
        team.sync();
        for (u32 i = team.rank; i < side.count; i += Team::SIZE) {
            u32 rating = side.ratings[i];
            if (rating) side.rungs[Team::add(side.ends[side.levels[i]], 1u)] = {side.combos[i], i, rating};
        }
        team.sync();
    }

  private:
    static FN u32 dense(const Tables& tables, u32 rating) {
        return tables.keys_before[rating >> KEY_BITS & 15] + (rating & 4095);
    }
};
