/* Reduces a clip's curves, each alone, within a norm of its own difference that implies its group's
 * bound. Then the last keys go, and every group is measured as it will play. */
#include "reduce/curves/curves.h"

#include <assert.h>
#include <string.h>

#include "anim/math.h"
#include "reduce/curves/copies.h"
#include "reduce/curves/hermite.h"
#include "reduce/curves/shape.h"

/* The share of a tolerance that is spent. The rest covers rounding, ours and a checker's. */
static const double spent = 0.999;

/* A quaternion this short is between opposite signs, where a small change turns it far. A lower
 * value fixes fewer keys, but tightens the bound on the whole curve. */
static const double shortest_quaternion = 0.5;

static double tolerance_of(const kt_curve_plan *plan, const kt_curve_group *group) {
    return plan->lossless ? 0 : group->tolerance;
}

/* The bulge that the flat slope allows is in a curve's own unit, which a rig may magnify. So it is
 * not allowed to a curve in the world, nor to a copy that has no bound to measure it by. */
static kt_flat_rule rule_of(const kt_curve_plan *plan, const kt_curve_work *work) {
    const bool exact = !plan->lossless && (work->in_world || (work->follows && work->slack == 0));
    return kt_flat_rule_for(&work->before, exact ? 0 : plan->options->flat_slope);
}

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

/* Fixes each member's keys from the last at or before one time to the first at or after another. */
static void fix_keys_around(const kt_curve_group *group, const float *times) {
    for (int i = 0; i < KT_CURVE_WIDTH && group->members[i]; i++) {
        const kt_curve_edit *edit = &group->members[i]->after;
        uint32_t key = kt_curve_find(&edit->curve, times[0]);
        do {
            edit->flags[key] |= KT_KEY_FIXED;
        } while (edit->curve.times[key] < times[1] && ++key < edit->curve.count);
    }
}

/* The least length of a group's quaternion along the keys of `curve`, leaving out segments where it
 * is very short: their keys are fixed instead. */
static double shortest_along(const kt_curve_group *group, const kt_curve *curve) {
    const kt_curve_bundle bundle = pair_of(group).after;
    double least = 1;
    for (uint32_t key = 1; key < curve->count; key++) {
        const float *times = curve->times + key - 1;
        double length = 1;
        for (int step = 0; step < 4; step++) {
            double value[KT_CURVE_WIDTH];
            kt_bundle_sample(&bundle, times[0] + ((double)times[1] - times[0]) * step / 4, value);
            const double here = kt_curve_norm(KT_METRIC_LENGTH, value, KT_CURVE_WIDTH);
            length = here >= length ? length : here;
        }
        if (length >= shortest_quaternion) {
            least = fmin(least, length);
        } else {
            fix_keys_around(group, times);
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
            (curve->count &&
             memcmp(curve->times, first->times, curve->count * sizeof *curve->times) != 0)) {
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

/* Each member's part of the group's bound. */
static kt_curve_bound member_bound(const kt_curve_group *group) {
    kt_curve_bound bound = group_bound(group);
    double moving = 0;
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        moving += group->members[i] && !kt_curve_is_constant(&group->members[i]->before);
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

bool kt_curve_start(kt_job *job, kt_curve_work *work, kt_flat_rule rule) {
    if (!kt_curve_edit_start(&work->after, &work->before, job->arena)) {
        return kt_fail_memory(job->error);
    }
    for (uint32_t i = 0; i < work->pinned_count; i++) {
        work->after.flags[work->pinned[i]] |= KT_KEY_PINNED;
    }
    for (uint32_t i = 0; i < work->before.count && work->before.times[i] <= work->fixed_until;
         i++) {
        work->after.flags[i] |= i ? KT_KEY_FIXED : 0;
    }
    work->spare = 0;
    work->derived = false;
    work->reasons = kt_curve_is_ordered(&work->before) ? 0 : KT_STAYS_UNORDERED;
    return work->reasons || kt_flat_drop_middle(&work->after, rule, job->arena) ||
           kt_fail_memory(job->error);
}

/* What keeps a curve from ending before its key `last`, which repeats the one before, the clip's
 * length aside. */
static unsigned last_obstacle(const kt_curve_plan *plan, const kt_curve_work *work, uint32_t last,
                              kt_curve_bound bound) {
    kt_curve shorter = work->after.curve;
    const unsigned not_flat = kt_flat_obstacle(&shorter, last - 1, last, rule_of(plan, work));
    if (not_flat) {
        return not_flat;
    }
    if (work->after.flags[last] & KT_KEY_PINNED) {
        return KT_STAYS_PINNED;
    }
    if (shorter.pre_wrap != KEYTRIM_WRAP_CLAMP || shorter.post_wrap != KEYTRIM_WRAP_CLAMP) {
        return KT_STAYS_WRAP;
    }
    if (plan->options->keep_last_keys) {
        return KT_STAYS_LAST;
    }
    shorter.count = last;
    return bound.limit > 0 && !plays_within(work, &shorter, bound, last - 1, last)
               ? KT_STAYS_TOLERANCE
               : 0;
}

/* The last steps for a curve whose middle keys are chosen. A new shape can have flat runs, which go
 * too if the bound still holds. Then the keys that its end could spare are counted. */
static bool finish_curve(kt_job *job, const kt_curve_plan *plan, kt_curve_work *work,
                         kt_curve_bound bound) {
    const kt_curve *curve = &work->after.curve;
    kt_curve_edit flat = work->after;
    if (bound.limit > 0 && !kt_flat_drop_middle(&flat, rule_of(plan, work), job->arena)) {
        return kt_fail_memory(job->error);
    }
    if (flat.curve.count < curve->count &&
        plays_within(work, &flat.curve, bound, 0, curve->count - 1)) {
        work->after = flat;
    }
    work->spare = work->reasons = 0;
    for (uint32_t count = curve->count;
         !work->reasons && count > 1 && kt_curve_repeats(curve, count - 2, count - 1); count--) {
        work->reasons = last_obstacle(plan, work, count - 1, bound);
        work->spare += !work->reasons;
    }
    return true;
}

/* ---- One group */

/* With `exactly`, only keys go whose loss does not move the curve at all. */
static bool start_group(kt_job *job, const kt_curve_plan *plan, const kt_curve_group *group,
                        bool exactly) {
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        kt_curve_work *work = group->members[i];
        if (work && (plan->lossless || !work->in_world) &&
            !kt_curve_start(job, work, exactly ? (kt_flat_rule){0, 0} : rule_of(plan, work))) {
            return false;
        }
    }
    return true;
}

static bool reduce_group(kt_job *job, void *context, size_t index) {
    const kt_curve_plan *plan = context;
    kt_curve_group *group = &plan->groups[index];
    group->peak = (kt_curve_peak){0};
    const bool lossy = tolerance_of(plan, group) > 0;
    assert(group->tolerance >= 0);
    if (!start_group(job, plan, group, lossy)) {
        return false;
    }
    const kt_curve_bound bound = lossy ? member_bound(group) : (kt_curve_bound){0};
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        kt_curve_work *work = group->members[i];
        if (work && !(work->reasons & KT_STAYS_UNORDERED)) {
            work->errors = NULL;
            if ((lossy && !KT_DISPATCH(kt_bounded_reduce)(job, &work->after, bound,
                                                          work->has_copies, plan->options)) ||
                !finish_curve(job, plan, work, bound)) {
                return false;
            }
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

static bool has_changed(const kt_curve_work *work) {
    bool changed = work->after.curve.count < work->before.count;
    for (uint32_t i = 0; !changed && i < work->after.curve.count; i++) {
        changed = work->after.flags[i] & KT_KEY_REFITTED;
    }
    return changed;
}

static bool may_have_moved(const kt_curve_plan *plan, const kt_curve_group *group) {
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        const kt_curve_work *work = group->members[i];
        if (work && has_changed(work) && (plan->lossless || !work->in_world) &&
            (tolerance_of(plan, group) > 0 ||
             kt_flat_may_bulge(&work->before, plan->options->flat_slope))) {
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
        work->reasons |= kt_flat_explain_middle(&work->after, rule_of(plan, work));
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
    if (tolerance_of(plan, group) > 0 && group->peak.error > group->tolerance &&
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

/* ---- The editor's copies */

static bool derive_copy(kt_job *job, const kt_curve_edit *source, kt_curve_work *copy) {
    copy->derived = true;
    return (kt_copy_derive(source, copy->axis, &copy->before, &copy->after, job->arena) &&
            kt_flat_drop_middle(&copy->after, (kt_flat_rule){0, 0}, job->arena)) ||
           kt_fail_memory(job->error);
}

/* Angles that cannot follow their quaternions stay as they were, within the tolerance of them. */
static bool derive_angles(kt_job *job, const kt_curve_plan *plan, const kt_curve_work *work) {
    kt_curve_work *const *angles = work->angles;
    const kt_curve_edit *const edits[] = {&angles[0]->after, &angles[1]->after, &angles[2]->after};
    kt_curve_edit euler;
    bool done = kt_copy_to_euler(&work->after, &work->before, edits, &euler, job->arena) ||
                kt_fail_memory(job->error);
    for (int c = 0; done && euler.curve.count && c < 3; c++) {
        done = derive_copy(job, &euler, angles[c]) &&
               finish_curve(job, plan, angles[c], (kt_curve_bound){0});
    }
    return done;
}

static bool keeps_slack(const kt_curve_plan *plan, const kt_curve_work *copy,
                        const kt_curve *after) {
    const kt_curve_pair pair = {
        .before = {{&copy->before}}, .after = {{after}}, .metric = KT_METRIC_COMPONENT};
    return after->times[0] == copy->before.times[0] && after->values[0] == copy->before.values[0] &&
           kt_curve_error_all(&pair, plan->length).error <= copy->slack;
}

/* A copy with a bound of its own also loses the keys that it barely needs to match its source. It
 * is trimmed apart if following that would break the bound. */
static bool follow_within(kt_job *job, const kt_curve_plan *plan, kt_curve_work *copy) {
    const kt_curve_bound bound = {KT_METRIC_COMPONENT, spent * copy->slack};
    if (has_changed(copy->source) && !derive_copy(job, &copy->source->after, copy)) {
        return false;
    }
    kt_curve_edit thinned = copy->after;
    keytrim_options deleting = *plan->options;
    deleting.keep_values = true;
    if (copy->source->before.width > 1 && !copy->before.automatic &&
        !KT_DISPATCH(kt_bounded_reduce)(
            job, &thinned,
            (kt_curve_bound){bound.norm, fmin(bound.limit / 10, KT_COPY_ROUNDING / 2)}, false,
            &deleting)) {
        return false;
    }
    if (keeps_slack(plan, copy, &thinned.curve)) {
        copy->after = thinned;
    } else if (!keeps_slack(plan, copy, &copy->after.curve) &&
               !(kt_curve_start(job, copy, (kt_flat_rule){0, 0}) &&
                 KT_DISPATCH(kt_bounded_reduce)(job, &copy->after, bound, false, plan->options))) {
        return false;
    }
    return finish_curve(job, plan, copy, bound);
}

static bool derive_task(kt_job *job, void *context, size_t index) {
    const kt_curve_plan *plan = context;
    kt_curve_work *work = &plan->curves[index];
    const kt_curve_work *source = work->source;
    if (!work->follows) {
        return true;
    }
    if (kt_is_angle_copy(work)) {
        return work != source->angles[0] || !source->angles[1] || !source->angles[2] ||
               !has_changed(source) || derive_angles(job, plan, source);
    }
    if (work->slack > 0) {
        return follow_within(job, plan, work);
    }
    return !has_changed(source) || (derive_copy(job, &source->after, work) &&
                                    finish_curve(job, plan, work, (kt_curve_bound){0}));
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

/* Removes as many `spare` keys as can go without changing where any copy ends. */
static void drop_spare(kt_curve_plan *plan) {
    clip_end ends[END_COUNT] = {{0}};
    find_ends(plan, ends);
    for (size_t i = 0; i < plan->curve_count; i++) {
        kt_curve_work *work = &plan->curves[i];
        while (work->spare && drop_last_key(plan, work, ends)) {
            work->spare--;
        }
    }
}

/* ---- The whole clip */

bool kt_curves_reduce(kt_job *job, kt_curve_plan *plan) {
    kt_job reducing = kt_job_within(job, job->arena, 0, 0.75);
    kt_job verifying = kt_job_within(job, job->arena, 0.75, 0.95);
    kt_job deriving = kt_job_within(job, job->arena, 0.95, 1);
    if (!kt_job_run(&reducing, plan->group_count, reduce_group, plan)) {
        return false;
    }
    drop_spare(plan);
    if (!kt_job_run(&verifying, plan->group_count, verify_group, plan) ||
        (!plan->lossless && !kt_job_run(&deriving, plan->curve_count, derive_task, plan))) {
        return false;
    }
    drop_spare(plan);
    return true;
}

static bool measure_task(kt_job *job, void *context, size_t index) {
    const kt_curve_plan *plan = context;
    kt_curve_group *group = &plan->groups[index];
    const kt_curve_work *first = group->members[0];
    return (first && (first->in_world || first->derived)) || measure_group(job, plan, group);
}

bool kt_curves_measure(kt_job *job, kt_curve_plan *plan) {
    return kt_job_run(job, plan->group_count, measure_task, plan);
}
