/* Listing a clip's tracks as channels, and finding the key times that channels share. */
#include "report/channels.h"

#include <math.h>
#include <string.h>

#include "base/list.h"

/* ---- Timelines */

/* One side of one channel, while equal timelines are being found. */
typedef struct timeline_use {
    kt_key_times own;
    kt_channel_pair *channel;
    kt_side side;
} timeline_use;

static int compare_times(const kt_key_times *a, const kt_key_times *b) {
    if (a->count != b->count) {
        return KT_ORDER(a->count, b->count);
    }
    if (!a->times || !b->times) {
        return !b->times - !a->times;
    }
    return a->times == b->times ? 0 : memcmp(a->times, b->times, a->count * sizeof(float));
}

static int compare_uses(const void *left, const void *right) {
    const timeline_use *a = left;
    const timeline_use *b = right;
    const int order = compare_times(&a->own, &b->own);
    return order ? order : KT_ORDER(a->channel, b->channel);
}

static kt_key_times *add_timeline(kt_channels *channels, kt_key_times own) {
    for (uint32_t i = 0; own.times && i < own.count; i++) {
        if (!isfinite(own.times[i]) || (i && own.times[i] < own.times[i - 1])) {
            own.times = NULL;
        }
    }
    if (own.times) {
        channels->start = fmin(channels->start, own.times[0]);
        channels->end = fmax(channels->end, own.times[own.count - 1]);
    }
    channels->timelines[channels->timeline_count] = own;
    return &channels->timelines[channels->timeline_count++];
}

void kt_channels_finish(kt_arena *arena, kt_channels *channels) {
    const size_t count = 2 * channels->count;
    timeline_use *uses = kt_alloc(arena, count, sizeof *uses);
    for (size_t i = 0; i < count; i++) {
        const kt_track *track = &channels->items[i / 2].tracks[i % 2];
        const float *times = track->count && track->values ? track->times : NULL;
        uses[i] = (timeline_use){{times, track->count, 0}, &channels->items[i / 2], i % 2};
    }
    qsort(uses, count, sizeof *uses, compare_uses);
    const kt_channel_pair **next = channels->by_timeline =
        kt_alloc(arena, channels->count, sizeof(const kt_channel_pair *));
    channels->timelines = kt_alloc(arena, count, sizeof *channels->timelines);
    channels->start = INFINITY;
    channels->end = -INFINITY;
    kt_key_times *timeline = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!timeline || compare_times(&uses[i - 1].own, &uses[i].own) != 0) {
            timeline = add_timeline(channels, uses[i].own);
        }
        uses[i].channel->keys[uses[i].side] = timeline;
        if (uses[i].side == KT_AFTER) {
            timeline->users++;
            *next++ = uses[i].channel;
        }
    }
    if (channels->start > channels->end) {
        channels->start = channels->end = 0;
    }
    kt_release(arena, uses);
}

/* ---- Tracks */

static float farthest_of(const float *displacements, uint32_t vertex_count) {
    float farthest = 0;
    for (size_t v = 0; displacements && v < vertex_count; v++) {
        const float length = kt_length(displacements + 3 * v);
        farthest = length > farthest ? length : farthest;
    }
    return farthest;
}

float *const *kt_morph_reaches(kt_arena *arena, const kt_rig *rig) {
    float **reaches = kt_alloc_zeroed(arena, rig->node_count, sizeof *reaches);
    kt_hierarchy hierarchy;
    kt_hierarchy_build(arena, rig, &hierarchy);
    for (size_t s = 0; s < rig->surface_count; s++) {
        const kt_surface *surface = &rig->surfaces[s];
        const kt_mesh *mesh = &rig->meshes[surface->mesh];
        const uint32_t count = rig->nodes[surface->node].weight_count;
        if (!count || !surface->joint_count) {
            continue;
        }
        float **own = &reaches[surface->node];
        *own = *own ? *own : kt_alloc_zeroed(arena, count, sizeof **own);
        /* At rest, all the joints of a skin scale it alike. */
        const kt_matrix world =
            kt_matrix_multiply(&hierarchy.rest[*surface->joints], surface->binds);
        for (uint32_t m = 0; m < count && m < mesh->morph_count; m++) {
            const float reach = farthest_of(mesh->morphs[m], mesh->vertex_count);
            (*own)[m] = fmaxf((*own)[m], reach * kt_matrix_scale(&world));
        }
    }
    return reaches;
}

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

kt_channels kt_channels_of_tracks(kt_arena *arena, const kt_rig *rig, float *const *reaches,
                                  const kt_clip *clips, bool comparison) {
    static const char *const properties[] = {"translation", "rotation", "scale", "weights", ""};
    kt_channels channels = {.items = kt_alloc(arena, clips->track_count, sizeof(kt_channel_pair))};
    for (size_t t = 0; t < clips->track_count; t++) {
        const kt_track *before = &clips[KT_BEFORE].tracks[t];
        const kt_track *after = &clips[KT_AFTER].tracks[t];
        const kt_track *known = before->count || !after->count ? before : after;
        const kt_node *node = known->node < rig->node_count ? &rig->nodes[known->node] : NULL;
        const char *own_name = known->name ? known->name : "(no node)";
        const bool morphs =
            node && known->path == KT_PATH_WEIGHTS && known->width <= node->weight_count;
        if (before->derived) {
            continue;
        }
        channels.items[channels.count++] =
            (kt_channel_pair){.name = node ? node->name : own_name,
                              .property = node ? properties[known->path] : "",
                              .note = track_note(before, after, comparison),
                              .node = node ? known->node : KT_NO_NODE,
                              .tracks = {*before, *after},
                              .target_names = morphs ? node->weight_names : NULL,
                              .reaches = morphs ? reaches[known->node] : NULL};
    }
    kt_channels_finish(arena, &channels);
    return channels;
}
