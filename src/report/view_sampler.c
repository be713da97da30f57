/* Choosing the times at which a track is drawn, and its values there. */
#include "report/view_sampler.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "anim/math.h"

/* A curved track with fewer keys than this is sampled between them too, at a cost in room. */
#define SMOOTH_POINTS 120
#define DEGREES (180 / 3.14159265358979323846)

/* ---- Times */

kt_view_cursor kt_view_cursor_start(const kt_track_view *view) {
    kt_view_cursor cursor = {.view = view};
    bool curved = false;
    bool cubic = false;
    for (size_t side = 0; side < 2; side++) {
        const kt_track *track = view->tracks[side];
        cubic |= !track || track->interpolation == KT_CUBIC;
        curved |= track && track->path == KT_PATH_ROTATION && track->interpolation == KT_LINEAR;
        cursor.jumps |= !track || track->interpolation == KT_STEP;
    }
    const uint32_t keys = view->keys[KT_BEFORE]->count;
    if (cubic || (curved && keys < SMOOTH_POINTS / 8)) {
        cursor.between = 1 + SMOOTH_POINTS / (keys + 3);
    }
    cursor.between += cursor.jumps;
    cursor.step = cursor.between;
    return cursor;
}

static float next_key_time(const kt_view_cursor *cursor, size_t side) {
    const kt_view_times *keys = cursor->view->keys[side];
    return cursor->next[side] < keys->count ? keys->times[cursor->next[side]] : INFINITY;
}

bool kt_view_cursor_advance(kt_view_cursor *cursor) {
    const float coming = fminf(next_key_time(cursor, KT_BEFORE), next_key_time(cursor, KT_AFTER));
    if (isinf(coming)) {
        return false;
    }
    cursor->keys = 0;
    if (cursor->step < cursor->between) {
        const double share = ++cursor->step / (double)(cursor->between + !cursor->jumps);
        cursor->time = share < 1 ? (float)(cursor->key_time * (1 - share) + coming * share)
                                 : nextafterf(coming, cursor->key_time);
        return true;
    }
    for (size_t side = 0; side < 2; side++) {
        if (next_key_time(cursor, side) == coming) {
            cursor->keys |= 1U << side;
            cursor->next[side]++;
        }
    }
    cursor->time = cursor->key_time = coming;
    cursor->step = 0;
    return true;
}

/* ---- Values */

bool kt_view_is_playable(const kt_track_view *view) {
    for (size_t side = 0; side < 2; side++) {
        if (!view->keys[side]->count) {
            continue;
        }
        const kt_curve_detail *curve = view->curve;
        const uint32_t width = !curve             ? view->tracks[side]->width
                               : side == KT_AFTER ? curve->after.width
                                                  : curve->before.width;
        if (!view->keys[side]->times || width != view->width) {
            return false;
        }
    }
    return view->width && (view->keys[KT_BEFORE]->count || view->keys[KT_AFTER]->count);
}

static void play(const kt_track_view *view, size_t side, float time, float *value) {
    side = view->keys[side]->count ? side : 1 - side;
    if (!view->curve) {
        kt_track_sample(view->tracks[side], time, value);
        return;
    }
    double exact[KT_CURVE_WIDTH];
    kt_curve_sample(side == KT_AFTER ? &view->curve->after : &view->curve->before, time, exact);
    for (uint32_t c = 0; c < view->width; c++) {
        value[c] = (float)exact[c];
    }
}

static void normalize(const float *quaternion, double *unit) {
    const double scale = kt_quaternion_scale(quaternion);
    for (size_t c = 0; c < 4; c++) {
        unit[c] = quaternion[c] * scale;
    }
}

/* Of the second of three turns, about `axis`. At 1 or -1 the other two cannot be told apart. */
static double middle_sine(const double *q, size_t axis) {
    return 2 * (q[3] * q[axis] - q[(axis + 1) % 3] * q[(axis + 2) % 3]);
}

/* Unity's order, unless its middle turn nears a right angle and another order's stays clearer. */
static const char *choose_order(const kt_track_view *view) {
    static const char *const orders[] = {"zxy", "xyz", "yzx"};
    const double clear = 0.95; /* 72 degrees; past it, the other two angles swing widely */
    double steepest[3] = {clear, clear, clear};
    const kt_side side = view->keys[KT_BEFORE]->count ? KT_BEFORE : KT_AFTER;
    for (uint32_t key = 0; key < view->keys[side]->count; key++) {
        float played[4];
        double q[4];
        play(view, side, view->keys[side]->times[key], played);
        normalize(played, q);
        for (size_t axis = 0; axis < 3; axis++) {
            steepest[axis] = fmax(steepest[axis], fabs(middle_sine(q, axis)));
        }
    }
    const size_t better = steepest[1] < steepest[0] ? 1 : 0;
    return orders[steepest[2] < steepest[better] ? 2 : better];
}

/* Of the angles that mean the same, writes those within half a turn of `near`. */
static void to_euler(const double *q, const char *order, const float *near, float *degrees) {
    const size_t j = (size_t)(order[1] - 'x');
    const size_t k = (j + 1) % 3;
    const size_t i = (j + 2) % 3;
    double angles[3];
    angles[i] = atan2(2 * (q[3] * q[i] + q[j] * q[k]), 1 - 2 * (q[i] * q[i] + q[j] * q[j]));
    angles[j] = asin(fmax(-1, fmin(middle_sine(q, j), 1)));
    angles[k] = atan2(2 * (q[3] * q[k] + q[i] * q[j]), 1 - 2 * (q[j] * q[j] + q[k] * q[k]));
    for (size_t c = 0; c < 3; c++) {
        const double from = isfinite(near[c]) ? near[c] : 0;
        degrees[c] = (float)(from + remainder(angles[c] * DEGREES - from, 360));
    }
}

static void sample_angles(kt_view_sampler *sampler) {
    double q[2][4];
    double chords[2] = {0, 0}; /* to the other quaternion, and to its negative */
    normalize(sampler->values[KT_BEFORE], q[KT_BEFORE]);
    normalize(sampler->values[KT_AFTER], q[KT_AFTER]);
    for (size_t c = 0; c < 4; c++) {
        chords[0] = hypot(chords[0], q[KT_AFTER][c] - q[KT_BEFORE][c]);
        chords[1] = hypot(chords[1], q[KT_AFTER][c] + q[KT_BEFORE][c]);
    }
    sampler->difference = (float)(4 * asin(fmin(chords[0], chords[1]) / 2) * DEGREES);
    to_euler(q[KT_BEFORE], sampler->order, sampler->previous, sampler->previous);
    to_euler(q[KT_AFTER], sampler->order, sampler->previous, sampler->values[KT_AFTER]);
    memcpy(sampler->values[KT_BEFORE], sampler->previous, sizeof sampler->previous);
}

kt_view_sampler kt_view_sampler_start(const kt_track_view *view, float *room) {
    assert(kt_view_is_playable(view));
    const kt_curve_detail *curve = view->curve;
    const bool quaternion =
        view->width == 4 && (curve ? curve->before.kind == KEYTRIM_CURVE_QUATERNION
                                   : view->tracks[KT_BEFORE]->path == KT_PATH_ROTATION);
    return (kt_view_sampler){.view = view,
                             .width = quaternion ? 3 : view->width,
                             .degrees =
                                 quaternion || (curve && curve->before.kind == KEYTRIM_CURVE_EULER),
                             .order = quaternion ? choose_order(view) : NULL,
                             .values = {room, room + view->width}};
}

void kt_view_sample(kt_view_sampler *sampler, float time) {
    float *const *values = sampler->values;
    play(sampler->view, KT_BEFORE, time, values[KT_BEFORE]);
    play(sampler->view, KT_AFTER, time, values[KT_AFTER]);
    if (sampler->order) {
        sample_angles(sampler);
        return;
    }
    sampler->difference = 0;
    for (uint32_t c = 0; c < sampler->width; c++) {
        sampler->difference =
            fmaxf(sampler->difference, fabsf(values[KT_AFTER][c] - values[KT_BEFORE][c]));
    }
}
