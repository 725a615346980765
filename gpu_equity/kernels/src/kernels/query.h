// A query over sampled deals, or over all deals. Each step deals one per lane and runs the program.
#pragma once
#include "poker/chain.h"
#include "query/machine.h"

struct Query {
    FIELDS_OF_Query

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const u32 totals = (u32)(program.sums + program.maxima), figures = totals + (u32)program.bins;
        double* out = header.out + (unit - header.first) * query_width(figures);
        const QueryScratch memory(team.scratch, table.slots(), program.registers, totals);
        Machine<K> machine{*header.tables, program, nesting, team, memory, (u32)table.seats, weighted != 0,
                           out + COUNTED_WORDS + totals, (u32)quota};
        u32 share = (u32)(deals - unit * size < size ? deals - unit * size : size);
        Random random[Team::PARTS] = {};
        if (chain.groups) {
            share = (u32)(deals / chain.groups + (unit < deals % chain.groups));
            const u64 key = chain.key(table, table.known, unit);
            const StartReport report = chain.start<K>(*header.tables, table, table.known, key, LANES, team);
            if (team.rank == 0) report.write((u64*)(out + COUNTED_WORDS + figures));
            if (report.fraction == 0) share = 0;
            UNROLL for (u32 part = 0; part < Team::PARTS; part++) random[part] = Random(key, team.lane(part) + lane_numbers());
        } else {
            machine.each_lane([&](u32 lane) LAMBDA { set_digits(memory.digits + lane, unit * size + lane); });
        }
        for (u32 i = team.rank; i < program.registers * LANES; i += Team::SIZE) memory.values[i] = 0;
        for (u32 i = team.rank; i < totals * LANES; i += Team::SIZE) memory.totals[i] = i < program.sums * LANES ? 0 : -1e300;
        for (u32 i = team.rank; i < program.bins; i += Team::SIZE) memory.counts[i] = 0;
        team.sync();

        KEEP_LOOP for (u32 step = 0; step * LANES < share && !machine.fault; step++) {
            u32 dealt = share - step * LANES < LANES ? (1u << (share - step * LANES)) - 1 : ~0u;
            machine.each_lane([&](u32 lane) LAMBDA { memory.weights[lane] = 1; });
            if (chain.groups) {
                KEEP_LOOP for (u32 part = 0; part < Team::PARTS; part++) sample(machine, team.lane(part), step, random[part]);
            } else {
                u32 clashes = 0;
                KEEP_LOOP for (u32 part = 0; part < Team::PARTS; part++) {
                    clashes |= team.ballot(list(machine, team.lane(part)) != 0) << part * Team::SPAN;
                }
                dealt &= ~clashes;
            }
            if (dealt) machine.run(dealt, (unit - header.first) * size + step * LANES);
        }

        team.sync();
        if (team.rank == 0) out[DEALS_TAKEN] = machine.taken, out[FAULT] = machine.fault;
        KEEP_LOOP for (u32 i = team.rank; i < totals; i += Team::SIZE) {
            const double* lanes = memory.totals + i * LANES;
            double total = lanes[0];
            for (u32 lane = 1; lane < LANES; lane++) total = i < program.sums ? total + lanes[lane] : lanes[lane] > total ? lanes[lane] : total;
            out[COUNTED_WORDS + i] = total;
        }
        for (u32 i = team.rank; i < program.bins && !weighted; i += Team::SIZE) machine.bins[i] = memory.counts[i];
    }

  private:
    template <int K>
    FN void sample(const Machine<K>& machine, u32 at, u32 step, Random& random) const {
        const LookupTables& tables = *header.tables;
        Mover<K> mover(tables, table, chain.moves, chain.slots<K>(machine.team).from_lane(at), table.known);
        const bool fresh = step % (u32)leg == 0;
        if (fresh && step) mover.move(step / (u32)leg - 1, random);
        Cards dealt = mover.used;
        KEEP_LOOP for (u32 slot = 0, left = mover.undealt; slot < table.slots(); left -= needs[slot++]) {
            if (slot < table.seats && !fresh) {
                dealt = dealt | machine.cards(slot, at);
                continue;
            }
            Cards cards = table.ranges[slot].count ? mover.slots.slot(slot).cards() : Cards::same(table.known[slot]);
            Vec ranks[6];
            if (needs[slot]) deal(tables, Deck(dealt), left, needs[slot], random, cards, ranks);
            dealt = dealt | cards;
            machine.set_cards(slot, at, cards);
        }
    }

    // A deal's number has a digit for each slot with a list. The last slot's changes fastest.
    FN void set_digits(u32* digits, u64 deal) const {
        KEEP_LOOP for (u32 slot = table.slots(); slot--;) {
            const u64 count = table.ranges[slot].count;
            if (count) digits[slot * LANES] = (u32)(deal % count), deal /= count;
        }
    }

    // Deals what the digits say, and adds LANES to them. Returns 0 unless cards clash.
    template <int K>
    FN Vec list(const Machine<K>& machine, u32 at) const {
        Cards used = Cards::same(table.taken(table.known));
        Vec clash = splat(0), carry = clash;
        KEEP_LOOP for (u32 slot = table.slots(), step = LANES; slot--;) {
            const Range& range = table.ranges[slot];
            Cards cards = Cards::same(0);
            if (const u32 count = (u32)range.count) {
                u32* digits = machine.memory.digits + slot * LANES + at;
                const Vec digit = load(digits), later = digit + step % count + carry;
                if (range.weights) {
                    for (u32 i = 0; i < WIDTH; i++) machine.memory.weights[at + i] *= range.weights[digits[i]];
                }
                cards = Cards::at(range.combos, digit);
                clash |= cards.shared_with(used);
                used = used | cards;
                carry = one_if(later >= count), step /= count;
                store(digits, later - when(later >= count, splat(count)));
            }
            machine.set_cards(slot, at, cards | Cards::same(table.known[slot]));
        }
        return clash;
    }
};

// The interpreter would spill at 128 registers. This allows 168.
#undef LEAST_BLOCKS
#define LEAST_BLOCKS 3

#define KERNELS(X) X(Query, 2) X(Query, 4) X(Query, 5) X(Query, 6)
