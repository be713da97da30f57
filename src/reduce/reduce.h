/* Choosing the keys of whole clips. */
#ifndef KT_REDUCE_REDUCE_H
#define KT_REDUCE_REDUCE_H

#include "anim/measure.h"

/* What a format charges besides the keys themselves, in bytes as shipped. */
typedef struct kt_costs {
    /* Keys are delta-coded and gzipped, and may take the filtered forms of anim/storage.h. */
    bool compressed;
    float channel;    /* for a track to exist at all */
    float values;     /* to describe an array of values that no other track has */
    float timeline;   /* to describe an array of times that no other track has */
    float normalized; /* more, if those values are integers */
} kt_costs;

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

/* Fills `results[c]` with the tracks of `clips[c]`, in the same order. Their arrays lie in the
 * job's arena, or are the originals'. Each clip keeps its start, its end and at least one track. If
 * the goal or any node has a tolerance, `measurements[c]` is what the verifying pass found, without
 * detail; else only its `curve` is set. */
bool kt_reduce(kt_job *job, const kt_rig *rig, const kt_clip *clips, size_t clip_count,
               const kt_reduce_settings *settings, kt_clip *results, kt_measurement *measurements);

#endif
