// Samples one row. Each lane is an independent stream of trials.
//
// The ranges are dealt exactly, by rejection. Until its next such start, a lane redraws one seat at
// a time and keeps the new combo if it fits, which preserves the true distribution. Random seats and
// the board are dealt anew in every trial.
#pragma once
#include "batch/tally.h"
#include "batch/weights.h"

template <int K>
struct RowSampler {
    const Row<K>& row;
    const u64 key;
    const u32 trials;
    u32 tried = 0;

    // Returns the number of independent deals, or 0 if the ranges fit too rarely.
    FN double run() {
        const Team& team = row.team;
        const u32 length = (trials + LANES - 1) / LANES, ranged = row.plan.ranged;
        KEEP_LOOP for (u32 seat = 0; seat < row.plan.seats; seat++) {
            if (row.ranged(seat) && row.opponent(seat).per_row()) RowWeights<K>(row, seat).build_table();
        }
        Random random[Team::PARTS];
        UNROLL for (u32 part = 0; part < Team::PARTS; part++) random[part] = Random(key, team.lane(part) + lane_numbers());

        u32 stretch = length, starts = 0;  // a lane's trials per start
        float renewed = 1;
        KEEP_LOOP for (u32 done = 0; done < length; done += stretch, starts += LANES) {
            if (ranged && !start()) return 0;
            // The attempts that a start takes say nothing about the deals that it finds.
            if (!done && ranged == 1 && 2 * tried <= 5 * LANES) {
                const float stuck = 1 - (float)LANES / tried;
                renewed = 1 - stuck * stuck;
            } else if (!done && ranged) {
                const u32 cheap = tried < 2 * LANES ? 4 : 2 * tried / LANES, most = trials / fewest_starts(trials);
                stretch = cheap < most ? cheap : most ? most : 1;
                renewed = 0;
            }
            const u32 end = done + stretch < length ? done + stretch : length;
            KEEP_LOOP for (u32 part = 0; part < Team::PARTS; part++) {
                random[part] = play(team.lane(part), random[part], done, end, length);
            }
        }
        return starts < trials ? starts + (double)renewed * (trials - starts) : trials;
    }

  private:
    // Returns 0 unless the draw is void.
    FN Vec draw(u32 seat, Vec first, Vec second, Cards& combo) const {
        Vec index = splat(0);
        if (!row.opponent(seat).per_row()) return row.opponent(seat).range.draw(first, second, combo, index);
        combo = RowWeights<K>(row, seat).draw(first);
        return index;
    }

    // Attempt number `number` at dealing every range. It returns 0 where no cards clash. In Omaha a
    // seat gets three draws to avoid the known cards, which scales the chance of every deal alike.
    FN Vec attempt(Vec number, u32 at, bool keep) const {
        const Cards taken = Cards::same(row.taken);
        const u32 draws = K > 2 && row.plan.ranged > 1 ? 3 : 1;
        Cards used = Cards::same(0);
        Vec clash = splat(0);
        KEEP_LOOP for (u32 seat = 0; seat < row.plan.seats && any(clash == 0); seat++) {
            if (!row.ranged(seat)) continue;
            Cards combo = used;
            Vec failed = splat(1);
            KEEP_LOOP for (u32 i = 0; i < draws && any(when(clash == 0, failed) != 0); i++) {
                Vec first = number, second = splat(4 * seat + i);
                threefry(key, first, second);
                Cards drawn;
                const Vec fault = draw(seat, first, second, drawn);
                combo = pick(failed != 0, drawn, combo);
                failed = when(failed != 0, fault | drawn.shared_with(taken));
            }
            clash |= failed | combo.shared_with(used);
            used = used | combo;
            if (keep) Tally<K>(row, at).slot(seat).set_cards(combo);
        }
        return clash;
    }

    // Gives each lane the next attempt that works.
    FN bool start() {
        const Team& team = row.team;
        u32* numbers = row.shared.spare;
        team.sync();
        KEEP_LOOP for (u32 found = 0; found < LANES;) {
            if (tried >= row.plan.attempts) return false;
            KEEP_LOOP for (u32 part = 0; part < Team::PARTS; part++, tried += Team::SPAN) {
                const u32 hits = team.ballot(attempt(tried + team.rank + lane_numbers(), 0, false) == 0);
                team.each_bit(hits, [&](u32 lane, u32 before) LAMBDA {
                    if (found + before < LANES) numbers[found + before] = tried + lane;
                });
                found += count_bits(hits);
            }
        }
        team.sync();
        tried = numbers[LANES - 1] + 1;
        KEEP_LOOP for (u32 at = team.rank; at < LANES; at += Team::SPAN) attempt(load(numbers + at), at, true);
        return true;
    }

    // Trials `first` up to `end` of some lanes.
    FN Random play(u32 at, Random random, u32 first, u32 end, u32 length) const {
        const LookupTables& tables = row.tables;
        const Tally<K> tally(row, at);
        const Vec mine = (trials + LANES - 1 - at - lane_numbers()) / LANES;
        const u32 board_ranks = row.board_ranks();
        Cards used = Cards::same(row.taken);
        KEEP_LOOP for (u32 seat = 0; seat < tally.seats; seat++) {
            if (row.ranged(seat)) used = used | tally.slot(seat).cards();
            else if (!first && !row.unknown(seat)) tally.slot(seat).set_hand(tables, Cards::same(row.shared.known[seat]));
        }

        KEEP_LOOP for (u32 trial = first; trial < end; trial++) {
            KEEP_LOOP for (u32 seat = 0; row.plan.ranged && seat < tally.seats; seat++) {
                if (!row.ranged(seat)) continue;
                Cards combo = tally.slot(seat).cards();
                used = used ^ combo;
                KEEP_LOOP for (u32 i = trial == first ? 0 : row.opponent(seat).per_row() ? 1 : 2; i; i--) {
                    const Vec word = random.next();
                    Cards drawn;
                    const Vec fault = draw(seat, word, row.opponent(seat).range.aliases ? random.next() : word, drawn);
                    combo = pick((fault | drawn.shared_with(used)) == 0, drawn, combo);
                }
                used = used | combo;
                tally.slot(seat).set_hand(tables, combo);
            }

            Cards dealt = used;
            u32 size = row.plan.free - K * row.plan.ranged;
            KEEP_LOOP for (u32 seat = 0; row.plan.random_cards && seat < tally.seats; seat++) {
                const u32 unknown = row.unknown(seat);
                if (!unknown) continue;
                Cards cards = Cards::same(row.shared.known[seat]);
                Vec ranks[K];
                deal(tables, Deck(dealt), size, unknown, random, cards, ranks);
                tally.slot(seat).set_hand(tables, cards);
                dealt = dealt | cards;
                size -= unknown;
            }

            Cards board = Cards::same(row.board);
            Vec ranks[5];
            UNROLL for (u32 i = 0; i < 5; i++) ranks[i] = splat(board_ranks >> 4 * i & 15);
            deal(tables, Deck(dealt), size, row.plan.needs, random, board, ranks);
            tally.play(one_if(mine > trial), Board(tables, board, ranks));
            if ((trial + 1) % LANE_BOARDS == 0 || trial + 1 == length) {
                tally.flush(LaneWeights::from(splat(1), 1), smaller(mine, splat(trial + 1)) - trial / LANE_BOARDS * LANE_BOARDS);
            }
        }
        return random;
    }
};
