/* The public functions that trim tracks and rigs, which check and pack a caller's strided
 * arrays. */
#include <math.h>

#include "api/scene.h"
#include "rules/tracks.h"

enum { MOST_ITEMS = 1 << 28, WIDEST = 65536 };

/* One of the caller's arrays. An item is `width` floats or integers, of 4 bytes each. */
typedef struct strided {
    const char *owner; /* with `field`, its place in messages */
    const char *field;
    const void *items;
    size_t stride;
    size_t count;
    size_t width;
} strided;

static _Noreturn void reject(kt_job *job, const strided *array, size_t item, const char *cause) {
    kt_refuse(job->error, KEYTRIM_ERROR_INVALID, "%s.%s[%zu]: %s", array->owner, array->field, item,
              cause);
}

/* The items need not be aligned. */
static void *pack(kt_job *job, const strided *array) {
    const size_t size = array->width * 4;
    const size_t stride = array->stride ? array->stride : size;
    if ((array->count && !array->items) || stride < size) {
        kt_refuse(job->error, KEYTRIM_ERROR_ARGUMENT, "%s.%s: %s", array->owner, array->field,
                  array->items ? "the stride is shorter than an item" : "is NULL");
    }
    char *packed = kt_alloc(job->arena, array->count, size);
    for (size_t i = 0; i < array->count; i++) {
        memcpy(packed + i * size, (const char *)array->items + i * stride, size);
    }
    return packed;
}

static float *pack_floats(kt_job *job, const strided *array) {
    float *packed = pack(job, array);
    for (size_t i = 0; i < array->count * array->width; i++) {
        if (!isfinite(packed[i])) {
            reject(job, array, i / array->width, "is not finite");
        }
    }
    return packed;
}

static bool is_zero_rotation(const float *q) {
    return q[0] == 0 && q[1] == 0 && q[2] == 0 && q[3] == 0;
}

static const char *name_or_index(kt_arena *arena, const char *name, size_t index) {
    return name ? kt_copy_string(arena, name) : kt_sprintf(arena, "#%zu", index);
}

/* ---- Rigs */

static void read_parents(kt_job *job, const keytrim_rig *given, kt_rig *rig) {
    const size_t count = rig->node_count;
    const strided array = {"rig", "parents", given->parents, given->parent_stride, count, 1};
    const uint32_t *parents = pack(job, &array);
    /* By node, the first climb that passed it, counted from 1. */
    uint32_t *climbs = kt_alloc_zeroed(job->arena, count, sizeof *climbs);
    for (uint32_t n = 0; n < count; n++) {
        uint32_t at = n;
        for (; at != KT_NO_NODE && !climbs[at]; at = parents[at]) {
            climbs[at] = n + 1;
            rig->nodes[at].parent = parents[at];
            if (parents[at] != KT_NO_NODE && parents[at] >= count) {
                reject(job, &array, at, "no such node");
            }
        }
        if (at != KT_NO_NODE && climbs[at] == n + 1) {
            reject(job, &array, at, "the node is its own ancestor");
        }
    }
}

static void read_rest_pose(kt_job *job, const keytrim_rig *given, kt_rig *rig) {
    const size_t count = rig->node_count;
    const strided parts[] = {
        {"rig", "translations", given->translations, given->translation_stride, count, 3},
        {"rig", "rotations", given->rotations, given->rotation_stride, count, 4},
        {"rig", "scales", given->scales, given->scale_stride, count, 3}};
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        const strided *part = &parts[path];
        const float *values = part->items ? pack_floats(job, part) : NULL;
        for (size_t n = 0; values && n < count; n++) {
            kt_node *node = &rig->nodes[n];
            float *const targets[] = {node->translation, node->rotation, node->scale};
            memcpy(targets[path], values + n * part->width, part->width * sizeof *values);
            if (is_zero_rotation(node->rotation)) {
                reject(job, part, n, "is zero");
            }
        }
    }
}

/* Makes one rigid mesh of the points of each node that has any. */
static void read_points(kt_job *job, const keytrim_rig *given, kt_rig *rig) {
    static const kt_matrix identity = {{1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0}};
    const size_t count = given->point_count;
    const strided places = {"rig", "points", given->points, given->point_stride, count, 3};
    const strided nodes = {
        "rig", "point_nodes", given->point_nodes, given->point_node_stride, count, 1};
    const float *points = pack_floats(job, &places);
    const uint32_t *owners = pack(job, &nodes);
    KT_LIST(float) *carried = kt_alloc_zeroed(job->arena, rig->node_count, sizeof *carried);
    for (size_t i = 0; i < 3 * count; i++) {
        if (owners[i / 3] >= rig->node_count) {
            reject(job, &nodes, i / 3, "no such node");
        }
        kt_push(job->arena, &carried[owners[i / 3]], points[i]);
    }
    rig->meshes = kt_alloc(job->arena, rig->node_count, sizeof *rig->meshes);
    rig->surfaces = kt_alloc(job->arena, rig->node_count, sizeof *rig->surfaces);
    for (uint32_t n = 0; n < rig->node_count; n++) {
        if (carried[n].count) {
            kt_surface *surface = &rig->surfaces[rig->surface_count++];
            *surface = (kt_surface){.node = n,
                                    .mesh = rig->mesh_count,
                                    .joint_count = 1,
                                    .joints = &surface->node,
                                    .binds = &identity};
            rig->meshes[rig->mesh_count++] = (kt_mesh){
                .vertex_count = (uint32_t)(carried[n].count / 3), .positions = carried[n].items};
        }
    }
}

kt_rig kt_read_array_rig(kt_job *job, const keytrim_rig *given) {
    kt_check_struct(job, given, sizeof *given, "rig");
    if (given->node_count > MOST_ITEMS || given->point_count > MOST_ITEMS) {
        kt_refuse(job->error, KEYTRIM_ERROR_LIMIT, "rig: more than %d nodes or points", MOST_ITEMS);
    }
    kt_rig rig = {.nodes = kt_alloc(job->arena, given->node_count, sizeof(kt_node)),
                  .node_count = (uint32_t)given->node_count};
    for (size_t n = 0; n < rig.node_count; n++) {
        const char *name = name_or_index(job->arena, given->names ? given->names[n] : NULL, n);
        rig.nodes[n] = (kt_node){.name = name, .rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};
    }
    read_parents(job, given, &rig);
    read_rest_pose(job, given, &rig);
    read_points(job, given, &rig);
    return rig;
}

/* ---- Tracks. With no `rig`, they have no nodes. */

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

static void read_keys(kt_job *job, const char *place, const keytrim_track *given, kt_track *track) {
    const strided times = {place, "times", given->times, given->time_stride, track->count, 1};
    const strided values = {
        place, "values", given->values, given->value_stride, track->count, kt_key_floats(track)};
    track->times = pack_floats(job, &times);
    track->stored = track->values = pack_floats(job, &values);
    track->key_size = (uint32_t)(values.width * sizeof(float));
    for (size_t key = 0; key < track->count; key++) {
        if (key && track->times[key] <= track->times[key - 1]) {
            reject(job, &times, key, "is not later than the one before");
        }
        if (track->path == KT_PATH_ROTATION && is_zero_rotation(kt_key_value(track, key))) {
            reject(job, &values, key, "the rotation is zero");
        }
    }
}

static kt_track read_track(kt_job *job, const kt_rig *rig, const keytrim_track *given,
                           size_t index) {
    static const kt_path paths[] = {[KEYTRIM_PATH_TRANSLATION] = KT_PATH_TRANSLATION,
                                    [KEYTRIM_PATH_ROTATION] = KT_PATH_ROTATION,
                                    [KEYTRIM_PATH_SCALE] = KT_PATH_SCALE,
                                    [KEYTRIM_PATH_PROPERTY] = KT_PATH_PROPERTY};
    static const kt_interpolation modes[] = {[KEYTRIM_INTERPOLATION_LINEAR] = KT_LINEAR,
                                             [KEYTRIM_INTERPOLATION_STEP] = KT_STEP,
                                             [KEYTRIM_INTERPOLATION_CUBIC] = KT_CUBIC};
    const char *place = rig ? kt_sprintf(job->arena, "tracks[%zu]", index) : "track";
    kt_check_struct(job, given, sizeof *given, place);
    const char *fault = fault_in_track(given, rig);
    if (fault) {
        kt_refuse(job->error, KEYTRIM_ERROR_ARGUMENT, "%s: %s", place, fault);
    }
    if (given->key_count > MOST_ITEMS) {
        kt_refuse(job->error, KEYTRIM_ERROR_LIMIT, "%s: more than %d keys", place, MOST_ITEMS);
    }
    const uint32_t widths[] = {3, 4, 3, given->width};
    const bool poses = rig && given->path != KEYTRIM_PATH_PROPERTY;
    kt_track track = kt_float_track(poses ? given->node : KT_NO_NODE, paths[given->path],
                                    widths[given->path], (uint32_t)given->key_count, NULL, NULL);
    track.interpolation = modes[given->interpolation];
    track.name = poses ? NULL : name_or_index(job->arena, given->name, index);
    read_keys(job, place, given, &track);
    return track;
}

static kt_clip read_tracks(kt_job *job, const kt_rig *rig, const keytrim_track *given,
                           size_t count) {
    if (count > MOST_ITEMS) {
        kt_refuse(job->error, KEYTRIM_ERROR_LIMIT, "more than %d tracks", MOST_ITEMS);
    }
    kt_track *tracks = kt_alloc(job->arena, count, sizeof *tracks);
    for (size_t t = 0; t < count; t++) {
        tracks[t] = read_track(job, rig, given ? given + t : NULL, t);
        /* The reduction then works once on times that a baked clip repeats. */
        if (t && tracks[t - 1].count == tracks[t].count &&
            memcmp(tracks[t - 1].times, tracks[t].times, tracks[t].count * sizeof(float)) == 0) {
            kt_release(job->arena, (void *)tracks[t].times);
            tracks[t].times = tracks[t - 1].times;
        }
    }
    return (kt_clip){"#0", tracks, count};
}

/* ---- Trimming */

typedef struct request {
    const keytrim_rig *rig;
    const keytrim_track *tracks;
    size_t count;
    bool alone; /* one track, which has `max_error` in place of a rig */
    double max_error;
} request;

static void check_options(kt_job *job, const keytrim_options *options, const request *given) {
    if (!isfinite(given->max_error) || given->max_error < 0) {
        kt_refuse(job->error, KEYTRIM_ERROR_ARGUMENT, "max_error: must be finite and not negative");
    }
    if (options->max_size || options->rig_data || options->max_gzip || options->drop_glob_count ||
        options->keep_glob_count) {
        kt_refuse(
            job->error, KEYTRIM_ERROR_ARGUMENT,
            "options: max_size, max_gzip, drop_globs, keep_globs and rig_data are only for files");
    }
    if (given->alone && (kt_has_world_tolerance(options) || options->curve_rule_count)) {
        kt_refuse(job->error, KEYTRIM_ERROR_ARGUMENT,
                  "options: a track on its own has no tolerance but the argument max_error");
    }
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

static void hand_over(const kt_clip *before, const kt_clip *after, keytrim_result *result) {
    result->track_count = after->track_count;
    result->tracks = kt_alloc(&result->arena, after->track_count, sizeof *result->tracks);
    for (size_t t = 0; t < after->track_count; t++) {
        const kt_track *track = &after->tracks[t];
        result->tracks[t] = (keytrim_trimmed_track){track->count, track->times, track->values};
        result->outcome.summary.changed |= !kt_track_unchanged(&before->tracks[t], track);
    }
    result->outcome.before = size_of(before);
    result->outcome.after = size_of(after);
}

/* All lies in the result's arena. */
static void trim(kt_call *call, void *arguments) {
    const request *given = arguments;
    kt_job *job = &call->job;
    kt_rules *rules = &call->result->rules;
    check_options(job, &call->options, given);
    const kt_rig rig = given->alone ? (kt_rig){0} : kt_read_array_rig(job, given->rig);
    kt_clip clip = read_tracks(job, given->alone ? NULL : &rig, given->tracks, given->count);
    kt_scene scene = {.rig = rig, .clips = &clip, .clip_count = 1};
    kt_apply_rig_rules(job, rules, &scene);
    kt_apply_clip_rules(job, rules, &scene);
    if (given->alone && clip.tracks->interpolation != KT_STEP) {
        kt_spent *spent = &rules->spent;
        const keytrim_unit unit = KEYTRIM_UNIT_ABSOLUTE;
        spent->asked[unit] = spent->taken[unit] = given->max_error;
        clip.tracks->curve_tolerance =
            kt_float_below(kt_spent_left(spent, unit, given->max_error, spent->before[unit]));
    }
    kt_rules_check(job, rules);
    kt_reduction made;
    kt_reduction_start(job, rules, &scene, false, &made);
    made.settings.minimize = KEYTRIM_MINIMIZE_KEYS;
    made.settings.faithful_tangents = true; /* the caller plays them */
    kt_reduce(job, &made.scene.rig, made.scene.clips, 1, &made.settings, made.version.clips,
              made.version.measurements);
    hand_over(&clip, made.version.clips, call->result);
    kt_reduction_describe(job, &call->options, &made, &call->result->outcome);
}

keytrim_status keytrim_trim_track(const keytrim_track *track, double max_error,
                                  const keytrim_options *options, keytrim_result **result,
                                  keytrim_error *error) {
    return kt_call_run(trim, &(request){NULL, track, 1, true, max_error}, options, result, error);
}

keytrim_status keytrim_trim_rig(const keytrim_rig *rig, const keytrim_track *tracks,
                                size_t track_count, const keytrim_options *options,
                                keytrim_result **result, keytrim_error *error) {
    return kt_call_run(trim, &(request){rig, tracks, track_count, false, 0}, options, result,
                       error);
}
