/* Tells the user what the options did not reach in a clip of curves, and why. */
#include <inttypes.h>

#include "rules/curves.h"

const char *kt_curve_name(const kt_curve_label *label, kt_arena *arena) {
    return kt_sprintf(arena, "%s%s%s%s%s", label->section, *label->section ? " " : "", label->path,
                      *label->path && *label->attribute ? ":" : "", label->attribute);
}

static bool is_unordered(const kt_curve_work *work) {
    return work->reasons & KT_STAYS_UNORDERED;
}

static bool is_stale(const kt_curve_work *work) {
    return work->stale && work->after.curve.count;
}

/* Says `what` of the first curve that `test` finds. */
static void warn_of(kt_job *job, const kt_curve_clip *clip, bool (*test)(const kt_curve_work *),
                    const char *code, const char *what) {
    size_t count = 0;
    const kt_curve_label *first = NULL;
    for (size_t i = 0; i < clip->plan.curve_count; i++) {
        if (test(&clip->plan.curves[i]) && !count++) {
            first = &clip->labels[i];
        }
    }
    if (first) {
        kt_job_warn(job, code, "clip \"%s\": the keys of \"%s\"%s %s", clip->name,
                    kt_curve_name(first, job->arena), count > 1 ? " and of other curves" : "",
                    what);
    }
}

void kt_curve_clip_warn(kt_job *job, const kt_curve_clip *clip) {
    const keytrim_options *options = clip->plan.options;
    const bool in_world = kt_has_world_tolerance(options);
    warn_of(job, clip, is_unordered, "left-alone",
            "are left as they are, since their times do not increase");
    if (options->drop_editor_curves || options->curve_rule_count || in_world) {
        warn_of(job, clip, is_stale, "editor-curves-stale",
                "differ from the curves that play, so neither gets a tolerance");
    }
    if (clip->lossless_because) {
        kt_job_warn(job, "no-rig", "clip \"%s\": %s Transform curves get no world tolerance: %s",
                    clip->name, clip->measured ? "some" : "its", clip->lossless_because);
    } else if (clip->unfollowed && in_world) {
        kt_job_warn(job, "stays-lossless",
                    "clip \"%s\": \"%s\" moves its object in a way that cannot be followed, so "
                    "the joints above and below it stay lossless",
                    clip->name, kt_curve_name(clip->unfollowed, job->arena));
    }
    kt_pins_warn(job, &clip->pins, clip->name, clip->plan.frame);
}

/* ---- Keys that no tolerance reached */

enum { POSITIONS, ROTATIONS, SCALES, MUSCLES, OTHERS, SORT_COUNT };

static const char *const advice[SORT_COUNT] = {"position=1mm", "rotation=0.5deg", "scale=0.001abs",
                                               "muscle=0.5deg", "ATTRIBUTE=1%"};

/* SORT_COUNT for a curve that no tolerance may change. */
static int sort_of(const kt_curve_label *label, keytrim_curve_kind kind) {
    switch (kind) {
    case KEYTRIM_CURVE_POSITION:
        return POSITIONS;
    case KEYTRIM_CURVE_QUATERNION:
    case KEYTRIM_CURVE_EULER:
        return ROTATIONS;
    case KEYTRIM_CURVE_SCALE:
        return SCALES;
    case KEYTRIM_CURVE_FLOAT:
        return label->muscle_degrees > 0 ? MUSCLES : OTHERS;
    default:
        return SORT_COUNT;
    }
}

void kt_curve_clips_warn_unreached(kt_job *job, const kt_curve_clip *clips, size_t count) {
    uint64_t keys[SORT_COUNT + 1] = {0};
    const char *example = NULL;
    for (const kt_curve_clip *clip = clips; clip != clips + count; clip++) {
        for (size_t i = 0; i < clip->plan.curve_count; i++) {
            const kt_curve_work *work = &clip->plan.curves[i];
            /* Only the first copy of the motion plays, and a tolerance has little to take from two
             * keys. */
            if (!clip->labels[i].reached && work->copies & 1 && work->after.curve.count > 2) {
                const int sort = sort_of(&clip->labels[i], work->before.kind);
                keys[sort] += work->after.curve.count;
                example = !example && sort == OTHERS ? clip->labels[i].attribute : example;
            }
        }
    }
    uint64_t total = 0;
    kt_buffer flags = {.arena = job->arena};
    for (int sort = 0; sort < SORT_COUNT; sort++) {
        if (keys[sort]) {
            kt_buffer_format(&flags, "%s--curve-tolerance %s would reach %" PRIu64,
                             total ? ", " : "", advice[sort], keys[sort]);
            total += keys[sort];
        }
    }
    if (example) {
        kt_buffer_format(&flags, ", such as those of \"%s\"", example);
    }
    if (total) {
        kt_job_warn(job, "tolerance-unreached",
                    "no tolerance reached %" PRIu64 " keys that play: %s", total, flags.data);
    }
}
