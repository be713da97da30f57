/* A clip's channels: the key times that their strips are drawn from, and their curves. */
#include <math.h>
#include <stdio.h>

#include "base/list.h"
#include "report/page_clip.h"

#define LEAST_TRACK_BYTES 250 /* its name, its counts and a few keys */
#define COMPONENT_BYTES 120   /* a name, an error, and what two series cost besides their digits */
#define MOST_COMPONENTS 500   /* more than a face has morph targets; a browser draws each apart */

/* ---- Curves */

typedef struct component {
    uint32_t index;
    float range[2];
    float spread;
    float error;
    float off; /* for a morph target, the metres that its error moves a vertex; else 0 */
} component;

typedef struct plot {
    const kt_channel_pair *channel;
    kt_samples samples;
    bool vector;           /* it is drawn whole and in order, unlike morph weights */
    component *components; /* first the `moving` ones */
    size_t moving;
} plot;

static component scan_component(const plot *chart, uint32_t index) {
    const float *before = kt_samples_row(&chart->samples, KT_BEFORE, index);
    const float *after = kt_samples_row(&chart->samples, KT_AFTER, index);
    component part = {index, .range = {INFINITY, -INFINITY}};
    kt_widen(before, chart->samples.count, part.range);
    kt_widen(after, chart->samples.count, part.range);
    for (size_t s = 0; s < chart->samples.count; s++) {
        const float error = fabsf(after[s] - before[s]);
        part.error = error > part.error ? error : part.error;
    }
    part.spread = fmaxf(part.range[1] - part.range[0], 0);
    part.off = chart->channel->reaches ? fmaxf(part.error * chart->channel->reaches[index], 0) : 0;
    return part;
}

static int compare_components(const void *left, const void *right) {
    const component *a = left;
    const component *b = right;
    return a->off != b->off         ? KT_ORDER(b->off, a->off)
           : a->error != b->error   ? KT_ORDER(b->error, a->error)
           : a->spread != b->spread ? KT_ORDER(b->spread, a->spread)
                                    : KT_ORDER(a->index, b->index);
}

/* A vector is still if it moves only by rounding, which a plot would magnify. Morph weights are
 * ranked by how far they put the mesh off. */
static plot make_plot(kt_arena *arena, const kt_channel_pair *channel) {
    plot chart = {channel, .samples = kt_sample_channel(arena, channel)};
    const size_t width = chart.samples.count ? chart.samples.width : 0;
    chart.vector = width <= 4 && channel->tracks[KT_BEFORE].path != KT_PATH_WEIGHTS;
    chart.components = kt_alloc(arena, width, sizeof *chart.components);
    float magnitude = chart.samples.order ? 180 : 0;
    for (uint32_t c = 0; c < width; c++) {
        const component part = chart.components[c] = scan_component(&chart, c);
        magnitude = fmaxf(magnitude, fmaxf(-part.range[0], part.range[1]));
    }
    const float rounding = chart.vector && isfinite(magnitude) ? 1e-6F * magnitude : 0;
    for (size_t c = 0; c < width; c++) {
        chart.moving += chart.components[c].spread > rounding;
    }
    if (!chart.vector) {
        qsort(chart.components, width, sizeof *chart.components, compare_components);
    }
    chart.moving = chart.vector && chart.moving ? width : chart.moving;
    return chart;
}

/* Opens a component's object. */
static void write_name(kt_writer *json, const plot *chart, uint32_t index) {
    const char *const *names = chart->channel->target_names;
    char own[16] = "";
    if (!chart->vector) {
        (void)snprintf(own, sizeof own, "#%u", index);
    } else if (chart->samples.width > 1) {
        own[0] = "xyzw"[index];
    }
    kt_write_open(json, NULL, '{');
    kt_write_string(json, "name", names && names[index] ? names[index] : own);
}

/* Its value before and its change; if it is thinned, those of a band's lower and upper edge. */
static void write_edges(kt_writer *json, const kt_samples *samples, uint32_t index,
                        kt_thinning thinning) {
    const size_t count = thinning.count;
    float *before = kt_thin(json->out->arena, thinning, kt_samples_row(samples, KT_BEFORE, index));
    float *change = kt_thin(json->out->arena, thinning, kt_samples_row(samples, KT_AFTER, index));
    for (size_t s = 0; s < 2 * count; s++) {
        change[s] -= before[s];
    }
    kt_write_open(json, "edges", '[');
    for (size_t edge = 0; edge < (count < samples->count ? 2 : 1); edge++) {
        kt_write_open(json, NULL, '[');
        kt_write_series(json, NULL, before + edge * count, count, KT_FINE);
        /* A change is drawn on the value's scale, where it needs few steps of its own. */
        kt_write_series(json, NULL, change + edge * count, count, KT_COARSE);
        kt_write_close(json, ']');
    }
    kt_write_close(json, ']');
}

/* The first `count` components. */
static void write_curves(const kt_page_clip *page, const plot *chart, size_t count, size_t budget) {
    kt_writer *json = page->json;
    const kt_samples *samples = &chart->samples;
    const size_t edge_bytes = count * (KT_FINE + KT_COARSE);
    const size_t bytes = KT_TIME + 2 * KT_COARSE + edge_bytes;
    const size_t most = budget / (samples->count > budget / bytes ? bytes + edge_bytes : bytes);
    const kt_thinning thinning =
        kt_write_times(json, samples->times, samples->count, most, page->focus);
    kt_write_peaks(json, "keys", thinning, samples->keys, KT_COARSE);
    kt_write_peaks(json, "differences", thinning, samples->differences, KT_COARSE);
    kt_write_open(json, "components", '[');
    for (const component *part = chart->components; count--; part++) {
        write_name(json, chart, part->index);
        kt_write_number(json, "error", part->error);
        if (chart->channel->reaches) {
            kt_write_number(json, "off", part->off);
        }
        write_edges(json, samples, part->index, thinning);
        kt_write_close(json, '}');
    }
    kt_write_close(json, ']');
}

static void write_plot(const kt_page_clip *page, kt_arena *scratch, const kt_channel_pair *channel,
                       size_t budget) {
    enum { LEAST_BYTES = COMPONENT_BYTES + 2 * (KT_FINE + KT_COARSE) * KT_LEAST_SAMPLES };
    kt_writer *json = page->json;
    const size_t end = json->out->size + budget;
    const plot chart = make_plot(scratch, channel);
    const size_t count =
        kt_smaller(kt_smaller(chart.moving, MOST_COMPONENTS), budget / LEAST_BYTES);
    if (!chart.samples.count || (count < chart.moving && (chart.vector || !count))) {
        return;
    }
    const size_t spare = chart.vector ? 4 : (budget - count * LEAST_BYTES) / (COMPONENT_BYTES / 2);
    const size_t still = kt_smaller(chart.samples.width - chart.moving, spare);
    const kt_curve *curve = channel->tracks[KT_BEFORE].curve;
    const bool euler = chart.samples.order || (curve && curve->kind == KEYTRIM_CURVE_EULER);
    kt_write_open(json, "plot", '{');
    kt_write_string(json, "unit", euler ? "deg" : NULL);
    kt_write_string(json, "order", chart.samples.order);
    kt_write_count(json, "left_out", chart.samples.width - count - still);
    kt_write_open(json, "still", '[');
    for (size_t i = chart.moving; i < chart.moving + still; i++) {
        write_name(json, &chart, chart.components[i].index);
        kt_write_number(json, "value", chart.components[i].range[0]);
        kt_write_close(json, '}');
    }
    kt_write_close(json, ']');
    if (count) {
        write_curves(page, &chart, count, kt_room_until(json, end - (count + 1) * COMPONENT_BYTES));
    }
    kt_write_close(json, '}');
}

/* ---- Timelines */

/* Times that are thinned come with their places among all. */
static void write_timeline(const kt_page_clip *page, const kt_key_times *keys, size_t budget) {
    const size_t most = budget / KT_TIME / (keys->count > budget / KT_TIME ? 2 : 1);
    const kt_thinning thinning =
        kt_write_times(page->json, keys->times, keys->count, most, page->focus);
    if (thinning.count < keys->count) {
        float *places = kt_alloc(page->scratch, thinning.count, sizeof *places);
        for (size_t i = 0; i < thinning.count; i++) {
            places[i] = (float)thinning.starts[i];
        }
        kt_write_series(page->json, "places", places, thinning.count, KT_TIME);
    }
}

/* Those that `count` channels use. The small come first, and leave room to the larger. */
static void write_timelines(const kt_page_clip *page, const kt_channel_pair *const *channels,
                            size_t count, size_t budget) {
    kt_writer *json = page->json;
    const kt_key_times *timelines = page->channels.timelines;
    bool *used = kt_alloc_zeroed(page->scratch, page->channels.timeline_count, sizeof *used);
    size_t left = 0;
    for (size_t i = 0; i < 2 * count; i++) {
        bool *own = &used[channels[i / 2]->keys[i % 2] - timelines];
        left += !*own;
        *own = true;
    }
    const size_t end = json->out->size + budget;
    kt_write_open(json, "timelines", '[');
    for (size_t i = 0; left; left -= used[i++]) {
        kt_write_open(json, NULL, '{');
        kt_write_count(json, "count", timelines[i].count);
        if (used[i] && timelines[i].times) {
            write_timeline(page, &timelines[i], kt_room_until(json, end) / left);
        }
        kt_write_close(json, '}');
    }
    kt_write_close(json, ']');
}

/* ---- Channels */

static void write_track(const kt_page_clip *page, const kt_channel_pair *channel, size_t budget) {
    kt_writer *json = page->json;
    const size_t end = json->out->size + budget;
    const bool has_path = channel->path && *channel->path;
    kt_write_open(json, NULL, '{');
    kt_write_count(json, "index", (size_t)(channel - page->channels.items));
    kt_write_string(json, "name",
                    has_path        ? channel->path
                    : channel->path ? channel->attribute
                                    : channel->name);
    kt_write_string(json, "property", has_path ? channel->attribute : channel->property);
    kt_write_number(json, "node", channel->node == KT_NO_NODE ? NAN : (double)channel->node);
    kt_write_count(json, "before", (size_t)(channel->keys[KT_BEFORE] - page->channels.timelines));
    kt_write_count(json, "after", (size_t)(channel->keys[KT_AFTER] - page->channels.timelines));
    kt_write_string(json, "note", channel->note);
    if (channel->worst.peak.target) {
        kt_write_open(json, "peak", '{');
        kt_json_peak(json, &channel->worst, NULL);
        kt_write_close(json, '}');
    }
    kt_arena *scratch = kt_scratch(page->scratch);
    write_plot(page, scratch, channel, kt_room_until(json, end));
    kt_scratch_free(scratch);
    kt_write_close(json, '}');
}

/* Many morph weights get room by their number, and all other channels the same. */
static uint64_t portions_of(const kt_channel_pair *channel) {
    return channel->tracks[KT_BEFORE].width > 4 ? channel->tracks[KT_BEFORE].width : 4;
}

void kt_page_clip_tracks(const kt_page_clip *page, size_t budget) {
    kt_writer *json = page->json;
    const size_t end = json->out->size + budget;
    const kt_channel_pair **order = kt_alloc(page->scratch, page->channels.count, sizeof(void *));
    size_t listed = 0;
    for (size_t i = 0; i < page->channels.count; i++) {
        order[listed] = page->channels.by_timeline[i];
        listed += !order[listed]->is_copy;
    }
    kt_write_count(json, "track_count", listed);
    kt_write_count(json, "copy_count", page->channels.count - listed);
    /* If not all fit, those with the fewest keys are left out. The rest are written from the fewest
     * keys up, so that what a constant one leaves goes to those that need it. */
    const size_t count = kt_smaller(listed, budget / 2 / LEAST_TRACK_BYTES);
    order += listed - count;
    uint64_t portions = 0;
    for (size_t i = 0; i < count; i++) {
        portions += portions_of(order[i]);
    }
    write_timelines(page, order, count, budget / 4);
    kt_write_open(json, "tracks", '[');
    for (size_t i = 0; i < count && json->out->size < end; i++) {
        write_track(page, order[i],
                    (size_t)(kt_room_until(json, end) * portions_of(order[i]) / portions));
        portions -= portions_of(order[i]);
    }
    kt_write_close(json, ']');
}
