// Sums of an opponent's weights for every hand of a list, with card removal.
//
// The weight that shares no card with a hand is the total, less the weight on each of its cards,
// plus that on each pair of them, and so on. A sweep adds the hands to those sums from the weakest
// up, and reads them before and after each level. A CPU does N rows at once, one in each lane. A
// GPU does one row, and spreads a level's hands over the threads.
#pragma once
#include "poker/reach_rows.h"

// The sums of the weights that have been added: in all, and for each subset of a hand's cards.
template <int K, class Sums>
struct SubsetWeights {
    static constexpr u32 TERMS = (1 << K) - 2, ODD_TERMS = (1 << (K - 1)) - K % 2;

    const u32* slots;
    Sums* sums;
    Sums total;

    // The caller adds the weight to `total`, once every thread has added its own.
    FN void add(u32 hand, Sums weight) const {
        const u32* mine = slots + (u64)hand * TERMS;
        UNROLL_BY_4 for (u32 term = 0; term < TERMS; term++) Team::add(sums[mine[term]], weight);
    }

    // The weight that shares no card with a hand. `own` is the hand's weight, if that has been added.
    FN Sums avoiding(u32 hand, Sums own) const {
        const u32* mine = slots + (u64)hand * TERMS;
        Sums left = K % 2 ? total - own : total + own;
        UNROLL_BY_4 for (u32 term = 0; term < ODD_TERMS; term++) left -= sums[mine[term]];
        UNROLL_BY_4 for (u32 term = ODD_TERMS; term < TERMS; term++) left += sums[mine[term]];
        return left;
    }
};

template <int K, class Sum, u32 N>
struct ReachSweep : RowGroup<Sum, N> {
    typedef Pack<Sum, N> Sums;
    using RowGroup<Sum, N>::RowGroup;
    using RowGroup<Sum, N>::block;

    Sums total;

    bool started = false;  // whether `won` has been set for the open hands

    // For runouts, which each block other hands.
    FN void start_from_zero() { this->clear(this->won, this->count), started = true; }

    // Adds one showdown to `won`. `ends` says where each level of `order` ends.
    OUTLINED void sweep(const u32* order, const u32* ends, u32 level_count) {
        const Team& team = block.team;
        const Sums* weights = this->weights;
        Sums* won = this->won;
        const bool adding = started;
        SubsetWeights<K, Sums> below = start();
        KEEP_LOOP for (u32 level = 0, first = 0; level < level_count; level++) {
            const u32 end = ends[level];
            if (end == first) continue;
            KEEP_LOOP for (u32 i = first + team.rank; i < end; i += Team::SIZE) {
                const Sums beaten = below.avoiding(order[i], Sums{});
                won[order[i]] = adding ? won[order[i]] + beaten : beaten;
            }
            team.sync();
            Sums added = {};
            KEEP_LOOP for (u32 i = first + team.rank; i < end; i += Team::SIZE) {
                const Sums weight = weights[order[i]];
                below.add(order[i], weight), added += weight;
            }
            below.total += team_sum(team, added);
            team.sync();
            KEEP_LOOP for (u32 i = first + team.rank; i < end; i += Team::SIZE) {
                won[order[i]] += below.avoiding(order[i], weights[order[i]]);
            }
            team.sync();
            first = end;
        }
        total = below.total, started = true;
    }

    // Adds the showdowns on the block's board and a runout, for which it orders the hands itself.
    FN void sweep(const LookupTables& tables, u64 runout) {
        const HandOrder<K> rated = block.template hand_order<K>(tables);
        const ShowdownScratch& memory = block.memory;
        rated.rate(block.board | runout, block.gone | runout, block.team);
        KEEP_LOOP for (u32 half = 0; half < rated.halves(); half++) {
            sweep(memory.order, memory.ends, rated.sort(half, memory.order, memory.ends, block.team));
        }
    }

    // Leaves the sums as a sweep of a complete board would.
    OUTLINED void add_all() {
        const Team& team = block.team;
        const SubsetWeights<K, Sums> all = start();
        const Sums* weights = this->weights;
        Sums added = {};
        KEEP_LOOP for (u32 hand = team.rank, count = this->count; hand < count; hand += Team::SIZE) {
            all.add(hand, weights[hand]), added += weights[hand];
        }
        total = team_sum(team, added);
        team.sync();
    }

    // After either of those, replaces each weight by the mass that its hand meets.
    OUTLINED void find_masses() {
        const Team& team = block.team;
        const SubsetWeights<K, Sums> all{block.hands.slots, (Sums*)block.memory.sums, total};
        const u32* open = block.memory.open;
        Sums* weights = this->weights;
        KEEP_LOOP for (u32 hand = team.rank, count = this->count; hand < count; hand += Team::SIZE) {
            weights[hand] = all.avoiding(hand, weights[hand]) & this->mask(open[hand]);
        }
        team.sync();
    }

  private:
    FN SubsetWeights<K, Sums> start() const {
        this->clear((Sums*)block.memory.sums, (u32)block.hands.slot_count);
        return {block.hands.slots, (Sums*)block.memory.sums, Sums{}};
    }
};

// Calls visit(sweep, its first row in the block) for each group of a block's rows.
template <int K, class Sum, class Float, class Visit>
FN void each_group(const RowBlock& block, const Float* source, Visit visit) {
    source += block.first * block.reach.row_step;
    u32 row = 0;
    if constexpr (ACROSS<Sum> > 1) {
        for (; row + FEWEST_ACROSS <= block.rows; row += ACROSS<Sum>) {
            ReachSweep<K, Sum, ACROSS<Sum>> sweep(block, row);
            sweep.load(source + row * block.reach.row_step);
            visit(sweep, row);
        }
    }
    KEEP_LOOP for (; row < block.rows; row++) {
        ReachSweep<K, Sum, 1> sweep(block, row);
        sweep.load(source + row * block.reach.row_step);
        visit(sweep, row);
    }
}
