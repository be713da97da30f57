/* What a reduction is asked for. */
#ifndef KT_REDUCE_TRACK_SETTINGS_H
#define KT_REDUCE_TRACK_SETTINGS_H

#include "anim/cost.h"
#include "anim/noise.h"
#include "keytrim.h"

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
    const kt_noise *noises; /* set by kt_reduce, if anything is to be lossless */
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

/* What is to be least. It sets how hard the search tries, and what it trades for what. */
typedef struct kt_objective {
    bool counts_keys; /* keys, or bytes in proportion; if not, a coder has the last word */
    double key_cost;  /* besides its bytes */
    /* The share of the tolerance that one step of a rounded float may use. Its last bits would be
     * noise, which gzip cannot pack. */
    float grid_share;
    double dense;  /* a track thought to need this share of its keys keeps all, without a search */
    double spare;  /* a timeline with over so many times the keys needed is not tried */
    int mends;     /* of one span of a timeline, before it is given up */
    uint32_t beam; /* how many keys each round of the search goes on from */
    int pulls;     /* toward a span's worst sample */
    /* A span that misses by less than these, squared, is worth another try with other values. */
    float worth_refitting;
    float worth_pulling;
} kt_objective;

const kt_objective *kt_objective_of(const kt_reduce_settings *settings);

static inline bool kt_settings_count_keys(const kt_reduce_settings *settings) {
    return kt_objective_of(settings)->counts_keys;
}

#endif
