/* A clip's glTF tracks or Unity curves, seen alike: as key times and values, before and after. */
#ifndef KT_REPORT_VIEW_H
#define KT_REPORT_VIEW_H

#include "report/outcome.h"

/* Key times that one or more tracks have. */
typedef struct kt_view_times {
    const float *times; /* ascending; NULL if they cannot be drawn */
    uint32_t count;
    size_t users; /* the tracks that have it afterwards */
} kt_view_times;

typedef struct kt_track_view {
    const char *name;     /* a node, or a curve */
    const char *property; /* "rotation", or "" if the name says it all */
    const char *note;     /* what else there is to say, or NULL */
    uint32_t node;        /* of the rig, or KT_NO_NODE */
    uint32_t width;
    const char *const *component_names; /* of morph targets; it and each of them may be NULL */
    const float *reaches;               /* of morph targets, or NULL: see kt_clip_detail */
    const kt_view_times *keys[2];       /* by kt_side */
    const kt_track *tracks[2];          /* glTF */
    const kt_curve_detail *curve;       /* Unity */
} kt_track_view;

typedef struct kt_clip_view {
    kt_track_view *items; /* in the file's order */
    size_t count;
    kt_view_times *timelines; /* distinct in content */
    size_t timeline_count;
    double start; /* the time that the tracks of both sides span */
    double end;
} kt_clip_view;

/* The tracks of one clip of an outcome that has its details; those of Unity's editor curves that
 * repeat others only with `copies`. Fails only if memory runs out. */
bool kt_clip_view_make(kt_arena *arena, const kt_outcome *outcome, size_t clip, bool copies,
                       kt_clip_view *views);

/* Pointers to the tracks, by rising count of kept keys, and those of one timeline together. NULL if
 * memory runs out. */
const kt_track_view **kt_clip_view_by_timeline(kt_arena *arena, const kt_clip_view *views);

/* Which of `bin_count` equal parts of the tracks' span holds `time`. */
size_t kt_clip_view_bin(const kt_clip_view *views, double time, size_t bin_count);

/* Counts a timeline's keys in each of those parts. */
void kt_clip_view_count_keys(const kt_clip_view *views, const kt_view_times *timeline, float *bins,
                             size_t bin_count);

/* Frames a second: the clip's own, or else a usual rate on whose frames its keys lie. */
double kt_clip_view_frame_rate(const kt_clip_view *views, const kt_clip_detail *detail);

#endif
