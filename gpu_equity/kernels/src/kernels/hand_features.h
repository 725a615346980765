// The exact features of one two-card hand against one random hand. A unit is a row.
//
// Opponents play alike if they have the same ranks, and the same of those in the suit that can make
// a flush. So for each class of runouts, lanes take the opponent's 91 pairs of ranks, each in up to
// four variants, and a showdown counts for as many deals as it stands for. Shares are half pots.
#pragma once
#include "poker/runout_draws.h"
#include "specs/hand_features.h"

struct OneRival {
    const LookupTables& tables;
    const RunoutDraws& draws;
    const Team& team;
    const u32* rank_pairs;
    const HandFeaturesShared memory;
    const bool potential;
    const bool by_hand;  // whether to keep what is won from each opposing hand
    u32 plain_key = 0;

    // Returns the shares if no more cards came, and records each variant's.
    FN u32 start() {
        const Cards cards = Cards::same(draws.unseen);
        for (u32 at = team.rank; at < 2 * ROW_WIDTH; at += Team::SPAN) {
            const Vec rank = load(rank_pairs + at), halves = (cards.lo >> rank & 0x10001) + (cards.hi >> rank & 0x10001);
            store(memory.free + at, (halves + (halves >> 16)) & 7);
        }
        for (u32 at = team.rank; by_hand && at < (4 * VARIANTS + 1) * ROW_WIDTH; at += Team::SPAN) {
            store(memory.terms + at, splat(0));
        }
        set_ranks(no_draw(), no_draw());
        return play<true>(draws.flush_suit(), no_draw(), no_draw());
    }

    FN void deal_ranks(Draw first, Draw second) {
        if (first.rank != NO_RANK) set_ranks(first, second);
        for (u32 at = team.rank; by_hand && at < ROW_WIDTH; at += Team::SPAN) {
            const Vec count = avoiding(first, second, load(rank_pairs + at), load(rank_pairs + ROW_WIDTH + at), 0);
            u32* term = memory.terms + 4 * VARIANTS * ROW_WIDTH + at;
            store(term, load(term) + count * halves(plain_key, load(memory.plain + at)));
        }
    }

    FN Won play(u32 suit, Draw first, Draw second) const { return unpacked(play<false>(suit, first, second)); }

    FN Won play_without_flushes() const {
        Vec sums = splat(0);
        for (u32 at = team.rank; at < ROW_WIDTH; at += Team::SPAN) {
            sums += load(memory.combos + at) * with_gain(halves(plain_key, load(memory.plain + at)), 0, at);
        }
        return unpacked(team.sum_span(sums));
    }

    // After all runouts, sets each opposing hand's cell to 1 << 16 plus the half pots won from it,
    // or to 0 if it is blocked.
    FN void fill_cells() const {
        KEEP_LOOP for (u32 at = team.rank; at < ROW_WIDTH; at += Team::SPAN) {
            const Vec low = load(rank_pairs + at), high = load(rank_pairs + ROW_WIDTH + at);
            const auto term = [&](u32 suit, u32 variant) { return load(memory.terms + (suit * VARIANTS + variant) * ROW_WIDTH + at); };
            const Vec common = term(0, 0) + term(1, 0) + term(2, 0) + term(3, 0) + term(4, 0) + (1 << 16);
            UNROLL for (u32 suits = 0; suits < 16; suits++) {
                const u32 a = suits / 4, b = suits % 4;
                const Vec change = a == b ? term(a, 3) - term(a, 0) : term(a, 1) - term(a, 0) + term(b, 2) - term(b, 0);
                const Vec there = splat(in_suit(draws.unseen, a)) >> low & splat(in_suit(draws.unseen, b)) >> high & 1;
                store(memory.cells + suits * ROW_WIDTH + at, (common + change) & -there);
            }
        }
        team.sync();
    }

  private:
    static FN Won unpacked(u32 sums) { return {sums & 0xffff, sums >> 16}; }

    // Finds what follows from the board's ranks alone.
    FN void set_ranks(Draw first, Draw second) {
        const u16* keys = draws.keys(first, second);
        plain_key = keys[draws.hole_place];
        // Two keys are read as a word, so the even pairs of ranks take the first places.
        const u32* words = (const u32*)keys;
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

    // Plays a class of runouts on which only `suit` can make a flush. Returns a sum of `with_gain`.
    template <bool NOW>
    FN u32 play(u32 suit, Draw first, Draw second) const {
        const u32 dealt = first.suited << first.rank | second.suited << second.rank;
        const u32 suited = in_suit(draws.board, suit) | dealt, free = in_suit(draws.unseen, suit) & ~dealt, length = count_bits(suited);
        const u32 flush = tables.flush[suited | in_suit(draws.hole, suit)], mine = flush > plain_key ? flush : plain_key;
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

        const HandFeaturesShared memory(team.shared, figures.clusters > 0);
        const RunoutDraws draws(tables, cards);
        const u32 unseen = count_bits(draws.unseen), needs = draws.needs();
        RunoutTally tally(team, memory.histogram, (u32)figures.bins, 2 * tables.choose[2][unseen - needs]);
        OneRival rival{tables, draws, team, rank_pairs, memory, figures.ppot || figures.npot, figures.clusters > 0};
        const u32 now = rival.start();
        if (!needs && !figures.clusters) tally.add(1, {now, 0});
        else if (figures.need_runouts() || figures.clusters) draws.play_all(rival, tally);
        tally.set(figures, row, now / (2.0 * tables.choose[2][unseen]), tables.choose[needs][unseen]);
        if (!figures.clusters) return;
        rival.fill_cells();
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
