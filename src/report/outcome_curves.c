/* From trimmed or compared curves to the outcome that callers and reports read. */
#include "report/outcome.h"
#include "rules/tracks.h"

static keytrim_unit unit_of(const kt_curve_group *group) {
    if (group->metric == KT_METRIC_LENGTH) {
        return KEYTRIM_UNIT_METRES;
    }
    const bool angle = group->metric == KT_METRIC_QUATERNION || group->metric == KT_METRIC_EULER;
    return angle ? KEYTRIM_UNIT_DEGREES : KEYTRIM_UNIT_ABSOLUTE;
}

/* ---- Details */

static const char *note_of(unsigned reasons, kt_arena *arena) {
    static const struct {
        unsigned reason;
        const char *text;
    } phrases[] = {
        {KT_STAYS_SLOPE, "a tangent is not flat"},
        {KT_STAYS_BULGE, "nearly flat tangents would bulge the curve"},
        {KT_STAYS_NAN, "a NaN tangent would spread"},
        {KT_STAYS_TOLERANCE, "the tolerance needs them"},
        {KT_STAYS_PINNED, "--keep-times asks for one"},
        {KT_STAYS_WRAP, "the curve wraps at its last key"},
        {KT_STAYS_LAST, "--keep-last-keys asks for the last"},
        {KT_STAYS_LENGTH, "the last holds the clip's length"},
    };
    if (reasons & KT_STAYS_UNORDERED) {
        return "left alone: its times do not increase";
    }
    kt_buffer text = {.arena = arena};
    for (size_t i = 0; i < sizeof phrases / sizeof *phrases; i++) {
        if (reasons & phrases[i].reason) {
            kt_buffer_text(&text, text.size ? "; " : "equal keys stay: ");
            kt_buffer_text(&text, phrases[i].text);
        }
    }
    return text.data;
}

static bool detail_clip(const kt_curve_clip *clip, kt_arena *arena, kt_clip_detail *detail) {
    kt_curve_detail *curves = kt_alloc(arena, clip->plan.curve_count, sizeof *curves);
    detail->curves = curves;
    detail->curve_count = clip->plan.curve_count;
    detail->frame = clip->plan.frame;
    for (size_t i = 0; curves && i < clip->plan.curve_count; i++) {
        const kt_curve_work *work = &clip->plan.curves[i];
        const kt_curve_group none = {0};
        const kt_curve_group *group = clip->labels[i].group ? clip->labels[i].group : &none;
        curves[i] = (kt_curve_detail){.name = kt_curve_name(&clip->labels[i], arena),
                                      .path = clip->labels[i].path,
                                      .attribute = clip->labels[i].attribute,
                                      .node = KT_NO_NODE,
                                      .is_copy = work->source != NULL,
                                      .before = work->before,
                                      .after = work->after.curve,
                                      .unit = unit_of(group),
                                      .error = group->peak.error,
                                      .error_time = group->peak.time,
                                      .errors = group->peak.error > 0 ? work->errors : NULL,
                                      .tolerance = group->tolerance,
                                      .note = work->derived ? "a copy of the curve that plays"
                                                            : note_of(work->reasons, arena)};
    }
    return !arena->failed;
}

/* ---- Summaries */

/* Errors in several units can only be ranked as shares of what is allowed. */
static double share_of(const kt_curve_group *group, const keytrim_options *options) {
    if (group->tolerance > 0) {
        return group->peak.error / group->tolerance;
    }
    /* The lossless rules themselves may move a value by the flat slope, as two bulges. */
    const bool exact = group->metric == KT_METRIC_TOGGLE || group->metric == KT_METRIC_OBJECT;
    return group->peak.error > (exact ? 0 : options->flat_slope) ? INFINITY : 0;
}

static void add_curves(kt_builder *builder, const kt_curve_clip *clip,
                       keytrim_clip_summary *summary) {
    const double frame = isfinite(clip->plan.frame) ? clip->plan.frame : 0;
    const kt_curve_label *label = NULL;
    kt_excess worst = {0};
    for (size_t i = 0; i < clip->plan.curve_count; i++) {
        const kt_curve_work *work = &clip->plan.curves[i];
        const kt_curve_group *group = clip->labels[i].group;
        summary->keys_before += work->before.count;
        summary->keys_after += work->after.curve.count;
        if (kt_curve_is_playable(&work->before)) {
            summary->start = fmin(summary->start, work->before.times[0]);
            summary->end = fmax(summary->end, kt_curve_end(&work->before, frame));
        }
        const double share = group ? share_of(group, clip->plan.options) : -1;
        if (group && (share > worst.share ||
                      (share == worst.share && group->peak.error > worst.peak.error))) {
            label = &clip->labels[i];
            worst = (kt_excess){.share = share,
                                .peak = {.error = group->peak.error, .time = group->peak.time},
                                .allowed = group->tolerance,
                                .unit = unit_of(group)};
        }
    }
    if (label) {
        worst.peak.target = kt_curve_name(label, builder->arena);
        kt_builder_add_curve(builder, worst);
    }
}

/* Returns the rig that the clip erred most on, or NULL if it was measured on none. */
static const kt_rigged_clip *add_rigs(kt_builder *builder, const kt_curve_clip *clip) {
    keytrim_summary *summary = &builder->outcome->summary;
    const kt_rigged_clip *worst = NULL;
    for (size_t r = 0; clip->measured && r < clip->rig_count; r++) {
        const kt_rigged_clip *rig = &clip->rigs[r];
        const double rank = builder->ranks[0];
        if (kt_builder_add_world(builder, &rig->scene, 0, &rig->after, &rig->measurement,
                                 rig->tolerance, kt_has_world_tolerance(clip->plan.options))) {
            worst = rig;
        }
        if (builder->ranks[0] > rank) {
            summary->percentile_99 = kt_percentile_99(&rig->measurement, 1);
        }
        summary->measured = true;
    }
    if (clip->rig_count && !summary->measured) {
        summary->size = clip->rigs->scene.rig.size;
        summary->tolerance = clip->rigs->tolerance;
    }
    return worst;
}

static bool spends_tolerance(const kt_curve_clip *clip) {
    bool spends = false;
    for (size_t r = 0; clip->measured && r < clip->rig_count; r++) {
        spends = spends || kt_moves_points(&clip->rigs[r].scene, clip->rigs[r].tolerance);
    }
    for (size_t i = 0; !spends && i < clip->plan.group_count; i++) {
        spends = clip->plan.groups[i].tolerance > 0;
    }
    return spends && !clip->plan.lossless;
}

bool kt_curve_clips_describe(kt_job *job, const kt_curve_clip *clips, size_t count,
                             kt_outcome *outcome) {
    keytrim_summary *summary = &outcome->summary;
    kt_builder builder = {0};
    if (count && !kt_builder_start(job, clips->plan.options, count, outcome, &builder)) {
        return false;
    }
    summary->curve_unit = KEYTRIM_UNIT_ABSOLUTE;
    for (size_t c = 0; c < count; c++) {
        const kt_curve_clip *clip = &clips[c];
        keytrim_clip_summary *described = kt_builder_add_clip(&builder, c, clip->name);
        add_curves(&builder, clip, described);
        const kt_rigged_clip *rig = add_rigs(&builder, clip);
        if (outcome->details && !detail_clip(clip, job->arena, &outcome->details[c])) {
            return kt_fail_memory(job->error);
        }
        for (size_t t = 0; outcome->details && rig && t < rig->after.track_count; t++) {
            outcome->details[c].curves[rig->works[t] - clip->plan.curves].node =
                rig->after.tracks[t].node;
        }
        const bool changed =
            !summary->comparison && described->keys_after != described->keys_before;
        summary->changed = summary->changed || changed;
        summary->lossy = summary->lossy || (changed && spends_tolerance(clip));
    }
    return !job->arena->failed || kt_fail_memory(job->error);
}
