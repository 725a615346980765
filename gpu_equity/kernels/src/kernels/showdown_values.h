// What every hand of a list wins against rows of weights for the same list.
#pragma once
#include "poker/matrix_product.h"
#include "poker/reach_sweep.h"

struct Outcomes { FIELDS_OF_Outcomes };

// Whole numbers are below 2^31 or 2^63, and signed ones are quicker to convert.
FN int as_signed(u32 x) { return (int)x; }
FN long long as_signed(u64 x) { return (long long)x; }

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
        const u64 count = hands.count, start = block.first * count;
        const MatrixProduct<Float> product{outcomes.matrix, (u32)outcomes.columns, (Float*)block.memory.packed, block.rows};
        Float* factors = (Float*)block.memory.factors;

        each_group<K, Sum>(block, source, [&](auto& sweep, const auto* fixed, u32 first) LAMBDA {
            constexpr u32 N = sizeof(*sweep.weights) / sizeof(Sum);
            for (u32 row = 0; row < sweep.rows; row++) {
                if (team.rank == 0) {
                    const u32 found = fixed[row].status;  // equities do not depend on the scale
                    status[first + row] = reach.equities && found == TOO_LARGE ? ROW_OK : found;
                    factors[2 * (first + row)] = fixed[row].factor(0) / (Float)outcomes.showdowns;
                    factors[2 * (first + row) + 1] = fixed[row].factor(1);
                }
                if (outcomes.matrix) pack(product, first + row, (const Sum*)sweep.weights + row, N, team);
            }
            add_showdowns<K>(sweep);
            sweep.find_masses();
            sweep.each_row([&](u32 row, u32 hand, u32 some, const Sum* mass, const Sum* won) LAMBDA {
                const u64 at = start + (first + row) * count + hand;
                if (outcomes.won) won = (const Sum*)outcomes.won + at;
                if (!reach.equities) return write_values(fixed[row], some, mass, won, values + at, masses + at, team);
                const bool imprecise = write_equities(fixed[row], some, mass, won, values + at, team);
                if (imprecise && team.rank == 0 && status[first + row] == ROW_OK) status[first + row] = IMPRECISE;
            });
        });
        if (outcomes.matrix) multiply(product, factors, values + start, team);
    }

    template <class Float, class Sum>
    OUTLINED void pack(const MatrixProduct<Float>& product, u32 row, const Sum* weights, u64 step, const Team& team) const {
        const u32* places = outcomes.places;
        product.set_row(row, team, [&](u32 i) LAMBDA { return (Float)as_signed(weights[places[i] * step]); });
    }

    template <int K, class Sweep>
    FN void add_showdowns(Sweep& sweep) const {
        if (outcomes.matrix || outcomes.won) return sweep.add_all();
        if (!outcomes.order) return sweep.sweep(*header.tables, 0);
        KEEP_LOOP for (u64 half = 0; half < outcomes.showdowns; half++) {
            sweep.sweep(outcomes.order + half * hands.count, outcomes.ends + half * outcomes.level_count,
                        (u32)outcomes.level_count);
        }
    }

    // With a matrix, the values are 0 until `multiply` sets those of the open hands.
    template <class Float, class Sum>
    OUTLINED void write_values(const FixedRow<Float, Sum>& fixed, u32 count, const Sum* mass, const Sum* won,
                         Float* __restrict__ values, Float* __restrict__ masses, const Team& team) const {
        const Sum showdowns = outcomes.matrix ? 0 : (Sum)outcomes.showdowns;
        const Float first = fixed.factor(0), second = fixed.factor(1), each = first / (Float)outcomes.showdowns;
        for (u64 i = team.rank; i < count; i += Team::SIZE) {
            masses[i] = (Float)as_signed(mass[i]) * first * second;
            values[i] = (Float)as_signed(won[i] - showdowns * mass[i]) * each * second;
        }
    }

    // With a matrix, it writes the masses for `multiply` to divide by. Returns whether any is too light.
    template <class Float, class Sum>
    OUTLINED bool write_equities(const FixedRow<Float, Sum>& fixed, u32 count, const Sum* mass, const Sum* won,
                           Float* __restrict__ equities, const Team& team) const {
        const u64 trusted = (u64)fixed.weighted << TRUSTED_BITS;
        const Float halves = 2 * (Float)outcomes.showdowns;
        u64 light = 0;
        for (u64 i = team.rank; i < count; i += Team::SIZE) {
            light += (mass[i] != 0) & (mass[i] < trusted);
            equities[i] = (Float)as_signed(mass[i]);
        }
        if (!outcomes.matrix) {
            for (u64 i = team.rank; i < count; i += Team::SIZE) {
                equities[i] = (Float)as_signed(won[i]) / (halves * (Float)as_signed(mass[i] | (Sum)(mass[i] == 0)));
            }
        }
        return team.sum(light) != 0;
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

// The showdowns on a board that is not complete, for lists that have no matrix. A unit does some
// runouts for a block of rows. All units add to `Outcomes::won`.
struct SweepRunouts {
    FIELDS_OF_SweepRunouts

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const u64 pieces = (runout_count + unit_runouts - 1) / unit_runouts;
        const RowBlock block(hands, reach, unit / pieces, 0, team);
        const u64 start = unit % pieces * unit_runouts;
        if (reach.doubles) run_as<K>(block, reach.doubles, start);
        else if constexpr (K > 2) run_as<K>(block, reach.singles, start);
    }

  private:
    template <int K, class Float>
    FN void run_as(const RowBlock& block, const Float* source, u64 start) const {
        each_group<K, u64>(block, source, [&](auto& sweep, const auto*, u32 first) LAMBDA {
            KEEP_LOOP for (u64 i = start; i < start + unit_runouts && i < runout_count; i++) {
                if (!(runouts[i] & block.gone)) sweep.sweep(*header.tables, runouts[i]);
            }
            sweep.each_row([&](u32 row, u32 hand, u32 some, const u64*, const u64* won) LAMBDA {
                add(won, some, header.out + (block.first + first + row) * hands.count + hand, block.team);
            });
        });
    }

    static OUTLINED void add(const u64* won, u32 count, u64* __restrict__ out, const Team& team) {
        for (u64 i = team.rank; i < count; i += Team::SIZE) Team::add(out[i], won[i]);
    }
};

#define KERNELS(X) \
    X(ShowdownValues, 2) X(ShowdownValues, 4) X(ShowdownValues, 5) X(ShowdownValues, 6) \
    X(SweepRunouts, 2) X(SweepRunouts, 4) X(SweepRunouts, 5) X(SweepRunouts, 6)
