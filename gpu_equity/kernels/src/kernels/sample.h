// Sampled equity. A unit is one group of chains (poker/chain.h).
//
// Each lane repeats a leg: some moves, new cards for the random seats, and then a few boards.
// A unit's output is a row of totals and then its StartReport. A group that finds no start plays no trials.
#pragma once
#include "poker/chain.h"
#include "specs/sample.h"

struct Sample {
    FIELDS_OF_Sample

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const LookupTables& tables = *header.tables;
        const u64* row = table.row(unit / chain.groups);
        const u64 key = chain.key(table, row, unit);
        const u32 share = (u32)(trials / chain.groups + (unit % chain.groups < trials % chain.groups));
        const u32 seats = (u32)table.seats, width = totals_width(seats);
        u64* out = header.out + (unit - header.first) * (width + REPORT_WORDS);

        const StartReport report = chain.start<K>(tables, table, row, key, share < LANES ? share + !share : LANES, team);
        if (team.rank == 0) report.write(out + width);
        if (report.fraction == 0 || !share) return;

        // The categories are counted for the whole team, after the slots' words.
        const Showdown<K> all(tables, table, chain.slots<K>(team));
        u32* categories = ChainShared(team.shared, table.slots(), chain.slot_words).counts;
        for (u32 i = team.rank; i < seats * COUNTED; i += Team::SIZE) categories[i] = 0;
        team.sync();
        const bool aside = Pot<K>(tables).has_aside(seats);
        KEEP_LOOP for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
            const Showdown<K> showdown(tables, table, all.from_lane(at));
            showdown.clear(Slots<K>::ASIDES + aside);
            showdown.played() = (share + LANES - 1 - at - lane_numbers()) / LANES;
            if (at - team.rank >= share) continue;
            stream<K>(showdown, row, Random(key, at + lane_numbers()), (share + LANES - 1) / LANES, categories, team);
        }

        team.sync();
        if (team.rank == 0) out[0] = share;
        KEEP_LOOP for (u32 i = team.rank; i < seats * FIRST_CATEGORY; i += Team::SIZE) {
            const u32 field = i % FIRST_CATEGORY, index = 1 + i / FIRST_CATEGORY * FIELDS + field;
            if (field != ASIDE || aside) out[index] = all.total(index, SumOfLanes());
        }
        KEEP_LOOP for (u32 seat = team.rank; seat < seats; seat += Team::SIZE) {
            u64* mine = out + 1 + seat * FIELDS + FIRST_CATEGORY;
            u32 rest = share * all.boards;
            UNROLL for (u32 c = 0; c < COUNTED; c++) rest -= mine[c] = categories[seat * COUNTED + c];
            mine[COUNTED] = rest;
        }
    }

  private:
    template <int K>
    FN void stream(const Showdown<K>& showdown, const u64* row, Random random, u32 length, u32* categories,
                   const Team& team) const {
        const LookupTables& tables = *header.tables;
        const u32 seats = showdown.seats;
        const u32 first_needs = 5 - table.held(row, seats);
        const u32 second_needs = showdown.boards > 1 ? 5 - table.held(row, seats + 1) : 0;
        Mover<K> mover(tables, table, chain.moves, showdown, row);

        KEEP_LOOP for (u32 done = 0, carried = 0, step = 0; done < length;) {
            if (done) mover.move(step++, random);

            // Random seats take no part in the chain: every deal of the ranges leaves them
            // equally many hands.
            Cards dealt = mover.used;
            u32 size = mover.undealt;
            KEEP_LOOP for (u32 slot = 0; slot < table.slots(); slot++) {
                Slot<K> mine = showdown.slot(slot);
                bool ranged = table.ranges[slot].count;
                Cards cards = ranged ? mine.cards() : Cards::same(row[slot]);
                u32 needs = ranged || slot >= seats ? 0 : K - count_bits(row[slot]);
                if (!ranged && !needs && done) continue;
                if (needs) {
                    Vec ranks[K];
                    deal(tables, Deck(dealt), size, needs, random, cards, ranks);
                    dealt = dealt | cards;
                    size -= needs;
                }
                if (slot < seats) mine.set_hand(tables, cards);
                else mine.set_board(cards, 5 - (slot == seats ? first_needs : second_needs));
            }

            const Deck whole(dealt);
            u32 end = done + (u32)leg < length ? done + (u32)leg : length;
            KEEP_LOOP for (; done < end; done++) {
                Vec live = one_if(showdown.played() > done);
                Deck deck = whole;
                KEEP_LOOP for (u32 which = 0;; which++) {
                    Slot<K> common = showdown.slot(seats + which);
                    Cards cards = common.cards();
                    Vec ranks[5];
                    common.board_ranks(ranks);
                    deal(tables, deck, size - which * first_needs,
                         which ? second_needs : first_needs, random, cards, ranks);
                    showdown.play(Board(tables, cards, ranks), which, live);
                    if (which + 1 == showdown.boards) break;
                    deck = Deck(dealt | cards);
                }
            }

            if (done < length && (done - carried + (u32)leg) * showdown.boards <= 15) continue;
            carried = done;
            showdown.carry([&](u32 seat, u32 c, Vec counts) {
                const u32 both = team.sum_span(counts);
                if (team.rank) return;
                categories[seat * COUNTED + c] += both & 0xffff;
                categories[seat * COUNTED + c + 4] += both >> 16;
            });
        }
    }
};

// How often the ranges can be dealt together. A unit reports its successes in ATTEMPTS attempts.
struct Attempt {
    FIELDS_OF_Attempt

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const u64* row = table.row(unit / groups);
        u64 key = stream_key(seed, table.number(row), ~(unit % groups)), taken = table.taken(row);
        u32 found = 0;
        for (u32 at = team.rank; at < ATTEMPTS; at += Team::SPAN) {
            Cards used = Cards::same(taken);
            Vec clash = table.attempt(key, at + lane_numbers(), used, [](u32, Cards) {});
            found += count_bits(team.ballot(clash == 0));
        }
        if (team.rank == 0) header.out[unit - header.first] = found;
    }
};

#define KERNELS(X) \
    X(Attempt, 2) X(Attempt, 4) X(Attempt, 5) X(Attempt, 6) \
    X(Sample, 2) X(Sample, 4) X(Sample, 5) X(Sample, 6)
