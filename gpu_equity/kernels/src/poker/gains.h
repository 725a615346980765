// What two-card hands gain on their rivals between two boards: the basis of the potentials.
//
// A hand gains half a pot on each rival that was ahead and ends level or behind, and half on each
// that was ahead or level and ends behind. Rivals are kept as bit sets, one for each level and
// one for each card, so a word compares a hand with 64 of them.
#pragma once
#include "poker/strength_buckets.h"

struct Gains {
    enum Stage : u32 { END, NOW };

    static_assert(2 * SET_WORDS <= COLUMNS, "a row of the grid holds a set for each stage");

    u64* holders;  // [card][word]
    u32* end_rows;  // for each hero, its level's first cell at the end, or BLOCKED

    // Reuses the grid of `StrengthBuckets`, after both sides are placed. A level's row gets the set
    // of weaker villains.
    FN void note(Stage stage, const StrengthBuckets& buckets, const Side& hero, const Side& villain,
                 const Team& team) const {
        u64* sets = buckets.grid + stage * SET_WORDS;
        team.sync();
        for (u32 word = team.rank; word < SET_WORDS; word += Team::SIZE) {
            KEEP_LOOP for (u32 level = 0; level <= buckets.top; level++) sets[level * COLUMNS + word] = 0;
        }
        if (stage == END) {
            for (u32 i = team.rank; i < CARDS * SET_WORDS; i += Team::SIZE) holders[i] = 0;
            for (u32 i = team.rank; i < hero.count; i += Team::SIZE) {
                const u32 place = hero.places[i];
                end_rows[i] = place >> 16 == StrengthBuckets::NO_KIND ? BLOCKED : buckets.first_cell(place);
            }
        }
        team.sync();
        KEEP_LOOP for (u32 i = team.rank; i < villain.count; i += Team::SIZE) {
            const u32 place = villain.places[i];
            if (place >> 16 == StrengthBuckets::NO_KIND) continue;
            const u64 bit = 1ull << i % 64;
            Team::add(sets[buckets.first_cell(place) + COLUMNS + i / 64], bit);
            if (stage != END) continue;
            Team::add(holders[(place & 255) * SET_WORDS + i / 64], bit);
            Team::add(holders[(place >> 8 & 255) * SET_WORDS + i / 64], bit);
        }
        team.sync();
        for (u32 word = team.rank; word < SET_WORDS; word += Team::SIZE) {
            u64 weaker = 0;
            KEEP_LOOP for (u32 level = 1; level <= buckets.top; level++) {
                weaker = sets[level * COLUMNS + word] |= weaker;
            }
        }
        team.sync();
    }

    // The half pots that a hero gains, once the stages END and then NOW are recorded.
    FN u32 of(u32 index, const StrengthBuckets& buckets, const Side& hero) const {
        if (end_rows[index] == BLOCKED) return 0;
        constexpr u32 UP = COLUMNS;
        const u32 place = hero.places[index];
        const u64 *end = buckets.grid + end_rows[index], *now = buckets.grid + buckets.first_cell(place) + SET_WORDS;
        const u64 *first = holders + (place & 255) * SET_WORDS, *second = holders + (place >> 8 & 255) * SET_WORDS;
        u32 gained = 0;
        KEEP_LOOP for (u32 word = 0; word < SET_WORDS; word++) {
            const u64 blocked = first[word] | second[word];
            gained += count_bits(end[UP + word] & ~(now[UP + word] | blocked));
            gained += count_bits(end[word] & ~(now[word] | blocked));
        }
        return gained;
    }

  private:
    static constexpr u32 BLOCKED = ~0u;
};
