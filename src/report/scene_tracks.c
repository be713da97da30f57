/* A clip's tracks, and the key times that their strips are drawn from. */
#include "report/scene.h"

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
