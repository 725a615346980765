// The exact features of one two-card hand against one random hand. A unit is a row.
//
// Runouts play alike if they have the same ranks, and the same of those in the suit that the final
// board holds three of: a flop's 1,081 fall into about 300 classes. Opponents play alike on the
// same terms. So lanes take the opponent's 91 pairs of ranks, each in up to four variants, and a
// showdown counts for as many deals as it stands for.
//
// The figures are computed from integer sums exactly as engine/rows/swept_features.py computes
// them, so that a row has the same bits either way.
#pragma once
#include "poker/situation.h"
#include "specs/hand_features.h"

// The runout's cards of one rank, for a class of runouts. The rank NO_RANK stands for no card.
struct Draw {
    u32 rank, ways, suited;
};

struct OneHand {
    const LookupTables& tables;
    const Team& team;
    const u32* rank_pairs;
    const HandFeaturesShared memory;
    const u64 hole, board, unseen;
    const bool potential, by_hand;
    u32 board_ranks[5], hole_place, plain_key;

    FN void start() {
        u32 known = 0, low = 13, high = 0;
        for (u64 rest = board; rest; rest &= rest - 1) known = known << 4 | (lowest_bit(rest) & 15);
        const u32 size = count_bits(board);
        UNROLL for (u32 i = 0; i < 5; i++) board_ranks[i] = i < size ? known >> 4 * i & 15 : NO_RANK;
        for (u64 rest = hole; rest; rest &= rest - 1) {
            const u32 rank = lowest_bit(rest) & 15;
            low = rank < low ? rank : low, high = rank > high ? rank : high;
        }
        hole_place = high * (high + 1) / 2 + low;
        const Cards cards = Cards::same(unseen);
        for (u32 at = team.rank; at < 2 * ROW_WIDTH; at += Team::SPAN) {
            const Vec rank = load(rank_pairs + at), halves = (cards.lo >> rank & 0x10001) + (cards.hi >> rank & 0x10001);
            store(memory.free + at, (halves + (halves >> 16)) & 7);
        }
        if (!by_hand) return;
        for (u32 at = team.rank; at < (4 * VARIANTS + 1) * ROW_WIDTH; at += Team::SPAN) store(memory.terms + at, splat(0));
    }

    // The half pots won from all opponents if no more cards came. Records each variant's in `now`.
    FN u32 play_now() {
        const Draw none{NO_RANK, 1, 0};
        deal_ranks(none, none);
        u32 flush_suit = 0;
        UNROLL for (u32 suit = 1; suit < 4; suit++) flush_suit = count_bits(in_suit(board, suit)) >= 3 ? suit : flush_suit;
        return play<true>(flush_suit, none, none);
    }

    // Calls visit(runouts, half pots won from all opponents, half pots gained) for each class of runouts.
    template <class Visit>
    FN void play_runouts(Visit visit) {
        const u32 needs = 5 - count_bits(board);
        KEEP_LOOP for (u32 low = needs ? tables.lowest_rank : NO_RANK; low < NO_RANK + !needs; low++) {
            KEEP_LOOP for (u32 high = needs == 2 ? low : NO_RANK; high < NO_RANK + (needs < 2); high++) {
                const Draw first{low, of_rank(low), 0}, second{high, of_rank(high), 0};
                u32 rest = ways(first, second, first.ways, second.ways);
                if (!rest) continue;
                if (needs) deal_ranks(first, second);
                if (by_hand) add_plain_term(first, second);
                KEEP_LOOP for (u32 suit = 0; suit < 4; suit++) {
                    const u32 held = count_bits(in_suit(board, suit)), free = in_suit(unseen, suit);
                    if (held + needs < 3) continue;
                    KEEP_LOOP for (u32 variant = 0; variant < (low == high ? 2 : VARIANTS); variant++) {
                        if (held + count_bits(variant) < 3) continue;
                        const Draw one = narrowed(first, variant & 1, free), two = narrowed(second, variant >> 1, free);
                        const u32 count = ways(one, two, one.ways, two.ways);
                        if (!count) continue;
                        const u32 sums = play<false>(suit, one, two);
                        visit(count, sums & 0xffff, sums >> 16);
                        rest -= count;
                    }
                }
                if (!rest) continue;
                const u32 sums = play_without_flushes();
                visit(rest, sums & 0xffff, sums >> 16);
            }
        }
    }

    // After `play_runouts`, sets each opposing hand's cell to 1 << 16 plus the half pots won from it,
    // or to 0 if it is blocked.
    FN void fill_cells() const {
        KEEP_LOOP for (u32 at = team.rank; at < ROW_WIDTH; at += Team::SPAN) {
            const Vec low = load(rank_pairs + at), high = load(rank_pairs + ROW_WIDTH + at);
            const auto term = [&](u32 suit, u32 variant) { return load(memory.terms + (suit * VARIANTS + variant) * ROW_WIDTH + at); };
            const Vec common = term(0, 0) + term(1, 0) + term(2, 0) + term(3, 0) + term(4, 0) + (1 << 16);
            UNROLL for (u32 suits = 0; suits < 16; suits++) {
                const u32 a = suits / 4, b = suits % 4;
                const Vec change = a == b ? term(a, 3) - term(a, 0) : term(a, 1) - term(a, 0) + term(b, 2) - term(b, 0);
                const Vec there = splat(in_suit(unseen, a)) >> low & splat(in_suit(unseen, b)) >> high & 1;
                store(memory.cells + suits * ROW_WIDTH + at, (common + change) & -there);
            }
        }
        team.sync();
    }

  private:
    static FN u32 in_suit(u64 cards, u32 suit) { return cards >> 16 * suit & SUIT_RANKS; }
    FN u32 of_rank(u32 rank) const { return rank == NO_RANK ? 1 : count_bits(unseen >> rank & 0x0001000100010001ull); }

    // The cards of a draw that are in a suit with these unseen ranks, or those that are not.
    static FN Draw narrowed(Draw draw, u32 suited, u32 free) {
        const u32 there = free >> draw.rank & 1;
        return {draw.rank, suited ? there : draw.ways - there, suited};
    }

    // The runouts of two draws, given how many cards each has to choose from.
    template <class Count>
    static FN Count ways(Draw first, Draw second, Count ones, Count twos) {
        const bool same_cards = first.rank == second.rank && first.suited == second.suited && first.rank != NO_RANK;
        return same_cards ? ones * (ones - 1) >> 1 : ones * twos;
    }

    static FN Vec halves(u32 mine, Vec theirs) { return one_if(theirs < mine) + one_if(theirs <= mine); }

    // Completes the board's ranks, and finds what follows from ranks alone.
    FN void deal_ranks(Draw first, Draw second) {
        u32 r[5] = {board_ranks[0], board_ranks[1], board_ranks[2], board_ranks[3], board_ranks[4]};
        if (second.rank != NO_RANK) r[3] = second.rank;
        if (first.rank != NO_RANK) r[4] = first.rank;
        u32 offset = 0;
        UNROLL for (u32 i = 0; i < 5; i++) {
            u32 place = 0;
            UNROLL for (u32 j = 0; j < 5; j++) place += j < i ? r[j] <= r[i] : r[j] < r[i];
            offset += tables.row_step[place][r[i]];
        }
        plain_key = tables.rows[offset + hole_place];
        // Two keys are read as a word, so the even pairs of ranks take the first places.
        const u32* words = (const u32*)(tables.rows + offset);
        UNROLL for (u32 part = 0; part < ROW_WIDTH / Team::SPAN; part++) {
            const u32 at = team.lane(part);
            const Vec low = load(rank_pairs + at), high = load(rank_pairs + ROW_WIDTH + at), pair = one_if(low == high);
            const Vec lows = load(memory.free + at) - one_if(low == first.rank) - one_if(low == second.rank);
            const Vec highs = load(memory.free + ROW_WIDTH + at) - one_if(high == first.rank) - one_if(high == second.rank);
            store(memory.left + at, lows), store(memory.left + ROW_WIDTH + at, highs);
            store(memory.combos + at, lows * (highs - pair) >> pair);
            store(memory.plain + at, at < ROW_WIDTH / 2 ? load(words + at) & 0xffff : load(words + at - ROW_WIDTH / 2) >> 16);
        }
    }

    // The half pots won from a variant, with those gained since the row's board in the upper 16 bits.
    FN Vec with_gain(Vec won, u32 variant, u32 at) const {
        if (!potential) return won;
        const Vec before = load(memory.now + variant * ROW_WIDTH + at);
        return won | (larger(won, before) - before) << 16;
    }

    FN u32 play_without_flushes() const {
        Vec sums = splat(0);
        for (u32 at = team.rank; at < ROW_WIDTH; at += Team::SPAN) {
            sums += load(memory.combos + at) * with_gain(halves(plain_key, load(memory.plain + at)), 0, at);
        }
        return team.sum_span(sums);
    }

    // Plays a class of runouts on which only `suit` can make a flush. Returns a sum of `with_gain`.
    template <bool NOW>
    FN u32 play(u32 suit, Draw first, Draw second) const {
        const u32 dealt = first.suited << first.rank | second.suited << second.rank;
        const u32 suited = in_suit(board, suit) | dealt, free = in_suit(unseen, suit) & ~dealt, length = count_bits(suited);
        const u32 flush = tables.flush[suited | in_suit(hole, suit)], mine = flush > plain_key ? flush : plain_key;
        const Vec board_flush = splat(tables.flush[suited]);
        Vec sums = splat(0);
        for (u32 at = team.rank; at < ROW_WIDTH; at += Team::SPAN) {
            const Vec low = load(rank_pairs + at), high = load(rank_pairs + ROW_WIDTH + at), plain = load(memory.plain + at);
            const Vec low_bit = splat(1) << low & SUIT_RANKS, high_bit = splat(1) << high & SUIT_RANKS;
            const auto against = [&](Vec ranks) LAMBDA { return halves(mine, larger(plain, gather(tables.flush, ranks | suited))); };
            const auto scored = [&](Vec won, u32 variant) LAMBDA { return NOW ? won : with_gain(won, variant, at); };
            Vec won[VARIANTS];
            won[0] = won[1] = won[2] = won[3] = halves(mine, larger(plain, board_flush));
            const Vec neither = scored(won[0], 0);
            sums += load(memory.combos + at) * neither;
            const Mask low_in = (low_bit & free) != 0, high_in = (high_bit & free & ~low_bit) != 0;
            if (length >= 3) {
                won[3] = against(low_bit | high_bit);
                sums += when(low_in & high_in, scored(won[3], 3) - neither);
            }
            if (length >= 4) {
                won[1] = against(low_bit), won[2] = against(high_bit);
                const Vec other_lows = load(memory.left + at) - one_if(low_in);
                const Vec other_highs = load(memory.left + ROW_WIDTH + at) - one_if((high_bit & free) != 0);
                sums += when(low_in, other_highs * (scored(won[1], 1) - neither));
                sums += when(high_in, other_lows * (scored(won[2], 2) - neither));
            }
            UNROLL for (u32 variant = 0; variant < VARIANTS; variant++) {
                if (NOW) store(memory.now + variant * ROW_WIDTH + at, won[variant]);
                if (NOW || !by_hand) continue;
                u32* term = memory.terms + (suit * VARIANTS + variant) * ROW_WIDTH + at;
                const Vec change = won[variant] - halves(plain_key, plain);
                store(term, load(term) + change * avoiding(first, second, low, high, variant));
            }
        }
        return team.sum_span(sums);
    }

    // The runouts of a class that share no card with a hand of these ranks and this variant.
    static FN Vec avoiding(Draw first, Draw second, Vec low, Vec high, u32 variant) {
        const auto left = [&](Draw draw) LAMBDA {
            const u32 low_rank = draw.suited == (variant & 1) ? draw.rank : NO_RANK;
            const u32 high_rank = draw.suited == variant >> 1 ? draw.rank : NO_RANK;
            return draw.ways - one_if(low == low_rank) - one_if(high == high_rank);
        };
        return ways(first, second, left(first), left(second));
    }

    FN void add_plain_term(Draw first, Draw second) const {
        for (u32 at = team.rank; at < ROW_WIDTH; at += Team::SPAN) {
            const Vec count = avoiding(first, second, load(rank_pairs + at), load(rank_pairs + ROW_WIDTH + at), 0);
            u32* term = memory.terms + 4 * VARIANTS * ROW_WIDTH + at;
            store(term, load(term) + count * halves(plain_key, load(memory.plain + at)));
        }
    }
};

struct ClusterCells {
    FIELDS_OF_ClusterCells
};

struct HandFeatures {
    FIELDS_OF_HandFeatures

    template <int K>
    FN void run(u64 row, const Team& team) const {
        const LookupTables& tables = *header.tables;
        const Situation<K> cards(tables, situations, row);
        const u32 size = count_bits(cards.board);
        if (cards.faulty || cards.blocked() || size == 1 || size == 2 || (skipped && skipped[row])) return figures.clear_row(row, team);
        if (!size) return look_up(row, team);

        const u32 bins = (u32)figures.bins;
        const HandFeaturesShared memory(team.shared, figures.clusters > 0);
        const bool potential = figures.ppot || figures.npot;
        OneHand hand{tables, team, rank_pairs, memory, cards.hole, cards.board, cards.unseen(), potential, figures.clusters > 0};
        team.sync();  // the last row's readers are done
        for (u32 bin = team.rank; bin < bins; bin += Team::SIZE) memory.histogram[bin] = 0;
        team.sync();
        hand.start();

        const u32 unseen = count_bits(cards.unseen()), needs = 5 - size, rivals = tables.choose[2][unseen - needs];
        const u32 now = figures.strength || potential || !needs ? hand.play_now() : 0;
        u64 won = 0, squares = 0, gained = 0;
        const auto add = [&](u32 count, u32 halves, u32 gain) LAMBDA {
            won += count * halves, squares += (u64)count * halves * halves, gained += count * gain;
            if (!bins || team.rank) return;
            const u32 bin = bins * halves / (2 * rivals);
            memory.histogram[bin - (bin == bins)] += count;
        };
        if (!needs && !figures.clusters) add(1, now, 0);
        else if (figures.ehs || figures.ehs2 || potential || bins || figures.clusters) hand.play_runouts(add);
        team.sync();

        const double runouts = tables.choose[needs][unseen], met = runouts * rivals;
        if (team.rank == 0) {
            const double strength = now / (2.0 * tables.choose[2][unseen]), ehs = won / (2 * met);
            const double gain = gained / (2 * met), loss = gain - (ehs - strength);
            figures.set(figures.strength, row, strength);
            figures.set(figures.ehs, row, ehs);
            figures.set(figures.ehs2, row, 4 * squares * (runouts / (4 * met * (4 * met))));
            figures.set(figures.ppot, row, strength < 1 ? gain / (1 - strength) : 0);
            figures.set(figures.npot, row, strength > 0 && loss > 0 ? loss / strength : 0);
        }
        for (u32 bin = team.rank; bin < bins; bin += Team::SIZE) {
            figures.set(figures.histogram, row * bins + bin, memory.histogram[bin] ? memory.histogram[bin] / runouts : 0);
        }
        if (!figures.clusters) return;
        hand.fill_cells();
        set_clusters(row, memory.cells, needs, tables.choose[needs][unseen - 2], team);
    }

  private:
    FN void look_up(u64 row, const Team& team) const {
        const u32 first = 4 * header.tables->lowest_rank;
        const u32 a = situations.holes[2 * row] - first, b = situations.holes[2 * row + 1] - first;
        const u32 hand = a > b ? a * (a - 1) / 2 + b : b * (b - 1) / 2 + a;
        const double* found = preflop + hand * (SCALAR_FEATURES + figures.bins + figures.clusters);
        figures.set_row(row, team, [=](u64 index) { return found[index]; });
    }

    // `runouts` is the number that avoid one opposing hand.
    FN void set_clusters(u64 row, const u32* cells, u32 needs, u32 runouts, const Team& team) const {
        KEEP_LOOP for (u32 cluster = 0; cluster < figures.clusters; cluster++) {
            const u32 end = clusters.starts[cluster + 1];
            u64 won = 0, met = 0;
            if (clusters.weights) {
                const u64* weights = clusters.weights + needs * clusters.starts[figures.clusters];
                for (u32 i = clusters.starts[cluster] + team.rank; i < end; i += Team::SIZE) {
                    const u32 cell = cells[clusters.cells[i]];
                    won += weights[i] * (cell & 0xffff), met += weights[i] * (cell >> 16);
                }
                won = team.sum(won), met = team.sum(met);
            } else {
                Vec wins = splat(0), hands = wins;
                for (u32 at = clusters.starts[cluster] + team.rank; at < end; at += Team::SPAN) {
                    const Vec cell = gather_written(cells, load(clusters.cells + at));
                    wins += cell & 0xffff, hands += cell >> 16;
                }
                won = team.sum_span(wins), met = team.sum_span(hands);
            }
            if (team.rank == 0) figures.set(figures.ochs, row * figures.clusters + cluster, met ? won / (2.0 * (met * runouts)) : 0);
        }
    }
};

#define KERNELS(X) X(HandFeatures, 2)
