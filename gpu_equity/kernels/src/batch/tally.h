// The showdowns of one row. Lanes count in integers, and now and then add the counts, with a
// weight, to their own sums in doubles. `finish` adds the lanes in a fixed order.
#pragma once
#include "batch/row.h"
#include "poker/showdown.h"

struct Figures {
    FIELDS_OF_Figures
};

// A double for each lane of a Vec.
struct LaneWeights {
    double of[WIDTH];

    static FN LaneWeights from(Vec signed_counts, double scale) {
        u32 counts[WIDTH];
        store(counts, signed_counts);
        LaneWeights weights;
        for (u32 lane = 0; lane < WIDTH; lane++) weights.of[lane] = (int)counts[lane] * scale;
        return weights;
    }

    // Adds weight * amount to each lane's sum. The amounts are below 2^31.
    FN void add(double* __restrict__ sums, Vec amounts, double scale = 1) const {
        const LaneWeights scaled = from(amounts, scale);
        for (u32 lane = 0; lane < WIDTH; lane++) sums[lane] += of[lane] * scaled.of[lane];
    }
};

// The view of lanes `first` and up.
template <int K>
struct Tally {
    enum : u32 { PLAIN = Slot<K>::HAND_END, RATING, SHARES, OUTCOMES, WORDS };
    static_assert(WORDS == hand_words(K) + SEAT_WORDS, "see specs/batch.py");

    const LookupTables& tables;
    const u32 seats, pots;
    const Words slots, side_shares;
    double* const sums;
    const u32* const eligible;
    const double* const amounts;

    FN Tally(const Row<K>& row, u32 first)
        : tables(row.tables), seats(row.plan.seats), pots(row.pots), slots{row.shared.slots + first},
          side_shares{row.scratch.side_shares + first}, sums(row.scratch.sums + first),
          eligible(row.shared.eligible), amounts(row.shared.amounts) {}

    FN Slot<K> slot(u32 seat) const { return {slots.from(seat * WORDS)}; }
    FN double* sums_of(u32 seat, u32 field) const { return sums + (1 + seat * SEAT_SUMS + field) * LANES; }

    FN void clear() const {
        KEEP_LOOP for (u32 i = 0; i < 1 + seats * SEAT_SUMS; i++) {
            for (u32 lane = 0; lane < WIDTH; lane++) sums[i * LANES + lane] = 0;
        }
        for (u32 seat = 0; seat < seats; seat++) slot(seat)[SHARES] = slot(seat)[OUTCOMES] = splat(0);
        for (u32 i = seats; i < pots * seats; i++) side_shares[i] = splat(0);
    }

    // One showdown in the lanes where `live` is 1. A lane may play LANE_BOARDS between flushes.
    template <class Rate>
    FN void play(Vec live, Rate rate) const {
        Pot<K> pot(tables);
        KEEP_LOOP for (u32 seat = 0; seat < seats; seat++) pot.show(slot(seat)[RATING] = rate(slot(seat)));
        pot.close(tables, seats);
        KEEP_LOOP for (u32 seat = 0; seat < seats; seat++) {
            const Slot<K> mine = slot(seat);
            const Vec won = pot.share(mine[RATING]) & -live;
            mine[SHARES] += won;
            mine[OUTCOMES] += pick(won == POT, splat(1), when(won != 0, splat(1 << 16)));
        }
        KEEP_LOOP for (u32 side = 1; side < pots; side++) {
            Pot<K> smaller_pot(tables);
            for (u32 rest = eligible[side]; rest; rest &= rest - 1) smaller_pot.show(slot(lowest_bit(rest))[RATING]);
            smaller_pot.close(tables, seats);
            for (u32 rest = eligible[side]; rest; rest &= rest - 1) {
                const u32 seat = lowest_bit(rest);
                side_shares[side * seats + seat] += smaller_pot.share(slot(seat)[RATING]) & -live;
            }
        }
    }

    FN void play(Vec live, const Board& board) const {
        play(live, [&](Slot<K> mine) LAMBDA { return mine.hand().rate(tables, board); });
    }

    // `played` is each lane's number of showdowns since the last flush.
    FN void flush(const LaneWeights weights, Vec played) const {
        weights.add(sums, played);
        KEEP_LOOP for (u32 seat = 0; seat < seats; seat++) {
            const Slot<K> mine = slot(seat);
            weights.add(sums_of(seat, SUM_SHARES), mine[SHARES]);
            weights.add(sums_of(seat, SUM_WINS), mine[OUTCOMES] & 0xffff);
            weights.add(sums_of(seat, SUM_TIES), mine[OUTCOMES] >> 16);
            mine[SHARES] = mine[OUTCOMES] = splat(0);
            KEEP_LOOP for (u32 side = 1; side < pots; side++) {
                weights.add(sums_of(seat, SUM_CHIPS), side_shares[side * seats + seat], amounts[side]);
                side_shares[side * seats + seat] = splat(0);
            }
        }
    }
};

// From the lanes' sums to a row's figures.
template <int K>
struct Finish {
    const Row<K>& row;
    const Tally<K> all;
    const double weight;

    explicit FN Finish(const Row<K>& row) : row(row), all(row, 0), weight(total(all.sums)) {}

    // `deals` is the number of independent deals that were sampled, or 0 for an exact row.
    FN void write(const Figures& figures, double deals) const {
        const Team& team = row.team;
        const double per_pot = 1 / (weight * POT);
        if (row.rows.stakes) {
            KEEP_LOOP for (u32 seat = 0; seat < all.seats; seat++) {
                double *chips = all.sums_of(seat, SUM_CHIPS), *shares = all.sums_of(seat, SUM_SHARES);
                for (u32 lane = team.rank; lane < LANES; lane += Team::SIZE) chips[lane] += all.amounts[0] * shares[lane];
            }
        }
        if (row.plan.ranged > 1 || row.plan.random_cards >= 2 * K) pool_alike_seats();
        team.sync();
        KEEP_LOOP for (u32 seat = team.rank; seat < all.seats; seat += Team::SIZE) {
            const u64 at = row.index * row.rows.seats + row.shared.columns[seat];
            figures.equity[at] = at_most(total(all.sums_of(seat, SUM_SHARES)) / (weight * POT), 1);
            figures.win[at] = at_most(total(all.sums_of(seat, SUM_WINS)) / weight, 1);
            figures.tie[at] = at_most(total(all.sums_of(seat, SUM_TIES)) / weight, 1);
            if (deals) figures.error[at] = error(all.sums_of(seat, SUM_SHARES), 1, deals);
            if (!row.rows.stakes) continue;
            double most = 0;
            for (u32 pot = 0; pot < all.pots; pot++) {
                const u32 eligible = all.eligible[pot];
                if (eligible >> seat & 1 && eligible & (eligible - 1)) most += all.amounts[pot];
            }
            figures.chips[at] = total(all.sums_of(seat, SUM_CHIPS)) * per_pot;
            if (deals) figures.chips_stderr[at] = most * error(all.sums_of(seat, SUM_CHIPS), most, deals);
        }
    }

  private:
    static FN double at_most(double x, double most) { return x > most ? most : x; }

    template <class Term>
    static FN double sum(Term term) {
        double s[8] = {};
        KEEP_LOOP for (u32 lane = 0; lane < LANES; lane += 8) {
            UNROLL for (u32 i = 0; i < 8; i++) s[i] += term(lane + i);
        }
        return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
    }

    static FN double total(const double* sums) { return sum([&](u32 lane) LAMBDA { return sums[lane]; }); }

    // The standard error of a figure from 0 to `most`, as a share of `most`. Lanes are independent,
    // so it is taken between them. Dividing by n - 3 instead of n - 1 gives the variance of Student's t.
    // The floor allows for an outcome that no deal has shown, as in engine/totals.py.
    FN double error(const double* sums, double most, double deals) const {
        const double mean = total(sums) / weight, unit = 1 / (most * POT * weight), lanes = at_most(weight, LANES);
        if (lanes < 4) return 0.5;
        const double squares = sum([&](u32 lane) LAMBDA {
            const double off = (sums[lane] - mean * all.sums[lane]) * unit;
            return off * off;
        });
        return at_most(square_root(squares * lanes / (lanes - 3) + 2.25 / (deals * deals)), 0.5);
    }

    // Gives seats with the same range the mean of their sums. Their chips also need the same stake.
    FN void pool_alike_seats() const {
        KEEP_LOOP for (u32 field = 0; field < (row.rows.stakes ? SEAT_SUMS : SUM_CHIPS); field++) {
            KEEP_LOOP for (u32 seat = 0, done = 0; seat < all.seats; seat++) {
                if (done >> seat & 1) continue;
                u32 group = 1u << seat;
                for (u32 other = seat + 1; other < all.seats; other++) {
                    group |= (u32)(row.alike(seat, other) && (field != SUM_CHIPS || row.stake(seat) == row.stake(other))) << other;
                }
                done |= group;
                if (group & (group - 1)) pool(group, field);
            }
        }
    }

    FN void pool(u32 group, u32 field) const {
        const u32 others = group & (group - 1), first = row.team.rank;
        double* mean = all.sums_of(lowest_bit(group), field);
        for (u32 rest = others; rest; rest &= rest - 1) {
            for (u32 lane = first; lane < LANES; lane += Team::SIZE) mean[lane] += all.sums_of(lowest_bit(rest), field)[lane];
        }
        for (u32 lane = first; lane < LANES; lane += Team::SIZE) mean[lane] /= count_bits(group);
        for (u32 rest = others; rest; rest &= rest - 1) {
            for (u32 lane = first; lane < LANES; lane += Team::SIZE) all.sums_of(lowest_bit(rest), field)[lane] = mean[lane];
        }
    }
};
