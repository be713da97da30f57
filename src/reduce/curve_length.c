/* The clip-length rule. Unity adds a frame to reference curves in some versions and not in others,
 * so each copy has two ends, and a last key goes only if some curve still reaches each of them. */
#include "reduce/curves.h"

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
    bool lets_go[END_COUNT];
    for (int e = 0; e < END_COUNT; e++) {
        lets_go[e] = end_of(plan, work, e) == ends[e].time;
    }
    work->after.curve.count--;
    for (int e = 0; e < END_COUNT; e++) {
        lets_go[e] = lets_go[e] && end_of(plan, work, e) < ends[e].time;
        if (lets_go[e] && ends[e].holders == 1) {
            work->after.curve.count++;
            return false;
        }
    }
    for (int e = 0; e < END_COUNT; e++) {
        ends[e].holders -= lets_go[e];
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
