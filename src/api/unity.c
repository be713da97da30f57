/* keytrim_trim for Unity text: reads the clips, reduces their curves and splices the result. */
#include "api/unity.h"

#include <inttypes.h>

#include "api/max_size.h"

typedef struct trimming {
    const keytrim_options *options;
    kt_arena arena; /* owns the asset and the clips */
    kt_unity_asset asset;
    kt_curve_clip *clips; /* those that the options choose */
    kt_unity_clip **sources;
    size_t clip_count;
    /* The last attempt: */
    kt_arena keys;
    kt_arena bytes;
    kt_buffer out;
} trimming;

static bool has_tolerance(const keytrim_options *options) {
    return options->curve_rule_count || kt_has_world_tolerance(options);
}

static bool plan_copies(kt_job *job, trimming *self, kt_unity_clip *source, kt_curve_clip *clip) {
    kt_job planning = kt_job_within(job, &self->arena, 0, 0);
    const bool drops = self->options->drop_editor_curves;
    bool rebuildable = false;
    if ((drops || has_tolerance(self->options)) &&
        !kt_unity_link_copies(&planning, source, clip, &rebuildable)) {
        return false;
    }
    source->drops_editor_curves = drops && rebuildable;
    return !drops || rebuildable ||
           kt_job_warn(job, "editor-curves-kept",
                       "clip \"%s\" keeps its editor curves: Unity could not rebuild them all from "
                       "the curves that play",
                       source->name);
}

static bool plan_clip(kt_job *job, trimming *self, const kt_rig_source *rigs, kt_unity_clip *source,
                      keytrim_result *result) {
    const keytrim_options *options = self->options;
    kt_job planning = kt_job_within(job, &self->arena, 0, 0);
    kt_curve_clip *clip = &self->clips[self->clip_count];
    self->sources[self->clip_count++] = source;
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
    return plan_copies(job, self, source, clip) &&
           (!(has_tolerance(options) || options->detail) ||
            kt_unity_add_rigs(job, &self->arena, rigs, source, clip, result)) &&
           kt_curve_clip_plan(&planning, &result->rules, false, clip) &&
           (!kt_yaml_span_size(source->packed) ||
            kt_job_warn(job, "left-alone",
                        "clip \"%s\": its compressed rotation curves are left as they are",
                        source->name));
}

static bool plan_clips(kt_job *job, trimming *self, keytrim_result *result) {
    kt_job opening = kt_job_within(job, &self->arena, 0, 0);
    kt_rig_source rigs;
    self->clips = kt_alloc(&self->arena, self->asset.clip_count, sizeof *self->clips);
    self->sources = kt_alloc(&self->arena, self->asset.clip_count, sizeof(kt_unity_clip *));
    if (!self->clips || !self->sources) {
        return kt_fail_memory(job->error);
    }
    if (!kt_rig_source_open(&opening, self->options, &rigs)) {
        return false;
    }
    for (size_t i = 0; i < self->asset.clip_count; i++) {
        kt_unity_clip *source = &self->asset.clips[i];
        if (kt_rules_choose_clip(&result->rules, source->name) &&
            !plan_clip(job, self, &rigs, source, result)) {
            return false;
        }
    }
    return kt_rules_check(job, &result->rules);
}

/* ---- Attempts */

/* Replaces the last attempt, as the part of the job between two shares of it. */
static bool make_attempt(const kt_job *job, trimming *self, bool lossless, double from, double to) {
    kt_job reducing = kt_job_within(job, &self->keys, from, to);
    kt_arena_clear(&self->keys);
    kt_arena_clear(&self->bytes);
    for (size_t i = 0; i < self->clip_count; i++) {
        self->clips[i].plan.lossless = lossless;
    }
    if (!kt_curve_clips_run(&reducing, self->clips, self->clip_count, false)) {
        return false;
    }
    self->out = (kt_buffer){.arena = &self->bytes};
    kt_unity_write(&self->asset, &self->out);
    return !self->out.failed || kt_fail_memory(job->error);
}

static void set_tolerance(const trimming *self, double tolerance) {
    for (size_t i = 0; i < self->clip_count; i++) {
        for (size_t r = 0; r < self->clips[i].rig_count; r++) {
            self->clips[i].rigs[r].tolerance = tolerance;
        }
    }
}

/* The size of the largest rig; 0 if there is none. */
static double largest_size(const trimming *self) {
    double size = 0;
    for (size_t i = 0; i < self->clip_count; i++) {
        for (size_t r = 0; r < self->clips[i].rig_count; r++) {
            size = fmax(size, self->clips[i].rigs[r].scene.rig.size);
        }
    }
    return size;
}

/* The animation's bytes in an output of some size. Curves that are dropped take more than their
 * keys with them. */
static uint64_t bytes_at(const trimming *self, size_t output_size) {
    const keytrim_weight before = kt_unity_animation_size(&self->asset);
    uint64_t bytes = before.bytes + output_size - before.file_bytes;
    for (size_t i = 0; i < self->clip_count; i++) {
        bytes += kt_unity_dropped_overhead(self->sources[i]);
    }
    return bytes;
}

static bool fail_to_fit(const kt_job *job, const trimming *self, uint64_t bytes) {
    const char *cause = NULL;
    for (size_t i = 0; !cause && i < self->clip_count; i++) {
        cause = self->clips[i].lossless_because;
    }
    const char *advice = self->options->drop_editor_curves
                             ? "--curve-tolerance may lower it"
                             : "--drop-editor-curves and --curve-tolerance may lower it";
    return kt_fail(job->error, KEYTRIM_ERROR_NO_FIT,
                   "the animation cannot fit in %" PRIu64 " bytes: the floor is %" PRIu64
                   " bytes; %s%s",
                   self->options->max_size, bytes, cause ? "a clip stays lossless: " : "",
                   cause ? cause : advice);
}

/* Leaves the smallest tolerance that fits on the rigs. */
static bool fit_size(const kt_job *job, trimming *self, size_t lossless_size) {
    const double size = largest_size(self);
    const uint64_t limit = self->options->max_size;
    kt_size_search fit = kt_size_search_start(size, limit);
    uint64_t bytes = 0;
    double best = 0;
    double done = 0;
    while (!fit.done && (size > 0 || !fit.trials)) {
        /* The number of trials is not known, so each stands for a part of what is left. */
        const double from = done;
        done += (1 - done) / 5;
        set_tolerance(self, fit.tolerance);
        if (!make_attempt(job, self, false, from, done)) {
            return false;
        }
        bytes = bytes_at(self, self->out.size < lossless_size ? self->out.size : lossless_size);
        best = bytes <= limit ? fit.tolerance : best;
        kt_size_search_record(&fit, bytes);
    }
    set_tolerance(self, best);
    return fit.fits || fail_to_fit(job, self, bytes);
}

/* Whether the lossless attempt stayed within the tolerances: it lets nearly flat tangents bulge. */
static bool keeps_tolerances(const trimming *self) {
    bool keeps = true;
    for (size_t c = 0; c < self->clip_count; c++) {
        const kt_curve_clip *clip = &self->clips[c];
        for (size_t i = 0; i < clip->plan.curve_count; i++) {
            const kt_curve_group *group = clip->labels[i].group;
            keeps = keeps && (group->peak.error <= group->tolerance ||
                              (group->tolerance == 0 && !clip->plan.curves[i].in_world));
        }
    }
    return keeps;
}

/* A tolerance is spent only if it gives a smaller file than the lossless rules do. */
static bool choose(const kt_job *job, trimming *self) {
    const keytrim_options *options = self->options;
    const bool lossy = has_tolerance(options);
    if (!make_attempt(job, self, true, 0, lossy ? 0.02 : 1)) {
        return false;
    }
    const size_t lossless_size = keeps_tolerances(self) ? self->out.size : SIZE_MAX;
    /* Without a rig to look for, the size is not for Unity files. */
    const bool sized =
        options->max_size && (options->project || options->rig_data || options->find_rigs);
    const double last = sized ? 0.9 : 0.02;
    const kt_job fitting = kt_job_within(job, job->arena, 0.02, last);
    return !lossy || ((!sized || fit_size(&fitting, self, lossless_size)) &&
                      make_attempt(job, self, false, last, 0.98) &&
                      (self->out.size < lossless_size || make_attempt(job, self, true, 0.98, 1)));
}

/* ---- The result */

/* Takes the keys from dropped curves, and counts what is left of the chosen clips. */
static void count_result(const trimming *self, kt_outcome *outcome) {
    keytrim_weight *after = &outcome->after;
    *after = outcome->before = kt_unity_animation_size(&self->asset);
    after->file_bytes = self->out.size;
    after->bytes = bytes_at(self, self->out.size);
    for (size_t c = 0; c < self->clip_count; c++) {
        const kt_curve_plan *plan = &self->clips[c].plan;
        for (kt_curve_work *work = plan->curves; work != plan->curves + plan->curve_count; work++) {
            const bool editor = !(work->copies & KT_COPY_RUNTIME);
            if (editor && self->sources[c]->drops_editor_curves) {
                work->after.curve.count = 0;
                after->tracks--;
            }
            const uint64_t removed = (uint64_t)work->before.count - work->after.curve.count;
            after->keys -= removed;
            after->editor_keys -= editor ? removed : 0;
        }
    }
}

static bool hand_over(kt_job *job, trimming *self, keytrim_result *result) {
    kt_outcome *outcome = &result->outcome;
    kt_arena_adopt(job->arena, &self->bytes);
    result->data = self->out.data;
    result->size = self->out.size;
    count_result(self, outcome);
    outcome->summary.changed = outcome->after.file_bytes < outcome->before.file_bytes;
    bool done = kt_curve_clips_describe(job, self->clips, self->clip_count, outcome);
    for (size_t i = 0; done && i < self->clip_count; i++) {
        const kt_unity_clip *source = self->sources[i];
        keytrim_clip_summary *clip = &outcome->clips[i];
        clip->bytes_before = kt_unity_clip_bytes(source);
        clip->bytes_after =
            clip->bytes_before + (uint64_t)source->growth + kt_unity_dropped_overhead(source);
        done = kt_curve_clip_warn(job, &self->clips[i]);
    }
    return done && (!has_tolerance(self->options) ||
                    kt_curve_clips_warn_unreached(job, self->clips, self->clip_count));
}

bool kt_trim_unity(kt_job *job, const void *data, size_t size, const keytrim_options *options,
                   keytrim_result *result) {
    const kt_arena empty = kt_job_scratch(job);
    trimming self = {.options = options, .arena = empty, .keys = empty, .bytes = empty};
    const double read = has_tolerance(options) ? 0.1 : 0.7;
    kt_job reading = kt_job_within(job, &self.arena, 0, read);
    const kt_job reducing = kt_job_within(job, job->arena, read, 1);
    const bool done = kt_unity_load(&reading, data, size, &self.asset) &&
                      plan_clips(job, &self, result) && choose(&reducing, &self) &&
                      hand_over(job, &self, result);
    if (options->detail) {
        kt_arena_adopt(job->arena, &self.arena);
        kt_arena_adopt(job->arena, &self.keys);
    }
    kt_arena_clear(&self.arena);
    kt_arena_clear(&self.keys);
    kt_arena_clear(&self.bytes);
    return done;
}
