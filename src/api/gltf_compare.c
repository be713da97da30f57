/* Comparing two glTF files: read both, align their clips, and measure. */
#include "api/scene.h"
#include "base/number.h"
#include "rules/tracks.h"

/* A trim widens the shell of a scene without a mesh, to be safe. A measurement does not. */
static const double shell_share = 0.02;

typedef struct comparison {
    kt_job work;             /* its arena owns all below */
    kt_gltf_scene *files[2]; /* the first's scene keeps only the clips that are compared */
    kt_alignment alignment;
    const uint64_t *clip_bytes[2]; /* by file, and by clip of that file */
    size_t *sources;               /* by compared clip: its index in the first file */
} comparison;

static void read_file(kt_run *run, comparison *self, keytrim_source side) {
    kt_outcome *outcome = &run->result->outcome;
    kt_job *work = &self->work;
    self->files[side] =
        kt_read_scene(work, run->options, side, true, run->data[side], run->size[side]);
    const kt_gltf_content *content = &self->files[side]->content;
    if (content->unreadable) {
        kt_blame(work, side);
        kt_refuse(work->error, KEYTRIM_ERROR_UNSUPPORTED, "some keys cannot be read: %s",
                  content->unreadable);
    }
    kt_gltf_weigh(work, content, !run->options->skip_gzip,
                  side ? &outcome->after : &outcome->before, &self->clip_bytes[side]);
}

/* The size is that of all the first file's clips, as in a trim, whichever are compared. */
static void line_up(kt_run *run, comparison *self) {
    const keytrim_options *options = run->options;
    kt_job *work = &self->work;
    kt_rules *rules = &run->result->rules;
    kt_scene *scene = &self->files[0]->scene;
    kt_alignment *alignment = &self->alignment;
    self->sources = kt_alloc(work->arena, scene->clip_count, sizeof *self->sources);
    *alignment = kt_align(work, rules, scene, &self->files[1]->scene, &run->unmatched);
    kt_borrow_rig(work, options, self->files[0], alignment->twins);
    kt_apply_rig_rules(work, rules, scene);
    size_t kept = 0;
    for (size_t c = 0; c < scene->clip_count; c++) {
        if (alignment->partners[c] != KT_NO_MATCH) {
            self->sources[kept] = c;
            scene->clips[kept] = scene->clips[c];
            alignment->twins[kept++] = alignment->twins[c];
        }
    }
    scene->clip_count = kept;
    if (!(options->shell > 0 || options->shell_share > 0)) {
        scene->rig.shell = shell_share * scene->rig.size;
    }
    kt_apply_clip_tolerances(work, rules, scene);
    kt_warn_of_shell(work, options, scene);
}

static void explain_errors(kt_job *job, const char *clip, const kt_measurement *found) {
    if (found->weight_share > 1) {
        kt_job_warn(job, "weights-differ",
                    "in clip \"%s\", a morph weight or expression differs by %s", clip,
                    kt_double_text(found->weight_error, 3).text);
    }
    if (found->share.error > 1 && found->share.playback) {
        kt_job_warn(job, "other-playback", "in clip \"%s\", the largest error arises %s", clip,
                    found->share.playback);
    }
}

/* Where a node cannot be compared, its twin only repeats the first file's keys. */
static bool has_compared_track(const kt_scene *scene, const kt_clip *twins) {
    for (size_t c = 0; c < scene->clip_count; c++) {
        for (size_t t = 0; t < scene->clips[c].track_count; t++) {
            const kt_track *track = &scene->clips[c].tracks[t];
            const kt_track *twin = &twins[c].tracks[t];
            if (track->count && twin->count && track->values != twin->values) {
                return true;
            }
        }
    }
    return false;
}

static void measure(kt_job *job, kt_run *run, comparison *self) {
    const keytrim_options *options = run->options;
    kt_outcome *outcome = &run->result->outcome;
    kt_scene *scene = &self->files[0]->scene;
    const double tolerance = kt_general_tolerance(options, scene);
    kt_job measuring = kt_job_within(job, run->arena, 0.1, 1);
    const kt_clip_versions version = {
        self->alignment.twins,
        kt_alloc_zeroed(run->arena, scene->clip_count, sizeof(kt_measurement))};
    outcome->summary.measured = true;
    outcome->nothing_matched = run->unmatched.matters && !has_compared_track(scene, version.clips);
    const kt_measure_options how = {
        .tolerance = tolerance, .planted = options->planted, .detail = true};
    kt_measure(&measuring, &scene->rig, scene->clips, version.clips, scene->clip_count, &how,
               version.measurements);
    kt_check_curves(&measuring, &run->result->rules, scene, &version);
    for (size_t c = 0; c < scene->clip_count; c++) {
        explain_errors(job, scene->clips[c].name, &version.measurements[c]);
    }
    kt_check_intent(job, scene, version.clips, options->planted < 1);
    kt_outcome_describe_scene(job, options, scene, &version, tolerance, outcome);
}

void kt_compare_gltf(kt_job *job, kt_run *run) {
    comparison self = {.work = kt_job_within(job, run->arena, 0, 0)};
    kt_outcome *outcome = &run->result->outcome;
    read_file(run, &self, KEYTRIM_SOURCE_INPUT);
    read_file(run, &self, KEYTRIM_SOURCE_OTHER);
    line_up(run, &self);
    measure(job, run, &self);
    /* A twin also holds keys for the rest pose, which the file does not have. */
    for (size_t c = 0; c < outcome->clip_count; c++) {
        const uint32_t partner = self.alignment.partners[self.sources[c]];
        outcome->clips[c].keys_after = kt_clip_key_count(&self.files[1]->scene.clips[partner]);
        outcome->clips[c].bytes_before = self.clip_bytes[0][self.sources[c]];
        outcome->clips[c].bytes_after = self.clip_bytes[1][partner];
    }
}
