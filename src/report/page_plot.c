/* One track's curves, before and after. They are sampled at every key if that fits. If not, they
 * are sampled so around the worst moment, and the whole clip is covered by bands: the least and the
 * greatest value in each stretch of time. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "anim/times.h"
#include "report/page_clip.h"

#define MOST_BANDS 1500     /* about one to a pixel; more would only cost room */
#define LEAST_POINTS 12     /* fewer would misdraw a curve, so it is left out */
#define SERIES_BYTES 32     /* what a series costs besides its digits */
#define NAME_BYTES 60       /* a component's name and error */
#define MOST_COMPONENTS 500 /* more than a face has morph targets; a browser draws each apart */

enum { BAND_EDGES = 4 }; /* low and high, before and after */

typedef struct component {
    uint32_t index;
    float least;
    float greatest;
    float error;
    float off; /* for a morph target, the metres that its error moves a vertex; else 0 */
} component;

typedef struct plot {
    const kt_page_clip *page;
    const kt_track_view *view;
    kt_samples samples;
    component *components; /* first the `moving` ones, of which `count` are drawn */
    size_t moving;
    size_t count;
} plot;

/* Widens a range, which NaN never does. */
static void widen(const float *values, size_t count, float *least, float *greatest) {
    float low = *least;
    float high = *greatest;
    for (size_t s = 0; s < count; s++) {
        low = values[s] < low ? values[s] : low;
        high = values[s] > high ? values[s] : high;
    }
    *least = low;
    *greatest = high;
}

/* ---- Components */

static component scan_component(const plot *chart, uint32_t index) {
    const kt_samples *samples = &chart->samples;
    const float *before = kt_samples_row(samples, KT_BEFORE, index);
    const float *after = kt_samples_row(samples, KT_AFTER, index);
    component part = {index, INFINITY, -INFINITY, 0, 0};
    widen(before, samples->count, &part.least, &part.greatest);
    widen(after, samples->count, &part.least, &part.greatest);
    for (size_t s = 0; s < samples->count; s++) {
        const float error = fabsf(after[s] - before[s]);
        part.error = error > part.error ? error : part.error;
    }
    part.off = chart->view->reaches ? fmaxf(part.error * chart->view->reaches[index], 0) : 0;
    return part;
}

static float range_of(const component *part) {
    return part->greatest > part->least ? part->greatest - part->least : 0;
}

static int compare_components(const void *left, const void *right) {
    const component *a = left;
    const component *b = right;
    if (a->off != b->off) {
        return a->off > b->off ? -1 : 1;
    }
    if (a->error != b->error) {
        return a->error > b->error ? -1 : 1;
    }
    if (range_of(a) != range_of(b)) {
        return range_of(a) > range_of(b) ? -1 : 1;
    }
    return (a->index > b->index) - (a->index < b->index);
}

static bool is_vector(const plot *chart) {
    const kt_track *track = chart->view->tracks[KT_BEFORE];
    return chart->samples.width <= 4 && !(track && track->path == KT_PATH_WEIGHTS);
}

/* A vector is drawn whole, unless it moves only by rounding, which a plot would magnify. Of morph
 * weights, those that move come first, by how far they put the mesh off. */
static void order_components(plot *chart) {
    const size_t width = chart->samples.width;
    float magnitude = chart->samples.order ? 180 : 0;
    for (uint32_t c = 0; c < width; c++) {
        const component part = chart->components[c] = scan_component(chart, c);
        magnitude = fmaxf(magnitude, fmaxf(-part.least, part.greatest));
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
    const kt_track_view *view = chart->view;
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
        if (view->reaches) {
            kt_write_number(json, "off", part->off);
        }
        kt_write_close(json, '}');
    }
    kt_write_close(json, ']');
}

/* ---- Curves */

/* Writes the least, unless it is not wanted, and the greatest of a row in each of `count` bands. */
static void write_edges(const plot *chart, const float *row, size_t count, const char *only_high) {
    const kt_clip_view *views = &chart->page->views;
    const float *times = chart->samples.times;
    const double length = (views->end - views->start) / (double)count;
    float edges[2][MOST_BANDS];
    for (size_t band = 0, s = 0; band < count; band++) {
        /* A band starts with the value between two samples, so that none is empty. */
        const double start = views->start + (double)band * length;
        const size_t last = s ? s - 1 : 0;
        const size_t next = kt_smaller(s, chart->samples.count - 1);
        const double span = (double)times[next] - times[last];
        const double share = span > 0 ? (start - times[last]) / span : 0;
        edges[0][band] = edges[1][band] = (float)(row[last] * (1 - share) + row[next] * share);
        const size_t first = s;
        while (s < chart->samples.count && (times[s] < start + length || band + 1 == count)) {
            s++;
        }
        widen(row + first, s - first, &edges[0][band], &edges[1][band]);
    }
    for (size_t edge = only_high != NULL; edge < 2; edge++) {
        kt_page_clip_series(chart->page, only_high, edges[edge], count, KT_COARSE);
    }
}

static void write_bands(const plot *chart, size_t count) {
    kt_write_open(chart->page->json, "bands", '[');
    for (size_t i = 0; i < 2 * chart->count; i++) {
        write_edges(chart, kt_samples_row(&chart->samples, i % 2, chart->components[i / 2].index),
                    count, NULL);
    }
    kt_write_close(chart->page->json, ']');
    write_edges(chart, chart->samples.differences, count, "gaps");
}

/* The `count` samples nearest to the worst moment. Their values after become their changes. */
static void write_samples(const plot *chart, size_t count) {
    const kt_page_clip *page = chart->page;
    const kt_samples *samples = &chart->samples;
    const size_t focus =
        kt_sample_times_find((kt_sample_times){samples->times, samples->count}, (float)page->focus);
    const size_t first = kt_smaller(focus - kt_smaller(focus, count / 2), samples->count - count);
    kt_page_clip_series(page, "times", samples->times + first, count, KT_TIME);
    kt_page_clip_series(page, "keys", samples->keys + first, count, KT_COARSE);
    kt_page_clip_series(page, "differences", samples->differences + first, count, KT_COARSE);
    kt_write_open(page->json, "samples", '[');
    for (size_t i = 0; i < chart->count; i++) {
        const float *before =
            kt_samples_row(samples, KT_BEFORE, chart->components[i].index) + first;
        float *change = kt_samples_row(samples, KT_AFTER, chart->components[i].index) + first;
        for (size_t s = 0; s < count; s++) {
            change[s] -= before[s];
        }
        kt_page_clip_series(page, NULL, before, count, KT_FINE);
        /* A change is drawn on the value's scale, where it needs few steps of its own. */
        kt_page_clip_series(page, NULL, change, count, KT_COARSE);
    }
    kt_write_close(page->json, ']');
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
static void write_curves(const plot *chart, size_t end) {
    const kt_buffer *out = chart->page->json->out;
    const size_t all = chart->samples.count;
    const bool banded = all > samples_in(chart, kt_room_until(out, end));
    if (banded) {
        const size_t series = chart->count * BAND_EDGES + 1;
        const size_t fitting = points_in(kt_room_until(out, end), series, series) * 2 / 3;
        write_bands(chart, kt_smaller(LEAST_POINTS + kt_smaller(fitting, all), MOST_BANDS));
    }
    const size_t count = kt_smaller(samples_in(chart, kt_room_until(out, end)), all);
    if (!banded || count >= LEAST_POINTS) {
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
    const size_t still = kt_smaller(chart->samples.width - chart->moving, spare);
    kt_write_open(json, "plot", '{');
    const kt_curve_detail *curve = chart->view->curve;
    const bool euler = chart->samples.order || (curve && curve->before.kind == KEYTRIM_CURVE_EULER);
    kt_write_string(json, "unit", euler ? "deg" : NULL);
    kt_write_string(json, "order", chart->samples.order);
    kt_write_count(json, "left_out", chart->samples.width - chart->count - still);
    write_components(chart, 0, chart->count, false);
    write_components(chart, chart->moving, still, true);
    if (chart->count) {
        write_curves(chart, end);
    }
    kt_write_close(json, '}');
}

void kt_page_clip_plot(const kt_page_clip *page, const kt_track_view *view, size_t budget) {
    plot chart = {page, view,
                  .components = kt_page_clip_alloc(page, view->width, sizeof(component))};
    if (chart.components && kt_page_clip_sample(page, view, &chart.samples)) {
        order_components(&chart);
        write_plot(&chart, budget);
    }
    kt_release(page->scratch, chart.samples.differences);
    kt_release(page->scratch, chart.samples.times);
    kt_release(page->scratch, chart.components);
}
