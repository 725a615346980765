// The moves of the sampler's Markov chain. Each proposes a change to one lane's deal of the ranges
// and accepts it by the Metropolis rule, so the true distribution of deals is preserved.
#pragma once
#include "poker/showdown.h"
#include "specs/chain.h"

struct MoveCounts {
    FIELDS_OF_MoveCounts

    // The place of a hand among all hands, in colexicographic order of the bits.
    template <int K>
    FN Vec hand_number(Cards hand) const {
        Vec number = splat(0);
        UNROLL for (u32 i = 0; i < K; i++) {
            number += lookup64(in_global(places) + 64 * i, hand.lowest());
            hand = hand.without_lowest();
        }
        return number;
    }
};

// Tempering scales the correction for a draw's boost by `strength` / FULL_STRENGTH.
FN Vec scaled(Vec boost, u32 strength) { return boost * strength / FULL_STRENGTH; }

// A random float above 0 and up to 1.
FN Real uniform_real(Vec word) { return (to_real(word >> 1) + 0.5f) * 0x1p-31f; }

template <int K>
struct Mover {
    static constexpr u32 CODE = Slots<K>::CODE;
    // These words hold nothing between two deals.
    static constexpr u32 SPARE = Slot<K>::HAND_END - 1, NUMBER = Slots<K>::RATING;

    const LookupTables& tables;
    const Table& table;
    const MoveCounts& counts;
    const Slots<K> slots;
    const Cards taken;
    const u32 undealt;
    Cards used;  // the known cards, those out of play and the ranges' combos

    FN Mover(const LookupTables& tables, const Table& table, const MoveCounts& counts, Slots<K> slots, const u64* row)
        : tables(tables), table(table), counts(counts), slots(slots),
          taken(Cards::same(table.taken(row))), undealt(table.undealt(row)), used(taken) {
        KEEP_LOOP for (u32 slot = 0; slot < table.slots(); slot++) {
            if (table.ranges[slot].count) used = used | slots.slot(slot).cards();
        }
    }

    // The moves between deals `step - 1` and `step`. The seats take turns from step to step.
    FN void move(u32 step, Random& random) {
        KEEP_LOOP for (u32 i = 0; i < (u32)counts.redeals; i++) redeal(random);
        if (counts.redraws) redraw((u32)counts.redraws, FULL_STRENGTH, random);
        if (counts.discards) each_pair(step, (u32)counts.discards, [&](u32 seat, u32) { discard(seat, random); });
        if (counts.trades) each_pair(step, (u32)counts.trades, [&](u32 a, u32 b) { trade(a, b, random); });
        if (!counts.exchanges) return;
        KEEP_LOOP for (u32 i = 0; i < (u32)counts.swapping_count; i++) {
            const Slot<K> mine = slots.slot(counts.swapping[i]);
            mine[NUMBER] = hand_number(mine.cards());
        }
        each_pair(step, (u32)counts.exchanges, [&](u32 a, u32 b) { exchange(a, b, random); });
    }

    FN void redraw(u32 times, u32 strength, Random& random) {
        KEEP_LOOP for (u32 slot = 0; slot < table.slots(); slot++) {
            const Range& range = table.ranges[slot];
            if (!range.count) continue;
            const Slot<K> mine = slots.slot(slot);
            Cards held = mine.cards();
            const Cards others = used ^ held;
            KEEP_LOOP for (u32 i = 0; i < times; i++) {
                Cards combo;
                Vec index = splat(0), clash = range.draw(random, combo, index);
                clash |= combo.shared_with(others);
                if (range.codes) {
                    const Vec code = gather(range.codes, index);
                    if (range.boosts) {
                        const Vec now = scaled(range.boost(mine[CODE]), strength);
                        const Vec halvings = larger(scaled(range.boost(code), strength), now) - now;
                        const Vec odds = splat(~0u) >> smaller(halvings, splat(31));
                        clash |= one_if((random.next() > odds) | (halvings > 31));
                    }
                    mine[CODE] = pick(clash == 0, code, mine[CODE]);
                }
                held = pick(clash == 0, combo, held);
            }
            mine.set_cards(held);
            used = others | held;
        }
    }

  private:
    FN Vec hand_number(Cards hand) const { return counts.hand_number<K>(hand); }

    // Only for ranges without `codes`.
    FN void redeal(Random& random) {
        Cards proposed = taken;
        Vec clash = splat(0), index = clash;
        KEEP_LOOP for (u32 slot = 0; slot < table.slots(); slot++) {
            if (!table.ranges[slot].count) continue;
            Cards combo;
            clash |= table.ranges[slot].draw(random, combo, index);
            clash |= combo.shared_with(proposed);
            proposed = proposed | combo;
            slots.slot(slot).set_cards(combo, SPARE);
        }
        KEEP_LOOP for (u32 slot = 0; slot < table.slots(); slot++) {
            const Slot<K> mine = slots.slot(slot);
            if (table.ranges[slot].count) mine.set_cards(pick(clash == 0, mine.cards(SPARE), mine.cards()));
        }
        used = pick(clash == 0, proposed, used);
    }

    FN void discard(u32 seat, Random& random) {
        const Vec word = random.next();
        Cards change = any_card(slots.slot(seat).cards(), word);
        Deck(used).take(tables, multiply_high(word * K, undealt), change);
        const Cards hand = slots.slot(seat).cards() ^ change;
        const Vec code = table.ranges[seat].code_of(hand_number(hand));
        Mask accepted = code != 0;
        if (table.ranges[seat].codes) accepted &= (Odds() * ratio(seat, code)).passes(random);
        keep(seat, accepted, hand, code);
        used = pick(accepted, used ^ change, used);
    }

    FN void trade(u32 a, u32 b, Random& random) {
        const Vec word = random.next();
        Cards first = slots.slot(a).cards(), second = slots.slot(b).cards();
        const Cards change = any_card(first, word) | any_card(second, word * K);
        first = first ^ change, second = second ^ change;
        offer(a, first, hand_number(first), b, second, hand_number(second), random);
    }

    FN void exchange(u32 a, u32 b, Random& random) {
        const Slot<K> first = slots.slot(a), second = slots.slot(b);
        const Vec to_a = second[NUMBER], to_b = first[NUMBER];
        const Mask accepted = offer(a, second.cards(), to_a, b, first.cards(), to_b, random);
        first[NUMBER] = pick(accepted, to_a, to_b);
        second[NUMBER] = pick(accepted, to_b, to_a);
    }

    // Gives two seats new hands, or neither.
    FN Mask offer(u32 a, Cards hand_a, Vec number_a, u32 b, Cards hand_b, Vec number_b, Random& random) {
        const Vec code_a = table.ranges[a].code_of(number_a), code_b = table.ranges[b].code_of(number_b);
        Mask accepted = (code_a != 0) & (code_b != 0);
        if (table.ranges[a].codes || table.ranges[b].codes) {
            accepted &= (Odds() * ratio(a, code_a) * ratio(b, code_b)).passes(random);
        }
        keep(a, accepted, hand_a, code_a);
        keep(b, accepted, hand_b, code_b);
        return accepted;
    }

    FN void keep(u32 seat, Mask accepted, Cards hand, Vec code) const {
        const Slot<K> mine = slots.slot(seat);
        mine.set_cards(pick(accepted, hand, mine.cards()));
        if (table.ranges[seat].codes) mine[CODE] = pick(accepted, code, mine[CODE]);
    }

    struct Ratio {
        Vec proposed, held;  // codes
    };

    FN Ratio ratio(u32 seat, Vec code) const {
        return {code, table.ranges[seat].codes ? slots.slot(seat)[CODE] : code};
    }

    // A product of ratios of weights, with a separate exponent because it may be too large for a float.
    struct Odds {
        static constexpr u32 ZERO = 1 << 16, BITS = FRACTION_BITS;

        Real above = splat_real(1), below = splat_real(1);
        Vec exponent = splat(ZERO);

        FN Odds operator*(Ratio ratio) const {
            return {above * Range::fraction(ratio.proposed), below * Range::fraction(ratio.held),
                    exponent + (ratio.proposed >> BITS) - (ratio.held >> BITS)};
        }

        FN Mask passes(Random& random) const {
            const Vec limited = smaller(larger(exponent, splat(ZERO - 64)), splat(ZERO + 64));
            return uniform_real(random.next()) * below <= above * as_real((limited - ZERO + 127) << 23);
        }
    };

    // Calls visit(seat, other seat) `times` times, going through all ordered pairs over the steps.
    template <class Visit>
    FN void each_pair(u32 step, u32 times, Visit visit) const {
        const u32 count = (u32)counts.swapping_count, done = step * times;
        u32 first = done % count, gap = count > 1 ? done / count % (count - 1) + 1 : 0;
        KEEP_LOOP for (u32 i = 0; i < times; i++) {
            visit(counts.swapping[first], counts.swapping[first + gap - (first + gap < count ? 0 : count)]);
            if (++first < count) continue;
            first = 0;
            gap = gap + 1 < count ? gap + 1 : 1;
        }
    }

    // One of a hand's cards. `word * K` is still a random word afterwards.
    static FN Cards any_card(Cards hand, Vec word) {
        const Vec n = multiply_high(word, K);
        UNROLL for (u32 i = 1; i < K; i++) hand = pick(n >= i, hand.without_lowest(), hand);
        return hand ^ hand.without_lowest();
    }
};
