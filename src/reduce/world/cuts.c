/* Keeping a window's violations, and turning them into the points and limits of its next fit. */
#include "reduce/world/window.h"

#include <string.h>

/* No constraint tightens a limit by more, so that squared errors still fit a float. */
#define TIGHTEST 1e4F

/* A span that cannot pass is kept all the same, and may start from a refitted value that no tighter
 * limit moves. So after this many strays, a joint and those above it only lose keys. */
enum { STRAYS_TO_KEEP_VALUES = 4 };

static void add_time(kt_arena *arena, kt_window *window, float time) {
    const size_t count = window->samples.count;
    const size_t at = kt_sample_times_find(window->samples, time);
    if (at == 0 || at == count || window->samples.times[at] == time) {
        return;
    }
    float *times = kt_alloc(arena, kt_padded(count + 1), sizeof *times);
    for (size_t s = 0; s < kt_padded(count + 1); s++) {
        times[s] = s == at ? time : window->samples.times[s > count ? count - 1 : s - (s > at)];
    }
    kt_release(arena, window->own_times);
    window->samples = (kt_sample_times){window->own_times = times, count + 1};
}

/* Where a violation's cuts are kept, or KT_NONE if no track of the window has a say in it. */
static uint32_t owner_of(const kt_part *part, const kt_violation *violation) {
    if (violation->kind != KT_VIOLATION_MORPH) {
        return part->owners[violation->moving_node];
    }
    for (uint32_t b = 0; b < part->budget_count && part->budgets[b].track->path == KT_PATH_WEIGHTS;
         b++) {
        if (part->budgets[b].moving_node == violation->moving_node) {
            return part->joint_count + b;
        }
    }
    return KT_NONE;
}

void kt_window_constrain(kt_arena *arena, kt_window *window, const kt_violation *violation) {
    const uint32_t owner = owner_of(window->part, violation);
    window->stale = true;
    if (owner == KT_NONE) {
        return;
    }
    /* What plays at a time is up to the keys on either side. */
    const kt_sample_times keys = window->part->pair->keys;
    const size_t first = kt_sample_times_find(keys, violation->start);
    const size_t last = kt_sample_times_find(keys, nextafterf(violation->end, INFINITY));
    kt_cuts *cuts = &window->cuts[owner];
    kt_violation cut = *violation;
    cut.start = keys.times[first - (first > 0)];
    cut.end = keys.times[last - (last == keys.count)];
    cuts->fresh[cut.kind] = fmaxf(cuts->fresh[cut.kind], cut.excess);
    cut.excess = fminf(cut.excess * fmaxf(cuts->factors[cut.kind], 1), TIGHTEST);
    kt_push(arena, cuts, cut);
    add_time(arena, window, violation->time);
}

/* The samples that a cut covers. Returns their end. */
static size_t samples_around(kt_sample_times samples, const kt_violation *cut, size_t *first) {
    *first = kt_sample_times_find(samples, cut->start);
    const size_t last = kt_sample_times_find(samples, cut->end);
    return last + (last < samples.count);
}

/* Takes in the violations since the last fit, and tells whether there are any. What strays again
 * has a cause that the fit cannot see, such as a clip that plays beside it, and so is tightened at
 * all times: once more for each time that it has strayed. So is an arc under nlerp, from the
 * first. */
static bool take_fresh(kt_cuts *cuts) {
    bool any = false;
    for (int kind = 0; kind < KT_VIOLATION_KINDS; kind++) {
        const int times = cuts->strayed + (kind == KT_VIOLATION_NLERP);
        cuts->factors[kind] = fmaxf(cuts->factors[kind], 1);
        for (int i = 0; cuts->fresh[kind] > 0 && i < times; i++) {
            cuts->factors[kind] = fminf(cuts->factors[kind] * cuts->fresh[kind], TIGHTEST);
        }
        any |= cuts->fresh[kind] > 0;
        cuts->fresh[kind] = 0;
    }
    cuts->strayed += any;
    return any;
}

/* Fills a row with how much tighter the cuts of one kind make the limits. */
static void tighten(kt_sample_times samples, const kt_cuts *cuts, kt_violation_kind kind,
                    float *row) {
    kt_rows_fill((kt_rows){row, 0}, &cuts->factors[kind], 1, samples.count);
    for (size_t i = 0; i < cuts->count; i++) {
        const kt_violation *cut = &cuts->items[i];
        size_t s = 0;
        for (const size_t end = cut->kind == kind ? samples_around(samples, cut, &s) : 0; s < end;
             s++) {
            row[s] = fmaxf(row[s], cut->excess);
        }
    }
}

static kt_virtual_vertex planted_vertex(const kt_part *part, uint32_t moving_node) {
    return kt_vertex_at(
        part, moving_node, (const float[3]){0},
        kt_fit_limit(part->pair, moving_node, kt_planted_tolerance_at(part->pair, moving_node)));
}

/* The points that strayed last come before the joint's own. */
static void add_strays(kt_arena *arena, const kt_part *part, const kt_cuts *cuts,
                       kt_joint_rows *rows) {
    kt_virtual_vertex *all = kt_alloc(arena, KT_MOST_STRAYS + rows->vertex_count, sizeof *all);
    for (size_t i = cuts->count; i-- > 0 && rows->stray_count < KT_MOST_STRAYS;) {
        const kt_violation *cut = &cuts->items[i];
        const kt_virtual_vertex stray =
            kt_vertex_at(part, cut->moving_node, cut->point, part->limits[cut->moving_node]);
        bool known = cut->kind != KT_VIOLATION_POINT;
        for (size_t k = 0; k < rows->stray_count; k++) {
            known |= kt_distance(all[k].v, stray.v) == 0;
        }
        all[rows->stray_count] = stray;
        rows->stray_count += !known;
    }
    memcpy(all + rows->stray_count, rows->vertices, rows->vertex_count * sizeof *all);
    rows->vertices = all;
    rows->vertex_count += rows->stray_count;
}

static void put_vertex(kt_rows rows, size_t s, kt_virtual_vertex vertex, float factor) {
    for (size_t r = 0; r < 4; r++) {
        rows.floats[r * rows.stride + s] = vertex.v[r] * factor;
    }
}

/* Gives four rows to each origin that is planted in the window, and to those that slid. */
static void add_planted_points(const kt_window_rows *self, uint32_t j, const kt_cuts *cuts,
                               float *factors) {
    const kt_part *part = self->part;
    const kt_joint *joint = &part->joints[j];
    const kt_sample_times samples = self->samples;
    kt_joint_rows *rows = &self->joints[j];
    kt_rows next = rows->moving;
    for (size_t i = 0; i < joint->planted_count; i++) {
        memset(factors, 0, samples.count * sizeof *factors);
        if (kt_planted_fill(part->pair, joint->planted[i], samples, 1, factors)) {
            const kt_virtual_vertex origin = planted_vertex(part, joint->planted[i]);
            for (size_t s = 0; s < samples.count; s++) {
                put_vertex(next, s, origin, factors[s] * cuts->factors[KT_VIOLATION_PLANTED]);
            }
            next.floats += 4 * next.stride;
            rows->planted_count++;
        }
    }
    bool slid = false;
    for (size_t i = 0; i < cuts->count; i++) {
        const kt_violation *cut = &cuts->items[i];
        if (cut->kind != KT_VIOLATION_PLANTED) {
            continue;
        }
        if (!slid) {
            tighten(samples, cuts, KT_VIOLATION_PLANTED, factors);
            kt_rows_fill(next, (const float[4]){0}, 4, samples.count);
        }
        slid = true;
        size_t s = 0;
        for (const size_t end = samples_around(samples, cut, &s); s < end; s++) {
            put_vertex(next, s, planted_vertex(part, cut->moving_node), factors[s]);
        }
    }
    rows->planted_count += slid;
}

void kt_cuts_hold_joint(kt_arena *arena, kt_cuts *cuts, const kt_window_rows *self, uint32_t j) {
    const kt_sample_times samples = self->samples;
    const uint32_t parent = self->part->joints[j].parent;
    kt_joint_rows *rows = &self->joints[j];
    float *factors = self->metric.slope;
    rows->leads_to_stray |= take_fresh(cuts);
    rows->turn_factor = fmaxf(rows->turn_factor, cuts->factors[KT_VIOLATION_NLERP]);
    rows->keeps_values |= cuts->strayed >= STRAYS_TO_KEEP_VALUES;
    add_planted_points(self, j, cuts, factors);
    rows->is_timed = rows->planted_count || cuts->count;
    if (cuts->count) {
        tighten(samples, cuts, KT_VIOLATION_POINT, factors);
        for (size_t s = 0; s < samples.count; s++) {
            rows->own_scale[s] *= factors[s];
        }
        add_strays(arena, self->part, cuts, rows);
    }
    if (parent != KT_NONE) {
        kt_joint_rows *above = &self->joints[parent];
        above->turn_factor = fmaxf(above->turn_factor, rows->turn_factor);
        above->keeps_values |= rows->keeps_values;
        above->leads_to_stray |= rows->leads_to_stray;
    }
}

void kt_cuts_hold_weights(kt_cuts *cuts, kt_sample_times samples, float *scale) {
    take_fresh(cuts);
    tighten(samples, cuts, KT_VIOLATION_MORPH, scale);
}
