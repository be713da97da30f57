/* The animation clips in a Unity text asset: reading them, and writing them with fewer keys. */
#ifndef KT_UNITY_UNITY_H
#define KT_UNITY_UNITY_H

#include "anim/curve.h"
#include "base/job.h"
#include "unity/value.h"

/* The copies of its motion that a clip holds. */
enum { KT_COPY_RUNTIME = 1, KT_COPY_EDITOR = 2, KT_COPY_EULER_EDITOR = 4 };

/* One of a clip's lists of curves. */
typedef struct kt_unity_section {
    const char *name;
    const char *attribute; /* what its curves animate, if they do not say */
    keytrim_curve_kind kind;
    uint32_t width;
    uint8_t copies; /* those that its curves belong to */
} kt_unity_section;

typedef struct kt_unity_curve {
    const kt_unity_section *section;
    const char *path;
    const char *attribute;
    uint64_t component; /* a hash of the class and the script that it is bound to */
    kt_curve curve;
    const char **lines; /* where each key starts and the last ends; NULL without a key list */
    const kt_yaml_span *objects; /* of a reference curve: one a key */
    kt_yaml_span list; /* its section's text, from the colon on and without the last line end */
    const kt_curve_edit *output; /* for the caller to set; NULL keeps the curve as it is */
} kt_unity_curve;

typedef struct kt_unity_clip {
    const char *name;       /* "#0" and so on if it has none */
    double frame;           /* seconds */
    kt_unity_curve *curves; /* in the order of the file */
    size_t curve_count;
    /* The `lines` of pptrCurveMapping if it has one for each reference key, in order; else NULL. */
    const char **mapping;
    kt_yaml_span packed;   /* the lines of m_CompressedRotationCurves, which are not read */
    uint64_t bytes_before; /* of the keys' text, with their lines in pptrCurveMapping */
    /* For the caller to set: */
    bool rebuildable; /* Unity could make all the editor curves again from those that play */
    bool drops_editor_curves; /* both their lists are written empty */
    /* From kt_unity_write: */
    uint64_t bytes_after;
    uint64_t editor_bytes; /* that dropping the editor curves would still save */
} kt_unity_clip;

/* Points into the text that it was read from. */
typedef struct kt_unity_asset {
    kt_yaml_span text;
    kt_unity_clip *clips;
    size_t clip_count;
} kt_unity_asset;

static inline bool kt_is_editor_curve(const kt_unity_curve *curve) {
    return !(curve->section->copies & KT_COPY_RUNTIME);
}

bool kt_unity_read(kt_job *job, const void *data, size_t size, kt_unity_asset *asset);

/* Makes the values of two reference curves comparable: the same number for the same object.
 * `second` may be NULL. */
void kt_unity_number_objects(kt_arena *arena, kt_unity_curve *first, kt_unity_curve *second);

/* Appends the asset's text, with the keys of the curves' outputs, to `out` unless that is NULL, and
 * returns its size. Each key is the text of its source, in which refitted numbers are replaced. */
size_t kt_unity_write(const kt_unity_asset *asset, kt_buffer *out);

/* ---- What an attribute's name says about a curve */

/* The kind of a Hermite curve. Files do not tell integers and booleans from floats, so a curve
 * whose values are all whole numbers is taken for an integer unless its name rules that out. */
keytrim_curve_kind kt_attribute_kind(const char *attribute, const kt_curve *curve);

/* For a humanoid muscle, the most degrees that a value of 1 or -1 stands for in Unity's default
 * ranges. 0 for any other attribute. */
double kt_muscle_degrees(const char *attribute);

/* Whether a float curve with this attribute moves a Transform or a RectTransform. */
bool kt_attribute_moves_node(const char *attribute);

/* Whether a curve of some kind can have `width` components. */
bool kt_kind_takes_width(keytrim_curve_kind kind, uint32_t width);

#endif
