/* One track's curves, before and after. They are sampled at every key if that fits. If not, they
 * are sampled so around the worst moment, and the whole clip is covered by bands: the least and the
 * greatest value in each stretch of time. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "report/page_clip.h"
#include "report/view_sampler.h"

#define MOST_BANDS 1500     /* about one to a pixel; more would only cost room */
#define LEAST_POINTS 12     /* fewer would misdraw a curve, so it is left out */
#define SERIES_BYTES 32     /* what a series costs besides its digits */
#define NAME_BYTES 60       /* a component's name and error */
#define MOST_COMPONENTS 500 /* more than a face has morph targets; a browser draws each apart */

enum { LOW_BEFORE, HIGH_BEFORE, LOW_AFTER, HIGH_AFTER, BAND_EDGES };

typedef struct component {
    uint32_t index;
    float least;
    float greatest;
    float error;
} component;

typedef struct plot {
    const kt_page_clip *page;
    kt_view_sampler sampler;
    /* What `scan_components` finds: */
    component *components; /* first the `moving` ones, of which `count` are drawn */
    size_t moving;
    size_t count;
    size_t sample_count;
    size_t focus_sample;
    /* For `write_bands`: */
    size_t band_count;
    float *bands; /* [band][component][edge] */
    float *gaps;  /* [band]: the largest difference */
} plot;

/* ---- Components */

static void scan_components(plot *chart) {
    kt_view_sampler sampler = chart->sampler;
    for (uint32_t c = 0; c < sampler.width; c++) {
        chart->components[c] = (component){c, INFINITY, -INFINITY, 0};
    }
    kt_view_cursor cursor = kt_view_cursor_start(sampler.view);
    for (; kt_view_cursor_advance(&cursor); chart->sample_count++) {
        kt_view_sample(&sampler, cursor.time);
        chart->focus_sample += cursor.time < chart->page->focus;
        for (uint32_t c = 0; c < sampler.width; c++) {
            component *part = &chart->components[c];
            const float before = sampler.values[KT_BEFORE][c];
            const float after = sampler.values[KT_AFTER][c];
            part->least = fminf(part->least, fminf(before, after));
            part->greatest = fmaxf(part->greatest, fmaxf(before, after));
            part->error = fmaxf(part->error, fabsf(after - before));
        }
    }
}

static float range_of(const component *part) {
    return part->greatest > part->least ? part->greatest - part->least : 0;
}

static int compare_components(const void *left, const void *right) {
    const component *a = left;
    const component *b = right;
    if (a->error != b->error) {
        return a->error > b->error ? -1 : 1;
    }
    if (range_of(a) != range_of(b)) {
        return range_of(a) > range_of(b) ? -1 : 1;
    }
    return (a->index > b->index) - (a->index < b->index);
}

static bool is_vector(const plot *chart) {
    const kt_track *track = chart->sampler.view->tracks[KT_BEFORE];
    return chart->sampler.width <= 4 && !(track && track->path == KT_PATH_WEIGHTS);
}

/* A vector is drawn whole, unless it moves only by rounding, which a plot would magnify. Of morph
 * weights, those that move come first, by falling error. */
static void order_components(plot *chart) {
    const size_t width = chart->sampler.width;
    float magnitude = chart->sampler.order ? 180 : 0;
    for (size_t c = 0; c < width; c++) {
        const component *part = &chart->components[c];
        magnitude = fmaxf(magnitude, fmaxf(-part->least, part->greatest));
    }
    const float rounding = is_vector(chart) && isfinite(magnitude) ? 1e-6F * magnitude : 0;
    for (size_t c = 0; c < width; c++) {
        chart->moving += range_of(&chart->components[c]) > rounding;
    }
    if (!is_vector(chart)) {
        qsort(chart->components, width, sizeof *chart->components, compare_components);
    } else if (chart->moving) {
        chart->moving = width;
    }
}

static void write_components(const plot *chart, size_t first, size_t count, bool still) {
    kt_writer *json = chart->page->json;
    const kt_track_view *view = chart->sampler.view;
    kt_write_open(json, still ? "still" : "components", '[');
    for (const component *part = chart->components + first; count--; part++) {
        const char *name = view->component_names ? view->component_names[part->index] : NULL;
        char own[16] = "";
        if (!is_vector(chart)) {
            (void)snprintf(own, sizeof own, "#%u", part->index);
        } else if (view->width > 1) {
            own[0] = "xyzw"[part->index];
        }
        kt_write_open(json, NULL, '{');
        kt_write_string(json, "name", name ? name : own);
        kt_write_number(json, still ? "value" : "error", still ? part->least : part->error);
        kt_write_close(json, '}');
    }
    kt_write_close(json, ']');
}

/* ---- Bands */

/* Takes the values at a time into a band, or with `fresh` starts it from them. */
static void widen_band(const plot *chart, kt_view_sampler *sampler, float time, size_t band,
                       bool fresh) {
    float *edges = chart->bands + band * chart->count * BAND_EDGES;
    kt_view_sample(sampler, time);
    for (size_t i = 0; i < 2 * chart->count; i++, edges += 2) {
        const float value = sampler->values[i % 2][chart->components[i / 2].index];
        edges[0] = fresh || value < edges[0] ? value : edges[0];
        edges[1] = fresh || value > edges[1] ? value : edges[1];
    }
    chart->gaps[band] = fmaxf(chart->gaps[band], sampler->difference);
}

static void fill_bands(const plot *chart) {
    const kt_clip_view *views = &chart->page->views;
    kt_view_sampler sampler = chart->sampler;
    kt_view_cursor cursor = kt_view_cursor_start(sampler.view);
    bool more = kt_view_cursor_advance(&cursor);
    for (size_t band = 0; band < chart->band_count; band++) {
        const double share = (double)band / (double)chart->band_count;
        widen_band(chart, &sampler, (float)(views->start + share * (views->end - views->start)),
                   band, true);
        while (more && kt_clip_view_bin(views, cursor.time, chart->band_count) <= band) {
            widen_band(chart, &sampler, cursor.time, band, false);
            more = kt_view_cursor_advance(&cursor);
        }
    }
}

static void write_bands(plot *chart) {
    const kt_page_clip *page = chart->page;
    const size_t stride = chart->count * BAND_EDGES;
    chart->gaps = kt_page_clip_alloc(page, chart->band_count, (stride + 1) * sizeof(float));
    if (!chart->gaps) {
        return;
    }
    chart->bands = chart->gaps + chart->band_count;
    fill_bands(chart);
    kt_write_open(page->json, "bands", '[');
    for (size_t i = 0; i < stride; i++) {
        kt_page_clip_series(page, NULL, chart->bands + i, chart->band_count, stride, KT_COARSE);
    }
    kt_write_close(page->json, ']');
    kt_page_clip_series(page, "gaps", chart->gaps, chart->band_count, 1, KT_COARSE);
    kt_release(page->scratch, chart->gaps);
}

/* ---- Samples */

/* The `count` samples nearest to the worst moment: times, which sides have keys, the difference,
 * and for each component its value before and its change. */
static void write_samples(const plot *chart, size_t count) {
    const kt_page_clip *page = chart->page;
    const size_t stride = 3 + 2 * chart->count;
    float *rows = kt_page_clip_alloc(page, count, stride * sizeof *rows);
    if (!rows) {
        return;
    }
    const size_t lead = kt_smaller(chart->focus_sample, count / 2);
    const size_t first = kt_smaller(chart->focus_sample - lead, chart->sample_count - count);
    kt_view_sampler sampler = chart->sampler;
    kt_view_cursor cursor = kt_view_cursor_start(sampler.view);
    for (size_t n = 0; n < first + count && kt_view_cursor_advance(&cursor); n++) {
        if (n < first) {
            continue;
        }
        float *row = rows + (n - first) * stride;
        kt_view_sample(&sampler, cursor.time);
        *row++ = cursor.time;
        *row++ = (float)cursor.keys;
        *row++ = sampler.difference;
        for (size_t i = 0; i < chart->count; i++) {
            const uint32_t c = chart->components[i].index;
            *row++ = sampler.values[KT_BEFORE][c];
            *row++ = sampler.values[KT_AFTER][c] - sampler.values[KT_BEFORE][c];
        }
    }
    kt_page_clip_series(page, "times", rows, count, stride, KT_TIME);
    kt_page_clip_series(page, "keys", rows + 1, count, stride, KT_COARSE);
    kt_page_clip_series(page, "differences", rows + 2, count, stride, KT_COARSE);
    kt_write_open(page->json, "samples", '[');
    for (size_t i = 3; i < stride; i++) {
        /* A change is drawn on the value's scale, where it needs few steps of its own. */
        kt_page_clip_series(page, NULL, rows + i, count, stride, i % 2 ? KT_FINE : KT_COARSE);
    }
    kt_write_close(page->json, ']');
    kt_release(page->scratch, rows);
}

/* How many points fit in `budget` bytes, if each is spread over `series` and takes `digits`. */
static size_t points_in(size_t budget, size_t series, size_t digits) {
    return budget > series * SERIES_BYTES ? (budget - series * SERIES_BYTES) / digits : 0;
}

static size_t samples_in(const plot *chart, size_t budget) {
    return points_in(budget, 3 + 2 * chart->count,
                     KT_TIME + 2 * KT_COARSE + chart->count * (KT_FINE + KT_COARSE));
}

/* Bands come first, up to the width of a screen; they need not be finer than the samples. */
static void write_curves(plot *chart, size_t end) {
    const kt_buffer *out = chart->page->json->out;
    if (chart->sample_count > samples_in(chart, kt_room_until(out, end))) {
        const size_t series = chart->count * BAND_EDGES + 1;
        const size_t fitting = points_in(kt_room_until(out, end), series, series) * 2 / 3;
        chart->band_count =
            LEAST_POINTS + kt_smaller(kt_smaller(fitting, chart->sample_count), MOST_BANDS);
        write_bands(chart);
    }
    const size_t count =
        kt_smaller(samples_in(chart, kt_room_until(out, end)), chart->sample_count);
    if (!chart->band_count || count >= LEAST_POINTS) {
        write_samples(chart, count);
    }
}

static void write_plot(plot *chart, size_t budget) {
    kt_writer *json = chart->page->json;
    const size_t end = json->out->size + budget;
    const size_t least_bytes = NAME_BYTES + BAND_EDGES * (SERIES_BYTES + 2 * LEAST_POINTS);
    chart->count = kt_smaller(kt_smaller(chart->moving, MOST_COMPONENTS), budget / least_bytes);
    if (chart->count < chart->moving && (is_vector(chart) || !chart->count)) {
        return;
    }
    const size_t spare = is_vector(chart) ? 4 : (budget - chart->count * least_bytes) / NAME_BYTES;
    const size_t still = kt_smaller(chart->sampler.width - chart->moving, spare);
    kt_write_open(json, "plot", '{');
    kt_write_string(json, "unit", chart->sampler.degrees ? "deg" : NULL);
    kt_write_string(json, "order", chart->sampler.order);
    kt_write_count(json, "left_out", chart->sampler.width - chart->count - still);
    write_components(chart, 0, chart->count, false);
    write_components(chart, chart->moving, still, true);
    if (chart->count) {
        write_curves(chart, end);
    }
    kt_write_close(json, '}');
}

void kt_page_clip_plot(const kt_page_clip *page, const kt_track_view *view, size_t budget) {
    if (!kt_view_is_playable(view)) {
        return;
    }
    float *room = kt_page_clip_alloc(page, view->width, 2 * sizeof *room);
    component *components = kt_page_clip_alloc(page, view->width, sizeof *components);
    if (room && components) {
        plot chart = {page, kt_view_sampler_start(view, room), .components = components};
        scan_components(&chart);
        order_components(&chart);
        write_plot(&chart, budget);
    }
    kt_release(page->scratch, components);
    kt_release(page->scratch, room);
}
