// A unit's rows of weights, and their way into and out of the lanes of vectors.
#pragma once
#include "poker/row_units.h"
#include "poker/hand_order.h"

struct Hands { FIELDS_OF_Hands };
struct Reach { FIELDS_OF_Reach };

// What a unit's groups of rows share: the scratch memory, and which hands the board leaves open.
// Those have all bits set in `memory.open`.
struct RowBlock {
    const Hands& hands;
    const Reach& reach;
    const Team& team;
    const ShowdownScratch memory;
    const u64 first;
    const u32 rows;
    const u64 board, gone;

    OUTLINED RowBlock(const Hands& hands, const Reach& reach, u64 number, u64 columns, const Team& team)
        : hands(hands), reach(reach), team(team),
          memory(team.scratch, hands.room, hands.slot_count, reach.unit_rows >= FEWEST_ACROSS ? VECTOR_WORDS : 1,
                 reach.unit_rows, columns),
          first(number * reach.unit_rows),
          rows((u32)(reach.rows - first < reach.unit_rows ? reach.rows - first : reach.unit_rows)),
          board(reach.boards[first * reach.board_step]), gone(reach.boards[first * reach.board_step + 1]) {
        const u64* masks = hands.masks;
        const u64 count = hands.count, out_of_play = gone;
        u32* open = memory.open;
        KEEP_LOOP for (u64 i = team.rank; i < count; i += Team::SIZE) open[i] = masks[i] & out_of_play ? 0 : ~0u;
        KEEP_LOOP for (u64 i = count + team.rank; i < hands.room; i += Team::SIZE) open[i] = 0;
        team.sync();
    }

    template <int K>
    FN HandOrder<K> hand_order(const LookupTables& tables) const {
        return {tables, hands.masks, (u32)hands.count, memory.ratings, *(Levels*)team.shared};
    }
};

// Up to N of a block's rows, as whole numbers, and what their hands win. Several rows are moved N
// hands at a time through a transposition. One row has plain loops, which compilers vectorise.
template <class Sum, u32 N>
struct RowGroup {
    typedef RowUnits<Sum, N> Units;
    typedef typename Units::Wide Wide;
    typedef typename Units::Sums Sums;
    typedef typename Units::Floats Floats;

    const RowBlock& block;
    const u64 first;  // among the launch's rows
    const u32 count, rows;
    Sums* const weights;  // and then the masses
    Sums* const won;      // twice the weight that a hand beats, plus the weight that it ties
    Units units;
    Sums weighted;        // with `Reach::equities`, how many open hands have weight
    u32 status[N];

    FN RowGroup(const RowBlock& block, u32 first)
        : block(block), first(block.first + first), count((u32)block.hands.count),
          rows(N > 1 && block.rows - first < N ? block.rows - first : N),
          weights((Sums*)block.memory.weights), won((Sums*)block.memory.won) {}

    template <class Float>
    OUTLINED void load(const Float* source) {
        const Team& team = block.team;
        team.sync();
        if constexpr (N == 1) read_row(source);
        else read_rows(source);

        const Units mine = units;
        Sums* __restrict__ to = weights;
        const u64 hands = count;
        if (block.reach.equities) {  // a hand that meets any weight must have an equity
            Sums found = {};
            KEEP_LOOP for (u64 i = team.rank; i < hands; i += Team::SIZE) {
                const Sums whole = mine.whole(to[i]), some = Units::where(to[i] << 1 != 0) & 1;
                to[i] = whole | (some & Units::where(whole == 0)), found += some;
            }
            weighted = team_sum(team, found);
        } else {
            KEEP_LOOP for (u64 i = team.rank; i < hands; i += Team::SIZE) to[i] = mine.whole(to[i]);
        }
        team.sync();
    }

    // Fills the rows of one result, or of two, with result(mass, won, first's value, second's value).
    template <bool BOTH, class Float, class Result>
    FN void store(Float* __restrict__ ones_to, Float* __restrict__ others_to, Result result) const {
        const u32* open = block.memory.open;
        const Sums *masses = weights, *wins = won;
        const u64 hands = count;
        if constexpr (N == 1) {
            KEEP_LOOP for (u64 i = block.team.rank; i < hands; i += Team::SIZE) {
                Wide one, other;
                result(masses[i], wins[i] & mask(open[i]), one, other);
                ones_to[i] = (Float)one;
                if (BOTH) others_to[i] = (Float)other;
            }
        } else {
            for (u64 at = 0; at < hands; at += N) {
                Sums ones[N], others[N];
                UNROLL for (u32 i = 0; i < N; i++) {
                    Floats one, other = {};
                    result(masses[at + i], wins[at + i] & mask(open[at + i]), one, other);
                    ones[i] = (Sums)one, others[i] = (Sums)other;
                }
                write_tile(ones, ones_to, at);
                if (BOTH) write_tile(others, others_to, at);
            }
        }
    }

    // Calls visit(row * hands + hand, its `won`) for every row and hand.
    template <class Visit>
    FN void each_won(Visit visit) const {
        KEEP_LOOP for (u64 hand = block.team.rank; hand < count; hand += Team::SIZE) {
            for (u64 row = 0; row < rows; row++) visit(row * count + hand, ((Sum*)won)[hand * N + row]);
        }
    }

    FN void clear(Sums* array, u32 length) const {
        const Team& team = block.team;
        team.sync();
        KEEP_LOOP for (u64 i = team.rank; i < length; i += Team::SIZE) array[i] = Sums{};
        team.sync();
    }

    static FN Sum mask(u32 open) { return (Sum)(int)open; }

  private:
    static constexpr u32 AHEAD = 192;  // bytes of each row that are fetched early

    // Both ways of reading keep the open hands' bits, and add them up in LANES partial sums.
    template <class Float>
    FN void read_row(const Float* __restrict__ source) {
        constexpr u32 OWN = LANES / Team::SIZE;
        const u32* open = block.memory.open;
        Sum* __restrict__ to = weights;
        Wide sums[OWN] = {};
        Sum peaks[OWN] = {}, peak = 0;
        const auto take = [&](u32 lane, u64 i) LAMBDA {
            const Sum bits = as_bits((Wide)source[i]), kept = bits & mask(open[i]);
            peaks[lane] = bits > peaks[lane] ? bits : peaks[lane];
            sums[lane] += reinterpreted<Wide>(kept), to[i] = kept;
        };
        const u64 hands = count;
        u64 at = block.team.rank;
        KEEP_LOOP for (; at + OWN <= hands; at += LANES) {
            AS_VECTORS for (u32 lane = 0; lane < OWN; lane++) take(lane, at + lane);
        }
        for (u32 lane = 0; lane + 1 < OWN && at + lane < hands; lane++) take(lane, at + lane);
        AS_VECTORS for (u32 lane = 0; lane < OWN; lane++) peak = peaks[lane] > peak ? peaks[lane] : peak;
        const bool suspect = block.team.sum(peak >= Units::INFINITE);
        status[0] = units.choose(0, sum_in_order(sums), suspect, source, count, (u32)block.reach.bits);
    }

    template <class Float>
    FN void read_rows(const Float* source) {
        const u32* open = block.memory.open;
        const u64 step = block.reach.row_step, hands = count, last = rows - 1;
        Sums* to = weights;
        Floats sums[LANES] = {};
        Sums peak = {};
        for (u64 at = 0; at < hands; at += N) {
            Sums tile[N];
            const Float* from = source + at;
            Float padded[N * N];
            u64 stride = step;
            if (at + N > hands) {
                for (u32 i = 0; i < N * N; i++) padded[i] = i / N <= last && at + i % N < hands ? from[i / N * step + i % N] : 0;
                from = padded, stride = N;
            }
            UNROLL for (u32 row = 0; row < N; row++) {
                Pack<Float, N> some;
                COPY_BYTES(&some, from, sizeof some);
                prefetch((const u8*)from + AHEAD);
                tile[row] = (Sums)converted<Floats>(some), from += row < last ? stride : 0;
            }
            transpose(tile);
            UNROLL for (u32 i = 0; i < N; i++) {
                const Sums kept = tile[i] & mask(open[at + i]);
                peak = tile[i] > peak ? tile[i] : peak;
                sums[at % LANES + i] += (Floats)kept, to[at + i] = kept;
            }
        }
        const Floats totals = sum_in_order(sums);
        for (u32 row = 0; row < N; row++) {
            const Float* mine = source + (row < last ? row : last) * step;
            status[row] = units.choose(row, totals[row], peak[row] >= Units::INFINITE, mine, count, (u32)block.reach.bits);
        }
    }

    template <class Float>
    FN void write_tile(Sums (&tile)[N], Float* result, u64 at) const {
        transpose(tile);
        Pack<Float, N> lines[N];
        UNROLL for (u32 row = 0; row < N; row++) lines[row] = converted<Pack<Float, N>>((Floats)tile[row]);
        const u64 hands = count, some = rows;
        Float* to = result + at;
        if (at + N > hands) {
            Float spilled[N][N];
            UNROLL for (u32 row = 0; row < N; row++) COPY_BYTES(spilled[row], &lines[row], sizeof lines[row]);
            for (u32 row = 0; row < some; row++) COPY_BYTES(to + row * hands, spilled[row], (hands - at) * sizeof(Float));
            return;
        }
        UNROLL for (u32 row = 0; row < N; row++, to += hands) {
            if (row >= some) break;
            COPY_BYTES(to, &lines[row], sizeof lines[row]);
            prefetch((const u8*)to + AHEAD);
        }
    }
};
