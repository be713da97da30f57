/* The public functions that trim tracks and rigs given as arrays. */
#include <math.h>

#include "api/array_scene.h"
#include "api/call.h"
#include "api/trim.h"
#include "report/outcome.h"
#include "rules/tracks.h"

static bool check_options(const kt_call *call, bool has_rig) {
    const keytrim_options *options = &call->options;
    if (options->max_size || options->rig_data || options->max_gzip || options->drop_glob_count ||
        options->keep_glob_count) {
        return kt_fail(
            call->job.error, KEYTRIM_ERROR_ARGUMENT,
            "options: max_size, max_gzip, drop_globs, keep_globs and rig_data are only for files");
    }
    const bool has_tolerance = options->max_error > 0 || options->max_error_share > 0 ||
                               options->joint_rule_count || options->clip_rule_count ||
                               options->curve_rule_count;
    return has_rig || !has_tolerance ||
           kt_fail(call->job.error, KEYTRIM_ERROR_ARGUMENT,
                   "options: a track on its own has no tolerance but the argument max_error");
}

/* Every track that has keys counts as having times of its own. */
static keytrim_weight size_of(const kt_clip *clip) {
    keytrim_weight weight = {.keys = kt_clip_key_count(clip)};
    for (const kt_track *track = clip->tracks; track != clip->tracks + clip->track_count; track++) {
        weight.tracks += track->count > 0;
        weight.bytes += (uint64_t)track->count * (kt_key_floats(track) + 1) * sizeof(float);
    }
    weight.timelines = weight.tracks;
    return weight;
}

static bool hand_over(kt_job *job, const kt_clip *before, const kt_clip *after,
                      keytrim_result *result) {
    kt_copier copier = {.job = job};
    const kt_clip kept = kt_copier_clip(&copier, after);
    if (!kt_copier_finish(&copier)) {
        return false;
    }
    result->track_count = kept.track_count;
    result->tracks = kt_alloc(job->arena, kept.track_count, sizeof *result->tracks);
    if (!result->tracks) {
        return kt_fail_memory(job->error);
    }
    for (size_t t = 0; t < kept.track_count; t++) {
        const kt_track *track = &kept.tracks[t];
        result->tracks[t] = (keytrim_trimmed_track){track->count, track->times, track->values};
        result->outcome.summary.changed |=
            !kt_track_unchanged(&before->tracks[t], &after->tracks[t]);
    }
    kt_release(job->arena, kept.tracks);
    result->outcome.before = size_of(before);
    result->outcome.after = size_of(after);
    return true;
}

/* `work` is a job for the reduction, whose arena holds the scene. */
static bool reduce(kt_call *call, kt_job *work, const kt_scene *scene) {
    const keytrim_options *options = &call->options;
    kt_outcome *outcome = &call->result->outcome;
    const double tolerance =
        kt_metres(options->max_error, options->max_error_share, scene->rig.size);
    kt_reduce_settings settings = kt_settings_of(options, tolerance);
    settings.minimize = KEYTRIM_MINIMIZE_KEYS;
    settings.faithful_tangents = true;
    outcome->summary.tolerance = tolerance;
    kt_job describing = kt_job_within(&call->job, call->job.arena, 0.9, 1);
    kt_clip_versions version;
    return kt_rules_check(&call->job, &call->result->rules) &&
           kt_clip_versions_start(work, scene, &version) &&
           kt_reduce(work, &scene->rig, scene->clips, 1, &settings, version.clips,
                     version.measurements) &&
           kt_pass_warnings(&call->job, work, "") &&
           hand_over(&call->job, scene->clips, version.clips, call->result) &&
           kt_describe_trim(&describing, options, scene, &version, tolerance, outcome);
}

static bool apply_rules(kt_call *call, kt_job *work, kt_scene *scene) {
    return kt_apply_rig_rules(work, &call->result->rules, scene) &&
           kt_apply_clip_rules(work, &call->result->rules, scene);
}

static bool trim_track(kt_call *call, kt_job *work, const keytrim_track *given, double max_error) {
    kt_clip clip;
    kt_scene scene = {.clips = &clip, .clip_count = 1};
    if (!isfinite(max_error) || max_error < 0) {
        return kt_fail(work->error, KEYTRIM_ERROR_ARGUMENT,
                       "max_error: must be finite and not negative");
    }
    if (!check_options(call, false) || !kt_read_array_tracks(work, NULL, given, 1, &clip) ||
        !apply_rules(call, work, &scene)) {
        return false;
    }
    if (clip.tracks->interpolation != KT_STEP) {
        clip.tracks->curve_tolerance = kt_float_below(max_error);
    }
    return reduce(call, work, &scene);
}

keytrim_status keytrim_trim_track(const keytrim_track *track, double max_error,
                                  const keytrim_options *options, keytrim_result **result,
                                  keytrim_error *error) {
    kt_call call;
    if (!kt_call_begin(&call, options, result, error)) {
        return kt_call_end(&call, false);
    }
    kt_arena scratch = kt_job_scratch(&call.job);
    kt_job work = kt_job_within(&call.job, &scratch, 0, 0.9);
    const bool trimmed = trim_track(&call, &work, track, max_error);
    kt_arena_clear(&scratch);
    return kt_call_end(&call, trimmed);
}

keytrim_status keytrim_trim_rig(const keytrim_rig *rig, const keytrim_track *tracks,
                                size_t track_count, const keytrim_options *options,
                                keytrim_result **result, keytrim_error *error) {
    kt_call call;
    if (!kt_call_begin(&call, options, result, error)) {
        return kt_call_end(&call, false);
    }
    kt_arena scratch = kt_job_scratch(&call.job);
    kt_job work = kt_job_within(&call.job, &scratch, 0, 0.9);
    kt_clip clip;
    kt_scene scene = {.clips = &clip, .clip_count = 1};
    const bool trimmed = check_options(&call, true) && kt_read_array_rig(&work, rig, &scene.rig) &&
                         kt_read_array_tracks(&work, &scene.rig, tracks, track_count, &clip) &&
                         apply_rules(&call, &work, &scene) && reduce(&call, &work, &scene);
    kt_arena_clear(&scratch);
    return kt_call_end(&call, trimmed);
}
