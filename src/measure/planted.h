/* Finding when a node's origin is planted, and how far it is off then. */
#ifndef KT_MEASURE_PLANTED_H
#define KT_MEASURE_PLANTED_H

#include "anim/sample.h"
#include "anim/times.h"

/* The path of one node's origin over part of a clip, and what counts as planted for it. */
typedef struct kt_origin_path {
    kt_sample_times all; /* the clip's */
    size_t first;        /* the samples that the rows hold */
    size_t count;
    kt_rows rows;  /* 4: the original's origin, and its squared error */
    double radius; /* how far it may wander and be at rest */
    double ground;
    double band; /* how far from that height it is on the ground; negative if it never is */
    bool wide; /* it is on the ground also if that lies on the way to the sample before or after */
} kt_origin_path;

/* The first of the rows' samples from `s` to before `end` at which the origin is planted and more
 * than `bar` off, or else `end`. */
KT_DECLARE_KERNEL(size_t, kt_planted_find, const kt_origin_path *path, size_t s, size_t end,
                  double bar);

#endif
