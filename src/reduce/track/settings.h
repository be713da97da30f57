/* What a reduction is asked for. */
#ifndef KT_REDUCE_TRACK_SETTINGS_H
#define KT_REDUCE_TRACK_SETTINGS_H

#include "anim/cost.h"
#include "anim/noise.h"
#include "keytrim.h"
#include "reduce/track/common_values.h"

typedef struct kt_reduce_settings {
    double tolerance; /* metres; 0 is lossless */
    double planted;   /* the share of it that a resting node may use */
    keytrim_minimize minimize;
    keytrim_constants constants;
    bool quantize; /* rotations and weights may change to another component type */
    bool dedup;    /* identical values are stored once */
    bool keep_values;
    bool detail; /* the measurements are wanted with detail */
    /* What is known of the players. All false suits any player. */
    bool slerp_only;        /* none plays rotations by nlerp */
    bool faithful_tangents; /* all play cubic tangents as glTF defines them */
    bool unit_rotations;    /* one needs rotations of unit length, to 16 bits or better */
    kt_costs costs;
    kt_common_values common; /* set by kt_reduce, with `dedup` */
    const kt_noise *noises;  /* set by kt_reduce, if anything is to be lossless */
} kt_reduce_settings;

/* Whether some players interpolate a track in a way of their own. All play a level run alike, so
 * only the keys inside those may go. */
static inline bool kt_settings_level_only(const kt_reduce_settings *settings,
                                          const kt_track *track) {
    return track->interpolation == KT_CUBIC ? !settings->faithful_tangents
                                            : track->interpolation == KT_STEP && track->steps_ramp;
}

/* Holds stay still unless joints at rest may use the whole tolerance too. */
static inline bool kt_settings_keep_holds(const kt_reduce_settings *settings) {
    return settings->planted < 1;
}

/* Whether keys are what is to be fewest, or bytes in proportion. If not, gzip has the last word. */
static inline bool kt_settings_count_keys(const kt_reduce_settings *settings) {
    return settings->minimize == KEYTRIM_MINIMIZE_KEYS ||
           (settings->quantize && !settings->costs.compressed);
}

#endif
