// Enumeration by classes of runouts. A team takes one deal of the ranges at a time, or a piece of one.
#pragma once
#include "poker/runout_classes.h"
#include "poker/showdown.h"
#include "specs/rank_classes.h"

struct RankClasses {
    FIELDS_OF_RankClasses

    template <int K>
    struct Seat {
        enum : u32 {
            PLAIN = Slot<K>::HAND_END,  // its rating without a flush
            RATING,
            TALLIES,  // FIELDS of them, and then the upper halves of SHARE and ASIDE
            WORDS = TALLIES + FIELDS + 2,
        };
        static_assert(WORDS == seat_words(K), "see specs/rank_classes.py");
    };

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const u64* row = table.row(unit / units);
        const u64 taken = table.taken(row), first = unit % units / pieces * passes;
        const u32 piece = (u32)(unit % pieces), wanted = terms ? terms[unit / units] : ALL_TERMS;
        double* out = header.out + (unit - header.first) * totals_width((u32)table.seats);
        KEEP_LOOP for (u64 deal = first; deal < first + passes && deal < deals; deal++) {
            RunoutClasses<K> dealt{taken, wanted};
            double weight = table.nth_deal(row, deal, dealt.used, [&](u32 slot, u64 cards) {
                if (slot == table.seats) dealt.common = cards;
                else dealt.note_hand(cards);
            });
            if (row_weights) weight *= row_weights[unit / units];
            if (weight == 0) continue;
            team.sync();
            play_deal<K>(row, deal, piece, dealt, team);
            team.sync();
            add_totals<K>(out, weight, team);
            if (team.rank == 0 && piece == 0 && wanted & WITHOUT_FLUSHES) {
                out[0] += weight * header.tables->choose[needs][52 - count_bits(dealt.used)];
            }
        }
    }

  private:
    // The tallies are integers, so a CPU may keep them in only as many lanes as it has.
    template <int K>
    FN void play_deal(const u64* row, u64 deal, u32 piece, const RunoutClasses<K>& dealt, const Team& team) const {
        Words words{team.shared + team.rank};
        u64 unused = 0;
        table.nth_deal(row, deal, unused, [&](u32 slot, u64 cards) {
            if (slot >= table.seats) return;
            Slot<K> mine{words.from(slot * Seat<K>::WORDS)};
            mine.set_hand(*header.tables, Cards::same(cards));
            UNROLL for (u32 i = Seat<K>::TALLIES; i < Seat<K>::WORDS; i++) mine[i] = splat(0);
        });
        u32 known_ranks = 0;
        for (u64 rest = dealt.common; rest; rest &= rest - 1) known_ranks = known_ranks << 4 | (lowest_bit(rest) & 15);
        KEEP_LOOP for (u32 block = piece * LANES; block < class_count; block += (u32)pieces * LANES) {
            KEEP_LOOP for (u32 at = block + team.rank; at < block + LANES; at += Team::SPAN) {
                dealt.play(*header.tables, classes + at, (u32)class_count, (u32)needs, known_ranks << 4 * needs,
                           Player<K>{*this, words});
            }
        }
    }

    template <int K>
    FN void add_totals(double* out, double weight, const Team& team) const {
        KEEP_LOOP for (u32 i = team.rank; i < table.seats * FIELDS; i += Team::SIZE) {
            Words mine = Words{team.shared}.from(i / FIELDS * Seat<K>::WORDS + Seat<K>::TALLIES);
            const u32 field = i % FIELDS;
            long long total = 0;
            if (field < WINS) {
                for (u32 lane = 0; lane < Team::SPAN; lane++) {
                    total += (int)mine.of_lane(FIELDS + field, lane) * 65536ll + mine.of_lane(field, lane);
                }
            } else {
                u32 count = 0;
                for (u32 lane = 0; lane < Team::SPAN; lane++) count += mine.of_lane(field, lane);
                total = (int)count;
            }
            out[1 + i] += weight * total;
        }
    }

    template <int K>
    struct Player {
        const RankClasses& kernel;
        Words words;

        FN void rate(const Board& board) const {
            KEEP_LOOP for (u32 seat = 0; seat < (u32)kernel.table.seats; seat++) {
                Slot<K> mine{words.from(seat * Seat<K>::WORDS)};
                mine[Seat<K>::PLAIN] = mine.hand().rate(*kernel.header.tables, board);
            }
        }

        template <bool FLUSHES>
        FN void play(const Board& board, Vec count) const { kernel.tally<K, FLUSHES>(words, board, count); }
    };

    template <int K, bool FLUSHES>
    FN void tally(Words words, const Board& board, Vec count) const {
        const LookupTables& tables = *header.tables;
        const u32 seats = (u32)table.seats;
        Pot<K> pot(tables);
        KEEP_LOOP for (u32 seat = 0; seat < seats; seat++) {
            Slot<K> mine{words.from(seat * Seat<K>::WORDS)};
            Vec rating = mine[Seat<K>::PLAIN], key = rating & 0xffff;
            if (FLUSHES) key = larger(key, mine.hand().template flush<false>(tables, board));
            UNROLL for (u32 c = 0; c < CATEGORIES; c++) {
                mine[Seat<K>::TALLIES + FIRST_CATEGORY + c] += when(key >> KEY_BITS == c, count);
            }
            rating = table.eligible >> seat & 1 ? (rating & 0xffff0000) | key : splat(0);
            mine[Seat<K>::RATING] = rating;
            pot.show(rating);
        }
        pot.close(tables, seats);
        KEEP_LOOP for (u32 seat = 0; seat < seats; seat++) {
            Words mine = words.from(seat * Seat<K>::WORDS), tallies = mine.from(Seat<K>::TALLIES);
            Vec won = pot.share(mine[Seat<K>::RATING]);
            add_wide(tallies, SHARE, won * count);
            if (pot.has_aside(seats)) add_wide(tallies, ASIDE, pot.aside(mine[Seat<K>::RATING]) * count);
            tallies[WINS] += when(won == POT, count);
            tallies[TIES] += when(won - 1 < POT - 1, count);
        }
    }

    // `amount` is signed.
    static FN void add_wide(Words tallies, u32 field, Vec amount) {
        Vec lower = tallies[field] + (amount & 0xffff);
        tallies[field] = lower & 0xffff;
        tallies[FIELDS + field] += ((amount >> 16 ^ 0x8000) - 0x8000) + (lower >> 16);
    }
};

#define KERNELS(X) X(RankClasses, 2) X(RankClasses, 4) X(RankClasses, 5) X(RankClasses, 6)
