/* The public functions that trim tracks and rigs, which check and pack a caller's strided arrays.
 */
#include <math.h>
#include <stdio.h>

#include "api/scene.h"
#include "rules/tracks.h"

enum { MOST_ITEMS = 1 << 28, WIDEST = 65536, PLACE_SIZE = 32 };

/* One of the caller's arrays. An item is `width` floats or integers, of 4 bytes each. */
typedef struct strided {
    const char *owner; /* with `field`, its place in messages */
    const char *field;
    const void *items;
    size_t stride;
    size_t count;
    size_t width;
} strided;

static bool reject(kt_job *job, const strided *array, size_t item, const char *cause) {
    return kt_fail(job->error, KEYTRIM_ERROR_INVALID, "%s.%s[%zu]: %s", array->owner, array->field,
                   item, cause);
}

/* Returns NULL on failure. The items need not be aligned. */
static void *pack(kt_job *job, const strided *array) {
    const size_t size = array->width * 4;
    if ((array->count && !array->items) || (array->stride && array->stride < size)) {
        kt_error_set(job->error, KEYTRIM_ERROR_ARGUMENT, "%s.%s: %s", array->owner, array->field,
                     array->items ? "the stride is shorter than an item" : "is NULL");
        return NULL;
    }
    char *packed = kt_alloc(job->arena, array->count, size);
    if (!packed) {
        (void)kt_fail_memory(job->error);
        return NULL;
    }
    const size_t stride = array->stride ? array->stride : size;
    for (size_t i = 0; i < array->count; i++) {
        memcpy(packed + i * size, (const char *)array->items + i * stride, size);
    }
    return packed;
}

static bool pack_floats(kt_job *job, const strided *array, const float **floats) {
    const float *packed = *floats = pack(job, array);
    for (size_t i = 0; packed && i < array->count * array->width; i++) {
        if (!isfinite(packed[i])) {
            return reject(job, array, i / array->width, "is not finite");
        }
    }
    return packed != NULL;
}

static bool is_zero_rotation(const float *q) {
    return q[0] == 0 && q[1] == 0 && q[2] == 0 && q[3] == 0;
}

/* A copy of `name`, or "#3" if that is NULL. Returns NULL if memory runs out. */
static const char *name_or_index(kt_arena *arena, const char *name, size_t index) {
    char text[PLACE_SIZE];
    (void)snprintf(text, sizeof text, "#%zu", index);
    return kt_copy_string(arena, name ? name : text);
}

static bool read_parents(kt_job *job, const keytrim_rig *given, kt_rig *rig) {
    const strided array = {"rig",           "parents", given->parents, given->parent_stride,
                           rig->node_count, 1};
    uint32_t *parents = pack(job, &array);
    if (!parents) {
        return false;
    }
    for (uint32_t n = 0; n < rig->node_count; n++) {
        if (parents[n] != KEYTRIM_NO_NODE && parents[n] >= rig->node_count) {
            return reject(job, &array, n, "no such node");
        }
        rig->nodes[n].parent = parents[n];
    }
    /* The copy now marks each node with the first climb that passed it, counted from 1. */
    uint32_t *climbs = memset(parents, 0, rig->node_count * sizeof *parents);
    for (uint32_t n = 0; n < rig->node_count; n++) {
        uint32_t at = n;
        for (; at != KT_NO_NODE && !climbs[at]; at = rig->nodes[at].parent) {
            climbs[at] = n + 1;
        }
        if (at != KT_NO_NODE && climbs[at] == n + 1) {
            return reject(job, &array, at, "the node is its own ancestor");
        }
    }
    return true;
}

static bool read_rest_pose(kt_job *job, const keytrim_rig *given, kt_rig *rig) {
    const size_t count = rig->node_count;
    const strided parts[] = {
        {"rig", "translations", given->translations, given->translation_stride, count, 3},
        {"rig", "rotations", given->rotations, given->rotation_stride, count, 4},
        {"rig", "scales", given->scales, given->scale_stride, count, 3}};
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        const strided *part = &parts[path];
        const float *values = NULL;
        if (part->items && !pack_floats(job, part, &values)) {
            return false;
        }
        for (size_t n = 0; values && n < count; n++) {
            kt_node *node = &rig->nodes[n];
            float *const targets[] = {node->translation, node->rotation, node->scale};
            memcpy(targets[path], values + n * part->width, part->width * sizeof *values);
            if (is_zero_rotation(node->rotation)) {
                return reject(job, part, n, "is zero");
            }
        }
    }
    return true;
}

/* Makes one rigid mesh of the points of each node that has any. `ends` is zeroed, one a node. */
static void group_points(kt_rig *rig, const float *points, const uint32_t *owners, size_t count,
                         uint32_t *ends, float *sorted) {
    static const kt_matrix identity = {{1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0}};
    for (size_t p = 0; p < count; p++) {
        ends[owners[p]]++;
    }
    for (uint32_t n = 0, start = 0; n < rig->node_count; n++) {
        const uint32_t own = ends[n];
        if (own) {
            const uint32_t mesh = rig->mesh_count++;
            kt_surface *surface = &rig->surfaces[rig->surface_count++];
            rig->meshes[mesh] =
                (kt_mesh){.vertex_count = own, .positions = sorted + 3 * (size_t)start};
            *surface = (kt_surface){.node = n,
                                    .mesh = mesh,
                                    .joint_count = 1,
                                    .joints = &surface->node,
                                    .binds = &identity};
        }
        ends[n] = start;
        start += own;
    }
    for (size_t p = 0; p < count; p++) {
        memcpy(sorted + 3 * (size_t)ends[owners[p]]++, points + 3 * p, 3 * sizeof *points);
    }
}

static bool read_points(kt_job *job, const keytrim_rig *given, kt_rig *rig) {
    const size_t count = given->point_count;
    const strided places = {"rig", "points", given->points, given->point_stride, count, 3};
    const strided nodes = {
        "rig", "point_nodes", given->point_nodes, given->point_node_stride, count, 1};
    const float *points = NULL;
    const uint32_t *owners = pack_floats(job, &places, &points) ? pack(job, &nodes) : NULL;
    if (!owners) {
        return false;
    }
    for (size_t p = 0; p < count; p++) {
        if (owners[p] >= rig->node_count) {
            return reject(job, &nodes, p, "no such node");
        }
    }
    uint32_t *ends = kt_alloc_zeroed(job->arena, rig->node_count, sizeof *ends);
    float *sorted = kt_alloc(job->arena, count, 3 * sizeof *sorted);
    rig->meshes = kt_alloc(job->arena, rig->node_count, sizeof *rig->meshes);
    rig->surfaces = kt_alloc(job->arena, rig->node_count, sizeof *rig->surfaces);
    if (!ends || !sorted || !rig->meshes || !rig->surfaces) {
        return kt_fail_memory(job->error);
    }
    group_points(rig, points, owners, count, ends, sorted);
    return true;
}

bool kt_read_array_rig(kt_job *job, const keytrim_rig *given, kt_rig *rig) {
    keytrim_rig own = {0};
    if (!kt_struct_read(&own, sizeof own, given, "rig", job->error)) {
        return false;
    }
    if (own.node_count > MOST_ITEMS || own.point_count > MOST_ITEMS) {
        return kt_fail(job->error, KEYTRIM_ERROR_LIMIT, "rig: more than %d nodes or points",
                       MOST_ITEMS);
    }
    *rig = (kt_rig){.nodes = kt_alloc(job->arena, own.node_count, sizeof(kt_node)),
                    .node_count = (uint32_t)own.node_count};
    if (!rig->nodes) {
        return kt_fail_memory(job->error);
    }
    for (size_t n = 0; n < own.node_count; n++) {
        const char *name = name_or_index(job->arena, own.names ? own.names[n] : NULL, n);
        if (!name) {
            return kt_fail_memory(job->error);
        }
        rig->nodes[n] = (kt_node){.name = name, .rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};
    }
    return read_parents(job, &own, rig) && read_rest_pose(job, &own, rig) &&
           read_points(job, &own, rig);
}

static const char *fault_in_track(const keytrim_track *track, const kt_rig *rig) {
    if ((unsigned)track->path > KEYTRIM_PATH_PROPERTY) {
        return "the path is unknown";
    }
    if ((unsigned)track->interpolation > KEYTRIM_INTERPOLATION_CUBIC) {
        return "the interpolation is unknown";
    }
    if (!track->key_count) {
        return "has no keys";
    }
    if (track->path == KEYTRIM_PATH_PROPERTY) {
        return track->width && track->width <= WIDEST ? NULL : "the width is not from 1 to 65,536";
    }
    return rig && track->node >= rig->node_count ? "no such node" : NULL;
}

/* All but the keys and the name. */
static kt_track shape_of(const keytrim_track *given, bool has_rig) {
    static const kt_path paths[] = {[KEYTRIM_PATH_TRANSLATION] = KT_PATH_TRANSLATION,
                                    [KEYTRIM_PATH_ROTATION] = KT_PATH_ROTATION,
                                    [KEYTRIM_PATH_SCALE] = KT_PATH_SCALE,
                                    [KEYTRIM_PATH_PROPERTY] = KT_PATH_PROPERTY};
    static const kt_interpolation modes[] = {[KEYTRIM_INTERPOLATION_LINEAR] = KT_LINEAR,
                                             [KEYTRIM_INTERPOLATION_STEP] = KT_STEP,
                                             [KEYTRIM_INTERPOLATION_CUBIC] = KT_CUBIC};
    const uint32_t widths[] = {3, 4, 3, given->width};
    const bool poses = has_rig && given->path != KEYTRIM_PATH_PROPERTY;
    kt_track track = kt_float_track(poses ? given->node : KT_NO_NODE, paths[given->path],
                                    widths[given->path], (uint32_t)given->key_count, NULL, NULL);
    track.interpolation = modes[given->interpolation];
    track.key_size = (uint32_t)(kt_key_floats(&track) * sizeof(float));
    return track;
}

static bool read_keys(kt_job *job, const char *place, const keytrim_track *given, kt_track *track) {
    const strided times = {place, "times", given->times, given->time_stride, track->count, 1};
    const strided values = {
        place, "values", given->values, given->value_stride, track->count, kt_key_floats(track)};
    if (!pack_floats(job, &times, &track->times) || !pack_floats(job, &values, &track->values)) {
        return false;
    }
    track->stored = track->values;
    for (size_t key = 0; key < track->count; key++) {
        if (key && track->times[key] <= track->times[key - 1]) {
            return reject(job, &times, key, "is not later than the one before");
        }
        if (track->path == KT_PATH_ROTATION && is_zero_rotation(kt_key_value(track, key))) {
            return reject(job, &values, key, "the rotation is zero");
        }
    }
    return true;
}

static bool read_track(kt_job *job, const kt_rig *rig, const void *given, size_t index,
                       kt_track *track) {
    char place[PLACE_SIZE] = "track";
    if (rig) {
        (void)snprintf(place, sizeof place, "tracks[%zu]", index);
    }
    keytrim_track own = {0};
    if (!kt_struct_read(&own, sizeof own, given, place, job->error)) {
        return false;
    }
    const char *fault = fault_in_track(&own, rig);
    if (fault) {
        return kt_fail(job->error, KEYTRIM_ERROR_ARGUMENT, "%s: %s", place, fault);
    }
    if (own.key_count > MOST_ITEMS) {
        return kt_fail(job->error, KEYTRIM_ERROR_LIMIT, "%s: more than %d keys", place, MOST_ITEMS);
    }
    *track = shape_of(&own, rig != NULL);
    if (track->node == KT_NO_NODE) {
        track->name = name_or_index(job->arena, own.name, index);
        if (!track->name) {
            return kt_fail_memory(job->error);
        }
    }
    return read_keys(job, place, &own, track);
}

/* Lets the reduction work once on times that a baked clip repeats. */
static void share_times(kt_arena *arena, const kt_track *previous, kt_track *track) {
    const void *own = track->times;
    if (previous->count == track->count &&
        memcmp(previous->times, own, track->count * sizeof(float)) == 0) {
        kt_release(arena, (void *)own);
        track->times = previous->times;
    }
}

/* With no `rig`, the tracks have no nodes. */
static bool read_tracks(kt_job *job, const kt_rig *rig, const keytrim_track *given, size_t count,
                        kt_clip *clip) {
    if (count > MOST_ITEMS) {
        return kt_fail(job->error, KEYTRIM_ERROR_LIMIT, "more than %d tracks", MOST_ITEMS);
    }
    *clip = (kt_clip){"#0", kt_alloc(job->arena, count, sizeof(kt_track)), count};
    if (!clip->tracks) {
        return kt_fail_memory(job->error);
    }
    for (size_t t = 0; t < count; t++) {
        if (!read_track(job, rig, given ? given + t : NULL, t, &clip->tracks[t])) {
            return false;
        }
        if (t) {
            share_times(job->arena, &clip->tracks[t - 1], &clip->tracks[t]);
        }
    }
    return true;
}

/* ---- Trimming */

static bool check_options(const kt_call *call, bool has_rig) {
    const keytrim_options *options = &call->options;
    if (options->max_size || options->rig_data || options->max_gzip || options->drop_glob_count ||
        options->keep_glob_count) {
        return kt_fail(
            call->job.error, KEYTRIM_ERROR_ARGUMENT,
            "options: max_size, max_gzip, drop_globs, keep_globs and rig_data are only for files");
    }
    const bool has_tolerance = options->max_error > 0 || options->max_error_share > 0 ||
                               options->joint_rule_count || options->clip_rule_count ||
                               options->curve_rule_count;
    return has_rig || !has_tolerance ||
           kt_fail(call->job.error, KEYTRIM_ERROR_ARGUMENT,
                   "options: a track on its own has no tolerance but the argument max_error");
}

/* Every track that has keys counts as having times of its own. */
static keytrim_weight size_of(const kt_clip *clip) {
    keytrim_weight weight = {.keys = kt_clip_key_count(clip)};
    for (const kt_track *track = clip->tracks; track != clip->tracks + clip->track_count; track++) {
        weight.tracks += track->count > 0;
        weight.bytes += (uint64_t)track->count * (kt_key_floats(track) + 1) * sizeof(float);
    }
    weight.timelines = weight.tracks;
    return weight;
}

static bool hand_over(kt_job *job, const kt_clip *before, const kt_clip *after,
                      keytrim_result *result) {
    result->track_count = after->track_count;
    result->tracks = kt_alloc(job->arena, after->track_count, sizeof *result->tracks);
    for (size_t t = 0; result->tracks && t < after->track_count; t++) {
        const kt_track *track = &after->tracks[t];
        result->tracks[t] = (keytrim_trimmed_track){track->count, track->times, track->values};
        result->outcome.summary.changed |= !kt_track_unchanged(&before->tracks[t], track);
    }
    result->outcome.before = size_of(before);
    result->outcome.after = size_of(after);
    return result->tracks || kt_fail_memory(job->error);
}

/* One track on its own has `max_error` in place of `rig`. All lies in the result's arena. */
static bool trim(kt_call *call, const keytrim_rig *rig, const keytrim_track *tracks, size_t count,
                 const double *max_error) {
    kt_job *job = &call->job;
    kt_rules *rules = &call->result->rules;
    kt_clip clip;
    kt_scene scene = {.clips = &clip, .clip_count = 1};
    if (max_error && (!isfinite(*max_error) || *max_error < 0)) {
        return kt_fail(job->error, KEYTRIM_ERROR_ARGUMENT,
                       "max_error: must be finite and not negative");
    }
    if (!check_options(call, !max_error) ||
        (!max_error && !kt_read_array_rig(job, rig, &scene.rig)) ||
        !read_tracks(job, max_error ? NULL : &scene.rig, tracks, count, &clip) ||
        !kt_apply_rig_rules(job, rules, &scene) || !kt_apply_clip_rules(job, rules, &scene)) {
        return false;
    }
    if (max_error && clip.tracks->interpolation != KT_STEP) {
        kt_spent *spent = &rules->spent;
        spent->asked[KEYTRIM_UNIT_ABSOLUTE] = spent->taken[KEYTRIM_UNIT_ABSOLUTE] = *max_error;
        clip.tracks->curve_tolerance = kt_float_below(kt_spent_left(
            spent, KEYTRIM_UNIT_ABSOLUTE, *max_error, spent->before[KEYTRIM_UNIT_ABSOLUTE]));
    }
    kt_reduction made;
    if (!kt_rules_check(job, rules) || !kt_reduction_start(job, rules, &scene, false, &made)) {
        return false;
    }
    made.settings.minimize = KEYTRIM_MINIMIZE_KEYS;
    made.settings.faithful_tangents = true; /* the caller plays them */
    return kt_reduce(job, &made.scene.rig, made.scene.clips, 1, &made.settings, made.version.clips,
                     made.version.measurements) &&
           hand_over(job, &clip, made.version.clips, call->result) &&
           kt_reduction_describe(job, &call->options, &made, &call->result->outcome);
}

keytrim_status keytrim_trim_track(const keytrim_track *track, double max_error,
                                  const keytrim_options *options, keytrim_result **result,
                                  keytrim_error *error) {
    kt_call call;
    return kt_call_end(&call, kt_call_begin(&call, options, result, error) &&
                                  trim(&call, NULL, track, 1, &max_error));
}

keytrim_status keytrim_trim_rig(const keytrim_rig *rig, const keytrim_track *tracks,
                                size_t track_count, const keytrim_options *options,
                                keytrim_result **result, keytrim_error *error) {
    kt_call call;
    return kt_call_end(&call, kt_call_begin(&call, options, result, error) &&
                                  trim(&call, rig, tracks, track_count, NULL));
}
