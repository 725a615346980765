// A histogram of the amounts that the players win in a deal, over all its boards and runs.
//
// A team lists the distinct amounts as it meets them, so the common ones come first and a search is
// short. That order depends on the machine, and the counts do not. A key's low half is in units of
// POT per board. Its high half is the rest of a tie of 17, 19 or 23 seats, as in Pot::aside.
#pragma once
#include "platform/team.h"
#include "specs/amounts.h"

struct Amounts : AmountsScratch {
    u32 players, room;
    u32 size;  // above `room` once an amount has found no place

    FN Amounts(void* scratch, u32 players, u32 room, u32 size = 0)
        : AmountsScratch(scratch, players, room), players(players), room(room), size(size) {}

    FN u32 listed() const { return size < room ? size : room; }

    // The counts of one entry and player, by lane. They are numbered entry * players + player.
    FN u32* lanes(u32 number) const { return counts + number * LANES; }

    // Counts an amount in the lanes from `at` on where `live` is 1. The whole team must call it.
    FN void count(u32 player, Vec amount, Vec leftover, Vec live, u32 at, const Team& team) {
        KEEP_LOOP for (u32 entry = 0, waiting; (waiting = team.ballot(live != 0)); entry++) {
            if (entry == room) {
                size = room + 1;
                return;
            }
            if (entry == size) add_entry(amount, leftover, lowest_bit(waiting), team);
            const u64 key = keys[entry];
            const Vec hit = when((amount == (u32)key) & (leftover == (u32)(key >> 32)), live);
            u32* mine = lanes(entry * players + player) + at;
            store(mine, load(mine) + hit);
            live ^= hit;
        }
    }

    // Writes the start of a histogram, and returns the place of its counts.
    template <class Output>
    FN Output* write_keys(Output* out, const Team& team) const {
        if (team.rank == 0) out[0] = size;
        KEEP_LOOP for (u32 entry = team.rank; entry < listed(); entry += Team::SIZE) out[1 + entry] = keys[entry];
        return out + 1 + room;
    }

  private:
    FN void add_entry(Vec amount, Vec leftover, u32 lane, const Team& team) {
        const Mask chosen = team.rank + lane_numbers() == lane;
        const u64 key = team.sum_span(when(chosen, amount)) | (u64)team.sum_span(when(chosen, leftover)) << 32;
        if (team.rank == 0) keys[size] = key;
        KEEP_LOOP for (u32 i = team.rank; i < players * LANES; i += Team::SIZE) lanes(size * players)[i] = 0;
        size++;
        team.sync();
    }
};
