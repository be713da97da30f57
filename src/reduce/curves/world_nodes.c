/* Samples each node's curves, lists the points that it carries, and finds when it is planted. */
#include "reduce/curves/world_nodes.h"

#include <string.h>

#include "measure/pose.h"

/* An origin counts as planted a little sooner here than in src/measure, which looks at other times.
 * More costs keys, and less costs searches that have to be repeated. */
static const double planted_margin = 1.05;

uint32_t kt_rig_playback_curve(const kt_rig_playback *playback, const kt_curve_plan *plan,
                               uint32_t moving_node, kt_path path) {
    const kt_track *track = playback->pair->nodes[moving_node].tracks[KT_BEFORE][path];
    const kt_rigged_clip *rig = playback->rig;
    return track ? (uint32_t)(rig->works[track - rig->scene.clips->tracks] - plan->curves)
                 : KT_NONE;
}

/* ---- Channels and points */

static bool fill_channel(kt_arena *arena, kt_sample_times samples, const kt_clip_pair *pair,
                         uint32_t moving_node, kt_path path, kt_channel *channel) {
    const kt_track *track = pair->nodes[moving_node].tracks[KT_BEFORE][path];
    const size_t width = kt_node_width(kt_rig_node(pair, moving_node), path);
    const bool varies = track && !kt_curve_is_constant(track->curve);
    const size_t stride = varies ? kt_padded(samples.count) : KT_LANES;
    float *floats = kt_alloc_zeroed(arena, stride, (varies ? 2 : 1) * width * sizeof *floats);
    if (!floats) {
        return false;
    }
    *channel = (kt_channel){{{floats, stride}, {floats, stride}}, varies};
    if (varies) {
        KT_DISPATCH(kt_sample_rows)
        (track, samples.times, samples.count, false, &(uint32_t){0}, channel->rows[KT_BEFORE]);
        channel->rows[KT_AFTER].floats =
            memcpy(floats + width * stride, floats, width * stride * sizeof *floats);
    } else {
        kt_rows_fill(channel->rows[KT_BEFORE],
                     track ? track->values : kt_untracked_value(pair, moving_node, path), width, 1);
    }
    return true;
}

/* A node's origin, its shell, and the corners of a box around each mesh that it carries. */
static bool list_points(kt_arena *arena, const kt_clip_pair *pair, uint32_t moving_node,
                        kt_posed_node *node) {
    const kt_prepared_rig *prepared = pair->prepared;
    const kt_moving_node *own = &pair->nodes[moving_node];
    const size_t *links = prepared->first_links + own->node;
    node->points = kt_alloc_zeroed(arena, 4 + 8 * (links[1] - links[0]), sizeof *node->points);
    if (!node->points) {
        return false;
    }
    for (int axis = 0; axis < 3; axis++) {
        node->points[1 + axis][axis] = own->shell[axis];
    }
    node->point_count = 4;
    for (size_t l = links[0]; l < links[1]; l++) {
        const kt_link *link = &prepared->links[l];
        const kt_surface *surface = &prepared->rig->surfaces[link->surface];
        const kt_box *box = prepared->trees[kt_vertex_tree_index(surface)].slot_boxes;
        for (int corner = 0; link->slot != KT_NO_SLOT && corner < 8; corner++) {
            float point[3];
            for (int c = 0; c < 3; c++) {
                point[c] = box->center[c] + (corner >> c & 1 ? box->half[c] : -box->half[c]);
            }
            kt_matrix_apply(surface->binds, point, node->points[node->point_count++]);
        }
    }
    return true;
}

/* ---- Planted origins */

static float weight_of(float limit) {
    return limit > 0 ? 1 / (limit * limit) : 0;
}

static kt_rows places_of(kt_rows places, size_t moving_node) {
    return (kt_rows){places.floats + 3 * moving_node * places.stride, places.stride};
}

/* Three rows for each moving node: its origin in the world. */
static bool find_places(kt_arena *arena, const kt_clip_pair *pair, kt_sample_times samples,
                        kt_rows *places) {
    const size_t stride = kt_padded(samples.count);
    *places = (kt_rows){kt_alloc(arena, pair->node_count, 3 * stride * sizeof(float)), stride};
    kt_pose pose = {.pair = pair};
    if (!places->floats || !kt_pose_start(arena, &pose, samples)) {
        return false;
    }
    for (size_t first = 0; first < samples.count; first += KT_STRIP) {
        const size_t count = samples.count - first < KT_STRIP ? samples.count - first : KT_STRIP;
        KT_DISPATCH(kt_pose_strip)(&pose, samples.times + first, count);
        for (uint32_t n = 0; n < pair->node_count; n++) {
            for (size_t s = 0; s < count; s += KT_LANES) {
                kt_rows_store(places_of(*places, n), first + s, 3,
                              pose.nodes[n].world[s / KT_LANES].m + 9);
            }
        }
    }
    return true;
}

static bool rests(kt_sample_times samples, kt_rows places, size_t s, double radius) {
    const double span = KT_REST_SECONDS / planted_margin;
    const float *times = samples.times;
    if (times[s] - span < times[0] || times[s] + span > times[samples.count - 1]) {
        return false;
    }
    for (size_t r = kt_sample_times_find(samples, (float)(times[s] - span));
         r < samples.count && times[r] < times[s] + span; r++) {
        double distance2 = 0;
        for (size_t c = 0; c < 3; c++) {
            const float *row = places.floats + c * places.stride;
            distance2 += ((double)row[r] - row[s]) * ((double)row[r] - row[s]);
        }
        if (distance2 > radius * radius) {
            return false;
        }
    }
    return true;
}

/* Whether a joint is on the ground at some time from one sample to the next. */
static bool touches_ground(const kt_rig *rig, const float *heights) {
    const double band = planted_margin * KT_GROUND_SHARE * rig->size;
    return fminf(heights[0], heights[1]) <= rig->ground + band &&
           fmaxf(heights[0], heights[1]) >= rig->ground - band;
}

static bool weigh_origin(kt_arena *arena, const kt_rig_playback *playback, uint32_t n,
                         kt_sample_times samples, kt_rows places, kt_posed_node *node) {
    const kt_clip_pair *pair = playback->pair;
    const double radius = planted_margin * kt_tolerance_at(pair, n) / 2;
    const float planted = fmaxf(node->weight, weight_of(playback->limits[2 * (size_t)n + 1]));
    for (size_t s = 0; s + 1 < samples.count; s++) {
        if (!(kt_rig_node(pair, n)->is_joint &&
              touches_ground(pair->prepared->rig, places.floats + places.stride + s)) &&
            !rests(samples, places, s, radius)) {
            continue;
        }
        if (!node->origin_weights) {
            node->origin_weights = kt_alloc(arena, places.stride, sizeof(float));
            if (!node->origin_weights) {
                return false;
            }
            kt_rows_fill((kt_rows){node->origin_weights, 0}, &node->weight, 1, places.stride);
        }
        float *weights = node->origin_weights + s;
        weights[s ? -1 : 0] = weights[0] = weights[1] = planted;
    }
    return true;
}

static bool weigh_origins(kt_arena *arena, const kt_rig_playback *playback, kt_sample_times samples,
                          kt_posed_node *nodes) {
    kt_arena scratch = kt_arena_make(&arena->allocator);
    kt_rows places;
    bool done = find_places(&scratch, playback->pair, samples, &places);
    for (uint32_t n = 0; done && n < playback->pair->node_count; n++) {
        done = weigh_origin(arena, playback, n, samples, places_of(places, n), &nodes[n]);
    }
    kt_arena_clear(&scratch);
    return done;
}

/* ---- Nodes */

bool kt_world_nodes_add(kt_arena *arena, const kt_rig_playback *playback, const kt_curve_plan *plan,
                        kt_world_curve *curves, kt_world_error *error) {
    const kt_clip_pair *pair = playback->pair;
    const uint32_t first = error->node_count;
    kt_posed_node *nodes = error->nodes + first;
    error->node_count += pair->node_count;
    for (uint32_t n = 0; n < pair->node_count; n++) {
        const uint32_t parent = pair->nodes[n].parent;
        nodes[n] =
            (kt_posed_node){.parent = parent == KT_NONE ? KT_NONE : first + parent,
                            .end = first + n + 1,
                            .above = parent == KT_NONE ? kt_parent_world(pair, n) : KT_IDENTITY,
                            .weight = weight_of(playback->limits[2 * (size_t)n])};
        for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
            const uint32_t index = kt_rig_playback_curve(playback, plan, n, path);
            kt_channel *channel = index != KT_NONE && curves[index].keys
                                      ? &curves[index].channel
                                      : kt_alloc_zeroed(arena, 1, sizeof *channel);
            if (!channel || !(channel->rows->floats ||
                              fill_channel(arena, error->samples, pair, n, path, channel))) {
                return false;
            }
            nodes[n].channels[path] = channel;
        }
        if (!list_points(arena, pair, n, &nodes[n])) {
            return false;
        }
    }
    for (uint32_t n = pair->node_count; n--;) {
        const uint32_t parent = pair->nodes[n].parent;
        if (parent != KT_NONE && nodes[parent].end < nodes[n].end) {
            nodes[parent].end = nodes[n].end;
        }
    }
    return plan->options->planted >= 1 || weigh_origins(arena, playback, error->samples, nodes);
}
