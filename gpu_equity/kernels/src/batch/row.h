// One row of a batch: its checked cards and its pots, in the team's shared memory.
#pragma once
#include "batch/plan.h"

FN u32 status_of(Status status, u32 detail) { return status | detail << STATUS_BITS; }

template <int K>
struct Row {
    const LookupTables& tables;
    const Rows& rows;
    const u64 index;
    const RowPlan<K>& plan;
    const Team& team;
    const BatchShared shared;
    const BatchScratch scratch;
    u64 board = 0, taken;  // `taken` has the known and dead cards, and those that the deck lacks
    u32 pots = 1;
    u32 status = SOLVED;

    FN Row(const LookupTables& tables, const Rows& rows, u64 index, const RowPlan<K>& plan, const Team& team)
        : tables(tables), rows(rows), index(index), plan(plan), team(team), shared(team.shared),
          scratch(team.scratch, room(rows), rows.stakes ? room(rows) * room(rows) : 0),
          taken(0x0001000100010001ull * ((1u << tables.lowest_rank) - 1)) {
        u32 seat = 0;
        KEEP_LOOP for (u32 column = 0; column < rows.seats; column++) {
            if (!rows.has(index, column)) continue;
            const u64 known = column < rows.card_seats ? read(rows.hand<K>(index, column), K) : 0;
            if (team.rank == 0 && seat < ROW_SEATS) shared.known[seat] = known, shared.columns[seat] = column;
            seat++;
        }
        board = read(rows.boards.of(index), (u32)rows.boards.size);
        const u32 dead = count_bits(read(rows.dead.of(index), (u32)rows.dead.size));
        team.sync();
        if (plan.way == RowPlan<K>::REFUSE) fail(seat ? DECK_TOO_SMALL : NO_SEATS, seat + 32 * dead);
        if (rows.stakes) check_stakes();
        if (rows.stakes && !status && seat <= ROW_SEATS) divide_stakes();
    }

    // Keeps the first fault.
    FN void fail(Status fault, u32 detail) { status = status ? status : status_of(fault, detail); }

    FN bool ranged(u32 seat) const { return rows.ranged(shared.columns[seat]); }
    FN const Opponent& opponent(u32 seat) const { return rows.opponent(shared.columns[seat]); }
    FN u32 unknown(u32 seat) const { return ranged(seat) ? 0 : K - count_bits(shared.known[seat]); }
    FN double stake(u32 seat) const { return rows.stakes[index * rows.seats + shared.columns[seat]]; }

    // Whether two seats have the same range, and so the same equity.
    FN bool alike(u32 seat, u32 other) const {
        if (ranged(seat) && ranged(other)) return opponent(seat).first_alike == opponent(other).first_alike;
        return unknown(seat) == K && unknown(other) == K;
    }

    // The ranks of the known board cards, in the last of five nibbles.
    FN u32 board_ranks() const {
        u32 nibbles = 0;
        for (u64 rest = board; rest; rest &= rest - 1) nibbles = nibbles << 4 | (lowest_bit(rest) & 15);
        return nibbles << 4 * plan.needs;
    }

  private:
    static FN u32 room(const Rows& rows) { return rows.seats < ROW_SEATS ? (u32)rows.seats : ROW_SEATS; }

    FN u64 read(const u8* cards, u32 size) {
        u64 mask = 0;
        for (u32 i = 0; i < size; i++) {
            const u32 card = cards[i];
            if (card == NO_CARD) continue;
            const u64 bit = 1ull << (16 * (card & 3) + (card >> 2 & 15));
            if (card >= CARDS || card < 4 * tables.lowest_rank) fail(BAD_CARD, card);
            else if (taken & bit) fail(REPEATED_CARD, card);
            taken |= bit, mask |= bit;
        }
        return mask;
    }

    FN void check_stakes() {
        KEEP_LOOP for (u32 column = 0; column < rows.seats; column++) {
            const double chips = rows.stakes[index * rows.seats + column];
            if (!(chips <= 1e100 && (rows.has(index, column) ? chips > 0 : chips >= 0))) fail(BAD_STAKE, column);
        }
    }

    // There is a pot for each distinct stake of a present seat. Absent seats have folded: their
    // chips stay in the pots, and any above the largest present stake join the last one.
    FN void divide_stakes() {
        pots = 0;
        KEEP_LOOP for (double below = 0;; pots++) {
            u32 eligible = 0, higher = 0;
            double level = 1e101;
            for (u32 seat = 0; seat < plan.seats; seat++) {
                if (stake(seat) > below) eligible |= 1u << seat, level = stake(seat) < level ? stake(seat) : level;
            }
            if (!eligible) break;
            for (u32 seat = 0; seat < plan.seats; seat++) higher |= stake(seat) > level;
            double amount = 0;
            for (u32 column = 0; column < rows.seats; column++) {
                const double chips = rows.stakes[index * rows.seats + column];
                if (chips > below) amount += (higher && chips > level ? level : chips) - below;
            }
            if (team.rank == 0) shared.amounts[pots] = amount, shared.eligible[pots] = eligible;
            below = level;
        }
        team.sync();
    }
};
