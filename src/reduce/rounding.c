#include "reduce/rounding.h"

kt_rounding kt_rounding_of(const kt_track *track, float times) {
    /* Weights and properties are promised a millionth, whatever the passes add up to. */
    const bool strict = track->path == KT_PATH_WEIGHTS || track->path == KT_PATH_PROPERTY;
    return (kt_rounding){.track = track,
                         .share = times * (strict ? KT_LAST_BITS / 2 : KT_LAST_BITS),
                         .ceiling = track->path == KT_PATH_WEIGHTS ? 1 : INFINITY};
}

KT_INLINE float larger(float a, float b) {
    return a > b ? a : b;
}

KT_INLINE float room_between(const kt_rounding *self, const float *a, const float *b,
                             size_t width) {
    float largest = 0;
    for (size_t c = 0; c < width; c++) {
        largest = larger(largest, larger(fabsf(a[c]), fabsf(b[c])));
    }
    return self->share * (largest < self->ceiling ? largest : self->ceiling);
}

/* A stretch of the keys, and the span that is to replace it. */
typedef struct stretch {
    const float *a;
    const float *b;
    double start;
    double rate;
    uint32_t from;
    uint32_t to;
} stretch;

KT_INLINE bool line_meets(const kt_rounding *self, const stretch *span, size_t width) {
    const kt_track *track = self->track;
    const double room = room_between(self, span->a, span->b, width);
    const float *values = kt_key_value(track, 0);
    const size_t step = kt_key_floats(track);
    for (uint32_t i = span->from; i < span->to; i++) {
        const uint32_t key = kt_rounding_key(self, i);
        const double u = (track->times[key] - span->start) * span->rate;
        const float *value = values + key * step;
        double farthest = 0;
        for (size_t c = 0; c < width; c++) {
            const double gap =
                fabs(((double)span->a[c] - value[c]) + u * ((double)span->b[c] - span->a[c]));
            farthest = farthest > gap ? farthest : gap;
        }
        if (farthest > room) {
            return false;
        }
    }
    return true;
}

static bool arc_meets(const kt_rounding *self, const stretch *span) {
    const kt_arc arc = kt_arc_between(span->a, span->b);
    const double room = room_between(self, span->a, span->b, 4);
    bool strays = arc.angle2 > KT_WIDEST_EXACT_TURN;
    for (uint32_t i = span->from; i < span->to && !strays; i++) {
        const uint32_t key = kt_rounding_key(self, i);
        const float *value = kt_key_value(self->track, key);
        /* The arc is so short that two terms of the sine are exact. */
        const double u = (self->track->times[key] - span->start) * span->rate;
        const double from = (1 - u) * (1 + u * (2 - u) * arc.angle2 * (1.0 / 6));
        const double to = u * (1 + (1 - u * u) * arc.angle2 * (1.0 / 6));
        double q[4];
        for (int c = 0; c < 4; c++) {
            q[c] = from * arc.from[c] + to * arc.to[c];
        }
        /* Only the direction plays, so the arc's point takes the key's length and sign. */
        const double along =
            (q[0] * value[0] + q[1] * value[1]) + (q[2] * value[2] + q[3] * value[3]);
        for (int c = 0; c < 4; c++) {
            strays |= fabs(q[c] * along - value[c]) > room;
        }
    }
    return !strays;
}

KT_INLINE bool meets(const kt_rounding *self, const stretch *span) {
    if (self->track->path == KT_PATH_ROTATION) {
        return arc_meets(self, span);
    }
    return self->track->width == 3 ? line_meets(self, span, 3)
                                   : line_meets(self, span, self->track->width);
}

/* Two cubics that meet at four places are the same, so three more in each piece decide. */
static bool cubic_meets(const kt_rounding *self, uint32_t first, uint32_t last, uint32_t from,
                        uint32_t to) {
    const kt_track *track = self->track;
    const float *ends[4] = {kt_key_value(track, first), kt_key_value(track, last),
                            kt_key_value(track, from), kt_key_value(track, to)};
    const double whole = (double)track->times[last] - track->times[first];
    const double piece = (double)track->times[to] - track->times[from];
    const double room = larger(room_between(self, ends[0], ends[1], track->width),
                               room_between(self, ends[2], ends[3], track->width));
    bool strays = false;
    for (int third = 1; third <= 3 && !strays; third++) {
        const double u =
            ((double)track->times[from] - track->times[first] + piece * third / 3) / whole;
        for (uint32_t c = 0; c < track->width; c++) {
            const double is = kt_cubic_at(ends[0] + c, ends[1] + c, track->width, whole, u);
            const double was =
                kt_cubic_at(ends[2] + c, ends[3] + c, track->width, piece, third / 3.0);
            strays |= fabs(is - was) > room;
        }
    }
    return !strays;
}

bool kt_rounding_spans(void *rounding, uint32_t first, uint32_t last) {
    const kt_rounding *self = rounding;
    const kt_track *track = self->track;
    const uint32_t a = kt_rounding_key(self, first);
    const uint32_t b = track->interpolation == KT_STEP ? a : kt_rounding_key(self, last);
    if (track->interpolation == KT_CUBIC) {
        uint32_t i = first;
        while (i < last &&
               cubic_meets(self, a, b, kt_rounding_key(self, i), kt_rounding_key(self, i + 1))) {
            i++;
        }
        return i == last;
    }
    const double rate = a == b ? 0 : 1 / ((double)track->times[b] - track->times[a]);
    return meets(self, &(stretch){kt_key_value(track, a), kt_key_value(track, b), track->times[a],
                                  rate, first + 1, last});
}

bool kt_rounding_holds(const kt_rounding *rounding, const float *value) {
    return meets(rounding, &(stretch){value, value, 0, 0, 0, rounding->track->count});
}
