/* What trimming and comparing Unity assets share: reading them, and tying a clip's curves to each
 * other and to rigs. */
#include "api/unity.h"
#include "reduce/curves/copies.h"
#include "unity/attribute.h"
#include "unity/copies.h"

bool kt_unity_load(kt_job *job, const void *data, size_t size, kt_unity_asset *asset) {
    if (!kt_unity_read(job, data, size, asset)) {
        return false;
    }
    for (size_t i = 0; i < asset->clip_count; i++) {
        if (!*asset->clips[i].name) {
            kt_buffer name = {.arena = job->arena};
            kt_buffer_format(&name, "#%zu", i);
            if (name.failed) {
                return kt_fail_memory(job->error);
            }
            asset->clips[i].name = name.data;
        }
    }
    return true;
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
    kt_unity_copy *copies = kt_unity_find_copies(source, job->arena);
    if (!copies) {
        return kt_fail_memory(job->error);
    }
    float editor_end = 0;
    for (size_t i = 0; i < source->curve_count; i++) {
        if (!(source->curves[i].section->copies & KT_COPY_RUNTIME)) {
            editor_end = fmaxf(editor_end, kt_curve_end(&source->curves[i].curve, 0));
        }
    }
    *rebuildable = true;
    for (size_t i = 0; i < source->curve_count; i++) {
        const kt_unity_copy *copy = &copies[i];
        kt_curve_work *work = &clip->plan.curves[i];
        if (source->curves[i].section->copies & KT_COPY_RUNTIME || !work->before.count) {
            continue;
        }
        if (!copy->source || !kt_curve_is_playable(&copy->source->curve) ||
            !kt_curve_is_ordered(&work->before)) {
            *rebuildable = false;
            continue;
        }
        *rebuildable = *rebuildable && !copy->authored;
        kt_curve_work *played = &clip->plan.curves[copy->source - source->curves];
        work->stale = (played->before.kind != KEYTRIM_CURVE_QUATERNION ||
                       work->before.kind != KEYTRIM_CURVE_EULER) &&
                      !kt_copy_agrees(&played->before, copy->axis, &work->before);
        if (work->stale) {
            /* Nothing says which of the two is meant, so each keeps its keys. */
            played->fixed_until = work->fixed_until = INFINITY;
            *rebuildable = false;
        }
        /* Following a source that outlasts the editor's curves would lengthen the clip there. */
        if (work->stale || kt_curve_end(&played->before, 0) > editor_end) {
            continue;
        }
        work->source = played;
        work->axis = copy->axis;
        work->source->has_copies |= !kt_is_angle_copy(work);
        work->source->fixed_until = fmaxf(work->source->fixed_until, work->before.times[0]);
        if (kt_is_angle_copy(work) && !copy->authored) {
            work->source->angles[work->axis] = work;
        }
    }
    for (size_t i = 0; i < source->curve_count; i++) {
        *rebuildable &= check_angles(&clip->plan.curves[i]);
    }
    kt_release(job->arena, copies);
    return true;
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
    return kt_pass_warnings(job, &step, "");
}
