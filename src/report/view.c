/* Listing a clip's tracks or curves, and finding the key times that they share. */
#include "report/view.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One side of one track, while equal timelines are being found. */
typedef struct timeline_use {
    const float *times; /* NULL if there are none, or the keys could not be read */
    uint32_t count;
    size_t slot; /* twice the track, plus the side */
} timeline_use;

static const char *track_note(const kt_track *before, const kt_track *after, bool comparison) {
    if (comparison) {
        return !before->count  ? "only in the second file"
               : !after->count ? "only in the first file"
                               : NULL;
    }
    if (before->frozen) {
        return "left as it is";
    }
    return after->count ? NULL : "dropped: it equals the rest pose";
}

static kt_track_view view_track(const kt_outcome *outcome, const kt_track *before,
                                const kt_track *after) {
    static const char *const properties[] = {"translation", "rotation", "scale", "weights", ""};
    const kt_track *known = before->count || !after->count ? before : after;
    const bool posed = known->node < outcome->rig->node_count;
    const char *own_name = known->name ? known->name : "(no node)";
    return (kt_track_view){.name = posed ? outcome->rig->nodes[known->node].name : own_name,
                           .property = posed ? properties[known->path] : "",
                           .note = track_note(before, after, outcome->summary.comparison),
                           .width = known->width,
                           .tracks = {before, after}};
}

static bool is_ascending(const float *times, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (!isfinite(times[i]) || (i && times[i] < times[i - 1])) {
            return false;
        }
    }
    return true;
}

static timeline_use use_of(const kt_track_view *view, size_t slot) {
    if (view->curve) {
        const kt_curve *curve = slot % 2 == KT_AFTER ? &view->curve->after : &view->curve->before;
        return (timeline_use){curve->count ? curve->times : NULL, curve->count, slot};
    }
    const kt_track *track = view->tracks[slot % 2];
    return (timeline_use){track->count && track->values ? track->times : NULL, track->count, slot};
}

static int compare_times(const timeline_use *a, const timeline_use *b) {
    if (a->count != b->count) {
        return a->count < b->count ? -1 : 1;
    }
    if (!a->times || !b->times) {
        return !b->times - !a->times;
    }
    return a->times == b->times ? 0 : memcmp(a->times, b->times, a->count * sizeof(float));
}

static int compare_uses(const void *left, const void *right) {
    const timeline_use *a = left;
    const timeline_use *b = right;
    const int order = compare_times(a, b);
    return order ? order : (a->slot > b->slot) - (a->slot < b->slot);
}

static kt_view_times *add_timeline(kt_clip_view *views, const timeline_use *use) {
    kt_view_times *timeline = &views->timelines[views->timeline_count++];
    *timeline = (kt_view_times){.count = use->count};
    if (use->times && is_ascending(use->times, use->count)) {
        timeline->times = use->times;
        views->start = fmin(views->start, use->times[0]);
        views->end = fmax(views->end, use->times[use->count - 1]);
    }
    return timeline;
}

static bool find_timelines(kt_arena *arena, kt_clip_view *views) {
    const size_t count = 2 * views->count;
    timeline_use *uses = kt_alloc(arena, count, sizeof *uses);
    views->timelines = kt_alloc(arena, count, sizeof *views->timelines);
    if (!uses || !views->timelines) {
        return false;
    }
    for (size_t slot = 0; slot < count; slot++) {
        uses[slot] = use_of(&views->items[slot / 2], slot);
    }
    qsort(uses, count, sizeof *uses, compare_uses);
    kt_view_times *timeline = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!timeline || compare_times(&uses[i - 1], &uses[i]) != 0) {
            timeline = add_timeline(views, &uses[i]);
        }
        views->items[uses[i].slot / 2].keys[uses[i].slot % 2] = timeline;
        timeline->users += uses[i].slot % 2 == KT_AFTER;
    }
    kt_release(arena, uses);
    return true;
}

bool kt_clip_view_make(kt_arena *arena, const kt_outcome *outcome, size_t clip,
                       kt_clip_view *views) {
    assert(outcome->details && clip < outcome->clip_count);
    const kt_clip_detail *detail = &outcome->details[clip];
    *views =
        (kt_clip_view){.count = outcome->rig ? detail->before.track_count : detail->curve_count,
                       .start = INFINITY,
                       .end = -INFINITY};
    views->items = kt_alloc(arena, views->count, sizeof *views->items);
    if (!views->items) {
        return false;
    }
    for (size_t i = 0; i < views->count; i++) {
        if (outcome->rig) {
            views->items[i] =
                view_track(outcome, &detail->before.tracks[i], &detail->after.tracks[i]);
        } else {
            const kt_curve_detail *curve = &detail->curves[i];
            const uint32_t width = curve->before.count ? curve->before.width : curve->after.width;
            views->items[i] = (kt_track_view){curve->name, "", curve->note, width, .curve = curve};
        }
    }
    if (!find_timelines(arena, views)) {
        return false;
    }
    if (views->start > views->end) {
        views->start = views->end = 0;
    }
    return true;
}

/* Timelines lie in one array by rising count, and tracks in another in the file's order. */
static int compare_views(const void *left, const void *right) {
    const kt_track_view *a = *(const kt_track_view *const *)left;
    const kt_track_view *b = *(const kt_track_view *const *)right;
    if (a->keys[KT_AFTER] != b->keys[KT_AFTER]) {
        return a->keys[KT_AFTER] < b->keys[KT_AFTER] ? -1 : 1;
    }
    return (a > b) - (a < b);
}

const kt_track_view **kt_clip_view_by_timeline(kt_arena *arena, const kt_clip_view *views) {
    const kt_track_view **order = kt_alloc(arena, views->count, sizeof(const kt_track_view *));
    if (order) {
        for (size_t i = 0; i < views->count; i++) {
            order[i] = &views->items[i];
        }
        qsort(order, views->count, sizeof(const kt_track_view *), compare_views);
    }
    return order;
}

size_t kt_clip_view_bin(const kt_clip_view *views, double time, size_t bin_count) {
    assert(bin_count > 0);
    const double span = views->end - views->start;
    const double bin = span > 0 ? (time - views->start) / span * (double)bin_count : 0;
    return bin >= (double)bin_count ? bin_count - 1 : bin > 0 ? (size_t)bin : 0;
}

void kt_clip_view_count_keys(const kt_clip_view *views, const kt_view_times *timeline, float *bins,
                             size_t bin_count) {
    memset(bins, 0, bin_count * sizeof *bins);
    for (uint32_t i = 0; timeline->times && i < timeline->count; i++) {
        bins[kt_clip_view_bin(views, timeline->times[i], bin_count)]++;
    }
}

const char *kt_track_view_unit(const kt_track_view *view) {
    const keytrim_unit unit = view->curve->unit;
    return unit == KEYTRIM_UNIT_METRES ? "m" : unit == KEYTRIM_UNIT_DEGREES ? "deg" : NULL;
}
