// A hand's features against some random hands, by sampling.
//
// A lane deals one runout, and then `deals` sets of opponents on it. Against a cluster it draws one
// opponent from the cluster, and then the runout and the other opponents.
//
// A two-card hand against two opponents on a flop or later is cheaper to do exactly, and is.
#pragma once
#include "poker/contest.h"
#include "poker/random.h"
#include "poker/rating.h"
#include "poker/two_rivals.h"
#include "specs/sampled_features.h"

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
        u64* sums = memory(team).tallies;
        for (u32 i = team.rank; i < words; i += Team::SIZE) sums[i] = tallies ? tallies[row * words + i] : 0;
        team.sync();
        const u64 number = row_numbers ? row_numbers[row] : first_row + row;
        const u32 stride = pieces ? (u32)pieces : 1, piece = (u32)(unit - row * stride);
        const u32 each = (u32)groups, steps = tallies ? 0 : (1 + (u32)figures.clusters) * each;
        u32 step = piece + (deals && !exact(cards) && !tallies ? 0 : each);
        KEEP_LOOP for (; step < each; step += stride) play_random(cards, stream_key(seed, number, step), sums, team);
        KEEP_LOOP for (; step < steps; step += stride) play_cluster(cards, stream_key(seed, number, step), step / each - 1, sums, team);
        team.sync();
        if (!pieces) return finish(cards, row, sums, team);
        for (u32 i = team.rank; i < words; i += Team::SIZE) Team::add(header.out[row * words + i], sums[i]);
    }

  private:
    FN SampledFeaturesShared memory(const Team& team) const { return {team.shared, tally_words(figures.clusters, figures.bins)}; }

    template <int K>
    FN bool exact(const Situation<K>& row) const { return K == 2 && opponents == 2 && count_bits(row.board) >= 3; }

    FN u32 bin_of(u64 part, u64 whole) const { return (u32)(figures.bins * part / whole - (part == whole)); }

    template <int K>
    FN void play_random(const Situation<K>& row, u64 key, u64* sums, const Team& team) const {
        const LookupTables& tables = *header.tables;
        const u32 needs = 5 - count_bits(row.board), size = count_bits(row.unseen());
        const bool needs_now = figures.strength || figures.ppot || figures.npot || pieces;  // pieces get no arrays
        u32* means = memory(team).means;
        KEEP_LOOP for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
            Random random(key, at + lane_numbers());
            Cards common = Cards::same(row.board);
            const Board now(tables, common);
            Vec unused[5];
            deal(tables, Deck(Cards::same(~row.unseen())), size, needs, random, common, unused);
            const Board end(tables, common);
            const Cards taken = Cards::same(~row.unseen()) | common;
            // The same cards as row.hole. Written so, the hand is not kept in a GPU's registers across steps.
            const Hand<K> hero(tables, (Cards::same(row.hole) | common) ^ common);
            const Vec hero_now = hero.rate(tables, now), hero_end = hero.rate(tables, end);

            Vec won = splat(0), ahead = won, gained = won;
            Real squares = splat_real(0);
            KEEP_LOOP for (u32 i = 0; i < (u32)deals; i++) {
                Contest<K> before{hero_now}, after{hero_end};
                Cards gone = taken;
                KEEP_LOOP for (u32 seat = 0;;) {
                    Cards hole = Cards::same(0);
                    Vec ranks[K];
                    deal(tables, Deck(gone), size - needs - seat * K, K, random, hole, ranks);
                    const Hand<K> rival(tables, hole, ranks);
                    after.meet(tables, rival.rate(tables, end));
                    if (needs_now && needs) before.meet(tables, rival.rate(tables, now));
                    if (++seat == (u32)opponents) break;
                    gone = gone | hole;
                }
                const Vec last = after.share(tables), first = needs_now && needs ? before.share(tables) : last;
                won += last, ahead += first, gained += larger(first, last) - first;
                squares += to_real(last) * to_real(last);
            }

            store(means + NOW * LANES + at, ahead), store(means + END * LANES + at, won);
            store(means + END_SQUARED * LANES + at, as_bits(squares)), store(means + GAINED * LANES + at, gained);
        }
        add_runouts(means, sums, team);
    }

    // Turns each lane's sums over its deals to means, in place, and adds them to the tallies.
    FN void add_runouts(u32* means, u64* sums, const Team& team) const {
        const double scale = (double)WHOLE / POT / (u32)deals, square_scale = scale / POT / ((u32)deals - 1);
        const auto rounded = [](double x) { return (u32)(int)(x > 0 ? x + 0.5 : 0); };
        for (u32 lane = team.rank; lane < LANES; lane += Team::SIZE) {
            u32* mine = means + lane;
            const int ahead = mine[NOW * LANES], won = mine[END * LANES], gained = mine[GAINED * LANES];
            // Products of different deals' shares only: the square of their mean would be biased.
            const double products = (double)won * won - as_real(mine[END_SQUARED * LANES]);
            mine[NOW * LANES] = rounded(ahead * scale), mine[END * LANES] = rounded(won * scale);
            mine[END_SQUARED * LANES] = rounded(products * square_scale);
            mine[GAINED * LANES] = rounded(gained * scale), mine[LOST * LANES] = rounded((ahead - won + gained) * scale);
        }
        team.sync();
        KEEP_LOOP for (u32 lane = 0; figures.bins && team.rank == 0 && lane < LANES; lane++) {
            sums[tally_words(figures.clusters, bin_of(means[END * LANES + lane], WHOLE))]++;
        }
        KEEP_LOOP for (u32 moment = team.rank; moment < MOMENTS; moment += Team::SIZE) {
            const u32 first = moment < GAINED_BY_NOW ? moment % MEANS : moment - GAINED_BY_NOW + GAINED;
            const u32 second = moment < GAINED_BY_NOW ? first : NOW;
            u64 sum = 0;
            KEEP_LOOP for (u32 lane = 0; lane < LANES; lane++) {
                sum += (u64)means[first * LANES + lane] * (moment < MEANS ? 1 : means[second * LANES + lane]);
            }
            sums[moment] += sum;
        }
        team.sync();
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
        UNROLL for (u32 i = 0; i < CLUSTER_TALLIES; i++) {
            const u64 sum = team.sum(moments[i]);
            if (team.rank == 0) sums[tally_words(cluster, 0) + i] += sum;
        }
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
    FN void finish(const Situation<K>& cards, u64 row, u64* sums, const Team& team) const {
        if (!exact(cards)) {
            set_against_random(row, sums, count_bits(cards.board) == 5, team);
        } else if constexpr (K == 2) {
            errors.clear_row(row, team);
            u32* histogram = memory(team).histogram;
            if (deals) TwoRivals::set_figures(*header.tables, cards, figures, row, histogram, team);
            team.sync();
        }
        set_against_clusters(row, sums, ~cards.unseen(), team);
    }

    FN void set_against_random(u64 row, const u64* sums, bool complete, const Team& team) const {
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
        const u32 only = bin_of(sums[END], groups * LANES * WHOLE);
        for (u32 bin = team.rank; bin < figures.bins; bin += Team::SIZE) {
            const double share = complete ? bin == only : sums[tally_words(figures.clusters, bin)] / count;
            figures.set(figures.histogram, row * figures.bins + bin, share);
            figures.set(errors.histogram, row * figures.bins + bin, square_root(share * (1 - share) / (count - 1)));
        }
    }

    FN void set_against_clusters(u64 row, const u64* sums, u64 taken, const Team& team) const {
        KEEP_LOOP for (u32 cluster = 0; cluster < figures.clusters; cluster++) {
            const u64 *mine = sums + tally_words(cluster, 0), index = row * figures.clusters + cluster;
            const bool blocked = !mine[DEALT] && clusters.all_blocked(clusters.spans + cluster * SPAN_WORDS, taken, team);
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
