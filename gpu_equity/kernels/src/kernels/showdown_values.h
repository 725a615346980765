// What every hand of a list wins against rows of weights for the same list.
#pragma once
#include "poker/matrix_product.h"
#include "poker/reach_sweep.h"

struct Outcomes { FIELDS_OF_Outcomes };

// A unit does a block of rows, and its output is their statuses.
struct ShowdownValues {
    FIELDS_OF_ShowdownValues

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const RowBlock block(hands, reach, unit, outcomes.columns, team);
        u32* status = header.out + (unit - header.first) * reach.unit_rows;
        if (reach.doubles) run_as<K, u64>(block, reach.doubles, double_values, double_mass, status);
        else if constexpr (K == 2) run_as<K, u32>(block, reach.singles, single_values, single_mass, status);
        else run_as<K, u64>(block, reach.singles, single_values, single_mass, status);
    }

  private:
    template <int K, class Sum, class Float>
    FN void run_as(const RowBlock& block, const Float* source, Float* values, Float* masses, u32* status) const {
        const Team& team = block.team;
        const u64 count = hands.count;
        const MatrixProduct<Float> product{outcomes.matrix, (u32)outcomes.columns, (Float*)block.memory.packed, block.rows};
        Float* factors = (Float*)block.memory.factors;

        each_group<K, Sum>(block, source, [&](auto& sweep, u32 first) LAMBDA {
            if (outcomes.matrix) pack(sweep, product, first, factors);
            add_showdowns<K>(sweep);
            sweep.find_masses();
            const u64 at = sweep.first * count;
            if constexpr (sizeof(Float) == 8) {
                if (reach.equities) write_equities(sweep, values + at);
            }
            if (!reach.equities) write_values(sweep, values + at, masses + at);
            for (u32 row = 0; row < sweep.rows && !team.rank; row++) status[first + row] = sweep.status[row];
        });
        if (outcomes.matrix) multiply(product, factors, values + block.first * count, team);
    }

    template <int K, class Sweep>
    FN void add_showdowns(Sweep& sweep) const {
        const Team& team = sweep.block.team;
        if (outcomes.check_only) {
            KEEP_LOOP for (u32 hand = team.rank; hand < sweep.count; hand += Team::SIZE) sweep.won[hand] = sweep.weights[hand];
        } else if (K > 2 && outcomes.won) {
            const u64* won = outcomes.won + sweep.first * hands.count;
            sweep.each_won([&](u64 place, auto& sum) LAMBDA { sum = won[place]; });
        }
        if (outcomes.check_only || outcomes.matrix || outcomes.won) return sweep.add_all();
        if (!outcomes.order) return sweep.sweep(*header.tables, 0);
        KEEP_LOOP for (u64 half = 0; half < outcomes.showdowns; half++) {
            sweep.sweep(outcomes.order + half * hands.count, outcomes.ends + half * outcomes.level_count,
                        (u32)outcomes.level_count);
        }
    }

    // With a matrix, the values are 0 until `multiply` sets those of the open hands.
    template <class Sum, u32 N, class Float>
    OUTLINED void write_values(const RowGroup<Sum, N>& group, Float* values, Float* masses) const {
        typedef RowUnits<Sum, N> Units;
        const Sum showdowns = (Sum)outcomes.showdowns, played = outcomes.matrix ? 0 : ~(Sum)0;
        const auto first = group.units.first, second = group.units.second;
        const auto each = first / (typename Units::Wide)showdowns;
        group.template store<true>(values, masses, [=](auto mass, auto won, auto& value, auto& met) LAMBDA {
            // Sums of 32 bits are for two-card hands, which have one showdown or else a matrix.
            value = Units::real((won - (sizeof(Sum) == 4 ? mass : showdowns * mass)) & played) * each * second;
            met = Units::real(mass) * first * second;
        });
    }

    // With a matrix, it writes the masses for `multiply` to divide by.
    template <u32 N>
    OUTLINED void write_equities(RowGroup<u64, N>& group, double* equities) const {
        typedef RowUnits<u64, N> Units;
        const Team& team = group.block.team;
        const double halves = 2.0 * outcomes.showdowns;
        const u64 divided = outcomes.matrix || outcomes.check_only ? 0 : ~0ull, of_mass = outcomes.matrix ? ~0ull : 0;
        group.template store<false>(equities, (double*)nullptr, [=](auto mass, auto won, auto& equity, auto&) LAMBDA {
            const auto all = (mass & divided) | (Units::where((mass & divided) == 0) & 1);
            equity = Units::real((mass & of_mass) | (won & ~of_mass)) / (Units::real(all) * (divided ? halves : 1));
        });
        const auto trusted = group.weighted << TRUSTED_BITS;
        typename Units::Sums light = {};
        KEEP_LOOP for (u64 i = team.rank; i < group.count; i += Team::SIZE) light |= Units::where(group.weights[i] - 1 < trusted) & 1;
        light = team_sum(team, light);
        for (u32 row = 0; row < N; row++) {
            u32& status = group.status[row];
            if (status == TOO_LARGE || (status == ROW_OK && ((const u64*)&light)[row])) status = IMPRECISE;
        }
    }

    template <class Sum, u32 N, class Float>
    OUTLINED void pack(const RowGroup<Sum, N>& group, const MatrixProduct<Float>& product, u32 first, Float* factors) const {
        typedef RowUnits<Sum, 1> Units;
        const Team& team = group.block.team;
        const u32* places = outcomes.places;
        for (u32 row = 0; row < group.rows; row++) {
            const Sum* weights = (const Sum*)group.weights + row;
            product.set_row(first + row, team, [&](u32 i) LAMBDA { return (Float)Units::real(weights[(u64)places[i] * N]); });
            if (team.rank) continue;
            factors[2 * (first + row)] = (Float)((const typename Units::Wide*)&group.units.first)[row] / (Float)outcomes.showdowns;
            factors[2 * (first + row) + 1] = (Float)((const typename Units::Wide*)&group.units.second)[row];
        }
    }

    template <class Float>
    OUTLINED void multiply(const MatrixProduct<Float>& product, const Float* factors, Float* values, const Team& team) const {
        const Float showdowns = (Float)outcomes.showdowns;
        product.multiply(team, [&](u32 row, u32 column, u32 columns, const Float* net) LAMBDA {
            Float* out = values + row * hands.count;
            const u32* places = outcomes.places + column;
            if (!reach.equities) {
                const Float each = factors[2 * row], second = factors[2 * row + 1];
                for (u32 i = 0; i < columns; i++) out[places[i]] = net[i] * each * second;
                return;
            }
            for (u32 i = 0; i < columns; i++) {
                const Float met = out[places[i]] * showdowns;
                if (met > 0) out[places[i]] = (net[i] + met) / (2 * met);
            }
        });
    }
};

// The showdowns on a board that is not complete, for lists that are too long for a matrix. A unit
// does some runouts for a block of rows. All units add to `Outcomes::won`.
struct SweepRunouts {
    FIELDS_OF_SweepRunouts

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const u64 pieces = (runout_count + unit_runouts - 1) / unit_runouts;
        const RowBlock block(hands, reach, unit / pieces, 0, team);
        const u64 start = unit % pieces * unit_runouts;
        if (reach.doubles) run_as<K>(block, reach.doubles, start);
        else run_as<K>(block, reach.singles, start);
    }

  private:
    template <int K, class Float>
    FN void run_as(const RowBlock& block, const Float* source, u64 start) const {
        each_group<K, u64>(block, source, [&](auto& sweep, u32) LAMBDA {
            sweep.start_from_zero();
            KEEP_LOOP for (u64 i = start; i < start + unit_runouts && i < runout_count; i++) {
                sweep.sweep(*header.tables, runouts[i]);
            }
            u64* out = header.out + sweep.first * hands.count;
            sweep.each_won([&](u64 place, u64 sum) LAMBDA { Team::add(out[place], sum); });
        });
    }
};

#define KERNELS(X) \
    X(ShowdownValues, 2) X(ShowdownValues, 4) X(ShowdownValues, 5) X(ShowdownValues, 6) \
    X(SweepRunouts, 4) X(SweepRunouts, 5) X(SweepRunouts, 6)
