// Exact heads-up Omaha, in time linear in the ranges, with each board cut into pieces.
//
// The weight of the villain's combos that a hand beats is, by inclusion and exclusion, a signed sum
// over the subsets of the hand, of the beaten weight that holds the subset. A piece takes the
// subsets whose highest cards are its prefix. So it reads only the combos that hold the prefix, and
// of their other cards only those below it: their tails. It orders both sides by strength and goes
// up the levels, adding the villain's tails to a `SubsetSums`, which each hero hand asks before and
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

struct Piece {
    static constexpr u64 NONE = ~0ull;

    u64 prefix;
    u64 hero_first, hero_count, villain_first, villain_count;  // what it reads of the two lists
    u64 histogram;  // which of a runout's histograms it fills or plays against, or NONE
};

// Some of a range's combos.
struct ComboList {
    const u64* combos;
    const u32* numbers;  // their places in the range; null if the list is the range
    const u64* weights;  // by place in the range; null if all are 1
    u64 room;            // the most that hold one piece's prefix, rounded up to 64

    FN u32 number(u32 at) const { return numbers ? numbers[at] : at; }
    FN u64 weight_of(u32 number) const { return weights ? weights[number] : 1; }
    FN u64 weight_at(u32 at) const { return weights ? weights[number(at)] : 1; }
};

// What the kernels share. It is their last argument.
struct Pieces {
    u64 board, taken;  // taken: every card out of play
    const u64* runouts;
    const u32* copies;  // how many runouts each stands for, or null
    const u32* twins;   // for each combo of the hero's range, the villain's with its cards, or ~0
    ComboList hero, villain;
    u64 piece_count;
    const u64* pieces;  // Piece records
    u64 histogram_count;    // per runout
    const u64* histograms;  // [runout][histogram][level * the board's lows + low]
};

// How the villain's low compares with the hero's.
enum Lows : u32 { WORSE, EQUAL, BETTER, NO_LOWS };

template <int K>
struct PieceSweep {
    struct Entry {
        u64 weight;
        u32 tail, place;  // place: in its list
    };

    // A bucket holds the entries of one level that have one low. Without lows it holds those with
    // one size of tail, so that neighbours take the same branches.
    struct Buckets {
        u32 ends[OmahaLevels::MOST * OmahaLevels::MOST_LOWS + 1];  // ends[0] is 0
        u32 lows;                                                  // a bit for each that occurs
    };

    // The start of the scratch memory. kernels/specs/ mirrors the size.
    struct Memory {
        OmahaLevels levels;
        Buckets hero, villain;
    };
    static constexpr u32 MEMORY_BYTES = 1 << 16;
    static constexpr u32 TAIL_SIZES = Tail<K>::MOST + 1;
    static_assert(sizeof(Memory) <= MEMORY_BYTES, "the lists come after it");

    const Tables& tables;
    const Team& team;
    const Pieces& job;
    const Piece& piece;
    const u32 runout;
    Memory& memory;
    u32 width;  // buckets per level

    FN PieceSweep(const Tables& tables, const Pieces& job, u64 unit, const Team& team)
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
        const u32 size = OmahaLevels::MOST * (tables.hilo ? OmahaLevels::MOST_LOWS : 1);
        return (runout * job.histogram_count + piece.histogram) * size;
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
            else if (piece.histogram != Piece::NONE) read_histogram();
            else order(job.villain, piece.villain_first, piece.villain_count, memory.villain, villains());
        }
    }

    // Gives `tally` the weights that each hero meets in each class of lows: `beaten` and `reached`
    // (beaten or tied) in that order, and later `met`. The last two lack the hero's twin.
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
                climb(tally, lows == EQUAL && !low ? NO_LOWS : (Lows)lows, low, next, from, to);
            }
        }
    }

    // Calls `report(category, sum)` with the weight of the pairs in which the villain has that
    // category, twins aside.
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
    // After `Memory` come some columns for the side that is being ordered, both sides' entries, and
    // the subsets' sums. SUITED has the ranks in the flush suit | the size of the tail << 16.
    enum Column : u32 { PLACES, RANKS, SUITED, TAILS, COLUMNS, LO = RANKS, HI = SUITED, BUCKETS = RANKS };

    FN u32* column(u32 which) const {
        return (u32*)(team.scratch + MEMORY_BYTES) + which * (job.hero.room > job.villain.room ? job.hero.room : job.villain.room);
    }
    FN Entry* heroes() const { return (Entry*)column(COLUMNS); }
    FN Entry* villains() const { return heroes() + job.hero.room; }

    FN u64 tail_cards() const {
        return piece.histogram != Piece::NONE ? 0 : ((piece.prefix & -piece.prefix) - 1) & 0x1fff1fff1fff1fffull;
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

    // Fills the columns, and gives their length.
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

    // Makes the villain an entry with no tail for each level and low.
    FN void read_histogram() const {
        const u64* histogram = job.histograms + histogram_offset();
        const u32 levels = memory.levels.count, lows = memory.levels.lows;
        for (u32 i = team.rank; i < levels * lows; i += Team::SIZE) villains()[i] = {histogram[i], ~0u, 0};
        for (u32 i = team.rank; i <= levels * width; i += Team::SIZE) memory.villain.ends[i] = tables.hilo ? i : i / TAIL_SIZES;
        if (team.rank == 0) memory.villain.lows = ~0u;
        team.sync();
    }

    FN SubsetSums<K> no_sums() const {
        const u32 longest = piece.histogram != Piece::NONE ? 0 : K - count_bits(piece.prefix);
        SubsetSums<K> sums{tables, (u64*)(villains() + job.villain.room), longest};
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
    FN u64 twin_term(const SubsetSums<K>& sums, const Entry& hero) const {
        if (!sums.lacks_term(hero.tail)) return 0;
        const u32 twin = job.twins[job.hero.number(hero.place)];
        return sums.last_term(job.villain.weight_of(twin != ~0u ? twin : 0) & (0ull - (twin != ~0u)));
    }

    // Plays the hero's buckets `low` up to `next` of each level against the villain's `from` up to `to`.
    template <class Tally>
    FN void climb(Tally& tally, Lows lows, u32 low, u32 next, u32 from, u32 to) const {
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
        tally.end_climb(lows);
        const bool twins = lows == EQUAL || lows == NO_LOWS;
        KEEP_LOOP for (u32 level = 0; level < levels;) {
            const u32 category = memory.levels.category_of[level];
            KEEP_LOOP for (const u32 end = next_category(level); level < end; level++) {
                each_hero(level, [&](Entry& hero, u64 weight) { tally.met(lows, hero, weight, twins ? twin_term(sums, hero) : 0); });
            }
            tally.end_category(lows, category);
        }
    }
};

// Fills the histograms. The output is what the other kernels read as `Pieces::histograms`.
struct TallyOmaha {
    Header header;
    Pieces job;

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        PieceSweep<K> sweep(*header.tables, job, unit, team);
        if (sweep.start()) sweep.tally((u64*)header.out + sweep.histogram_offset());
    }
};

// The two ranges as wholes. All units add to one array, [SUMS][Wide::DIGITS], of the weights of
// pairs of combos: by class of lows, those that the hero's high hand beats and those that it beats
// or ties; by class of lows and the hero's category, all pairs; and all by the villain's category.
struct SweepOmahaRanges {
    enum : u32 { BEATEN = 0, REACHED = 4, MET = 8, VILLAIN_CATEGORY = MET + 4 * CATEGORIES,
                 SUMS = VILLAIN_CATEGORY + CATEGORIES };

    Header header;
    Pieces job;

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        PieceSweep<K> sweep(*header.tables, job, unit, team);
        if (!sweep.start()) return;
        sweep.order_both();
        Tally tally{team, (u64*)header.out, sweep.factor()};
        sweep.play(tally);
        sweep.villain_categories([&](u32 category, const Wide& sum) { tally.report(VILLAIN_CATEGORY + category, sum); });
    }

  private:
    struct Tally {
        const Team& team;
        u64* out;
        u64 factor;
        Wide first = {}, second = {};  // beaten and reached; then met and twins

        template <class Entry>
        FN void beaten(const Entry& hero, u64 weight) { first.add_product(hero.weight, weight); }
        template <class Entry>
        FN void reached(const Entry& hero, u64 weight) { second.add_product(hero.weight, weight); }
        template <class Entry>
        FN void met(Lows, const Entry& hero, u64 weight, u64 twin) {
            first.add_product(hero.weight, weight + twin);
            second.add_product(hero.weight, twin);
        }

        FN void end_climb(Lows lows) { flush(BEATEN + lows, REACHED + lows); }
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
            UNROLL for (u32 place = 0; place < Wide::DIGITS; place++) {
                const u64 digit = team.sum(sum.digit(place));
                if (team.rank == 0) Team::add(out[which * Wide::DIGITS + place], factor * digit);
            }
        }
    };
};

// The hero's hands one by one. All units add to one array, modulo 2^64, with a row for each place
// of the hero's list from `first_place` on: the quarters of a pot won, and the weight met.
struct SweepOmahaHands {
    Header header;
    u64 first_place;
    Pieces job;

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        PieceSweep<K> sweep(*header.tables, job, unit, team);
        if (!sweep.start()) return;
        sweep.order_both();
        Tally tally{(u64*)header.out, (u32)first_place, sweep.factor()};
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
        FN void met(Lows lows, const Entry& hero, u64 weight, u64 twin) const {
            const u64 all = weight + twin, halves = hero.weight + twin;
            u64* mine = out + 2 * (u64)(hero.place - first_place);
            Team::add(mine[0], factor * (halves + (lows == NO_LOWS ? halves : (BETTER - lows) * all)));
            Team::add(mine[1], factor * all);
        }

        FN void end_climb(Lows) const {}
        FN void end_category(Lows, u32) const {}
    };
};

#define KERNELS(X) \
    X(TallyOmaha, 4) X(TallyOmaha, 5) X(TallyOmaha, 6) \
    X(SweepOmahaHands, 4) X(SweepOmahaHands, 5) X(SweepOmahaHands, 6) \
    X(SweepOmahaRanges, 4) X(SweepOmahaRanges, 5) X(SweepOmahaRanges, 6)
