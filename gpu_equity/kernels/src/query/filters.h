// The board filters of ranges, such as @SET2+ and @WRAP, for boards that differ from deal to deal.
// ranges/board/ has the same definitions for one known board.
#pragma once
#include "query/spot.h"

template <int K>
struct Filters : Spot<K> {
    using Spot<K>::tables, Spot<K>::hand, Spot<K>::board, Spot<K>::shown;

    // `tier` is 0 for any. `order` is Program::filter_order.
    FN Vec holds(u32 filter, u32 tier, bool or_better, u64 order) const {
        if (filter <= IS_ONEPAIR) return made(filter, tier, or_better, order);
        if (filter >= IS_LOW) return low(filter == IS_LOWDRAW, tier, or_better);
        if (shown > (filter == IS_BDFD ? 3 : 4)) return splat(0);
        if (filter >= IS_FD) return flush_draw(filter == IS_FD ? 4 : 3, tier, or_better);
        const Vec outs = out_ranks();
        return one_if(filter == IS_SD ? outs > 0 : filter == IS_WRAP ? outs > 2 : outs == filter - IS_GUT + 1);
    }

  private:
    static FN Mask in_tier(Vec found, u32 tier, bool or_better) {
        return !tier ? found < ~0u : or_better ? found <= tier : found == tier;
    }

    // The class of two hole cards, a key that orders the class's tiers, and the rank of a lone pair.
    struct Label {
        Vec name, key, pair;
    };

    // Labels the strongest pair in a pool, or collects the keys of one class.
    struct Labeller {
        const LookupTables& tables;
        Vec once, twice, thrice;  // the board's ranks
        u32 collected;
        Vec best;
        Label label;
        Vec keys[6];

        FN bool wanted() const { return true; }

        FN void operator()(Vec key, Vec has, u32 low, u32 high, u32 top) {
            const bool collecting = collected != NOBODY;
            if (!collecting && !any(when(key > best, has) != 0)) return;
            const Label found = label_of(gather(tables.pokerval, key), low, high, top);
            if (collecting) {
                const Mask member = (has != 0) & (found.name == collected) & (found.key > label.key);
                UNROLL for (u32 i = 0; i < 6; i++) keys[i] |= when(member, bit_or_none(found.key - 32 * i));
                return;
            }
            const Mask better = (has != 0) & (key > best);
            best = pick(better, key, best);
            label = {pick(better, found.name, label.name), pick(better, found.key, label.key), pick(better, found.pair, label.pair)};
        }

        FN Label label_of(Vec pokerval, u32 low, u32 high, u32 top) const {
            const Vec category = pokerval >> 24;  // a bit for each category from one pair on
            const Vec first = ((pokerval >> 16) - 2) & 15, third = ((pokerval >> 8) - 2) & 15, fourth = ((pokerval >> 4) - 2) & 15;
            const Mask own_first = ((category & 3) != 0) & ((twice >> first & 1) == 0);
            const Mask own_third = (category == 2) & ((twice >> third & 1) == 0);
            const Vec rank = pick(own_first, first, third), highest = bit_position(once);
            Label is{splat(IS_OTHER), splat(high), splat(0)};
            const auto set = [&](Mask where, Vec name, Vec key) LAMBDA {
                is.name = pick(where, name, is.name), is.key = pick(where, key, is.key);
            };
            set(own_first | own_third, pick(rank > highest, splat(IS_OVERPAIR), splat(IS_PAIR)), rank);
            set((own_first | own_third) & (rank == highest), splat(IS_TOPPAIR), pick(rank == high, splat(low), splat(high)));
            set(own_first & own_third, splat(IS_TWOPAIR), 13 * first + third);
            is.pair = rank;
            set((category == 4) & ((thrice >> first & 1) == 0), pick((twice >> first & 1) != 0, splat(IS_TRIPS), splat(IS_SET)), first);
            set(category == 8, splat(IS_STRAIGHT), first);
            set(category == 16, splat(IS_FLUSH), splat(top));
            set(category == 32, splat(IS_FULL), 13 * first + fourth);
            set(category >= 64, pick(category == 64, splat(IS_QUAD), splat(IS_STRAIGHTFLUSH)), first);
            return is;
        }
    };

    FN Vec made(u32 filter, u32 tier, bool or_better, u64 order) const {
        const Board common(tables, board);
        const Vec either = board.lo | board.hi, both = board.lo & board.hi;
        const Vec thrice = ((both & either >> 16) | (both >> 16 & either)) & SUIT_RANKS;
        Labeller labeller{tables, board.ranks(), paired_ranks(board), thrice, NOBODY, splat(0), {}, {}};
        const Cards deck = without(board.others(), Cards::same(0x0001000100010001ull * ((1u << tables.lowest_rank) - 1)));
        KEEP_LOOP for (u32 pass = 0; pass < 2; pass++) {
            visit_pairs<K>(tables, common, pass ? deck : hand, labeller);
            if (!tier || !any(labeller.label.name == filter)) break;
            labeller.collected = filter;
        }
        const Label is = labeller.label;
        Vec found = splat(1);
        UNROLL for (u32 i = 0; i < 6; i++) found += bits_in(labeller.keys[i]);
        const bool one_pair = filter == IS_ONEPAIR;
        const Mask member = one_pair ? is.name - (u32)IS_PAIR < 3 : is.name == filter;
        const Vec place = pick(is.name < 8, splat((u32)order), splat((u32)(order >> 32))) >> 4 * (is.name & 7) & 15;
        const u32 floor = or_better ? order >> 4 * (one_pair ? IS_OVERPAIR : filter) & 15 : 15;
        return one_if((member & in_tier(one_pair ? 13 - is.pair : found, tier, or_better)) | (place > floor));
    }

    FN Vec flush_draw(u32 cards, u32 tier, bool or_better) const {
        Vec found = splat(0);
        KEEP_LOOP for (u32 suit = 0; suit < 4; suit++) {
            const Vec at_least = SUIT_RANKS & -top_bit(in_suit(hand, suit));
            found |= one_if((this->toward_flush(suit) == cards) & in_tier(bits_in(at_least & ~in_suit(board, suit)), tier, or_better));
        }
        return found;
    }

    // The best straight, from 1 for the lowest, or 0.
    FN Vec straight(Vec held, Vec common) const {
        Vec best = splat(0);
        KEEP_LOOP for (u32 start = tables.lowest_rank; start < 10; start++) {
            const u32 run = start == tables.lowest_rank ? 15 << start | 1 << 12 : 31 << (start - 1);
            const Vec mine = run & held, lacking = run & ~common, second = lacking & (lacking - 1);
            Mask made = (lacking & ~held) == 0;
            if (K > 2) made = made & ((mine & (mine - 1)) != 0) & ((second & (second - 1)) == 0);
            best = pick(made, splat(start + 1), best);
        }
        return best;
    }

    FN Vec out_ranks() const {
        const Vec held = hand.ranks(), common = board.ranks(), now = straight(held, common), left = this->unseen().ranks();
        Vec count = splat(0);
        KEEP_LOOP for (u32 rank = tables.lowest_rank; rank < 13; rank++) {
            const Vec later = straight(held, common | 1 << rank);
            count += when(later > (K > 2 ? now : larger(now, straight(splat(0), common | 1 << rank))), left >> rank & 1);
        }
        return count;
    }

    // Lows come first, then draws, each from best to worst.
    static constexpr u32 DRAW_KEY = 256, NO_LOW_KEY = 512;

    // Two low ranks and the board's three lowest others, as a key.
    FN Vec low_key(u32 pair, Vec common) const {
        const Vec others = common & ~pair, second = others & (others - 1), third = second & (second - 1);
        const Vec ranks = pair | (others ^ (third & (third - 1)));
        return pick(third != 0, ranks, pick(second != 0, ranks + (shown < 5 ? DRAW_KEY : NO_LOW_KEY), splat(NO_LOW_KEY)));
    }

    FN Vec low(bool draw, u32 tier, bool or_better) const {
        const Vec held = hand.low_ranks(), common = board.low_ranks();
        Vec mine = splat(NO_LOW_KEY), better[8];
        UNROLL for (u32 i = 0; i < 8; i++) better[i] = splat(0);
        KEEP_LOOP for (u32 pass = 0; pass < (tier ? 2 : 1); pass++) {
            KEEP_LOOP for (u32 high = 2; high < 256; high *= 2) {
                KEEP_LOOP for (u32 low = 1; low < high; low *= 2) {
                    const Vec key = low_key(high | low, common);
                    mine = pick((held & (high | low)) == (high | low), smaller(mine, key), mine);
                    if (!pass) continue;
                    const Vec bit = key - (draw ? DRAW_KEY : 0);
                    UNROLL for (u32 i = 0; i < 8; i++) better[i] |= when(key < mine, bit_or_none(bit - 32 * i));
                }
            }
        }
        Vec found = splat(1);
        UNROLL for (u32 i = 0; i < 8; i++) found += bits_in(better[i]);
        return one_if(((mine >> 8 == (u32)draw) & in_tier(found, tier, or_better)) | (mine < (draw && or_better && !tier ? DRAW_KEY : 0)));
    }
};
