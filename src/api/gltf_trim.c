/* Trimming a glTF file: read, apply the rules, reduce, and write. */
#include <inttypes.h>

#include "api/call.h"
#include "api/gltf.h"
#include "api/max_size.h"
#include "api/options.h"
#include "api/trim.h"
#include "rules/clips.h"
#include "rules/tracks.h"
#include "rules/unused.h"

/* One reduction of the file, written out. */
typedef struct attempt {
    double tolerance;
    kt_clip_versions version;
    kt_gltf_output output;
    kt_job reducing; /* holds the warnings */
    kt_arena keys;   /* owns the version */
    kt_arena bytes;  /* owns the output */
} attempt;

typedef struct trim {
    const keytrim_options *options;
    kt_arena arena; /* owns the content and the scene */
    kt_gltf_content content;
    kt_scene scene;
    const bool *dropped; /* by clip; NULL if none leaves the file */
    attempt best;
    attempt trial;
} trim;

static void discard(attempt *made) {
    kt_arena_clear(&made->keys);
    kt_arena_clear(&made->bytes);
}

static bool prepare(kt_job *job, trim *self, const void *data, size_t size, kt_rules *rules) {
    const kt_gltf_source source = {.data = data, .size = size, .role = KEYTRIM_SOURCE_INPUT};
    kt_job reading = kt_job_within(job, &self->arena, 0, 0.03);
    if (!kt_read_scene(&reading, self->options, source, &self->content, &self->scene)) {
        return false;
    }
    kt_job applying = kt_job_within(job, &self->arena, 0.03, 0.03);
    return kt_drop_clips(&applying, rules, &self->scene, &self->dropped) &&
           kt_borrow_rig(&applying, self->options, &self->content, &self->scene, NULL) &&
           kt_apply_rig_rules(&applying, rules, &self->scene) &&
           kt_apply_clip_rules(&applying, rules, &self->scene) && kt_rules_check(job, rules) &&
           kt_pass_warnings(job, &reading, "") && kt_pass_warnings(job, &applying, "");
}

static bool is_compressed(const trim *self) {
    return self->options->meshopt || self->content.compressed;
}

/* The result may show that some tracks must stay: sparse values that would grow, and resting tracks
 * whose target another clip moves. The others are then reduced again around them. */
static bool reduce(const trim *self, const kt_reduce_settings *settings, attempt *made) {
    const kt_scene *scene = &self->scene;
    kt_job *job = &made->reducing;
    kt_clip *results = made->version.clips;
    kt_clip *clips = kt_clips_copy(job, scene->clips, scene->clip_count);
    const bool unused = self->options->constants == KEYTRIM_CONSTANTS_UNUSED;
    const bool plain_bytes = !is_compressed(self) && settings->minimize == KEYTRIM_MINIMIZE_BYTES;
    bool again = true;
    bool ok = clips && (!unused || kt_pin_used_targets(job, &scene->rig, clips, scene->clip_count,
                                                       NULL, &again));
    for (int round = 0; ok && again; round++) {
        *job = round ? kt_job_within(job, job->arena, 1, 1) : *job;
        ok = kt_reduce(job, &scene->rig, clips, scene->clip_count, settings, results,
                       made->version.measurements);
        again =
            ok && !round && plain_bytes && kt_gltf_freeze_sparse(&self->content, results, clips);
        ok = ok && (!unused || kt_pin_used_targets(job, &scene->rig, clips, scene->clip_count,
                                                   results, &again));
    }
    return ok;
}

/* Replaces `made` by the file at a tolerance in metres. */
static bool make_attempt(const kt_job *job, const trim *self, double tolerance, attempt *made) {
    const keytrim_options *options = self->options;
    const kt_scene *scene = &self->scene;
    const bool lossy = kt_moves_points(scene, tolerance);
    kt_reduce_settings settings = kt_settings_of(options, tolerance);
    settings.quantize = options->quantize || (options->meshopt && lossy);
    settings.dedup = options->dedup;
    const kt_player player = kt_players_of(options->players);
    settings.slerp_only = player.slerps;
    settings.faithful_tangents = player.plays_tangents;
    settings.unit_rotations = !player.takes_any_length;
    settings.costs = kt_gltf_costs(is_compressed(self));
    const kt_gltf_write_options writing = {
        .meshopt = options->meshopt,
        .codec_version = options->meshopt_version,
        .dedup = options->dedup,
        .dropped = self->dropped,
        .may_grow = options->minimize == KEYTRIM_MINIMIZE_KEYS,
        .gzip = kt_gzip_effort_of(options, scene, lossy || options->meshopt),
        .name_buffer = options->name_buffer,
        .name_image = options->name_image,
        .user = options->user,
        .input_folder = options->input_folder};
    discard(made);
    *made = (attempt){.tolerance = tolerance,
                      .reducing = kt_job_within(job, &made->keys, 0, 0.95),
                      .keys = kt_job_scratch(job),
                      .bytes = kt_job_scratch(job)};
    kt_job last = kt_job_within(job, &made->bytes, 0.95, 1);
    return kt_clip_versions_start(&made->reducing, scene, &made->version) &&
           reduce(self, &settings, made) &&
           kt_gltf_write(&last, &self->content, made->version.clips, &writing, &made->output);
}

/* Why the search left some of an attempt lossless, or NULL. */
static const char *lossless_note(const trim *self, const attempt *made) {
    const char *note = NULL;
    for (size_t c = 0; !note && c < self->scene.clip_count; c++) {
        note = made->version.measurements[c].lossless_note;
    }
    return note;
}

/* Why some of the last trial stayed lossless, or NULL. */
static const char *lossless_cause(const trim *self) {
    const char *cause = lossless_note(self, &self->trial);
    if (cause) {
        return cause;
    }
    for (size_t c = 0; c < self->scene.clip_count; c++) {
        const kt_clip *clip = &self->scene.clips[c];
        for (const kt_track *track = clip->tracks; track != clip->tracks + clip->track_count;
             track++) {
            if (track->count <= 2 || track->derived) {
                continue;
            }
            if (track->frozen) {
                return "some tracks stay as they are: --clip leaves them out, or a run without a "
                       "size limit warns of them";
            }
            if (track->moves_points) {
                cause = "pointers to part of a node's transform or weights stay lossless";
            } else if (track->node == KT_NO_NODE && !(track->curve_tolerance > 0) && !cause) {
                cause = "pointer channels stay lossless without --curve-tolerance";
            }
        }
    }
    return cause;
}

static bool fit_size(const kt_job *job, trim *self) {
    const bool gzipped = self->options->max_gzip;
    const uint64_t limit = gzipped ? self->options->max_gzip : self->options->max_size;
    uint64_t bytes = 0;
    double done = 0;
    kt_size_search fit = kt_size_search_start(self->scene.rig.size, limit);
    while (!fit.done) {
        /* The number of trials is not known, so each stands for a part of what is left. */
        const kt_job step = kt_job_within(job, job->arena, done, done + (1 - done) / 5);
        done += (1 - done) / 5;
        if (!make_attempt(&step, self, fit.tolerance, &self->trial)) {
            return false;
        }
        bytes = gzipped ? self->trial.output.after.gzip_bytes : self->trial.output.after.bytes;
        if (bytes <= limit) {
            const attempt worse = self->best;
            self->best = self->trial;
            self->trial = worse;
        }
        kt_size_search_record(&fit, bytes);
    }
    if (fit.fits) {
        return true;
    }
    const char *hint = lossless_cause(self);
    if (!hint && (self->options->constants != KEYTRIM_CONSTANTS_DROP || !self->options->dedup)) {
        hint = "--constants drop and --dedup may lower it";
    }
    return kt_fail(job->error, KEYTRIM_ERROR_NO_FIT,
                   "the animation cannot fit in %" PRIu64 " bytes: the floor is %" PRIu64
                   " bytes %s gzip, at a tolerance of the model's whole size%s%s",
                   limit, bytes, gzipped ? "after" : "before", hint ? "; " : "", hint ? hint : "");
}

static bool has_gained(const trim *self) {
    const keytrim_weight *before = &self->best.output.before;
    const keytrim_weight *after = &self->best.output.after;
    return self->best.output.changed &&
           (after->keys < before->keys || after->bytes < before->bytes || is_compressed(self));
}

/* Leaves the file to hand out in `best`, and the tolerance that it is held to in `*tolerance`. */
static bool choose(kt_job *job, trim *self, double *tolerance) {
    const keytrim_options *options = self->options;
    const kt_job first = kt_job_within(job, job->arena, 0, 0.97);
    const double asked =
        kt_metres(options->max_error, options->max_error_share, self->scene.rig.size);
    if (!(options->max_size || options->max_gzip
              ? fit_size(&first, self)
              : make_attempt(&first, self, asked, &self->best))) {
        return false;
    }
    *tolerance = self->best.tolerance;
    /* Where the search held back, what a lossless run calls rounding may pass the tolerance. */
    if (has_gained(self) || lossless_note(self, &self->best) ||
        !(kt_moves_points(&self->scene, *tolerance) || kt_has_curve_tolerance(&self->scene))) {
        return true;
    }
    /* The tolerance bought nothing, so it is not spent; a lossless result may still be smaller. */
    const kt_job second = kt_job_within(job, job->arena, 0.97, 1);
    kt_clear_tolerances(&self->scene);
    return kt_pass_warnings(job, &self->best.reducing, "") &&
           make_attempt(&second, self, 0, &self->best);
}

static bool warn_of_idle_curve_rules(kt_job *job, const trim *self) {
    const keytrim_options *options = self->options;
    const bool only_tolerance = options->curve_rule_count && !options->joint_rule_count &&
                                !options->max_size && !options->max_gzip &&
                                !options->clip_rule_count && options->max_error == 0 &&
                                options->max_error_share == 0;
    return !only_tolerance || !self->scene.clip_count || kt_has_curve_tolerance(&self->scene) ||
           kt_job_warn(job, "tolerance-unreached",
                       "--curve-tolerance covers nothing here: in glTF it bounds pointer "
                       "channels, in %% or abs, and --tolerance bounds nodes");
}

static bool warn_of_exact_pointers(kt_job *job, const trim *self, double tolerance) {
    size_t count = 0;
    const char *first = NULL;
    for (const kt_clip *clip = self->scene.clips;
         clip != self->scene.clips + self->scene.clip_count; clip++) {
        for (const kt_track *track = clip->tracks; track != clip->tracks + clip->track_count;
             track++) {
            if (track->moves_points && !track->frozen && track->count > 2 && !count++) {
                first = track->name;
            }
        }
    }
    return !count || !kt_moves_points(&self->scene, tolerance) ||
           kt_job_warn(job, "stays-lossless",
                       "\"%.200s\"%s stays lossless: only a pointer to a node's whole translation, "
                       "rotation, scale or weights can spend the tolerance",
                       first, count > 1 ? ", like other such pointers," : "");
}

static bool hand_over(kt_job *job, trim *self, keytrim_result *result) {
    attempt *best = &self->best;
    const kt_gltf_output *output = &best->output;
    kt_outcome *outcome = &result->outcome;
    kt_arena_adopt(job->arena, &best->bytes);
    result->data = output->data;
    result->size = output->size;
    result->buffers = output->buffers;
    result->buffer_count = output->buffer_count;
    outcome->before = output->before;
    outcome->after = output->after;
    outcome->summary.changed = output->changed;
    outcome->summary.gzip_estimated = output->gzip_estimated;
    for (size_t c = 0; !output->changed && c < self->scene.clip_count; c++) {
        best->version.clips[c] = self->scene.clips[c];
        best->version.measurements[c] = (kt_measurement){0};
    }
    const bool plain = self->options->meshopt && self->scene.clip_count && !output->compressed;
    return kt_pass_warnings(job, &best->reducing, "") &&
           (!plain || kt_job_warn(job, "not-compressed",
                                  "the animation is not compressed: it is smaller plain")) &&
           kt_warn_meshless(job, self->options, &self->scene, best->tolerance);
}

/* Adds what only the writer knows: their bytes, and the dropped ones, which were reduced empty. */
static void describe_clips(const trim *self, kt_outcome *outcome) {
    for (size_t c = 0; c < outcome->clip_count; c++) {
        outcome->clips[c].bytes_before = self->best.output.clip_bytes[KT_BEFORE][c];
        outcome->clips[c].bytes_after = self->best.output.clip_bytes[KT_AFTER][c];
    }
    for (size_t c = 0; self->dropped && c < outcome->clip_count; c++) {
        keytrim_clip_summary *clip = &outcome->clips[c];
        float range[2];
        kt_clip_range(&self->content.clips[c], &range[0], &range[1]);
        clip->start = range[0];
        clip->end = range[1];
        clip->keys_before = kt_clip_key_count(&self->content.clips[c]);
        clip->dropped = self->dropped[c];
        outcome->summary.dropped_clips += clip->dropped;
    }
}

bool kt_trim_gltf(kt_job *job, const void *data, size_t size, const keytrim_options *options,
                  keytrim_result *result) {
    trim self = {.options = options, .arena = kt_job_scratch(job)};
    const double reduced = options->detail ? 0.8 : 1;
    kt_job choosing = kt_job_within(job, job->arena, 0.03, reduced);
    kt_job describing = kt_job_within(job, job->arena, reduced, 1);
    const bool trimmed = prepare(job, &self, data, size, &result->rules) &&
                         warn_of_idle_curve_rules(job, &self) &&
                         choose(&choosing, &self, &result->outcome.summary.tolerance) &&
                         kt_pass_warnings(job, &choosing, "") &&
                         warn_of_exact_pointers(job, &self, result->outcome.summary.tolerance) &&
                         hand_over(job, &self, result) &&
                         kt_describe_trim(&describing, options, &self.scene, &self.best.version,
                                          self.best.tolerance, &result->outcome);
    if (trimmed) {
        describe_clips(&self, &result->outcome);
    }
    discard(&self.best);
    discard(&self.trial);
    kt_arena_clear(&self.arena);
    return trimmed;
}
