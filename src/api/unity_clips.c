/* What trimming and comparing Unity assets share: weighing them, and tying a clip's curves to each
 * other and to rigs. */
#include <inttypes.h>

#include "api/unity.h"
#include "base/table.h"
#include "reduce/curves/copies.h"

keytrim_weight kt_unity_animation_size(const kt_unity_asset *asset) {
    keytrim_weight weight = {.file_bytes = kt_yaml_span_size(asset->text)};
    for (size_t c = 0; c < asset->clip_count; c++) {
        const kt_unity_clip *clip = &asset->clips[c];
        weight.tracks += clip->curve_count;
        weight.bytes += clip->bytes_before;
        for (size_t i = 0; i < clip->curve_count; i++) {
            const kt_unity_curve *curve = &clip->curves[i];
            weight.keys += curve->curve.count;
            weight.editor_keys += kt_is_editor_curve(curve) ? curve->curve.count : 0;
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
    return kt_table_get(&all->curves, all->name.data);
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

void kt_unity_start_clip(kt_job *job, const keytrim_options *options, kt_unity_clip *source,
                         size_t more, kt_curve_clip *clip) {
    *clip = kt_curve_clip_start(job->arena, options, source->name, source->curve_count + more,
                                source->frame);
    kt_arena *scratch = kt_scratch(job->arena);
    targets all = {{.arena = scratch}, {.arena = scratch}};
    const kt_unity_curve *curves = source->curves;
    kt_curve_work *works = clip->plan.curves;
    float editor_end = 0;
    for (const kt_unity_curve *at = curves; at != curves + source->curve_count; at++) {
        kt_curve_clip_add(clip, kt_unity_label(at), &at->curve)->copies = at->section->copies;
        if (at->section->copies == KT_COPY_RUNTIME) {
            const bool taken =
                find_target(&all, at, at->attribute, strlen(at->attribute), at->curve.width > 1);
            kt_table_put(&all.curves, all.name.data, taken ? &several : at);
        } else if (kt_is_editor_curve(at)) {
            editor_end = fmaxf(editor_end, kt_curve_end(&at->curve, 0));
        }
    }
    source->rebuildable = true;
    for (size_t i = 0; i < source->curve_count; i++) {
        if (kt_is_editor_curve(&curves[i]) && curves[i].curve.count) {
            const kt_unity_curve *played = find_source(&all, &curves[i], &works[i].axis);
            source->rebuildable &=
                played && kt_curve_is_playable(&played->curve) &&
                kt_curve_is_ordered(&curves[i].curve) &&
                link_copy(&curves[i], &works[i], &works[played - curves], editor_end);
        }
    }
    for (size_t i = 0; i < source->curve_count; i++) {
        source->rebuildable &= check_angles(&works[i]);
    }
    kt_scratch_free(scratch);
}

/* ---- Rigs */

/* Lists the curves that move a Transform, if some are whole positions, rotations or scales. */
static size_t list_movers(const kt_unity_clip *clip, const kt_unity_curve **movers) {
    size_t count = 0;
    bool any_whole = false;
    for (size_t i = 0; i < clip->curve_count; i++) {
        const kt_unity_curve *curve = &clip->curves[i];
        if (curve->section->copies == KT_COPY_RUNTIME && curve->curve.count &&
            (curve->curve.width > 1 || kt_attribute_moves_node(curve->attribute))) {
            any_whole = any_whole || curve->curve.width > 1;
            movers[count++] = curve;
        }
    }
    return any_whole ? count : 0;
}

void kt_unity_add_rigs(kt_job *job, const kt_rig_source *rigs, const kt_unity_clip *source,
                       kt_curve_clip *clip, keytrim_result *result) {
    uint32_t *nodes = kt_alloc(job->arena, clip->plan.curve_count, sizeof *nodes);
    const kt_unity_curve **movers =
        kt_alloc(job->arena, source->curve_count, sizeof(const kt_unity_curve *));
    const size_t count = list_movers(source, movers);
    kt_found_rigs found = {0};
    if (kt_yaml_span_size(source->packed) && (rigs->project || rigs->search)) {
        found.reason = "its compressed rotation curves cannot be played";
    } else if (count) {
        found = kt_find_rigs(job, rigs, source->name, movers, count);
    }
    for (size_t r = 0; r < found.count; r++) {
        const kt_bound_rig *rig = &found.rigs[r];
        for (size_t i = 0, m = 0; i < clip->plan.curve_count; i++) {
            const bool moves = m < count && movers[m] == &source->curves[i];
            nodes[i] = moves ? rig->curve_nodes[m++] : KT_NO_NODE;
        }
        const kt_rig bare = {.nodes = rig->nodes, .node_count = rig->node_count};
        const char *name = rig->name ? rig->name : KT_OWN_RIG;
        kt_curve_clip_add_rig(job, &result->rules, name, &bare, nodes, rig->unknown, clip);
        kt_outcome_add_rig(&(kt_job){.arena = &result->arena}, &result->outcome, name);
    }
    if (count && !found.count && kt_has_world_tolerance(clip->plan.options)) {
        clip->lossless_because =
            found.reason ? found.reason
                         : "a world tolerance needs a rig; add --rig FILE.prefab or --find-rigs";
    }
}
