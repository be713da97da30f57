/* Trimming a glTF file: read, apply the rules, reduce, and write. */
#include "api/scene.h"
#include "base/figure.h"
#include "rules/tracks.h"

/* After gzip: keytrim/three with its decoder, and the JSON of one channel under meshopt. */
enum { LOADER_BYTES = 7000, CHANNEL_BYTES = 10 };

typedef struct trim {
    kt_gltf_scene *input;
    const bool *dropped; /* by clip; NULL if none leaves the file */
    /* With `original_data`: that file, and for each clip of the input its index there. */
    kt_gltf_scene *original;
    uint32_t *originals;
    /* The last attempt: */
    kt_reduction reduction;
    kt_gltf_output output;
} trim;

/* ---- Reading */

static void read_file(kt_job *job, kt_run *run) {
    const keytrim_options *options = run->options;
    kt_rules *rules = &run->result->rules;
    kt_job reading = kt_job_within(job, run->arena, 0, 1);
    trim *self = run->state = kt_alloc_zeroed(run->arena, 1, sizeof *self);
    self->input =
        kt_read_scene(&reading, options, KEYTRIM_SOURCE_INPUT, false, run->data[0], run->size[0]);
    const kt_gltf_content *content = &self->input->content;
    kt_scene *scene = &self->input->scene;
    if (options->original_data) {
        /* The search then starts from the keys and meshes as they were, so what the other tool
         * rounded costs none of the tolerance. */
        self->original = kt_read_scene(&reading, options, KEYTRIM_SOURCE_ORIGINAL, true,
                                       options->original_data, options->original_size);
        self->originals = kt_restore_original(&reading, &self->original->scene, scene);
    }
    for (size_t c = content->own_clip_count; c < content->scene.clip_count; c++) {
        kt_spent_read_added(&rules->spent, content->scene.clips[c].name, content->clip_notes[c]);
    }
    kt_rules_read_note(rules, self->original ? self->original->content.note : content->note);
    self->dropped = kt_drop_clips(&reading, rules, scene);
    kt_borrow_rig(&reading, options, self->input, NULL);
    kt_apply_rig_rules(&reading, rules, scene);
    kt_apply_clip_rules(&reading, rules, scene);
    run->model_size = scene->rig.size;
    if (options->curve_rule_count && !kt_has_world_tolerance(options) && scene->clip_count &&
        !rules->spent.noted && !kt_has_curve_tolerance(scene)) {
        kt_job_warn(job, "tolerance-unreached",
                    "the curve tolerance covers nothing here; in glTF --curve-tolerance bounds "
                    "pointer channels, in %% or abs, and --tolerance bounds nodes");
    }
}

/* ---- Attempts */

/* The result may show that some tracks must stay: sparse values that would grow, and resting tracks
 * whose target another clip moves. The others are then reduced again around them. */
static void reduce(kt_job *job, const keytrim_options *options, trim *self) {
    const kt_reduce_settings *settings = &self->reduction.settings;
    const kt_clip_versions *version = &self->reduction.version;
    const bool unused = options->constants == KEYTRIM_CONSTANTS_UNUSED;
    const bool plain_bytes = !settings->costs.compressed && !self->original &&
                             settings->minimize == KEYTRIM_MINIMIZE_BYTES;
    const size_t told = job->warnings->count;
    kt_scene scene = self->reduction.scene;
    scene.clips = kt_clips_copy(job, scene.clips, scene.clip_count);
    if (unused) {
        kt_pin_used_targets(job->arena, &scene, NULL);
    }
    for (bool first = true, again = true; again; first = false) {
        kt_job round = kt_job_within(job, job->arena, first ? 0 : 0.95, 0.95);
        job->warnings->count = told;
        kt_reduce(&round, &scene.rig, scene.clips, scene.clip_count, settings, version->clips,
                  version->measurements);
        again = first && plain_bytes &&
                kt_gltf_freeze_sparse(&self->input->content, version->clips, scene.clips);
        again |= unused && kt_pin_used_targets(job->arena, &scene, version->clips);
    }
}

static void freeze(kt_scene *scene) {
    for (size_t c = 0; c < scene->clip_count; c++) {
        for (size_t t = 0; t < scene->clips[c].track_count; t++) {
            scene->clips[c].tracks[t].frozen = true;
        }
    }
}

/* Why the search left some of the last attempt lossless, or NULL. */
static const char *lossless_note(const trim *self) {
    const char *note = NULL;
    for (size_t c = 0; !note && c < self->reduction.scene.clip_count; c++) {
        note = self->reduction.version.measurements[c].lossless_note;
    }
    return note;
}

static void write_file(kt_job *job, kt_run *run, kt_attempt kind, bool meshopt) {
    const keytrim_options *options = run->options;
    keytrim_result *result = run->result;
    trim *self = run->state;
    kt_gltf_output *output = &self->output;
    kt_gltf_write_options writing = {
        .caller = options,
        .meshopt = meshopt,
        .must_rewrite = self->original,
        .dropped = self->dropped,
        .own_times = !options->dedup && kt_player_lacks(options, KT_COPY_KEYS),
        .gzip = options->max_gzip || (kind != KT_ATTEMPT_TRIAL && !options->skip_gzip),
        .skip_before = kind == KT_ATTEMPT_TRIAL || self->original,
        .gzip_budget = kind == KT_ATTEMPT_TRIAL ? options->max_gzip : 0};
    writing.note = kt_spent_note(&result->rules.spent, self->reduction.lossy, run->keys);
    kt_gltf_write(job, &self->input->content, self->reduction.version.clips, &writing, output);
    result->data = output->data;
    result->size = output->size;
    result->buffers = output->buffers;
    result->buffer_count = output->buffer_count;
    result->outcome.before = output->before;
    result->outcome.after = output->after;
}

static void attempt(kt_job *job, kt_run *run, kt_attempt kind) {
    const keytrim_options *options = run->options;
    trim *self = run->state;
    const kt_gltf_content *content = &self->input->content;
    kt_reduction *reduction = &self->reduction;
    kt_reduce_settings *settings = &reduction->settings;
    kt_reduction_start(job, &run->result->rules, &self->input->scene, kind == KT_ATTEMPT_LOSSLESS,
                       reduction);
    const bool meshopt = options->meshopt || (self->original && self->original->content.compressed);
    settings->quantize = options->quantize || ((meshopt || content->packs) && reduction->moves);
    settings->dedup = options->dedup && !content->packs;
    settings->detail &= kind != KT_ATTEMPT_TRIAL;
    settings->costs = content->packs ? (kt_costs){.compressed = true, .packed = true}
                                     : kt_gltf_costs(meshopt || content->compressed);
    if (content->packed && !content->packs && !reduction->lossy) {
        freeze(&reduction->scene); /* unpacking gives exactly the same keys */
    }
    reduce(job, options, self);
    kt_job writing = kt_job_within(job, run->bytes, 0.95, 1);
    write_file(&writing, run, kind, meshopt);
    const kt_gltf_output *output = &self->output;
    const bool gained = settings->costs.compressed || self->original || content->packed ||
                        options->split_clips || output->after.keys < output->before.keys ||
                        output->after.bytes < output->before.bytes;
    /* Where the search held back, what a lossless run calls rounding may pass the tolerance. */
    run->worthwhile = (output->changed && gained) || !reduction->lossy || lossless_note(self);
}

static const char *floor_cause(const kt_run *run) {
    const trim *self = run->state;
    const kt_scene *scene = &self->reduction.scene;
    const char *cause = NULL;
    if (lossless_note(self)) {
        return lossless_note(self);
    }
    for (const kt_clip *clip = scene->clips; clip != scene->clips + scene->clip_count; clip++) {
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
    return cause || self->reduction.settings.costs.compressed ? cause
                                                              : "--meshopt or --pack may lower it";
}

/* ---- The outcome */

static void warn_of_exact_pointers(kt_job *job, const kt_reduction *reduction) {
    const kt_scene *scene = &reduction->scene;
    size_t count = 0;
    const char *first = NULL;
    for (const kt_clip *clip = scene->clips; clip != scene->clips + scene->clip_count; clip++) {
        for (const kt_track *track = clip->tracks; track != clip->tracks + clip->track_count;
             track++) {
            if (track->moves_points && !track->frozen && track->count > 2 && !count++) {
                first = track->name;
            }
        }
    }
    if (count && (reduction->moves || reduction->tolerance > 0)) {
        kt_job_warn(job, "stays-lossless",
                    "\"%.200s\"%s stays lossless: only a pointer to a node's whole translation, "
                    "rotation, scale or weights can spend the tolerance",
                    first, count > 1 ? ", like other such pointers," : "");
    }
}

static void warn_of_storage(kt_job *job, const keytrim_options *options, const trim *self) {
    const kt_gltf_output *output = &self->output;
    /* A second search would tell what meshopt takes, and double the time. Where a file is small
     * enough for the loader to matter, it takes about twice the packed bytes, and the JSON of its
     * channels. */
    const uint64_t saved = output->after.bytes + CHANNEL_BYTES * output->after.tracks;
    if (output->packed && !self->input->content.packed && saved < LOADER_BYTES) {
        kt_job_warn(job, "loader-outweighs",
                    "the loader weighs %s, more than packing saves over meshopt here, which is "
                    "roughly %s; use --meshopt, unless the page loads other packed files",
                    kt_figure_bytes(LOADER_BYTES).text, kt_figure_bytes(saved).text);
    }
    if (options->meshopt && output->after.keys && !output->compressed && !output->packed) {
        kt_job_warn(job, "not-compressed", "the animation is not compressed: it is smaller plain");
    }
}

/* Says what a trim cannot know about a scene without a mesh. */
static void warn_meshless(kt_job *job, const keytrim_options *options,
                          const kt_reduction *reduction) {
    const kt_scene *scene = &reduction->scene;
    if (reduction->moves) {
        kt_warn_of_shell(job, options, scene);
    }
    if (scene->meshless && kt_scene_has_node_tracks(scene) &&
        options->constants >= KEYTRIM_CONSTANTS_DROP) {
        kt_job_warn(job, "rest-pose-may-differ",
                    "the clips move no mesh, so they will play on another model's rest pose, which "
                    "may differ where a track was dropped; --constants one keeps them all");
    }
}

/* Adds what only the files show: the clips' bytes, and the dropped ones, which were reduced
 * empty. */
static void describe_clips(kt_job *job, const kt_run *run, kt_outcome *outcome) {
    const trim *self = run->state;
    const uint64_t *bytes_before = self->output.clip_bytes[KT_BEFORE];
    if (self->original) {
        kt_gltf_weigh(job, &self->original->content, !run->options->skip_gzip, &outcome->before,
                      &bytes_before);
    }
    for (size_t c = 0; c < outcome->clip_count; c++) {
        keytrim_clip_summary *clip = &outcome->clips[c];
        const size_t source = self->original ? self->originals[c] : c;
        clip->bytes_before = source == KT_NO_MATCH ? 0 : bytes_before[source];
        clip->bytes_after = self->output.clip_bytes[KT_AFTER][c];
        clip->dropped = self->dropped && self->dropped[c];
        outcome->summary.dropped_clips += clip->dropped;
        if (clip->dropped) {
            kt_summarize_tracks(&self->input->content.scene.clips[c], clip);
        }
    }
}

static void describe(kt_job *job, kt_run *run) {
    const keytrim_options *options = run->options;
    kt_outcome *outcome = &run->result->outcome;
    trim *self = run->state;
    const kt_gltf_output *output = &self->output;
    outcome->summary.changed = output->changed;
    outcome->summary.packed = output->packed;
    outcome->clip_files = output->clip_files;
    outcome->clip_file_count = output->clip_file_count;
    outcome->summary.meshopt = output->after.meshopt_meshes || output->compressed;
    warn_of_exact_pointers(job, &self->reduction);
    warn_of_storage(job, options, self);
    warn_meshless(job, options, &self->reduction);
    kt_reduction_describe(job, options, &self->reduction, outcome);
    describe_clips(job, run, outcome);
}

const kt_format kt_gltf_format = {read_file, attempt, floor_cause, describe, kt_compare_gltf};
