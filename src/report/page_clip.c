/* One clip's data for the page: its worst nodes and error chart, and how numbers are spelt. */
#include "report/page_clip.h"

#include <assert.h>
#include <math.h>

#include "base/number.h"

void *kt_page_clip_alloc(const kt_page_clip *page, size_t count, size_t size) {
    void *items = kt_alloc_zeroed(page->scratch, count, size);
    page->json->out->failed |= !items;
    return items;
}

void kt_page_clip_series(const kt_page_clip *page, const char *key, const float *numbers,
                         size_t count, size_t digits) {
    assert(digits >= KT_COARSE && digits <= KT_TIME);
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    kt_buffer *out = page->json->out;
    float least = INFINITY;
    float greatest = -INFINITY;
    char texts[2][KT_NUMBER_SIZE];
    for (size_t i = 0; i < count; i++) {
        least = isfinite(numbers[i]) && numbers[i] < least ? numbers[i] : least;
        greatest = isfinite(numbers[i]) && numbers[i] > greatest ? numbers[i] : greatest;
    }
    if (least > greatest) {
        least = greatest = 0;
    }
    kt_write_key(page->json, key);
    kt_buffer_format(out, "[%zu,%s,%s,\"", count, kt_format_float(texts[0], least),
                     kt_format_float(texts[1], greatest));
    char *text = least < greatest ? kt_buffer_extend(out, count * digits) : NULL;
    const uint32_t top = (1U << (6 * digits)) - 1;
    uint32_t previous = 0;
    for (size_t i = 0; text && i < count; i++) {
        const double number = isfinite(numbers[i]) ? numbers[i] : least;
        const uint32_t step = (uint32_t)((number - least) / ((double)greatest - least) * top + 0.5);
        const uint32_t change = (step - previous) & top;
        const uint32_t zigzag = change <= top / 2 ? 2 * change : 2 * (top - change) + 1;
        for (size_t digit = 0; digit < digits; digit++) {
            text[digit * count + i] = alphabet[zigzag >> (6 * (digits - 1 - digit)) & 63];
        }
        previous = step;
    }
    kt_buffer_text(out, "\"]");
}

static bool is_worse(const kt_peak *peak, double limit, const kt_worst_nodes *list, size_t place) {
    const double share = limit > 0 ? peak->error / limit : 0;
    const double other =
        list->limits[place] > 0 ? list->peaks[place].error / list->limits[place] : 0;
    return share != other ? share > other : peak->error > list->peaks[place].error;
}

/* `peaks` has one for each node of the measurement, which may use `share` of its tolerance. */
static kt_worst_nodes find_worst_nodes(const kt_page_clip *page, const kt_peak *peaks, double share,
                                       size_t most) {
    kt_worst_nodes list = {0};
    for (size_t i = 0; peaks && page->detail->rig && i < page->detail->measurement.node_count;
         i++) {
        if (!(peaks[i].error > 0)) {
            continue;
        }
        const double limit = kt_peak_limit(page->detail->rig, page->detail, &peaks[i], share);
        size_t place = list.count;
        for (; place && is_worse(&peaks[i], limit, &list, place - 1); place--) {
            if (place < most) {
                list.peaks[place] = list.peaks[place - 1];
                list.limits[place] = list.limits[place - 1];
            }
        }
        if (place < most) {
            list.peaks[place] = peaks[i];
            list.limits[place] = limit;
            list.count = kt_smaller(list.count + 1, most);
        }
    }
    return list;
}

static void write_worst_nodes(const kt_page_clip *page, const char *key,
                              const kt_worst_nodes *list) {
    kt_writer *json = page->json;
    kt_write_open(json, key, '[');
    for (size_t i = 0; i < list->count; i++) {
        const kt_peak *peak = &list->peaks[i];
        kt_write_open(json, NULL, '{');
        kt_write_string(json, "name", page->detail->rig->nodes[peak->index].name);
        kt_write_count(json, "node", peak->index);
        kt_write_number(json, "error", peak->error);
        kt_write_number(json, "time", peak->time);
        kt_write_number(json, "tolerance", list->limits[i]);
        kt_write_close(json, '}');
    }
    kt_write_close(json, ']');
}

/* ---- A clip's error over time. Thinning keeps the largest of each stretch, so no peak is lost. */

#define CURVE_BINS 1200 /* about one to a pixel; more would only cost room */

typedef struct error_series {
    float *times;
    float *errors;
    size_t count;
    bool relative; /* the errors are shares of each one's own limit */
} error_series;

static bool make_series(const kt_page_clip *page, size_t count, error_series *series) {
    series->count = count;
    series->times = kt_page_clip_alloc(page, count, sizeof(float));
    series->errors = kt_page_clip_alloc(page, count, sizeof(float));
    return series->times && series->errors;
}

static bool gather_world(const kt_page_clip *page, size_t most, error_series *series) {
    const kt_measurement *measured = &page->detail->measurement;
    const size_t count = kt_smaller(measured->sample_count, most);
    if (!count || !make_series(page, count, series)) {
        return false;
    }
    size_t previous = SIZE_MAX;
    for (size_t i = 0; i < measured->sample_count; i++) {
        const size_t bin = (size_t)((uint64_t)i * count / measured->sample_count);
        if (bin != previous || measured->errors[i] > series->errors[bin]) {
            series->times[bin] = measured->times[i];
            series->errors[bin] = measured->errors[i];
        }
        previous = bin;
    }
    return true;
}

/* A curve's error is known from key to key, so it counts for all of that stretch. */
static void add_curve(const kt_clip_view *views, const kt_curve_detail *curve,
                      error_series *series) {
    const double scale = series->relative ? 1 / curve->tolerance : 1;
    const uint32_t count = curve->before.count;
    for (uint32_t key = 0; key < count; key++) {
        const float error = (float)(curve->errors[key] * scale);
        const float until = curve->before.times[key + 1 < count ? key + 1 : key];
        const size_t last = kt_clip_view_bin(views, until, series->count);
        for (size_t bin = kt_clip_view_bin(views, curve->before.times[key], series->count);
             bin <= last; bin++) {
            series->errors[bin] = fmaxf(series->errors[bin], error);
        }
    }
}

static bool has_errors(const kt_track_view *view) {
    return view->curve && view->curve->errors && view->keys[KT_BEFORE]->times;
}

static bool gather_curves(const kt_page_clip *page, size_t most, error_series *series) {
    const kt_clip_view *views = &page->views;
    bool any = false;
    for (size_t i = 0; i < views->count; i++) {
        if (has_errors(&views->items[i])) {
            any = true;
            series->relative |= views->items[i].curve->tolerance > 0;
        }
    }
    if (!any || !make_series(page, kt_smaller(most, CURVE_BINS), series)) {
        return false;
    }
    for (size_t bin = 0; bin < series->count; bin++) {
        const double share = ((double)bin + 0.5) / (double)series->count;
        series->times[bin] = (float)(views->start + share * (views->end - views->start));
    }
    for (size_t i = 0; i < views->count; i++) {
        const kt_curve_detail *curve = views->items[i].curve;
        if (has_errors(&views->items[i]) && (!series->relative || curve->tolerance > 0)) {
            add_curve(views, curve, series);
        }
    }
    return true;
}

/* Puts infinite errors a little above all others, and returns whether there were any. */
static bool bound_errors(const error_series *series) {
    float top = series->relative ? 1 : 0;
    for (size_t i = 0; i < series->count; i++) {
        top = isfinite(series->errors[i]) ? fmaxf(top, series->errors[i]) : top;
    }
    bool unbounded = false;
    for (size_t i = 0; i < series->count; i++) {
        if (isinf(series->errors[i])) {
            series->errors[i] = top > 0 ? 1.5F * top : 1;
            unbounded = true;
        }
    }
    return unbounded;
}

static void write_errors(const kt_page_clip *page, size_t budget) {
    const size_t most = budget / (KT_TIME + KT_FINE);
    const bool world = page->detail->measurement.sample_count > 0;
    error_series series = {0};
    if (!(world ? gather_world : gather_curves)(page, most, &series)) {
        return;
    }
    kt_write_open(page->json, "errors", '{');
    kt_write_bool(page->json, "unbounded", bound_errors(&series));
    kt_page_clip_series(page, "times", series.times, series.count, KT_TIME);
    kt_page_clip_series(page, "values", series.errors, series.count, KT_FINE);
    kt_write_bool(page->json, "world", world);
    kt_write_number(page->json, "tolerance", world ? page->detail->tolerance : 0);
    kt_write_bool(page->json, "relative", series.relative);
    kt_write_bool(page->json, "thinned", series.count < page->detail->measurement.sample_count);
    kt_write_close(page->json, '}');
}

/* ---- The whole */

static void write_clip(kt_page_clip *page, const keytrim_clip_summary *summary, size_t budget) {
    kt_writer *json = page->json;
    const size_t end = json->out->size + budget;
    const kt_measurement *measured = &page->detail->measurement;
    page->worst = find_worst_nodes(page, measured->nodes, 1, KT_WORST_NODES);
    page->slides =
        find_worst_nodes(page, measured->slides, page->outcome->planted_share, KT_WORST_SLIDES);
    const double worst = page->worst.count ? page->worst.peaks[0].time : summary->curve.time;
    page->focus = fmax(page->views.start, worst);
    /* Played with others, a clip can be at its worst after its own end. */
    page->views.end = fmax(page->views.end, page->focus);

    kt_write_open(json, NULL, '{');
    kt_write_number(json, "start", page->views.start);
    kt_write_number(json, "end", page->views.end);
    kt_write_number(json, "frame_rate", kt_clip_view_frame_rate(&page->views, page->detail));
    kt_write_number(json, "focus", page->focus);
    write_worst_nodes(page, "worst", &page->worst);
    write_worst_nodes(page, "slides", &page->slides);
    write_errors(page, budget / 12);
    if (page->detail->rig) {
        kt_page_clip_poses(page, budget / 5 * 2);
    }
    kt_page_clip_tracks(page, kt_room_until(json->out, end));
    kt_write_close(json, '}');
}

void kt_page_clip_write(kt_buffer *out, const kt_outcome *outcome, size_t clip, size_t budget) {
    kt_arena scratch = kt_arena_make(&out->arena->allocator);
    kt_writer json = {.out = out, .for_display = true};
    kt_page_clip page = {&json, &scratch, outcome, .detail = &outcome->details[clip]};
    if (kt_clip_view_make(&scratch, outcome, clip, false, &page.views)) {
        write_clip(&page, &outcome->clips[clip], budget);
    } else {
        out->failed = true;
    }
    kt_arena_clear(&scratch);
}
