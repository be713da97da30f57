/* Tightening limits around violations, and finding which joints a later fit must look at. */
#include "reduce/world/tightening.h"

#include <string.h>

/* New keys for a parent give all its children new keys, and each a new chance to stray. So the more
 * joints lie below one, past the first few, the further it may pass its share before it is fitted
 * again for one of them. */
enum { FEW_BELOW = 8 };
#define LENIENCE 0.005F
#define MOST_LENIENCE 0.3F
/* If that does not end it, and after this many fits this many joints have strayed, all take a
 * margin that doubles each time. Sooner or larger saves rounds, and costs keys. */
enum { SOLVES_WITHOUT_MARGIN = 4, MANY_STRAYS = 16 };
#define WINDOW_MARGIN 0.03F

/* What strays in so many rounds has points that the fit sees too little of, such as those that many
 * morph targets move at once. It is then tightened at all times, by up to this much a round. */
enum { ROUNDS_TO_SPREAD = 2, ROUNDS_TO_SPREAD_THOROUGH = 6 };
#define MOST_SPREAD 1.5F

static bool is_owned(const kt_plan *plan, const kt_violation *violation, uint32_t owner) {
    return owner == (violation->kind == KT_VIOLATION_MORPH ? violation->moving_node
                                                           : plan->owners[violation->moving_node]);
}

void kt_tighten(const kt_tightenings *list, const kt_pose_error *pose_error, kt_violation_kind kind,
                uint32_t owner, float *row) {
    const kt_sample_times samples = {pose_error->times, pose_error->count};
    float *before = pose_error->metric.slope;
    const int rounds_to_spread = kt_settings_count_keys(pose_error->plan->shared->settings)
                                     ? ROUNDS_TO_SPREAD_THOROUGH
                                     : ROUNDS_TO_SPREAD;
    int rounds = 0;
    int solves = -1;
    for (size_t t = 0; t < list->count; t++) {
        const kt_tightening *own = &list->items[t];
        if (own->violation.kind != kind || !is_owned(pose_error->plan, &own->violation, owner)) {
            continue;
        }
        if (own->solves != solves) {
            solves = own->solves;
            rounds++;
            memcpy(before, row, samples.count * sizeof *row);
        }
        const bool spreads = rounds >= rounds_to_spread && kind != KT_VIOLATION_PLANTED;
        const float spread = fminf(own->violation.excess, MOST_SPREAD);
        for (size_t s = 0; spreads && s < samples.count; s++) {
            row[s] = fmaxf(row[s], fminf(before[s] * spread, 1e4F));
        }
        const size_t first = kt_sample_times_find(samples, own->violation.start);
        const size_t last = kt_sample_times_find(samples, own->violation.end);
        for (size_t s = first - (first > 0); s <= last && s < samples.count; s++) {
            const float scale = (before[s] > 0 ? before[s] : 1) * own->violation.excess;
            row[s] = fmaxf(row[s], fminf(scale, 1e4F));
        }
    }
}

/* Notes which joints were too far off, and how. Returns whether all must be looked at. */
static bool note_violations(const kt_tightenings *list, int solves, const kt_plan *plan,
                            kt_joint_state *joints) {
    bool everywhere = !solves;
    for (size_t t = 0; t < list->count; t++) {
        const kt_violation *violation = &list->items[t].violation;
        const bool fresh = list->items[t].solves == solves;
        const uint32_t j = plan->owners[violation->moving_node];
        /* New weights may take more from any joint that carries their mesh. */
        everywhere |= fresh && violation->kind == KT_VIOLATION_MORPH;
        if (j == KT_NONE) {
            continue;
        }
        kt_joint_state *state = &joints[j];
        state->strayed |= fresh;
        state->slid |= violation->kind == KT_VIOLATION_PLANTED;
        state->tightened |= violation->kind == KT_VIOLATION_POINT;
        if (violation->kind == KT_VIOLATION_NLERP) {
            if (state->turn_solves != list->items[t].solves) {
                state->turn_solves = list->items[t].solves;
                state->earlier_factor = fmaxf(state->turn_factor, 1);
            }
            state->turn_factor =
                fmaxf(state->turn_factor, state->earlier_factor * violation->excess);
        }
    }
    return everywhere;
}

/* What all of a window's limits are divided by. */
static float window_margin(int solves, const kt_plan *plan, const kt_joint_state *joints) {
    const int late = solves - SOLVES_WITHOUT_MARGIN;
    size_t count = 0;
    for (uint32_t j = 0; j < plan->joint_count; j++) {
        count += joints[j].tightened || joints[j].slid;
    }
    return late < 0 || count < MANY_STRAYS ? 1 : 1 + ldexpf(WINDOW_MARGIN, late);
}

void kt_tightenings_apply(const kt_tightenings *list, int solves, const kt_pose_error *pose_error,
                          kt_joint_state *joints) {
    const kt_plan *plan = pose_error->plan;
    const bool everywhere = note_violations(list, solves, plan, joints);
    const float margin = window_margin(solves, plan, joints);
    for (uint32_t j = plan->joint_count; j-- > 0;) {
        kt_joint_state *state = &joints[j];
        float *scale = pose_error->joints[j].own_scale;
        if (state->tightened) {
            kt_tighten(list, pose_error, KT_VIOLATION_POINT, j, scale);
        }
        for (size_t s = 0; margin > 1 && s < pose_error->count; s++) {
            scale[s] *= margin;
        }
        state->strayed |= everywhere || margin > 1;
        state->leads_to_stray |= state->strayed;
        state->turn_factor = fmaxf(state->turn_factor, 1);
        if (plan->joints[j].parent != KT_NONE) {
            kt_joint_state *parent = &joints[plan->joints[j].parent];
            /* Any track above can be the cause of a violation under nlerp. */
            parent->turn_factor = fmaxf(parent->turn_factor, state->turn_factor);
            parent->below += state->below + 1;
            parent->leads_to_stray |= state->leads_to_stray;
        }
    }
}

float kt_limit_to_stay(const kt_joint_state *state) {
    const float many = state->below > FEW_BELOW ? (float)(state->below - FEW_BELOW) : 0;
    return state->strayed || state->changed ? 1 : 1 + fminf(LENIENCE * many, MOST_LENIENCE);
}
