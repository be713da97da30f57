/* Reduces a clip's curves, each alone, within a norm of its own difference that implies its group's
 * bound. Then the last keys go, and every group is measured as it will play. */
#include "reduce/curves/curves.h"

#include <assert.h>
#include <string.h>

#include "anim/math.h"
#include "reduce/curves/hermite.h"
#include "reduce/curves/shape.h"

/* The share of a tolerance that is spent. The rest covers rounding, ours and a checker's. */
static const double spent = 0.999;

/* A quaternion this short is between opposite signs, where a small change turns it far. A lower
 * value fixes fewer keys, but tightens the bound on the whole curve. */
static const double shortest_quaternion = 0.5;

static kt_curve_pair pair_of(const kt_curve_group *group) {
    kt_curve_pair pair = {.metric = group->metric};
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        if (group->members[i]) {
            pair.before.curves[i] = &group->members[i]->before;
            pair.after.curves[i] = &group->members[i]->after.curve;
        }
    }
    return pair;
}

/* ---- From a group's tolerance to each curve's bound */

static void fix_keys_around(const kt_curve_group *group, double time) {
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        if (group->members[i]) {
            const kt_curve_edit *edit = &group->members[i]->after;
            const uint32_t key = kt_curve_find(&edit->curve, time);
            edit->flags[key] |= KT_KEY_FIXED;
            edit->flags[key + 1 < edit->curve.count ? key + 1 : key] |= KT_KEY_FIXED;
        }
    }
}

/* The least length of a group's quaternion along the keys of `curve`, leaving out places where it
 * is very short: the keys around those are fixed instead. */
static double shortest_along(const kt_curve_group *group, const kt_curve *curve) {
    const kt_curve_bundle bundle = pair_of(group).after;
    double least = 1;
    for (size_t step = 0; step / 4 + 1 < curve->count; step++) {
        const float *times = curve->times + step / 4;
        const double time = times[0] + ((double)times[1] - times[0]) * (double)(step % 4) / 4;
        double value[KT_CURVE_WIDTH];
        kt_bundle_sample(&bundle, time, value);
        const double length = kt_curve_norm(KT_METRIC_LENGTH, value, KT_CURVE_WIDTH);
        if (length >= shortest_quaternion) {
            least = fmin(least, length);
        } else {
            fix_keys_around(group, time);
        }
    }
    return least;
}

/* The same along all the members' keys, less a margin for what lies between the samples. */
static double shortest_length(const kt_curve_group *group) {
    const kt_curve *first = &group->members[0]->after.curve;
    assert(first->width == 4 || (group->members[1] && group->members[2] && group->members[3]));
    double least = shortest_along(group, first);
    for (int i = 1; i < KT_CURVE_WIDTH && group->members[i]; i++) {
        const kt_curve *curve = &group->members[i]->after.curve;
        if (curve->count != first->count ||
            memcmp(curve->times, first->times, curve->count * sizeof *curve->times) != 0) {
            least = fmin(least, shortest_along(group, curve));
        }
    }
    return 0.98 * least;
}

/* A bound on the difference of the group's whole value that keeps it within the tolerance. */
static kt_curve_bound group_bound(const kt_curve_group *group) {
    const double tolerance = spent * group->tolerance;
    if (group->metric == KT_METRIC_EULER) {
        /* Three turns in a row are no further off than the sum of their errors, in any order. */
        return (kt_curve_bound){KT_METRIC_SUM, tolerance};
    }
    if (group->metric == KT_METRIC_QUATERNION) {
        /* Moving a unit quaternion by sin(x) turns it by at most 2 x. */
        const double x = fmin(tolerance * KT_DEGREE / 2, 1);
        return (kt_curve_bound){KT_METRIC_LENGTH, (x - x * x * x / 6) * shortest_length(group)};
    }
    return (kt_curve_bound){group->metric, tolerance};
}

/* Whether a tolerance could change how a curve plays. */
static bool can_change(const kt_curve_work *work) {
    const kt_curve *curve = &work->after.curve;
    const kt_flat_rule exact = {0, 0};
    return curve->count > 2 || (curve->count == 2 && (!kt_curve_repeats(curve, 0, 1) ||
                                                      kt_flat_obstacle(curve, 0, 1, exact)));
}

/* Each member's part of the group's bound. */
static kt_curve_bound member_bound(const kt_curve_group *group) {
    kt_curve_bound bound = group_bound(group);
    double moving = 0;
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        moving += group->members[i] && can_change(group->members[i]);
    }
    if (moving > 1 && bound.norm != KT_METRIC_COMPONENT) {
        bound.limit /= bound.norm == KT_METRIC_LENGTH ? sqrt(moving) : moving;
    }
    return bound;
}

/* ---- One curve */

static bool plays_within(const kt_curve_work *work, const kt_curve *after, kt_curve_bound bound,
                         uint32_t from, uint32_t to) {
    const kt_curve_pair pair = {
        .before = {{&work->before}}, .after = {{after}}, .metric = bound.norm};
    const float *times = work->after.curve.times;
    return kt_curve_error_between(&pair, times[from], times[to]).error <= bound.limit;
}

/* Starts a curve's edit, and applies the rules for middle keys. */
static bool start_curve(kt_job *job, kt_curve_work *work, kt_flat_rule rule) {
    if (!kt_curve_edit_start(&work->after, &work->before, job->arena)) {
        return kt_fail_memory(job->error);
    }
    for (uint32_t i = 0; i < work->pinned_count; i++) {
        work->after.flags[work->pinned[i]] |= KT_KEY_PINNED;
    }
    work->spare = 0;
    work->reasons = kt_curve_is_ordered(&work->before) ? 0 : KT_STAYS_UNORDERED;
    return work->reasons || kt_flat_drop_middle(&work->after, rule, job->arena) ||
           kt_fail_memory(job->error);
}

/* Spends a curve's bound. That can leave flat runs, which go too if the bound still holds. */
static bool fit_curve(kt_job *job, const keytrim_options *options, kt_curve_work *work,
                      kt_curve_bound bound) {
    if (!kt_hermite_reduce(job, &work->after, bound, options->keep_values)) {
        return false;
    }
    kt_curve_edit flat = work->after;
    if (!kt_flat_drop_middle(&flat, kt_flat_rule_for(&work->before, options->flat_slope),
                             job->arena)) {
        return kt_fail_memory(job->error);
    }
    if (flat.curve.count < work->after.curve.count &&
        plays_within(work, &flat.curve, bound, 0, work->after.curve.count - 1)) {
        work->after = flat;
    }
    return true;
}

/* What keeps a curve from ending before its key `last`, the clip's length aside. The last value is
 * a pose, so a bound changes it only where the curve never leaves its first. */
static unsigned last_obstacle(const keytrim_options *options, const kt_curve_work *work,
                              uint32_t last, kt_curve_bound bound) {
    kt_curve shorter = work->after.curve;
    const kt_flat_rule rule = kt_flat_rule_for(&shorter, options->flat_slope);
    const bool repeats = kt_curve_repeats(&shorter, last - 1, last);
    const unsigned not_flat = kt_flat_obstacle(&shorter, last - 1, last, rule);
    const bool loosely = bound.limit > 0 && !kt_segment_is_fixed(&shorter, last - 1) &&
                         !(work->after.flags[last] & KT_KEY_FIXED);
    if (loosely ? !repeats && last > 1 : !repeats || not_flat) {
        return not_flat ? not_flat : KT_STAYS_SLOPE;
    }
    if (work->after.flags[last] & KT_KEY_PINNED) {
        return KT_STAYS_PINNED;
    }
    if (shorter.pre_wrap != KEYTRIM_WRAP_CLAMP || shorter.post_wrap != KEYTRIM_WRAP_CLAMP) {
        return KT_STAYS_WRAP;
    }
    if (options->keep_last_keys) {
        return KT_STAYS_LAST;
    }
    const uint32_t until = repeats ? last : shorter.count - 1;
    shorter.count = last;
    if (bound.limit > 0 && !plays_within(work, &shorter, bound, last - 1, until)) {
        return not_flat ? not_flat : KT_STAYS_TOLERANCE;
    }
    return 0;
}

static void count_spare(const keytrim_options *options, kt_curve_work *work, kt_curve_bound bound) {
    const kt_curve *curve = &work->after.curve;
    for (uint32_t count = curve->count; count > 1; count--) {
        const unsigned obstacle = last_obstacle(options, work, count - 1, bound);
        if (obstacle) {
            work->reasons |= kt_curve_repeats(curve, count - 2, count - 1) ? obstacle : 0;
            return;
        }
        work->spare++;
    }
}

/* ---- One group */

/* With `exactly`, only keys go whose loss does not move the curve at all. */
static bool start_group(kt_job *job, const kt_curve_plan *plan, const kt_curve_group *group,
                        bool exactly) {
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        kt_curve_work *work = group->members[i];
        const double flat_slope = exactly ? 0 : plan->options->flat_slope;
        if (work && !start_curve(job, work, kt_flat_rule_for(&work->before, flat_slope))) {
            return false;
        }
    }
    return true;
}

static bool reduce_group(kt_job *job, void *context, size_t index) {
    const kt_curve_plan *plan = context;
    const kt_curve_group *group = &plan->groups[index];
    const bool lossy = group->tolerance > 0;
    assert(group->tolerance >= 0);
    if (!start_group(job, plan, group, lossy)) {
        return false;
    }
    const kt_curve_bound bound = lossy ? member_bound(group) : (kt_curve_bound){0};
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        kt_curve_work *work = group->members[i];
        if (work && !(work->reasons & KT_STAYS_UNORDERED)) {
            kt_job part = kt_job_within(job, job->arena, (double)i / KT_CURVE_WIDTH,
                                        (i + 1.0) / KT_CURVE_WIDTH);
            if (lossy && !fit_curve(&part, plan->options, work, bound)) {
                return false;
            }
            count_spare(plan->options, work, bound);
        }
    }
    return true;
}

static bool measure_group(kt_job *job, const kt_curve_plan *plan, kt_curve_group *group) {
    kt_curve_pair pair = pair_of(group);
    bool same = true;
    bool playable = true;
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        const kt_curve *before = pair.before.curves[i];
        const kt_curve *after = pair.after.curves[i];
        same = same && (!before || kt_curve_equal(before, after));
        playable =
            playable && (!before || (kt_curve_is_playable(before) && kt_curve_is_playable(after)));
    }
    if (same || !playable) {
        group->peak = (kt_curve_peak){.error = same ? 0 : INFINITY};
        return true;
    }
    for (int i = 0; plan->options->detail && i < KT_CURVE_WIDTH; i++) {
        kt_curve_work *work = group->members[i];
        if (work) {
            work->errors = kt_alloc_zeroed(job->arena, work->before.count, sizeof *work->errors);
            pair.errors[i] = work->errors;
            if (!work->errors) {
                return kt_fail_memory(job->error);
            }
        }
    }
    group->peak = kt_curve_error_all(&pair, plan->length);
    return true;
}

static bool may_have_moved(const kt_curve_plan *plan, const kt_curve_group *group) {
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        const kt_curve_work *work = group->members[i];
        if (work && work->after.curve.count < work->before.count &&
            (group->tolerance > 0 || kt_flat_may_bulge(&work->before, plan->options->flat_slope))) {
            return true;
        }
    }
    return false;
}

static void explain_curve(const kt_curve_plan *plan, kt_curve_work *work) {
    if (work->spare) {
        work->reasons = KT_STAYS_LENGTH;
    }
    if (plan->options->detail && !(work->reasons & KT_STAYS_UNORDERED)) {
        work->reasons |= kt_flat_explain_middle(
            &work->after, kt_flat_rule_for(&work->before, plan->options->flat_slope));
    }
}

/* The bounds are proofs, but for what sampling says of weights and of a quaternion's length. A
 * group that measures over all the same gets its keys back, which cannot shorten the clip. */
static bool verify_group(kt_job *job, void *context, size_t index) {
    const kt_curve_plan *plan = context;
    kt_curve_group *group = &plan->groups[index];
    if (may_have_moved(plan, group) && !measure_group(job, plan, group)) {
        return false;
    }
    if (group->tolerance > 0 && group->peak.error > group->tolerance &&
        !(start_group(job, plan, group, true) && measure_group(job, plan, group))) {
        return false;
    }
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        if (group->members[i]) {
            explain_curve(plan, group->members[i]);
        }
    }
    return true;
}

bool kt_curves_reduce(kt_job *job, kt_curve_plan *plan) {
    kt_job reducing = kt_job_within(job, job->arena, 0, 0.8);
    kt_job verifying = kt_job_within(job, job->arena, 0.8, 1);
    if (!kt_job_run(&reducing, plan->group_count, reduce_group, plan)) {
        return false;
    }
    kt_curves_drop_spare(plan);
    return kt_job_run(&verifying, plan->group_count, verify_group, plan);
}

static bool measure_task(kt_job *job, void *context, size_t index) {
    const kt_curve_plan *plan = context;
    return measure_group(job, plan, &plan->groups[index]);
}

bool kt_curves_measure(kt_job *job, kt_curve_plan *plan) {
    return kt_job_run(job, plan->group_count, measure_task, plan);
}

/* ---- Keeping the clip's length */

/* Some versions of Unity add a frame to reference curves, so each copy has two possible ends. A
 * last key goes only if some curve still reaches each of them. */
enum { END_COUNT = 2 * KT_CURVE_COPIES };

typedef struct clip_end {
    float time;
    size_t holders; /* curves that end then */
} clip_end;

/* Where a curve ends as end number `index` counts it; 0 if it is not part of that copy. */
static float end_of(const kt_curve_plan *plan, const kt_curve_work *work, int index) {
    const bool counts = work->copies & 1U << index / 2;
    return counts ? kt_curve_end(&work->after.curve, index % 2 ? plan->frame : 0) : 0;
}

static void find_ends(const kt_curve_plan *plan, clip_end *ends) {
    for (size_t i = 0; i < plan->curve_count; i++) {
        for (int e = 0; e < END_COUNT; e++) {
            const float time = end_of(plan, &plan->curves[i], e);
            if (time > ends[e].time) {
                ends[e] = (clip_end){time, 0};
            }
            ends[e].holders += time == ends[e].time;
        }
    }
}

static bool drop_last_key(const kt_curve_plan *plan, kt_curve_work *work, clip_end *ends) {
    bool shortens[END_COUNT];
    for (int e = 0; e < END_COUNT; e++) {
        shortens[e] = end_of(plan, work, e) == ends[e].time;
    }
    work->after.curve.count--;
    for (int e = 0; e < END_COUNT; e++) {
        shortens[e] = shortens[e] && end_of(plan, work, e) < ends[e].time;
        if (shortens[e] && ends[e].holders == 1) {
            work->after.curve.count++;
            return false;
        }
    }
    for (int e = 0; e < END_COUNT; e++) {
        ends[e].holders -= shortens[e];
    }
    return true;
}

void kt_curves_drop_spare(kt_curve_plan *plan) {
    clip_end ends[END_COUNT] = {{0}};
    find_ends(plan, ends);
    for (size_t i = 0; i < plan->curve_count; i++) {
        kt_curve_work *work = &plan->curves[i];
        while (work->spare && drop_last_key(plan, work, ends)) {
            work->spare--;
        }
    }
}
