// Exact heads-up play of two ranges of two-card hands, in time linear in their sizes.
//
// `StrengthBuckets` sums the villain's weight by strength and by card, which gives each hero hand the
// weight that it beats and the weight that it ties. A unit is one runout of one row. Omaha is in
// omaha_sweep.h.
#pragma once
#include "poker/blockers.h"
#include "poker/gains.h"
#include "poker/strength_buckets.h"
#include "specs/sweep.h"

// What the two sweep kernels share.
struct HeadsUp {
    FIELDS_OF_HeadsUp
};

// A hero hand's result, as weights of the villain's combos.
struct Standing {
    u64 beaten, tied, all;

    FN u64 quarters() const { return 4 * beaten + 2 * tied; }
    FN u64 lost() const { return all - beaten - tied; }
};

struct Sweep {
    const LookupTables& tables;
    const Team& team;
    const HeadsUp& heads_up;
    const u64 row, runout, first_hero;
    Levels& levels;
    const SweepScratch memory;
    StrengthBuckets buckets;
    Side hero, villain;
    Blockers blockers;

    FN Sweep(const LookupTables& tables, const HeadsUp& heads_up, u64 unit, const Team& team)
        : tables(tables), team(team), heads_up(heads_up), row(unit / heads_up.runout_count),
          runout(unit % heads_up.runout_count), first_hero(heads_up.hero_spans[3 * row]),
          levels(*(Levels*)SweepShared(team.shared).levels),
          memory(team.scratch, heads_up.most_heroes, heads_up.villain_count), buckets{memory.grid, memory.kinds, 0},
          hero{heads_up.heroes + first_hero, (u32)heads_up.hero_spans[3 * row + 1], memory.hero_places, memory.hero_ratings},
          villain{heads_up.villains, (u32)heads_up.villain_count, memory.villain_places, memory.villain_ratings},
          blockers{memory.blockers, 0} {}

    FN u64 copies() const { return heads_up.copies ? heads_up.copies[runout] : 1; }

    // Places both sides in the buckets. Returns false if the runout has a card that is out of play.
    FN bool prepare() { return prepare(heads_up.runouts[runout]); }

    FN bool prepare(u64 cards) {
        u64 taken = heads_up.boards[2 * row + 1];
        if (cards & taken) return false;
        const Board board(tables, Cards::same(heads_up.boards[2 * row] | cards));
        levels.clear(team);
        buckets.rank_kinds(tables, board, levels, team);
        buckets.place(board, taken | cards, villain, team);
        if (hero.combos == villain.combos && hero.count == villain.count) hero = villain;
        else buckets.place(board, taken | cards, hero, team);
        return true;
    }

    // Fills in the `ratings` of both sides.
    FN void need_ratings() const {
        buckets.rate(villain, team);
        if (hero.ratings != villain.ratings) buckets.rate(hero, team);
    }

    // Enters the villain's weights, and returns a function from a hero's index to its `Standing`.
    FN auto standings(const u64* weights) const {
        const u64* left = fill_buckets(weights);
        const u32 *places = hero.places, *same_combos = heads_up.same_combos + first_hero;
        const u32 none = villain.count;
        return [=, buckets = buckets](u32 index) {
            u64 beaten, reached, all, same = left[same_combos[index] < none ? same_combos[index] : none];
            buckets.ask(places[index], beaten, reached, all);
            return Standing{beaten, reached - beaten + same, all + same};
        };
    }

    // Returns the weights, with 0 for combos that the board blocks and an extra 0 at the end.
    FN const u64* fill_buckets(const u64* weights) const {
        buckets.fill(villain, weights, memory.left, team);
        return memory.left;
    }
};

// Totals of range against range. A unit's output is TOTALS doubles.
struct SweepRanges {
    FIELDS_OF_SweepRanges

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        Sweep sweep(*header.tables, heads_up, unit, team);
        if (!sweep.prepare()) return;
        sweep.need_ratings();
        const Side &hero = sweep.hero, &villain = sweep.villain;

        // Each lane sums a fixed share of the hands, in order, so the doubles never vary.
        double* sums = SweepShared(team.shared).sums;
        for (u32 i = team.rank; i < LANES * TOTALS; i += Team::SIZE) sums[i] = 0;
        team.sync();

        const auto standing = sweep.standings(villain_weights);
        KEEP_LOOP for (u32 i = team.rank; i < hero.count; i += Team::SIZE) {
            const Standing s = standing(i);
            double weight = (double)(long long)hero_weights[i], *mine = sums + i % LANES * TOTALS;
            mine[HIGH] += weight * (long long)s.quarters();
            mine[SCOOPED] += weight * (long long)s.beaten;
            mine[LOST] += weight * (long long)s.lost();
            mine[HERO_CATEGORY + (hero.ratings[i] >> KEY_BITS & 15)] += weight * (long long)s.all;
        }

        // The villain's categories need the hero's weight that each villain combo does not block.
        Blockers& blockers = sweep.blockers;
        blockers.clear(team);
        u64 added = 0;
        KEEP_LOOP for (u32 i = team.rank; i < hero.count; i += Team::SIZE) {
            if (!hero.ratings[i]) continue;
            blockers.add(hero.combos[i], hero_weights[i]);
            added += hero_weights[i];
        }
        blockers.total = team.sum(added);
        team.sync();
        KEEP_LOOP for (u32 i = team.rank; i < villain.count; i += Team::SIZE) {
            if (!villain.ratings[i]) continue;
            u64 same = villain_same_combos[i] != NO_SAME_COMBO ? hero_weights[villain_same_combos[i]] : 0;
            u64 left = blockers.unblocked(villain.combos[i]) + same;
            sums[i % LANES * TOTALS + VILLAIN_CATEGORY + (villain.ratings[i] >> KEY_BITS & 15)] +=
                (double)(long long)villain_weights[i] * (long long)left;
        }

        team.sync();
        for (u32 field = team.rank; field < TOTALS; field += Team::SIZE) {
            double sum = 0;
            KEEP_LOOP for (u32 lane = 0; lane < LANES; lane++) sum += sums[lane * TOTALS + field];
            header.out[(unit - header.first) * TOTALS + field] = sum * sweep.copies();
        }
    }
};

// Results per hero hand, against several weightings of the villain's combos. All units add
// to one array of integers, with a row for each hand: for each weighting, the quarters of a pot
// won and the weight met; then, if `bins` is set, for the first weighting, which must be all
// ones: the squares of the quarters, the half pots gained since the row's board, the histogram.
struct SweepHands {
    FIELDS_OF_SweepHands

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        Sweep sweep(*header.tables, heads_up, unit, team);
        if (endings) return run_simple(sweep);
        if (!sweep.prepare()) return;
        // Copied, or every store to the output would force them to be read again.
        const u64 channels = this->channels, bins = this->bins, copies = sweep.copies();
        const u64 width = hand_width(channels, bins > 0, bins);
        u64* out = header.out + heads_up.hero_spans[3 * sweep.row + 2] * width;

        KEEP_LOOP for (u64 channel = 0; channel < channels; channel++) {
            u64 weighting = (weights_by_row ? sweep.row * channels : 0) + channel;
            const auto standing = sweep.standings(weights + weighting * heads_up.villain_count);
            auto each_hero = [&](u64 copies, auto details) {
                u64* mine = out + team.rank * width + 2 * channel;
                KEEP_LOOP for (u32 i = team.rank, count = sweep.hero.count; i < count;
                               i += Team::SIZE, mine += Team::SIZE * width) {
                    const Standing s = standing(i);
                    Team::add(mine[0], copies * s.quarters());
                    Team::add(mine[1], copies * s.all);
                    details(mine + 2 * channels, s.quarters(), s.all);
                }
            };
            auto nothing = [](u64*, u64, u64) {};
            if (bins && !channel) {
                each_hero(copies, [&](u64* mine, u64 quarters, u64 all) {
                    if (!all) return;
                    u32 bin = (u32)(bins * quarters) / (u32)(4 * all);
                    Team::add(mine[0], copies * quarters * quarters);
                    Team::add(mine[2 + bin - (bin == bins)], copies);
                });
            } else if (copies == 1) {
                each_hero(1, nothing);
            } else {
                each_hero(copies, nothing);
            }
        }
        if (potential) count_gains(sweep, out + 2 * channels + 1, width);
    }

  private:
    // Over all runouts, the weight that a hand meets and the correction for the combo with its cards are
    // multiples of those before the runout. A row's first unit adds them, which halves every unit's loop.
    FN void run_simple(Sweep& sweep) const {
        const Team& team = sweep.team;
        u64* out = header.out + heads_up.hero_spans[3 * sweep.row + 2] * hand_width(1, false, 0);
        KEEP_LOOP for (int bare = sweep.runout == 0; bare >= 0; bare--) {
            if (!sweep.prepare(bare ? 0 : heads_up.runouts[sweep.runout])) return;
            const u64* left = sweep.fill_buckets(weights + weights_by_row * sweep.row * heads_up.villain_count);
            const u32 *places = sweep.hero.places, *same_combos = heads_up.same_combos + sweep.first_hero;
            const u32 count = sweep.hero.count, none = sweep.villain.count;
            const StrengthBuckets buckets = sweep.buckets;
            if (bare) {
                KEEP_LOOP for (u32 i = team.rank; i < count; i += Team::SIZE) {
                    u64 beaten, reached, all, same = left[same_combos[i] < none ? same_combos[i] : none];
                    buckets.ask(places[i], beaten, reached, all);
                    Team::add(out[2 * i], 2 * hand_endings * same);
                    Team::add(out[2 * i + 1], endings * (all + same));
                }
            } else {
                KEEP_LOOP for (u64 i = team.rank; i < count; i += Team::SIZE) {
                    Team::add(out[2 * i], buckets.quarters(places[i]));
                }
            }
        }
    }

    FN void count_gains(Sweep& sweep, u64* out, u64 width) const {
        const Team& team = sweep.team;
        const Gains gains{sweep.memory.holders, sweep.memory.end_rows};
        gains.note(Gains::END, sweep.buckets, sweep.hero, sweep.villain, team);
        sweep.prepare(0);
        gains.note(Gains::NOW, sweep.buckets, sweep.hero, sweep.villain, team);
        const u64 copies = sweep.copies();
        KEEP_LOOP for (u32 i = team.rank; i < sweep.hero.count; i += Team::SIZE) {
            Team::add(out[i * width], copies * gains.of(i, sweep.buckets, sweep.hero));
        }
    }
};

#define KERNELS(X) X(SweepHands, 2) X(SweepRanges, 2)
