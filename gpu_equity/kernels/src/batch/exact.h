// Every deal of one row. A seat lists its range's combos, or every way to fill in its unknown cards.
//
// The team goes through the deals together, and the lanes take the classes of runouts. With at most
// one card to come, or with the table of pre-flop match-ups, they take the longest list instead.
#pragma once
#include "batch/tally.h"
#include "batch/weights.h"
#include "poker/runout_classes.h"

template <int K>
struct RowEnumerator {
    const Row<K>& row;
    const u32 *classes, *places, *matchups;
    const u64* outcomes;

    FN void run() const {
        const bool look_up = row.plan.way == RowPlan<K>::LOOK_UP, by_classes = !look_up && row.plan.needs > 1;
        u32 inner = ROW_SEATS, deals = 1;
        KEEP_LOOP for (u32 seat = 0; seat < row.plan.seats; seat++) {
            if (!by_classes && (inner == ROW_SEATS || choices(seat) > choices(inner))) inner = seat;
        }
        for (u32 seat = 0; seat < row.plan.seats; seat++) deals *= seat == inner ? 1 : choices(seat);

        KEEP_LOOP for (u32 at = row.team.rank; at < LANES; at += Team::SPAN) {
            const Tally<K> tally(row, at);
            KEEP_LOOP for (u32 deal = 0; deal < deals; deal++) {
                RunoutClasses<K> dealt{row.taken, ALL_TERMS, row.board};
                const double weight = set_hands(tally, deal, inner, dealt);
                if (weight == 0) continue;
                if (by_classes) play_classes(tally, at, dealt, weight);
                else if (K == 2 && look_up) look_up_list(tally, at, inner, dealt.used, weight);
                else play_list(tally, at, inner, dealt.used, weight);
            }
        }
    }

  private:
    FN u32 choices(u32 seat) const {
        return row.ranged(seat) ? (u32)row.opponent(seat).range.count : row.tables.choose[row.unknown(seat)][row.plan.free];
    }

    // A seat's choice, without its known cards.
    FN Cards choice(u32 seat, Vec index) const {
        if (row.ranged(seat)) return Cards::at(row.opponent(seat).range.combos, index);
        const u32 unknown = row.unknown(seat);
        Cards cards = Cards::same(0);
        if (!unknown) return cards;
        const Deck deck(Cards::same(row.taken));
        const Vec chosen = gather(places + places[unknown], index);
        KEEP_LOOP for (u32 i = 0; i < unknown; i++) deck.take(row.tables, chosen >> 6 * i & 63, cards);
        return cards;
    }

    FN double weight_of(u32 seat, u32 index) const {
        if (!row.ranged(seat)) return 1;
        const Opponent& opponent = row.opponent(seat);
        return opponent.per_row() ? RowWeights<K>(row, seat).weight(index) : opponent.range.weights ? opponent.range.weights[index] : 1;
    }

    // Deals every seat but `inner`, alike in all lanes. Returns the weight, or 0 if cards clash.
    FN double set_hands(const Tally<K>& tally, u32 deal, u32 inner, RunoutClasses<K>& dealt) const {
        double weight = 1;
        KEEP_LOOP for (u32 seat = 0; seat < tally.seats; seat++) {
            if (seat == inner) continue;
            u64 cards = 0;
            if (const u32 count = choices(seat); row.ranged(seat) || row.unknown(seat)) {
                u32 halves[2][WIDTH];
                const Cards chosen = choice(seat, splat(deal % count));
                store(halves[0], chosen.lo), store(halves[1], chosen.hi);
                cards = halves[0][0] | (u64)halves[1][0] << 32;
                if (cards & dealt.used) return 0;
                weight *= weight_of(seat, deal % count);
                deal /= count;
            }
            dealt.used |= cards;
            dealt.note_hand(cards |= row.shared.known[seat]);
            tally.slot(seat).set_hand(row.tables, Cards::same(cards));
        }
        return weight;
    }

    struct ClassPlayer {
        const Tally<K>& tally;
        double weight;

        FN void rate(const Board& board) const {
            KEEP_LOOP for (u32 seat = 0; seat < tally.seats; seat++) {
                tally.slot(seat)[Tally<K>::PLAIN] = tally.slot(seat).hand().rate(tally.tables, board);
            }
        }

        template <bool FLUSHES>
        FN void play(const Board& board, Vec count) const {
            tally.play(splat(1), [&](Slot<K> mine) LAMBDA {
                const Vec plain = mine[Tally<K>::PLAIN];
                if (!FLUSHES) return plain;
                return (plain & 0xffff0000) | larger(plain & 0xffff, mine.hand().template flush<false>(tally.tables, board));
            });
            tally.flush(LaneWeights::from(count, weight), splat(1));
        }
    };

    FN void play_classes(const Tally<K>& tally, u32 at, const RunoutClasses<K>& dealt, double weight) const {
        const u32 needs = row.plan.needs, count = (classes[needs + 1] - classes[needs]) / 3, known_ranks = row.board_ranks();
        KEEP_LOOP for (u32 i = at; i < count; i += LANES) {
            dealt.play(row.tables, classes + classes[needs] + i, count, needs, known_ranks, ClassPlayer{tally, weight});
        }
    }

    // The lanes' weights for choices `index` of a seat, and 0 where `live` is 0.
    FN LaneWeights weights_of(u32 seat, Vec index, Vec live, double scale) const {
        LaneWeights weights = LaneWeights::from(live, scale);
        if (!row.ranged(seat) || !(row.opponent(seat).per_row() || row.opponent(seat).range.weights)) return weights;
        u32 indices[WIDTH];
        store(indices, index);
        for (u32 lane = 0; lane < WIDTH; lane++) {  // a blocked combo's scaled weight may overflow
            if (weights.of[lane] != 0) weights.of[lane] *= weight_of(seat, indices[lane]);
        }
        return weights;
    }

    // A short list is spread over more lanes, which share each combo's rivers.
    FN void play_list(const Tally<K>& tally, u32 at, u32 seat, u64 used, double weight) const {
        const LookupTables& tables = row.tables;
        const u32 count = choices(seat), board_ranks = row.board_ranks();
        const u32 rivers = row.plan.needs ? row.plan.free - row.plan.random_cards - K * row.plan.ranged : 1;
        u32 shift = 0;
        while (row.plan.needs && shift < 5 && count << shift < 4 * LANES) shift++;
        KEEP_LOOP for (u32 first = at; first < count << shift; first += LANES) {
            const Vec item = first + lane_numbers(), index = smaller(item >> shift, splat(count - 1));
            const Cards chosen = choice(seat, index);
            const Vec live = one_if((item >> shift < count) & (chosen.shared_with(Cards::same(used)) == 0));
            if (!any(live != 0)) continue;
            tally.slot(seat).set_hand(tables, chosen | Cards::same(row.shared.known[seat]));
            const Deck deck(chosen | Cards::same(used));
            Vec played = splat(0);
            KEEP_LOOP for (u32 step = 0; step < rivers; step += 1 << shift) {
                const Vec river = step + (item & ((1 << shift) - 1)), playing = when(river < rivers, live);
                Cards board = Cards::same(row.board);
                Vec ranks[5];
                UNROLL for (u32 i = 0; i < 5; i++) ranks[i] = splat(board_ranks >> 4 * i & 15);
                if (row.plan.needs) ranks[0] = deck.take(tables, river & -playing, board);
                tally.play(playing, Board(tables, board, ranks));
                played += playing;
            }
            tally.flush(weights_of(seat, index, live, weight), played);
        }
    }

    // A Hold'em hand's place in PioSolver's order.
    static FN Vec hand_number(Cards hand) {
        const Vec a = hand.lowest(), b = hand.highest();
        const Vec first = (a & 15) << 2 | a >> 4, second = (b & 15) << 2 | b >> 4, high = larger(first, second);
        return (high * (high - 1) >> 1) + smaller(first, second);
    }

    // Heads-up Hold'em before the flop. A known hand against a random one is a single entry.
    FN void look_up_list(const Tally<K>& tally, u32 at, u32 seat, u64 used, double weight) const {
        const u32 other = 1 - seat;
        const bool whole = row.unknown(seat) == K && choices(other) == 1;
        const u32 count = whole ? 1 : choices(seat), boards = row.tables.choose[5][48] * (whole ? choices(seat) : 1);
        const Vec their_row = hand_number(tally.slot(other).cards()) * MATCHUP_WIDTH;
        KEEP_LOOP for (u32 first = at; first < count; first += LANES) {
            const Vec item = first + lane_numbers(), index = smaller(item, splat(count - 1));
            const Cards chosen = choice(seat, index);
            const Vec live = one_if((item < count) & (chosen.shared_with(Cards::same(whole ? 0 : used)) == 0));
            const Vec column = whole ? splat(COMBOS) : hand_number(chosen | Cards::same(row.shared.known[seat]));
            const Cards outcome = Cards::at(outcomes, gather(matchups, their_row + column));
            const LaneWeights weights = weights_of(seat, index, live, weight);
            weights.add(tally.sums, splat(boards));
            UNROLL for (u32 side = 0; side < 2; side++) {
                const Vec wins = side ? boards - outcome.lo - outcome.hi : outcome.lo;
                const u32 whose = side ? seat : other;
                weights.add(tally.sums_of(whose, SUM_SHARES), wins, POT);
                weights.add(tally.sums_of(whose, SUM_SHARES), outcome.hi, POT / 2);
                weights.add(tally.sums_of(whose, SUM_WINS), wins);
                weights.add(tally.sums_of(whose, SUM_TIES), outcome.hi);
                if (tally.pots > 1 && tally.eligible[1] >> whose & 1) {
                    weights.add(tally.sums_of(whose, SUM_CHIPS), splat(boards), tally.amounts[1] * POT);
                }
            }
        }
    }
};
