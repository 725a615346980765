// An Omaha hand's features against a random hand, by sampling.
//
// A lane deals one runout, and then `opponents` hands on it.
#pragma once
#include "platform/team.h"
#include "poker/random.h"
#include "poker/rating.h"
#include "specs/sampled_features.h"

struct SampledFeatures {
    FIELDS_OF_SampledFeatures

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const LookupTables& tables = *header.tables;
        const u64* row = known + unit / groups * 4;
        const u64 key = stream_key(seed, row[3], unit % groups);
        const u32 needs = 5 - count_bits(row[1]), size = 52 - count_bits(row[2]);
        u32* out = header.out + (unit - header.first) * SUMS * LANES;

        for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
            Random random(key, at + lane_numbers());
            Cards common = Cards::same(row[1]);
            const Board now(tables, common);
            Vec unused[5];
            deal(tables, Deck(Cards::same(row[2])), size, needs, random, common, unused);
            const Board end(tables, common);
            const Deck deck(Cards::same(row[2]) | common);
            const Hand<K> hero(tables, Cards::same(row[0]));
            const Vec hero_now = hero.rate(tables, now), hero_end = hero.rate(tables, end);

            Vec won = splat(0), squares = won, ahead = won, gained = won;
            KEEP_LOOP for (u32 i = 0; i < (u32)opponents; i++) {
                Cards cards = Cards::same(0);
                Vec ranks[K];
                deal(tables, deck, size - needs, K, random, cards, ranks);
                const Hand<K> villain(tables, cards);
                Vec first = quarters(hero_now, villain.rate(tables, now));
                Vec last = quarters(hero_end, villain.rate(tables, end));
                won += last;
                squares += last * last;
                ahead += first;
                gained += larger(first, last) - first;
            }
            store(out + WON * LANES + at, won);
            store(out + SQUARES * LANES + at, squares);
            store(out + AHEAD * LANES + at, ahead);
            store(out + GAINED * LANES + at, gained);
        }
    }

  private:
    static FN Vec halves(Vec mine, Vec rival) { return one_if(mine > rival) + one_if(mine >= rival); }

    static FN Vec quarters(Vec mine, Vec rival) {
        Vec high = halves(mine & 0xffff, rival & 0xffff);
        return high + pick((mine | rival) > 0xffff, halves(mine >> 16, rival >> 16), high);
    }
};

#define KERNELS(X) X(SampledFeatures, 4) X(SampledFeatures, 5) X(SampledFeatures, 6)
