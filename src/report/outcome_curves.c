/* From trimmed or compared curves to the outcome that callers and reports read. */
#include "report/outcome.h"
#include "rules/tracks.h"

/* The error of a group of curves, without a name. */
static kt_excess excess_of(const kt_curve_group *group, const keytrim_options *options) {
    const bool angle = group->metric == KT_METRIC_QUATERNION || group->metric == KT_METRIC_EULER;
    const bool exact = group->metric == KT_METRIC_TOGGLE || group->metric == KT_METRIC_OBJECT;
    /* The lossless rules themselves may move a value by the flat slope, as two bulges. */
    const double unbounded = group->peak.error > (exact ? 0 : options->flat_slope) ? INFINITY : 0;
    return (kt_excess){.share =
                           group->tolerance > 0 ? group->peak.error / group->tolerance : unbounded,
                       .peak = {.error = group->peak.error, .time = group->peak.time},
                       .allowed = group->tolerance,
                       .unit = group->metric == KT_METRIC_LENGTH ? KEYTRIM_UNIT_METRES
                               : angle                           ? KEYTRIM_UNIT_DEGREES
                                                                 : KEYTRIM_UNIT_ABSOLUTE,
                       .kind = KT_EXCESS_CURVE};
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

static kt_track track_of(const kt_curve *curve, kt_arena *arena) {
    return (kt_track){.node = KT_NO_NODE,
                      .path = curve->kind == KEYTRIM_CURVE_QUATERNION ? KT_PATH_ROTATION
                                                                      : KT_PATH_PROPERTY,
                      .width = curve->width,
                      .count = curve->count,
                      .times = curve->times,
                      .values = curve->values,
                      .curve = kt_copy(arena, curve, 1, sizeof *curve)};
}

/* `rig` is the one that the detail shows, or NULL. */
static void list_channels(const kt_curve_clip *clip, const kt_rigged_clip *rig, kt_arena *arena,
                          kt_clip_detail *detail) {
    kt_channel_pair *channels = kt_alloc(arena, clip->plan.curve_count, sizeof *channels);
    for (size_t i = 0; i < clip->plan.curve_count; i++) {
        const kt_curve_work *work = &clip->plan.curves[i];
        const kt_curve_label *label = &clip->labels[i];
        channels[i] = (kt_channel_pair){
            .name = kt_curve_name(label, arena),
            .property = "",
            .note =
                work->derived ? "a copy of the curve that plays" : note_of(work->reasons, arena),
            .node = KT_NO_NODE,
            .tracks = {track_of(&work->before, arena), track_of(&work->after.curve, arena)},
            .path = label->path,
            .attribute = label->attribute,
            .is_copy = work->source != NULL};
        if (label->group && label->group->peak.error > 0) {
            channels[i].worst = excess_of(label->group, clip->plan.options);
            channels[i].worst.peak.target = channels[i].name;
            channels[i].errors = work->errors;
        }
    }
    for (size_t t = 0; rig && t < rig->after.track_count; t++) {
        channels[rig->works[t] - clip->plan.curves].node = rig->after.tracks[t].node;
    }
    detail->frame = clip->plan.frame;
    detail->channels = (kt_channels){.items = channels, .count = clip->plan.curve_count};
    kt_channels_finish(arena, &detail->channels);
}

/* ---- Summaries */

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
        /* Errors in several units can only be ranked as shares of what is allowed. */
        const kt_excess own = group ? excess_of(group, clip->plan.options) : worst;
        if (own.share > worst.share ||
            (own.share == worst.share && own.peak.error > worst.peak.error)) {
            label = &clip->labels[i];
            worst = own;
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
        const double rank = builder->ranks[KT_EXCESS_WORLD];
        if (kt_builder_add_world(builder, &rig->scene, 0, &rig->after, &rig->measurement,
                                 rig->tolerance, kt_has_world_tolerance(clip->plan.options))) {
            worst = rig;
        }
        if (builder->ranks[KT_EXCESS_WORLD] > rank) {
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

void kt_curve_clips_describe(kt_job *job, const kt_curve_clip *clips, size_t count,
                             kt_outcome *outcome) {
    keytrim_summary *summary = &outcome->summary;
    const keytrim_options none = {0};
    const keytrim_options *options = count ? clips->plan.options : &none;
    kt_builder builder = kt_builder_start(job->arena, options, count, outcome);
    for (size_t c = 0; c < count; c++) {
        const kt_curve_clip *clip = &clips[c];
        keytrim_clip_summary *described = kt_builder_add_clip(&builder, clip->name);
        add_curves(&builder, clip, described);
        const kt_rigged_clip *rig = add_rigs(&builder, clip);
        if (outcome->details) {
            list_channels(clip, rig, job->arena, &outcome->details[c]);
        }
        const bool changed =
            !summary->comparison && described->keys_after != described->keys_before;
        summary->changed = summary->changed || changed;
        summary->lossy = summary->lossy || (changed && spends_tolerance(clip));
    }
}
