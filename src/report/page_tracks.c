#include <math.h>
#include <string.h>

#include "report/page_clip.h"

/* ---- One lane's curves, before and after. They are sampled at every key if that fits. If not,
 * they are sampled so around the worst moment, and the whole clip is covered by bands: the least
 * and the greatest value in each stretch of time. */

#define MOST_COMPONENTS 8
#define MOST_BANDS 1500
#define LEAST_POINTS 12
#define SERIES_BYTES 32   /* what a series costs besides its digits */
#define SMOOTH_POINTS 120 /* a bent curve with fewer keys than this is sampled between them too */

enum { LOW_BEFORE, HIGH_BEFORE, LOW_AFTER, HIGH_AFTER, BAND_EDGES };

/* Steps through the times at which a lane is sampled: the keys of both sides, and some between. */
typedef struct walk {
    const kt_track_view *lane;
    uint32_t between; /* samples from one key to the next */
    bool jumps;       /* the last of those lies just before that next key */
    uint32_t next[2]; /* by side, the key that comes next */
    uint32_t step;    /* how many of the samples between have been taken */
    float key_time;
    float time;
    unsigned keys; /* a bit for each side that has a key at `time` */
} walk;

typedef struct plot {
    const kt_page_clip *scene;
    const kt_track_view *lane;
    uint32_t components[MOST_COMPONENTS];
    size_t count;
    float *values[2]; /* by side: room for all of the lane's components */
    /* What `survey` finds: */
    size_t sample_count;
    size_t focus_sample;
    size_t band_count;
    float *bands; /* [band][component][edge] */
    float *gaps;  /* [band]: the largest difference in a component */
} plot;

static walk start_walk(const kt_track_view *lane) {
    walk steps = {.lane = lane};
    bool bent = false;
    bool cubic = false;
    for (size_t side = 0; side < 2; side++) {
        const kt_track *track = lane->tracks[side];
        cubic |= !track || track->interpolation == KT_CUBIC;
        bent |= track && track->path == KT_PATH_ROTATION && track->interpolation == KT_LINEAR;
        steps.jumps |= !track || track->interpolation == KT_STEP;
    }
    const uint32_t keys = lane->keys[KT_BEFORE]->count;
    if (cubic || (bent && keys < SMOOTH_POINTS / 8)) {
        steps.between = 1 + SMOOTH_POINTS / (keys + 3);
    }
    steps.between += steps.jumps;
    steps.step = steps.between;
    return steps;
}

static float next_key_time(const walk *steps, size_t side) {
    const kt_view_times *keys = steps->lane->keys[side];
    return steps->next[side] < keys->count ? keys->times[steps->next[side]] : INFINITY;
}

static bool advance(walk *steps) {
    const float coming = fminf(next_key_time(steps, KT_BEFORE), next_key_time(steps, KT_AFTER));
    if (isinf(coming)) {
        return false;
    }
    steps->keys = 0;
    if (steps->step < steps->between) {
        const double share = ++steps->step / (double)(steps->between + !steps->jumps);
        steps->time = share < 1 ? (float)(steps->key_time * (1 - share) + coming * share)
                                : nextafterf(coming, steps->key_time);
        return true;
    }
    for (size_t side = 0; side < 2; side++) {
        if (next_key_time(steps, side) == coming) {
            steps->keys |= 1U << side;
            steps->next[side]++;
        }
    }
    steps->time = steps->key_time = coming;
    steps->step = 0;
    return true;
}

static void sample_side(const kt_track_view *lane, size_t side, float time, float *value) {
    if (!lane->curve) {
        kt_track_sample(lane->tracks[side], time, value);
        return;
    }
    double exact[KT_CURVE_WIDTH];
    kt_curve_sample(side == KT_AFTER ? &lane->curve->after : &lane->curve->before, time, exact);
    for (uint32_t c = 0; c < lane->width; c++) {
        value[c] = (float)exact[c];
    }
}

/* Fills `values`. A side with no keys repeats the other, and the page does not draw it. */
static void sample(const plot *chart, float time) {
    const kt_track_view *lane = chart->lane;
    for (size_t side = 0; side < 2; side++) {
        sample_side(lane, lane->keys[side]->count ? side : 1 - side, time, chart->values[side]);
    }
    if (lane->curve || lane->tracks[KT_BEFORE]->path != KT_PATH_ROTATION) {
        return;
    }
    /* A quaternion and its negative are one rotation. */
    float dot = 0;
    for (uint32_t c = 0; c < lane->width; c++) {
        dot += chart->values[KT_BEFORE][c] * chart->values[KT_AFTER][c];
    }
    for (uint32_t c = 0; dot < 0 && c < lane->width; c++) {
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
    const kt_track_view *lane = chart->lane;
    float ranges[MOST_COMPONENTS] = {0};
    for (uint32_t c = 0; c < lane->width; c++) {
        const kt_side side = lane->keys[KT_BEFORE]->count ? KT_BEFORE : KT_AFTER;
        const float range =
            lane->width > MOST_COMPONENTS ? component_range(lane->tracks[side], c) : 0;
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
    const kt_clip_view *lanes = &chart->scene->lanes;
    for (; *started < end; ++*started) {
        const double share = (double)*started / (double)chart->band_count;
        sample(chart, (float)(lanes->start + share * (lanes->end - lanes->start)));
        widen_band(chart, *started, true);
    }
}

static void survey(plot *chart) {
    size_t started = 0;
    for (walk steps = start_walk(chart->lane); advance(&steps); chart->sample_count++) {
        const size_t band = kt_clip_view_bin(&chart->scene->lanes, steps.time, chart->band_count);
        start_bands(chart, &started, band + 1);
        sample(chart, steps.time);
        widen_band(chart, band, false);
        chart->focus_sample += steps.time < chart->scene->focus;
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
    kt_write_open(chart->scene->json, "constant", '[');
    for (size_t i = 0; i < chart->count; i++) {
        kt_write_number(chart->scene->json, NULL, chart->bands[i * BAND_EDGES]);
    }
    kt_write_close(chart->scene->json, ']');
}

static void write_bands(const plot *chart) {
    const kt_page_clip *scene = chart->scene;
    const size_t stride = chart->count * BAND_EDGES;
    kt_write_open(scene->json, "bands", '[');
    for (size_t i = 0; i < stride; i++) {
        kt_page_clip_series(scene, NULL, chart->bands + i, chart->band_count, stride, KT_COARSE);
    }
    kt_write_close(scene->json, ']');
    kt_page_clip_series(scene, "gaps", chart->gaps, chart->band_count, 1, KT_COARSE);
}

/* The `count` samples nearest to the worst moment: times, which sides have keys, and for each
 * component its value before and its change. */
static void write_samples(const plot *chart, size_t count) {
    const kt_page_clip *scene = chart->scene;
    const size_t stride = 2 + 2 * chart->count;
    float *rows = kt_page_clip_alloc(scene, count, stride * sizeof *rows);
    if (!rows) {
        return;
    }
    const size_t lead = kt_smaller(chart->focus_sample, count / 2);
    const size_t first = kt_smaller(chart->focus_sample - lead, chart->sample_count - count);
    walk steps = start_walk(chart->lane);
    for (size_t n = 0; n < first + count && advance(&steps); n++) {
        if (n < first) {
            continue;
        }
        float *row = rows + (n - first) * stride;
        sample(chart, steps.time);
        *row++ = steps.time;
        *row++ = (float)steps.keys;
        for (size_t i = 0; i < chart->count; i++) {
            const uint32_t c = chart->components[i];
            *row++ = chart->values[KT_BEFORE][c];
            *row++ = chart->values[KT_AFTER][c] - chart->values[KT_BEFORE][c];
        }
    }
    kt_page_clip_series(scene, "times", rows, count, stride, KT_TIME);
    kt_page_clip_series(scene, "keys", rows + 1, count, stride, KT_COARSE);
    kt_write_open(scene->json, "samples", '[');
    for (size_t i = 2; i < stride; i++) {
        kt_page_clip_series(scene, NULL, rows + i, count, stride, KT_FINE);
    }
    kt_write_close(scene->json, ']');
    kt_release(scene->scratch, rows);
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
    kt_writer *json = chart->scene->json;
    const size_t end = json->out->size + budget;
    const bool constant = is_constant(chart);
    const bool complete = chart->sample_count <= samples_in(chart, budget);
    if (!constant && !complete && chart->band_count < LEAST_POINTS) {
        return;
    }
    kt_write_open(json, "plot", '{');
    if (chart->count < chart->lane->width) {
        kt_write_count(json, "width", chart->lane->width);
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

static bool can_plot(const kt_track_view *lane) {
    for (size_t side = 0; side < 2; side++) {
        if (!lane->keys[side]->count) {
            continue;
        }
        const kt_curve_detail *curve = lane->curve;
        const uint32_t width = !curve             ? lane->tracks[side]->width
                               : side == KT_AFTER ? curve->after.width
                                                  : curve->before.width;
        if (!lane->keys[side]->times || width != lane->width) {
            return false;
        }
    }
    return lane->width && (lane->keys[KT_BEFORE]->count || lane->keys[KT_AFTER]->count);
}

void kt_page_clip_plot(const kt_page_clip *scene, const kt_track_view *lane, size_t budget) {
    if (!can_plot(lane)) {
        return;
    }
    plot chart = {.scene = scene, .lane = lane};
    choose_components(&chart);
    const size_t edges = chart.count * BAND_EDGES;
    const size_t keys = (size_t)lane->keys[KT_BEFORE]->count + lane->keys[KT_AFTER]->count;
    /* Bands come first, up to the width of a screen; they need not be finer than the keys. */
    const size_t useful = kt_smaller(keys + LEAST_POINTS, MOST_BANDS - 1);
    chart.band_count = 1 + kt_smaller(points_in(budget, edges + 1, edges + 1) * 2 / 3, useful);
    float *room = kt_page_clip_alloc(
        scene, 2 * (size_t)lane->width + chart.band_count * (edges + 1), sizeof(float));
    if (!room) {
        return;
    }
    chart.values[KT_BEFORE] = room;
    chart.values[KT_AFTER] = room + lane->width;
    chart.gaps = chart.values[KT_AFTER] + lane->width;
    chart.bands = chart.gaps + chart.band_count;
    survey(&chart);
    write_plot(&chart, budget);
    kt_release(scene->scratch, room);
}

/* ---- A clip's tracks, and the key times that their strips are drawn from. */

#define LEAST_LANE_BYTES 250     /* its name, its counts and a few keys */
#define LEAST_TIMELINE_BYTES 100 /* for 50 stretches of time */
#define MOST_BINS 4000

static size_t timeline_index(const kt_page_clip *scene, const kt_view_times *timeline) {
    return (size_t)(timeline - scene->lanes.timelines);
}

/* Its key times if they fit, and else how many keys each stretch of time has. */
static void write_timeline(const kt_page_clip *scene, const kt_view_times *timeline,
                           size_t budget) {
    kt_writer *json = scene->json;
    kt_write_open(json, NULL, '{');
    kt_write_count(json, "id", timeline_index(scene, timeline));
    kt_write_count(json, "count", timeline->count);
    if (timeline->times && timeline->count <= budget / KT_TIME) {
        kt_page_clip_series(scene, "times", timeline->times, timeline->count, 1, KT_TIME);
    } else if (timeline->times) {
        float bins[MOST_BINS];
        const size_t count = kt_smaller(kt_smaller(budget / KT_FINE, timeline->count), MOST_BINS);
        kt_clip_view_count_keys(&scene->lanes, timeline, bins, count);
        kt_page_clip_series(scene, "bins", bins, count, 1, KT_FINE);
    }
    kt_write_close(json, '}');
}

/* Those that `count` lanes use. They lie by rising size, so each leaves its change to the larger.
 */
static void write_timelines(const kt_page_clip *scene, const kt_track_view *const *lanes,
                            size_t count, size_t budget) {
    bool *used = kt_page_clip_alloc(scene, scene->lanes.timeline_count, sizeof *used);
    if (!used) {
        return;
    }
    size_t left = 0;
    for (size_t i = 0; i < 2 * count; i++) {
        const size_t index = timeline_index(scene, lanes[i / 2]->keys[i % 2]);
        left += !used[index];
        used[index] = true;
    }
    const kt_buffer *out = scene->json->out;
    const size_t end = out->size + budget;
    kt_write_open(scene->json, "timelines", '[');
    for (size_t i = 0; left; i++) {
        if (used[i]) {
            const size_t share = kt_room_until(out, end) / left--;
            write_timeline(scene, &scene->lanes.timelines[i],
                           share > LEAST_TIMELINE_BYTES ? share : LEAST_TIMELINE_BYTES);
        }
    }
    kt_write_close(scene->json, ']');
}

static void write_lane(const kt_page_clip *scene, const kt_track_view *lane, size_t budget) {
    kt_writer *json = scene->json;
    const size_t end = json->out->size + budget;
    kt_write_open(json, NULL, '{');
    kt_write_count(json, "index", (size_t)(lane - scene->lanes.items));
    kt_write_string(json, "name", lane->name);
    kt_write_string(json, "property", lane->property);
    kt_write_count(json, "before", timeline_index(scene, lane->keys[KT_BEFORE]));
    kt_write_count(json, "after", timeline_index(scene, lane->keys[KT_AFTER]));
    if (lane->note) {
        kt_write_string(json, "note", lane->note);
    }
    if (lane->curve && lane->curve->error > 0) {
        kt_write_open(json, "peak", '{');
        kt_write_number(json, "error", lane->curve->error);
        kt_write_number(json, "time", lane->curve->error_time);
        kt_write_number(json, "tolerance", lane->curve->tolerance);
        kt_write_string(json, "unit", kt_track_view_unit(lane));
        kt_write_close(json, '}');
    }
    kt_page_clip_plot(scene, lane, kt_room_until(json->out, end));
    kt_write_close(json, '}');
}

void kt_page_clip_tracks(const kt_page_clip *scene, size_t budget) {
    kt_writer *json = scene->json;
    const size_t end = json->out->size + budget;
    const kt_track_view *const *order = kt_clip_view_by_timeline(scene->scratch, &scene->lanes);
    if (!order) {
        json->out->failed = true;
        return;
    }
    /* If not all lanes fit, those with the fewest keys are left out. The rest are written from the
     * fewest keys up, so that what a constant one leaves goes to those that need it. */
    const size_t count = kt_smaller(scene->lanes.count, budget / 2 / LEAST_LANE_BYTES);
    order += scene->lanes.count - count;
    kt_write_count(json, "track_count", scene->lanes.count);
    write_timelines(scene, order, count, budget / 4);
    kt_write_open(json, "tracks", '[');
    for (size_t i = 0; i < count; i++) {
        const kt_mark mark = kt_write_mark(json);
        write_lane(scene, order[i], kt_room_until(json->out, end) / (count - i));
        if (!kt_write_keep(json, mark, end + LEAST_LANE_BYTES)) {
            break;
        }
    }
    kt_write_close(json, ']');
}
