// Random numbers that depend only on the seed and on a stream's number.
#pragma once
#include "poker/cards.h"

// SplitMix64's finaliser, a bijection.
FN u64 mix(u64 x) {
    x += 0x9e3779b97f4a7c15ull;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
    x = (x ^ x >> 27) * 0x94d049bb133111ebull;
    return x ^ x >> 31;
}

FN u64 stream_key(u64 seed, u64 row, u64 group) { return mix(mix(mix(seed) + row) + group); }

// Threefry-2x32 with 13 rounds: turns the counter (a, b) into two random words. It has no state,
// so numbered draws can be made in any order and at any width.
FN void threefry(u64 key, Vec& a, Vec& b) {
    const u32 keys[3] = {(u32)key, (u32)(key >> 32), (u32)key ^ (u32)(key >> 32) ^ 0x1bd11bda};
    const int turns[8] = {13, 15, 26, 6, 17, 29, 16, 24};
    UNROLL for (u32 round = 0; round < 13; round++) {
        if (round % 4 == 0) {
            a += keys[round / 4 % 3];
            b += keys[(round / 4 + 1) % 3] + round / 4;
        }
        a += b;
        b = rotate(b, turns[round % 8]) ^ a;
    }
}

// xoshiro128++, one per lane.
struct Random {
    Vec s0, s1, s2, s3;

    Random() = default;

    FN Random(u64 key, Vec lane) : s0(lane), s1(splat(~0u)), s2(lane), s3(splat(~1u)) {
        threefry(key, s0, s1);
        threefry(key, s2, s3);  // another counter, so the state cannot be all zeros
    }

    FN Vec next() {
        Vec result = rotate(s0 + s3, 7) + s0, shifted = s1 << 9;
        s2 ^= s0;
        s3 ^= s1;
        s1 ^= s2;
        s0 ^= s3;
        s2 ^= shifted;
        s3 = rotate(s3, 11);
        return result;
    }
};

// Adds `count` (at most MOST) random cards of a deck of `size` to `to`, and sets as many ranks.
// Draw i is a place among the size - i cards left. Stepping it over the earlier draws, latest
// first, gives its place in the whole deck, so no draw waits for another's table read.
// A card's chance is off by at most 52 / 2^32 of itself.
template <int MOST>
FN void deal(const LookupTables& tables, const Deck& deck, u32 size, u32 count, Random& random,
             Cards& to, Vec (&ranks)[MOST]) {
    Vec draws[MOST] = {};
    UNROLL for (int i = 0; i < MOST; i++) {
        if (i >= (int)count) break;
        Vec n = draws[i] = multiply_high(random.next(), size - i);
        UNROLL for (int j = i - 1; j >= 0; j--) n = pick(n >= draws[j], n + 1, n);
        ranks[i] = deck.take(tables, n, to);
    }
}
