/* What trimming and comparing Unity assets share: reading them, and tying a clip's curves to each
 * other and to rigs. */
#include <inttypes.h>

#include "api/unity.h"
#include "base/table.h"
#include "reduce/curves/copies.h"
#include "unity/unity.h"

bool kt_unity_load(kt_job *job, const void *data, size_t size, kt_unity_asset *asset) {
    if (!kt_unity_read(job, data, size, asset)) {
        return false;
    }
    for (size_t i = 0; i < asset->clip_count; i++) {
        if (!*asset->clips[i].name) {
            kt_buffer name = {.arena = job->arena};
            kt_buffer_format(&name, "#%zu", i);
            asset->clips[i].name = name.data;
        }
    }
    return !job->arena->failed || kt_fail_memory(job->error);
}

uint64_t kt_unity_clip_bytes(const kt_unity_clip *clip) {
    uint64_t bytes = 0;
    size_t references = 0;
    for (size_t i = 0; i < clip->curve_count; i++) {
        const kt_unity_curve *curve = &clip->curves[i];
        const uint32_t count = curve->curve.count;
        bytes += count ? (size_t)(curve->lines[count] - curve->lines[0]) : 0;
        references += curve->objects ? count : 0;
    }
    return bytes + (clip->mapping ? (size_t)(clip->mapping[references] - clip->mapping[0]) : 0);
}

keytrim_weight kt_unity_animation_size(const kt_unity_asset *asset) {
    keytrim_weight weight = {.file_bytes = kt_yaml_span_size(asset->text)};
    for (size_t c = 0; c < asset->clip_count; c++) {
        const kt_unity_clip *clip = &asset->clips[c];
        weight.tracks += clip->curve_count;
        weight.bytes += kt_unity_clip_bytes(clip);
        for (size_t i = 0; i < clip->curve_count; i++) {
            const kt_unity_curve *curve = &clip->curves[i];
            weight.keys += curve->curve.count;
            weight.editor_keys += curve->section->copies & KT_COPY_RUNTIME ? 0 : curve->curve.count;
        }
    }
    return weight;
}

kt_curve_label kt_unity_label(const kt_unity_curve *curve) {
    return (kt_curve_label){.section = curve->section->name,
                            .path = curve->path,
                            .attribute = curve->attribute,
                            .muscle_degrees = kt_muscle_degrees(curve->attribute)};
}

/* ---- The editor's copies */

/* The curves that play, by what they animate. */
typedef struct targets {
    kt_table curves;
    kt_buffer name;
} targets;

/* Stands for a target that several curves animate. */
static const kt_unity_curve several = {0};

/* Vector curves name no class or script, so those count only for scalars. */
static const kt_unity_curve *find_target(targets *all, const kt_unity_curve *curve,
                                         const char *attribute, size_t length, bool vector) {
    all->name.size = 0;
    kt_buffer_format(&all->name, "%" PRIx64 " %zu %s", vector ? 0 : curve->component, length,
                     curve->path);
    kt_buffer_append(&all->name, attribute, length);
    return all->name.failed ? NULL : kt_table_get(&all->curves, all->name.data);
}

/* An editor curve names its source by path and attribute, as "m_LocalPosition.x" does a component
 * of a position curve, and Euler angles copy a quaternion curve. NULL if there is none. */
static const kt_unity_curve *find_source(targets *all, const kt_unity_curve *curve,
                                         uint32_t *component) {
    static const char rotation[] = "m_LocalRotation";
    const char *name = curve->attribute;
    int axis = 0;
    const size_t stem = kt_attribute_stem(name, &axis);
    *component = (uint32_t)axis;
    if (curve->section->copies == KT_COPY_EULER_EDITOR) {
        const bool angle = curve->curve.kind == KEYTRIM_CURVE_EULER && *component < 3;
        return angle ? find_target(all, curve, rotation, strlen(rotation), true) : NULL;
    }
    const kt_unity_curve *found = find_target(all, curve, name, strlen(name), false);
    if (found || axis < 0) {
        *component = 0;
        return found && found->curve.width == 1 ? found : NULL;
    }
    found = find_target(all, curve, name, stem, true);
    return found && found->curve.width > 1 && *component < found->curve.width ? found : NULL;
}

/* Returns whether Unity could make the copy again from the curve that plays. */
static bool link_copy(const kt_unity_curve *curve, kt_curve_work *work, kt_curve_work *played,
                      float editor_end) {
    work->source = played;
    const bool angle = kt_is_angle_copy(work);
    /* Angles under another name are those that the quaternions were baked from. */
    const bool authored = angle && strlen(curve->attribute) != strlen("localEulerAngles.x");
    work->stale = !angle && !kt_copy_agrees(&played->before, work->axis, &work->before);
    if (work->stale) {
        /* Nothing says which of the two is meant, so each keeps its keys. */
        played->fixed_until = work->fixed_until = INFINITY;
    }
    /* Following a source that outlasts the editor's curves would lengthen the clip there. */
    if (work->stale || kt_curve_end(&played->before, 0) > editor_end) {
        work->source = NULL;
    } else {
        played->has_copies |= !angle;
        played->fixed_until = fmaxf(played->fixed_until, work->before.times[0]);
        if (angle && !authored) {
            played->angles[work->axis] = work;
        }
    }
    return !work->stale && !authored;
}

/* Euler angles that turn otherwise than their quaternions are not derived from them. */
static bool check_angles(kt_curve_work *work) {
    kt_curve_work **angles = work->angles;
    if (!angles[0] || !angles[1] || !angles[2] ||
        kt_copy_euler_agrees(&work->before,
                             (const kt_curve *const[]){&angles[0]->before, &angles[1]->before,
                                                       &angles[2]->before})) {
        return true;
    }
    angles[0]->stale = true;
    work->fixed_until = INFINITY;
    return false;
}

bool kt_unity_link_copies(kt_job *job, const kt_unity_clip *source, kt_curve_clip *clip,
                          bool *rebuildable) {
    kt_arena scratch = kt_job_scratch(job);
    targets all = {{.arena = &scratch}, {.arena = &scratch}};
    const kt_unity_curve *curves = source->curves;
    kt_curve_work *works = clip->plan.curves;
    float editor_end = 0;
    bool done = true;
    for (const kt_unity_curve *at = curves; done && at != curves + source->curve_count; at++) {
        if (at->section->copies == KT_COPY_RUNTIME) {
            const bool taken =
                find_target(&all, at, at->attribute, strlen(at->attribute), at->curve.width > 1);
            done = kt_table_put(&all.curves, all.name.data, taken ? &several : at);
        } else if (!(at->section->copies & KT_COPY_RUNTIME)) {
            editor_end = fmaxf(editor_end, kt_curve_end(&at->curve, 0));
        }
    }
    *rebuildable = true;
    for (size_t i = 0; done && i < source->curve_count; i++) {
        if (!(curves[i].section->copies & KT_COPY_RUNTIME) && curves[i].curve.count) {
            const kt_unity_curve *played = find_source(&all, &curves[i], &works[i].axis);
            *rebuildable &= played && kt_curve_is_playable(&played->curve) &&
                            kt_curve_is_ordered(&curves[i].curve) &&
                            link_copy(&curves[i], &works[i], &works[played - curves], editor_end);
        }
    }
    for (size_t i = 0; i < source->curve_count; i++) {
        *rebuildable &= check_angles(&works[i]);
    }
    kt_arena_clear(&scratch);
    return (done && !all.name.failed) || kt_fail_memory(job->error);
}

/* ---- Rigs */

/* The curves of a clip that move a Transform. */
typedef struct movers {
    const kt_unity_curve **curves;
    size_t count; /* 0 unless some are whole positions, rotations or scales */
} movers;

static bool list_movers(kt_arena *arena, const kt_unity_clip *clip, movers *list) {
    *list = (movers){.curves = kt_alloc(arena, clip->curve_count, sizeof(const kt_unity_curve *))};
    if (!list->curves) {
        return false;
    }
    bool any_whole = false;
    for (size_t i = 0; i < clip->curve_count; i++) {
        const kt_unity_curve *curve = &clip->curves[i];
        if (curve->section->copies == KT_COPY_RUNTIME && curve->curve.count &&
            (curve->curve.width > 1 || kt_attribute_moves_node(curve->attribute))) {
            any_whole = any_whole || curve->curve.width > 1;
            list->curves[list->count++] = curve;
        }
    }
    list->count = any_whole ? list->count : 0;
    return true;
}

bool kt_unity_add_rigs(kt_job *job, kt_arena *arena, const kt_rig_source *rigs,
                       const kt_unity_clip *source, kt_curve_clip *clip, keytrim_result *result) {
    const keytrim_options *options = result->rules.options;
    kt_job step = kt_job_within(job, arena, 0, 0);
    uint32_t *nodes = kt_alloc(arena, clip->plan.curve_count, sizeof *nodes);
    movers list;
    kt_found_rigs found = {0};
    if (!nodes || !list_movers(arena, source, &list)) {
        return kt_fail_memory(job->error);
    }
    if (kt_yaml_span_size(source->packed) && (rigs->project || rigs->search)) {
        found.reason = "its compressed rotation curves cannot be played";
    } else if (list.count &&
               !kt_find_rigs(&step, rigs, source->name, list.curves, list.count, &found)) {
        return false;
    }
    for (const kt_bound_rig *rig = found.rigs; found.count && rig != found.rigs + found.count;
         rig++) {
        for (size_t i = 0; i < clip->plan.curve_count; i++) {
            nodes[i] = KT_NO_NODE;
        }
        for (size_t i = 0; i < list.count; i++) {
            nodes[list.curves[i] - source->curves] = rig->curve_nodes[i];
        }
        const kt_rig bare = {.nodes = rig->nodes, .node_count = rig->node_count};
        const char *name = rig->name ? rig->name : KT_OWN_RIG;
        if (!kt_curve_clip_add_rig(&step, &result->rules, name, &bare, nodes, rig->unknown, clip) ||
            !kt_outcome_add_rig(job, &result->outcome, name)) {
            return false;
        }
    }
    if (list.count && !found.count && kt_has_world_tolerance(options)) {
        clip->lossless_because =
            found.reason ? found.reason
                         : "a world tolerance needs a rig; add --rig FILE.prefab or --find-rigs";
    }
    return true;
}
