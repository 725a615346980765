// Runs a query's program on LANES deals at once. specs/query.py describes the instructions.
#pragma once
#include "poker/moves.h"
#include "query/filters.h"

struct Program {
    FIELDS_OF_Program
};

struct Nesting {
    FIELDS_OF_Nesting
};

template <int K>
struct Machine {
    const LookupTables& tables;
    const Program& program;
    const Nesting& nesting;
    const Team& team;
    const QueryScratch memory;
    const u32 seats;
    const bool weighted;
    double* const bins;
    u32 quota, taken = 0, fault = 0;

    FN Cards cards(u32 slot, u32 at) const {
        return {load(memory.halves + 2 * slot * LANES + at), load(memory.halves + (2 * slot + 1) * LANES + at)};
    }

    FN void set_cards(u32 slot, u32 at, Cards cards) const {
        store(memory.halves + 2 * slot * LANES + at, cards.lo);
        store(memory.halves + (2 * slot + 1) * LANES + at, cards.hi);
    }

    template <class Do>
    FN void each_lane(Do act) const {
        for (u32 lane = team.rank; lane < LANES; lane += Team::SIZE) act(lane);
    }

    template <class Do>
    FN void each_part(Do act) const {
        KEEP_LOOP for (u32 at = team.rank; at < LANES; at += Team::SPAN) act(at);
    }

    // A bit for each lane in which `holds`.
    template <class Test>
    FN u32 lanes_where(Test holds) const {
        u32 bits = 0;
        UNROLL for (u32 part = 0; part < Team::PARTS; part++) {
            u32 flags[WIDTH];
            for (u32 i = 0; i < WIDTH; i++) flags[i] = holds(team.lane(part) + i);
            bits |= team.ballot(load(flags) != 0) << part * Team::SPAN;
        }
        return bits;
    }

    // `dealt` has a bit for each lane that holds a deal, and `first` is lane 0's row in `nesting`.
    FN void run(u32 dealt, u64 first) {
        u32 active = dealt, rated = 0;
        KEEP_LOOP for (u32 next = 0; next < program.length && !fault;) {
            const Instruction& now = ((const Instruction*)program.code)[next++];
            double* __restrict__ to = memory.values + now.to * LANES;
            const double *__restrict__ a = memory.values + now.a * LANES, *__restrict__ b = memory.values + now.b * LANES;
            const u32 x = now.x, y = now.y;
            if (reads_ratings(now.op) && !(rated >> now.street & 1)) rate(now.street), rated |= 1 << now.street;
            switch (now.op) {
                case CONSTANT: set(to, [value = program.constants[x]](u32) LAMBDA { return value; }); break;
                case MOVE: set(to, [&](u32 i) LAMBDA { return active >> i & 1 ? a[i] : to[i]; }); break;
                case ADD: case SUBTRACT: case MULTIPLY: case DIVIDE: calculate(now, to, a, b, active); break;
                case EQUAL: set(to, [&](u32 i) LAMBDA { return a[i] == b[i] ? 1.0 : 0.0; }); break;
                case LESS: set(to, [&](u32 i) LAMBDA { return a[i] < b[i] ? 1.0 : 0.0; }); break;
                case AT_MOST: set(to, [&](u32 i) LAMBDA { return a[i] <= b[i] ? 1.0 : 0.0; }); break;
                case PERCENTILE: set(to, [&](u32 i) LAMBDA { return (double)whole(100 * a[i] - 1e-9); }); break;
                case INDEX_OF: search(to, a, program.constants + x, y); break;
                case SAVE: to[team.rank] = active; break;
                case ACTIVATE:
                    active = (u32)a[team.rank] & dealt;
                    if (y != EVERYWHERE) active &= lanes_where([&](u32 i) LAMBDA { return b[i] != 0; }) ^ (y - 1);
                    if (!active) next = x;
                    break;
                case FAIL: fault = active ? x : 0; break;
                case WEIGH: set(memory.weights, [&](u32 i) LAMBDA { return memory.weights[i] * a[i]; }); break;
                case TAKE:
                    while (x && count_bits(active) > quota - taken) active ^= 1u << highest_bit(active);
                    if (x) taken += count_bits(active), dealt = active;
                    set(to, [&](u32 i) LAMBDA { return active >> i & 1 ? memory.weights[i] : 0.0; });
                    break;
                case SUM: {
                    double* __restrict__ sums = memory.totals + x * LANES;
                    set(sums, [&](u32 i) LAMBDA { return sums[i] + a[i] * b[i]; });
                    break;
                }
                case MAXIMUM: {
                    double* __restrict__ most = memory.totals + (program.sums + x) * LANES;
                    set(most, [&](u32 i) LAMBDA { return active >> i & 1 && a[i] > most[i] ? a[i] : most[i]; });
                    break;
                }
                case BIN: add_to_bins(x, y, a, b, active); break;
                case NESTED: dealt &= ~look_up_answers(now, to, a, active, first), active &= dealt; break;
                case SHARE_OF_POT: each_part([&](u32 at) LAMBDA { share(to + at, now.seat, at); }); break;
                default:
                    each_part([&](u32 at) LAMBDA {
                        u32 found[WIDTH];
                        store(found, ask(now, a + at, b + at, at));
                        for (u32 i = 0; i < WIDTH; i++) to[at + i] = (int)found[i];
                    });
            }
        }
    }

  private:
    static FN bool reads_ratings(u32 op) {
        return op == SHARE_OF_POT || (op >= HIGH && op <= RIVAL_LOW) || op == CARDS_PLAYING || op == OUTS;
    }

    // Inactive lanes may hold any finite number.
    static FN int whole(double x) { return (int)(x > 0 ? x < 2e9 ? x : 0 : 0); }

    static FN Vec wholes(const double* values) {
        u32 numbers[WIDTH];
        for (u32 i = 0; i < WIDTH; i++) numbers[i] = whole(values[i]);
        return load(numbers);
    }

    template <class Value>
    FN void set(double* to, Value value) const {
        each_lane([&](u32 lane) LAMBDA { to[lane] = value(lane); });
    }

    FN void calculate(const Instruction& now, double* __restrict__ to, const double* a, const double* b, u32 active) {
        if (now.op == DIVIDE) {
            if (active & lanes_where([&](u32 i) LAMBDA { return b[i] == 0; })) fault = now.y;
            set(to, [&](u32 i) LAMBDA { return a[i] / (b[i] == 0 ? 1.0 : b[i]); });
        } else if (now.op == MULTIPLY) {
            set(to, [&](u32 i) LAMBDA { return a[i] * b[i]; });
        } else {
            set(to, [&, sign = now.op == ADD ? 1.0 : -1.0](u32 i) LAMBDA { return a[i] + sign * b[i]; });
        }
        const u32 large = lanes_where([&](u32 i) LAMBDA { return (to[i] > 1e100) | (to[i] < -1e100); });
        if (large) set(to, [&](u32 i) LAMBDA { return large >> i & 1 ? 0.0 : to[i]; });
        if (large & active && !fault) fault = now.x;
    }

    FN void search(double* __restrict__ to, const double* a, const double* sorted, u32 count) const {
        if (count <= 24) {
            set(to, [](u32) LAMBDA { return 0.0; });
            KEEP_LOOP for (u32 at = 1; at < count; at++) {
                set(to, [&, bound = sorted[at]](u32 i) LAMBDA { return to[i] + (bound <= a[i] ? 1.0 : 0.0); });
            }
            return;
        }
        set(to, [&](u32 i) LAMBDA {
            u32 at = 0;
            for (u32 span = count; span > 1; span -= span / 2) at += sorted[at + span / 2] <= a[i] ? span / 2 : 0;
            return (double)at;
        });
    }

    // Counts can be added in any order. Weights are added lane by lane, so that the bits are the same everywhere.
    FN void add_to_bins(u32 start, u32 count, const double* values, const double* weights, u32 active) const {
        const auto bin = [&](u32 lane) LAMBDA { return start + ((u32)whole(values[lane]) < count ? whole(values[lane]) : 0); };
        if (!weighted) return team.each_bit(active, [&](u32 lane, u32) LAMBDA { Team::add(memory.counts[bin(lane)], 1u); });
        team.sync();
        for (u32 rest = team.rank ? 0 : active; rest; rest &= rest - 1) bins[bin(lowest_bit(rest))] += weights[lowest_bit(rest)];
        team.sync();
    }

    // Returns the lanes that have to wait for an answer.
    FN u32 look_up_answers(const Instruction& now, double* __restrict__ to, const double* thresholds, u32 active, u64 first) const {
        set(to, [&](u32 i) LAMBDA { return nesting.answers[(first + i) * nesting.width + now.x]; });
        const u32 waiting = active & lanes_where([&](u32 i) LAMBDA { return to[i] < 0; });
        team.each_bit(waiting, [&](u32 lane, u32) LAMBDA {
            nesting.requests[first + lane] = (u8)(1 + now.y);
            nesting.thresholds[first + lane] = thresholds[lane];
            u8* kept = nesting.cards + (first + lane) * nesting.card_count;
            KEEP_LOOP for (u32 slot = 0, count = 0; slot <= seats + BOARD_SLOTS; slot++) {
                u64 rest = memory.halves[2 * slot * LANES + lane] | (u64)memory.halves[(2 * slot + 1) * LANES + lane] << 32;
                for (; rest; rest &= rest - 1) kept[count++] = (u8)((lowest_bit(rest) & 15) << 2 | lowest_bit(rest) >> 4);
            }
        });
        return waiting;
    }

    FN Cards board(u32 street, u32 at) const {
        Cards shown = Cards::same(0);
        for (u32 slot = 0; slot < street; slot++) shown = shown | cards(seats + slot, at);
        return shown;
    }

    FN u32* ratings(u32 street, u32 seat, u32 at) const { return memory.ratings + (street * seats + seat) * LANES + at; }

    FN void rate(u32 street) const {
        each_part([&](u32 at) LAMBDA {
            const Board common(tables, board(street, at));
            KEEP_LOOP for (u32 rest = program.rated[street]; rest; rest &= rest - 1) {
                const u32 seat = lowest_bit(rest);
                store(ratings(street, seat, at), Hand<K>(tables, cards(seat, at)).template rate<true>(tables, common));
            }
        });
    }

    // The best high and low of the other seats, and how many hold each.
    struct Rivals {
        Vec high = splat(0), low = splat(0), highs = splat(0), lows = splat(0);
    };

    FN Rivals rivals(u32 seat, u32 street, u32 at) const {
        Rivals best;
        KEEP_LOOP for (u32 other = 0; other < seats; other++) {
            if (other == seat) continue;
            const Vec rating = load(ratings(street, other, at)), high = rating & 0xffff, low = rating >> 16;
            best.highs = pick(high > best.high, splat(1), best.highs + one_if(high == best.high));
            best.high = larger(best.high, high);
            if (K == 2) continue;
            best.lows = pick(low > best.low, splat(1), best.lows + one_if(low == best.low));
            best.low = larger(best.low, low);
        }
        return best;
    }

    // One division of whole numbers, so that the share equals the same fraction written in the query.
    FN void share(double* __restrict__ to, u32 seat, u32 at) const {
        const Rivals all = rivals(NOBODY, STREETS - 1, at);
        const Vec mine = load(ratings(STREETS - 1, seat, at)), lows = pick(all.low != 0, all.lows, splat(1));
        const Vec high_part = when((mine & 0xffff) == all.high, lows);
        u32 above[WIDTH], below[WIDTH];
        store(above, high_part + when(all.low != 0, when(mine >> 16 == all.low, all.highs)));
        store(below, all.highs * pick(all.low != 0, 2 * lows, splat(1)));
        for (u32 i = 0; i < WIDTH; i++) to[i] = (double)(int)above[i] / (int)below[i];
    }

    FN Vec hand_number(Cards held, u32 size) const {
        Vec number = splat(0);
        KEEP_LOOP for (u32 i = 0; i < size; i++, held = held.without_lowest()) {
            number += lookup64(in_global(program.places) + 64 * i, held.lowest() & 63);
        }
        return number;
    }

    FN Vec ask(const Instruction& now, const double* a, const double* b, u32 at) const {
        const u32 seat = now.seat, street = now.street, x = now.x, y = now.y;
        switch (now.op) {
            case LOOK_UP: return gather(program.words + x, smaller(wholes(a), splat(y - 1)));
            case BYTE: case BIT: {
                const u32 shift = now.op == BYTE ? 2 : 5, width = 32 >> shift;
                const Vec index = smaller(wholes(a), splat(y - 1));
                return gather(program.words + x, index >> shift) >> (index * width & 31) & ((1 << width) - 1);
            }
            case COMMON: return wholes(a) & wholes(b);
            case COUNT_BITS: return bits_in(wholes(a));
            case NTH_BIT: {
                const Vec set = wholes(b) & SUIT_RANKS, from_top = wholes(a), below = bits_in(set) - from_top;
                return when((from_top != 0) & (below < 13), 1 + gather(tables.nth_rank, set << 4 | (below & 15)));
            }
            case HIGH: return strength_of(tables, load(ratings(street, seat, at)) & 0xffff);
            case LOW: return load(ratings(street, seat, at)) >> 16;
            case CATEGORY: return (load(ratings(street, seat, at)) & 0xffff) >> KEY_BITS;
            case RIVAL_HIGH: case RIVAL_LOW: {
                const Rivals best = rivals(seat, street, at);
                return now.op == RIVAL_LOW ? best.low : when(best.high != 0, strength_of(tables, best.high));
            }
        }

        const Cards common = board(street, at), own = seat == NOBODY ? common : cards(seat, at);
        const Cards absent = Cards::same(0x0001000100010001ull * ((1u << tables.lowest_rank) - 1));
        const Filters<K> spot{{tables, own, common, cards(seats + BOARD_SLOTS, at) | absent, street ? street + 2 : 0}};
        Vec found = splat(0);
        switch (now.op) {
            case HAND_NUMBER: return hand_number(own, seat == NOBODY ? 3 : K);
            case CARD: found = cards(seats + street - 1, at).lowest(); return (found & 15) << 2 | (found >> 4 & 3);
            case RANKS: return own.ranks();
            case PAIRED_RANKS: return paired_ranks(own);
            case SUITS: case SUITED: case MATCHES:
                KEEP_LOOP for (u32 suit = 0; suit < 4; suit++) {
                    const Vec ranks = in_suit(own, suit);
                    if (now.op == SUITS) found += one_if(ranks != 0);
                    else if (now.op == MATCHES) found += bits_in(ranks & common.ranks());
                    else found = larger(found, seat == NOBODY ? bits_in(ranks) : spot.toward_flush(suit));
                }
                return found;
            case FLOP_CLASS: return spot.flop_class();
            case CARDS_PLAYING: return K == 2 ? spot.cards_playing(load(ratings(street, seat, at))) : found;
            case IS: case OUTS:
                if (now.op == OUTS) found = load(ratings(street, seat, at)) & 0xffff;
                return spot.passes(x, now.op == OUTS, found, x == IMPROVED_TO ? wholes(a) : found);
            case HOLDING: return spot.holds(x, y / 2, y % 2, program.filter_order);
            default: return strength_of(tables, gather(tables.rows, Board(tables, common).row + (y * (y + 1) / 2 + x)));
        }
    }
};
