// Plain enumeration: every deal of the ranges, on every way to finish the board.
//
// A lane takes one deal and every `split`-th runout. Its counts are integers; they are weighted
// and summed in a fixed order, so the doubles are the same on every machine.
#pragma once
#include "poker/showdown.h"
#include "specs/enumerate.h"

struct Enumerate {
    FIELDS_OF_Enumerate

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const LookupTables& tables = *header.tables;
        const u64* row = table.row(unit / units);
        const u64 taken = table.taken(row);
        const EnumerateShared shared(team.shared);
        const Showdown<K> all(tables, table, {{shared.slots}, Slots<K>::MOST_WORDS});
        const Slot<K> spare = all.slot(all.seats);  // a board's slot has unused words
        constexpr u32 USED = Showdown<K>::RATING, PART = Showdown<K>::ASIDES;
        const u32 width = totals_width(all.seats);
        double* weights = shared.weights;
        double* out = header.out + (unit - header.first) * width;

        KEEP_LOOP for (u64 pass = 0; pass < passes; pass++) {
            u64 first_lane = (unit % units * passes + pass) * LANES;
            u64 first_deal = first_lane / split;
            u32 first_part = (u32)(first_lane % split), dealt = 0;
            if (first_deal >= deals) break;

            team.sync();
            KEEP_LOOP for (u32 lane = team.rank; lane < LANES; lane += Team::SIZE) {
                u32 later = (first_part + lane) / (u32)split;
                u32 part = first_part + lane - later * (u32)split;
                u64 used = taken;
                double weight = table.nth_deal(row, first_deal + later, used, [&](u32 slot, u64 cards) {
                    all.slot(slot).of_lane(Slot<K>::LO, lane) = (u32)cards;
                    all.slot(slot).of_lane(Slot<K>::HI, lane) = (u32)(cards >> 32);
                });
                bool live = weight > 0 && first_deal + later < deals;
                weights[lane] = weight;
                spare.of_lane(USED, lane) = (u32)used;
                spare.of_lane(USED + 1, lane) = (u32)(used >> 32);
                spare.of_lane(PART, lane) = live ? part : (u32)runout_count;
                dealt += live;
            }
            if (!team.sum(dealt)) continue;
            team.sync();

            for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
                Showdown<K> showdown(tables, table, all.from_lane(at));
                Slot<K> mine = showdown.slot(showdown.seats);
                play_runouts(showdown, Deck(mine.cards(USED)), mine[PART]);
            }

            team.sync();
            KEEP_LOOP for (u32 i = team.rank; i < width; i += Team::SIZE) {
                out[i] += weighted ? all.total(i, WeightedSum{weights})
                                   : (double)all.total(i, SumOfLanes());
            }
        }
    }

  private:
    struct WeightedSum {
        const double* weights;

        template <class Count>
        FN double operator()(Count count) const {
            double s[4] = {};
            KEEP_LOOP for (u32 lane = 0; lane < LANES; lane += 4) {
                UNROLL for (u32 i = 0; i < 4; i++) s[i] += weights[lane + i] * count(lane + i);
            }
            return (s[0] + s[1]) + (s[2] + s[3]);
        }
    };

    template <int K>
    FN void play_runouts(const Showdown<K>& showdown, const Deck deck, Vec runout) const {
        const LookupTables& tables = *header.tables;
        const u32 count = (u32)runout_count, lacking = (u32)needs;
        Vec played = splat(0);
        showdown.clear(Slots<K>::MOST_WORDS);
        KEEP_LOOP for (u32 slot = 0; slot < table.slots(); slot++) {
            Slot<K> mine = showdown.slot(slot);
            if (slot < showdown.seats) mine.set_hand(tables, mine.cards());
            else mine.set_board(mine.cards(), slot == showdown.seats ? 5 - lacking : 5);
        }
        KEEP_LOOP for (u32 step = 1; any(runout < count); step++, runout += (u32)split) {
            Vec live = one_if(runout < count), places = gather(runouts, runout & -live);
            KEEP_LOOP for (u32 which = 0; which < showdown.boards; which++) {
                Slot<K> common = showdown.slot(showdown.seats + which);
                Cards cards = common.cards();
                Vec ranks[5];
                common.board_ranks(ranks);
                UNROLL for (u32 i = 0; i < 5; i++) {
                    if (!which && i < lacking) ranks[i] = deck.take(tables, places >> 6 * i & 63, cards);
                }
                showdown.play(Board(tables, cards, ranks), which, live);
            }
            played += live;
            if (step % 7 == 0) showdown.carry_to_lanes();
        }
        showdown.carry_to_lanes();
        showdown.played() = played;
    }
};

#define KERNELS(X) X(Enumerate, 2) X(Enumerate, 4) X(Enumerate, 5) X(Enumerate, 6)
