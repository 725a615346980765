// equity_batch: a team checks one row of raw cards, solves it, and writes its final figures.
#pragma once
#include "batch/exact.h"
#include "batch/sampler.h"

struct BatchSurvey {
    FIELDS_OF_BatchSurvey

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const u64 end = (unit + 1) * SURVEY_ROWS < rows.count ? (unit + 1) * SURVEY_ROWS : rows.count;
        u64 total = 0, exact = 0, lookups = 0, sampled = 0;
        u32 sizes = 0;  // a bit for each power of two that some cost reaches
        KEEP_LOOP for (u64 row = unit * SURVEY_ROWS + team.rank; row < end; row += Team::SIZE) {
            const RowPlan<K> plan(*header.tables, rows, row);
            const u32 cost = (u32)plan.cost;
            total += cost, sizes |= 1u << highest_bit(cost);
            exact += plan.way == RowPlan<K>::SAMPLE ? 0 : cost;
            lookups += plan.way == RowPlan<K>::LOOK_UP, sampled += plan.way == RowPlan<K>::SAMPLE;
        }
        u32 largest = 31;
        while (!team.sum(sizes >> largest)) largest--;
        total = team.sum(total), exact = team.sum(exact), lookups = team.sum(lookups), sampled = team.sum(sampled);
        if (team.rank) return;
        float* out = header.out + (unit - header.first) * SURVEYED;
        out[TOTAL_COST] = total, out[LARGEST_COST] = 2ull << largest, out[EXACT_COST] = exact;
        out[LOOKUPS] = lookups, out[SAMPLED_ROWS] = sampled;
    }
};

struct Batch {
    FIELDS_OF_Batch

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        KEEP_LOOP for (u64 at = unit * rows.seats + team.rank; at < (unit + 1) * rows.seats; at += Team::SIZE) {
            figures.equity[at] = figures.error[at] = figures.win[at] = figures.tie[at] = 0;
            if (rows.stakes) figures.chips[at] = figures.chips_stderr[at] = 0;
        }
        const RowPlan<K> plan(*header.tables, rows, unit);
        Row<K> row(*header.tables, rows, unit, plan, team);
        if (plan.seats <= ROW_SEATS) check_weights(row);
        if (!row.status) solve(row);
        if ((row.status == TOO_HARD || row.status == TOO_TIGHT) && plan.seats <= ROW_SEATS) find_blocked_range(row);
        if (team.rank) return;
        figures.exact[unit] = !row.status && plan.way != RowPlan<K>::SAMPLE;
        header.out[unit - header.first] = row.status;
    }

  private:
    template <int K>
    FN void check_weights(Row<K>& row) const {
        bool extreme = false;
        KEEP_LOOP for (u32 seat = 0; seat < row.plan.seats && !row.status; seat++) {
            if (!row.ranged(seat) || !row.opponent(seat).per_row()) continue;
            const Status found = RowWeights<K>(row, seat).check();
            extreme |= found == TOO_HARD;
            if (found > TOO_HARD) row.fail(found, row.shared.columns[seat]);
        }
        if (extreme) row.fail(TOO_HARD, 0);
    }

    template <int K>
    FN void find_blocked_range(Row<K>& row) const {
        KEEP_LOOP for (u32 seat = row.plan.seats; seat--;) {
            if (!row.ranged(seat)) continue;
            const Range& range = row.opponent(seat).range;
            u32 fits = 0;
            KEEP_LOOP for (u32 at = 0; at < range.count && !fits; at += Team::SPAN) {
                const Cards combos = Cards::from(range.combos, at + row.team.rank, (u32)range.count);
                fits = row.team.ballot(combos.shared_with(Cards::same(row.taken)) == 0);
            }
            if (!fits) row.status = status_of(BLOCKED, row.shared.columns[seat]);
        }
    }

    template <int K>
    FN void solve(Row<K>& row) const {
        const Team& team = row.team;
        const auto way = row.plan.way;
        if (way == RowPlan<K>::DEFER) return row.fail(TOO_HARD, 0);
        if (way == RowPlan<K>::DEFER_TIGHT) return row.fail(TOO_TIGHT, 0);
        if (way == RowPlan<K>::SAMPLE && rows.pieces > 1 && !piece_numbers) return row.fail(IN_PIECES, 0);
        if (row.plan.seats == 1) {
            if (row.ranged(0)) find_blocked_range(row);
            if (team.rank || row.status) return;
            const u64 at = row.index * rows.seats + row.shared.columns[0];
            figures.equity[at] = figures.win[at] = 1;
            if (rows.stakes) figures.chips[at] = row.shared.amounts[0];
            return;
        }

        KEEP_LOOP for (u32 at = team.rank; at < LANES; at += Team::SPAN) Tally<K>(row, at).clear();
        double deals = 0;
        if (way == RowPlan<K>::SAMPLE) {
            const u64 number = numbers ? numbers[row.index] : first_row + row.index;
            const u64 key = stream_key(seed, number, piece_numbers ? piece_numbers[row.index] : 0);
            deals = RowSampler<K>{row, key, (u32)((rows.trials + rows.pieces - 1) / rows.pieces)}.run();
            if (!deals) return row.fail(TOO_TIGHT, 0);
        } else {
            RowEnumerator<K>{row, classes, places, matchups, outcomes}.run();
        }
        team.sync();
        const Finish<K> finish(row);
        if (finish.weight < 1e-200) return row.fail(TOO_HARD, 0);  // no deal, or weights that underflow
        finish.write(figures, deals);
    }
};

#define KERNELS(X) \
    X(BatchSurvey, 2) X(BatchSurvey, 4) X(BatchSurvey, 5) X(BatchSurvey, 6) \
    X(Batch, 2) X(Batch, 4) X(Batch, 5) X(Batch, 6)
