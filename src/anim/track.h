/* Animation tracks and clips, as glTF plays them, and the forms in which keys are stored. */
#ifndef KT_ANIM_TRACK_H
#define KT_ANIM_TRACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum kt_storage {
    KT_STORAGE_FLOAT,
    KT_STORAGE_SNORM8,
    KT_STORAGE_UNORM8,
    KT_STORAGE_SNORM16,
    KT_STORAGE_UNORM16,
    /* The filtered forms of meshoptimizer, which carry their precision in each element. */
    KT_STORAGE_QUATERNION,  /* plays as four SNORM16 */
    KT_STORAGE_EXPONENTIAL, /* plays as FLOAT */
    KT_STORAGE_GRID,        /* of a packed stream: each component a kt_grid_code; plays as FLOAT */
    KT_STORAGE_OPAQUE       /* anything else: keys can be copied, but not made */
} kt_storage;

/* Bytes in one component; 0 for KT_STORAGE_OPAQUE. */
size_t kt_storage_size(kt_storage storage);

/* The form that a player sees once filters are undone. */
kt_storage kt_storage_played(kt_storage storage);

/* Decodes `count` components, a multiple of four for quaternions, as a player does. Not for grids.
 * `stored` need not be aligned. */
void kt_storage_decode(kt_storage storage, const void *stored, size_t count, float *values);

/* An index that is absent, or out of range. */
#define KT_NONE UINT32_MAX
#define KT_NO_NODE UINT32_MAX

/* The two versions of an animation: the input and the output, or the files of a comparison. */
typedef enum kt_side { KT_BEFORE, KT_AFTER } kt_side;

typedef enum kt_path {
    KT_PATH_TRANSLATION, /* width 3 */
    KT_PATH_ROTATION,    /* width 4 */
    KT_PATH_SCALE,       /* width 3 */
    KT_PATH_WEIGHTS,     /* any width */
    KT_PATH_PROPERTY     /* any width; poses nothing */
} kt_path;

typedef enum kt_interpolation { KT_LINEAR, KT_STEP, KT_CUBIC } kt_interpolation;

/* A track does not own its arrays, and tracks may share them. */
typedef struct kt_track {
    uint32_t node; /* KT_NO_NODE if it poses none; a rotation is then still slerped */
    kt_path path;
    const char *name; /* what a track with no node animates; else NULL */
    kt_interpolation interpolation;
    uint32_t width; /* floats in a value */
    uint32_t count; /* keys; 0 in a result means that the track is dropped */
    /* Finite and strictly increasing, unless `frozen`. Tracks that shared a timeline in the file
     * share this pointer. */
    const float *times;
    /* As played; finite, and rotations not zero, unless `frozen`. A cubic key holds three values:
     * in-tangent, value, out-tangent. */
    const float *values;
    /* If set, this plays in place of the interpolation, and the keys are samples of it. */
    const struct kt_curve *curve;

    kt_storage storage;
    uint32_t key_size;  /* bytes of one key in `stored` */
    const void *stored; /* the keys as stored, tightly packed; equals `values` for floats */

    /* A property that moves vertices, such as one morph weight, takes no curve tolerance. A frozen,
     * derived track plays all those of one node for measuring, and is not in the file. */
    bool moves_points;
    bool derived;

    /* What the reduction may do. */
    bool frozen;            /* leave it as it is */
    bool steps_ramp;        /* if STEP, some players play it as LINEAR, and both ways must hold */
    uint32_t sharers;       /* how many other tracks of the file use the same stored values */
    float curve_tolerance;  /* with no node: how far each component may stray; 0 is lossless */
    const uint32_t *pinned; /* ascending indices of keys that must stay */
    uint32_t pinned_count;
} kt_track;

/* Where two tracks have one target, the later one plays. */
typedef struct kt_clip {
    const char *name; /* never NULL */
    kt_track *tracks;
    size_t track_count;
} kt_clip;

/* Floats in one key. */
static inline size_t kt_key_floats(const kt_track *track) {
    return (size_t)track->width * (track->interpolation == KT_CUBIC ? 3 : 1);
}

/* A key's value, without its tangents. */
static inline const float *kt_key_value(const kt_track *track, size_t key) {
    return track->values + key * kt_key_floats(track) +
           (track->interpolation == KT_CUBIC ? track->width : 0);
}

/* Pins the first key, which stays anyway, so that the track is not dropped. */
static inline void kt_track_keep(kt_track *track) {
    static const uint32_t first_key[] = {0};
    track->pinned = first_key;
    track->pinned_count = 1;
}

/* Whether a result is its original, untouched. */
static inline bool kt_track_unchanged(const kt_track *original, const kt_track *result) {
    return original->count == result->count && original->times == result->times &&
           original->stored == result->stored;
}

/* One component of a cubic span, a share `u` of the way through its `duration`. `a` and `b` point
 * to that component of the two keys' values. */
static inline double kt_cubic_at(const float *a, const float *b, size_t width, double duration,
                                 double u) {
    const double blend = u * u * (3 - 2 * u);
    return a[0] + blend * ((double)b[0] - a[0]) +
           duration * u * (1 - u) * ((1 - u) * a[width] - u * *(b - width));
}

/* The last key at or before `time`, or the first key. */
uint32_t kt_track_find(const kt_track *track, double time);

/* Sets the least and the greatest magnitude of each component of a track of width 3, ignoring
 * NaN. */
void kt_track_magnitudes(const kt_track *track, float *least, float *most);

/* The value that an interpolated track holds from a key to a time, or NULL if it may change. */
const float *kt_track_held(const kt_track *track, uint32_t key, float end);

/* Writes `width` floats: the value at `time`, normalized if it is a rotation. */
void kt_track_sample(const kt_track *track, double time, float *value);

uint64_t kt_clip_key_count(const kt_clip *clip);

/* The earliest and latest key times; both 0 if there are no keys. */
void kt_clip_range(const kt_clip *clip, float *start, float *end);

#endif
