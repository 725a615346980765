// The exact histogram of what each player wins (poker/amounts.h), over all boards and runs.
//
// A lane takes one deal of the ranges and one beginning: every run of the other board, and all but one
// run of the last board. The order of runs changes nothing, so a beginning holds them in one order
// only. The lane plays those once, and then every `split`-th way to deal the last run.
#pragma once
#include "poker/amounts.h"
#include "poker/showdown.h"
#include "specs/runs.h"

struct Runs {
    FIELDS_OF_Runs

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const Memory shared(team, (u32)players * Player<K>::WORDS, parts());
        Amounts amounts(team.scratch, (u32)players, (u32)room);
        double* out = header.out + (unit - header.first) * histogram_width((u32)players, (u32)room);

        KEEP_LOOP for (u64 pass = 0; pass < passes; pass++) {
            const u64 first_lane = (unit * passes + pass) * LANES;
            if (first_lane / split >= deals * beginnings) break;
            // A deal whose cards clash is passed over at once, however many beginnings it has.
            const u64 deal_lanes = beginnings * split, deal = first_lane / deal_lanes;
            if (const u64 whole = ((deal + 1) * deal_lanes - first_lane) / LANES) {
                u64 used = table.taken(table.known);
                if (table.nth_deal(table.known, deal, used, [](u32, u64) {}) == 0) {
                    pass += whole - 1;
                    continue;
                }
            }
            team.sync();
            u32 dealt = 0;
            KEEP_LOOP for (u32 lane = team.rank; lane < LANES; lane += Team::SIZE) {
                dealt += begin<K>(first_lane + lane, lane, shared);
            }
            if (!team.sum(dealt)) continue;
            team.sync();
            KEEP_LOOP for (u32 at = team.rank; at < LANES; at += Team::SPAN) play<K>(shared, amounts, at, team);
            team.sync();
            KEEP_LOOP for (u32 i = team.rank; i < amounts.listed() * (u32)players; i += Team::SIZE) {
                out[1 + room + i] += take_weighted(amounts.lanes(i), shared.weights);
            }
        }
        amounts.write_keys(out, team);
    }

  private:
    enum : u32 { USED = 0, FIRST_RUNOUT = 2 };

    template <int K>
    struct Player {
        enum : u32 { RATING = Slot<K>::HAND_END, WON, LEFTOVER, WORDS };
        static_assert(WORDS == hand_words(K) + PLAYER_WORDS, "see specs/runs.py");
    };

    // A board takes two words. The last has a third, for Slot::set_board.
    struct Memory : RunsShared {
        u32 *boards, *own;

        FN Memory(const Team& team, u32 hand_words, u32 parts)
            : RunsShared(team.shared), boards(hands + hand_words * Team::STRIDE),
              own(boards + (2 * parts + 1) * Team::STRIDE) {}
    };

    FN u32 parts() const { return (u32)(runs * table.boards); }

    static FN void set_mask(u32* words, u32 word, u32 lane, u64 cards) {
        Words{words}.of_lane(word, lane) = (u32)cards;
        Words{words}.of_lane(word + 1, lane) = (u32)(cards >> 32);
    }

    // Sums the lanes' counts in a fixed order, and clears them.
    static FN double take_weighted(u32* counts, const double* weights) {
        double s[4] = {};
        KEEP_LOOP for (u32 lane = 0; lane < LANES; lane += 4) {
            UNROLL for (u32 i = 0; i < 4; i++) {
                s[i] += weights[lane + i] * (int)counts[lane + i];
                counts[lane + i] = 0;
            }
        }
        return (s[0] + s[1]) + (s[2] + s[3]);
    }

    // Removes `count` cards from a set, chosen by the lowest digit of `number`, which is also removed.
    FN u64 choose(u64& from, u32 count, u64& number) const {
        if (!count) return 0;
        u32 left = count_bits(from);
        const u64 ways = binomials[count * BINOMIAL_ROW + left];
        u64 index = number % ways, chosen = 0;
        number /= ways;
        KEEP_LOOP for (u64 rest = from; count; rest &= rest - 1) {
            const u64 with = binomials[(count - 1) * BINOMIAL_ROW + --left];
            if (index < with) chosen |= rest & -rest, count--;
            else index -= with;
        }
        from ^= chosen;
        return chosen;
    }

    // Writes one lane's hands and boards, and returns whether it has a deal.
    template <int K>
    FN bool begin(u64 number, u32 lane, const Memory& shared) const {
        const u64 start = number / split, deal = start / beginnings;
        u64 used = table.taken(table.known), beginning = start - deal * beginnings, common = 0, other = 0;
        const double weight = table.nth_deal(table.known, deal, used, [&](u32 slot, u64 cards) {
            if (slot < players) set_mask(shared.hands, slot * Player<K>::WORDS, lane, cards);
            else if (slot == table.seats + last) common = cards;
            else if (slot >= table.seats) other = cards;
        });
        const bool live = weight > 0 && deal < deals;

        // A lane with no deal still rates hands, so it gets whole boards, whose cards may clash.
        u64 deck = ~used & 0x1fff1fff1fff1fffull;
        KEEP_LOOP for (u32 board = table.boards == 1, part = 0; board < 2; board++) {
            const u32 size = (u32)(board ? needs : other_needs), count = (u32)runs - board;
            u64 cards = choose(deck, size * count, beginning);
            KEEP_LOOP for (u32 run = 0; run < count; run++, part++) {
                const u64 lowest = cards & -cards;
                cards ^= lowest;
                const u64 runout = lowest | choose(cards, size - !!size, beginning);
                set_mask(shared.boards, 2 * part, lane, (board ? common : other) | runout);
            }
        }
        set_mask(shared.boards, 2 * (parts() - 1), lane, common);
        set_mask(shared.own, USED, lane, ~deck);
        Words{shared.own}.of_lane(FIRST_RUNOUT, lane) = (u32)(live ? number - start * split : runout_count);
        shared.weights[lane] = weight;
        return live;
    }

    template <int K>
    FN void play(const Memory& shared, Amounts& amounts, u32 at, const Team& team) const {
        using Word = Player<K>;
        const LookupTables& tables = *header.tables;
        const Slots<K> hands{{shared.hands + at}, Word::WORDS}, boards{{shared.boards + at}, 2};
        const Slot<K> own{{shared.own + at}}, common = boards.slot(parts() - 1);
        const u32 seats = (u32)players, count = (u32)runout_count, lacking = (u32)needs;
        const bool leftovers = K == 2 && seats > 16;
        KEEP_LOOP for (u32 seat = 0; seat < seats; seat++) {
            const Slot<K> mine = hands.slot(seat);
            mine.set_hand(tables, mine.cards());
            mine[Word::WON] = mine[Word::LEFTOVER] = splat(0);
        }
        common.set_board(common.cards(), 5 - lacking);

        const Deck deck(own.cards(USED));
        Vec runout = own[FIRST_RUNOUT];
        KEEP_LOOP for (u32 part = 1; team.ballot(runout < count); part++) {
            const bool earlier = part < parts();
            const Vec live = one_if(runout < count);
            Cards cards = earlier ? boards.slot(part - 1).cards() : common.cards();
            Vec ranks[5];
            if (earlier) {
                Cards rest = cards;
                UNROLL for (u32 i = 0; i < 5; i++) ranks[i] = rest.pop_rank();
            } else {
                const Vec places = gather(runouts, runout & -live);
                common.board_ranks(ranks);
                UNROLL for (u32 i = 0; i < 5; i++) {
                    if (i < lacking) ranks[i] = deck.take(tables, places >> 6 * i & 63, cards);
                }
                runout += (u32)split;
            }

            const Board board(tables, cards, ranks);
            Pot<K> pot(tables);
            KEEP_LOOP for (u32 seat = 0; seat < seats; seat++) {
                const Slot<K> mine = hands.slot(seat);
                pot.show(mine[Word::RATING] = mine.hand().rate(tables, board));
            }
            pot.close(tables, seats);
            KEEP_LOOP for (u32 seat = 0; seat < seats; seat++) {
                const Slot<K> mine = hands.slot(seat);
                const Vec won = mine[Word::WON] + pot.share(mine[Word::RATING]);
                const Vec leftover = leftovers ? mine[Word::LEFTOVER] + pot.aside(mine[Word::RATING]) : splat(0);
                if (earlier) mine[Word::WON] = won, mine[Word::LEFTOVER] = leftover;
                else amounts.count(seat, won, leftover, live, at, team);
            }
        }
    }
};

#define KERNELS(X) X(Runs, 2) X(Runs, 4) X(Runs, 5) X(Runs, 6)
