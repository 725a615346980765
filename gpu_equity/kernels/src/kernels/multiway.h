// One seat's exact totals at a table of three or more two-card hands, board by board.
//
// The kernel lists the deals of that seat, the hero, and of all others but two. Those two, A and B,
// are summed. The weight of their pairs of combos that share no card is
//
//     total(A) * total(B) - sum over cards c of A(c) * B(c) + sum over combos x of A(x) * B(x)
//
// where A(c) is the weight of A's combos that hold c. The same formula serves for the combos up to
// any strength, once the combos that a listed deal blocks are subtracted from each term.
//
// Cards are numbered by column: first those that both A and B can hold, then those that one can.
#pragma once
#include "platform/doubles.h"
#include "platform/team.h"
#include "poker/rating.h"
#include "specs/multiway.h"

struct Multiway {
    FIELDS_OF_Multiway

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        Memory memory(team, (u32)width);
        KEEP_LOOP for (u32 i = team.rank; i < FIGURES * LANES; i += Team::SIZE) memory.tallies[i] = 0;
        KEEP_LOOP for (u32 i = team.rank; i < COLUMNS * COLUMNS; i += Team::SIZE) memory.levels[i] = 0;

        const u32 first_board = (u32)(unit / pieces * passes);
        const u64 first_deal = unit % pieces * piece_size;
        const u32 count = (u32)(deals - first_deal < piece_size ? deals - first_deal : piece_size);
        KEEP_LOOP for (u32 at = first_board; at < first_board + (u32)passes && at < board_count; at++) {
            u64 on_board = 0;
            KEEP_LOOP for (u64 rest = boards[at]; rest; rest &= rest - 1) on_board |= 1ull << columns[lowest_bit(rest)];
            rate(boards[at], memory, team);
            memory.top = set_levels(on_board, memory, team);
            set_sums(on_board, memory, team);
            KEEP_LOOP for (u32 i = team.rank; i < count; i += Team::SIZE) {
                play(first_deal + i, on_board, board_weights[at], memory, memory.tallies + i % LANES);
            }
            team.sync();
        }

        double* out = header.out + (unit - header.first) * FIGURES;
        KEEP_LOOP for (u32 figure = team.rank; figure < FIGURES; figure += Team::SIZE) {
            double total = 0;
            KEEP_LOOP for (u32 lane = 0; lane < LANES; lane++) total += memory.tallies[figure * LANES + lane];
            out[figure] = figure == SHARES ? total * POT : total;
        }
    }

  private:
    // `sums` is [level][SUMS][span]: the weight up to that level by column, then in all.
    struct Memory : MultiwayShared, MultiwayScratch {
        u32 span, top = 0;

        FN Memory(const Team& team, u32 width)
            : MultiwayShared(team.shared), MultiwayScratch(team.scratch), span(sums_span(width)) {}

        FN const double* row(u32 level, u32 sum) const { return sums + (level * SUMS + sum) * span; }
        FN u32 level(u32 pair) const { return (u32)(int)levels[(pair & 0xff) * COLUMNS + (pair >> 8)]; }
    };

    static FN u64 bits_of(u32 pair) { return 1ull << (pair & 0xff) | 1ull << (pair >> 8); }

    FN u32 strength(u32 key) const {
        return header.tables->keys_before[key >> KEY_BITS] + (key & ((1 << KEY_BITS) - 1));
    }

    FN void rate(u64 cards, const Memory& memory, const Team& team) const {
        const LookupTables& tables = *header.tables;
        const Board board(tables, Cards::same(cards));
        KEEP_LOOP for (u32 at = team.rank; at < combo_count; at += Team::SPAN) {
            store(memory.keys + at, Hand<2>(tables, Cards::from(combos, at, (u32)combo_count)).high(tables, board));
        }
        KEEP_LOOP for (u32 i = team.rank; i < KEY_WORDS; i += Team::SIZE) memory.seen[i] = 0;
        team.sync();
    }

    // Returns the highest level.
    FN u32 set_levels(u64 on_board, const Memory& memory, const Team& team) const {
        u32* seen = memory.seen;
        KEEP_LOOP for (u32 i = team.rank, heroes = starts[1]; i < heroes; i += Team::SIZE) {
            u32 place = strength(memory.keys[i]);
            Team::set_bits(seen[place / 32], (u32)!(bits_of(pairs[i]) & on_board) << place % 32);
        }
        team.sync();
        u32 distinct = 0;
        KEEP_LOOP for (u32 i = team.rank; i < KEY_WORDS; i += Team::SIZE) {
            seen[KEY_WORDS + i] = team.running_sum(count_bits(seen[i]), distinct);
        }
        team.sync();
        KEEP_LOOP for (u32 i = team.rank; i < combo_count; i += Team::SIZE) {
            const u32 place = strength(memory.keys[i]), word = seen[place / 32], bit = place % 32;
            const u32 below = seen[KEY_WORDS + place / 32] + count_bits(word & ((1u << bit) - 1));
            const u32 one = pairs[i] & 0xff, other = pairs[i] >> 8;
            const double level = (int)(2 * below + (word >> bit & 1));
            memory.levels[one * COLUMNS + other] = memory.levels[other * COLUMNS + one] = level;
        }
        return 2 * distinct;
    }

    FN void set_sums(u64 on_board, const Memory& memory, const Team& team) const {
        const u32 span = memory.span, stride = SUMS * span, size = (memory.top + 1) * stride;
        double* sums = memory.sums;
        KEEP_LOOP for (u32 i = team.rank; i < size; i += Team::SIZE) sums[i] = 0;
        team.sync();
        KEEP_LOOP for (u32 sum = 0; sum < SUMS; sum++) {
            KEEP_LOOP for (u32 column = team.rank; column < (sum == BOTH ? common : width); column += Team::SIZE) {
                if (on_board >> column & 1) continue;
                const double* weight = weights + (sum * COLUMNS + column) * COLUMNS;
                const double* level = memory.levels + column * COLUMNS;
                double* mine = sums + sum * span + column;
                KEEP_LOOP for (u64 rest = partners[sum * COLUMNS + column] & ~on_board; rest; rest &= rest - 1) {
                    mine[(int)level[lowest_bit(rest)] * stride] += weight[lowest_bit(rest)];
                }
            }
        }
        team.sync();
        // Adds each row to the one above it, and stores a row's partial sums after its columns.
        KEEP_LOOP for (u32 i = team.rank * DOUBLE_WIDTH; i < SUMS * DOUBLE_LANES; i += Team::SIZE * DOUBLE_WIDTH) {
            const u32 sum = i / DOUBLE_LANES, filled = (u32)(sum == BOTH ? common : width);
            KEEP_LOOP for (u32 at = sum * span + i % DOUBLE_LANES; at < size; at += stride) {
                double* row = sums + at;
                Doubles part = splat_double(0);
                KEEP_LOOP for (u32 column = 0; column < filled; column += DOUBLE_LANES) {
                    Doubles up_to = load(row + column);
                    if (at >= stride) up_to += load(row - stride + column);
                    store(row + column, up_to);
                    part += up_to;
                }
                store(row + span - DOUBLE_LANES, part);
            }
        }
        team.sync();
        KEEP_LOOP for (u32 at = team.rank * span + (u32)width; at < size; at += Team::SIZE * span) {
            sums[at] = ((sums[at] + sums[at + 1]) + (sums[at + 2] + sums[at + 3])) * 0.5;  // two cards each
        }
        team.sync();
    }

    FN void play(u64 deal, u64 on_board, double weight, const Memory& memory, double* tally) const {
        u64 used = on_board;
        u32 hero = 0, level = 0, sharing = 1;
        bool beaten = false;
        KEEP_LOOP for (u32 seat = 0; seat < listed; seat++) {
            const u32 size = starts[seat + 1] - starts[seat];
            const u64 later = seat + 1 < listed ? deal / size : 0;
            const u32 index = starts[seat] + (u32)(deal - later * size), pair = listed_pairs[index];
            if (used & bits_of(pair)) return;
            deal = later;
            used |= bits_of(pair);
            weight *= listed_weights[index];
            if (seat == 0) {
                hero = index, level = memory.level(pair);
            } else if (eligible >> (2 + seat) & 1) {
                beaten |= memory.level(pair) > level;
                sharing += memory.level(pair) == level;
            }
        }
        const u64 blockers = used & ~on_board & ((1ull << width) - 1);
        // Unrolled loops take more registers than a GPU can spare. The sums are the same.
        const u32 count = WIDTH > 1 ? count_bits(blockers) : 0, category = memory.keys[hero] >> KEY_BITS;
        const Listed dealt{blockers, weight, level, category, sharing, beaten};
        if (count == 2) pay<2>(dealt, memory, tally);
        else if (count == 4) pay<4>(dealt, memory, tally);
        else pay<0>(dealt, memory, tally);
    }

    struct Listed {
        u64 blockers;
        double weight;
        u32 level, category;  // the hero's
        u32 sharing;          // seats at that level, the hero among them
        bool beaten;
    };

    // BLOCKERS is the number of blocking cards, or 0 if it is only known at run time.
    template <u32 BLOCKERS>
    FN void pay(const Listed& dealt, const Memory& memory, double* tally) const {
        const auto [blockers, weight, level, category, sharing, beaten] = dealt;
        const u32 top = memory.top, all[1] = {top};
        double mass[1][1];
        weigh_pairs<BLOCKERS>(all, all, blockers, memory, mass);
        tally[GROSS * LANES] += weight * (memory.row(top, A)[width] * memory.row(top, B)[width]);
        if (mass[0][0] < *least) return;
        tally[MASS * LANES] += weight * mass[0][0];
        tally[(CATEGORY + category) * LANES] += weight * mass[0][0];
        if (beaten) return;

        // A seat that cannot win counts as weaker at every level.
        const u32 a[2] = {eligible & 1 ? level - 1 : top, eligible & 1 ? level : top};
        const u32 b[2] = {eligible & 2 ? level - 1 : top, eligible & 2 ? level : top};
        double up_to[2][2];
        weigh_pairs<BLOCKERS>(a, b, blockers, memory, up_to);
        const double no_tie = denoised(up_to[0][0]);
        const double one_tie = denoised((up_to[1][0] - up_to[0][0]) + (up_to[0][1] - up_to[0][0]));
        const double two_ties = denoised((up_to[1][1] - up_to[1][0]) - (up_to[0][1] - up_to[0][0]));
        const double ways = (int)sharing;
        tally[SHARES * LANES] += weight * (no_tie / ways + one_tie / (ways + 1) + two_ties / (ways + 2));
        tally[(sharing == 1 ? WON : TIED) * LANES] += weight * no_tie;
        tally[TIED * LANES] += weight * (one_tie + two_ties);
    }

    FN double denoised(double weight) const { return weight < *least ? 0 : weight; }

    // out[i][j]: the weight of the pairs that avoid `blockers`, with A up to level a[i] and B to b[j].
    template <u32 BLOCKERS, int N>
    FN void weigh_pairs(const u32 (&a)[N], const u32 (&b)[N], u64 blockers, const Memory& memory,
                        double (&out)[N][N]) const {
        constexpr bool ALL = N == 1;  // so no level needs a test
        const double *of_a = weights, *of_b = weights + COLUMNS * COLUMNS;

        // First the pairs that share a card. The columns of the blockers and of the board go
        // below zero, and so drop out.
        UNROLL for (int i = 0; i < N * N; i++) out[i / N][i % N] = 0;
        KEEP_LOOP for (u32 lane = 0; lane < DOUBLE_LANES; lane += DOUBLE_WIDTH) {
            const Doubles zero = splat_double(0);
            Doubles part[N][N] = {};
            KEEP_LOOP for (u32 column = lane; column < common; column += DOUBLE_LANES) {
                Doubles with_a[N], with_b[N];
                UNROLL for (int i = 0; i < N; i++) {
                    with_a[i] = load(memory.row(a[i], A) + column);
                    with_b[i] = load(memory.row(b[i], B) + column);
                }
                u64 rest = blockers;
                KEEP_LOOP for (u32 done = 0; BLOCKERS ? done < BLOCKERS : rest != 0; done++, rest &= rest - 1) {
                    const u32 at = lowest_bit(rest) * COLUMNS + column;
                    const Doubles level = load(memory.levels + at);
                    const Doubles in_a = load(of_a + at), in_b = load(of_b + at);
                    UNROLL for (int i = 0; i < N; i++) {
                        with_a[i] -= ALL ? in_a : level <= splat_double((int)a[i]) ? in_a : zero;
                        with_b[i] -= ALL ? in_b : level <= splat_double((int)b[i]) ? in_b : zero;
                    }
                }
                UNROLL for (int i = 0; i < N * N; i++) {
                    part[i / N][i % N] += at_least_zero(with_a[i / N]) * at_least_zero(with_b[i % N]);
                }
            }
            UNROLL for (int i = 0; i < N * N; i++) out[i / N][i % N] = add_lanes(out[i / N][i % N], part[i / N][i % N]);
        }

        double total_a[N], total_b[N];
        UNROLL for (int i = 0; i < N; i++) {
            total_a[i] = memory.row(a[i], A)[width], total_b[i] = memory.row(b[i], B)[width];
            UNROLL for (int j = 0; j < N; j++) out[i][j] = memory.row(a[i] < b[j] ? a[i] : b[j], BOTH)[width] - out[i][j];
        }
        KEEP_LOOP for (u64 rest = blockers; rest;) {
            const u32 column = lowest_bit(rest);
            rest &= rest - 1;
            UNROLL for (int i = 0; i < N; i++) {
                total_a[i] -= memory.row(a[i], A)[column], total_b[i] -= memory.row(b[i], B)[column];
                UNROLL for (int j = 0; j < N; j++) out[i][j] -= memory.row(a[i] < b[j] ? a[i] : b[j], BOTH)[column];
            }
            // A combo of two blockers was subtracted twice.
            KEEP_LOOP for (u64 others = rest & (partners[column] | partners[COLUMNS + column]); others; others &= others - 1) {
                const u32 at = column * COLUMNS + lowest_bit(others), level = (u32)(int)memory.levels[at];
                double in_a[N], in_b[N];
                UNROLL for (int i = 0; i < N; i++) {
                    total_a[i] += in_a[i] = of_a[at] * (int)(ALL || level <= a[i]);
                    total_b[i] += in_b[i] = of_b[at] * (int)(ALL || level <= b[i]);
                }
                UNROLL for (int i = 0; i < N * N; i++) out[i / N][i % N] += in_a[i / N] * in_b[i % N];
            }
        }
        UNROLL for (int i = 0; i < N * N; i++) out[i / N][i % N] += total_a[i / N] * total_b[i % N];
    }
};

#define KERNELS(X) X(Multiway, 2)
