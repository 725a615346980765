// A hand's features against some random hands, by sampling.
//
// A lane deals one runout, and then `deals` sets of opponents on it. Against a cluster it draws one
// opponent from the cluster, and then the runout and the other opponents.
#pragma once
#include "poker/random.h"
#include "poker/rating.h"
#include "poker/situation.h"
#include "specs/sampled_features.h"

struct Clusters {
    FIELDS_OF_Clusters

    // A combo of a cluster, chosen by 64 random bits.
    FN Cards draw(const u64* span, Vec high, Vec low) const {
        const u32 count = (u32)span[COMBO_COUNT];
        Vec index = splat(0);
        if (span[WEIGHTED]) {
            KEEP_LOOP for (u32 step = 1u << highest_bit(count); step; step >>= 1) {
                const Vec next = smaller(index + step, splat(count - 1));
                const Cards before = Cards::at(weight_before + span[FIRST_COMBO], next);
                index = pick((before.hi < high) | ((before.hi == high) & (before.lo <= low)), next, index);
            }
        } else {
            const Vec fraction = high * count;
            index = multiply_high(high, count) + one_if(fraction + multiply_high(low, count) < fraction);
        }
        return Cards::at(combos + span[FIRST_COMBO], index);
    }

    FN bool all_blocked(const u64* span, u64 taken, const Team& team) const {
        KEEP_LOOP for (u64 at = 0; at < span[COMBO_COUNT]; at += Team::SIZE) {
            const u64 i = at + team.rank;
            if (team.sum(i < span[COMBO_COUNT] && !(combos[span[FIRST_COMBO] + i] & taken))) return false;
        }
        return true;
    }
};

// One hand's showdown against opponents who show their hands in turn.
template <int K>
struct Contest {
    Vec mine, best_high = splat(0), best_low = splat(0), high_ties = splat(1), low_ties = splat(1);

    FN void meet(const LookupTables& tables, Vec rival) {
        best_high = larger(best_high, rival & 0xffff);
        high_ties += one_if(((rival ^ mine) & 0xffff) == 0);
        if (K == 2 || !tables.hilo) return;
        best_low = larger(best_low, rival >> 16);
        low_ties += one_if(rival >> 16 == mine >> 16);
    }

    // In units of POT.
    FN Vec share(const LookupTables& tables) const {
        const Vec high = when((mine & 0xffff) >= best_high, split(tables, high_ties));
        if (K == 2 || !tables.hilo) return high;
        const Vec low = when(mine >> 16 >= best_low, split(tables, low_ties));
        return pick((mine >> 16 | best_low) != 0, (high + low) >> 1, high);
    }

  private:
    static FN Vec split(const LookupTables& tables, Vec ways) {
        return K == 2 ? lookup32(tables.split, ways) : lookup16(tables.split, ways);
    }
};

struct SampledFeatures {
    FIELDS_OF_SampledFeatures

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const u64 row = pieces ? unit / pieces : unit;
        const Situation<K> cards(*header.tables, situations, row);
        if (cards.faulty || cards.blocked()) {
            if (!pieces) figures.clear_row(row, team), errors.clear_row(row, team);
            return;
        }
        const u32 words = tally_words(figures.clusters, figures.bins);
        if (tallies) return finish(cards, row, tallies + row * words, team);

        u64* sums = (u64*)team.shared;
        team.sync();  // the last row's readers are done
        for (u32 i = team.rank; i < words; i += Team::SIZE) sums[i] = 0;
        team.sync();
        const u64 number = row_numbers ? row_numbers[row] : first_row + row, stride = pieces ? pieces : 1;
        KEEP_LOOP for (u64 step = unit % stride + (deals ? 0 : groups); step < (1 + figures.clusters) * groups; step += stride) {
            const u64 key = stream_key(seed, number, step);
            if (step < groups) play_random(cards, key, sums, team);
            else play_cluster(cards, key, step / groups - 1, sums, team);
        }
        team.sync();
        if (!pieces) return finish(cards, row, sums, team);
        for (u32 i = team.rank; i < words; i += Team::SIZE) Team::add(header.out[row * words + i], sums[i]);
    }

  private:
    FN u32 bin_of(u64 part, u64 whole) const { return (u32)(figures.bins * part / whole - (part == whole)); }

    template <int K>
    FN void play_random(const Situation<K>& row, u64 key, u64* sums, const Team& team) const {
        const LookupTables& tables = *header.tables;
        const u32 needs = 5 - count_bits(row.board), size = count_bits(row.unseen());
        const bool needs_now = figures.strength || figures.ppot || figures.npot || pieces;  // pieces get no arrays
        u32* histogram = (u32*)(sums + tally_words(figures.clusters, 0));
        u64 moments[MOMENTS] = {};
        KEEP_LOOP for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
            Random random(key, at + lane_numbers());
            Cards common = Cards::same(row.board);
            const Board now(tables, common);
            Vec unused[5];
            deal(tables, Deck(Cards::same(~row.unseen())), size, needs, random, common, unused);
            const Board end(tables, common);
            const Cards taken = Cards::same(~row.unseen()) | common;
            const Deck whole_deck(taken);
            const Hand<K> hero(tables, Cards::same(row.hole));
            const Vec hero_now = hero.rate(tables, now), hero_end = hero.rate(tables, end);

            Vec won = splat(0), ahead = won, gained = won;
            Real squares = splat_real(0);
            KEEP_LOOP for (u32 i = 0; i < (u32)deals; i++) {
                Contest<K> before{hero_now}, after{hero_end};
                Deck deck = whole_deck;
                Cards gone = taken;
                KEEP_LOOP for (u32 seat = 0;;) {
                    Cards hole = Cards::same(0);
                    Vec ranks[K];
                    deal(tables, deck, size - needs - seat * K, K, random, hole, ranks);
                    const Hand<K> rival(tables, hole, ranks);
                    after.meet(tables, rival.rate(tables, end));
                    if (needs_now && needs) before.meet(tables, rival.rate(tables, now));
                    if (++seat == (u32)opponents) break;
                    deck = Deck(gone = gone | hole);
                }
                const Vec last = after.share(tables), first = needs_now && needs ? before.share(tables) : last;
                won += last, ahead += first, gained += larger(first, last) - first;
                squares += to_real(last) * to_real(last);
            }

            u32 lanes[4][WIDTH];
            store(lanes[0], won), store(lanes[1], ahead), store(lanes[2], gained), store(lanes[3], as_bits(squares));
            for (u32 lane = 0; lane < WIDTH; lane++) {
                add_runout(lanes[0][lane], lanes[1][lane], lanes[2][lane], lanes[3][lane], moments);
                // The lower word of a 64-bit count, as shared memory has no 64-bit additions.
                if (figures.bins) Team::add(histogram[2 * bin_of(lanes[0][lane], deals * POT)], 1u);
            }
        }
        add_moments(moments, sums, team);
    }

    FN void add_runout(u32 won, u32 ahead, u32 gained, u32 square_bits, u64 (&moments)[MOMENTS]) const {
        const double scale = (double)WHOLE / POT / (u32)deals, square_scale = scale / POT / ((u32)deals - 1);
        // Products of different deals' shares only: the square of their mean would be biased.
        const double products = (double)won * won - as_real(square_bits);
        const auto rounded = [](double x) { return (u64)(u32)(x > 0 ? x + 0.5 : 0); };
        const u64 means[MEANS] = {rounded(ahead * scale), rounded(won * scale), rounded(products * square_scale),
                                  rounded(gained * scale), rounded((gained + ahead - won) * scale)};
        UNROLL for (u32 i = 0; i < MEANS; i++) moments[i] += means[i], moments[MEANS + i] += means[i] * means[i];
        moments[GAINED_BY_NOW] += means[GAINED] * means[NOW];
        moments[LOST_BY_NOW] += means[LOST] * means[NOW];
    }

    template <u32 COUNT>
    static FN void add_moments(const u64 (&moments)[COUNT], u64* sums, const Team& team) {
        UNROLL for (u32 i = 0; i < COUNT; i++) {
            const u64 sum = team.sum(moments[i]);
            if (team.rank == 0) sums[i] += sum;
        }
    }

    template <int K>
    FN void play_cluster(const Situation<K>& row, u64 key, u64 cluster, u64* sums, const Team& team) const {
        const LookupTables& tables = *header.tables;
        const u64* span = clusters.spans + cluster * SPAN_WORDS;
        const Cards known = Cards::same(~row.unseen());
        const u32 needs = 5 - count_bits(row.board), size = count_bits(row.unseen()), extra = (u32)span[RANDOM_CARDS];
        const Hand<K> hero(tables, Cards::same(row.hole));
        u64 moments[CLUSTER_TALLIES] = {};
        KEEP_LOOP for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
            Random random(key, at + lane_numbers());
            KEEP_LOOP for (u32 i = 0; i < CLUSTER_DEALS; i++) {
                // Attempts are numbered, so a lane's draws do not depend on how many its neighbours need.
                Cards hole = Cards::same(0);
                Vec missing = splat(1), ranks[K], unused[5];
                KEEP_LOOP for (u32 attempt = 0; attempt < CLUSTER_ATTEMPTS && any(missing != 0); attempt++) {
                    Vec high = at + lane_numbers(), low = splat(i * CLUSTER_ATTEMPTS + attempt);
                    threefry(key, high, low);
                    const Cards drawn = clusters.draw(span, high, low);
                    const Mask fits = (missing != 0) & (drawn.shared_with(known) == 0);
                    hole = pick(fits, drawn, hole), missing = pick(fits, splat(0), missing);
                }
                // A lane that found no hand plays the lowest unseen cards, and is not counted.
                u64 rest = row.unseen();
                for (u32 card = extra; card < K; card++) rest &= rest - 1;
                hole = pick(missing != 0, Cards::same(row.unseen() ^ rest), hole);
                if (extra) deal(tables, Deck(known | hole), size - (K - extra), extra, random, hole, ranks);

                Cards common = Cards::same(row.board);
                deal(tables, Deck(known | hole), size - K, needs, random, common, unused);
                const Board end(tables, common);
                Contest<K> contest{hero.rate(tables, end)};
                Cards gone = known | common;
                KEEP_LOOP for (u32 seat = 1;; seat++) {
                    contest.meet(tables, Hand<K>(tables, hole).rate(tables, end));
                    if (seat == (u32)opponents) break;
                    gone = gone | hole, hole = Cards::same(0);
                    deal(tables, Deck(gone), size - needs - seat * K, K, random, hole, ranks);
                }
                u32 lanes[2][WIDTH];
                store(lanes[0], 1 - missing), store(lanes[1], when(missing == 0, contest.share(tables)));
                for (u32 lane = 0; lane < WIDTH; lane++) {
                    const u64 share = lanes[1][lane];
                    moments[DEALT] += lanes[0][lane], moments[SHARES] += share, moments[SQUARES] += share * share;
                }
            }
        }
        add_moments(moments, sums + tally_words(cluster, 0), team);
    }

    // Sets the ratio of two sums over `count` samples, and its standard error, which is at least
    // `floor` / the lower sum. The next three arguments are the sums of the samples' products.
    FN void set_ratio(double* values, double* stderrs, u64 index, double count, double top, double bottom,
                      double top_top, double top_bottom, double bottom_bottom, double floor) const {
        const double ratio = bottom > 0 ? top / bottom : 0;
        const double spread = (top_top - 2 * ratio * top_bottom + ratio * ratio * bottom_bottom) * count / (count - 1);
        const double error = spread > floor * floor ? square_root(spread) : floor;
        figures.set(values, index, ratio < 1 ? ratio : 1);
        figures.set(stderrs, index, bottom > error ? error / bottom : 1);
    }

    template <int K>
    FN void finish(const Situation<K>& cards, u64 row, const u64* sums, const Team& team) const {
        const double count = (double)(groups * LANES), whole = WHOLE, all = count * whole;
        if (deals && team.rank == 0) {
            const double floor = whole / (u32)deals, now = (double)sums[NOW], now_now = (double)sums[MEANS + NOW];
            const auto set_mean = [&](double* values, double* stderrs, u32 i) {
                set_ratio(values, stderrs, row, count, (double)sums[i], all, (double)sums[MEANS + i], sums[i] * whole, all * whole, floor);
            };
            set_mean(figures.strength, errors.strength, NOW);
            set_mean(figures.ehs, errors.ehs, END);
            set_mean(figures.ehs2, errors.ehs2, END_SQUARED);
            set_ratio(figures.ppot, errors.ppot, row, count, (double)sums[GAINED], all - now, (double)sums[MEANS + GAINED],
                      sums[GAINED] * whole - sums[GAINED_BY_NOW], (all - 2 * now) * whole + now_now, floor);
            set_ratio(figures.npot, errors.npot, row, count, (double)sums[LOST], now, (double)sums[MEANS + LOST],
                      (double)sums[LOST_BY_NOW], now_now, floor);
        }

        // On a complete board every runout is the same, so all their deals estimate one equity.
        const bool complete = count_bits(cards.board) == 5;
        const u32 only = bin_of(sums[END], groups * LANES * WHOLE);
        for (u32 bin = team.rank; bin < figures.bins; bin += Team::SIZE) {
            const double share = complete ? bin == only : sums[tally_words(figures.clusters, bin)] / count;
            figures.set(figures.histogram, row * figures.bins + bin, share);
            figures.set(errors.histogram, row * figures.bins + bin, square_root(share * (1 - share) / (count - 1)));
        }

        KEEP_LOOP for (u32 cluster = 0; cluster < figures.clusters; cluster++) {
            const u64 *mine = sums + tally_words(cluster, 0), index = row * figures.clusters + cluster;
            const bool blocked = !mine[DEALT] && clusters.all_blocked(clusters.spans + cluster * SPAN_WORDS, ~cards.unseen(), team);
            if (team.rank) continue;
            if (4 * mine[DEALT] < groups * LANES * CLUSTER_DEALS) {
                figures.set(figures.ochs, index, 0), figures.set(errors.ochs, index, blocked ? 0 : -1);
                if (!blocked) Team::add(header.out[0], (u64)1);
                continue;
            }
            const double dealt = (double)mine[DEALT], pot = POT, shares = (double)mine[SHARES];
            set_ratio(figures.ochs, errors.ochs, index, dealt, shares, dealt * pot, (double)mine[SQUARES], shares * pot, dealt * pot * pot, pot);
        }
    }
};

#define KERNELS(X) X(SampledFeatures, 2) X(SampledFeatures, 4) X(SampledFeatures, 5) X(SampledFeatures, 6)
