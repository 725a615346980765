// The equities on many flops, from one pool of sampled deals of the seats' ranges.
//
// The deals that leave a flop's cards free are a sample of that flop's own table, and their share
// of the pool is proportional to its probability. FreeCards keeps a bit per deal and card, so that
// PlayFlops finds those deals 32 at a time. In both kernels a lane is one group of deals.
#pragma once
#include "platform/team.h"
#include "poker/pot.h"
#include "poker/random.h"
#include "poker/rating.h"
#include "specs/play_flops.h"

struct DealPool {
    FIELDS_OF_DealPool

    FN u32 size() const { return (u32)blocks * BLOCK_DEALS; }
    FN Cards at(u32 batch, Vec deal, u32 seat, Vec lane) const {
        return Cards::at(cards + (u64)batch * size() * seats * LANES, (deal * (u32)seats + seat) * LANES + lane);
    }
};

// A unit is one block of one batch. Its output has, for each card, the deals that do not hold it.
struct FreeCards {
    FIELDS_OF_FreeCards

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        u32* out = header.out + (unit - header.first) * CARD_BITS * LANES;
        const u32 batch = (u32)(unit / pool.blocks), first = (u32)(unit % pool.blocks) * BLOCK_DEALS;
        for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
            KEEP_LOOP for (u32 deal = 0; deal < BLOCK_DEALS; deal++) {
                Cards used = Cards::same(0);
                KEEP_LOOP for (u32 seat = 0; seat < pool.seats; seat++) {
                    used = used | pool.at(batch, splat(first + deal), seat, at + lane_numbers());
                }
                KEEP_LOOP for (u32 card = 0; card < CARD_BITS; card++) {
                    u32* bits = out + card * LANES + at;
                    store(bits, load(bits) | (~(card < 32 ? used.lo : used.hi) >> card % 32 & 1) << deal);
                }
            }
        }
    }
};

// A unit is one flop. It counts the open deals of the whole pool, and plays those in a span that
// begins at a random place, so that different flops mostly play different deals.
struct PlayFlops {
    FIELDS_OF_PlayFlops

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const u64 flop = flops[unit], key = stream_key(seed, flop, round);
        const u64 second = flop & (flop - 1), third = second & (second - 1);
        const u32 rows[3] = {lowest_bit(flop) * LANES, lowest_bit(second) * LANES, lowest_bit(third) * LANES};
        double* out = header.out + (unit - header.first) * flop_width((u32)columns);

        KEEP_LOOP for (u32 batch = 0; batch < pool.batches; batch++) {
            const u32 start = (u32)(mix(key + batch) >> 32) % pool.size();
            KEEP_LOOP for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
                const Words words{team.shared + at};
                const u32* first = in_global(free) + batch * pool.blocks * CARD_BITS * LANES + at;
                auto open_in = [&](u32 block) {
                    const u32* bits = first + block * CARD_BITS * LANES;
                    return load(bits + rows[0]) & load(bits + rows[1]) & load(bits + rows[2]);
                };
                Vec halves = splat(0);
                KEEP_LOOP for (u32 block = 0; block < pool.blocks; block++) halves += count_bits_by_half(open_in(block));
                words[OPEN_WORD] = (halves & 0xffff) + (halves >> 16);
                KEEP_LOOP for (u32 word = DEALT_WORD; word < FIRST_TALLY + columns; word++) words[word] = splat(0);
                if (!spans[unit]) continue;

                Random random(key, batch * LANES + at + lane_numbers());
                KEEP_LOOP for (u32 done = 0; done < spans[unit]; done += BLOCK_DEALS) {
                    const u32 place = (start + done) % pool.size(), block = place / BLOCK_DEALS, shift = place % BLOCK_DEALS;
                    Vec open = open_in(block) >> shift;
                    if (shift) open |= open_in((block + 1) % (u32)pool.blocks) << (BLOCK_DEALS - shift);
                    if (spans[unit] - done < BLOCK_DEALS) open &= (1u << (spans[unit] - done)) - 1;
                    play_each<K>(flop, batch, place, open, at + lane_numbers(), random, words);
                }
            }
            team.sync();
            const Words words{team.shared};
            KEEP_LOOP for (u32 column = team.rank; column <= columns; column += Team::SIZE) {
                if (column == columns) add_deals(words, weights + batch * LANES, out);
                else add_pots(words, column, weights + batch * LANES, out + flop_width(column));
            }
            team.sync();
        }
    }

  private:
    // Plays the deals whose bits are set in `open`, where bit 0 is deal number `place`.
    template <int K>
    FN void play_each(u64 flop, u32 batch, u32 place, Vec open, Vec lane, Random& random, Words words) const {
        const LookupTables& tables = *header.tables;
        const Words ratings = words.from(FIRST_TALLY + (u32)columns);
        const u32 seats = (u32)pool.seats;
        const u64 second = flop & (flop - 1), third = second & (second - 1);
        KEEP_LOOP for (; any(open != 0); open &= open - 1) {
            const Mask live = open != 0;
            const Vec lowest = open & -open;
            Vec number = place + pick(lowest > 1, bit_position(lowest >> 1 | 1) + 1, splat(0));
            number = pick(number >= pool.size(), number - pool.size(), number);

            Cards used = Cards::same(gone | flop);
            KEEP_LOOP for (u32 seat = 0; seat < seats; seat++) used = used | pool.at(batch, number, seat, lane);
            // A lane that has no deal keeps its random numbers, or they would depend on the width.
            Random drawn = random;
            Cards common = Cards::same(flop);
            Vec ends[2];
            deal(tables, Deck(used), (u32)undealt, 2, drawn, common, ends);
            Vec ranks[5] = {splat(lowest_bit(flop) % 16), splat(lowest_bit(second) % 16), splat(lowest_bit(third) % 16),
                            ends[0], ends[1]};
            const Board board(tables, common, ranks);
            used = used | common;

            Pot<K> pot(tables);
            KEEP_LOOP for (u32 seat = 0, left = (u32)undealt - 2; seat < seats; seat++) {
                if (seat_columns[seat] == NO_COLUMN) continue;
                Cards hole = pool.at(batch, number, seat, lane);
                if (needs[seat]) {
                    Vec unused[K];
                    deal(tables, Deck(used), left, needs[seat], drawn, hole, unused);
                    used = used | hole, left -= needs[seat];
                }
                pot.show(ratings[seat] = Hand<K>(tables, hole).rate(tables, board));
            }
            // A tie of 17, 19 or 23 seats is rounded down by less than 1 / POT.
            pot.close(tables, seats);
            KEEP_LOOP for (u32 seat = 0; seat < seats; seat++) {
                if (seat_columns[seat] == NO_COLUMN) continue;
                words[FIRST_TALLY + seat_columns[seat]] += when(live, pot.share(ratings[seat]));
            }
            words[DEALT_WORD] += one_if(live);
            random.s0 = pick(live, drawn.s0, random.s0), random.s1 = pick(live, drawn.s1, random.s1);
            random.s2 = pick(live, drawn.s2, random.s2), random.s3 = pick(live, drawn.s3, random.s3);
        }
    }

    FN void add_deals(Words words, const double* weights, double* out) const {
        double sums[FIRST_COLUMN];
        UNROLL for (u32 i = 0; i < FIRST_COLUMN; i++) sums[i] = out[i];
        KEEP_LOOP for (u32 group = 0; group < LANES; group++) {
            const double weight = weights[group], played = words.of_lane(DEALT_WORD, group);
            const double all = weight * pool.size(), open = weight * words.of_lane(OPEN_WORD, group), dealt = weight * played;
            sums[ALL] += all, sums[ALL_ALL] += all * all;
            sums[OPEN] += open, sums[OPEN_OPEN] += open * open, sums[OPEN_ALL] += open * all;
            sums[DEALT] += dealt, sums[DEALT_DEALT] += dealt * dealt, sums[PLAYED] += weight > 0 ? played : 0;
        }
        UNROLL for (u32 i = 0; i < FIRST_COLUMN; i++) out[i] = sums[i];
    }

    static FN void add_pots(Words words, u32 column, const double* weights, double* out) {
        double sum = out[POTS], squares = out[POTS_POTS], products = out[POTS_DEALT];
        KEEP_LOOP for (u32 group = 0; group < LANES; group++) {
            const double pots = weights[group] * (1.0 / POT) * words.of_lane(FIRST_TALLY + column, group);
            sum += pots, squares += pots * pots, products += pots * (weights[group] * words.of_lane(DEALT_WORD, group));
        }
        out[POTS] = sum, out[POTS_POTS] = squares, out[POTS_DEALT] = products;
    }
};

#define KERNELS(X)                                                      \
    X(FreeCards, 2) X(FreeCards, 4) X(FreeCards, 5) X(FreeCards, 6) \
    X(PlayFlops, 2) X(PlayFlops, 4) X(PlayFlops, 5) X(PlayFlops, 6)
