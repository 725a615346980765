// What two-card hands gain on their rivals between two boards: the basis of the potentials.
//
// A hand gains half a pot on each rival that was ahead and ends level or behind, and half on each
// that was ahead or level and ends behind. Rivals are kept as bit sets, one for each level and
// one for each card, so a word compares a hand with 64 of them.
#pragma once
#include "poker/pair_ladder.h"

struct Gains {
    enum Stage : u32 { END, NOW };

    static constexpr u32 WORDS = (1326 + 63) / 64;
    static_assert(2 * WORDS <= PairLadder::COLUMNS, "a row of the grid holds a set for each stage");

    u64* holders;  // [card][word]
    u32* end_rows;  // for each hero, its level's first cell at the end, or BLOCKED

    // kernels/specs/ mirrors the size.
    explicit FN Gains(u8* memory) : holders((u64*)memory), end_rows((u32*)(holders + CARDS * WORDS)) {}

    // Takes over the grid of a ladder that has just placed both sides. A level's row gets the set
    // of weaker villains.
    FN void note(Stage stage, const PairLadder& ladder, const Side& hero, const Side& villain,
                 const Team& team) const {
        constexpr u32 COLUMNS = PairLadder::COLUMNS;
        u64* sets = ladder.grid + stage * WORDS;
        team.sync();
        for (u32 word = team.rank; word < WORDS; word += Team::SIZE) {
            KEEP_LOOP for (u32 level = 0; level <= ladder.top; level++) sets[level * COLUMNS + word] = 0;
        }
        if (stage == END) {
            for (u32 i = team.rank; i < CARDS * WORDS; i += Team::SIZE) holders[i] = 0;
            for (u32 i = team.rank; i < hero.count; i += Team::SIZE) {
                const u32 place = hero.places[i];
                end_rows[i] = place >> 16 == PairLadder::NO_KIND ? BLOCKED : ladder.first_cell(place);
            }
        }
        team.sync();
        KEEP_LOOP for (u32 i = team.rank; i < villain.count; i += Team::SIZE) {
            const u32 place = villain.places[i];
            if (place >> 16 == PairLadder::NO_KIND) continue;
            const u64 bit = 1ull << i % 64;
            Team::add(sets[ladder.first_cell(place) + COLUMNS + i / 64], bit);
            if (stage != END) continue;
            Team::add(holders[(place & 255) * WORDS + i / 64], bit);
            Team::add(holders[(place >> 8 & 255) * WORDS + i / 64], bit);
        }
        team.sync();
        for (u32 word = team.rank; word < WORDS; word += Team::SIZE) {
            u64 weaker = 0;
            KEEP_LOOP for (u32 level = 1; level <= ladder.top; level++) {
                weaker = sets[level * COLUMNS + word] |= weaker;
            }
        }
        team.sync();
    }

    // The half pots that a hero gains, once END and then NOW have been noted.
    FN u32 of(u32 index, const PairLadder& ladder, const Side& hero) const {
        if (end_rows[index] == BLOCKED) return 0;
        constexpr u32 UP = PairLadder::COLUMNS;
        const u32 place = hero.places[index];
        const u64 *end = ladder.grid + end_rows[index], *now = ladder.grid + ladder.first_cell(place) + WORDS;
        const u64 *first = holders + (place & 255) * WORDS, *second = holders + (place >> 8 & 255) * WORDS;
        u32 gained = 0;
        KEEP_LOOP for (u32 word = 0; word < WORDS; word++) {
            const u64 blocked = first[word] | second[word];
            gained += count_bits(end[UP + word] & ~(now[UP + word] | blocked));
            gained += count_bits(end[word] & ~(now[word] | blocked));
        }
        return gained;
    }

  private:
    static constexpr u32 CARDS = 52, BLOCKED = ~0u;
};
