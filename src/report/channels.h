/* A clip's glTF tracks or Unity curves, seen alike: as channels, each with keys before and
 * after. */
#ifndef KT_REPORT_CHANNELS_H
#define KT_REPORT_CHANNELS_H

#include "anim/curve.h"
#include "anim/scene.h"

typedef enum kt_excess_kind {
    KT_EXCESS_WORLD,
    KT_EXCESS_PLANTED,
    KT_EXCESS_WEIGHT,
    KT_EXCESS_CURVE,
    KT_EXCESS_KINDS
} kt_excess_kind;

/* An error, and how it stands to its limit. */
typedef struct kt_excess {
    double share; /* of its limit; none was passed unless this is above 1 */
    keytrim_peak peak;
    double allowed; /* 0 if the limit is only float rounding */
    keytrim_unit unit;
    kt_excess_kind kind;
    uint32_t node; /* of a world or planted error */
} kt_excess;

/* Key times that one or more channels have. */
typedef struct kt_key_times {
    const float *times; /* ascending; NULL if they cannot be drawn */
    uint32_t count;
    size_t users; /* the channels that have it afterwards */
} kt_key_times;

typedef struct kt_channel_pair {
    const char *name;     /* a node, or a curve */
    const char *property; /* "rotation", or "" if the name says it all */
    const char *note;     /* what else there is to say, or NULL */
    uint32_t node;        /* of the rig, or KT_NO_NODE */
    /* By kt_side. One with no keys is dropped, or only in the other file. */
    kt_track tracks[2];
    kt_key_times *keys[2]; /* from kt_channels_finish */
    /* Of morph targets, or NULL: their names, and the farthest in metres that a weight of 1 moves a
     * vertex in the rest pose. */
    const char *const *target_names;
    const float *reaches;
    /* Of a Unity curve: */
    const char *path;
    const char *attribute;
    bool is_copy; /* an editor curve that repeats one that plays */
    kt_excess worst;
    /* For each key before, the largest error from there to the next key; NULL if all are 0. */
    const float *errors;
} kt_channel_pair;

typedef struct kt_channels {
    kt_channel_pair *items; /* in the file's order */
    size_t count;
    /* From kt_channels_finish: */
    const kt_channel_pair **by_timeline; /* the same in the order of their timelines afterwards */
    kt_key_times *timelines;             /* distinct in content, by rising count of keys */
    size_t timeline_count;
    double start; /* the time that both sides span */
    double end;
} kt_channels;

/* Finds the timelines of the items. */
void kt_channels_finish(kt_arena *arena, kt_channels *channels);

/* By node: NULL, or the `reaches` of its morph targets. */
float *const *kt_morph_reaches(kt_arena *arena, const kt_rig *rig);

/* The channels of two clips whose tracks answer to each other. They point to their keys. */
kt_channels kt_channels_of_tracks(kt_arena *arena, const kt_rig *rig, float *const *reaches,
                                  const kt_clip *clips, bool comparison);

/* Which of `bin_count` equal parts of their span holds `time`. */
static inline size_t kt_channels_bin(const kt_channels *channels, double time, size_t bin_count) {
    const double span = channels->end - channels->start;
    const double bin = span > 0 ? (time - channels->start) / span * (double)bin_count : 0;
    return bin >= (double)bin_count ? bin_count - 1 : bin > 0 ? (size_t)bin : 0;
}

#endif
