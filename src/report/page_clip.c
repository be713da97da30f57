/* Choosing a file's clips for the page, and writing each one's worst nodes and error chart. */
#include "report/page_clip.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "base/number.h"

#define LEAST_CLIP_BYTES 80000 /* fewer would not show a skeleton and its tracks */

void *kt_page_clip_alloc(const kt_page_clip *page, size_t count, size_t size) {
    void *items = kt_alloc_zeroed(page->scratch, count, size);
    page->json->out->failed |= !items;
    return items;
}

static void find_range(const float *numbers, size_t count, size_t stride, float *least,
                       float *greatest) {
    *least = INFINITY;
    *greatest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        const float number = numbers[i * stride];
        if (isfinite(number)) {
            *least = number < *least ? number : *least;
            *greatest = number > *greatest ? number : *greatest;
        }
    }
    if (*least > *greatest) {
        *least = *greatest = 0;
    }
}

void kt_page_clip_series(const kt_page_clip *page, const char *key, const float *numbers,
                         size_t count, size_t stride, size_t digits) {
    assert(digits >= KT_COARSE && digits <= KT_TIME);
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    kt_buffer *out = page->json->out;
    float least = 0;
    float greatest = 0;
    char texts[2][KT_NUMBER_SIZE];
    find_range(numbers, count, stride, &least, &greatest);
    kt_write_key(page->json, key);
    kt_buffer_format(out, "[%zu,%s,%s,\"", count, kt_format_float(texts[0], least),
                     kt_format_float(texts[1], greatest));
    char *text = least < greatest ? kt_buffer_extend(out, count * digits) : NULL;
    const double steps = (1U << (6 * digits)) - 1;
    for (size_t i = 0; text && i < count; i++) {
        const double number = isfinite(numbers[i * stride]) ? numbers[i * stride] : least;
        const uint32_t step =
            (uint32_t)round((number - least) / ((double)greatest - least) * steps);
        for (size_t digit = digits; digit--;) {
            *text++ = alphabet[step >> (6 * digit) & 63];
        }
    }
    kt_buffer_text(out, "\"]");
}

static void find_worst_nodes(kt_page_clip *page) {
    const kt_measurement *measurement = &page->detail->measurement;
    const kt_peak *peaks = measurement->nodes;
    const size_t count = peaks && page->outcome->rig ? measurement->node_count : 0;
    for (uint32_t i = 0; i < count; i++) {
        size_t place = page->worst_count;
        for (; place && peaks[page->worst[place - 1]].error < peaks[i].error; place--) {
            if (place < KT_WORST_NODES) {
                page->worst[place] = page->worst[place - 1];
            }
        }
        if (place < KT_WORST_NODES && peaks[i].error > 0) {
            page->worst[place] = i;
            page->worst_count = kt_smaller(page->worst_count + 1, KT_WORST_NODES);
        }
    }
}

static void write_worst_nodes(const kt_page_clip *page) {
    kt_writer *json = page->json;
    kt_write_open(json, "worst", '[');
    for (size_t i = 0; i < page->worst_count; i++) {
        const kt_peak *peak = &page->detail->measurement.nodes[page->worst[i]];
        kt_write_open(json, NULL, '{');
        kt_write_string(json, "name", page->outcome->rig->nodes[peak->index].name);
        kt_write_number(json, "error", peak->error);
        kt_write_number(json, "time", peak->time);
        kt_write_close(json, '}');
    }
    kt_write_close(json, ']');
}

static void write_clip_fields(kt_page_clip *page, size_t clip, size_t budget) {
    kt_writer *json = page->json;
    const size_t end = json->out->size + budget;
    const keytrim_clip_summary *summary = &page->outcome->clips[clip];
    const keytrim_peak *peak = summary->world.target ? &summary->world : &summary->curve;
    page->focus = fmax(page->views.start, fmin(page->views.end, peak->time));
    find_worst_nodes(page);

    kt_write_open(json, NULL, '{');
    kt_write_count(json, "index", clip);
    kt_json_clip(json, "summary", page->outcome, clip);
    kt_write_number(json, "start", page->views.start);
    kt_write_number(json, "end", page->views.end);
    kt_write_number(json, "focus", page->focus);
    write_worst_nodes(page);
    kt_page_clip_errors(page, budget / 12);
    if (page->outcome->rig) {
        kt_page_clip_poses(page, budget / 5 * 2);
    }
    kt_page_clip_tracks(page, kt_room_until(json->out, end));
    kt_write_close(json, '}');
}

static void write_clip(kt_writer *json, const kt_outcome *outcome, size_t clip, size_t budget) {
    kt_arena scratch = kt_arena_make(&json->out->arena->allocator);
    kt_page_clip page = {json, &scratch, outcome, .detail = &outcome->details[clip]};
    if (kt_clip_view_make(&scratch, outcome, clip, &page.views)) {
        write_clip_fields(&page, clip, budget);
    } else {
        json->out->failed = true;
    }
    kt_arena_clear(&scratch);
}

enum { CRITERIA = 4 };

/* What a clip's place on the page depends on, the most important first. */
static double priority_of(const keytrim_clip_summary *clip, size_t index) {
    const double keys = (double)clip->keys_before;
    const double criteria[CRITERIA] = {clip->world.error, clip->curve.error,
                                       keys - (double)clip->keys_after, keys};
    return fmax(criteria[index], 0); /* which gives NaN a place too */
}

static int compare_clips(const void *left, const void *right) {
    const keytrim_clip_summary *a = *(const keytrim_clip_summary *const *)left;
    const keytrim_clip_summary *b = *(const keytrim_clip_summary *const *)right;
    for (size_t i = 0; i < CRITERIA; i++) {
        if (priority_of(a, i) != priority_of(b, i)) {
            return priority_of(a, i) > priority_of(b, i) ? -1 : 1;
        }
    }
    return (a > b) - (a < b);
}

void kt_page_clip_write(kt_buffer *out, const kt_outcome *outcome, size_t budget) {
    const size_t count = outcome->clip_count;
    const keytrim_clip_summary **order =
        kt_alloc(out->arena, count, sizeof(const keytrim_clip_summary *));
    if (!order) {
        out->failed = true;
        return;
    }
    double keys_left = 0;
    for (size_t c = 0; c < count; c++) {
        order[c] = &outcome->clips[c];
        keys_left += (double)order[c]->keys_before;
    }
    qsort(order, count, sizeof(const keytrim_clip_summary *), compare_clips);

    kt_writer json = {.out = out, .for_display = true};
    kt_write_open(&json, NULL, '[');
    for (size_t i = 0; i < count && !out->failed; i++) {
        const size_t room = kt_room_until(out, budget);
        if (room < LEAST_CLIP_BYTES) {
            break;
        }
        /* Half of the room is shared equally, and half by size. What a clip leaves is passed on. */
        const double keys = (double)order[i]->keys_before;
        const double share = (1 / (double)(count - i) + keys / fmax(keys_left, 1)) / 2;
        write_clip(&json, outcome, (size_t)(order[i] - outcome->clips),
                   (size_t)fmax(share * (double)room, LEAST_CLIP_BYTES));
        keys_left -= keys;
    }
    kt_write_close(&json, ']');
    kt_release(out->arena, order);
}

/* ---- A clip's error over time. Thinning keeps the largest of each stretch, so no peak is lost. */

#define CURVE_BINS 1200 /* about one to a pixel; more would only cost room */

typedef struct error_series {
    float *times;
    float *errors;
    size_t count;
    bool relative; /* the errors are shares of each curve's tolerance */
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
    return view->curve->errors && view->keys[KT_BEFORE]->times;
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

void kt_page_clip_errors(const kt_page_clip *page, size_t budget) {
    const size_t most = budget / (KT_TIME + KT_FINE);
    error_series series = {0};
    if (!(page->outcome->rig ? gather_world : gather_curves)(page, most, &series)) {
        return;
    }
    kt_write_open(page->json, "errors", '{');
    kt_write_bool(page->json, "unbounded", bound_errors(&series));
    kt_page_clip_series(page, "times", series.times, series.count, 1, KT_TIME);
    kt_page_clip_series(page, "values", series.errors, series.count, 1, KT_FINE);
    kt_write_bool(page->json, "relative", series.relative);
    kt_write_bool(page->json, "thinned", series.count < page->detail->measurement.sample_count);
    kt_write_close(page->json, '}');
}
