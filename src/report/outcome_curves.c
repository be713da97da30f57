/* From trimmed or compared curves to the outcome that callers and reports read. */
#include <string.h>

#include "report/outcome.h"

static keytrim_unit unit_of(const kt_curve_group *group) {
    if (group->metric == KT_METRIC_LENGTH) {
        return KEYTRIM_UNIT_METRES;
    }
    const bool angle = group->metric == KT_METRIC_QUATERNION || group->metric == KT_METRIC_EULER;
    return angle ? KEYTRIM_UNIT_DEGREES : KEYTRIM_UNIT_ABSOLUTE;
}

/* ---- Details */

static bool write_note(unsigned reasons, kt_arena *arena, const char **note) {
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
        *note = "left alone: its times do not increase";
        return true;
    }
    kt_buffer text = {.arena = arena};
    for (size_t i = 0; i < sizeof phrases / sizeof *phrases; i++) {
        if (reasons & phrases[i].reason) {
            kt_buffer_text(&text, text.size ? "; " : "equal keys stay: ");
            kt_buffer_text(&text, phrases[i].text);
        }
    }
    *note = text.data;
    return !text.failed;
}

static bool detail_clip(const kt_curve_clip *clip, kt_arena *arena, kt_clip_detail *detail) {
    kt_curve_detail *curves = kt_alloc(arena, clip->plan.curve_count, sizeof *curves);
    *detail = (kt_clip_detail){
        .curves = curves, .curve_count = clip->plan.curve_count, .frame = clip->plan.frame};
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
                                      .tolerance = group->tolerance};
        if (!curves[i].name || !write_note(work->reasons, arena, &curves[i].note)) {
            return false;
        }
        if (work->derived) {
            curves[i].note = "a copy of the curve that plays";
        }
    }
    return curves != NULL;
}

/* ---- Summaries */

/* The curve with the error that matters most. Errors in several units can only be ranked as shares
 * of what is allowed. */
typedef struct worst {
    const kt_curve_label *label;
    double share;
    double error;
} worst;

static worst rank_curve(const kt_curve_label *label, const keytrim_options *options) {
    const kt_curve_group *group = label->group;
    const double error = group->peak.error;
    if (group->tolerance > 0) {
        return (worst){label, error / group->tolerance, error};
    }
    /* The lossless rules themselves may move a value by the flat slope, as two bulges. */
    const bool exact = group->metric == KT_METRIC_TOGGLE || group->metric == KT_METRIC_OBJECT;
    return (worst){label, error > (exact ? 0 : options->flat_slope) ? INFINITY : 0, error};
}

static bool raise_worst(worst *found, worst other) {
    const bool higher =
        other.share > found->share || (other.share == found->share && other.error > found->error);
    *found = higher ? other : *found;
    return higher;
}

static void widen_range(keytrim_clip_summary *summary, const kt_curve *curve, double frame) {
    if (kt_curve_is_playable(curve)) {
        summary->start = fmin(summary->start, curve->times[0]);
        summary->end = fmax(summary->end, kt_curve_end(curve, isfinite(frame) ? frame : 0));
    }
}

static bool summarize_clip(const kt_curve_clip *clip, kt_arena *arena,
                           keytrim_clip_summary *summary, worst *found) {
    *summary = (keytrim_clip_summary){.name = kt_copy_text(arena, clip->name, strlen(clip->name)),
                                      .curve_unit = KEYTRIM_UNIT_ABSOLUTE};
    for (size_t i = 0; i < clip->plan.curve_count; i++) {
        const kt_curve_work *work = &clip->plan.curves[i];
        summary->keys_before += work->before.count;
        summary->keys_after += work->after.curve.count;
        widen_range(summary, &work->before, clip->plan.frame);
        if (clip->labels[i].group) {
            (void)raise_worst(found, rank_curve(&clip->labels[i], clip->plan.options));
        }
    }
    if (found->label) {
        summary->curve = (keytrim_peak){found->error, found->label->group->peak.time, summary->name,
                                        kt_curve_name(found->label, arena)};
        summary->curve_unit = unit_of(found->label->group);
        summary->allowed.curve = found->label->group->tolerance;
    }
    return summary->name && (!found->label || summary->curve.target);
}

static bool spends_tolerance(const kt_curve_clip *clip) {
    bool spends = clip->measured && kt_has_world_tolerance(clip->plan.options);
    for (size_t i = 0; !spends && i < clip->plan.group_count; i++) {
        spends = clip->plan.groups[i].tolerance > 0;
    }
    return spends && !clip->plan.lossless;
}

/* ---- In the world */

/* Rigs differ in size, and so in tolerance. */
static double share_of(double error, double tolerance) {
    return tolerance > 0 ? error / tolerance : error;
}

/* Gives a clip's summary and detail what was measured on one rig, and the outcome too, wherever it
 * is the worst so far. `worst_shares` are the outcome's, for the world and for planted nodes. */
static bool describe_rig(kt_job *job, const kt_curve_clip *clip, const kt_rigged_clip *rig,
                         size_t index, double *worst_shares, kt_outcome *outcome) {
    kt_clip after = rig->after;
    kt_measurement measurement = rig->measurement;
    const kt_clip_versions version = {&after, &measurement};
    kt_outcome own = {
        .summary = {.tolerance = rig->tolerance, .comparison = outcome->summary.comparison}};
    if (!kt_summarize(job, &rig->scene, &version, clip->plan.options->planted, &own) ||
        (outcome->details && !kt_summarize_detail(job, &rig->scene, &version, &own))) {
        return false;
    }
    keytrim_summary *summary = &outcome->summary;
    const keytrim_allowed *allowed = &own.summary.allowed;
    keytrim_clip_summary *described = &outcome->clips[index];
    described->world = own.summary.world;
    described->planted = own.summary.planted;
    described->allowed.world = allowed->world;
    described->allowed.planted = allowed->planted;
    outcome->planted_share = own.planted_share;
    for (size_t kind = 0; kind < KT_EXCESS_KINDS && kt_has_world_tolerance(clip->plan.options);
         kind++) {
        kt_excess_raise(&outcome->excesses[kind], &own.excesses[kind]);
    }
    if (outcome->details) {
        own.details->frame = clip->plan.frame;
        own.details->curves = outcome->details[index].curves;
        own.details->curve_count = outcome->details[index].curve_count;
        outcome->details[index] = *own.details;
        for (size_t t = 0; t < after.track_count; t++) {
            own.details->curves[rig->works[t] - clip->plan.curves].node = after.tracks[t].node;
        }
    }
    const double shares[2] = {share_of(own.summary.world.error, rig->tolerance),
                              share_of(own.summary.planted.error, allowed->planted)};
    if (!summary->measured || shares[0] > worst_shares[0]) {
        worst_shares[0] = shares[0];
        summary->world = own.summary.world;
        summary->allowed.world = allowed->world;
        summary->size = own.summary.size;
        summary->tolerance = rig->tolerance;
        summary->percentile_99 = kt_percentile_99(&measurement, 1);
    }
    if (!summary->measured || shares[1] > worst_shares[1]) {
        worst_shares[1] = shares[1];
        summary->planted = own.summary.planted;
        summary->allowed.planted = allowed->planted;
    }
    summary->measured = true;
    return true;
}

static bool describe_world(kt_job *job, const kt_curve_clip *clips, size_t count,
                           kt_outcome *outcome) {
    double worst_shares[2] = {0};
    for (size_t c = 0; c < count; c++) {
        const kt_rigged_clip *found = clips[c].rigs;
        for (size_t r = 0; clips[c].measured && r < clips[c].rig_count; r++) {
            const kt_rigged_clip *rig = &clips[c].rigs[r];
            if (share_of(rig->measurement.world.error, rig->tolerance) >
                share_of(found->measurement.world.error, found->tolerance)) {
                found = rig;
            }
        }
        if (clips[c].measured) {
            if (!describe_rig(job, &clips[c], found, c, worst_shares, outcome)) {
                return false;
            }
        } else if (found && !outcome->summary.measured) {
            outcome->summary.size = found->scene.rig.size;
            outcome->summary.tolerance = found->tolerance;
        }
    }
    return true;
}

static void name_peak(kt_outcome *outcome, const keytrim_clip_summary *clip, double share) {
    outcome->summary.curve = clip->curve;
    outcome->summary.curve_unit = clip->curve_unit;
    outcome->summary.allowed.curve = clip->allowed.curve;
    outcome->excesses[KT_EXCESS_CURVE] =
        (kt_excess){share, clip->curve, clip->allowed.curve, clip->curve_unit};
}

bool kt_curve_clips_describe(kt_job *job, const kt_curve_clip *clips, size_t count,
                             kt_outcome *outcome) {
    keytrim_summary *summary = &outcome->summary;
    const bool detail = count && clips->plan.options->detail;
    outcome->clip_count = count;
    outcome->clips = kt_alloc(job->arena, count, sizeof *outcome->clips);
    outcome->details = detail ? kt_alloc(job->arena, count, sizeof *outcome->details) : NULL;
    if (!outcome->clips || (detail && !outcome->details)) {
        return kt_fail_memory(job->error);
    }
    worst overall = {0};
    summary->curve_unit = KEYTRIM_UNIT_ABSOLUTE;
    for (size_t i = 0; i < count; i++) {
        keytrim_clip_summary *clip = &outcome->clips[i];
        worst found = {0};
        if (!summarize_clip(&clips[i], job->arena, clip, &found) ||
            (detail && !detail_clip(&clips[i], job->arena, &outcome->details[i]))) {
            return kt_fail_memory(job->error);
        }
        if (found.label && raise_worst(&overall, found)) {
            name_peak(outcome, clip, found.share);
        }
        const bool changed = !summary->comparison && clip->keys_after != clip->keys_before;
        summary->changed = summary->changed || changed;
        summary->lossy = summary->lossy || (changed && spends_tolerance(&clips[i]));
    }
    outcome->unmatched_matters = outcome->unmatched_count > 0;
    outcome->nothing_matched = outcome->unmatched_matters && !overall.label;
    summary->within_tolerance =
        summary->comparison && overall.share <= 1 && !outcome->unmatched_count;
    return describe_world(job, clips, count, outcome);
}
