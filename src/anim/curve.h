/* Hermite and reference curves, as Unity plays them, and edits of their keys. */
#ifndef KT_ANIM_CURVE_H
#define KT_ANIM_CURVE_H

#include "base/arena.h"

enum {
    KT_CURVE_WIDTH = 4,     /* the most components of a curve */
    KT_CURVE_KEYS = 1 << 23 /* the most keys: floats can number the objects of two such curves */
};

/* The weight of a tangent that is not weighted. It stands for exactly a third. */
#define KT_PLAIN_WEIGHT (1.0F / 3)

/* A number for each component of a curve, and 0 for those that it lacks. */
typedef double kt_components __attribute__((vector_size(32), aligned(8)));

typedef struct kt_curve {
    uint32_t width; /* components, 1 to 4 */
    uint32_t count; /* keys */
    const float *times;
    const float *values; /* `width` a key, as are the four arrays below; objects are numbered */
    /* Both NULL for a curve that holds each key's value until the next. */
    const float *in_slopes;
    const float *out_slopes;
    /* Both NULL if every weight is plain. */
    const float *in_weights;
    const float *out_weights;
    bool automatic; /* an editor would recompute some slope from the neighbouring keys */
    keytrim_curve_kind kind;
    keytrim_wrap pre_wrap;
    keytrim_wrap post_wrap;
    const char *euler_order; /* the axes in the order of turning; NULL for "zxy" */
} kt_curve;

/* Writes `width` numbers: the value at `time`. Quaternions are not normalized. No keys play 0. */
void kt_curve_sample(const kt_curve *curve, double time, double *value);

/* Samples a position, rotation or scale at ascending times, into one row for each component. Euler
 * angles become a quaternion. */
void kt_curve_play(const kt_curve *curve, const float *times, size_t count, float *rows,
                   size_t stride);

/* `angles` are degrees, and `order` is as in a kt_curve. */
void kt_euler_to_quaternion(const double *angles, const char *order, double *q);

/* The small turn, in radians about the parent's axes, that one more degree of each angle makes. */
void kt_euler_rates(const double *angles, const char *order, double (*turns)[3]);

/* Likewise for a small `change` of the quaternion `q`, which need not be unit length. */
void kt_quaternion_turn(const double *q, const double *change, double *turn);

/* The last key at or before `time`, or the first if there is none. */
uint32_t kt_curve_find(const kt_curve *curve, double time);

/* Whether the times are finite and strictly increase. */
bool kt_curve_is_ordered(const kt_curve *curve);

static inline bool kt_curve_is_playable(const kt_curve *curve) {
    return curve->count && kt_curve_is_ordered(curve);
}

/* Whether two keys have equal values in every component. */
static inline bool kt_curve_repeats(const kt_curve *curve, size_t a, size_t b) {
    for (uint32_t c = 0; c < curve->width; c++) {
        if (curve->values[a * curve->width + c] != curve->values[b * curve->width + c]) {
            return false;
        }
    }
    return true;
}

/* Whether two curves have the same keys, bit for bit, and the same wrap modes. */
bool kt_curve_equal(const kt_curve *a, const kt_curve *b);

/* Where a curve ends, or 0 if that is earlier. A reference curve lasts `frame` past its last
 * key. */
float kt_curve_end(const kt_curve *curve, double frame);

/* The widest distance between two keys' finite values in one component. */
double kt_curve_range(const kt_curve *curve);

/* ---- Keys one at a time */

typedef struct kt_key {
    float time;
    float value[KT_CURVE_WIDTH];
    float in_slope[KT_CURVE_WIDTH];
    float out_slope[KT_CURVE_WIDTH];
    float in_weight[KT_CURVE_WIDTH];
    float out_weight[KT_CURVE_WIDTH];
    uint32_t source; /* in an edit, as are the flags */
    uint8_t flags;
} kt_key;

/* Missing slopes come as infinite, and missing weights as plain. */
kt_key kt_curve_key(const kt_curve *curve, uint32_t index);

static inline void kt_key_set_component(kt_key *to, uint32_t c, const kt_key *from, uint32_t axis) {
    to->value[c] = from->value[axis];
    to->in_slope[c] = from->in_slope[axis];
    to->out_slope[c] = from->out_slope[axis];
    to->in_weight[c] = from->in_weight[axis];
    to->out_weight[c] = from->out_weight[axis];
}

/* Gives `curve`, whose width and kind are set, a copy of `keys`. */
void kt_curve_set_keys(kt_curve *curve, const kt_key *keys, uint32_t count, kt_arena *arena);

/* ---- The stretch between two keys */

/* A cubic Bezier curve in each component, which is Hermite's where both weights are plain. */
typedef struct kt_segment {
    bool weighted; /* whether some weight is not plain */
    bool stepped;  /* whether some slope is infinite or NaN */
    double start;
    double end;
    double per_second;
    kt_components points[4];
    kt_components terms[3]; /* that the powers of the parameter add to the first point */
    kt_components weights[2];
} kt_segment;

void kt_segment_between(kt_segment *segment, const kt_key *from, const kt_key *to, uint32_t width);

/* The segment that begins at key `index`, which is not the last. */
void kt_curve_segment(const kt_curve *curve, uint32_t index, kt_segment *segment);

/* The parameters at which a weighted segment has used up `share` of its time. */
void kt_segment_parameters(const kt_segment *segment, double share, kt_components *u);

/* At either end this is the limit from inside the segment. */
static inline kt_components kt_segment_at(const kt_segment *segment, double time) {
    const double share = (time - segment->start) * segment->per_second;
    const kt_components *terms = segment->terms;
    kt_components u = {share, share, share, share};
    if (segment->weighted) {
        kt_segment_parameters(segment, share, &u);
    }
    return segment->points[0] + u * (terms[0] + u * (terms[1] + u * terms[2]));
}

/* Gives two neighbouring scalar keys the facing slopes and weights of the part of their segment
 * that lies between two times. */
void kt_keys_cut(kt_key *keys, double start, double end);

static inline double kt_weight(float weight) {
    return weight == KT_PLAIN_WEIGHT ? 1.0 / 3 : weight;
}

/* Samples a curve as kt_curve_sample does, and quickly while the times stay in one segment. Start
 * with `kt_curve_player player = {.curve = curve}`. */
typedef struct kt_curve_player {
    const kt_curve *curve;
    kt_segment segment;
} kt_curve_player;

void kt_curve_seek(kt_curve_player *player, double time, kt_components *value);

static inline kt_components kt_curve_at(kt_curve_player *player, double time) {
    if (time > player->segment.start && time < player->segment.end) {
        return kt_segment_at(&player->segment, time);
    }
    kt_components value;
    kt_curve_seek(player, time, &value);
    return value;
}

/* ---- A curve on its way from the input's keys to the output's */

enum {
    KT_KEY_PINNED = 1,   /* the user wants it to stay */
    KT_KEY_FIXED = 2,    /* a tolerance may neither remove it nor move its value */
    KT_KEY_REFITTED = 4, /* a segment beside it replaces several, or has a new shape */
    KT_KEY_PASSED = 8    /* shifted by a component: that runs through the key on one cubic */
};

typedef struct kt_curve_edit {
    kt_curve curve;
    uint32_t *sources; /* for each key, its index in the input */
    uint8_t *flags;
} kt_curve_edit;

/* An edit with all of a curve's keys, none flagged. */
kt_curve_edit kt_edit_start(const kt_curve *curve, kt_arena *arena);

/* As kt_curve_key and kt_curve_set_keys. Copies of the edit stay as they were. */
kt_key kt_edit_key(const kt_curve_edit *edit, uint32_t index);
void kt_edit_set_keys(kt_curve_edit *edit, const kt_key *keys, uint32_t count, kt_arena *arena);

/* The length of an attribute without a final ".x", ".y", ".z" or ".w". `*axis` becomes 0 to 3, or
 * -1 if it has no such ending. */
size_t kt_attribute_stem(const char *attribute, int *axis);

#endif
