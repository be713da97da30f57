/* One clip's data for the page: its worst nodes, and its error over time. */
#include "report/page_clip.h"

#include <math.h>

#include "base/list.h"

#define CURVE_BINS 1200 /* about one to a pixel; more would only cost room */

/* The nearest to its limit comes first, and of those with no limit the largest. */
static int compare_nodes(const void *left, const void *right) {
    const kt_excess *a = left;
    const kt_excess *b = right;
    const int order = KT_ORDER(b->allowed > 0 ? b->share : 0, a->allowed > 0 ? a->share : 0);
    const int by_error = KT_ORDER(b->peak.error, a->peak.error);
    return order ? order : by_error ? by_error : KT_ORDER(a->node, b->node);
}

/* `peaks` has one for each node of the measurement. */
static void write_worst_nodes(kt_page_clip *page, const char *key, const kt_peak *peaks,
                              kt_excess_kind kind, size_t most) {
    const size_t count = peaks ? page->detail->measurement.node_count : 0;
    kt_excess *nodes = kt_alloc(page->scratch, count, sizeof *nodes);
    for (size_t i = 0; i < count; i++) {
        nodes[i] = kt_node_excess(page->detail, &peaks[i], kind);
    }
    qsort(nodes, count, sizeof *nodes, compare_nodes);
    kt_write_open(page->json, key, '[');
    for (size_t i = 0; i < count && i < most && nodes[i].peak.target; i++) {
        kt_write_open(page->json, NULL, '{');
        kt_json_peak(page->json, &nodes[i], NULL);
        kt_write_count(page->json, "node", nodes[i].node);
        kt_write_close(page->json, '}');
        page->moments[page->moment_count++] = (float)nodes[i].peak.time;
    }
    kt_write_close(page->json, ']');
}

/* ---- The error over time */

typedef struct error_chart {
    float *times;
    float *errors;
    size_t count;
    bool relative; /* the errors are shares of each one's own limit */
} error_chart;

/* A curve's error is known from key to key, so it counts for all of that stretch. */
static void add_curve(const kt_channels *channels, const kt_channel_pair *curve,
                      error_chart *chart) {
    const double scale = chart->relative ? 1 / curve->worst.allowed : 1;
    const kt_key_times *keys = curve->keys[KT_BEFORE];
    for (uint32_t key = 0; keys->times && key < keys->count; key++) {
        const float until = keys->times[kt_smaller(key + 1, keys->count - 1)];
        const size_t last = kt_channels_bin(channels, until, chart->count);
        for (size_t bin = kt_channels_bin(channels, keys->times[key], chart->count); bin <= last;
             bin++) {
            chart->errors[bin] = fmaxf(chart->errors[bin], (float)(curve->errors[key] * scale));
        }
    }
}

/* The worst curve in each of up to `most` equal parts of the clip; none if no curve errs. */
static error_chart chart_curves(const kt_page_clip *page, size_t most) {
    const kt_channels *channels = &page->channels;
    error_chart chart = {0};
    for (size_t i = 0; i < channels->count; i++) {
        if (channels->items[i].errors && !channels->items[i].is_copy) {
            chart.count = kt_smaller(most, CURVE_BINS);
            chart.relative |= channels->items[i].worst.allowed > 0;
        }
    }
    chart.times = kt_alloc(page->scratch, chart.count, sizeof(float));
    chart.errors = kt_alloc_zeroed(page->scratch, chart.count, sizeof(float));
    for (size_t bin = 0; bin < chart.count; bin++) {
        const double share = ((double)bin + 0.5) / (double)chart.count;
        chart.times[bin] = (float)(channels->start + share * (channels->end - channels->start));
    }
    for (size_t i = 0; i < channels->count; i++) {
        const kt_channel_pair *curve = &channels->items[i];
        if (curve->errors && !curve->is_copy && (!chart.relative || curve->worst.allowed > 0)) {
            add_curve(channels, curve, &chart);
        }
    }
    return chart;
}

static void write_errors(const kt_page_clip *page, size_t budget) {
    const kt_measurement *found = &page->detail->measurement;
    const size_t most = budget / (KT_TIME + KT_FINE);
    const bool world = found->sample_count > 0;
    const error_chart chart =
        world ? (error_chart){found->times, found->errors, found->sample_count, false}
              : chart_curves(page, most);
    kt_writer *json = page->json;
    if (!chart.count) {
        return;
    }
    kt_write_open(json, "errors", '{');
    const kt_thinning thinning = kt_write_times(json, chart.times, chart.count, most, page->focus);
    kt_write_peaks(json, "values", thinning, chart.errors, KT_FINE);
    kt_write_number(json, "world_peak_time", world ? found->world.time : NAN);
    kt_write_number(json, "tolerance", world ? page->detail->tolerance : chart.relative);
    kt_write_close(json, '}');
}

/* ---- The whole */

void kt_page_clip_write(kt_buffer *out, const kt_outcome *outcome, size_t clip, size_t budget) {
    const kt_clip_detail *detail = &outcome->details[clip];
    kt_writer json = {.out = out, .for_display = true};
    kt_page_clip page = {&json, out->arena, detail, .channels = detail->channels};
    kt_write_open(&json, NULL, '{');
    write_worst_nodes(&page, "worst", detail->measurement.nodes, KT_EXCESS_WORLD, KT_WORST_NODES);
    const double worst = page.moment_count ? page.moments[0] : outcome->clips[clip].curve.time;
    write_worst_nodes(&page, "slides", detail->measurement.slides, KT_EXCESS_PLANTED,
                      KT_WORST_SLIDES);
    page.focus = fmax(page.channels.start, worst);
    /* Played with others, a clip can be at its worst after its own end. */
    page.channels.end = fmax(page.channels.end, page.focus);
    kt_write_number(&json, "start", page.channels.start);
    kt_write_number(&json, "end", page.channels.end);
    kt_write_number(&json, "frame", detail->frame);
    kt_write_number(&json, "focus", page.focus);
    write_errors(&page, budget / 12);
    if (detail->rig) {
        kt_page_clip_poses(&page, budget / 5 * 2);
    }
    kt_page_clip_tracks(&page, kt_room_until(&json, budget));
    kt_write_close(&json, '}');
}
