/* Comparing two Unity assets: clips are paired by name, and curves by what they are bound to. */
#include "api/unity.h"
#include "base/hash.h"
#include "base/number.h"

typedef struct comparison {
    kt_run *run;
    kt_job planning; /* its arena is the run's */
    kt_rig_source rigs;
    kt_unity_asset assets[2];
    kt_curve_clip *clips;
    uint64_t (*clip_bytes)[2]; /* of each of those, by file */
    size_t clip_count;
} comparison;

/* ---- Curves */

static kt_match_item describe_curve(kt_arena *arena, const void *curves, uint32_t index) {
    const kt_unity_curve *curve = (const kt_unity_curve *)curves + index;
    const kt_curve_label label = kt_unity_label(curve);
    /* With the path's length, no two bindings spell the same name. */
    return (kt_match_item){kt_curve_name(&label, arena),
                           kt_hash_word(curve->component, strlen(curve->path)), index};
}

static bool list_curve(comparison *self, const kt_curve_clip *clip, kt_curve_label *label,
                       const char *verb, size_t side) {
    label->unpaired = true;
    const char *name = kt_curve_name(label, self->run->arena);
    return name ? kt_job_warn(&(kt_job){.warnings = &self->run->unmatched.lines}, NULL,
                              "clip \"%s\": curve \"%s\" %s only in the %s file", clip->name, name,
                              verb, kt_side_name((int)side))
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
        !kt_job_warn(&(kt_job){.warnings = &self->run->unmatched.lines}, NULL,
                     "clip \"%s\": the compressed rotation curves differ, and cannot be measured",
                     name)) {
        return false;
    }
    const float lengths[2] = {length_of(clips[0]), length_of(clips[1])};
    char texts[2][KT_NUMBER_SIZE];
    *length = fmaxf(lengths[0], lengths[1]);
    return !(fabsf(lengths[0] - lengths[1]) > 2e-7 * *length) ||
           kt_job_warn(&(kt_job){.warnings = &self->run->unmatched.lines}, NULL,
                       "clip \"%s\" lasts %s s in the first file and %s s in the second", name,
                       kt_format_float(texts[0], lengths[0]),
                       kt_format_float(texts[1], lengths[1]));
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
    return kt_unity_add_rigs(job, self->run->arena, &self->rigs, first, clip, self->run->result) &&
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
    if (!kt_pair_lists(&self->planning, describe_curve,
                       (const void *const[]){clips[0]->curves, clips[1]->curves},
                       (const size_t[]){clips[0]->curve_count, clips[1]->curve_count}, &pairing) ||
        !kt_curve_clip_start(&self->planning, self->run->options, clips[0]->name,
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
           kt_curve_clip_plan(&self->planning, &self->run->result->rules, true, clip);
}

/* Reads a file, and lists its clips by name alone. */
static bool read_file(kt_job *job, comparison *self, keytrim_source side, kt_scene *names) {
    kt_run *run = self->run;
    const kt_unity_asset *asset = &self->assets[side];
    kt_job reading = kt_job_within(job, run->arena, 0.2 * side, 0.2 * (side + 1));
    if (!kt_unity_load(&reading, run->data[side], run->size[side], &self->assets[side])) {
        return kt_blame(job->error, side);
    }
    *(side ? &run->result->outcome.after : &run->result->outcome.before) =
        kt_unity_animation_size(asset);
    *names = (kt_scene){.clips = kt_alloc_zeroed(run->arena, asset->clip_count, sizeof(kt_clip)),
                        .clip_count = asset->clip_count};
    for (size_t i = 0; names->clips && i < asset->clip_count; i++) {
        names->clips[i].name = asset->clips[i].name;
    }
    return names->clips || kt_fail_memory(job->error);
}

static bool plan_clips(kt_job *job, comparison *self, kt_scene names[2]) {
    kt_run *run = self->run;
    /* Unity names a clip after its file, so a copy of a lone clip has another name. */
    if (names[0].clip_count == 1 && names[1].clip_count == 1 &&
        strcmp(names[0].clips->name, names[1].clips->name) != 0) {
        if (!kt_job_warn(job, "clips-paired",
                         "each file has one clip, so \"%s\" is compared with \"%s\"",
                         names[0].clips->name, names[1].clips->name)) {
            return false;
        }
        names[1].clips->name = names[0].clips->name;
    }
    uint32_t *partners = NULL;
    self->clips = kt_alloc(run->arena, names->clip_count, sizeof *self->clips);
    self->clip_bytes = kt_alloc(run->arena, names->clip_count, sizeof *self->clip_bytes);
    if (!self->clips || !self->clip_bytes) {
        return kt_fail_memory(job->error);
    }
    bool done = kt_choose_pairs(&self->planning, &run->result->rules, &names[0], &names[1],
                                &partners, &run->unmatched) &&
                kt_rig_source_open(&self->planning, run->options, &self->rigs);
    for (size_t i = 0; done && i < names->clip_count; i++) {
        if (partners[i] != KT_NO_MATCH) {
            const kt_unity_clip *const clips[] = {&self->assets[0].clips[i],
                                                  &self->assets[1].clips[partners[i]]};
            done = add_clip(job, self, clips);
        }
    }
    return done;
}

bool kt_compare_unity(kt_job *job, kt_run *run) {
    comparison self = {.run = run, .planning = kt_job_within(job, run->arena, 0.4, 0.4)};
    kt_job measuring = kt_job_within(job, run->arena, 0.4, 1);
    kt_outcome *outcome = &run->result->outcome;
    kt_scene names[2];
    if (!read_file(job, &self, KEYTRIM_SOURCE_INPUT, &names[0]) ||
        !read_file(job, &self, KEYTRIM_SOURCE_OTHER, &names[1]) || !plan_clips(job, &self, names) ||
        !kt_curve_clips_run(&measuring, self.clips, self.clip_count, true) ||
        !kt_curve_clips_describe(job, self.clips, self.clip_count, outcome)) {
        return false;
    }
    run->unmatched.matters = run->unmatched.lines.count > 0;
    outcome->nothing_matched = run->unmatched.matters;
    for (size_t c = 0; c < self.clip_count; c++) {
        outcome->clips[c].bytes_before = self.clip_bytes[c][0];
        outcome->clips[c].bytes_after = self.clip_bytes[c][1];
        outcome->nothing_matched &= !self.clips[c].plan.group_count;
    }
    return true;
}
