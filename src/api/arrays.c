/* The public functions that trim tracks and rigs given as arrays. */
#include <math.h>

#include "api/array_scene.h"
#include "api/scene.h"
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
    result->track_count = after->track_count;
    result->tracks = kt_alloc(job->arena, after->track_count, sizeof *result->tracks);
    for (size_t t = 0; result->tracks && t < after->track_count; t++) {
        const kt_track *track = &after->tracks[t];
        result->tracks[t] = (keytrim_trimmed_track){track->count, track->times, track->values};
        result->outcome.summary.changed |= !kt_track_unchanged(&before->tracks[t], track);
    }
    result->outcome.before = size_of(before);
    result->outcome.after = size_of(after);
    return result->tracks || kt_fail_memory(job->error);
}

/* One track on its own has `max_error` in place of `rig`. All lies in the result's arena. */
static bool trim(kt_call *call, const keytrim_rig *rig, const keytrim_track *tracks, size_t count,
                 const double *max_error) {
    kt_job *job = &call->job;
    kt_rules *rules = &call->result->rules;
    kt_clip clip;
    kt_scene scene = {.clips = &clip, .clip_count = 1};
    if (max_error && (!isfinite(*max_error) || *max_error < 0)) {
        return kt_fail(job->error, KEYTRIM_ERROR_ARGUMENT,
                       "max_error: must be finite and not negative");
    }
    if (!check_options(call, !max_error) ||
        (!max_error && !kt_read_array_rig(job, rig, &scene.rig)) ||
        !kt_read_array_tracks(job, max_error ? NULL : &scene.rig, tracks, count, &clip) ||
        !kt_apply_rig_rules(job, rules, &scene) || !kt_apply_clip_rules(job, rules, &scene)) {
        return false;
    }
    if (max_error && clip.tracks->interpolation != KT_STEP) {
        kt_spent *spent = &rules->spent;
        spent->asked[KEYTRIM_UNIT_ABSOLUTE] = spent->taken[KEYTRIM_UNIT_ABSOLUTE] = *max_error;
        clip.tracks->curve_tolerance = kt_float_below(kt_spent_left(
            spent, KEYTRIM_UNIT_ABSOLUTE, *max_error, spent->before[KEYTRIM_UNIT_ABSOLUTE]));
    }
    kt_reduction made;
    if (!kt_rules_check(job, rules) || !kt_reduction_start(job, rules, &scene, false, &made)) {
        return false;
    }
    made.settings.minimize = KEYTRIM_MINIMIZE_KEYS;
    made.settings.faithful_tangents = true; /* the caller plays them */
    return kt_reduce(job, &made.scene.rig, made.scene.clips, 1, &made.settings, made.version.clips,
                     made.version.measurements) &&
           hand_over(job, &clip, made.version.clips, call->result) &&
           kt_reduction_describe(job, &call->options, &made, &call->result->outcome);
}

keytrim_status keytrim_trim_track(const keytrim_track *track, double max_error,
                                  const keytrim_options *options, keytrim_result **result,
                                  keytrim_error *error) {
    kt_call call;
    return kt_call_end(&call, kt_call_begin(&call, options, result, error) &&
                                  trim(&call, NULL, track, 1, &max_error));
}

keytrim_status keytrim_trim_rig(const keytrim_rig *rig, const keytrim_track *tracks,
                                size_t track_count, const keytrim_options *options,
                                keytrim_result **result, keytrim_error *error) {
    kt_call call;
    return kt_call_end(&call, kt_call_begin(&call, options, result, error) &&
                                  trim(&call, rig, tracks, track_count, NULL));
}
