/* A swaying chain of joints inside a skinned tube, and a slow, plain way to measure it that shares
 * no arithmetic with the library's. */
#ifndef KT_TESTS_CHAIN_H
#define KT_TESTS_CHAIN_H

#include "anim/rig.h"

enum { CHAIN_MOST_JOINTS = 16 };

typedef struct chain {
    kt_rig rig;   /* one metre long, with its size measured */
    kt_clip clip; /* one rotation track for each joint, in order, at 30 keys a second */
} chain;

chain chain_make(kt_job *job, uint32_t joint_count, uint32_t key_count);

/* A linear track of floats that uses the two arrays. */
kt_track float_track(kt_path path, uint32_t width, uint32_t count, const float *times,
                     const float *values);

/* The farthest that a vertex or shell point of the chain moves between its clip and `after`. */
double chain_error(const chain *self, const kt_clip *after);

#endif
