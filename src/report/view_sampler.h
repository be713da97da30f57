/* Playing both versions of one track as people read them: a quaternion becomes Euler angles. */
#ifndef KT_REPORT_VIEW_SAMPLER_H
#define KT_REPORT_VIEW_SAMPLER_H

#include "report/view.h"

/* Steps through the times at which a track is sampled: the keys of both sides, and some between. */
typedef struct kt_view_cursor {
    const kt_track_view *view;
    uint32_t between; /* samples from one key to the next */
    bool jumps;       /* the last of those lies just before that next key */
    uint32_t next[2]; /* by side, the key that comes next */
    uint32_t step;    /* how many of the samples between have been taken */
    float key_time;
    float time;
    unsigned keys; /* a bit for each side that has a key at `time` */
} kt_view_cursor;

kt_view_cursor kt_view_cursor_start(const kt_track_view *view);

/* Moves to the next time; false after the last. */
bool kt_view_cursor_advance(kt_view_cursor *cursor);

typedef struct kt_view_sampler {
    const kt_track_view *view;
    uint32_t width; /* of what it gives: 3 for a quaternion */
    bool degrees;
    const char *order; /* for a quaternion, the axes in the order of turning; else NULL */
    float *values[2];  /* by side; a side with no keys repeats the other */
    float difference;  /* the largest in a component, or for a quaternion the angle between */
    float previous[3]; /* the last angles, from which the next go on past 180 degrees */
} kt_view_sampler;

/* Whether the track has keys, in order and of one width on both sides. */
bool kt_view_is_playable(const kt_track_view *view);

/* The view is playable, and `room` holds twice its width. */
kt_view_sampler kt_view_sampler_start(const kt_track_view *view, float *room);

/* Sets `values` and `difference`. */
void kt_view_sample(kt_view_sampler *sampler, float time);

#endif
