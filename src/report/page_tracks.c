/* A clip's tracks, and the key times that their strips are drawn from. */
#include "report/page_clip.h"

#define LEAST_TRACK_BYTES 250    /* its name, its counts and a few keys */
#define LEAST_TIMELINE_BYTES 100 /* for 50 stretches of time */
#define MOST_BINS 4000           /* a few to a pixel of a strip; more would only cost room */

static size_t timeline_index(const kt_page_clip *page, const kt_view_times *timeline) {
    return (size_t)(timeline - page->views.timelines);
}

/* Its key times if they fit, and else how many keys each stretch of time has. */
static void write_timeline(const kt_page_clip *page, const kt_view_times *timeline, size_t budget) {
    kt_writer *json = page->json;
    kt_write_open(json, NULL, '{');
    kt_write_count(json, "id", timeline_index(page, timeline));
    kt_write_count(json, "count", timeline->count);
    if (timeline->times && timeline->count <= budget / KT_TIME) {
        kt_page_clip_series(page, "times", timeline->times, timeline->count, KT_TIME);
    } else if (timeline->times) {
        float bins[MOST_BINS];
        const size_t count = kt_smaller(kt_smaller(budget / KT_FINE, timeline->count), MOST_BINS);
        kt_clip_view_count_keys(&page->views, timeline, bins, count);
        kt_page_clip_series(page, "bins", bins, count, KT_FINE);
    }
    kt_write_close(json, '}');
}

/* Those that `count` tracks use. The small come first, and leave room to the larger. */
static void write_timelines(const kt_page_clip *page, const kt_track_view *const *views,
                            size_t count, size_t budget) {
    bool *used = kt_page_clip_alloc(page, page->views.timeline_count, sizeof *used);
    if (!used) {
        return;
    }
    size_t left = 0;
    for (size_t i = 0; i < 2 * count; i++) {
        const size_t index = timeline_index(page, views[i / 2]->keys[i % 2]);
        left += !used[index];
        used[index] = true;
    }
    const kt_buffer *out = page->json->out;
    const size_t end = out->size + budget;
    kt_write_open(page->json, "timelines", '[');
    for (size_t i = 0; left; i++) {
        if (used[i]) {
            const size_t share = kt_room_until(out, end) / left--;
            write_timeline(page, &page->views.timelines[i],
                           share > LEAST_TIMELINE_BYTES ? share : LEAST_TIMELINE_BYTES);
        }
    }
    kt_write_close(page->json, ']');
}

static void write_track(const kt_page_clip *page, const kt_track_view *view, size_t budget) {
    kt_writer *json = page->json;
    const size_t end = json->out->size + budget;
    kt_write_open(json, NULL, '{');
    kt_write_count(json, "index", (size_t)(view - page->views.items));
    const kt_curve_detail *curve = view->curve;
    kt_write_string(json, "name",
                    !curve         ? view->name
                    : *curve->path ? curve->path
                                   : curve->attribute);
    kt_write_string(json, "property",
                    !curve         ? view->property
                    : *curve->path ? curve->attribute
                                   : "");
    if (curve) {
        kt_write_string(json, "target", curve->name);
    }
    if (view->node != KT_NO_NODE) {
        kt_write_count(json, "node", view->node);
    }
    kt_write_count(json, "before", timeline_index(page, view->keys[KT_BEFORE]));
    kt_write_count(json, "after", timeline_index(page, view->keys[KT_AFTER]));
    if (view->note) {
        kt_write_string(json, "note", view->note);
    }
    if (view->curve && view->curve->error > 0) {
        kt_write_open(json, "peak", '{');
        kt_write_number(json, "error", view->curve->error);
        kt_write_number(json, "time", view->curve->error_time);
        kt_write_number(json, "tolerance", view->curve->tolerance);
        kt_write_unit(json, "unit", curve->unit);
        kt_write_close(json, '}');
    }
    kt_page_clip_plot(page, view, kt_room_until(json->out, end));
    kt_write_close(json, '}');
}

/* Many morph weights get room by their number, and all other tracks the same. */
static size_t portions_of(const kt_track_view *view) {
    return view->width > 4 ? view->width : 4;
}

void kt_page_clip_tracks(const kt_page_clip *page, size_t budget) {
    kt_writer *json = page->json;
    const size_t end = json->out->size + budget;
    const kt_track_view *const *order = kt_clip_view_by_timeline(page->scratch, &page->views);
    if (!order) {
        json->out->failed = true;
        return;
    }
    /* If not all tracks fit, those with the fewest keys are left out. The rest are written from the
     * fewest keys up, so that what a constant one leaves goes to those that need it. */
    const size_t count = kt_smaller(page->views.count, budget / 2 / LEAST_TRACK_BYTES);
    order += page->views.count - count;
    kt_write_count(json, "track_count", page->views.count);
    kt_write_count(json, "copy_count",
                   page->detail->curves ? page->detail->curve_count - page->views.count : 0);
    uint64_t portions = 0;
    for (size_t i = 0; i < count; i++) {
        portions += portions_of(order[i]);
    }
    write_timelines(page, order, count, budget / 4);
    kt_write_open(json, "tracks", '[');
    for (size_t i = 0; i < count; i++) {
        const kt_mark mark = kt_write_mark(json);
        write_track(
            page, order[i],
            (size_t)(kt_room_until(json->out, end) * (uint64_t)portions_of(order[i]) / portions));
        portions -= portions_of(order[i]);
        if (!kt_write_keep(json, mark, end + LEAST_TRACK_BYTES)) {
            break;
        }
    }
    kt_write_close(json, ']');
}
