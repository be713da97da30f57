/* Comparing two glTF files: read both, align their clips, measure, and check. */
#include "api/call.h"
#include "api/gltf.h"
#include "base/number.h"
#include "compare/align.h"
#include "compare/check.h"
#include "rules/tracks.h"

/* A trim widens the shell of a scene without a mesh, to be safe. A measurement does not. */
static const double shell_share = 0.02;

typedef struct comparison {
    const keytrim_options *options;
    keytrim_result *result;
    kt_job work; /* its arena owns all below */
    kt_gltf_content contents[2];
    kt_scene scene; /* the first file's, and in the end only the clips that are compared */
    kt_scene other;
    kt_alignment alignment;
    kt_clip_versions version;
    kt_unmatched unmatched;
    const uint64_t *clip_bytes[2]; /* by file, and by clip of that file */
    size_t *sources;               /* by compared clip: its index in the first file */
} comparison;

static bool weigh_files(comparison *self) {
    kt_outcome *outcome = &self->result->outcome;
    keytrim_weight *const weights[] = {&outcome->before, &outcome->after};
    const kt_gzip_effort gzip = kt_gzip_effort_of(self->options, &self->scene, true);
    for (int s = 0; s < 2; s++) {
        if (self->contents[s].unreadable) {
            return kt_fail(self->work.error, KEYTRIM_ERROR_UNSUPPORTED,
                           "%ssome keys cannot be read: %s", kt_source_prefix((keytrim_source)s),
                           self->contents[s].unreadable);
        }
        bool estimated = false;
        if (!kt_gltf_animation_size(&self->work, &self->contents[s], gzip, weights[s],
                                    &self->clip_bytes[s], &estimated)) {
            return false;
        }
        outcome->summary.gzip_estimated |= estimated;
    }
    return true;
}

static bool keep_compared_clips(comparison *self) {
    kt_alignment *alignment = &self->alignment;
    double *tolerances = self->scene.rig.clip_tolerances;
    size_t kept = 0;
    self->sources = kt_alloc(self->work.arena, self->scene.clip_count, sizeof *self->sources);
    if (!self->sources) {
        return kt_fail_memory(self->work.error);
    }
    for (size_t c = 0; c < self->scene.clip_count; c++) {
        if (alignment->partners[c] != KT_NO_MATCH) {
            if (tolerances) {
                tolerances[kept] = tolerances[c];
            }
            self->sources[kept] = c;
            self->scene.clips[kept] = self->scene.clips[c];
            alignment->twins[kept] = alignment->twins[c];
            alignment->partners[kept++] = alignment->partners[c];
        }
    }
    self->scene.clip_count = kept;
    return true;
}

static bool settle_shell(comparison *self) {
    kt_scene *scene = &self->scene;
    if (self->options->shell > 0 || self->options->shell_share > 0) {
        return true;
    }
    scene->rig.shell = shell_share * scene->rig.size;
    char shell[KT_NUMBER_SIZE];
    return !scene->meshless || !kt_scene_has_node_tracks(scene) ||
           kt_job_warn(&self->work, "no-mesh",
                       "the clips move no mesh, so only nodes and shell points %s m from them are "
                       "measured; give the model as --rig, or set --shell",
                       kt_format_double(shell, scene->rig.shell, 3));
}

/* The size is that of all the first file's clips, as in a trim, whichever are compared. */
static bool line_up(comparison *self) {
    kt_job *work = &self->work;
    kt_rules *rules = &self->result->rules;
    if (!kt_align(work, rules, &self->scene, &self->other, &self->alignment, &self->unmatched) ||
        !kt_borrow_rig(work, self->options, &self->contents[0], &self->scene,
                       self->alignment.twins) ||
        !kt_apply_rig_rules(work, rules, &self->scene)) {
        return false;
    }
    return keep_compared_clips(self) && settle_shell(self);
}

static bool explain_errors(comparison *self) {
    for (size_t c = 0; c < self->scene.clip_count; c++) {
        char error[KT_NUMBER_SIZE];
        const kt_measurement *found = &self->version.measurements[c];
        const char *clip = self->scene.clips[c].name;
        if (found->weight_share > 1 &&
            !kt_job_warn(&self->work, "weights-differ",
                         "in clip \"%s\", a morph weight or expression differs by %s", clip,
                         kt_format_double(error, found->weight_error, 3))) {
            return false;
        }
        if (found->share.error > 1 && found->world_playback &&
            !kt_job_warn(&self->work, "other-playback",
                         "in clip \"%s\", the largest error arises %s", clip,
                         found->world_playback)) {
            return false;
        }
    }
    return true;
}

static bool measure(kt_job *job, comparison *self) {
    const keytrim_options *options = self->options;
    kt_scene *scene = &self->scene;
    keytrim_summary *summary = &self->result->outcome.summary;
    summary->tolerance = kt_metres(options->max_error, options->max_error_share, scene->rig.size);
    if (!kt_clip_versions_start(&self->work, scene, &self->version)) {
        return false;
    }
    self->version.clips = self->alignment.twins;
    kt_measurement *measurements = self->version.measurements;
    kt_job measuring = kt_job_within(job, options->detail ? job->arena : self->work.arena, 0.1, 1);
    bool within = !self->unmatched.matters;
    if (!kt_measure_scene(&measuring, scene, self->version.clips, summary->tolerance,
                          measurements) ||
        !kt_check_curves(&self->work, &self->result->rules, scene, &self->version, &within) ||
        !kt_rules_check(job, &self->result->rules)) {
        return false;
    }
    summary->measured = true;
    summary->within_tolerance =
        within && kt_check_world(scene, measurements, summary->tolerance, options->planted);
    summary->percentile_99 = kt_percentile_99(measurements, scene->clip_count);
    return explain_errors(self) &&
           kt_check_intent(&self->work, scene, self->version.clips, options->planted < 1);
}

/* Where a node cannot be compared, its twin only repeats the first file's keys. */
static bool has_compared_track(const comparison *self) {
    for (size_t c = 0; c < self->scene.clip_count; c++) {
        for (size_t t = 0; t < self->scene.clips[c].track_count; t++) {
            const kt_track *track = &self->scene.clips[c].tracks[t];
            const kt_track *twin = &self->version.clips[c].tracks[t];
            if (track->count && twin->count && track->values != twin->values) {
                return true;
            }
        }
    }
    return false;
}

static bool describe(kt_job *job, const comparison *self) {
    kt_outcome *outcome = &self->result->outcome;
    if (!kt_summarize(job, &self->scene, &self->version, self->options->planted, outcome)) {
        return false;
    }
    /* A twin also holds keys for the rest pose, which the file does not have. */
    for (size_t c = 0; c < outcome->clip_count; c++) {
        outcome->clips[c].keys_after =
            kt_clip_key_count(&self->other.clips[self->alignment.partners[c]]);
        outcome->clips[c].bytes_before = self->clip_bytes[0][self->sources[c]];
        outcome->clips[c].bytes_after = self->clip_bytes[1][self->alignment.partners[c]];
    }
    outcome->unmatched_matters = self->unmatched.matters;
    outcome->nothing_matched = self->unmatched.matters && !has_compared_track(self);
    outcome->unmatched = self->unmatched.lines.warnings;
    outcome->unmatched_count = self->unmatched.lines.warning_count;
    return kt_pass_warnings(job, &self->work, "") &&
           (!self->options->detail ||
            kt_summarize_detail(job, &self->scene, &self->version, outcome));
}

bool kt_compare_gltf(kt_job *job, const void *data, size_t size, const void *other,
                     size_t other_size, const keytrim_options *options, keytrim_result *result) {
    kt_arena scratch = kt_job_scratch(job);
    comparison self = {.options = options,
                       .result = result,
                       .work = kt_job_within(job, &scratch, 0, 0),
                       .unmatched = {.lines = kt_job_within(job, job->arena, 0, 0)}};
    const bool compared = kt_read_whole_scene(&self.work, options, KEYTRIM_SOURCE_INPUT, data, size,
                                              &self.contents[0], &self.scene) &&
                          kt_read_whole_scene(&self.work, options, KEYTRIM_SOURCE_OTHER, other,
                                              other_size, &self.contents[1], &self.other) &&
                          weigh_files(&self) && line_up(&self) && measure(job, &self) &&
                          describe(job, &self);
    kt_arena_clear(&scratch);
    return compared;
}
