// The equities of many hands of seat 0, from one set of deals of the other seats and the board.
//
// A hand is as good as its best pair of hole cards. So PairOutcomes works out, once per deal, which
// of the 1,326 pairs beat the best opponent and which at least tie, and keeps each answer as one
// bit. HandShares then plays a hand on 32 deals per lane with a few ANDs and ORs of those words.
//
// In both kernels a lane is one group of deals. 32 groups are a batch, and a sheet holds the bits
// of 32 deals of each group of a batch, as [sheet_rows][LANES] words.
#pragma once
#include "platform/team.h"
#include "poker/rating.h"
#include "specs/hand_shares.h"

FN u32 pair_number(u32 lower, u32 higher) { return higher * (higher - 1) / 2 + lower; }

// A unit makes one sheet: number `unit % sheets` of batch `unit / sheets`.
struct PairOutcomes {
    FIELDS_OF_PairOutcomes

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const LookupTables& tables = *header.tables;
        const bool hilo = K > 2 && tables.hilo;
        u32* sheet = header.out + (unit - header.first) * sheet_rows(hilo) * LANES;
        const u32 stride = (u32)(sheets * SHEET_DEALS * (seats + 1));
        const u64* first = deals + unit / sheets * LANES * stride + unit % sheets * SHEET_DEALS * (seats + 1);
        for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
            const Lanes<K> lanes{tables, Words{team.shared + at}, sheet + at};
            KEEP_LOOP for (u32 deal = 0; deal < SHEET_DEALS; deal++) {
                lanes.read(first + deal * (seats + 1), (at + lane_numbers()) * stride, (u32)seats, (u32)players, deal);
            }
            lanes.write_highs();
            if (hilo) lanes.write_lows();
        }
    }

  private:
    // The deals in which some holding beats the best opponent, and those in which it at least ties.
    struct Outcomes {
        Vec beats = splat(0), holds = splat(0);

        FN void note(Vec mine, Vec best, u32 deal) {
            beats |= when(mine > best, splat(1u << deal));
            holds |= when(mine >= best, splat(1u << deal));
        }
        FN void add(Outcomes other, Vec where) { beats |= other.beats & where, holds |= other.holds & where; }
    };

    template <int K>
    struct Lanes {
        const LookupTables& tables;
        Words words;
        u32* sheet;

        FN Vec get(u32 row) const { return load(sheet + row * LANES); }
        FN void set(u32 row, Vec bits) const { store(sheet + row * LANES, bits); }
        FN void mark(u32 row, Mask where, u32 deal) const { set(row, get(row) | when(where, splat(1u << deal))); }

        FN void read(const u64* slots, Vec index, u32 seats, u32 players, u32 deal) const {
            Cards used = Cards::at(slots + seats, index);
            const Board board(tables, used);
            Vec high = splat(0), low = high, highs = high, lows = high;
            KEEP_LOOP for (u32 seat = 1; seat < seats; seat++) {
                const Cards cards = Cards::at(slots + seat, index);
                used = used | cards;
                if (seat >= players) continue;
                const Vec rating = Hand<K>(tables, cards).rate(tables, board);
                count_best(rating & 0xffff, high, highs);
                count_best(rating >> 16, low, lows);
            }
            words[ROW + deal] = board.row;
            words[SUITS + deal] = board.suited | board.low_row << 16;
            words[BEST + deal] = high | low << 16;
            UNROLL for (u32 suit = 0; suit < 4; suit++) {
                const Vec bit = when((board.suited != 0) & (board.suit_shift == 16 * suit), splat(1u << deal));
                words[FLUSH_SUIT + suit] = deal ? words[FLUSH_SUIT + suit] | bit : bit;
                const Vec ranks = (suit < 2 ? used.lo : used.hi) >> suit % 2 * 16;
                KEEP_LOOP for (u32 rank = 0; rank < 13; rank++) {
                    mark(FREE + 4 * rank + suit, (ranks >> rank & 1) == 0, deal);
                }
            }
            KEEP_LOOP for (u32 count = 1; count < players; count++) {
                mark(SHARING + 2 * (count - 1), highs == count, deal);
                mark(SHARING + 2 * (count - 1) + 1, (lows == count) & (low != 0), deal);
            }
            mark(HAS_LOW, low != 0, deal);
        }

        FN void write_highs() const {
            const Outcomes none = K == 2 ? with_suited(0) : Outcomes{};
            KEEP_LOOP for (u32 high = 0; high < 13; high++) {
                const Outcomes high_alone = K == 2 ? with_suited(1u << high) : Outcomes{};
                KEEP_LOOP for (u32 low = 0; low <= high; low++) {
                    const Outcomes low_alone = K == 2 ? with_suited(1u << low) : Outcomes{};
                    const Outcomes both = low < high ? with_suited(1u << low | 1u << high) : Outcomes{};
                    Outcomes plain = none;
                    KEEP_LOOP for (u32 deal = 0; deal < SHEET_DEALS; deal++) {
                        const Vec key = gather(tables.rows, words[ROW + deal] + (high * (high + 1) / 2 + low));
                        plain.note(key, words[BEST + deal] & 0xffff, deal);
                    }
                    KEEP_LOOP for (u32 suits = 0; suits < 16; suits++) {
                        const u32 lower = 4 * low + suits % 4, higher = 4 * high + suits / 4;
                        if (lower >= higher) continue;
                        Outcomes all = plain;
                        all.add(low_alone, words[FLUSH_SUIT + lower % 4]);
                        all.add(high_alone, words[FLUSH_SUIT + higher % 4]);
                        if (lower % 4 == higher % 4) all.add(both, words[FLUSH_SUIT + lower % 4]);
                        const Vec free = get(FREE + lower) & get(FREE + higher);
                        set(HIGH + 2 * pair_number(lower, higher), all.beats & free);
                        set(HIGH + 2 * pair_number(lower, higher) + 1, all.holds & free);
                    }
                }
            }
        }

        // Low ranks count from the ace, as in Cards::low_ranks.
        FN void write_lows() const {
            KEEP_LOOP for (u32 higher = 1; higher < 8; higher++) {
                KEEP_LOOP for (u32 lower = 0; lower < higher; lower++) {
                    Outcomes low;
                    KEEP_LOOP for (u32 deal = 0; deal < SHEET_DEALS; deal++) {
                        const Vec key = gather(tables.low, words[SUITS + deal] >> 16 | 1u << lower | 1u << higher);
                        low.note(key, words[BEST + deal] >> 16, deal);
                    }
                    set(LOW + 2 * pair_number(lower, higher), low.beats);
                    set(LOW + 2 * pair_number(lower, higher) + 1, low.beats | (low.holds & get(HAS_LOW)));
                }
            }
        }

        // The outcomes of the flush, if any, that these ranks of the board's flush suit make.
        FN Outcomes with_suited(u32 ranks) const {
            Hand<K> hand;
            hand.cards = Cards::same(ranks);
            Board board;
            board.suit_shift = splat(0);
            Outcomes outcomes;
            KEEP_LOOP for (u32 deal = 0; deal < SHEET_DEALS; deal++) {
                board.suited = words[SUITS + deal] & SUIT_RANKS;
                board.suit_ranks = when(board.suited != 0, splat(SUIT_RANKS));
                const Vec key = hand.template flush<false>(tables, board);
                outcomes.note(key, larger(words[BEST + deal] & 0xffff, splat(1)), deal);
            }
            return outcomes;
        }

        static FN void count_best(Vec value, Vec& best, Vec& holders) {
            holders = pick(value > best, splat(1), holders + one_if(value == best));
            best = larger(best, value);
        }
    };
};

// A unit plays 32 hands on every deal. Its output is [32][SUMS]: sums over the groups, in their
// order, where `won` is a group's weight times the pots that the hand won in it, and `met` is that
// weight times the number of its deals that share no card with the hand.
struct HandShares {
    FIELDS_OF_HandShares

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const bool hilo = K > 2 && header.tables->hilo;
        const u32 here = count - unit * LANES < LANES ? (u32)(count - unit * LANES) : LANES;
        double* out = header.out + (unit - header.first) * LANES * SUMS;
        const Words tallies{team.shared};
        KEEP_LOOP for (u32 batch = 0; batch < batches; batch++) {
            const u32* first = in_global(outcomes) + batch * sheets * sheet_rows(hilo) * LANES;
            KEEP_LOOP for (u32 hand = 0; hand < here; hand++) {
                for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
                    const Words mine = Words{team.shared + at}.from(TALLY_WORDS * hand);
                    if (hilo) play<K, true>(hands[unit * LANES + hand], first + at, mine);
                    else play<K, false>(hands[unit * LANES + hand], first + at, mine);
                }
            }
            team.sync();
            KEEP_LOOP for (u32 hand = team.rank; hand < here; hand += Team::SIZE) {
                add_groups(tallies.from(TALLY_WORDS * hand), weights + batch * LANES, out + hand * SUMS);
            }
            team.sync();
        }
    }

  private:
    static FN Vec ones(Vec bits) {
        const Vec halves = count_bits_by_half(bits);
        return (halves & 0xffff) + (halves >> 16);
    }

    static FN void add_groups(Words tallies, const double* weights, double* out) {
        double sums[SUMS];
        UNROLL for (u32 i = 0; i < SUMS; i++) sums[i] = out[i];
        KEEP_LOOP for (u32 group = 0; group < LANES; group++) {
            const double weight = weights[group], deals = tallies.of_lane(DEALS_WORD, group);
            const double won = weight * (1.0 / POT) * tallies.of_lane(SHARES_WORD, group), met = weight * deals;
            sums[WON] += won, sums[MET] += met, sums[SERVED] += weight > 0 ? deals : 0;
            sums[WON_WON] += won * won, sums[WON_MET] += won * met, sums[MET_MET] += met * met;
        }
        UNROLL for (u32 i = 0; i < SUMS; i++) out[i] = sums[i];
    }

    // The shares of the deals in which a hand ties. `sharing` is the row for one such opponent.
    FN Vec tied(Vec ties, const u32* sharing) const {
        Vec shares = splat(0);
        KEEP_LOOP for (u32 winners = 2; any(ties != 0); winners++, sharing += 2 * LANES) {
            const Vec these = ties & load(sharing);
            shares += ones(these) * header.tables->split[winners];
            ties ^= these;
        }
        return shares;
    }

    template <int K, bool HILO>
    FN void play(u64 hand, const u32* sheet, Words tallies) const {
        constexpr int PAIRS = Hand<K>::PAIRS;
        u32 cards[K], pairs[PAIRS], low_ranks = 0;
        UNROLL for (int i = 0; i < K; i++, hand &= hand - 1) {
            cards[i] = lowest_bit(hand);
            low_ranks |= 1 << (cards[i] / 4 + 1) % 13 & 0xff;
            UNROLL for (int j = 0; j < i; j++) {
                pairs[pair_number(j, i)] = (HIGH + 2 * pair_number(cards[j], cards[i])) * LANES;
            }
        }
        Vec shares = splat(0), deals = splat(0);
        KEEP_LOOP for (u32 left = (u32)sheets; left; left--, sheet += sheet_rows(HILO) * LANES) {
            Vec served = splat(~0u);
            UNROLL for (int i = 0; i < K; i++) served &= load(sheet + (FREE + cards[i]) * LANES);
            if (!any(served != 0)) continue;
            deals += ones(served);

            Best high;
            UNROLL for (int i = 0; i < PAIRS; i++) high.note(sheet + pairs[i]);
            const Vec wins = high.wins(served), ties = high.ties(served);
            const u32* sharing = sheet + SHARING * LANES;
            if constexpr (HILO) {
                Best low;
                KEEP_LOOP for (u32 lower = low_ranks; lower; lower &= lower - 1) {
                    KEEP_LOOP for (u32 higher = lower & (lower - 1); higher; higher &= higher - 1) {
                        low.note(sheet + (LOW + 2 * pair_number(lowest_bit(lower), lowest_bit(higher))) * LANES);
                    }
                }
                const Vec low_wins = low.wins(served), low_ties = low.ties(served);
                const Vec whole = ~(low_wins | load(sheet + HAS_LOW * LANES));
                const Vec halves = ones(wins) + ones((wins & whole) | low_wins);
                const Vec half_ties = tied(ties, sharing) + tied(ties & whole, sharing) + tied(low_ties, sharing + LANES);
                shares += halves * (POT / 2) + (half_ties >> 1);
            } else {
                shares += ones(wins) * POT + tied(ties, sharing);
            }
        }
        tallies[SHARES_WORD] = shares;
        tallies[DEALS_WORD] = deals;
    }

    // The outcomes of a hand's best pair of cards, in the deals that the hand does not block.
    struct Best {
        Vec beats = splat(0), holds = splat(0);

        FN void note(const u32* pair) { beats |= load(pair), holds |= load(pair + LANES); }
        FN Vec wins(Vec served) const { return beats & served; }
        FN Vec ties(Vec served) const { return holds & ~beats & served; }
    };
};

#define KERNELS(X)                                                                  \
    X(PairOutcomes, 2) X(PairOutcomes, 4) X(PairOutcomes, 5) X(PairOutcomes, 6) \
    X(HandShares, 2) X(HandShares, 4) X(HandShares, 5) X(HandShares, 6)
