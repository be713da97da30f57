#include "reduce/plan.h"

#include "reduce/joints.h"
#include "reduce/roles.h"
#include "reduce/samples.h"

enum { WINDOW = 512, SHORTEST_WINDOW = 32 };
/* Joints, or groups of morph targets, times samples in one window: about 320 bytes each. */
#define MOST_CELLS 300000.0
/* A storage form is used across windows only if its step takes at most this share of the limit,
 * since no window can fall back on another. */
#define SEAM_STEP 0.25

static bool make_samples(kt_arena *arena, kt_arena *scratch, kt_plan *plan) {
    const kt_track **tracks = kt_alloc(scratch, plan->clip->track_count, sizeof(const kt_track *));
    if (!tracks) {
        return false;
    }
    size_t count = 0;
    for (uint32_t r = 0; r < plan->budget_count; r++) {
        tracks[count++] = plan->budgets[r].track;
    }
    for (const kt_joint *joint = plan->joints; joint != plan->joints + plan->joint_count; joint++) {
        for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
            const kt_track *track =
                plan->pair->moving_nodes[joint->moving_node].tracks[KT_BEFORE][path];
            if (track && joint->budgets[path] == KT_NONE) {
                tracks[count++] = &plan->base[track - plan->clip->tracks];
            }
        }
    }
    return kt_samples_make(arena, tracks, count, &plan->samples);
}

static void cut_windows(kt_plan *plan) {
    double rows = plan->joint_count;
    for (uint32_t r = 0; r < plan->budget_count; r++) {
        rows = fmax(rows, plan->budgets[r].track->width);
    }
    const size_t gaps = plan->samples.count > 1 ? plan->samples.count - 1 : 1;
    size_t longest = gaps <= KT_LONGEST_WHOLE && rows * (double)gaps <= MOST_CELLS ? gaps : WINDOW;
    while (longest > SHORTEST_WINDOW && rows * (double)longest > MOST_CELLS) {
        longest /= 2;
    }
    const size_t count = (gaps + longest - 1) / longest;
    plan->window_length = (gaps + count - 1) / count;
    plan->window_count = (gaps + plan->window_length - 1) / plan->window_length;
}

static void choose_seam(const kt_reduce_settings *settings, kt_track_budget *budget) {
    const kt_allowed_formats forms =
        kt_allowed_formats_of(settings, budget->track, budget->largest);
    const kt_quantization *quantizations = forms.quantizations;
    size_t i = 0;
    const double most = SEAM_STEP * budget->share * fmin(1, 2 * settings->planted);
    /* No window could turn down an 8-bit quaternion that is too far off unit length. */
    while (i + 1 < forms.count &&
           (kt_quantization_step(&quantizations[i]) * budget->sensitivity > most ||
            quantizations[i].storage == KT_STORAGE_SNORM8)) {
        i++;
    }
    budget->seam = quantizations[i];
    budget->format = (kt_track_format){quantizations[i], false};
}

static bool build(kt_arena *arena, kt_arena *scratch, kt_plan *plan) {
    const size_t track_count = plan->clip->track_count;
    double *limits = NULL;
    kt_sensitivities *sensitivities = NULL;
    bool *varies = kt_alloc_zeroed(scratch, plan->pair->moving_node_count, sizeof *varies);
    plan->base = kt_copy(arena, plan->exact, track_count, sizeof *plan->base);
    plan->settled = kt_alloc_zeroed(arena, track_count, sizeof *plan->settled);
    plan->budgets = kt_alloc(arena, track_count, sizeof *plan->budgets);
    if (!varies || !plan->base || !plan->settled || !plan->budgets ||
        !kt_sensitivities_build(scratch, plan, &limits, &sensitivities) ||
        !kt_budgets_assign(arena, plan, limits, sensitivities, varies) ||
        !kt_joints_build(arena, scratch, plan, limits, sensitivities, varies)) {
        return false;
    }
    if (!plan->budget_count) {
        return true;
    }
    for (uint32_t r = 0; r < plan->budget_count; r++) {
        choose_seam(plan->shared->settings, &plan->budgets[r]);
    }
    if (!make_samples(arena, scratch, plan)) {
        return false;
    }
    cut_windows(plan);
    return true;
}

bool kt_plan_build(kt_arena *arena, kt_plan *plan) {
    kt_arena scratch = kt_arena_make(&arena->allocator);
    const bool built = build(arena, &scratch, plan);
    kt_arena_clear(&scratch);
    return built;
}
