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
    for (uint32_t r = 0; r < plan->role_count; r++) {
        tracks[count++] = plan->roles[r].track;
    }
    for (const kt_joint *joint = plan->joints; joint != plan->joints + plan->joint_count; joint++) {
        for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
            const kt_track *track = plan->cast->actors[joint->actor].tracks[KT_BEFORE][path];
            if (track && joint->roles[path] == KT_NONE) {
                tracks[count++] = &plan->base[track - plan->clip->tracks];
            }
        }
    }
    return kt_samples_make(arena, tracks, count, &plan->samples);
}

static void cut_windows(kt_plan *plan) {
    double rows = plan->joint_count;
    for (uint32_t r = 0; r < plan->role_count; r++) {
        rows = fmax(rows, plan->roles[r].track->width);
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

static void choose_seam(const kt_goal *goal, kt_role *role) {
    const kt_forms forms = kt_forms_of(goal, role->track, role->largest);
    const kt_lattice *lattices = forms.lattices;
    size_t i = 0;
    const double most = SEAM_STEP * role->share * fmin(1, 2 * goal->planted);
    /* No window could turn down an 8-bit quaternion that is too far off unit length. */
    while (i + 1 < forms.count && (kt_lattice_step(&lattices[i]) * role->lever > most ||
                                   lattices[i].storage == KT_STORAGE_SNORM8)) {
        i++;
    }
    role->seam = lattices[i];
    role->habit = (kt_habit){lattices[i], false};
}

static bool build(kt_arena *arena, kt_arena *scratch, kt_plan *plan) {
    const size_t track_count = plan->clip->track_count;
    double *limits = NULL;
    kt_levers *levers = NULL;
    bool *varies = kt_alloc_zeroed(scratch, plan->cast->actor_count, sizeof *varies);
    plan->base = kt_copy(arena, plan->exact, track_count, sizeof *plan->base);
    plan->settled = kt_alloc_zeroed(arena, track_count, sizeof *plan->settled);
    plan->roles = kt_alloc(arena, track_count, sizeof *plan->roles);
    if (!varies || !plan->base || !plan->settled || !plan->roles ||
        !kt_levers_build(scratch, plan, &limits, &levers) ||
        !kt_roles_assign(arena, plan, limits, levers, varies) ||
        !kt_joints_build(arena, scratch, plan, limits, levers, varies)) {
        return false;
    }
    if (!plan->role_count) {
        return true;
    }
    for (uint32_t r = 0; r < plan->role_count; r++) {
        choose_seam(plan->setting->goal, &plan->roles[r]);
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
