/* Comparing two Unity assets: clips are paired by name, and curves by what they are bound to. */
#include "api/unity.h"
#include "base/hash.h"
#include "base/number.h"
#include "compare/check.h"
#include "compare/match.h"

static const char *const ordinals[2] = {"first", "second"};

typedef struct comparison {
    kt_arena arena; /* for all but the outcome */
    kt_job planning;
    kt_job unmatched; /* its warnings are the list of what does not match */
    keytrim_result *result;
    kt_rules *rules;
    kt_rig_source rigs;
    kt_unity_asset assets[2];
    kt_curve_clip *clips;
    uint64_t (*clip_bytes)[2]; /* of each of those, by file */
    size_t clip_count;
} comparison;

/* Pairs `counts[0]` items with `counts[1]`, given a candidate for each in one list. */
static bool pair_up(kt_job *job, kt_match_item *candidates, const size_t counts[2],
                    kt_pairing *pairing) {
    if (!kt_pairing_start(job, counts[0], counts[1], pairing)) {
        return false;
    }
    kt_match_item *const lists[2] = {candidates, candidates + counts[0]};
    kt_pair_items(lists, counts, false, pairing);
    kt_release(job->arena, candidates);
    return true;
}

/* ---- Curves */

static bool pair_curves(kt_job *job, const kt_unity_clip *const clips[2], kt_pairing *pairing) {
    const size_t counts[2] = {clips[0]->curve_count, clips[1]->curve_count};
    kt_match_item *candidates = kt_alloc(job->arena, counts[0] + counts[1], sizeof *candidates);
    if (!candidates) {
        return kt_fail_memory(job->error);
    }
    for (size_t side = 0, at = 0; side < 2; side++) {
        for (size_t i = 0; i < counts[side]; i++) {
            const kt_unity_curve *curve = &clips[side]->curves[i];
            const kt_curve_label label = kt_unity_label(curve);
            const char *name = kt_curve_name(&label, job->arena);
            if (!name) {
                return kt_fail_memory(job->error);
            }
            /* With the path's length, no two bindings spell the same name. */
            const uint64_t traits = kt_hash_word(curve->component, strlen(curve->path));
            candidates[at++] = (kt_match_item){name, traits, (uint32_t)i};
        }
    }
    return pair_up(job, candidates, counts, pairing);
}

static bool list_curve(comparison *self, const kt_curve_clip *clip, kt_curve_label *label,
                       const char *verb, size_t side) {
    label->unpaired = true;
    const char *name = kt_curve_name(label, &self->arena);
    return name ? kt_job_list(&self->unmatched, "clip \"%s\": curve \"%s\" %s only in the %s file",
                              clip->name, name, verb, ordinals[side])
                : kt_fail_memory(self->planning.error);
}

static void add_lone_curve(const kt_unity_curve *curve, size_t side, kt_curve_clip *clip) {
    const size_t index = clip->plan.curve_count++;
    const kt_curve none = {.width = curve->curve.width, .kind = curve->curve.kind};
    clip->plan.curves[index].before = side ? none : curve->curve;
    clip->plan.curves[index].after.curve = side ? curve->curve : none;
    clip->labels[index] = kt_unity_label(curve);
    clip->labels[index].unpaired = true;
}

static bool add_curves(comparison *self, kt_unity_curve *first, kt_unity_curve *second,
                       kt_curve_clip *clip) {
    if (first->objects && second->objects &&
        !kt_unity_number_objects(&self->planning, first, second)) {
        return false;
    }
    const size_t index = clip->plan.curve_count++;
    clip->plan.curves[index].before = first->curve;
    clip->plan.curves[index].after.curve = second->curve;
    clip->labels[index] = kt_unity_label(first);
    return !first->curve.count == !second->curve.count ||
           list_curve(self, clip, &clip->labels[index], "has keys", !first->curve.count);
}

/* ---- Clips */

static float length_of(const kt_unity_clip *clip) {
    float length = 0;
    for (size_t i = 0; i < clip->curve_count; i++) {
        if (clip->curves[i].section->copies & KT_COPY_RUNTIME) {
            length = fmaxf(length, kt_curve_end(&clip->curves[i].curve, clip->frame));
        }
    }
    return length;
}

static bool compare_length_and_packed(comparison *self, const kt_unity_clip *const clips[2],
                                      double *length) {
    const char *name = clips[0]->name;
    if (kt_value_compare(clips[0]->packed, clips[1]->packed) &&
        !kt_job_list(&self->unmatched,
                     "clip \"%s\": the compressed rotation curves differ, and cannot be measured",
                     name)) {
        return false;
    }
    const float lengths[2] = {length_of(clips[0]), length_of(clips[1])};
    char texts[2][KT_NUMBER_SIZE];
    *length = fmaxf(lengths[0], lengths[1]);
    return !(fabsf(lengths[0] - lengths[1]) > 2e-7 * *length) ||
           kt_job_list(
               &self->unmatched, "clip \"%s\" lasts %s s in the first file and %s s in the second",
               name, kt_format_float(texts[0], lengths[0]), kt_format_float(texts[1], lengths[1]));
}

static bool has_editor_curves(const kt_unity_clip *clip) {
    bool has = false;
    for (size_t i = 0; !has && i < clip->curve_count; i++) {
        has = !(clip->curves[i].section->copies & KT_COPY_RUNTIME);
    }
    return has;
}

/* Lists the curves that only one clip has, but for editor curves that were dropped all together and
 * that Unity can rebuild. Those of the first clip come first. */
static bool list_lone_curves(comparison *self, const kt_unity_clip *const clips[2],
                             const kt_pairing *pairing, bool rebuildable, kt_curve_clip *clip) {
    const bool dropped = rebuildable && !has_editor_curves(clips[1]);
    bool listed = true;
    for (size_t i = 0; listed && i < clip->plan.curve_count; i++) {
        const bool second = i >= clips[0]->curve_count;
        if (second || (pairing->partners[0][i] == KT_NO_MATCH &&
                       !(dropped && !(clips[0]->curves[i].section->copies & KT_COPY_RUNTIME)))) {
            listed = list_curve(self, clip, &clip->labels[i], "is", second);
        }
    }
    return listed;
}

static bool add_rigs(kt_job *job, comparison *self, const kt_unity_clip *first,
                     kt_curve_clip *clip) {
    return kt_unity_add_rigs(job, &self->arena, &self->rigs, first, clip, self->result) &&
           (!clip->lossless_because ||
            kt_job_warn(job, "no-rig", "clip \"%s\" is only compared curve by curve: %s",
                        clip->name, clip->lossless_because));
}

static bool add_clip(kt_job *job, comparison *self, const kt_unity_clip *const clips[2]) {
    for (size_t side = 0; side < 2; side++) {
        self->clip_bytes[self->clip_count][side] = kt_unity_clip_bytes(clips[side]);
    }
    kt_curve_clip *clip = &self->clips[self->clip_count++];
    kt_pairing pairing;
    if (!pair_curves(&self->planning, clips, &pairing) ||
        !kt_curve_clip_start(&self->planning, self->rules->options, clips[0]->name,
                             clips[0]->curve_count + clips[1]->curve_count, clips[0]->frame,
                             clip)) {
        return false;
    }
    clip->plan.curve_count = 0;
    for (size_t i = 0; i < clips[0]->curve_count; i++) {
        const uint32_t partner = pairing.partners[0][i];
        kt_unity_curve *curve = &clips[0]->curves[i];
        if (partner == KT_NO_MATCH) {
            add_lone_curve(curve, 0, clip);
        } else if (!add_curves(self, curve, &clips[1]->curves[partner], clip)) {
            return false;
        }
    }
    for (size_t i = 0; i < clips[1]->curve_count; i++) {
        if (pairing.partners[1][i] == KT_NO_MATCH) {
            add_lone_curve(&clips[1]->curves[i], 1, clip);
        }
    }
    bool rebuildable = false;
    return kt_unity_link_copies(&self->planning, clips[0], clip, &rebuildable) &&
           list_lone_curves(self, clips, &pairing, rebuildable, clip) &&
           compare_length_and_packed(self, clips, &clip->plan.length) &&
           add_rigs(job, self, clips[0], clip) &&
           kt_curve_clip_plan(&self->planning, self->rules, true, clip);
}

static bool pair_clips(kt_job *job, comparison *self, kt_pairing *pairing) {
    const kt_unity_asset *assets = self->assets;
    const size_t counts[2] = {assets[0].clip_count, assets[1].clip_count};
    kt_match_item *candidates = kt_alloc(&self->arena, counts[0] + counts[1], sizeof *candidates);
    if (!candidates) {
        return kt_fail_memory(job->error);
    }
    /* Unity names a clip after its file, so a copy of a lone clip has another name. */
    const bool lone = counts[0] == 1 && counts[1] == 1;
    for (size_t side = 0, at = 0; side < 2; side++) {
        for (size_t i = 0; i < counts[side]; i++) {
            const char *name = lone ? "" : kt_given_name(assets[side].clips[i].name, i);
            candidates[at++] = (kt_match_item){name, 0, (uint32_t)i};
        }
    }
    return pair_up(&self->planning, candidates, counts, pairing) &&
           (!lone || strcmp(assets[0].clips->name, assets[1].clips->name) == 0 ||
            kt_job_warn(job, "clips-paired",
                        "each file has one clip, so \"%s\" is compared with \"%s\"",
                        assets[0].clips->name, assets[1].clips->name));
}

static bool plan_clips(kt_job *job, comparison *self) {
    kt_pairing pairing;
    self->clips = kt_alloc(&self->arena, self->assets[0].clip_count, sizeof *self->clips);
    self->clip_bytes = kt_alloc(&self->arena, self->assets[0].clip_count, sizeof *self->clip_bytes);
    if (!self->clips || !self->clip_bytes) {
        return kt_fail_memory(job->error);
    }
    if (!pair_clips(job, self, &pairing) ||
        !kt_rig_source_open(&self->planning, self->rules->options, &self->rigs)) {
        return false;
    }
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < self->assets[side].clip_count; i++) {
            const kt_unity_clip *clip = &self->assets[side].clips[i];
            const uint32_t partner = pairing.partners[side][i];
            if ((side && partner != KT_NO_MATCH) ||
                !kt_rules_choose_clip(self->rules, clip->name)) {
                continue;
            }
            const bool added =
                partner == KT_NO_MATCH
                    ? kt_job_list(&self->unmatched, "clip \"%s\" is only in the %s file",
                                  clip->name, ordinals[side])
                    : add_clip(
                          job, self,
                          (const kt_unity_clip *const[]){clip, &self->assets[1].clips[partner]});
            if (!added) {
                return false;
            }
        }
    }
    return kt_rules_check(job, self->rules);
}

static bool compare(kt_job *job, comparison *self, kt_outcome *outcome) {
    kt_job measuring = kt_job_within(job, &self->arena, 0.4, 1);
    if (!plan_clips(job, self) ||
        !kt_curve_clips_run(&measuring, self->clips, self->clip_count, true)) {
        return false;
    }
    outcome->before = kt_unity_animation_size(&self->assets[0]);
    outcome->after = kt_unity_animation_size(&self->assets[1]);
    outcome->unmatched = self->unmatched.warnings;
    outcome->unmatched_count = self->unmatched.warning_count;
    if (!kt_curve_clips_describe(job, self->clips, self->clip_count, outcome)) {
        return false;
    }
    for (size_t c = 0; c < self->clip_count; c++) {
        const kt_curve_clip *clip = &self->clips[c];
        outcome->clips[c].bytes_before = self->clip_bytes[c][0];
        outcome->clips[c].bytes_after = self->clip_bytes[c][1];
        const keytrim_options *options = clip->plan.options;
        for (size_t r = 0; r < clip->rig_count && kt_has_world_tolerance(options); r++) {
            const kt_rigged_clip *rig = &clip->rigs[r];
            outcome->summary.within_tolerance &=
                kt_check_world(&rig->scene, &rig->measurement, rig->tolerance, options->planted);
        }
    }
    return true;
}

bool kt_compare_unity(kt_job *job, const void *data, size_t size, const void *other,
                      size_t other_size, const keytrim_options *options, keytrim_result *result) {
    comparison self = {.arena = kt_job_scratch(job),
                       .unmatched = kt_job_within(job, job->arena, 0, 0),
                       .result = result,
                       .rules = &result->rules};
    self.planning = kt_job_within(job, &self.arena, 0.4, 0.4);
    kt_job first = kt_job_within(job, &self.arena, 0, 0.2);
    kt_job second = kt_job_within(job, &self.arena, 0.2, 0.4);
    const bool done = (kt_unity_load(&first, data, size, &self.assets[0]) ||
                       kt_blame(job->error, KEYTRIM_SOURCE_INPUT)) &&
                      (kt_unity_load(&second, other, other_size, &self.assets[1]) ||
                       kt_blame(job->error, KEYTRIM_SOURCE_OTHER)) &&
                      compare(job, &self, &result->outcome);
    if (options->detail) {
        kt_arena_adopt(job->arena, &self.arena);
    }
    kt_arena_clear(&self.arena);
    return done;
}
