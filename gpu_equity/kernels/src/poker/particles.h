// Starts for tight tables, by sequential Monte Carlo. Each lane is a particle: a partial deal.
//
// The ranges are dealt one at a time. Each stage draws combos, pairs them with the particles that
// they fit, and resamples the particles from those pairs. A partial deal is discounted by the price
// of its cards to the ranges still to come, so that early seats leave what later ones need. When few
// cards are left, a stage instead deals hands from them and keeps those that are in the range.
//
// Very light combos are drawn more often than their weight (Range::boosts), because they may be all
// that fits. Once every range is dealt, tempering removes that boost in steps.
//
// The product of the stages' mean weights is an unbiased estimate of the chance that the ranges
// fit, and the particles, weighted by that product, are an unbiased stand-in for exact deals.
#pragma once
#include "poker/moves.h"

struct ParticlePlan {
    FIELDS_OF_ParticlePlan
};

// The result of starting a group.
struct StartReport {
    double fraction = 1;  // the chance that the ranges fit is estimated as fraction * 2^exponent,
    long long exponent = 0;  // which is 0 if no deal was found
    u64 draws = 0;

    FN void write(u64* out) const { out[0] = as_bits(fraction), out[1] = exponent, out[2] = draws; }
};
static_assert(sizeof(StartReport) == 8 * REPORT_WORDS, "see specs/chain.py");

// A team's scratch memory.
struct alignas(64) StartScratch {
    u32 prices[64], discounts[64];  // by bit, in 1/16 of a halving: each price, and its latest decrease
    u32 used_lo[LANES], used_hi[LANES], values[LANES], sums[LANES], order[LANES];
    // Combos, a bit for each particle that they fit, their places in the range (for hands dealt from
    // the deck, their codes), and their weights.
    struct {
        u32 lo[LANES], hi[LANES], fits[LANES], index[LANES];
    } drawn;
    struct {
        u32 lo[MOST_HITS], hi[MOST_HITS], fits[MOST_HITS], index[MOST_HITS], weight[MOST_HITS];
    } hit;
};
static_assert(sizeof(StartScratch) <= START_SCRATCH_BYTES, "see specs/chain.py");

template <int K>
struct Particles {
    static constexpr u32 PARTS = Team::PARTS;

    const LookupTables& tables;
    const Table& table;
    const ParticlePlan& plan;
    const MoveCounts& moves;
    const Team& team;
    const Slots<K> slots;  // as lane 0 sees them
    const u64* row;
    StartScratch& scratch;
    u64 key;
    StartReport report;

    // Leaves a deal of the ranges in every lane, unless the report's fraction is 0.
    FN StartReport run() {
        const u32 stages = shuffle_ranges();
        for (u32 bit = team.rank; bit < 64; bit += Team::SIZE) scratch.prices[bit] = 0;
        KEEP_LOOP for (u32 stage = 0; stage < stages && report.fraction > 0; stage++) {
            note_used(stage);
            set_prices(stage + 1, stages);
            deal_range(stage);
        }
        KEEP_LOOP for (u32 step = 0; step < plan.steps && report.fraction > 0; step++) temper(step, stages);
        team.sync();
        return report;
    }

  private:
    static constexpr u32 CODE_ROOM = 1023 + 32;  // above the exponent of any boosted weight
    static constexpr u32 DECK_PAYS = 8;          // combos in the range, per hand left in the deck

    FN u64 next_key() { return key = mix(key); }

    // A range may fit only by a combo that is rarely drawn, and then it is found only if it is dealt
    // late. So each group has its own order.
    FN u32 shuffle_ranges() {
        u32 count = 0;
        KEEP_LOOP for (u32 slot = 0; slot < table.slots(); slot++) {
            if (!table.ranges[slot].count) continue;
            const u32 place = (u32)((next_key() >> 32) * (count + 1) >> 32);
            if (team.rank == 0) {
                if (place < count) scratch.order[count] = scratch.order[place];
                scratch.order[place] = slot;
            }
            count++;
        }
        team.sync();
        return count;
    }

    FN void note_used(u32 dealt) const {
        for (u32 part = 0; part < PARTS; part++) {
            const u32 at = team.lane(part);
            Cards used = Cards::same(table.taken(row));
            KEEP_LOOP for (u32 i = 0; i < dealt; i++) used = used | slots.from_lane(at).slot(scratch.order[i]).cards();
            store(scratch.used_lo + at, used.lo);
            store(scratch.used_hi + at, used.hi);
        }
    }

    // A card's price is log2(1 + the later ranges' demands), read off the float's bits. Any prices
    // give unbiased results, so the logarithm need not be exact.
    FN void set_prices(u32 first, u32 stages) const {
        KEEP_LOOP for (u32 at = team.rank; at < 64; at += Team::SPAN) {
            Real demand = splat_real(1);
            KEEP_LOOP for (u32 i = first; i < stages; i++) {
                demand += as_real(load((const u32*)plan.demands + 64 * scratch.order[i] + at));
            }
            const Vec price = (as_bits(demand) - (127 << 23) + (1 << 18)) >> 19;
            store(scratch.discounts + at, load(scratch.prices + at) - price);
            store(scratch.prices + at, price);
        }
        team.sync();
    }

    // 2^(-sixteenths / 16), but no less than 2^-60.
    static FN Real halved(Vec sixteenths) {
        sixteenths = smaller(sixteenths, splat(16 * 60));
        const float roots[4] = {0.95760328f, 0.91700404f, 0.84089642f, 0.70710678f};
        Real value = as_real((127 - (sixteenths >> 4)) << 23);
        UNROLL for (u32 i = 0; i < 4; i++) value = pick_real((sixteenths >> i & 1) != 0, value * roots[i], value);
        return value;
    }

    // These two return a bit for each particle that the combo extends.
    FN Vec from_range(const Range& range, Random& random, Cards& combo, Vec& index) const {
        const Vec voided = range.draw(random, combo, index);
        Vec fits = splat(0);
        UNROLL_BY_4 for (u32 lane = 0; lane < LANES; lane++) {
            const Cards used{splat(scratch.used_lo[lane]), splat(scratch.used_hi[lane])};
            fits = pick(combo.shared_with(used) == 0, fits | 1u << lane, fits);
        }
        return when(voided == 0, fits);
    }

    FN Vec from_deck(const Range& range, u32 size, Random& random, Cards& hand, Vec& code) const {
        const Vec particle = random.next() >> 27;
        const Deck deck({lookup32(scratch.used_lo, particle), lookup32(scratch.used_hi, particle)});
        Vec ranks[K];
        hand = Cards::same(0);
        deal(tables, deck, size, K, random, hand, ranks);
        code = range.code_of(moves.hand_number<K>(hand));
        return when(code != 0, splat(1) << particle);
    }

    // Fills scratch.hit, and returns the number of hits and of the draws that they came from. Stopping
    // at one hit too many, and leaving that draw out, keeps the share of hits unbiased.
    FN u32 draw_hits(const Range& range, u32 deck_size, u32& draws) {
        const u64 stage_key = next_key();
        Random randoms[PARTS];
        for (u32 part = 0; part < PARTS; part++) randoms[part] = Random(stage_key, team.lane(part) + lane_numbers());
        const u32 most = (u32)plan.hits;
        u32 count = 0;
        KEEP_LOOP for (draws = 0; draws < (u32)plan.draws; draws += LANES) {
            u32 hits = 0;
            for (u32 part = 0; part < PARTS; part++) {
                const u32 at = team.lane(part);
                Cards combo;
                Vec index = splat(0);
                const Vec fits = deck_size ? from_deck(range, deck_size, randoms[part], combo, index)
                                           : from_range(range, randoms[part], combo, index);
                store(scratch.drawn.lo + at, combo.lo), store(scratch.drawn.hi + at, combo.hi);
                store(scratch.drawn.fits + at, fits), store(scratch.drawn.index + at, index);
                hits |= team.ballot(fits != 0) << part * Team::SPAN;
            }
            team.each_bit(hits, [&](u32 lane, u32 before) {
                const u32 to = count + before;
                if (to >= most) return;
                scratch.hit.lo[to] = scratch.drawn.lo[lane], scratch.hit.hi[to] = scratch.drawn.hi[lane];
                scratch.hit.fits[to] = scratch.drawn.fits[lane], scratch.hit.index[to] = scratch.drawn.index[lane];
            });
            if (count + count_bits(hits) > most) {
                for (; count < most; count++) hits &= hits - 1;
                draws += lowest_bit(hits);
                break;
            }
            count += count_bits(hits);
        }
        team.sync();
        return count;
    }

    // Sets the hits' weights from their prices, scaled so that the largest is about 1. Hands that
    // were not drawn by weight are `unweighted`, and get their weight here.
    FN void weigh_hits(const Range& range, u32 count, u32 size, bool unweighted) {
        KEEP_LOOP for (u32 at = team.rank; at < count; at += Team::SPAN) {
            Cards combo{load(scratch.hit.lo + at), load(scratch.hit.hi + at)};
            Vec price = splat(0);
            KEEP_LOOP for (u32 i = 0; i < size; i++) price += lookup64(scratch.prices, combo.pop() & 63);
            if (unweighted) {
                const Vec code = load(scratch.hit.index + at);
                price += 16 * (CODE_ROOM - (code >> FRACTION_BITS));
                if (range.boosts) price -= 16 * range.boost(code);
            }
            store(scratch.hit.weight + at, price);
        }
        team.sync();
        const u32 halvings = least(scratch.hit.weight, count) / 16;
        KEEP_LOOP for (u32 at = team.rank; at < count; at += Team::SPAN) {
            Real weight = halved(load(scratch.hit.weight + at) - 16 * halvings);
            if (unweighted) weight *= Range::fraction(load(scratch.hit.index + at));
            store(scratch.hit.weight + at, as_bits(weight));
        }
        team.sync();
        report.exponent -= halvings;
        if (unweighted) report.exponent += CODE_ROOM - 1023;
    }

    FN u32 least(const u32* values, u32 count) const {
        u32 found = ~0u;
        UNROLL_BY_4 for (u32 i = 0; i < count; i++) found = values[i] < found ? values[i] : found;
        team.sync();
        return found;
    }

    FN void deal_range(u32 stage) {
        const u32 slot = scratch.order[stage];
        const Range& range = table.ranges[slot];
        const u32 left = 52 - count_bits(scratch.used_lo[0] | (u64)scratch.used_hi[0] << 32);
        const u32 hands_left = K < 6 ? tables.choose[K % 6][left] : tables.choose[5][left] * (left - 5) / 6;
        const bool by_deck = slot < table.seats && range.count > DECK_PAYS * hands_left;
        u32 draws;
        const u32 count = draw_hits(range, by_deck ? left : 0, draws);
        report.draws += draws;
        if (!count) {
            report.fraction = 0;
            return;
        }
        weigh_hits(range, count, table.held(row, slot), by_deck);
        if (by_deck) report.fraction *= plan.rates[slot] * (LANES * hands_left);

        // A particle's weight is the sum over the hits that it fits, times the fall in the price of
        // its own cards now that this range has been dealt.
        constexpr u32 OFFSET = 16 << 10;
        const Cards taken = Cards::same(table.taken(row));
        for (u32 part = 0; part < PARTS; part++) {
            const u32 at = team.lane(part);
            const Vec bit = splat(1) << (at + lane_numbers());
            Real sum = splat_real(0);
            KEEP_LOOP for (u32 i = 0; i < count; i++) {
                sum += as_real(when((scratch.hit.fits[i] & bit) != 0, splat(scratch.hit.weight[i])));
            }
            const Cards dealt = Cards{load(scratch.used_lo + at), load(scratch.used_hi + at)} ^ taken;
            Vec loss = splat(OFFSET);
            KEEP_LOOP for (u32 i = 0; i < 29; i++) {
                loss -= when((dealt.lo >> i & 1) != 0, splat(scratch.discounts[i]));
                loss -= when((dealt.hi >> i & 1) != 0, splat(scratch.discounts[32 + i]));
            }
            store(scratch.sums + at, as_bits(sum));
            store(scratch.values + at, pick(as_bits(sum) != 0, loss, splat(~0u)));
        }
        report.exponent += OFFSET / 16;
        report.fraction /= draws;

        resample(stage, [&](Slots<K> mine, Vec parent, Real place) {
            const Vec bit = splat(1) << parent;
            Real sum = splat_real(0);
            Vec chosen = splat(0);
            KEEP_LOOP for (u32 i = 0; i < count; i++) {
                const Mask fits = (scratch.hit.fits[i] & bit) != 0;
                chosen = pick(fits & (sum <= place), splat(i), chosen);
                sum += as_real(when(fits, splat(scratch.hit.weight[i])));
            }
            mine.slot(slot).set_cards({gather_written(scratch.hit.lo, chosen), gather_written(scratch.hit.hi, chosen)});
            if (!range.codes) return;
            const Vec index = gather_written(scratch.hit.index, chosen);
            mine.slot(slot)[Slots<K>::CODE] = by_deck ? index : gather(range.codes, index);
        });
    }

    FN void temper(u32 step, u32 stages) {
        const u32 before = step ? plan.strengths[step - 1] : 0, strength = plan.strengths[step];
        for (u32 part = 0; part < PARTS; part++) {
            const u32 at = team.lane(part);
            Vec halvings = splat(0);
            KEEP_LOOP for (u32 slot = 0; slot < table.slots(); slot++) {
                if (!table.ranges[slot].boosts) continue;
                const Vec boost = table.ranges[slot].boost(slots.from_lane(at).slot(slot)[Slots<K>::CODE]);
                halvings += scaled(boost, strength) - scaled(boost, before);
            }
            store(scratch.sums + at, as_bits(splat_real(1)));
            store(scratch.values + at, 16 * halvings);
        }
        resample(stages, [](Slots<K>, Vec, Real) {});
        const u64 step_key = next_key();
        KEEP_LOOP for (u32 at = team.rank; at < LANES; at += Team::SPAN) {
            Random random(step_key, at + lane_numbers());
            Mover<K>(tables, table, moves, slots.from_lane(at), row).redraw((u32)plan.redraws, strength, random);
        }
        report.draws += plan.redraws * stages * LANES;
    }

    // Systematic resampling. A particle's weight is its `sums` halved `values` / 16 times. Each lane
    // takes the first `dealt` ranges from its parent, and calls `extend(slots, parent, place)` with
    // a uniform place in the parent's sum. The random offset makes every lane alone a fair draw.
    template <class Extend>
    FN void resample(u32 dealt, Extend extend) {
        team.sync();
        const u32 halvings = least(scratch.values, LANES) / 16;
        for (u32 part = 0; part < PARTS; part++) {
            const u32 at = team.lane(part);
            const Real weight = as_real(load(scratch.sums + at)) * halved(load(scratch.values + at) - 16 * halvings);
            store(scratch.values + at, as_bits(weight));
        }
        team.sync();
        float total = 0;
        KEEP_LOOP for (u32 lane = 0; lane < LANES; lane++) total += as_real(scratch.values[lane]);
        report.fraction *= (double)total / LANES;
        report.exponent -= halvings;

        const u32 offset = (u32)next_key();
        Vec parents[PARTS];
        Real places[PARTS];
        for (u32 part = 0; part < PARTS; part++) {
            const Real point = uniform_real(((team.lane(part) + lane_numbers()) << 27) + offset) * total;
            Vec parent = splat(0);
            Real start = splat_real(0);
            float sum = 0;
            KEEP_LOOP for (u32 lane = 0; lane < LANES; lane++) {
                const Mask reached = (point >= sum) & (splat(scratch.values[lane]) != 0);
                parent = pick(reached, splat(lane), parent);
                start = pick_real(reached, splat_real(sum), start);
                sum += as_real(scratch.values[lane]);
            }
            parents[part] = parent;
            // Offset by the golden ratio per parent, so that equal parents make different choices.
            Real place = (point - start) / as_real(lookup32(scratch.values, parent)) + uniform_real(parent * 0x9e3779b9u);
            places[part] = pick_real(place >= 1.0f, place - 1.0f, place) * as_real(lookup32(scratch.sums, parent));
        }
        KEEP_LOOP for (u32 i = 0; i < dealt; i++) {
            const u32 slot = scratch.order[i];
            inherit(slots.slot(slot), Slot<K>::LO, parents);
            inherit(slots.slot(slot), Slot<K>::HI, parents);
            if (table.ranges[slot].codes) inherit(slots.slot(slot), Slots<K>::CODE, parents);
        }
        for (u32 part = 0; part < PARTS; part++) extend(slots.from_lane(team.lane(part)), parents[part], places[part]);
        team.sync();
    }

    FN void inherit(Words words, u32 word, const Vec (&parents)[PARTS]) const {
        u32* lanes = &words.of_lane(word, 0);
        Vec values[PARTS];
        for (u32 part = 0; part < PARTS; part++) values[part] = lookup32(lanes, parents[part]);
        team.sync();
        for (u32 part = 0; part < PARTS; part++) store(lanes + team.lane(part), values[part]);
    }
};
