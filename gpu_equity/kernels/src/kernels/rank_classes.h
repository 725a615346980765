// Enumeration by classes of runouts, instead of runout by runout.
//
// Boards with the same ranks play alike unless they hold three of a suit, and then only the ranks
// in that suit matter. So before the flop at most 150,000 showdowns, each with a count, stand for
// up to 2.6 million boards, and on the flop some 300 for 990. Lanes take the multisets of ranks,
// and a team takes one deal of the ranges at a time, or a piece of one.
//
// A deal's totals are a sum of five terms: its totals if flushes did not count, and the change that
// flushes in each suit make. A row may ask for some terms only, because other deals share them.
#pragma once
#include "poker/showdown.h"
#include "specs/rank_classes.h"

struct RankClasses {
    FIELDS_OF_RankClasses

    static constexpr u32 ALL_TERMS = 2 * WITHOUT_FLUSHES - 1;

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
            Dealt dealt{taken, wanted};
            double weight = table.nth_deal(row, deal, dealt.used, [&](u32 slot, u64 cards) {
                if (slot == table.seats) dealt.board = cards;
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
    struct Dealt {
        u64 used;
        u32 terms;
        u64 board = 0;
        u32 most_suited = 0;  // a byte per suit: the most that any seat holds, in unary

        FN void note_hand(u64 cards) {
            UNROLL for (u32 suit = 0; suit < 4; suit++) {
                most_suited |= ((1 << count_bits(cards >> 16 * suit & SUIT_RANKS)) - 1) << 8 * suit;
            }
        }
    };

    // The tallies are integers, so a CPU may keep them in only as many lanes as it has.
    template <int K>
    FN void play_deal(const u64* row, u64 deal, u32 piece, const Dealt& dealt, const Team& team) const {
        Words words{team.shared + team.rank};
        u64 unused = 0;
        table.nth_deal(row, deal, unused, [&](u32 slot, u64 cards) {
            if (slot >= table.seats) return;
            Slot<K> mine{words.from(slot * Seat<K>::WORDS)};
            mine.set_hand(*header.tables, Cards::same(cards));
            UNROLL for (u32 i = Seat<K>::TALLIES; i < Seat<K>::WORDS; i++) mine[i] = splat(0);
        });
        u32 known_ranks = 0;
        for (u64 rest = dealt.board; rest; rest &= rest - 1) known_ranks = known_ranks << 4 | (lowest_bit(rest) & 15);
        KEEP_LOOP for (u32 block = piece * LANES; block < class_count; block += (u32)pieces * LANES) {
            KEEP_LOOP for (u32 at = block + team.rank; at < block + LANES; at += Team::SPAN) {
                play_class<K>(words, classes + at, dealt, known_ranks << 4 * needs);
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

    // C(n, k) for n up to 4, with k as a row of nibbles.
    static FN Vec choose(Vec k_row, Vec n) { return k_row >> 4 * n & 15; }
    static FN Vec choose_row(Vec k) {
        Vec row = splat(0);
        const u32 rows[5] = {0x11111, 0x43210, 0x63100, 0x41000, 0x10000};
        UNROLL for (u32 i = 0; i < 5; i++) row = pick(k == i, splat(rows[i]), row);
        return row;
    }

    template <int K>
    FN void play_class(Words words, const u32* entry, const Dealt& dealt, u32 known_ranks) const {
        const LookupTables& tables = *header.tables;
        const u32 seats = (u32)table.seats;
        const u64 free = ~dealt.used;
        const Vec ranks = load(entry + class_count), copies = load(entry + 2 * class_count);
        Vec left[5] = {}, all_of[5] = {}, all_but_one[5] = {}, boards = splat(1);
        Vec present = Cards::same(dealt.board).ranks();
        u32 groups = 0;
        UNROLL for (u32 g = 0; g < 5; g++) {
            if (g >= needs) break;
            Vec rank = ranks >> 4 * g & 15, count = copies >> 4 * g & 15;
            Vec halves = (splat((u32)free) >> rank & 0x10001) + (splat((u32)(free >> 32)) >> rank & 0x10001);
            left[g] = (halves + (halves >> 16)) & 7;
            all_of[g] = choose_row(count);
            all_but_one[g] = choose_row(count - 1);
            boards *= choose(all_of[g], left[g]);
            present |= one_if(count != 0) << rank;
            groups += any(count != 0);
        }
        if (!any(boards != 0)) return;
        if (!(dealt.terms & WITHOUT_FLUSHES)) boards = splat(0);  // this count then goes negative

        Board board;
        Vec five[5];
        UNROLL for (u32 i = 0; i < 5; i++) five[i] = (load(entry) | known_ranks) >> 4 * i & 15;
        board.row = row_of(tables, five);
        board.low_row = Cards{present, present}.low_ranks() << 8;
        board.suit_shift = board.suit_ranks = board.suited = splat(0);
        KEEP_LOOP for (u32 seat = 0; seat < seats; seat++) {
            Slot<K> mine{words.from(seat * Seat<K>::WORDS)};
            mine[Seat<K>::PLAIN] = mine.hand().rate(tables, board);
        }

        board.suit_ranks = splat(SUIT_RANKS);
        KEEP_LOOP for (u32 suit = 0; suit < 4; suit++) {
            if (!(dealt.terms >> suit & 1)) continue;
            // Boards with too few of the suit for anyone's flush stay among the plain ones.
            u32 held = count_bits(dealt.most_suited >> 8 * suit & 0xff);
            u32 known = dealt.board >> 16 * suit & SUIT_RANKS;
            int fewest = (K == 2 ? 5 - held : held >= 2 ? 3 : 6) - count_bits(known);
            if (fewest > (int)groups) continue;
            Vec with[5] = {}, without[5] = {};
            UNROLL for (u32 g = 0; g < 5; g++) {
                if (g >= groups) break;
                Vec has = splat((u32)(free >> 16 * suit)) >> (ranks >> 4 * g & 15) & 1;
                with[g] = choose(all_but_one[g], left[g] - has) & -has;
                without[g] = choose(all_of[g], left[g] - has);
            }
            board.suit_shift = splat(16 * suit);
            KEEP_LOOP for (u32 subset = 0; subset < 1u << groups; subset++) {
                if ((int)count_bits(subset) < fewest) continue;
                Vec count = splat(1);
                board.suited = splat(known);
                UNROLL for (u32 g = 0; g < 5; g++) {
                    if (g >= groups) break;
                    u32 in = subset >> g & 1;
                    count *= in ? with[g] : without[g];
                    board.suited |= splat(in) << (ranks >> 4 * g & 15);
                }
                if (!any(count != 0)) continue;
                boards -= count;
                tally<K, true>(words, board, count);
            }
        }
        if (any(boards != 0)) tally<K, false>(words, board, boards);
    }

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
