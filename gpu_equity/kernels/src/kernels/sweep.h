// Exact heads-up play of two ranges on one board, in time linear in their sizes.
//
// Both are ordered by strength. Going up the levels, the villain's combos are added to a
// `Blockers`, which each hero hand asks before and after its own level: that gives the weight it
// beats and the weight it ties. In hi-lo this is repeated for each low that the hero holds,
// against the villain's worse, equal and better lows. Two-card hands get the same figures from a
// `PairLadder`. A unit is one runout of one row.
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

// A hero hand's result against one class of lows, as weights of the villain's combos.
struct Standing {
    enum Lows { WORSE, EQUAL, BETTER };  // the villain's low, against the hero's

    u64 beaten, tied, all;
    Lows lows;
    bool halved;  // whether anyone has a low

    FN u64 high_quarters() const { return (2 * beaten + tied) << !halved; }
    FN u64 low_quarters() const { return halved ? (2 - lows) * all : 0; }
    FN u64 villain_low_quarters() const { return halved ? lows * all : 0; }
    FN u64 scooped() const { return !halved || lows == WORSE ? beaten : 0; }
    FN u64 lost() const { return !halved || lows == BETTER ? all - beaten - tied : 0; }
};

template <int K>
struct Sweep {
    struct Climb {
        u64 beaten, reached;
    };

    const Tables& tables;
    const Team& team;
    const Duel& duel;
    const u64 row, runout, first_hero;
    Levels& levels;
    PairLadder pairs;
    Side hero, villain;
    Climb* climbs;  // by hero
    Blockers<K> blockers;
    u8* spare;  // the scratch memory beyond all this

    FN Sweep(const Tables& tables, const Duel& duel, u64 unit, const Team& team)
        : tables(tables), team(team), duel(duel), row(unit / duel.runout_count),
          runout(unit % duel.runout_count), first_hero(duel.hero_spans[3 * row]),
          levels(*(Levels*)team.shared), pairs(team.scratch),
          hero(duel.heroes + first_hero, (u32)duel.hero_spans[3 * row + 1],
               team.scratch + (K == 2 ? PairLadder::BYTES : 0), levels.ends[0] + 1),
          villain(duel.villains, (u32)duel.villain_count,
                  (u8*)hero.rungs + Side::bytes(duel.most_heroes), levels.ends[1] + 1) {
        climbs = (Climb*)((u8*)villain.rungs + Side::bytes(duel.villain_count));
        blockers.sums = (u64*)(climbs + duel.most_heroes);
        spare = (u8*)(blockers.sums + Blockers<K>::subsets_smaller_than(K));
    }

    FN u64 copies() const { return duel.copies ? duel.copies[runout] : 1; }

    // Rates and orders both sides. False if this runout cannot come.
    FN bool prepare() { return prepare(duel.runouts[runout]); }

    FN bool prepare(u64 cards) {
        u64 taken = duel.boards[2 * row + 1];
        if (cards & taken) return false;
        u64 common = duel.boards[2 * row] | cards;
        bool mirror = hero.combos == villain.combos && hero.count == villain.count;
        levels.clear(team);
        if constexpr (K == 2) {
            const Board board(tables, Cards::same(common));
            pairs.rank_kinds(tables, board, levels, team);
            pairs.place(board, taken | cards, villain, team);
            if (!mirror) pairs.place(board, taken | cards, hero, team);
        } else {
            rate_combos<K>(tables, villain.combos, villain.count, common, taken | cards, villain.ratings, team);
            if (!mirror) rate_combos<K>(tables, hero.combos, hero.count, common, taken | cards, hero.ratings, team);
            team.sync();
            levels.note(tables, villain, 1, team);
            if (!mirror) levels.note(tables, hero, 0, team);
            levels.number(team);
            levels.sort(tables, villain, team);
            if (!mirror) levels.sort(tables, hero, team);
            hero_lows = levels.lows[mirror];
        }
        if (mirror) hero = villain;
        return true;
    }

    // Makes sure that both sides have their `ratings`.
    FN void need_ratings() const {
        if (K > 2) return;
        pairs.rate(villain, team);
        if (hero.ratings != villain.ratings) pairs.rate(hero, team);
    }

    // Calls `report(standing)` for each class of lows; `standing(hero, into)` is then true, and
    // fills `into`, for the heroes concerned.
    template <class Report>
    FN void run(const u64* weights, Report report) {
        if constexpr (K == 2) run_pairs(weights, report);
        else run_by_lows(weights, report);
    }

    // For two-card hands. Returns the weights that the board leaves, with a 0 after them.
    FN const u64* fill_pairs(const u64* weights) const {
        u64* left = (u64*)villain.rungs + (villain.count + 1) / 2;  // beyond its places
        pairs.fill(villain, weights, left, team);
        return left;
    }

  private:
    const u32* hero_lows;

    template <class Report>
    FN void run_pairs(const u64* weights, Report report) {
        const u64* left = fill_pairs(weights);
        const u32 *places = PairLadder::places(hero), *twins = duel.twins + first_hero;
        const u32 none = villain.count;
        report([=, ladder = pairs](u32 index, Standing& into) {
            u64 beaten, reached, all, same = left[twins[index] < none ? twins[index] : none];
            ladder.ask(places[index], beaten, reached, all);
            into = {beaten, reached - beaten + same, all + same, Standing::EQUAL, false};
            return true;
        });
    }

    template <class Report>
    FN void run_by_lows(const u64* weights, Report report) {
        const u32 most = tables.hilo ? 256 : 1;
        KEEP_LOOP for (u32 low = 0; low < most; low++) {
            if (!(hero_lows[low / 32] >> low % 32 & 1)) continue;
            KEEP_LOOP for (u32 lows = Standing::WORSE; lows <= Standing::BETTER; lows++) {
                u32 from = lows == Standing::WORSE ? 0 : low + (lows == Standing::BETTER);
                u32 to = lows == Standing::BETTER ? most : low + (lows == Standing::EQUAL);
                if (!villain_has_low(from, to)) continue;
                climb(weights, low, from, to);
                report([&](u32 index, Standing& into) {
                    u32 rating = hero.ratings[index];
                    if (!rating || rating >> 16 != low) return false;
                    u32 twin = duel.twins[first_hero + index];
                    u64 same = lows == Standing::EQUAL && twin != ~0u ? weights[twin] : 0;
                    same = Blockers<K>::twin_term(same);
                    into = {climbs[index].beaten, climbs[index].reached - climbs[index].beaten + same,
                            blockers.unblocked(tables, hero.combos[index]) + same,
                            (Standing::Lows)lows, low > 0 || lows == Standing::BETTER};
                    return true;
                });
            }
        }
    }

    FN bool villain_has_low(u32 from, u32 to) const {
        KEEP_LOOP for (u32 low = from; low < to; low++) {
            if (levels.lows[1][low / 32] >> low % 32 & 1) return true;
        }
        return false;
    }

    FN void climb(const u64* weights, u32 low, u32 from, u32 to) {
        blockers.clear(team);
        KEEP_LOOP for (u32 level = 0; level < levels.count; level++) {
            auto ask = [&](u64 Climb::*field) {
                KEEP_LOOP for (u32 i = hero.begin(level) + team.rank; i < hero.ends[level]; i += Team::SIZE) {
                    Rung rung = hero.rungs[i];
                    if (rung.rating >> 16 != low) continue;
                    climbs[rung.index].*field = blockers.unblocked(tables, rung.combo);
                }
                team.sync();
            };
            ask(&Climb::beaten);
            u64 added = 0;
            KEEP_LOOP for (u32 i = villain.begin(level) + team.rank; i < villain.ends[level]; i += Team::SIZE) {
                Rung rung = villain.rungs[i];
                if ((rung.rating >> 16) - from >= to - from) continue;
                blockers.add(tables, rung.combo, weights[rung.index]);
                added += weights[rung.index];
            }
            blockers.total += team.sum(added);
            team.sync();
            ask(&Climb::reached);
        }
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
        Sweep<K> sweep(*header.tables, duel, unit, team);
        if (!sweep.prepare()) return;
        sweep.need_ratings();
        const Side &hero = sweep.hero, &villain = sweep.villain;

        // Each lane sums a fixed share of the hands, in order, so the doubles never vary.
        double* sums = (double*)(team.shared + (sizeof(Levels) + 7) / 8 * 2);
        for (u32 i = team.rank; i < LANES * TOTALS; i += Team::SIZE) sums[i] = 0;
        team.sync();

        sweep.run(villain_weights, [&](auto standing) {
            KEEP_LOOP for (u32 i = team.rank; i < hero.count; i += Team::SIZE) {
                Standing s;
                if (!standing(i, s)) continue;
                double weight = (double)(long long)hero_weights[i], *mine = sums + i % LANES * TOTALS;
                mine[HIGH] += weight * (long long)s.high_quarters();
                mine[SCOOPED] += weight * (long long)s.scooped();
                mine[LOST] += weight * (long long)s.lost();
                mine[HERO_CATEGORY + (hero.ratings[i] >> KEY_BITS & 15)] += weight * (long long)s.all;
                if (!s.halved) continue;
                mine[LOW] += weight * (long long)s.low_quarters();
                mine[VILLAIN_LOW] += weight * (long long)s.villain_low_quarters();
            }
        });

        // The villain's categories need the hero's weight that each of its combos leaves.
        Blockers<K>& blockers = sweep.blockers;
        blockers.clear(team);
        u64 added = 0;
        KEEP_LOOP for (u32 i = team.rank; i < hero.count; i += Team::SIZE) {
            if (!hero.ratings[i]) continue;
            blockers.add(*header.tables, hero.combos[i], hero_weights[i]);
            added += hero_weights[i];
        }
        blockers.total = team.sum(added);
        team.sync();
        KEEP_LOOP for (u32 i = team.rank; i < villain.count; i += Team::SIZE) {
            if (!villain.ratings[i]) continue;
            u64 same = villain_twins[i] != ~0u ? hero_weights[villain_twins[i]] : 0;
            u64 left = blockers.unblocked(*header.tables, villain.combos[i]) + Blockers<K>::twin_term(same);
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
    u64 potential;       // whether to count gains; only two-card hands can
    // For two-card hands with one weighting, no bins and every runout listed once, these may be
    // the runouts that avoid a given hand, and two given hands. Otherwise they are 0.
    u64 hand_endings, endings;
    Duel duel;

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        Sweep<K> sweep(*header.tables, duel, unit, team);
        if (K == 2 && endings) return run_lean(sweep);
        if (!sweep.prepare()) return;
        // Copied, or every store to the output would force them to be read again.
        const u64 channels = this->channels, bins = this->bins, copies = sweep.copies();
        const u64 width = 2 * channels + (bins ? 2 + bins : 0);
        u64* out = (u64*)header.out + duel.hero_spans[3 * sweep.row + 2] * width;

        KEEP_LOOP for (u64 channel = 0; channel < channels; channel++) {
            u64 weighting = (weights_by_row ? sweep.row * channels : 0) + channel;
            sweep.run(weights + weighting * duel.villain_count, [&](auto standing) {
                auto each_hero = [&](u64 copies, auto details) {
                    u64* mine = out + team.rank * width + 2 * channel;
                    KEEP_LOOP for (u32 i = team.rank, count = sweep.hero.count; i < count;
                                   i += Team::SIZE, mine += Team::SIZE * width) {
                        Standing s;
                        if (!standing(i, s)) continue;
                        u64 quarters = s.high_quarters() + s.low_quarters();
                        Team::add(mine[0], copies * quarters);
                        Team::add(mine[1], copies * s.all);
                        details(mine + 2 * channels, quarters, s.all);
                    }
                };
                auto nothing = [](u64*, u64, u64) {};
                if (K == 2 && bins && !channel) {
                    each_hero(copies, [&](u64* mine, u64 quarters, u64 all) {
                        if (!all) return;
                        u32 bin = (u32)(bins * quarters) / (u32)(4 * all);
                        Team::add(mine[0], copies * quarters * quarters);
                        Team::add(mine[2 + bin - (bin == bins)], copies);
                    });
                } else if (K == 2 && copies == 1) {
                    each_hero(1, nothing);
                } else {
                    each_hero(copies, nothing);
                }
            });
        }
        if constexpr (K == 2) {
            if (potential) count_gains(sweep, out + 2 * channels + 1, width);
        }
    }

  private:
    // Over all runouts, the weight that a hand meets and the correction for its twin are multiples
    // of those on the bare board. A row's first unit adds them, which halves every unit's loop.
    template <int K>
    FN void run_lean(Sweep<K>& sweep) const {
        const Team& team = sweep.team;
        u64* out = (u64*)header.out + duel.hero_spans[3 * sweep.row + 2] * 2;
        KEEP_LOOP for (int bare = sweep.runout == 0; bare >= 0; bare--) {
            if (!sweep.prepare(bare ? 0 : duel.runouts[sweep.runout])) return;
            const u64* left = sweep.fill_pairs(weights + weights_by_row * sweep.row * duel.villain_count);
            const u32 *places = PairLadder::places(sweep.hero), *twins = duel.twins + sweep.first_hero;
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

    template <int K>
    FN void count_gains(Sweep<K>& sweep, u64* out, u64 width) const {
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

#define KERNELS(X) \
    X(SweepHands, 2) X(SweepHands, 4) X(SweepHands, 5) X(SweepHands, 6) \
    X(SweepRanges, 2) X(SweepRanges, 4) X(SweepRanges, 5) X(SweepRanges, 6)
