/* Reduces a clip's curves, each alone, within a norm of its own difference that implies its group's
 * bound. Then the last keys go, and every group is measured as it will play. */
#include "reduce/curves/curves.h"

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
    const double slope = exact ? 0 : plan->options->flat_slope;
    return (kt_flat_rule){slope, work->before.kind == KEYTRIM_CURVE_TOGGLE ? 0 : slope / 2};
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

/* The least length of a group's quaternion, less a margin for what lies between the samples. Where
 * it is very short, the keys are fixed instead. */
static double shortest_length(kt_arena *arena, const kt_curve_group *group) {
    kt_curve_player players[KT_CURVE_WIDTH];
    kt_sample_times runs[KT_CURVE_WIDTH];
    kt_sample_times keys;
    size_t count = 0;
    for (; count < KT_CURVE_WIDTH && group->members[count]; count++) {
        const kt_curve *curve = &group->members[count]->after.curve;
        players[count] = (kt_curve_player){.curve = curve};
        runs[count] = (kt_sample_times){curve->times, curve->count};
    }
    kt_sample_times_merge(arena, runs, count, &keys);
    double least = 1;
    for (size_t key = 1; key < keys.count; key++) {
        const float *times = keys.times + key - 1;
        double length = 1;
        for (int step = 0; step < 4; step++) {
            double squares = 0;
            for (size_t i = 0; i < count; i++) {
                const kt_components value =
                    kt_curve_at(&players[i], times[0] + ((double)times[1] - times[0]) * step / 4);
                squares += kt_total(value * value);
            }
            length = sqrt(squares) >= length ? length : sqrt(squares);
        }
        if (length >= shortest_quaternion) {
            least = fmin(least, length);
        } else {
            fix_keys_around(group, times);
        }
    }
    return 0.98 * least;
}

/* A bound on each member's difference that keeps the group's whole value within the tolerance. */
static kt_curve_bound member_bound(kt_arena *arena, const kt_curve_group *group) {
    kt_curve_bound bound = {group->metric, spent * group->tolerance};
    if (group->metric == KT_METRIC_EULER) {
        /* Three turns in a row are no further off than the sum of their errors, in any order. */
        bound.norm = KT_METRIC_SUM;
    } else if (group->metric == KT_METRIC_QUATERNION) {
        /* Moving a unit quaternion by sin(x) turns it by at most 2 x. */
        const double x = fmin(bound.limit * KT_DEGREE / 2, 1);
        bound =
            (kt_curve_bound){KT_METRIC_LENGTH, (x - x * x * x / 6) * shortest_length(arena, group)};
    }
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
    const kt_curve_pair pair = {{&work->before}, {after}, .metric = bound.norm};
    const float *times = work->after.curve.times;
    return kt_curve_error_between(&pair, times[from], times[to]).error <= bound.limit;
}

void kt_curve_start(kt_arena *arena, kt_curve_work *work, kt_flat_rule rule) {
    work->after = kt_edit_start(&work->before, arena);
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
    if (!work->reasons && work->before.count > 2) {
        kt_flat_drop_middle(&work->after, rule, arena);
    }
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
static void finish_curve(kt_arena *arena, const kt_curve_plan *plan, kt_curve_work *work,
                         kt_curve_bound bound) {
    const kt_curve *curve = &work->after.curve;
    kt_curve_edit flat = work->after;
    if (bound.limit > 0) {
        kt_flat_drop_middle(&flat, rule_of(plan, work), arena);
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
}

/* ---- One group */

/* With `exactly`, only keys go whose loss does not move the curve at all. */
static void start_group(kt_arena *arena, const kt_curve_plan *plan, const kt_curve_group *group,
                        bool exactly) {
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        kt_curve_work *work = group->members[i];
        if (work && (plan->lossless || !work->in_world)) {
            kt_curve_start(arena, work, exactly ? KT_EXACTLY_FLAT : rule_of(plan, work));
        }
    }
}

static void reduce_group(kt_job *job, void *context, size_t index) {
    const kt_curve_plan *plan = context;
    kt_curve_group *group = &plan->groups[index];
    group->peak = (kt_curve_peak){0};
    const bool lossy = tolerance_of(plan, group) > 0;
    assert(group->tolerance >= 0);
    start_group(job->arena, plan, group, lossy);
    const kt_curve_bound bound = lossy ? member_bound(job->arena, group) : (kt_curve_bound){0};
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        kt_curve_work *work = group->members[i];
        if (work && !(work->reasons & KT_STAYS_UNORDERED)) {
            work->errors = NULL;
            if (lossy) {
                KT_DISPATCH(kt_bounded_reduce)
                (job, &work->after, bound, work->has_copies, plan->options);
            }
            finish_curve(job->arena, plan, work, bound);
        }
    }
}

static void measure_group(kt_arena *arena, const kt_curve_plan *plan, kt_curve_group *group) {
    kt_curve_pair pair = {.metric = group->metric};
    bool same = true;
    bool playable = true;
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        kt_curve_work *work = group->members[i];
        if (work) {
            pair.before[i] = &work->before;
            pair.after[i] = &work->after.curve;
            same = same && kt_curve_equal(pair.before[i], pair.after[i]);
            playable = playable && kt_curve_is_playable(pair.before[i]) &&
                       kt_curve_is_playable(pair.after[i]);
        }
    }
    for (int i = 0; plan->options->detail && playable && !same && i < KT_CURVE_WIDTH; i++) {
        if (group->members[i]) {
            pair.errors[i] = group->members[i]->errors =
                kt_alloc_zeroed(arena, pair.before[i]->count, sizeof(float));
        }
    }
    group->peak = same || !playable ? (kt_curve_peak){.error = same ? 0 : INFINITY}
                                    : kt_curve_error_all(&pair, plan->length);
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

/* The bounds are proofs, but for what sampling says of weights and of a quaternion's length. A
 * group that measures over all the same gets its keys back, which cannot shorten the clip. */
static void verify_group(kt_job *job, void *context, size_t index) {
    const kt_curve_plan *plan = context;
    kt_curve_group *group = &plan->groups[index];
    if (may_have_moved(plan, group)) {
        measure_group(job->arena, plan, group);
    }
    if (tolerance_of(plan, group) > 0 && group->peak.error > group->tolerance) {
        start_group(job->arena, plan, group, true);
        measure_group(job->arena, plan, group);
    }
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        kt_curve_work *work = group->members[i];
        if (work && work->spare) {
            work->reasons = KT_STAYS_LENGTH;
        }
        if (work && plan->options->detail && !(work->reasons & KT_STAYS_UNORDERED)) {
            work->reasons |= kt_flat_explain_middle(&work->after, rule_of(plan, work));
        }
    }
}

/* ---- The editor's copies */

static void derive_copy(kt_arena *arena, const kt_curve_edit *source, kt_curve_work *copy) {
    copy->derived = true;
    kt_copy_derive(source, copy->axis, &copy->before, &copy->after, arena);
    kt_flat_drop_middle(&copy->after, KT_EXACTLY_FLAT, arena);
}

/* Angles that cannot follow their quaternions stay as they were, within the tolerance of them. */
static void derive_angles(kt_arena *arena, const kt_curve_plan *plan, const kt_curve_work *work) {
    kt_curve_work *const *angles = work->angles;
    const kt_curve_edit *const edits[] = {&angles[0]->after, &angles[1]->after, &angles[2]->after};
    const kt_curve_edit euler = kt_copy_to_euler(&work->after, &work->before, edits, arena);
    for (int c = 0; euler.curve.count && c < 3; c++) {
        derive_copy(arena, &euler, angles[c]);
        finish_curve(arena, plan, angles[c], (kt_curve_bound){0});
    }
}

static bool keeps_slack(const kt_curve_plan *plan, const kt_curve_work *copy,
                        const kt_curve *after) {
    const kt_curve_pair pair = {{&copy->before}, {after}, .metric = KT_METRIC_COMPONENT};
    return after->times[0] == copy->before.times[0] && after->values[0] == copy->before.values[0] &&
           kt_curve_error_all(&pair, plan->length).error <= copy->slack;
}

/* A copy with a bound of its own also loses the keys that it barely needs to match its source. It
 * is trimmed apart if following that would break the bound. */
static void keep_within(kt_job *job, const kt_curve_plan *plan, kt_curve_work *copy,
                        kt_curve_bound bound) {
    kt_curve_edit thinned = copy->after;
    if (copy->source->before.width > 1 && !copy->before.automatic) {
        const kt_curve_bound barely = {bound.norm, fmin(bound.limit / 10, KT_COPY_ROUNDING / 2)};
        KT_DISPATCH(kt_bounded_reduce)
        (job, &thinned, barely, false, &(keytrim_options){.keep_values = true});
    }
    if (keeps_slack(plan, copy, &thinned.curve)) {
        copy->after = thinned;
    } else if (!keeps_slack(plan, copy, &copy->after.curve)) {
        kt_curve_start(job->arena, copy, KT_EXACTLY_FLAT);
        KT_DISPATCH(kt_bounded_reduce)(job, &copy->after, bound, false, plan->options);
    }
}

static void derive_task(kt_job *job, void *context, size_t index) {
    const kt_curve_plan *plan = context;
    kt_curve_work *work = &plan->curves[index];
    const kt_curve_work *source = work->source;
    const kt_curve_bound bound = {KT_METRIC_COMPONENT, spent * work->slack};
    const bool changed = work->follows && has_changed(source);
    if (kt_is_angle_copy(work)) {
        if (changed && work == source->angles[0] && source->angles[1] && source->angles[2]) {
            derive_angles(job->arena, plan, source);
        }
    } else if (changed || (work->follows && work->slack > 0)) {
        if (changed) {
            derive_copy(job->arena, &source->after, work);
        }
        if (work->slack > 0) {
            keep_within(job, plan, work, bound);
        }
        finish_curve(job->arena, plan, work, bound);
    }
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

void kt_curves_reduce(kt_job *job, kt_curve_plan *plan) {
    kt_job reducing = kt_job_within(job, job->arena, 0, 0.75);
    kt_job verifying = kt_job_within(job, job->arena, 0.75, 0.95);
    kt_job deriving = kt_job_within(job, job->arena, 0.95, 1);
    kt_job_each(&reducing, plan->group_count, reduce_group, plan);
    drop_spare(plan);
    kt_job_each(&verifying, plan->group_count, verify_group, plan);
    kt_job_each(&deriving, plan->lossless ? 0 : plan->curve_count, derive_task, plan);
    drop_spare(plan);
}

static void measure_task(kt_job *job, void *context, size_t index) {
    const kt_curve_plan *plan = context;
    kt_curve_group *group = &plan->groups[index];
    const kt_curve_work *first = group->members[0];
    if (!first || !(first->in_world || first->derived)) {
        measure_group(job->arena, plan, group);
    }
}

void kt_curves_measure(kt_job *job, kt_curve_plan *plan) {
    kt_job_each(job, plan->group_count, measure_task, plan);
}
