/* From options to the settings of a reduction, and from its result to the outcome. */
#include "api/trim.h"

#include <math.h>

#include "base/number.h"
#include "rules/tracks.h"

kt_reduce_settings kt_settings_of(const keytrim_options *options, double tolerance) {
    return (kt_reduce_settings){.tolerance = tolerance,
                                .planted = options->planted,
                                .minimize = options->minimize,
                                .constants = options->constants == KEYTRIM_CONSTANTS_UNUSED
                                                 ? KEYTRIM_CONSTANTS_DROP
                                                 : options->constants,
                                .keep_values = options->keep_values};
}

bool kt_moves_points(const kt_scene *scene, double tolerance) {
    return tolerance > 0 || kt_has_node_tolerance(scene);
}

bool kt_warn_meshless(kt_job *job, const keytrim_options *options, const kt_scene *scene,
                      double tolerance) {
    if (!scene->meshless || !kt_scene_has_node_tracks(scene)) {
        return true;
    }
    const bool own_shell = options->shell > 0 || options->shell_share > 0;
    char shell[KT_NUMBER_SIZE];
    if (kt_moves_points(scene, tolerance) && !own_shell &&
        !kt_job_warn(job, "no-mesh",
                     "the clips move no mesh, so the error is measured at shell points %s m from "
                     "each node, a fifth of the size; give the model as --rig, or set --shell",
                     kt_format_double(shell, scene->rig.shell, 3))) {
        return false;
    }
    return options->constants < KEYTRIM_CONSTANTS_DROP ||
           kt_job_warn(job, "rest-pose-may-differ",
                       "the clips move no mesh, so they will play on another model's rest "
                       "pose, which may differ where --constants drop removes a track");
}

static bool describe_in_detail(kt_job *job, const kt_scene *scene, const kt_clip_versions *version,
                               double planted, kt_outcome *outcome) {
    keytrim_summary *summary = &outcome->summary;
    kt_clip_versions detailed = {
        .clips = version->clips,
        .measurements = kt_alloc_zeroed(job->arena, scene->clip_count, sizeof(kt_measurement))};
    if (!detailed.measurements) {
        return kt_fail_memory(job->error);
    }
    if (!kt_measure_scene(job, scene, version->clips, summary->tolerance, detailed.measurements)) {
        return false;
    }
    for (size_t c = 0; c < scene->clip_count; c++) {
        detailed.measurements[c].curve = version->measurements[c].curve;
    }
    /* What the verifying pass found stands, so that asking for detail changes no figure. */
    if (!kt_summarize(job, scene, summary->measured ? version : &detailed, planted, outcome)) {
        return false;
    }
    summary->measured = true;
    summary->percentile_99 =
        fmin(kt_percentile_99(detailed.measurements, scene->clip_count), summary->world.error);
    return kt_summarize_detail(job, scene, &detailed, outcome);
}

bool kt_describe_trim(kt_job *job, const keytrim_options *options, const kt_scene *scene,
                      const kt_clip_versions *version, double spent, kt_outcome *outcome) {
    keytrim_summary *summary = &outcome->summary;
    summary->measured = summary->changed && kt_moves_points(scene, spent);
    summary->lossy = summary->measured || (summary->changed && kt_has_curve_tolerance(scene));
    return options->detail ? describe_in_detail(job, scene, version, options->planted, outcome)
                           : kt_summarize(job, scene, version, options->planted, outcome);
}
