// Sampled equity. A unit is one group of chains (poker/chain.h).
//
// Each lane repeats a leg: some moves, new cards for the random seats, and then a few trials. A trial
// plays every run of the first board, and then of the second. A group that finds no start plays no trials.
//
// A unit's output is a row of totals; with two boards, what was won on the first; with `room`, a
// histogram; and then its StartReport.
#pragma once
#include "poker/amounts.h"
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
        const u32 seats = (u32)players, totals = totals_width((u32)table.seats);
        const u32 firsts = first_board_width(seats, (u32)table.boards);
        const u32 width = totals + firsts + (room ? histogram_width(seats, (u32)room) : 0);
        u64* out = header.out + (unit - header.first) * (width + REPORT_WORDS);

        const StartReport report = chain.start<K>(tables, table, row, key, share < LANES ? share + !share : LANES, team);
        if (team.rank == 0) report.write(out + width);
        if (report.fraction == 0 || !share) return;

        // The categories are counted for the whole team, after the slots' words.
        const Showdown<K> all = showdown_of<K>(chain.slots<K>(team));
        u32* categories = ChainShared(team.shared, table.slots(), chain.slot_words).counts;
        for (u32 i = team.rank; i < seats * COUNTED; i += Team::SIZE) categories[i] = 0;
        team.sync();
        const SampleScratch scratch(team.scratch, seats);
        if (room || firsts) {
            KEEP_LOOP for (u32 i = team.rank; i < 2 * seats * LANES; i += Team::SIZE) scratch.before[i] = scratch.first_board[i] = 0;
            if (team.rank == 0) *scratch.size = 0;
            team.sync();
        }
        const bool aside = Pot<K>(tables).has_aside(seats);
        KEEP_LOOP for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
            const Showdown<K> showdown = showdown_of<K>(all.from_lane(at));
            showdown.clear(Slots<K>::ASIDES + aside);
            showdown.played() = (share + LANES - 1 - at - lane_numbers()) / LANES;
            if (at - team.rank >= share) continue;
            stream<K>(showdown, row, Random(key, at + lane_numbers()), (share + LANES - 1) / LANES, categories, at, team);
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
        KEEP_LOOP for (u32 i = team.rank; i < firsts; i += Team::SIZE) out[totals + i] = sum_of(scratch.first_board + i * LANES);
        if (!room) return;
        const Amounts amounts(scratch.amounts, seats, (u32)room, *scratch.size);
        u64* counts = amounts.write_keys(out + totals + firsts, team);
        KEEP_LOOP for (u32 i = team.rank; i < amounts.listed() * seats; i += Team::SIZE) counts[i] = sum_of(amounts.lanes(i));
    }

  private:
    static FN u64 sum_of(const u32* lanes) {
        u64 sum = 0;
        KEEP_LOOP for (u32 lane = 0; lane < LANES; lane++) sum += lanes[lane];
        return sum;
    }

    // Only the players are rated, and each run of a board counts as a board.
    template <int K>
    FN Showdown<K> showdown_of(Slots<K> slots) const {
        Showdown<K> showdown(*header.tables, table, slots);
        showdown.seats = (u32)players;
        showdown.boards *= (u32)runs;
        return showdown;
    }

    // Notes what this trial has won so far: after the first of two boards, or at its end.
    template <int K>
    FN void note(const Showdown<K>& showdown, bool ended, Vec live, u32 at, const Team& team) const {
        const SampleScratch scratch(team.scratch, players);
        Amounts amounts(scratch.amounts, (u32)players, (u32)room, *scratch.size);
        KEEP_LOOP for (u32 seat = 0; seat < showdown.seats; seat++) {
            const Slot<K> mine = showdown.slot(seat);
            u32* before = scratch.before + 2 * seat * LANES + at;
            const Vec leftovers = K == 2 && showdown.seats > 16 ? mine[Slots<K>::ASIDES] : splat(0);
            const Vec leftover = leftovers - load(before + LANES);
            if (ended) {
                const Vec shares = mine[Slots<K>::SHARES];
                if (room) amounts.count(seat, shares - load(before), leftover, live, at, team);
                store(before, shares);
                store(before + LANES, leftovers);
            } else {
                u32* first = scratch.first_board + 2 * seat * LANES + at;
                store(first, load(first) + mine[Slots<K>::WON]);
                store(first + LANES, load(first + LANES) + leftover);
            }
        }
        team.sync();
        if (team.rank == 0) *scratch.size = amounts.size;
        team.sync();
    }

    template <int K>
    FN void stream(const Showdown<K>& showdown, const u64* row, Random random, u32 length, u32* categories,
                   u32 at, const Team& team) const {
        const LookupTables& tables = *header.tables;
        const u32 seats = (u32)table.seats;
        const u32 first_needs = 5 - table.held(row, seats);
        const u32 second_needs = table.boards > 1 ? 5 - table.held(row, seats + 1) : 0;
        const bool noted = room || (K == 2 && showdown.seats > 16 && table.boards > 1);
        Mover<K> mover(tables, table, chain.moves, showdown, row);

        KEEP_LOOP for (u32 done = 0, recent = 0, step = 0; done < length;) {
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
                if (slot < showdown.seats) mine.set_hand(tables, cards);
                else if (slot >= seats) mine.set_board(cards, 5 - (slot == seats ? first_needs : second_needs));
            }

            const Deck whole(dealt);
            u32 end = done + (u32)leg < length ? done + (u32)leg : length;
            KEEP_LOOP for (; done < end; done++) {
                Vec live = one_if(showdown.played() > done);
                Deck deck = whole;
                KEEP_LOOP for (u32 part = 0, left = size;;) {
                    const bool second = part >= (u32)runs;
                    const u32 needs = second ? second_needs : first_needs;
                    Slot<K> common = showdown.slot(seats + second);
                    Cards cards = common.cards();
                    Vec ranks[5];
                    common.board_ranks(ranks);
                    deal(tables, deck, left, needs, random, cards, ranks);
                    showdown.play(Board(tables, cards, ranks), part++, live);
                    const bool ended = part == showdown.boards;
                    if (ended ? noted : part == (u32)runs) note(showdown, ended, live, at, team);
                    if (++recent == 15 || (ended && done + 1 == length)) {
                        recent = 0;
                        carry(showdown, categories, team);
                    }
                    if (ended) break;
                    left -= needs;
                    deck = Deck(deck.cards.others() | cards);
                }
            }
        }
    }

    template <int K>
    static FN void carry(const Showdown<K>& showdown, u32* categories, const Team& team) {
        showdown.carry([&](u32 seat, u32 c, Vec counts) {
            const u32 both = team.sum_span(counts);
            if (team.rank) return;
            categories[seat * COUNTED + c] += both & 0xffff;
            categories[seat * COUNTED + c + 4] += both >> 16;
        });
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
