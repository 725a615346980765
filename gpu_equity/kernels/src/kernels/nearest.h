// The nearest centroid of each row, for k-means. A unit is NEAREST_ROWS rows, one per lane, so
// every distance is added up in the same order on every machine.
#pragma once
#include "platform/team.h"
#include "poker/header.h"
#include "specs/nearest.h"

constexpr u32 INFINITE_BITS = 0x7f800000;

struct Nearest {
    FIELDS_OF_Nearest

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const u64 start = unit * NEAREST_ROWS;
        KEEP_LOOP for (u32 lane = team.rank; lane < NEAREST_ROWS && start + lane < rows; lane += Team::SPAN) {
            const u64 row = start + lane;
            const u32 held = rows - row < WIDTH ? (u32)(rows - row) : WIDTH;
            u32* transposed = (u32*)team.scratch + lane;  // [columns, LANES]
            KEEP_LOOP for (u32 i = 0; i < WIDTH; i++) {
                const float* point = points + (row + (i < held ? i : 0)) * columns;
                KEEP_LOOP for (u32 c = 0; c < (u32)columns; c++) transposed[c * LANES + i] = as_bits(point[c]);
            }
            Vec label, least;
            if (squared) search<true>(transposed, label, least);
            else search<false>(transposed, label, least);
            u32 found[WIDTH], bits[WIDTH];
            store(found, label);
            store(bits, least);
            for (u32 i = 0; i < WIDTH && i < held; i++) {
                labels[row + i] = found[i];
                distances[row + i] = as_real(bits[i]);
            }
        }
    }

  private:
    static constexpr u32 TOGETHER = 4;  // centroids, so that no addition waits for the one before

    // Distances are compared by their bits, which floats that are not negative allow.
    template <bool SQUARED>
    FN void search(const u32* transposed, Vec& label, Vec& least) const {
        label = splat(0);
        least = splat(INFINITE_BITS);
        KEEP_LOOP for (u32 first = 0; first < (u32)count; first += TOGETHER) {
            const float* centroid[TOGETHER];
            Real sums[TOGETHER] = {};
            // Past the last centroid comes the first again, which cannot beat itself.
            UNROLL for (u32 i = 0; i < TOGETHER; i++) centroid[i] = centroids + (first + i < count ? first + i : 0) * columns;
            KEEP_LOOP for (u32 c = 0; c < (u32)columns; c++) {
                const Real value = as_real(load(transposed + c * LANES));
                UNROLL for (u32 i = 0; i < TOGETHER; i++) {
                    const Real gap = value - centroid[i][c];
                    sums[i] += SQUARED ? gap * gap : as_real(as_bits(gap) & 0x7fffffff);
                }
            }
            UNROLL for (u32 i = 0; i < TOGETHER; i++) {
                label = pick(as_bits(sums[i]) < least, splat(first + i), label);
                least = smaller(as_bits(sums[i]), least);
            }
        }
    }
};

// No way to move the mass costs less than the L1 distance between the two moments. That floor is
// cheap, and rules out all but a few centroids.
struct NearestByTransport {
    struct Ground {
        FIELDS_OF_Ground
    };
    FIELDS_OF_NearestByTransport

    template <int K>
    FN void run(u64 unit, const Team& team) const {
        const TransportMemory own(team.scratch + team.rank * thread_bytes, atoms, ground.places, ground.columns);
        const u64 start = unit * NEAREST_ROWS;
        const float rounding = 1e-5f * (u32)(atoms * ATOM_MASS * ground.columns);
        KEEP_LOOP for (u64 row = start + team.rank; row < start + NEAREST_ROWS && row < rows; row += Team::SIZE) {
            const u32* point = points + row * atoms;
            const u32 likeliest = set_floors(point, own);
            float least = limits ? limits[row] : as_real(INFINITE_BITS);
            u32 label = 0;
            KEEP_LOOP for (u32 turn = 0; turn < (u32)count; turn++) {
                const u32 centroid = turn == 0 ? likeliest : turn - (turn <= likeliest);
                if (own.floors[centroid] * 0.999f - rounding > least) continue;
                const float cost = transport(point, centroid, least, own);
                if (cost < least || (cost == least && centroid < label)) least = cost, label = centroid;
            }
            labels[row] = label;
            distances[row] = least;
        }
    }

  private:
    // Lists the row's distinct places with their masses, and returns how many there are.
    FN u32 set_sources(const u32* point, const TransportMemory& own) const {
        u32 sources = 0;
        KEEP_LOOP for (u32 atom = 0, before = 0; atom < (u32)atoms; atom++) {
            if (!atom || point[atom] != point[atom - 1]) before = atom, sources++;
            own.sources[sources - 1] = point[atom];
            own.unmoved[sources - 1] = (atom + 1 - before) * ATOM_MASS;
        }
        return sources;
    }

    // Returns the centroid with the lowest floor.
    FN u32 set_floors(const u32* point, const TransportMemory& own) const {
        const u32 columns = ground.columns, centroids = count, sources = set_sources(point, own);
        float* __restrict__ moment = own.moment;
        float* __restrict__ floors = own.floors;
        KEEP_LOOP for (u32 c = 0; c < columns; c++) moment[c] = 0;
        KEEP_LOOP for (u32 s = 0; s < sources; s++) {
            const float mass = own.unmoved[s], *place = ground.points + (u64)own.sources[s] * columns;
            KEEP_LOOP for (u32 c = 0; c < columns; c++) moment[c] += mass * place[c];
        }
        KEEP_LOOP for (u32 i = 0; i < centroids; i++) floors[i] = 0;
        KEEP_LOOP for (u32 c = 0; c < columns; c++) {
            const float value = moment[c], *theirs = moments + (u64)c * centroids;
            KEEP_LOOP for (u32 i = 0; i < centroids; i++) floors[i] += as_real(as_bits(value - theirs[i]) & 0x7fffffff);
        }
        u32 lowest = 0;
        KEEP_LOOP for (u32 i = 1; i < centroids; i++) lowest = floors[i] < floors[lowest] ? i : lowest;
        return lowest;
    }

    // In round r, each source in turn fills what room its r-th nearest place has left. It gives up
    // once the cost passes `enough`.
    FN float transport(const u32* point, u32 centroid, float enough, const TransportMemory& own) const {
        const u32 places = ground.places;
        u32 sources = set_sources(point, own);
        KEEP_LOOP for (u32 place = 0; place < places; place++) own.room[place] = masses[(u64)centroid * places + place];
        float cost = 0;
        KEEP_LOOP for (u32 round = 0; sources && cost <= enough; round++) {
            u32 kept = 0;
            KEEP_LOOP for (u32 s = 0; s < sources; s++) {
                const u32 source = own.sources[s], unmoved = own.unmoved[s], at = source * places + round;
                u32& room = own.room[ground.neighbours[at]];
                const u32 moved = unmoved < room ? unmoved : room;
                room -= moved;
                cost += (float)(int)moved * ground.distances[at];
                own.sources[kept] = source;
                own.unmoved[kept] = unmoved - moved;
                kept += moved < unmoved;
            }
            sources = kept;
        }
        return cost;
    }
};

#define KERNELS(X) X(Nearest, 2) X(NearestByTransport, 2)
