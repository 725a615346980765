// Exact heads-up play of two ranges of two-card hands, in time linear in their sizes.
//
// A `PairLadder` sums the villain's weight by strength and by card, which gives each hero hand the
// weight that it beats and the weight that it ties. A unit is one runout of one row. Omaha is in
// omaha_sweep.h.
#pragma once
#include "poker/blockers.h"
#include "poker/gains.h"
#include "poker/pair_ladder.h"

// What the two sweep kernels share. It is their last argument.
struct Duel {
    const u64* boards;      // a row: the board, and every card out of play
    u64 runout_count;       // units a row
    const u64* runouts;     // those that clash with a row are skipped
    const u32* copies;      // how many runouts each stands for, or null
    const u64* heroes;
    const u64* hero_spans;  // a row: its first hero, how many, its first row of output
    u64 most_heroes;
    const u32* twins;       // for each hero, the villain with the same cards, or ~0
    const u64* villains;
    u64 villain_count;
};

// A hero hand's result, as weights of the villain's combos.
struct Standing {
    u64 beaten, tied, all;

    FN u64 quarters() const { return 4 * beaten + 2 * tied; }
    FN u64 lost() const { return all - beaten - tied; }
};

struct Sweep {
    const Tables& tables;
    const Team& team;
    const Duel& duel;
    const u64 row, runout, first_hero;
    Levels& levels;
    PairLadder pairs;
    Side hero, villain;
    Blockers blockers;
    u8* spare;  // the scratch memory beyond all this

    FN Sweep(const Tables& tables, const Duel& duel, u64 unit, const Team& team)
        : tables(tables), team(team), duel(duel), row(unit / duel.runout_count),
          runout(unit % duel.runout_count), first_hero(duel.hero_spans[3 * row]),
          levels(*(Levels*)team.shared), pairs(team.scratch),
          hero(duel.heroes + first_hero, (u32)duel.hero_spans[3 * row + 1], team.scratch + PairLadder::BYTES),
          villain(duel.villains, (u32)duel.villain_count, (u8*)hero.places + Side::bytes(duel.most_heroes)) {
        blockers.sums = (u64*)((u8*)villain.places + Side::bytes(duel.villain_count));
        spare = (u8*)(blockers.sums + Blockers::CARDS);
    }

    FN u64 copies() const { return duel.copies ? duel.copies[runout] : 1; }

    // Places both sides on the ladder. False if this runout cannot come.
    FN bool prepare() { return prepare(duel.runouts[runout]); }

    FN bool prepare(u64 cards) {
        u64 taken = duel.boards[2 * row + 1];
        if (cards & taken) return false;
        const Board board(tables, Cards::same(duel.boards[2 * row] | cards));
        levels.clear(team);
        pairs.rank_kinds(tables, board, levels, team);
        pairs.place(board, taken | cards, villain, team);
        if (hero.combos == villain.combos && hero.count == villain.count) hero = villain;
        else pairs.place(board, taken | cards, hero, team);
        return true;
    }

    // Gives both sides their `ratings`.
    FN void need_ratings() const {
        pairs.rate(villain, team);
        if (hero.ratings != villain.ratings) pairs.rate(hero, team);
    }

    // Enters the villain's weights, and returns a function from a hero's index to its `Standing`.
    FN auto standings(const u64* weights) const {
        const u64* left = fill_pairs(weights);
        const u32 *places = hero.places, *twins = duel.twins + first_hero;
        const u32 none = villain.count;
        return [=, ladder = pairs](u32 index) {
            u64 beaten, reached, all, same = left[twins[index] < none ? twins[index] : none];
            ladder.ask(places[index], beaten, reached, all);
            return Standing{beaten, reached - beaten + same, all + same};
        };
    }

    // Returns the weights that the board leaves, with a 0 after them.
    FN const u64* fill_pairs(const u64* weights) const {
        pairs.fill(villain, weights, villain.left, team);
        return villain.left;
    }
};

// The two ranges as wholes. A unit's row of output is a TOTALS of doubles.
struct SweepRanges {
    enum : u32 { HIGH, LOW, VILLAIN_LOW, SCOOPED, LOST, HERO_CATEGORY,
                 VILLAIN_CATEGORY = HERO_CATEGORY + CATEGORIES,
                 TOTALS = VILLAIN_CATEGORY + CATEGORIES };

    Header header;
    const u64* hero_weights;
    const u64* villain_weights;
    const u32* villain_twins;
    Duel duel;

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        Sweep sweep(*header.tables, duel, unit, team);
        if (!sweep.prepare()) return;
        sweep.need_ratings();
        const Side &hero = sweep.hero, &villain = sweep.villain;

        // Each lane sums a fixed share of the hands, in order, so the doubles never vary.
        double* sums = (double*)(team.shared + (sizeof(Levels) + 7) / 8 * 2);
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

        // The villain's categories need the hero's weight that each of its combos leaves.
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
            u64 same = villain_twins[i] != ~0u ? hero_weights[villain_twins[i]] : 0;
            u64 left = blockers.unblocked(villain.combos[i]) + same;
            sums[i % LANES * TOTALS + VILLAIN_CATEGORY + (villain.ratings[i] >> KEY_BITS & 15)] +=
                (double)(long long)villain_weights[i] * (long long)left;
        }

        team.sync();
        for (u32 field = team.rank; field < TOTALS; field += Team::SIZE) {
            double sum = 0;
            KEEP_LOOP for (u32 lane = 0; lane < LANES; lane++) sum += sums[lane * TOTALS + field];
            ((double*)header.out)[(unit - header.first) * TOTALS + field] = sum * sweep.copies();
        }
    }
};

// The hero's hands one by one, against several weightings of the villain's combos. All units add
// to one array of integers, with a row for each hand: for each weighting, the quarters of a pot
// won and the weight met; then, if `bins` is set, for the first weighting, which must be all
// ones: the squares of the quarters, the half pots gained since the row's board, the histogram.
struct SweepHands {
    Header header;
    u64 channels;
    const u64* weights;  // [row or 1][channel][villain]
    u64 weights_by_row;
    u64 bins;
    u64 potential;       // whether to count gains
    // With one weighting, no bins and every runout listed once, these may be
    // the runouts that avoid a given hand, and two given hands. Otherwise they are 0.
    u64 hand_endings, endings;
    Duel duel;

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        Sweep sweep(*header.tables, duel, unit, team);
        if (endings) return run_lean(sweep);
        if (!sweep.prepare()) return;
        // Copied, or every store to the output would force them to be read again.
        const u64 channels = this->channels, bins = this->bins, copies = sweep.copies();
        const u64 width = 2 * channels + (bins ? 2 + bins : 0);
        u64* out = (u64*)header.out + duel.hero_spans[3 * sweep.row + 2] * width;

        KEEP_LOOP for (u64 channel = 0; channel < channels; channel++) {
            u64 weighting = (weights_by_row ? sweep.row * channels : 0) + channel;
            const auto standing = sweep.standings(weights + weighting * duel.villain_count);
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
    // Over all runouts, the weight that a hand meets and the correction for its twin are multiples
    // of those on the bare board. A row's first unit adds them, which halves every unit's loop.
    FN void run_lean(Sweep& sweep) const {
        const Team& team = sweep.team;
        u64* out = (u64*)header.out + duel.hero_spans[3 * sweep.row + 2] * 2;
        KEEP_LOOP for (int bare = sweep.runout == 0; bare >= 0; bare--) {
            if (!sweep.prepare(bare ? 0 : duel.runouts[sweep.runout])) return;
            const u64* left = sweep.fill_pairs(weights + weights_by_row * sweep.row * duel.villain_count);
            const u32 *places = sweep.hero.places, *twins = duel.twins + sweep.first_hero;
            const u32 count = sweep.hero.count, none = sweep.villain.count;
            const PairLadder pairs = sweep.pairs;
            if (bare) {
                KEEP_LOOP for (u32 i = team.rank; i < count; i += Team::SIZE) {
                    u64 beaten, reached, all, same = left[twins[i] < none ? twins[i] : none];
                    pairs.ask(places[i], beaten, reached, all);
                    Team::add(out[2 * i], 2 * hand_endings * same);
                    Team::add(out[2 * i + 1], endings * (all + same));
                }
            } else {
                KEEP_LOOP for (u64 i = team.rank; i < count; i += Team::SIZE) {
                    Team::add(out[2 * i], pairs.quarters(places[i]));
                }
            }
        }
    }

    FN void count_gains(Sweep& sweep, u64* out, u64 width) const {
        const Team& team = sweep.team;
        const Gains gains(sweep.spare);
        gains.note(Gains::END, sweep.pairs, sweep.hero, sweep.villain, team);
        sweep.prepare(0);
        gains.note(Gains::NOW, sweep.pairs, sweep.hero, sweep.villain, team);
        const u64 copies = sweep.copies();
        KEEP_LOOP for (u32 i = team.rank; i < sweep.hero.count; i += Team::SIZE) {
            Team::add(out[i * width], copies * gains.of(i, sweep.pairs, sweep.hero));
        }
    }
};

#define KERNELS(X) X(SweepHands, 2) X(SweepRanges, 2)
