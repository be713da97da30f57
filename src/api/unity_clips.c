/* What trimming and comparing Unity assets share: reading them, and tying a clip's curves to each
 * other and to rigs. */
#include "api/unity.h"
#include "unity/attribute.h"
#include "unity/copies.h"
#include "unity/own_rig.h"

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
        *rebuildable = *rebuildable && copy->source && copy->source->curve.count && !copy->authored;
        /* Following a source that outlasts all the editor's curves would lengthen the clip there.
         */
        if (!copy->source || !kt_curve_is_playable(&copy->source->curve) ||
            kt_curve_end(&copy->source->curve, 0) > editor_end ||
            !kt_curve_is_ordered(&work->before)) {
            continue;
        }
        work->source = &clip->plan.curves[copy->source - source->curves];
        work->axis = copy->axis;
        work->source->has_copies |= !kt_is_angle_copy(work);
        work->source->copies_start = fmaxf(work->source->copies_start, work->before.times[0]);
        if (kt_is_angle_copy(work) && !copy->authored) {
            work->source->angles[work->axis] = work;
        }
    }
    kt_release(job->arena, copies);
    return true;
}

/* ---- Rigs */

/* The curves of a clip that move a Transform. */
typedef struct movers {
    const kt_unity_curve **curves;
    const char **paths;
    size_t count; /* 0 unless some are whole positions, rotations or scales */
} movers;

static bool list_movers(kt_arena *arena, const kt_unity_clip *clip, movers *list) {
    *list = (movers){.curves = kt_alloc(arena, clip->curve_count, sizeof(const kt_unity_curve *)),
                     .paths = kt_alloc(arena, clip->curve_count, sizeof(const char *))};
    if (!list->curves || !list->paths) {
        return false;
    }
    bool any_whole = false;
    for (size_t i = 0; i < clip->curve_count; i++) {
        const kt_unity_curve *curve = &clip->curves[i];
        if (curve->section->copies == KT_COPY_RUNTIME && curve->curve.count &&
            (curve->curve.width > 1 || kt_attribute_moves_node(curve->attribute))) {
            any_whole = any_whole || curve->curve.width > 1;
            list->curves[list->count] = curve;
            list->paths[list->count++] = curve->path;
        }
    }
    list->count = any_whole ? list->count : 0;
    return true;
}

static bool find_rigs(kt_job *job, const keytrim_options *options, const kt_rig_source *rigs,
                      const kt_unity_clip *clip, const movers *list, kt_found_rigs *found) {
    if (kt_yaml_span_size(clip->packed) && (rigs->project || options->find_rigs)) {
        *found = (kt_found_rigs){.reason = "its compressed rotation curves cannot be played"};
        return true;
    }
    if (!kt_find_rigs(job, rigs, clip->name, list->paths, list->count, found)) {
        return false;
    }
    if (!options->find_rigs || found->count || found->too_many) {
        return true;
    }
    found->rigs = kt_alloc(job->arena, 1, sizeof *found->rigs);
    if (!found->rigs || !kt_unity_own_rig(list->curves, list->count, job->arena, found->rigs)) {
        return kt_fail_memory(job->error);
    }
    found->rigs->name = KT_OWN_RIG;
    found->count = found->rigs->node_count > 0;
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
    if (list.count && !find_rigs(&step, options, rigs, source, &list, &found)) {
        return false;
    }
    for (const kt_bound_rig *rig = found.rigs; found.count && rig != found.rigs + found.count;
         rig++) {
        for (size_t i = 0; i < clip->plan.curve_count; i++) {
            nodes[i] = KT_NO_NODE;
        }
        for (size_t i = 0; i < list.count; i++) {
            nodes[list.curves[i] - source->curves] = rig->path_nodes[i];
        }
        const kt_rig bare = {.nodes = rig->nodes, .node_count = rig->node_count};
        if (!kt_curve_clip_add_rig(&step, &result->rules, rig->name, &bare, nodes, clip) ||
            !kt_outcome_add_rig(job, &result->outcome, rig->name)) {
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
