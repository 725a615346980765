// The exact features of a two-card hand against two random hands, from the flop on.
//
// Give each opposing hand a type: how the hero fares against it now, and at the end. Let n[s] be
// the hands of type s, and d[s](c) those of them that hold card c. The ordered pairs of hands of
// types s and t that share no card then number
//
//     n[s] * n[t] - (the sum over c of d[s](c) * d[t](c)) + (n[s] if s == t).
//
// Lanes take the kinds of card c: its rank, and whether it is in the suit that can make a flush.
#pragma once
#include "poker/runout_draws.h"

struct TwoRivals {
    static FN void set_figures(const LookupTables& tables, const Situation<2>& cards, const Figures& figures,
                               u64 row, u32* histogram, const Team& team) {
        const RunoutDraws draws(tables, cards);
        const u32 unseen = count_bits(draws.unseen), needs = draws.needs();
        const auto whole = [&](u32 size) { return SIXTHS * tables.choose[2][size] * tables.choose[2][size - 2]; };
        const u16* keys = draws.keys(no_draw(), no_draw());
        TwoRivals rivals{draws, team, figures.ppot || figures.npot, keys, keys, NO_RANK, NO_RANK};
        const Won now = rivals.play(draws.flush_suit(), no_draw(), no_draw());
        RunoutTally tally(team, histogram, (u32)figures.bins, whole(unseen - needs));
        if (!needs) tally.add(1, now);
        else if (figures.need_runouts()) draws.play_all(rivals, tally);
        tally.set(figures, row, now.shares / (double)whole(unseen), tables.choose[needs][unseen]);
    }

    const RunoutDraws& draws;
    const Team& team;
    const bool potential;
    const u16 *now_keys, *end_keys;
    u32 first_rank, second_rank;

    FN void deal_ranks(Draw first, Draw second) {
        end_keys = draws.keys(first, second), first_rank = first.rank, second_rank = second.rank;
    }

    FN Won play(u32 suit, Draw first, Draw second) const {
        const u32 dealt = first.suited << first.rank | second.suited << second.rank;
        return play(in_suit(draws.hole, suit), in_suit(draws.board, suit), dealt, in_suit(draws.unseen, suit) & ~dealt);
    }

    FN Won play_without_flushes() const { return play(0, 0, 0, 0); }

  private:
    static constexpr u32 SIXTHS = 6;
    // The types of hand that the hero does not end behind: 2 * half pots now + half pots at the end - 1.
    static constexpr u32 TYPES = 6;

    // The hero's share, from the half pots that it would win from each rival alone.
    static FN constexpr u32 share(u32 a, u32 b) { return a && b ? SIXTHS / (5 - a - b) : 0; }
    static FN constexpr u32 end_share(u32 s, u32 t) { return share(s % 2 + 1, t % 2 + 1); }
    static FN constexpr u32 gain(u32 s, u32 t) {
        return end_share(s, t) > share(s / 2, t / 2) ? end_share(s, t) - share(s / 2, t / 2) : 0;
    }

    // Adds `times` the sums over s and t of x[s] * x[t] * the share, and the gain.
    template <class Count>
    static FN void add_products(const Count (&x)[TYPES], Count times, Count& shares, Count& gains) {
        const Count tied = x[0] + x[2] + x[4], beaten = x[1] + x[3] + x[5];
        shares += times * (share(2, 2) * beaten * beaten + 2 * share(2, 1) * beaten * tied + share(1, 1) * tied * tied);
        UNROLL for (u32 s = 0; s < TYPES; s++) {
            Count row = x[s] * 0;
            UNROLL for (u32 t = 0; t < TYPES; t++) row += gain(s, t) * x[t];
            gains += times * x[s] * row;
        }
    }

    // The cards of a kind that are left.
    template <class Kind>
    FN Kind left(Kind kind, u32 free) const {
        const Kind rank = kind & 15, suited = kind >> 4, none = kind * 0, in = (none + free) >> rank & 1;
        const Kind by_half = ((none + (u32)draws.unseen) >> rank & 0x10001) + ((none + (u32)(draws.unseen >> 32)) >> rank & 0x10001);
        const u32 first = 1u << first_rank & SUIT_RANKS, second = 1u << second_rank & SUIT_RANKS;
        const Kind all = ((by_half + (by_half >> 16)) & 7) - ((none + first) >> rank & 1) - ((none + second) >> rank & 1);
        return (in & -suited) | ((all - in) & (suited - 1));
    }

    // The arguments are the ranks in the flush suit: held, on the row's board, to come, and left.
    FN Won play(u32 held, u32 known, u32 dealt, u32 free) const {
        const LookupTables& tables = draws.tables;
        const auto hero = [&](const u16* keys, u32 suited) LAMBDA {
            const u32 plain = keys[draws.hole_place], flush = tables.flush[suited | held];
            return plain > flush ? plain : flush;
        };
        const u32 mine_now = hero(now_keys, known), mine = hero(end_keys, known | dealt);
        const u32 kinds = free ? 32 : 16, flush_now = count_bits(known) >= 3;

        Vec shares = splat(0), gains = shares, held_twice[TYPES] = {};
        KEEP_LOOP for (u32 at = team.rank; at < kinds; at += Team::SPAN) {
            const Vec kind = at + lane_numbers(), rank = smaller(kind & 15, splat(12)), bit = kind >> 4 << rank;
            const Vec steps = rank * (rank + 1) >> 1;
            Vec partners[3] = {};  // by half pots now; a byte for each number of half pots at the end
            KEEP_LOOP for (u32 other = tables.lowest_rank; other < kinds; other++) {
                const u32 cards = left(other, free), other_rank = other & 15;
                if (!cards) continue;
                const Vec place = larger(steps + other_rank, rank + other_rank * (other_rank + 1) / 2);
                const Vec bits = bit | other >> 4 << other_rank;
                Vec end = gather(end_keys, place);
                if (known | dealt) end = larger(end, gather(tables.flush, bits | known | dealt));
                const Vec count = (cards - one_if(kind == other)) << 8 * halves(mine, end);
                if (!potential) {
                    partners[2] += count;
                    continue;
                }
                Vec now = gather(now_keys, place);
                if (flush_now) now = larger(now, gather(tables.flush, bits | known));
                partners[0] += when(now > mine_now, count);
                partners[1] += when(now == mine_now, count);
                partners[2] += when(now < mine_now, count);
            }
            const Vec cards = left(kind, free);
            Vec holding[TYPES];
            UNROLL for (u32 s = 0; s < TYPES; s++) {
                holding[s] = partners[s / 2] >> 8 * (s % 2 + 1) & 255;
                held_twice[s] += cards * holding[s];
            }
            add_products(holding, cards, shares, gains);
        }

        Won won{0 - team.sum_span(shares), 0 - team.sum_span(gains)};
        u32 hands[TYPES];
        UNROLL for (u32 s = 0; s < TYPES; s++) {
            hands[s] = team.sum_span(held_twice[s]) / 2;
            won.shares += end_share(s, s) * hands[s], won.gain += gain(s, s) * hands[s];
        }
        add_products(hands, 1u, won.shares, won.gain);
        return won;
    }
};
