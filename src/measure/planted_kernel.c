/* Rules out most samples eight at a time, and looks closely at the rest. */
#include "measure/planted.h"

#include "measure/measurement.h"

/* Times are floats, so a sample a hair short of the span's end stands for it. */
#define REST_SPAN (0.999 * KT_REST_SECONDS)
/* What a test in floats allows for its rounding. */
#define SLACK 1.001F

static bool strays(kt_rows origins, size_t a, size_t b, double radius) {
    double distance2 = 0;
    for (const float *row = origins.floats; row != origins.floats + 3 * origins.stride;
         row += origins.stride) {
        distance2 += ((double)row[a] - row[b]) * ((double)row[a] - row[b]);
    }
    return distance2 > radius * radius;
}

static bool is_at_rest(const kt_origin_path *path, size_t s) {
    const float *times = path->all.times + path->first;
    if (times[s] - KT_REST_SECONDS < path->all.times[0] ||
        times[s] + KT_REST_SECONDS > path->all.times[path->all.count - 1]) {
        return false;
    }
    for (size_t r = s; r > 0 && (double)times[s] - times[r] < REST_SPAN;) {
        if (strays(path->rows, --r, s, path->radius)) {
            return false;
        }
    }
    for (size_t r = s; r + 1 < path->count && (double)times[r] - times[s] < REST_SPAN;) {
        if (strays(path->rows, ++r, s, path->radius)) {
            return false;
        }
    }
    return true;
}

static bool is_on_ground(const kt_origin_path *path, size_t s) {
    const float *heights = path->rows.floats + path->rows.stride;
    bool under = false;
    bool over = false;
    for (size_t r = s - (path->wide && s > 0); r <= s + (path->wide && s + 1 < path->count); r++) {
        under |= heights[r] <= path->ground + path->band;
        over |= heights[r] >= path->ground - path->band;
    }
    return path->band >= 0 && under && over;
}

/* The lanes from `s` on in which the origin is near where it is from `other` on, or in which the
 * sample at `inner`, the last on the way there, is too far off in time to tell. */
KT_INLINE kt_mask may_stay(const kt_origin_path *path, size_t s, size_t other, size_t inner) {
    const float *times = path->all.times + path->first;
    kt_lanes here[3];
    kt_lanes there[3];
    kt_rows_load(path->rows, s, 3, here);
    kt_rows_load(path->rows, other, 3, there);
    const kt_lanes way[3] = {there[0] - here[0], there[1] - here[1], there[2] - here[2]};
    const kt_lanes seconds = kt_abs(kt_load(times + inner) - kt_load(times + s));
    return ~kt_above(kt_dot3(way, way), kt_splat((float)(path->radius * path->radius) * SLACK)) |
           kt_above(seconds * SLACK, kt_splat((float)REST_SPAN));
}

/* The lanes from `s` on in which the origin may be planted. */
KT_INLINE kt_mask may_be_planted(const kt_origin_path *path, size_t s) {
    /* At thirty keys a second, the second of these reaches about as far as the span does. */
    static const size_t steps[] = {1, 11};
    kt_mask rests = kt_first_lanes(KT_LANES);
    for (size_t i = 0; i < sizeof steps / sizeof *steps && kt_any(rests); i++) {
        if (s >= steps[i]) {
            rests &= may_stay(path, s, s - steps[i], s - steps[i] + 1);
        }
        if (s + steps[i] + KT_LANES <= path->count) {
            rests &= may_stay(path, s, s + steps[i], s + steps[i] - 1);
        }
    }
    if (path->band < 0) {
        return rests;
    }
    /* At the ends of the rows, the exact test must tell. */
    if (s == 0 || s + KT_LANES >= path->count) {
        return kt_first_lanes(KT_LANES);
    }
    const float *heights = path->rows.floats + path->rows.stride + s;
    const kt_lanes low =
        kt_min(kt_min(kt_load(heights - 1), kt_load(heights + 1)), kt_load(heights));
    const kt_lanes high =
        kt_max(kt_max(kt_load(heights - 1), kt_load(heights + 1)), kt_load(heights));
    const float reach = (float)(path->band + 1e-6 * fabs(path->ground)) * SLACK;
    return rests | ~(kt_above(low - (float)path->ground, kt_splat(reach)) |
                     kt_above((float)path->ground - high, kt_splat(reach)));
}

size_t KT_KERNEL(kt_planted_find)(const kt_origin_path *path, size_t s, size_t end, double bar) {
    const float *errors2 = path->rows.floats + 3 * path->rows.stride;
    for (; s < end; s += KT_LANES) {
        kt_mask open = kt_above(kt_load(errors2 + s), kt_splat((float)(bar * bar) / SLACK)) &
                       kt_first_lanes(end - s);
        if (!kt_any(open)) {
            continue;
        }
        open &= may_be_planted(path, s);
        for (size_t lane = 0; kt_any(open) && lane < KT_LANES; lane++) {
            if (open[lane] && errors2[s + lane] > bar * bar &&
                (is_on_ground(path, s + lane) || is_at_rest(path, s + lane))) {
                return s + lane;
            }
        }
    }
    return end;
}
