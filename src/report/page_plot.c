/* One track's curves, before and after. They are sampled at every key if that fits. If not,
 * they are sampled so around the worst moment, and the whole clip is covered by bands: the least
 * and the greatest value in each stretch of time. */
#include <math.h>
#include <string.h>

#include "report/page_clip.h"

#define MOST_COMPONENTS 8
#define MOST_BANDS 1500 /* about one to a pixel; more would only cost room */
#define LEAST_POINTS 12 /* fewer would misdraw a curve, so it is left out */
#define SERIES_BYTES 32 /* what a series costs besides its digits */
#define SMOOTH_POINTS                                                                              \
    120 /* a curved track with fewer keys than this is sampled between them too                    \
         */

enum { LOW_BEFORE, HIGH_BEFORE, LOW_AFTER, HIGH_AFTER, BAND_EDGES };

/* Steps through the times at which a track is sampled: the keys of both sides, and some between. */
typedef struct sample_cursor {
    const kt_track_view *view;
    uint32_t between; /* samples from one key to the next */
    bool jumps;       /* the last of those lies just before that next key */
    uint32_t next[2]; /* by side, the key that comes next */
    uint32_t step;    /* how many of the samples between have been taken */
    float key_time;
    float time;
    unsigned keys; /* a bit for each side that has a key at `time` */
} sample_cursor;

typedef struct plot {
    const kt_page_clip *page;
    const kt_track_view *view;
    uint32_t components[MOST_COMPONENTS];
    size_t count;
    float *values[2]; /* by side: room for all of the track's components */
    /* What `scan_samples` finds: */
    size_t sample_count;
    size_t focus_sample;
    size_t band_count;
    float *bands; /* [band][component][edge] */
    float *gaps;  /* [band]: the largest difference in a component */
} plot;

static sample_cursor start_cursor(const kt_track_view *view) {
    sample_cursor cursor = {.view = view};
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

static float next_key_time(const sample_cursor *cursor, size_t side) {
    const kt_view_times *keys = cursor->view->keys[side];
    return cursor->next[side] < keys->count ? keys->times[cursor->next[side]] : INFINITY;
}

static bool advance(sample_cursor *cursor) {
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

static void sample_side(const kt_track_view *view, size_t side, float time, float *value) {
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

/* Fills `values`. A side with no keys repeats the other, and the page does not draw it. */
static void sample(const plot *chart, float time) {
    const kt_track_view *view = chart->view;
    for (size_t side = 0; side < 2; side++) {
        sample_side(view, view->keys[side]->count ? side : 1 - side, time, chart->values[side]);
    }
    if (view->curve || view->tracks[KT_BEFORE]->path != KT_PATH_ROTATION) {
        return;
    }
    /* A quaternion and its negative are one rotation. */
    float dot = 0;
    for (uint32_t c = 0; c < view->width; c++) {
        dot += chart->values[KT_BEFORE][c] * chart->values[KT_AFTER][c];
    }
    for (uint32_t c = 0; dot < 0 && c < view->width; c++) {
        chart->values[KT_AFTER][c] *= -1;
    }
}

static float component_range(const kt_track *track, uint32_t component) {
    float least = INFINITY;
    float greatest = -INFINITY;
    for (uint32_t key = 0; key < track->count; key++) {
        least = fminf(least, kt_key_value(track, key)[component]);
        greatest = fmaxf(greatest, kt_key_value(track, key)[component]);
    }
    return greatest - least;
}

/* All components, or of many morph weights those that move the most. */
static void choose_components(plot *chart) {
    const kt_track_view *view = chart->view;
    float ranges[MOST_COMPONENTS] = {0};
    for (uint32_t c = 0; c < view->width; c++) {
        const kt_side side = view->keys[KT_BEFORE]->count ? KT_BEFORE : KT_AFTER;
        const float range =
            view->width > MOST_COMPONENTS ? component_range(view->tracks[side], c) : 0;
        size_t place = chart->count;
        if (place < MOST_COMPONENTS) {
            chart->count++;
        } else if (range <= ranges[--place]) {
            continue;
        }
        for (; place && ranges[place - 1] < range; place--) {
            ranges[place] = ranges[place - 1];
            chart->components[place] = chart->components[place - 1];
        }
        ranges[place] = range;
        chart->components[place] = c;
    }
}

static float *band_edges(const plot *chart, size_t band) {
    return chart->bands + band * chart->count * BAND_EDGES;
}

/* Takes the current values into a band, or with `fresh` starts it from them. */
static void widen_band(const plot *chart, size_t band, bool fresh) {
    float *edges = band_edges(chart, band);
    for (size_t i = 0; i < chart->count; i++) {
        const uint32_t c = chart->components[i];
        for (size_t side = 0; side < 2; side++, edges += 2) {
            const float value = chart->values[side][c];
            edges[0] = fresh || value < edges[0] ? value : edges[0];
            edges[1] = fresh || value > edges[1] ? value : edges[1];
        }
        const float gap = fabsf(chart->values[KT_AFTER][c] - chart->values[KT_BEFORE][c]);
        chart->gaps[band] = gap > chart->gaps[band] ? gap : chart->gaps[band];
    }
}

/* Starts the bands from `*started` to before `end` at the values that they begin with. */
static void start_bands(const plot *chart, size_t *started, size_t end) {
    const kt_clip_view *views = &chart->page->views;
    for (; *started < end; ++*started) {
        const double share = (double)*started / (double)chart->band_count;
        sample(chart, (float)(views->start + share * (views->end - views->start)));
        widen_band(chart, *started, true);
    }
}

static void scan_samples(plot *chart) {
    size_t started = 0;
    for (sample_cursor cursor = start_cursor(chart->view); advance(&cursor);
         chart->sample_count++) {
        const size_t band = kt_clip_view_bin(&chart->page->views, cursor.time, chart->band_count);
        start_bands(chart, &started, band + 1);
        sample(chart, cursor.time);
        widen_band(chart, band, false);
        chart->focus_sample += cursor.time < chart->page->focus;
    }
    start_bands(chart, &started, chart->band_count);
}

/* Whether nothing moves by more than rounding, which a plot would only magnify. */
static bool is_constant(const plot *chart) {
    float magnitude = 0;
    float movement = 0;
    const size_t stride = chart->count * BAND_EDGES;
    for (size_t i = 0; i < chart->band_count * stride; i++) {
        const float first = chart->bands[i % stride / BAND_EDGES * BAND_EDGES];
        magnitude = fmaxf(magnitude, fabsf(chart->bands[i]));
        movement = fmaxf(movement, fabsf(chart->bands[i] - first));
    }
    return movement <= 1e-6F * magnitude;
}

static void write_constant(const plot *chart) {
    kt_write_open(chart->page->json, "constant", '[');
    for (size_t i = 0; i < chart->count; i++) {
        kt_write_number(chart->page->json, NULL, chart->bands[i * BAND_EDGES]);
    }
    kt_write_close(chart->page->json, ']');
}

static void write_bands(const plot *chart) {
    const kt_page_clip *page = chart->page;
    const size_t stride = chart->count * BAND_EDGES;
    kt_write_open(page->json, "bands", '[');
    for (size_t i = 0; i < stride; i++) {
        kt_page_clip_series(page, NULL, chart->bands + i, chart->band_count, stride, KT_COARSE);
    }
    kt_write_close(page->json, ']');
    kt_page_clip_series(page, "gaps", chart->gaps, chart->band_count, 1, KT_COARSE);
}

/* The `count` samples nearest to the worst moment: times, which sides have keys, and for each
 * component its value before and its change. */
static void write_samples(const plot *chart, size_t count) {
    const kt_page_clip *page = chart->page;
    const size_t stride = 2 + 2 * chart->count;
    float *rows = kt_page_clip_alloc(page, count, stride * sizeof *rows);
    if (!rows) {
        return;
    }
    const size_t lead = kt_smaller(chart->focus_sample, count / 2);
    const size_t first = kt_smaller(chart->focus_sample - lead, chart->sample_count - count);
    sample_cursor cursor = start_cursor(chart->view);
    for (size_t n = 0; n < first + count && advance(&cursor); n++) {
        if (n < first) {
            continue;
        }
        float *row = rows + (n - first) * stride;
        sample(chart, cursor.time);
        *row++ = cursor.time;
        *row++ = (float)cursor.keys;
        for (size_t i = 0; i < chart->count; i++) {
            const uint32_t c = chart->components[i];
            *row++ = chart->values[KT_BEFORE][c];
            *row++ = chart->values[KT_AFTER][c] - chart->values[KT_BEFORE][c];
        }
    }
    kt_page_clip_series(page, "times", rows, count, stride, KT_TIME);
    kt_page_clip_series(page, "keys", rows + 1, count, stride, KT_COARSE);
    kt_write_open(page->json, "samples", '[');
    for (size_t i = 2; i < stride; i++) {
        kt_page_clip_series(page, NULL, rows + i, count, stride, KT_FINE);
    }
    kt_write_close(page->json, ']');
    kt_release(page->scratch, rows);
}

/* How many points fit in `budget` bytes, if each is spread over `series` and takes `digits`. */
static size_t points_in(size_t budget, size_t series, size_t digits) {
    return budget > series * SERIES_BYTES ? (budget - series * SERIES_BYTES) / digits : 0;
}

static size_t samples_in(const plot *chart, size_t budget) {
    return points_in(budget, 2 + 2 * chart->count,
                     KT_TIME + KT_COARSE + 2 * chart->count * KT_FINE);
}

static void write_plot(const plot *chart, size_t budget) {
    kt_writer *json = chart->page->json;
    const size_t end = json->out->size + budget;
    const bool constant = is_constant(chart);
    const bool complete = chart->sample_count <= samples_in(chart, budget);
    if (!constant && !complete && chart->band_count < LEAST_POINTS) {
        return;
    }
    kt_write_open(json, "plot", '{');
    if (chart->count < chart->view->width) {
        kt_write_count(json, "width", chart->view->width);
        kt_write_open(json, "components", '[');
        for (size_t i = 0; i < chart->count; i++) {
            kt_write_count(json, NULL, chart->components[i]);
        }
        kt_write_close(json, ']');
    }
    if (constant) {
        write_constant(chart);
    } else if (complete) {
        write_samples(chart, chart->sample_count);
    } else {
        write_bands(chart);
        const size_t count = samples_in(chart, kt_room_until(json->out, end));
        if (count >= LEAST_POINTS) {
            write_samples(chart, kt_smaller(count, chart->sample_count));
        }
    }
    kt_write_close(json, '}');
}

static bool can_plot(const kt_track_view *view) {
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

void kt_page_clip_plot(const kt_page_clip *page, const kt_track_view *view, size_t budget) {
    if (!can_plot(view)) {
        return;
    }
    plot chart = {.page = page, .view = view};
    choose_components(&chart);
    const size_t edges = chart.count * BAND_EDGES;
    const size_t keys = (size_t)view->keys[KT_BEFORE]->count + view->keys[KT_AFTER]->count;
    /* Bands come first, up to the width of a screen; they need not be finer than the keys. */
    const size_t useful = kt_smaller(keys + LEAST_POINTS, MOST_BANDS - 1);
    chart.band_count = 1 + kt_smaller(points_in(budget, edges + 1, edges + 1) * 2 / 3, useful);
    float *room = kt_page_clip_alloc(page, 2 * (size_t)view->width + chart.band_count * (edges + 1),
                                     sizeof(float));
    if (!room) {
        return;
    }
    chart.values[KT_BEFORE] = room;
    chart.values[KT_AFTER] = room + view->width;
    chart.gaps = chart.values[KT_AFTER] + view->width;
    chart.bands = chart.gaps + chart.band_count;
    scan_samples(&chart);
    write_plot(&chart, budget);
    kt_release(page->scratch, room);
}
