/* keytrim_trim for Unity text: reads the clips, reduces their curves and splices the result. */
#include "api/unity.h"

#include "base/gzip.h"
#include "rules/tracks.h"

typedef struct trimming {
    kt_unity_asset asset;
    kt_unity_clip **chosen; /* by the options */
    kt_curve_clip *clips;   /* one for each of those */
    size_t clip_count;
    size_t lossless_size; /* of the file; 0 until known, SIZE_MAX if that passes a tolerance */
} trimming;

/* ---- Reading */

static bool has_tolerance(const keytrim_options *options) {
    return options->curve_rule_count || kt_has_world_tolerance(options);
}

static void plan_clip(kt_job *job, kt_run *run, const kt_rig_source *rigs, kt_unity_clip *source,
                      kt_curve_clip *clip) {
    const keytrim_options *options = run->options;
    kt_unity_start_clip(job, options, source, 0, clip);
    for (size_t i = 0; i < source->curve_count; i++) {
        source->curves[i].output = &clip->plan.curves[i].after;
    }
    source->drops_editor_curves = options->drop_editor_curves && source->rebuildable;
    if (options->drop_editor_curves && !source->rebuildable) {
        kt_job_warn(job, "editor-curves-kept",
                    "clip \"%s\" keeps its editor curves: Unity could not rebuild them all from "
                    "the curves that play",
                    source->name);
    }
    if (has_tolerance(options) || options->detail) {
        kt_unity_add_rigs(job, rigs, source, clip, run->result);
    }
    for (size_t r = 0; r < clip->rig_count; r++) {
        run->model_size = fmax(run->model_size, clip->rigs[r].scene.rig.size);
    }
    kt_curve_clip_plan(job, &run->result->rules, false, clip);
    if (kt_yaml_span_size(source->packed)) {
        kt_job_warn(job, "left-alone",
                    "clip \"%s\": its compressed rotation curves are left as they are",
                    source->name);
    }
}

static void read_file(kt_job *job, kt_run *run) {
    kt_job reading = kt_job_within(job, run->arena, 0, 1);
    trimming *self = run->state = kt_alloc_zeroed(run->arena, 1, sizeof *self);
    kt_require(job, kt_unity_read(&reading, run->data[0], run->size[0], &self->asset));
    const kt_rig_source rigs = kt_rig_source_open(&reading, run->options);
    self->clips = kt_alloc(run->arena, self->asset.clip_count, sizeof *self->clips);
    self->chosen = kt_alloc(run->arena, self->asset.clip_count, sizeof(kt_unity_clip *));
    for (size_t i = 0; i < self->asset.clip_count; i++) {
        kt_unity_clip *source = self->chosen[self->clip_count] = &self->asset.clips[i];
        if (kt_rules_choose_clip(&run->result->rules, source->name)) {
            plan_clip(&reading, run, &rigs, source, &self->clips[self->clip_count++]);
        }
    }
    run->result->outcome.before = kt_unity_animation_size(&self->asset);
}

/* ---- Attempts */

/* The size of the file without loss; SIZE_MAX if that would pass a tolerance, as it lets nearly
 * flat tangents bulge. */
static size_t lossless_size(kt_job *job, const trimming *self) {
    kt_job step = kt_job_within(job, kt_scratch(job->arena), 0, 0);
    step.pool = NULL; /* it takes less time than starting a thread */
    bool keeps = true;
    for (kt_curve_clip *clip = self->clips; clip != self->clips + self->clip_count; clip++) {
        clip->plan.lossless = true;
        kt_curves_reduce(&step, &clip->plan);
        for (size_t i = 0; i < clip->plan.curve_count; i++) {
            const kt_curve_group *group = clip->labels[i].group;
            keeps = keeps && (group->peak.error <= group->tolerance ||
                              (group->tolerance == 0 && !clip->plan.curves[i].in_world));
        }
    }
    const size_t size = keeps ? kt_unity_write(&self->asset, NULL) : SIZE_MAX;
    kt_scratch_free(step.arena);
    return size;
}

/* Takes the keys from dropped curves, and counts what is left. */
static void weigh_output(const trimming *self, size_t size, kt_outcome *outcome) {
    keytrim_weight *after = &outcome->after;
    *after = outcome->before;
    after->file_bytes = size;
    outcome->summary.droppable_bytes = 0;
    for (size_t c = 0; c < self->clip_count; c++) {
        const kt_curve_plan *plan = &self->clips[c].plan;
        const kt_unity_clip *source = self->chosen[c];
        after->bytes += source->bytes_after - source->bytes_before;
        outcome->summary.droppable_bytes += source->rebuildable ? source->editor_bytes : 0;
        for (size_t i = 0; i < plan->curve_count; i++) {
            kt_curve_work *work = &plan->curves[i];
            const bool editor = kt_is_editor_curve(&source->curves[i]);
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

/* A tolerance is worthwhile only if it gives a smaller file than the lossless rules do. */
static void attempt(kt_job *job, kt_run *run, kt_attempt kind) {
    trimming *self = run->state;
    keytrim_result *result = run->result;
    const bool lossless = kind == KT_ATTEMPT_LOSSLESS || !has_tolerance(run->options);
    if (!lossless && !self->lossless_size) {
        self->lossless_size = lossless_size(job, self);
    }
    for (kt_curve_clip *clip = self->clips; clip != self->clips + self->clip_count; clip++) {
        clip->plan.lossless = lossless;
        for (size_t r = 0; r < clip->rig_count; r++) {
            kt_rigged_clip *rig = &clip->rigs[r];
            rig->tolerance = kt_general_tolerance(run->options, &rig->scene);
            kt_apply_clip_tolerances(job, &result->rules, &rig->scene);
        }
    }
    kt_curve_clips_run(job, self->clips, self->clip_count, false);
    kt_buffer out = {.arena = run->bytes};
    kt_buffer_reserve(&out, run->size[0]);
    result->size = kt_unity_write(&self->asset, &out);
    result->data = out.data;
    run->worthwhile = lossless || result->size < self->lossless_size;
    weigh_output(self, result->size, &result->outcome);
    if (run->options->max_gzip) {
        result->outcome.after.gzip_bytes = kt_gzip_size(job->arena, result->data, result->size);
    }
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

static void describe(kt_job *job, kt_run *run) {
    const trimming *self = run->state;
    kt_outcome *outcome = &run->result->outcome;
    outcome->summary.changed = outcome->after.file_bytes < outcome->before.file_bytes;
    kt_curve_clips_describe(job, self->clips, self->clip_count, outcome);
    for (size_t i = 0; i < self->clip_count; i++) {
        outcome->clips[i].bytes_before = self->chosen[i]->bytes_before;
        outcome->clips[i].bytes_after = self->chosen[i]->bytes_after;
        kt_curve_clip_warn(job, &self->clips[i]);
    }
    if (run->options->max_gzip) {
        outcome->before.gzip_bytes = kt_gzip_size(job->arena, run->data[0], run->size[0]);
    }
    if (has_tolerance(run->options)) {
        kt_curve_clips_warn_unreached(job, self->clips, self->clip_count);
    }
}

const kt_format kt_unity_format = {read_file, attempt, floor_cause, describe, kt_compare_unity};
