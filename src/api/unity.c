/* keytrim_trim for Unity text: reads the clips, reduces their curves and splices the result. */
#include "api/unity.h"

#include "base/gzip.h"
#include "rules/tracks.h"

/* A clip that the options choose. */
typedef struct chosen_clip {
    kt_unity_clip *source;
    bool rebuildable; /* it could lose its editor curves */
} chosen_clip;

typedef struct trimming {
    kt_unity_asset asset;
    chosen_clip *chosen;
    kt_curve_clip *clips; /* one for each of those */
    size_t clip_count;
    size_t lossless_size; /* of the file; 0 until known, SIZE_MAX if that passes a tolerance */
} trimming;

/* ---- Reading */

static bool has_tolerance(const keytrim_options *options) {
    return options->curve_rule_count || kt_has_world_tolerance(options);
}

static bool plan_clip(kt_job *job, kt_run *run, const kt_rig_source *rigs, kt_unity_clip *source) {
    const keytrim_options *options = run->options;
    trimming *self = run->state;
    kt_job planning = kt_job_within(job, run->arena, 0, 0);
    kt_curve_clip *clip = &self->clips[self->clip_count];
    chosen_clip *chosen = &self->chosen[self->clip_count++];
    if (!kt_curve_clip_start(&planning, options, source->name, source->curve_count, source->frame,
                             clip)) {
        return false;
    }
    for (size_t i = 0; i < source->curve_count; i++) {
        kt_unity_curve *curve = &source->curves[i];
        kt_curve_work *work = &clip->plan.curves[i];
        *work = (kt_curve_work){.before = curve->curve, .copies = curve->section->copies};
        clip->labels[i] = kt_unity_label(curve);
        curve->output = &work->after;
    }
    chosen->source = source;
    if (!kt_unity_link_copies(&planning, source, clip, &chosen->rebuildable)) {
        return false;
    }
    source->drops_editor_curves = options->drop_editor_curves && chosen->rebuildable;
    return (!options->drop_editor_curves || chosen->rebuildable ||
            kt_job_warn(
                job, "editor-curves-kept",
                "clip \"%s\" keeps its editor curves: Unity could not rebuild them all from "
                "the curves that play",
                source->name)) &&
           (!(has_tolerance(options) || options->detail) ||
            kt_unity_add_rigs(job, run->arena, rigs, source, clip, run->result)) &&
           kt_curve_clip_plan(&planning, &run->result->rules, false, clip) &&
           (!kt_yaml_span_size(source->packed) ||
            kt_job_warn(job, "left-alone",
                        "clip \"%s\": its compressed rotation curves are left as they are",
                        source->name));
}

static bool read_file(kt_job *job, kt_run *run) {
    kt_job reading = kt_job_within(job, run->arena, 0, 1);
    trimming *self = run->state = kt_alloc_zeroed(run->arena, 1, sizeof *self);
    kt_rig_source rigs;
    if (!self) {
        return kt_fail_memory(job->error);
    }
    if (!kt_unity_load(&reading, run->data[0], run->size[0], &self->asset) ||
        !kt_rig_source_open(&reading, run->options, &rigs)) {
        return false;
    }
    self->clips = kt_alloc(run->arena, self->asset.clip_count, sizeof *self->clips);
    self->chosen = kt_alloc(run->arena, self->asset.clip_count, sizeof *self->chosen);
    if (!self->clips || !self->chosen) {
        return kt_fail_memory(job->error);
    }
    for (size_t i = 0; i < self->asset.clip_count; i++) {
        kt_unity_clip *source = &self->asset.clips[i];
        if (kt_rules_choose_clip(&run->result->rules, source->name) &&
            !plan_clip(job, run, &rigs, source)) {
            return false;
        }
    }
    for (const kt_curve_clip *clip = self->clips; clip != self->clips + self->clip_count; clip++) {
        for (size_t r = 0; r < clip->rig_count; r++) {
            run->model_size = fmax(run->model_size, clip->rigs[r].scene.rig.size);
        }
    }
    run->result->outcome.before = kt_unity_animation_size(&self->asset);
    return true;
}

/* ---- Attempts */

static bool reduce_and_write(kt_job *job, kt_run *run, bool lossless) {
    trimming *self = run->state;
    for (kt_curve_clip *clip = self->clips; clip != self->clips + self->clip_count; clip++) {
        clip->plan.lossless = lossless;
        for (size_t r = 0; r < clip->rig_count; r++) {
            kt_rigged_clip *rig = &clip->rigs[r];
            rig->tolerance = kt_general_tolerance(run->options, &rig->scene);
            if (!kt_apply_clip_tolerances(job, &run->result->rules, &rig->scene)) {
                return false;
            }
        }
    }
    if (!kt_curve_clips_run(job, self->clips, self->clip_count, false)) {
        return false;
    }
    kt_buffer out = {.arena = run->bytes};
    kt_unity_write(&self->asset, &out);
    run->result->data = out.data;
    run->result->size = out.size;
    return !out.failed || kt_fail_memory(job->error);
}

/* Whether the lossless attempt stayed within the tolerances: it lets nearly flat tangents bulge. */
static bool keeps_tolerances(const trimming *self) {
    bool keeps = true;
    for (const kt_curve_clip *clip = self->clips; clip != self->clips + self->clip_count; clip++) {
        for (size_t i = 0; i < clip->plan.curve_count; i++) {
            const kt_curve_group *group = clip->labels[i].group;
            keeps = keeps && (group->peak.error <= group->tolerance ||
                              (group->tolerance == 0 && !clip->plan.curves[i].in_world));
        }
    }
    return keeps;
}

/* Takes the keys from dropped curves, and counts what is left. Those curves take more bytes than
 * their keys with them. */
static void weigh_output(const trimming *self, size_t size, kt_outcome *outcome) {
    keytrim_weight *after = &outcome->after;
    *after = outcome->before;
    after->file_bytes = size;
    after->bytes += size - outcome->before.file_bytes;
    for (size_t c = 0; c < self->clip_count; c++) {
        const kt_curve_plan *plan = &self->clips[c].plan;
        const kt_unity_clip *source = self->chosen[c].source;
        after->bytes += kt_unity_dropped_overhead(source);
        for (kt_curve_work *work = plan->curves; work != plan->curves + plan->curve_count; work++) {
            const bool editor = !(work->copies & KT_COPY_RUNTIME);
            if (editor && source->drops_editor_curves) {
                work->after.curve.count = 0;
                after->tracks--;
            }
            const uint64_t removed = (uint64_t)work->before.count - work->after.curve.count;
            after->keys -= removed;
            after->editor_keys -= editor ? removed : 0;
        }
    }
}

static bool weigh_gzipped(kt_job *job, const void *data, size_t size, keytrim_weight *weight) {
    weight->gzip_bytes = kt_gzip_size(job->arena, data, size);
    return weight->gzip_bytes || kt_fail_memory(job->error);
}

/* A tolerance is worthwhile only if it gives a smaller file than the lossless rules do. */
static bool attempt(kt_job *job, kt_run *run, kt_attempt kind) {
    trimming *self = run->state;
    keytrim_result *result = run->result;
    const bool lossless = kind == KT_ATTEMPT_LOSSLESS || !has_tolerance(run->options);
    if (!lossless && !self->lossless_size) {
        kt_job first = kt_job_within(job, job->arena, 0, 0);
        if (!reduce_and_write(&first, run, true)) {
            return false;
        }
        self->lossless_size = keeps_tolerances(self) ? result->size : SIZE_MAX;
        kt_arena_clear(run->bytes);
    }
    if (!reduce_and_write(job, run, lossless)) {
        return false;
    }
    run->worthwhile = lossless || result->size < self->lossless_size;
    weigh_output(self, result->size, &result->outcome);
    return !run->options->max_gzip ||
           weigh_gzipped(job, result->data, result->size, &result->outcome.after);
}

static const char *floor_cause(const kt_run *run) {
    const trimming *self = run->state;
    for (size_t i = 0; i < self->clip_count; i++) {
        if (self->clips[i].lossless_because) {
            return self->clips[i].lossless_because;
        }
    }
    return run->options->drop_editor_curves
               ? "--curve-tolerance may lower it"
               : "--drop-editor-curves and --curve-tolerance may lower it";
}

/* ---- The outcome */

/* Writes the output again without the editor curves that could go. This uses up the clips'
 * `growth`. */
static bool weigh_droppable(kt_job *job, const kt_run *run) {
    const trimming *self = run->state;
    if (run->options->drop_editor_curves || !run->result->outcome.after.editor_keys) {
        return true;
    }
    for (size_t i = 0; i < self->clip_count; i++) {
        self->chosen[i].source->drops_editor_curves = self->chosen[i].rebuildable;
    }
    kt_buffer out = {.arena = job->arena};
    kt_unity_write(&self->asset, &out);
    kt_release(job->arena, out.data);
    run->result->outcome.summary.droppable_bytes = run->result->size - out.size;
    return !out.failed || kt_fail_memory(job->error);
}

static bool describe(kt_job *job, kt_run *run) {
    const trimming *self = run->state;
    kt_outcome *outcome = &run->result->outcome;
    outcome->summary.changed = outcome->after.file_bytes < outcome->before.file_bytes;
    bool done = kt_curve_clips_describe(job, self->clips, self->clip_count, outcome);
    for (size_t i = 0; done && i < self->clip_count; i++) {
        const kt_unity_clip *source = self->chosen[i].source;
        keytrim_clip_summary *clip = &outcome->clips[i];
        clip->bytes_before = kt_unity_clip_bytes(source);
        clip->bytes_after =
            clip->bytes_before + (uint64_t)source->growth + kt_unity_dropped_overhead(source);
        done = kt_curve_clip_warn(job, &self->clips[i]);
    }
    return done && weigh_droppable(job, run) &&
           (!run->options->max_gzip ||
            weigh_gzipped(job, run->data[0], run->size[0], &outcome->before)) &&
           (!has_tolerance(run->options) ||
            kt_curve_clips_warn_unreached(job, self->clips, self->clip_count));
}

const kt_format kt_unity_format = {read_file, attempt, floor_cause, describe, kt_compare_unity};
