/* keytrim_trim for Unity text: reads the clips, reduces their curves and splices the result. */
#include "api/unity.h"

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

keytrim_weight kt_unity_animation_size(const kt_unity_asset *asset) {
    keytrim_weight weight = {.file_bytes = kt_yaml_span_size(asset->text)};
    for (size_t c = 0; c < asset->clip_count; c++) {
        const kt_unity_clip *clip = &asset->clips[c];
        size_t references = 0;
        weight.tracks += clip->curve_count;
        for (size_t i = 0; i < clip->curve_count; i++) {
            const kt_unity_curve *curve = &clip->curves[i];
            const uint32_t count = curve->curve.count;
            weight.keys += count;
            weight.bytes += count ? (size_t)(curve->lines[count] - curve->lines[0]) : 0;
            references += curve->objects ? count : 0;
        }
        weight.bytes += clip->mapping ? (size_t)(clip->mapping[references] - clip->mapping[0]) : 0;
    }
    return weight;
}

/* ---- Trimming */

typedef struct trimming {
    kt_arena arena; /* for all but the output and the outcome */
    kt_unity_asset asset;
    kt_curve_clip *clips; /* those that the options choose */
    size_t clip_count;
} trimming;

static bool plan_clip(kt_job *job, kt_rules *rules, const kt_unity_clip *source,
                      kt_curve_clip *clip) {
    if (!kt_curve_clip_start(job, rules->options, source->name, source->curve_count, source->frame,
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
    return kt_curve_clip_plan(job, rules, false, clip);
}

static bool plan_clips(kt_job *job, kt_rules *rules, trimming *self) {
    kt_job planning = kt_job_within(job, &self->arena, 0, 0);
    self->clips = kt_alloc(&self->arena, self->asset.clip_count, sizeof *self->clips);
    if (!self->clips) {
        return kt_fail_memory(job->error);
    }
    for (size_t i = 0; i < self->asset.clip_count; i++) {
        const kt_unity_clip *source = &self->asset.clips[i];
        if (!kt_rules_choose_clip(rules, source->name)) {
            continue;
        }
        if (!plan_clip(&planning, rules, source, &self->clips[self->clip_count++]) ||
            (kt_yaml_span_size(source->packed) &&
             !kt_job_warn(job, "clip \"%s\": its compressed rotation curves are left as they are",
                          source->name))) {
            return false;
        }
    }
    return kt_rules_check(job, rules);
}

static bool write_result(kt_job *job, const trimming *self, keytrim_result *result) {
    kt_outcome *outcome = &result->outcome;
    kt_buffer out = {.arena = job->arena};
    kt_unity_write(&self->asset, &out);
    if (out.failed) {
        return kt_fail_memory(job->error);
    }
    result->data = out.data;
    result->size = out.size;
    outcome->after = outcome->before = kt_unity_animation_size(&self->asset);
    outcome->after.file_bytes = out.size;
    outcome->after.bytes += out.size - outcome->before.file_bytes;
    for (size_t i = 0; i < self->clip_count; i++) {
        outcome->after.keys -= outcome->clips[i].keys_before - outcome->clips[i].keys_after;
        if (!kt_curve_clip_warn(job, &self->clips[i])) {
            return false;
        }
    }
    return true;
}

bool kt_trim_unity(kt_job *job, const void *data, size_t size, const keytrim_options *options,
                   keytrim_result *result) {
    trimming self = {.arena = kt_job_scratch(job)};
    const double read = options->curve_rule_count ? 0.1 : 0.7;
    kt_job reading = kt_job_within(job, &self.arena, 0, read);
    kt_job reducing = kt_job_within(job, &self.arena, read, 0.95);
    const bool done =
        kt_unity_load(&reading, data, size, &self.asset) &&
        plan_clips(job, &result->rules, &self) &&
        kt_curve_clips_run(&reducing, self.clips, self.clip_count, kt_curves_reduce) &&
        kt_curve_clips_describe(job, self.clips, self.clip_count, &result->outcome) &&
        write_result(job, &self, result);
    if (options->detail) {
        kt_arena_adopt(job->arena, &self.arena);
    }
    kt_arena_clear(&self.arena);
    return done;
}
