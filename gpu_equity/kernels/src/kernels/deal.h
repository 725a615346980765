// Sampled deals, for other kernels to play. A unit is one group of chains (poker/chain.h).
//
// Its output is its StartReport, and then the deals as 32-bit words: [slot][low or high half][deal].
#pragma once
#include "poker/chain.h"
#include "specs/deal.h"

struct Deal {
    FIELDS_OF_Deal

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const LookupTables& tables = *header.tables;
        const u64* row = table.row(unit / chain.groups);
        const u64 key = chain.key(table, row, unit);
        u64* out = header.out + (unit - header.first) * deals_width(table.slots(), (u32)size);
        const StartReport report = chain.start<K>(tables, table, row, key, LANES, team);
        if (team.rank == 0) report.write(out);
        if (report.fraction == 0) return;

        u32* halves = (u32*)(out + REPORT_WORDS);
        KEEP_LOOP for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
            Random random(key, at + lane_numbers());
            Mover<K> mover(tables, table, chain.moves, chain.slots<K>(team).from_lane(at), row);
            KEEP_LOOP for (u32 step = 0; step < size / LANES; step++) {
                if (step) mover.move(step - 1, random);
                Cards dealt = mover.used;
                KEEP_LOOP for (u32 slot = 0, left = mover.undealt; slot < table.slots(); left -= needs[slot++]) {
                    Cards cards = table.ranges[slot].count ? mover.slots.slot(slot).cards() : Cards::same(row[slot]);
                    Vec ranks[6];
                    deal(tables, Deck(dealt), left, needs[slot], random, cards, ranks);
                    dealt = dealt | cards;
                    store(halves + 2 * slot * size + step * LANES + at, cards.lo);
                    store(halves + (2 * slot + 1) * size + step * LANES + at, cards.hi);
                }
            }
        }
    }
};

#define KERNELS(X) X(Deal, 2) X(Deal, 4) X(Deal, 5) X(Deal, 6)
