/* From options to the settings of a reduction, and from its result to the outcome. */
#include "api/scene.h"

#include "rules/tracks.h"

void kt_reduction_start(kt_job *job, kt_rules *rules, const kt_scene *scene, bool lossless,
                        kt_reduction *reduction) {
    const keytrim_options *options = rules->options;
    kt_scene *own = &reduction->scene;
    *own = *scene;
    own->clips = kt_clips_copy(job, scene->clips, scene->clip_count);
    own->rig.nodes = kt_copy(job->arena, scene->rig.nodes, scene->rig.node_count, sizeof(kt_node));
    kt_apply_clip_tolerances(job, rules, own);
    reduction->tolerance = kt_general_tolerance(options, own);
    reduction->moves = !lossless && kt_moves_points(own, reduction->tolerance);
    if (!reduction->moves) {
        kt_clear_tolerances(own, lossless);
    }
    reduction->lossy = reduction->moves || kt_has_curve_tolerance(own);
    reduction->settings = (kt_reduce_settings){
        .tolerance = reduction->moves ? reduction->tolerance : 0,
        .planted = options->planted,
        .minimize = options->minimize,
        .constants = options->constants == KEYTRIM_CONSTANTS_UNUSED ? KEYTRIM_CONSTANTS_DROP
                                                                    : options->constants,
        .keep_values = options->keep_values,
        .detail = options->detail,
        .slerp_only = options->players && !kt_player_lacks(options, KT_SLERP),
        .faithful_tangents = options->players && !kt_player_lacks(options, KT_PLAY_TANGENTS),
        .unit_rotations = kt_player_lacks(options, KT_NORMALIZE)};
    kt_clip_versions_start(job, own, &reduction->version);
}

/* Only a search measures, so a detailed report of a run without one does it here. */
static void measure_lossless(kt_job *job, double planted, kt_reduction *reduction) {
    const kt_scene *scene = &reduction->scene;
    kt_measurement *found = kt_alloc_zeroed(job->arena, scene->clip_count, sizeof *found);
    const kt_measure_options how = {
        .tolerance = reduction->tolerance, .planted = planted, .detail = true};
    kt_measure(job, &scene->rig, scene->clips, reduction->version.clips, scene->clip_count, &how,
               found);
    for (size_t c = 0; c < scene->clip_count; c++) {
        found[c].curve = reduction->version.measurements[c].curve;
    }
    reduction->version.measurements = found;
}

void kt_reduction_describe(kt_job *job, const keytrim_options *options, kt_reduction *reduction,
                           kt_outcome *outcome) {
    keytrim_summary *summary = &outcome->summary;
    const kt_scene *scene = &reduction->scene;
    for (size_t c = 0; !summary->changed && c < scene->clip_count; c++) {
        reduction->version.clips[c] = scene->clips[c];
        reduction->version.measurements[c] = (kt_measurement){0};
    }
    const bool searched = summary->changed && reduction->moves;
    summary->lossy = summary->changed && reduction->lossy;
    summary->measured = searched || options->detail;
    if (options->detail && !searched) {
        measure_lossless(job, options->planted, reduction);
    }
    kt_outcome_describe_scene(job, options, scene, &reduction->version, reduction->tolerance,
                              outcome);
}
