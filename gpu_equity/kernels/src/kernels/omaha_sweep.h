// Exact heads-up Omaha, in time linear in the ranges, with each board cut into pieces.
//
// The weight of the villain's combos that a hand beats is, by inclusion and exclusion, a signed sum
// over the subsets of the hand, of the beaten weight that holds the subset. A piece takes the
// subsets whose highest cards are its prefix. So it reads only the combos that hold the prefix, and
// of their other cards only those below it: their tails. It orders both sides by strength and goes
// up the levels, adding the villain's tails to a `SubsetSums`, which each hero hand queries before and
// after its own level. In hi-lo this is repeated for each low that the hero holds, against the
// villain's worse, equal and better lows.
//
// Where too many combos hold a prefix, longer prefixes take the larger subsets, and one term is
// left: that of the prefix itself. `TallyOmaha` sums the villain's weight for it by strength, and
// each piece then plays some of the hero's combos against that histogram.
//
// A unit is one piece on one runout. All sums are integers, so the cut does not change a result.
#pragma once
#include "platform/wide.h"
#include "poker/omaha_levels.h"
#include "poker/subset_sums.h"
#include "specs/omaha_sweep.h"

struct Piece {
    FIELDS_OF_Piece
};

struct ComboList {
    FIELDS_OF_ComboList

    FN u32 number(u32 at) const { return numbers ? numbers[at] : at; }
    FN u64 weight_of(u32 number) const { return weights ? weights[number] : 1; }
    FN u64 weight_at(u32 at) const { return weights ? weights[number(at)] : 1; }
};

struct Pieces {
    FIELDS_OF_Pieces
};

template <int K>
struct PieceSweep {
    struct Entry {
        u64 weight;
        u32 tail, place;  // place: in its list
    };

    // A bucket holds the entries of one level that have one low. Without lows it holds those with
    // one size of tail, so that neighbours take the same branches.
    struct Buckets {
        u32 ends[MOST_LEVELS * MOST_LOWS + 1];  // ends[0] is 0
        u32 lows;                                                  // a bit for each low that occurs
    };

    // The start of the scratch memory.
    struct Memory {
        OmahaLevels levels;
        Buckets hero, villain;
    };
    static constexpr u32 TAIL_SIZES = Tail<K>::MOST + 1;
    static_assert(sizeof(Memory) <= FIXED_BYTES && sizeof(Entry) == 8 * ENTRY_WORDS &&
                  sizeof(Piece) == Piece::PACKED_BYTES, "see specs/omaha_sweep.py");

    const LookupTables& tables;
    const Team& team;
    const Pieces& job;
    const Piece& piece;
    const u32 runout;
    Memory& memory;
    u32 width;  // buckets per level

    FN PieceSweep(const LookupTables& tables, const Pieces& job, u64 unit, const Team& team)
        : tables(tables), team(team), job(job), piece(((const Piece*)job.pieces)[unit % job.piece_count]),
          runout((u32)(unit / job.piece_count)), memory(*(Memory*)team.scratch) {}

    // False if the runout takes a card of the prefix.
    FN bool start() {
        if (piece.prefix & job.runouts[runout]) return false;
        memory.levels.number(tables, job.board | job.runouts[runout], *(Levels*)team.shared, team);
        width = tables.hilo ? memory.levels.lows : TAIL_SIZES;
        return true;
    }

    // The factor of this unit's terms.
    FN u64 factor() const {
        const u64 copies = job.copies ? job.copies[runout] : 1;
        return count_bits(piece.prefix) % 2 ? -copies : copies;
    }

    FN u64 histogram_offset() const {
        return (runout * job.histogram_count + piece.histogram) * histogram_size(tables.hilo);
    }

    FN void tally(u64* histogram) const {
        const u32 count = describe(job.villain, (u32)piece.villain_first, (u32)piece.villain_count);
        const u32 *places = column(PLACES), *ranks = column(RANKS), *suited = column(SUITED);
        const u32 lows = memory.levels.lows;
        const ComboList list = job.villain;
        KEEP_LOOP for (u32 i = team.rank; i < count; i += Team::SIZE) {
            const u32 low = lows > 1 ? memory.levels.low(ranks[i]) : 0;
            Team::add(histogram[memory.levels.level(ranks[i], suited[i] & SUIT_RANKS) * lows + low], list.weight_at(places[i]));
        }
    }

    FN void order_both() const {
        KEEP_LOOP for (u32 side = 0; side < 2; side++) {
            if (!side) order(job.hero, piece.hero_first, piece.hero_count, memory.hero, heroes());
            else if (piece.histogram != NO_HISTOGRAM) read_histogram();
            else order(job.villain, piece.villain_first, piece.villain_count, memory.villain, villains());
        }
    }

    // Gives `tally` the weights that each hero meets in each class of lows: `beaten` and `reached`
    // (beaten or tied) in that order, and later `met`. The last two leave out the villain's combo
    // with the hero's own cards, whose term `met` is given separately.
    template <class Tally>
    FN void play(Tally& tally) const {
        const bool hilo = tables.hilo;
        KEEP_LOOP for (u32 low = 0; low < memory.levels.lows; low++) {
            if (hilo && !(memory.hero.lows >> low & 1)) continue;
            KEEP_LOOP for (u32 lows = WORSE; lows <= BETTER; lows++) {
                const u32 next = hilo ? low + 1 : width;
                const u32 from = lows == WORSE ? 0 : lows == EQUAL ? low : next;
                const u32 to = lows == WORSE ? low : lows == EQUAL ? next : width;
                if (hilo ? !(memory.villain.lows & ((1u << to) - (1u << from))) : from == to) continue;
                play_levels(tally, lows == EQUAL && !low ? NO_LOWS : (Lows)lows, low, next, from, to);
            }
        }
    }

    // Calls `report(category, sum)` with the weight of the pairs in which the villain has that
    // category, without the term of identical combos.
    template <class Report>
    FN void villain_categories(Report report) const {
        SubsetSums<K> sums = no_sums();
        add(sums, heroes(), 0, memory.hero.ends[memory.levels.count * width]);
        const Entry* entries = villains();
        KEEP_LOOP for (u32 level = 0, next; level < memory.levels.count; level = next) {
            next = next_category(level);
            const u32 begin = memory.villain.ends[level * width], end = memory.villain.ends[next * width];
            Wide sum;
            KEEP_LOOP for (u32 i = begin + team.rank; i < end; i += Team::SIZE) {
                sum.add_product(entries[i].weight, sums.unblocked(entries[i].tail));
            }
            if (begin < end) report(memory.levels.category_of[level], sum);
        }
    }

  private:
    // Columns for the side that is being sorted. SUITED has the ranks in the flush suit | the size of
    // the tail << 16.
    enum Column : u32 { PLACES, RANKS, SUITED, TAILS, COLUMNS, LO = RANKS, HI = SUITED, BUCKETS = RANKS };
    static_assert(COLUMNS == SORT_COLUMNS, "see specs/omaha_sweep.py");

    FN u64 larger_room() const { return job.hero.room > job.villain.room ? job.hero.room : job.villain.room; }
    FN PieceScratch scratch() const { return {team.scratch, larger_room(), job.hero.room, job.villain.room}; }
    FN u32* column(u32 which) const { return scratch().columns + which * larger_room(); }
    FN Entry* heroes() const { return (Entry*)scratch().heroes; }
    FN Entry* villains() const { return (Entry*)scratch().villains; }

    FN u64 tail_cards() const {
        return piece.histogram != NO_HISTOGRAM ? 0 : ((piece.prefix & -piece.prefix) - 1) & 0x1fff1fff1fff1fffull;
    }

    // Lists the combos that hold the prefix and no card that is out of play, as PLACES, LO and HI.
    FN u32 select(const u64* combos, u32 first, u32 count) const {
        const Cards prefix = Cards::same(piece.prefix);
        const Cards tested = Cards::same(piece.prefix | job.taken | job.runouts[runout]);
        u32 *places = column(PLACES), *lo = column(LO), *hi = column(HI), found = 0;
        auto keep = [&](u32 to, u32 place) {
            const u64 combo = combos[place];
            places[to] = place, lo[to] = (u32)combo, hi[to] = (u32)(combo >> 32);
        };
        KEEP_LOOP for (u32 at = first, end = first + count; at < end; at += 64) {
            u64 kept = 0;
            UNROLL for (u32 step = 0; step < 64; step += Team::SPAN) {
                const Cards cards = Cards::from(combos, at + step + team.rank, end);
                kept |= (u64)team.ballot((cards ^ prefix).shared_with(tested) == 0) << step;
            }
            if (end - at < 64) kept &= (1ull << (end - at)) - 1;
            if (Team::SIZE == 1) {
                for (; kept; kept &= kept - 1) keep(found++, at + lowest_bit(kept));
                continue;
            }
            for (u32 i = team.rank; i < 64; i += Team::SIZE) {
                if (kept >> i & 1) keep(found + count_bits(kept & ((1ull << i) - 1)), at + i);
            }
            found += count_bits(kept);
        }
        team.sync();
        return found;
    }

    // Fills the columns, and returns their length.
    FN u32 describe(const ComboList& list, u32 first, u32 listed) const {
        const u32 count = select(list.combos, first, listed);
        const Board board(tables, Cards::same(job.board | job.runouts[runout]));
        const Cards below = Cards::same(tail_cards());
        u32 *lo = column(LO), *hi = column(HI), *tails = column(TAILS);
        KEEP_LOOP for (u32 at = team.rank; at < count; at += Team::SPAN) {
            const Cards cards{load(lo + at), load(hi + at)}, tail{cards.lo & below.lo, cards.hi & below.hi};
            const Vec sizes = count_bits_by_half(tail.lo) + count_bits_by_half(tail.hi);
            store(lo + at, OmahaLevels::ranks_of(cards));
            store(hi + at, board.in_flush_suit(cards) | ((sizes + (sizes << 16)) & 0xffff0000));
            store(tails + at, Tail<K>::pack(tail));
        }
        team.sync();
        return count;
    }

    // A counting sort.
    FN void order(const ComboList& given, u64 first, u64 listed, Buckets& buckets, Entry* entries) const {
        const ComboList list = given;
        const u32 count = describe(list, (u32)first, (u32)listed), width = this->width;
        const u32 size = (memory.levels.count * width + LANES - 1) / LANES * LANES;
        const bool hilo = tables.hilo;
        const u32 *places = column(PLACES), *ranks = column(RANKS), *suited = column(SUITED), *tails = column(TAILS);
        u32 *bucket_of = column(BUCKETS), *ends = buckets.ends + 1;
        for (u32 i = team.rank; i <= size; i += Team::SIZE) buckets.ends[i] = 0;
        if (team.rank == 0) buckets.lows = 0;
        team.sync();
        u32 lows = 0;
        KEEP_LOOP for (u32 i = team.rank; i < count; i += Team::SIZE) {
            const u32 within = hilo ? memory.levels.low(ranks[i]) : suited[i] >> 16;
            const u32 bucket = memory.levels.level(ranks[i], suited[i] & SUIT_RANKS) * width + within;
            bucket_of[i] = bucket;
            lows |= 1u << within;
            Team::add(ends[bucket], 1u);
        }
        Team::set_bits(buckets.lows, lows);
        team.sync();
        KEEP_LOOP for (u32 i = team.rank, before = 0; i < size; i += Team::SIZE) ends[i] = team.running_sum(ends[i], before);
        team.sync();
        KEEP_LOOP for (u32 i = team.rank; i < count; i += Team::SIZE) {
            entries[Team::add(ends[bucket_of[i]], 1u)] = {list.weight_at(places[i]), tails[i], places[i]};
        }
        team.sync();
    }

    // Represents the villain by one entry per level and low, with an empty tail.
    FN void read_histogram() const {
        const u64* histogram = job.histograms + histogram_offset();
        const u32 levels = memory.levels.count, lows = memory.levels.lows;
        for (u32 i = team.rank; i < levels * lows; i += Team::SIZE) villains()[i] = {histogram[i], ~0u, 0};
        for (u32 i = team.rank; i <= levels * width; i += Team::SIZE) memory.villain.ends[i] = tables.hilo ? i : i / TAIL_SIZES;
        if (team.rank == 0) memory.villain.lows = ~0u;
        team.sync();
    }

    FN SubsetSums<K> no_sums() const {
        const u32 longest = piece.histogram != NO_HISTOGRAM ? 0 : K - count_bits(piece.prefix);
        SubsetSums<K> sums{tables, scratch().sums, longest};
        sums.clear(count_bits(tail_cards()), team);
        return sums;
    }

    FN void add(SubsetSums<K>& sums, const Entry* entries, u32 begin, u32 end) const {
        u64 added = 0;
        team.sync();
        KEEP_LOOP for (u32 i = begin + team.rank; i < end; i += Team::SIZE) {
            const Entry entry = entries[i];
            sums.add(entry.tail, entry.weight);
            added += entry.weight;
        }
        sums.total += team.sum(added);
        team.sync();
    }

    FN u32 next_category(u32 level) const {
        const u32 category = memory.levels.category_of[level];
        while (++level < memory.levels.count && memory.levels.category_of[level] == category) {}
        return level;
    }

    // The term of the villain's combo with a hero's cards, if `sums` lacks it.
    FN u64 same_combo_term(const SubsetSums<K>& sums, const Entry& hero) const {
        if (!sums.lacks_term(hero.tail)) return 0;
        const u32 same = job.same_combos[job.hero.number(hero.place)];
        return sums.last_term(job.villain.weight_of(same != ~0u ? same : 0) & (0ull - (same != ~0u)));
    }

    // Plays the hero's buckets `low` up to `next` of each level against the villain's `from` up to `to`.
    template <class Tally>
    FN void play_levels(Tally& tally, Lows lows, u32 low, u32 next, u32 from, u32 to) const {
        SubsetSums<K> sums = no_sums();
        Entry* const entries = heroes();
        const u32 levels = memory.levels.count;
        auto each_hero = [&](u32 level, auto visit) {
            const u32* ends = memory.hero.ends + level * width;
            KEEP_LOOP for (u32 i = ends[low] + team.rank, end = ends[next]; i < end; i += Team::SIZE) {
                visit(entries[i], sums.unblocked(entries[i].tail));
            }
        };
        KEEP_LOOP for (u32 level = 0; level < levels; level++) {
            const u32* ends = memory.villain.ends + level * width;
            each_hero(level, [&](Entry& hero, u64 weight) { tally.beaten(hero, weight); });
            if (ends[from] < ends[to]) add(sums, villains(), ends[from], ends[to]);
            each_hero(level, [&](Entry& hero, u64 weight) { tally.reached(hero, weight); });
        }
        tally.end_levels(lows);
        const bool same_low = lows == EQUAL || lows == NO_LOWS;
        KEEP_LOOP for (u32 level = 0; level < levels;) {
            const u32 category = memory.levels.category_of[level];
            KEEP_LOOP for (const u32 end = next_category(level); level < end; level++) {
                each_hero(level, [&](Entry& hero, u64 weight) { tally.met(lows, hero, weight, same_low ? same_combo_term(sums, hero) : 0); });
            }
            tally.end_category(lows, category);
        }
    }
};

// Fills the histograms. The output is what the other kernels read as `Pieces::histograms`.
struct TallyOmaha {
    FIELDS_OF_TallyOmaha

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        PieceSweep<K> sweep(*header.tables, job, unit, team);
        if (sweep.start()) sweep.tally(header.out + sweep.histogram_offset());
    }
};

// Totals of range against range. All units add to one array, [SUMS][DIGITS], of the weights of
// pairs of combos: by class of lows, those that the hero's high hand beats and those that it beats
// or ties; by class of lows and the hero's category, all pairs; and all by the villain's category.
struct SweepOmahaRanges {
    FIELDS_OF_SweepOmahaRanges

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        PieceSweep<K> sweep(*header.tables, job, unit, team);
        if (!sweep.start()) return;
        sweep.order_both();
        Tally tally{team, header.out, sweep.factor()};
        sweep.play(tally);
        sweep.villain_categories([&](u32 category, const Wide& sum) { tally.report(VILLAIN_CATEGORY + category, sum); });
    }

  private:
    struct Tally {
        const Team& team;
        u64* out;
        u64 factor;
        Wide first = {}, second = {};  // beaten and reached; then met, and the term of identical combos

        template <class Entry>
        FN void beaten(const Entry& hero, u64 weight) { first.add_product(hero.weight, weight); }
        template <class Entry>
        FN void reached(const Entry& hero, u64 weight) { second.add_product(hero.weight, weight); }
        template <class Entry>
        FN void met(Lows, const Entry& hero, u64 weight, u64 same) {
            first.add_product(hero.weight, weight + same);
            second.add_product(hero.weight, same);
        }

        FN void end_levels(Lows lows) { flush(BEATEN + lows, REACHED + lows); }
        FN void end_category(Lows lows, u32 category) {
            report(VILLAIN_CATEGORY + category, second);
            flush(MET + lows * CATEGORIES + category, REACHED + lows);
        }

        FN void flush(u32 first_sum, u32 second_sum) {
            report(first_sum, first), report(second_sum, second);
            first = second = Wide{};
        }

        FN void report(u32 which, const Wide& sum) const {
            if (!team.sum((sum.low | sum.high) != 0)) return;
            UNROLL for (u32 place = 0; place < DIGITS; place++) {
                const u64 digit = team.sum(sum.digit(place));
                if (team.rank == 0) Team::add(out[which * DIGITS + place], factor * digit);
            }
        }
    };
};

// Results per hero hand. All units add to one array, modulo 2^64, with a row for each place
// of the hero's list from `first_place` on: the quarters of a pot won, and the weight met.
struct SweepOmahaHands {
    FIELDS_OF_SweepOmahaHands

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        PieceSweep<K> sweep(*header.tables, job, unit, team);
        if (!sweep.start()) return;
        sweep.order_both();
        Tally tally{header.out, (u32)first_place, sweep.factor()};
        sweep.play(tally);
    }

  private:
    // A hero's own weight plays no part, so that field keeps the halves of the high pot that it wins.
    struct Tally {
        u64* out;
        u32 first_place;
        u64 factor;

        template <class Entry>
        FN void beaten(Entry& hero, u64 weight) const { hero.weight = weight; }
        template <class Entry>
        FN void reached(Entry& hero, u64 weight) const { hero.weight += weight; }
        template <class Entry>
        FN void met(Lows lows, const Entry& hero, u64 weight, u64 same) const {
            const u64 all = weight + same, halves = hero.weight + same;
            u64* mine = out + HAND_SUMS * (u64)(hero.place - first_place);
            Team::add(mine[QUARTERS_WON], factor * (halves + (lows == NO_LOWS ? halves : (BETTER - lows) * all)));
            Team::add(mine[WEIGHT_MET], factor * all);
        }

        FN void end_levels(Lows) const {}
        FN void end_category(Lows, u32) const {}
    };
};

#define KERNELS(X) \
    X(TallyOmaha, 4) X(TallyOmaha, 5) X(TallyOmaha, 6) \
    X(SweepOmahaHands, 4) X(SweepOmahaHands, 5) X(SweepOmahaHands, 6) \
    X(SweepOmahaRanges, 4) X(SweepOmahaRanges, 5) X(SweepOmahaRanges, 6)
