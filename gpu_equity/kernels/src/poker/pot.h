// Divides one pot. Pass it every contender's rating, close it, then ask for each one's share.
#pragma once
#include "poker/header.h"
#include "specs/table.h"

template <int K>
struct Pot {
    Vec best_high = splat(0), best_low = splat(0);
    Vec highs = splat(0), lows = splat(0);  // how many hold the best; once closed, what each gets
    Vec extra = splat(0);
    bool hilo;

    explicit FN Pot(const LookupTables& tables) : hilo(K > 2 && tables.hilo) {}

    FN void show(Vec rating) {
        compare(hilo ? rating & 0xffff : rating, best_high, highs);
        if (hilo) compare(rating >> 16, best_low, lows);
    }

    FN void close(const LookupTables& tables, u32 seats) {
        if (K == 2 && seats > 16) extra = gather(tables.leftover, highs);
        highs = K == 2 && seats > 15 ? gather(tables.split, highs) : lookup16(tables.split, highs);
        if (hilo) {
            highs = pick(best_low != 0, highs >> 1, highs);
            lows = when(best_low != 0, lookup16(tables.split, lows) >> 1);
        }
    }

    FN Vec share(Vec rating) const {
        if (!hilo) return when(rating == best_high, highs);
        return when((rating & 0xffff) == best_high, highs) + aside(rating);
    }

    // In hi-lo, the low's part of `share`. In Hold'em, where 17, 19 or 23 seats can tie and POT
    // does not divide evenly, what `share` left out, as in LookupTables::leftover.
    FN Vec aside(Vec rating) const {
        return hilo ? when(rating >> 16 == best_low, lows) : when(rating == best_high, extra);
    }

    FN bool has_aside(u32 seats) const { return hilo || (K == 2 && seats > 16); }

  private:
    static FN void compare(Vec value, Vec& best, Vec& holders) {
        holders = pick(value > best, splat(1), pick(value == best, holders + 1, holders));
        best = larger(best, value);
    }
};
