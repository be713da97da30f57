/* What a reduction is asked for. */
#ifndef KT_REDUCE_TRACK_SETTINGS_H
#define KT_REDUCE_TRACK_SETTINGS_H

#include "anim/cost.h"
#include "keytrim.h"

typedef struct kt_reduce_settings {
    double tolerance; /* metres; 0 is lossless */
    double planted;   /* the share of it that a resting node may use */
    keytrim_minimize minimize;
    keytrim_constants constants;
    bool quantize; /* rotations and weights may change to another component type */
    bool dedup;    /* identical values are stored once */
    bool keep_values;
    kt_costs costs;
} kt_reduce_settings;

#endif
