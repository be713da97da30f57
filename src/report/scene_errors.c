/* A clip's error over time. Thinning keeps the largest of each stretch, so no peak is lost. */
#include <math.h>

#include "report/scene.h"

#define CURVE_BINS 1200

typedef struct error_series {
    float *times;
    float *errors;
    size_t count;
    bool relative; /* the errors are shares of each curve's tolerance */
} error_series;

static bool make_series(const kt_page_clip *scene, size_t count, error_series *series) {
    series->count = count;
    series->times = kt_page_clip_alloc(scene, count, sizeof(float));
    series->errors = kt_page_clip_alloc(scene, count, sizeof(float));
    return series->times && series->errors;
}

static bool gather_world(const kt_page_clip *scene, size_t most, error_series *series) {
    const kt_measurement *measured = &scene->detail->measurement;
    const size_t count = kt_smaller(measured->sample_count, most);
    if (!count || !make_series(scene, count, series)) {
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
static void add_curve(const kt_clip_view *lanes, const kt_curve_detail *curve,
                      error_series *series) {
    const double scale = series->relative ? 1 / curve->tolerance : 1;
    const uint32_t count = curve->before.count;
    for (uint32_t key = 0; key < count; key++) {
        const float error = (float)(curve->errors[key] * scale);
        const float until = curve->before.times[key + 1 < count ? key + 1 : key];
        const size_t last = kt_clip_view_bin(lanes, until, series->count);
        for (size_t bin = kt_clip_view_bin(lanes, curve->before.times[key], series->count);
             bin <= last; bin++) {
            series->errors[bin] = fmaxf(series->errors[bin], error);
        }
    }
}

static bool has_errors(const kt_track_view *lane) {
    return lane->curve->errors && lane->keys[KT_BEFORE]->times;
}

static bool gather_curves(const kt_page_clip *scene, size_t most, error_series *series) {
    const kt_clip_view *lanes = &scene->lanes;
    bool any = false;
    for (size_t i = 0; i < lanes->count; i++) {
        if (has_errors(&lanes->items[i])) {
            any = true;
            series->relative |= lanes->items[i].curve->tolerance > 0;
        }
    }
    if (!any || !make_series(scene, kt_smaller(most, CURVE_BINS), series)) {
        return false;
    }
    for (size_t bin = 0; bin < series->count; bin++) {
        const double share = ((double)bin + 0.5) / (double)series->count;
        series->times[bin] = (float)(lanes->start + share * (lanes->end - lanes->start));
    }
    for (size_t i = 0; i < lanes->count; i++) {
        const kt_curve_detail *curve = lanes->items[i].curve;
        if (has_errors(&lanes->items[i]) && (!series->relative || curve->tolerance > 0)) {
            add_curve(lanes, curve, series);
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

void kt_page_clip_errors(const kt_page_clip *scene, size_t budget) {
    const size_t most = budget / (KT_TIME + KT_FINE);
    error_series series = {0};
    if (!(scene->outcome->rig ? gather_world : gather_curves)(scene, most, &series)) {
        return;
    }
    kt_write_open(scene->json, "errors", '{');
    kt_write_bool(scene->json, "unbounded", bound_errors(&series));
    kt_page_clip_series(scene, "times", series.times, series.count, 1, KT_TIME);
    kt_page_clip_series(scene, "values", series.errors, series.count, 1, KT_FINE);
    kt_write_bool(scene->json, "relative", series.relative);
    kt_write_bool(scene->json, "thinned", series.count < scene->detail->measurement.sample_count);
    kt_write_close(scene->json, '}');
}
