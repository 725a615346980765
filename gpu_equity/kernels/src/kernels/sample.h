// Sampling: an exact start, then a Markov chain in every lane.
//
// A unit is a group of LANES streams. It finds one deal of the ranges by rejection, which is an
// exact draw. Each lane then runs in legs: some moves, fresh cards for the random seats, and a
// few boards. A move proposes new combos by weight and keeps them if nothing clashes. Moves
// preserve the true distribution, so every board is an unbiased trial however slowly the chain
// mixes. Trials within a group are correlated, so errors are taken between groups.
#pragma once
#include "poker/showdown.h"

struct Sample {
    Header header;
    u64 seed;
    u64 groups;         // units a row
    u64 first_group;    // the number of each row's first group
    u64 trials;         // a row, spread evenly over its groups
    u64 leg;            // deals of the board between moves
    u64 redeals;        // moves a leg that replace every range's combo
    u64 moves;          // moves a leg and a range that replace one combo
    u64 warmup;         // legs of moves alone, to spread out lanes that share a start
    u64 attempts;       // at a start. A group that finds none reports no trials
    const u64* starts;  // [group][slot][lane], to be used instead
    Table table;

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const u64* row = table.row(unit / groups);
        u64 group = unit % groups, key = stream_key(seed, table.number(row), first_group + group);
        u32 share = (u32)(trials / groups + (group < trials % groups));
        u32 start = 0;
        if (!starts && !find_start(key, table.taken(row), team, start)) return;

        for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
            Showdown<K> showdown(*header.tables, table, team.shared + at);
            Vec lane = at + lane_numbers();
            showdown.clear();
            showdown.played() = (share + LANES - 1 - lane) / LANES;
            if (at >= share) continue;

            Cards used = Cards::same(table.taken(row));
            auto keep = [&](u32 slot, Cards combo) { showdown.slot(slot).set_cards(combo); };
            if (starts) {
                for (u32 slot = 0; slot < table.slots(); slot++) {
                    Cards combo = Cards::at(starts + (group * table.slots() + slot) * LANES, lane);
                    used = used | combo;
                    keep(slot, combo);
                }
            } else {
                table.attempt(key, splat(start), used, keep);
            }
            stream<K>(showdown, row, Random(key, lane), used, (share + LANES - 1) / LANES);
        }

        team.sync();
        Showdown<K> showdown(*header.tables, table, team.shared);
        u32 width = 1 + showdown.seats * FIELDS;
        u64* out = (u64*)header.out + (unit - header.first) * width;
        for (u32 i = team.rank; i < width; i += Team::SIZE) out[i] = showdown.total(i, SumOfLanes());
    }

  private:
    FN bool find_start(u64 key, u64 taken, const Team& team, u32& start) const {
        for (u32 first = 0; first < attempts; first += Team::SPAN) {
            Cards used = Cards::same(taken);
            Vec attempt = first + team.rank + lane_numbers();
            if (u32 found = team.ballot(table.attempt(key, attempt, used, [](u32, Cards) {}) == 0)) {
                start = first + lowest_bit(found);
                return true;
            }
        }
        return false;
    }

    template <int K>
    FN void move(const Showdown<K>& showdown, Cards taken, Random& random, Cards& used) const {
        constexpr u32 PROPOSED = Showdown<K>::RATING;  // two words that are free between boards
        u32 slots = table.slots();
        KEEP_LOOP for (u32 i = 0; i < (u32)redeals; i++) {
            Cards proposed = taken;
            Vec clash = splat(0);
            KEEP_LOOP for (u32 slot = 0; slot < slots; slot++) {
                if (!table.ranges[slot].count) continue;
                Cards combo;
                clash |= propose(table.ranges[slot], random, combo);
                clash |= combo.shared_with(proposed);
                proposed = proposed | combo;
                showdown.slot(slot).set_cards(combo, PROPOSED);
            }
            KEEP_LOOP for (u32 slot = 0; slot < slots; slot++) {
                Slot<K> mine = showdown.slot(slot);
                if (!table.ranges[slot].count) continue;
                mine.set_cards(pick(clash == 0, mine.cards(PROPOSED), mine.cards()));
            }
            used = pick(clash == 0, proposed, used);
        }
        KEEP_LOOP for (u32 slot = 0; slot < slots && moves; slot++) {
            const Range range = table.ranges[slot];
            if (!range.count) continue;
            Cards held = showdown.slot(slot).cards(), others = used ^ held;
            for (u32 i = 0; i < (u32)moves; i++) {
                Cards combo;
                Vec clash = propose(range, random, combo);
                held = pick((clash | combo.shared_with(others)) == 0, combo, held);
            }
            showdown.slot(slot).set_cards(held);
            used = others | held;
        }
    }

    static FN Vec propose(const Range& range, Random& random, Cards& combo) {
        Vec first = random.next();
        return range.draw(first, range.aliases ? random.next() : first, combo);
    }

    // The cards that a slot holds before any are dealt at random.
    FN u32 held(const u64* row, u32 slot) const {
        return count_bits(table.ranges[slot].count ? table.ranges[slot].combos[0] : row[slot]);
    }

    template <int K>
    FN void stream(const Showdown<K>& showdown, const u64* row, Random random, Cards used,
                   u32 length) const {
        const Tables& tables = *header.tables;
        const u32 seats = showdown.seats;
        const Cards taken = Cards::same(table.taken(row));
        u32 undealt = 52 - count_bits(row[table.slots()]);
        for (u32 slot = 0; slot < table.slots(); slot++) undealt -= held(row, slot);
        const u32 first_needs = 5 - held(row, seats);
        const u32 second_needs = showdown.boards > 1 ? 5 - held(row, seats + 1) : 0;

        KEEP_LOOP for (u32 done = 0, idle = (u32)warmup; done < length;) {
            move(showdown, taken, random, used);
            if (idle) {
                idle--;
                continue;
            }

            // Random seats take no part in the chain: every deal of the ranges leaves them
            // equally many hands.
            Cards dealt = used;
            u32 size = undealt;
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
            showdown.carry();
        }
    }
};

// How often the ranges can be dealt together. A unit reports its successes in ATTEMPTS attempts.
struct Attempt {
    static constexpr u32 ATTEMPTS = 512;

    Header header;
    u64 seed;
    u64 groups;  // units a row
    Table table;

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
        if (team.rank == 0) ((u64*)header.out)[unit - header.first] = found;
    }
};

#define KERNELS(X) \
    X(Attempt, 2) X(Attempt, 4) X(Attempt, 5) X(Attempt, 6) \
    X(Sample, 2) X(Sample, 4) X(Sample, 5) X(Sample, 6)
