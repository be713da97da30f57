/* Choosing one form for a track, by price, among those that its gauge allows. */
#ifndef KT_REDUCE_CHOOSE_H
#define KT_REDUCE_CHOOSE_H

#include "reduce/fitter.h"
#include "reduce/reduce.h"

enum { KT_POOL_SIZE = 24 };

/* The timelines that a window's tracks have paid for so far. All zero but the arena is empty. */
typedef struct kt_pool {
    kt_arena *arena;
    struct kt_timeline {
        const uint32_t *at;
        uint32_t count;
    } lines[KT_POOL_SIZE]; /* shortest first */
    size_t count;
} kt_pool;

/* What was chosen for a track in one window of a long clip, for the other windows to follow. */
typedef struct kt_habit {
    kt_lattice lattice;
    bool all_keys;
} kt_habit;

typedef struct kt_choice {
    const kt_goal *goal;
    double lever;          /* about the share of the tolerance that a deviation of 1 uses */
    double largest;        /* of the track's components */
    const float *rest;     /* NULL if the track cannot go */
    const kt_track *exact; /* its lossless form */
    const kt_habit *habit; /* NULL to choose freely */
    kt_pool *pool;
} kt_choice;

/* The lattices that a track may use, cheapest kind first. Returns how many, at most 3. Filtered
 * ones have their finest precision. */
size_t kt_choose_lattices(const kt_goal *goal, const kt_track *track, double largest,
                          kt_lattice *lattices);

/* Sets `*piece` to the keys in the fitter's window, in `arena`. `habit` may be NULL. */
bool kt_choose(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice, kt_track *piece,
               kt_habit *habit);

/* Whether an earlier piece still passes. If so its timeline enters the pool. */
bool kt_choose_again(const kt_fitter *fitter, kt_pool *pool, const kt_track *piece, bool *passes);

#endif
