/* Comparing two Unity assets: clips are paired by name, and curves by what they are bound to. */
#include "api/unity.h"
#include "base/hash.h"
#include "base/number.h"

static kt_match_item describe_curve(kt_arena *arena, const void *curves, uint32_t index) {
    const kt_unity_curve *curve = (const kt_unity_curve *)curves + index;
    const kt_curve_label label = kt_unity_label(curve);
    /* With the path's length, no two bindings spell the same name. */
    return (kt_match_item){kt_curve_name(&label, arena),
                           kt_hash_word(curve->component, strlen(curve->path)), index};
}

static void list_curve(kt_run *run, const kt_curve_clip *clip, size_t index, const char *verb,
                       int side) {
    kt_unmatched_add(&run->unmatched, true, "clip \"%s\": curve \"%s\" %s only in the %s file",
                     clip->name, kt_curve_name(&clip->labels[index], run->arena), verb,
                     kt_side_name(side));
}

static bool has_editor_curves(const kt_unity_clip *clip) {
    bool has = false;
    for (size_t i = 0; !has && i < clip->curve_count; i++) {
        has = kt_is_editor_curve(&clip->curves[i]);
    }
    return has;
}

/* Gives the curves of the first clip their partners, and adds those that only the second has. Lists
 * all lone curves, but for editor curves that were dropped together and that Unity can rebuild. */
static void pair_curves(kt_job *job, kt_run *run, kt_unity_clip *const clips[2],
                        kt_curve_clip *clip) {
    const kt_pairing pairing = kt_pair_lists(
        job, describe_curve, (const void *const[]){clips[0]->curves, clips[1]->curves},
        (const size_t[]){clips[0]->curve_count, clips[1]->curve_count});
    const bool dropped = clips[0]->rebuildable && !has_editor_curves(clips[1]);
    for (size_t i = 0; i < clips[0]->curve_count; i++) {
        kt_unity_curve *first = &clips[0]->curves[i];
        kt_curve_work *work = &clip->plan.curves[i];
        if (pairing.partners[0][i] == KT_NO_MATCH) {
            work->after.curve = (kt_curve){.width = first->curve.width, .kind = first->curve.kind};
            clip->labels[i].unpaired = true;
            if (!dropped || !kt_is_editor_curve(first)) {
                list_curve(run, clip, i, "is", 0);
            }
            continue;
        }
        kt_unity_curve *second = &clips[1]->curves[pairing.partners[0][i]];
        if (first->objects && second->objects) {
            kt_unity_number_objects(job->arena, first, second);
        }
        work->before = first->curve;
        work->after.curve = second->curve;
        clip->labels[i].unpaired = !first->curve.count != !second->curve.count;
        if (clip->labels[i].unpaired) {
            list_curve(run, clip, i, "has keys", !first->curve.count);
        }
    }
    for (size_t i = 0; i < clips[1]->curve_count; i++) {
        const kt_unity_curve *second = &clips[1]->curves[i];
        const kt_curve none = {.width = second->curve.width, .kind = second->curve.kind};
        if (pairing.partners[1][i] == KT_NO_MATCH) {
            kt_curve_clip_add(clip, kt_unity_label(second), &none)->after.curve = second->curve;
            clip->labels[clip->plan.curve_count - 1].unpaired = true;
            list_curve(run, clip, clip->plan.curve_count - 1, "is", 1);
        }
    }
}

static float length_of(const kt_unity_clip *clip) {
    float length = 0;
    for (size_t i = 0; i < clip->curve_count; i++) {
        if (!kt_is_editor_curve(&clip->curves[i])) {
            length = fmaxf(length, kt_curve_end(&clip->curves[i].curve, clip->frame));
        }
    }
    return length;
}

static void plan_clip(kt_job *job, kt_run *run, const kt_rig_source *rigs,
                      kt_unity_clip *const clips[2], kt_curve_clip *clip) {
    kt_unity_start_clip(job, run->options, clips[0], clips[1]->curve_count, clip);
    pair_curves(job, run, clips, clip);
    if (kt_value_compare(clips[0]->packed, clips[1]->packed)) {
        kt_unmatched_add(
            &run->unmatched, true,
            "clip \"%s\": the compressed rotation curves differ, and cannot be measured",
            clip->name);
    }
    const float lengths[2] = {length_of(clips[0]), length_of(clips[1])};
    clip->plan.length = fmaxf(lengths[0], lengths[1]);
    if (fabsf(lengths[0] - lengths[1]) > 2e-7 * clip->plan.length) {
        kt_unmatched_add(&run->unmatched, true,
                         "clip \"%s\" lasts %s s in the first file and %s s in the second",
                         clip->name, kt_float_text(lengths[0]).text,
                         kt_float_text(lengths[1]).text);
    }
    kt_unity_add_rigs(job, rigs, clips[0], clip, run->result);
    if (clip->lossless_because) {
        kt_job_warn(job, "no-rig", "clip \"%s\" is only compared curve by curve: %s", clip->name,
                    clip->lossless_because);
    }
    kt_curve_clip_plan(job, &run->result->rules, true, clip);
}

/* For each clip of the first asset, its partner in the second; see kt_choose_pairs. */
static const uint32_t *pair_clips(kt_job *job, kt_run *run, const kt_unity_asset assets[2]) {
    kt_scene names[2];
    for (int side = 0; side < 2; side++) {
        const size_t count = assets[side].clip_count;
        names[side] = (kt_scene){.clips = kt_alloc_zeroed(job->arena, count, sizeof(kt_clip)),
                                 .clip_count = count};
        for (size_t i = 0; i < count; i++) {
            names[side].clips[i].name = assets[side].clips[i].name;
        }
    }
    /* Unity names a clip after its file, so a copy of a lone clip has another name. */
    if (names[0].clip_count == 1 && names[1].clip_count == 1 &&
        strcmp(names[0].clips->name, names[1].clips->name) != 0) {
        kt_job_warn(job, "clips-paired",
                    "each file has one clip, so \"%s\" is compared with \"%s\"",
                    names[0].clips->name, names[1].clips->name);
        names[1].clips->name = names[0].clips->name;
    }
    return kt_choose_pairs(job, &run->result->rules, &names[0], &names[1], &run->unmatched);
}

void kt_compare_unity(kt_job *job, kt_run *run) {
    kt_outcome *outcome = &run->result->outcome;
    kt_unity_asset assets[2];
    for (keytrim_source side = 0; side < 2; side++) {
        kt_job reading = kt_job_within(job, run->arena, 0.2 * side, 0.2 * (side + 1));
        kt_blame(job, side);
        kt_require(job, kt_unity_read(&reading, run->data[side], run->size[side], &assets[side]));
        kt_blame_none(job);
        *(side ? &outcome->after : &outcome->before) = kt_unity_animation_size(&assets[side]);
    }
    kt_job measuring = kt_job_within(job, run->arena, 0.4, 1);
    const uint32_t *partners = pair_clips(&measuring, run, assets);
    kt_curve_clip *clips = kt_alloc(run->arena, assets->clip_count, sizeof *clips);
    kt_unity_clip *(*pairs)[2] = kt_alloc(run->arena, assets->clip_count, sizeof *pairs);
    size_t count = 0;
    const kt_rig_source rigs = kt_rig_source_open(&measuring, run->options);
    for (size_t i = 0; i < assets->clip_count; i++) {
        if (partners[i] != KT_NO_MATCH) {
            pairs[count][0] = &assets[0].clips[i];
            pairs[count][1] = &assets[1].clips[partners[i]];
            plan_clip(&measuring, run, &rigs, pairs[count], &clips[count]);
            count++;
        }
    }
    kt_curve_clips_run(&measuring, clips, count, true);
    kt_curve_clips_describe(job, clips, count, outcome);
    outcome->nothing_matched = run->unmatched.matters = run->unmatched.lines.count > 0;
    for (size_t c = 0; c < count; c++) {
        outcome->clips[c].bytes_before = pairs[c][0]->bytes_before;
        outcome->clips[c].bytes_after = pairs[c][1]->bytes_before;
        outcome->nothing_matched &= !clips[c].plan.group_count;
    }
}
