/* Removing, moving and refitting the keys of one curve, by what that does to a rig in the world. */
#ifndef KT_REDUCE_CURVES_WORLD_KEYS_H
#define KT_REDUCE_CURVES_WORLD_KEYS_H

#include "reduce/curves/shape.h"
#include "reduce/curves/spline_fit.h"
#include "reduce/curves/world_error.h"

typedef struct kt_listed_key {
    kt_key key;
    uint32_t previous; /* KT_NONE at either end */
    uint32_t next;
    uint8_t flags;
    bool failed; /* it could not go, and no neighbour has gone since */
} kt_listed_key;

/* A curve during the search. Its keys are a list, each in the place of the one that it was. */
typedef struct kt_world_curve {
    kt_shape shape; /* of the curve that the search began with */
    kt_listed_key *keys;
    uint32_t count; /* still in the list; 1 once the curve is constant */
    kt_channel channel;
} kt_world_curve;

/* What the curves of a clip share. */
typedef struct kt_key_search {
    kt_world_error error;
    kt_sample_times key_times; /* to which a key may move */
    const keytrim_options *options;
    /* By sample, for the curve at hand: */
    double (*values)[KT_CURVE_WIDTH];
    kt_quadratic *costs[2]; /* of other values: around those that it plays, and around a trial's */
    float *totals;          /* what it costs as it plays */
    kt_rows saved;          /* what it plays, during a trial */
} kt_key_search;

/* Makes the rows of a search whose samples are set. These three return false if memory ran out. */
bool kt_key_search_start(kt_key_search *search, kt_arena *arena);

/* Lists all the keys of an edit. The channel is the caller's to make. */
bool kt_world_curve_start(kt_world_curve *curve, const kt_curve_edit *edit, kt_arena *arena);

/* Gives that edit the keys that are left. */
bool kt_world_curve_finish(const kt_world_curve *curve, kt_curve_edit *edit, kt_arena *arena);

/* In these two, the search's error has entered the curve's nodes, and no point is over its limit,
 * before or after. */

/* Lowers the cost with the keys that there are, and removes each key that adds under `price`. */
void kt_world_curve_reduce(kt_key_search *search, kt_world_curve *curve, double price);

/* Takes back all changes to a curve, if the limits still hold then. */
bool kt_world_curve_restore(kt_key_search *search, const kt_world_curve *curve);

#endif
