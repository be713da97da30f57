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

static kt_track_view view_track(const kt_outcome *outcome, const kt_clip_detail *detail,
                                const kt_track *before, const kt_track *after) {
    static const char *const properties[] = {"translation", "rotation", "scale", "weights", ""};
    const kt_rig *rig = detail->rig;
    const kt_track *known = before->count || !after->count ? before : after;
    const bool posed = known->node < rig->node_count;
    const char *own_name = known->name ? known->name : "(no node)";
    const kt_node *node = posed ? &rig->nodes[known->node] : NULL;
    const bool morphs =
        posed && known->path == KT_PATH_WEIGHTS && known->width <= node->weight_count;
    return (kt_track_view){
        .name = posed ? node->name : own_name,
        .property = posed ? properties[known->path] : "",
        .note = track_note(before, after, outcome->summary.comparison),
        .node = posed ? known->node : KT_NO_NODE,
        .width = known->width,
        .component_names = morphs ? node->weight_names : NULL,
        .reaches = morphs && detail->morph_reaches ? detail->morph_reaches[known->node] : NULL,
        .tracks = {before, after}};
}

static kt_track_view view_curve(const kt_curve_detail *curve) {
    return (kt_track_view){.name = curve->name,
                           .property = "",
                           .note = curve->note,
                           .node = curve->node,
                           .width = curve->before.count ? curve->before.width : curve->after.width,
                           .curve = curve};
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

bool kt_clip_view_make(kt_arena *arena, const kt_outcome *outcome, size_t clip, bool copies,
                       kt_clip_view *views) {
    assert(outcome->details && clip < outcome->clip_count);
    const kt_clip_detail *detail = &outcome->details[clip];
    const size_t count = detail->curves ? detail->curve_count : detail->before.track_count;
    *views = (kt_clip_view){.start = INFINITY, .end = -INFINITY};
    views->items = kt_alloc(arena, count, sizeof *views->items);
    if (!views->items) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (!detail->curves && !detail->before.tracks[i].derived) {
            views->items[views->count++] =
                view_track(outcome, detail, &detail->before.tracks[i], &detail->after.tracks[i]);
        } else if (detail->curves && (copies || !detail->curves[i].is_copy)) {
            views->items[views->count++] = view_curve(&detail->curves[i]);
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

static bool lies_on_frames(const kt_view_times *timeline, double rate) {
    for (uint32_t i = 1; i < timeline->count; i++) {
        /* Exporters round times, some to a millisecond. */
        if (fabs(remainder((double)timeline->times[i] - timeline->times[0], 1 / rate)) > 0.0011) {
            return false;
        }
    }
    return true;
}

double kt_clip_view_frame_rate(const kt_clip_view *views, const kt_clip_detail *detail) {
    static const double usual[] = {30, 24, 25, 60, 50, 120};
    if (detail->frame > 0 && isfinite(detail->frame)) {
        return 1 / detail->frame;
    }
    const kt_view_times *densest =
        views->timeline_count ? &views->timelines[views->timeline_count - 1] : NULL;
    if (!densest || !densest->times) {
        return usual[0];
    }
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++) {
        if (lies_on_frames(densest, usual[i])) {
            return usual[i];
        }
    }
    const double own =
        (densest->count - 1) / ((double)densest->times[densest->count - 1] - densest->times[0]);
    return own >= 10 && lies_on_frames(densest, own) ? own : usual[0];
}
