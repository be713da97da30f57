/* Sorting tracks into those that are searched, those that are constant at once and those that stay
 * lossless, and cutting the search's sample times into windows. */
#include "reduce/world/part.h"

#include <float.h>

#include "reduce/track/analyze.h"
#include "reduce/track/finish.h"
#include "reduce/track/fit.h"

/* The keys that a track needs are estimated at a third of the tolerance, about what a track in a
 * chain gets. */
#define CHAIN_SENSITIVITY 3
/* In a long clip, every seam keeps a key. A track whose lossless form has fewer than this share of
 * its keys is searched from that. */
#define SPARSE 0.01
/* What the quiet tracks of one chain may use together, as no later fit can take that back. */
#define QUIET_CHAIN 0.1

/* A translation is not searched if, at most of its keys, one step of a float uses this much of a
 * limit. */
#define COARSE_FLOATS 0.5
/* The share of a limit that a lossless form may use. More than that is no longer mere rounding. */
#define HARMLESS_ROUNDING 0.05
/* A track that keeps its node under this share of its shown scale is not searched: the fit sees the
 * node as shown, and would miss what its shell does when it is not. */
#define NEVER_SHOWN KT_HIDDEN_SHARE

static bool is_far(const kt_track *track, double sensitivity) {
    size_t far = 0;
    for (size_t key = 0; track->path == KT_PATH_TRANSLATION && key < track->count; key++) {
        far += FLT_EPSILON * kt_largest(kt_key_value(track, key)) * sensitivity > COARSE_FLOATS;
    }
    return 2 * far > track->count;
}

/* Far from the origin, what a lossless run takes for rounding may be much of the tolerance. */
static bool rounds_harmlessly(const kt_track *track, const kt_track *exact, double largest,
                              double sensitivity) {
    if (track->path != KT_PATH_TRANSLATION || exact->count == track->count ||
        KT_ROUNDING * largest * sensitivity < HARMLESS_ROUNDING) {
        return true;
    }
    for (size_t key = 0; key < track->count; key++) {
        float played[3];
        kt_track_sample(exact, track->times[key], played);
        if (kt_distance(played, kt_key_value(track, key)) * sensitivity > HARMLESS_ROUNDING) {
            return false;
        }
    }
    return true;
}

static bool is_never_shown(const kt_clip_pair *pair, uint32_t n) {
    const kt_moving_node *own = &pair->nodes[n];
    bool never = false;
    for (size_t c = 0; own->hides && c < 3; c++) {
        never |= NEVER_SHOWN * own->shell[c] * own->scales[c] > kt_shell_distance(pair, n);
    }
    return never;
}

/* The fit would not see a hold that the lossless form's rounding has tilted. */
static const kt_track *track_to_search(kt_arena *arena, const kt_reduce_settings *settings,
                                       const kt_track *track, const kt_track *exact) {
    if (track->count <= KT_LONGEST_WHOLE || track->pinned_count ||
        exact->count >= SPARSE * track->count) {
        return track;
    }
    kt_intent_loss loss = KT_INTENT_KEPT;
    kt_intent_compare(arena, track, exact, kt_settings_keep_holds(settings), -INFINITY, &loss);
    return loss ? track : exact;
}

/* Fills a budget that is set as far as `sensitivity`, or takes its `track` away if it is settled
 * here. */
static void budget_track(kt_job *job, void *context, size_t index) {
    const kt_part *part = context;
    kt_track_budget budget = part->budgets[index];
    kt_lossless_reason reason = part->reasons[budget.index];
    const kt_reduce_settings *settings = part->shared->settings;
    const kt_track *exact = &part->exact[budget.index];
    budget.sensitivity = fmax(budget.sensitivity, 1e-20);
    budget.largest = kt_analyze_largest(exact);
    const double strictness = 1 / fmax(settings->planted, 0.25);
    if (reason != KT_LOSSLESS_ASKED &&
        !rounds_harmlessly(budget.track, exact, budget.largest, budget.sensitivity * strictness)) {
        part->base[budget.index] = part->exact[budget.index] = *budget.track;
    }
    if (reason != KT_LOSSLESS_ASKED && reason != KT_LOSSLESS_FLOATS &&
        is_far(exact, budget.sensitivity * strictness)) {
        reason = KT_LOSSLESS_FAR;
    }
    part->reasons[budget.index] = reason;
    const double crowding = fmax(1, part->depth * KT_QUIET / QUIET_CHAIN);
    const double silent = KT_QUIET / (budget.sensitivity * strictness * crowding);
    const bool quiet = kt_analyze_distance(exact, kt_key_value(exact, 0), 2 * silent) <= silent;
    const bool lossless = budget.track->frozen || reason != KT_SEARCHED;
    part->settled[budget.index] = !lossless;
    const kt_choice choice = {.settings = settings,
                              .sensitivity = budget.sensitivity * crowding,
                              .largest = budget.largest,
                              .rest = kt_rest_value(part->pair->prepared->rig, budget.track),
                              .exact = exact};
    const bool settled = lossless || (quiet && kt_choose_quiet(job->arena, budget.track, &choice,
                                                               &part->base[budget.index]));
    if (!settled) {
        budget.track = track_to_search(job->arena, settings, budget.track, exact);
        budget.needed_keys = kt_analyze_keys(budget.track, budget.sensitivity * CHAIN_SENSITIVITY);
    }
    budget.track = settled ? NULL : budget.track;
    budget.varies = !quiet || !settled;
    part->budgets[index] = budget;
}

static void budget_weights(kt_arena *arena, kt_part *part, uint32_t moving_node,
                           const kt_sensitivity *sensitivities) {
    const kt_track *track = part->pair->nodes[moving_node].tracks[KT_BEFORE][KT_PATH_WEIGHTS];
    kt_track_budget budget = {.track = track,
                              .index = (size_t)(track - part->clip->tracks),
                              .moving_node = moving_node,
                              .morphs =
                                  kt_morph_effect_build(arena, part->pair, moving_node,
                                                        part->shared->morph_terms, part->limits)};
    kt_lossless_reason reason =
        part->pair->nodes[moving_node].shared ? KT_LOSSLESS_CARRIER : KT_SEARCHED;
    for (size_t c = 0; c <= budget.morphs.carriers.count; c++) {
        const uint32_t n =
            c < budget.morphs.carriers.count ? budget.morphs.carriers.items[c] : moving_node;
        /* A lossless node below another does not move with that one's weights. */
        const bool below =
            sensitivities[n].lossless == KT_LOSSLESS_ASKED && kt_tolerance_at(part->pair, n) > 0;
        reason = reason || below ? reason : sensitivities[n].lossless;
    }
    for (size_t m = 0; m < track->width; m++) {
        budget.sensitivity = fmax(budget.sensitivity, budget.morphs.inverse_limits[m]);
    }
    part->reasons[budget.index] = reason;
    part->budgets[part->budget_count++] = budget;
}

static void budget_transform(kt_part *part, uint32_t n, const kt_sensitivity *sensitivity) {
    const kt_clip_pair *pair = part->pair;
    for (int turn = 0; turn < 3; turn++) {
        const kt_path path = kt_path_in_turn(turn);
        const kt_track *track = pair->nodes[n].tracks[KT_BEFORE][path];
        if (track) {
            const size_t index = (size_t)(track - part->clip->tracks);
            kt_lossless_reason reason = sensitivity->lossless;
            reason = !reason && pair->nodes[n].shared ? KT_LOSSLESS_CARRIER : reason;
            reason = !reason && path == KT_PATH_SCALE && is_never_shown(pair, n)
                         ? KT_LOSSLESS_HIDDEN
                         : reason;
            part->reasons[index] = reason;
            part->budgets[part->budget_count++] =
                (kt_track_budget){.track = track,
                                  .index = index,
                                  .moving_node = n,
                                  .sensitivity = sensitivity->of[path]};
        }
    }
}

/* Sets the part's `base`, `settled` and `budgets`, and `varies[n]` where a local transform is
 * not constant. */
static void budgets_assign(kt_job *job, kt_part *part, const kt_sensitivity *sensitivities,
                           bool *varies) {
    const kt_clip_pair *pair = part->pair;
    for (uint32_t n = 0; n < pair->node_count; n++) {
        if (pair->nodes[n].tracks[KT_BEFORE][KT_PATH_WEIGHTS]) {
            budget_weights(job->arena, part, n, sensitivities);
        }
    }
    for (uint32_t n = 0; n < pair->node_count; n++) {
        varies[n] = pair->nodes[n].hides;
        budget_transform(part, n, &sensitivities[n]);
    }
    /* Only a long track is worth a task of its own. */
    kt_job polling = kt_job_within(job, job->arena, 0, 0);
    const bool is_long = pair->keys.count > KT_LONGEST_WHOLE;
    kt_job_each(&polling, is_long ? part->budget_count : 0, budget_track, part);
    const uint32_t count = part->budget_count;
    part->budget_count = 0;
    for (uint32_t b = 0; b < count; b++) {
        if (!is_long) {
            budget_track(job, part, b);
        }
        const kt_track_budget *budget = &part->budgets[b];
        varies[budget->moving_node] |=
            budget->varies && part->clip->tracks[budget->index].path != KT_PATH_WEIGHTS;
        part->budgets[part->budget_count] = *budget;
        part->budget_count += budget->track != NULL;
    }
}

/* Longer windows have fewer seams, each of which keeps a key, and need more memory. */
enum { WINDOW = 512, SHORTEST_WINDOW = 32 };
/* Joints, or groups of morph targets, times samples in one window: about 200 bytes each. */
#define MOST_CELLS 300000.0
/* A storage form is used across windows only if its step takes at most this share of the limit,
 * since no window can fall back on another. */
#define SEAM_STEP 0.25

static void make_samples(kt_arena *arena, kt_arena *scratch, kt_part *part) {
    const kt_track **tracks =
        kt_alloc(scratch, part->pair->node_count, KT_NODE_PATHS * sizeof(const kt_track *));
    size_t count = 0;
    for (uint32_t b = 0; b < part->budget_count; b++) {
        tracks[count++] = part->budgets[b].track;
    }
    for (const kt_joint *joint = part->joints; joint != part->joints + part->joint_count; joint++) {
        for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
            const kt_track *track = part->pair->nodes[joint->moving_node].tracks[KT_BEFORE][path];
            if (track && joint->budgets[path] == KT_NONE) {
                tracks[count++] = &part->base[track - part->clip->tracks];
            }
        }
    }
    part->samples = kt_search_times_make(arena, tracks, count);
}

static void cut_windows(kt_part *part) {
    double rows = part->joint_count;
    for (uint32_t b = 0; b < part->budget_count; b++) {
        rows = fmax(rows, part->budgets[b].track->width);
    }
    const size_t intervals = part->samples.count > 1 ? part->samples.count - 1 : 1;
    size_t longest = intervals <= KT_LONGEST_WHOLE && rows * (double)intervals <= MOST_CELLS
                         ? intervals
                         : WINDOW;
    while (longest > SHORTEST_WINDOW && rows * (double)longest > MOST_CELLS) {
        longest /= 2;
    }
    const size_t count = (intervals + longest - 1) / longest;
    part->window_length = (intervals + count - 1) / count;
    part->window_count = (intervals + part->window_length - 1) / part->window_length;
}

/* From so many samples, the pilot window's joints are cut in two halves, for two threads. They
 * cannot share each other's timelines, which only shorter clips often do. */
#define SAMPLES_TO_HALVE 256U

static double work_of(const kt_part *part, uint32_t j) {
    double work = 0;
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        const uint32_t budget = part->joints[j].budgets[path];
        work += budget == KT_NONE
                    ? 0
                    : part->budgets[budget].needed_keys + (double)part->samples.count / 8;
    }
    return work;
}

/* The joint for which its ancestors, and then the larger half, take least time. */
static void find_middle(kt_arena *scratch, kt_part *part) {
    if (part->samples.count < SAMPLES_TO_HALVE) {
        return;
    }
    double *above = kt_alloc(scratch, part->joint_count, sizeof *above);
    double whole = 0;
    for (uint32_t j = 0; j < part->joint_count; j++) {
        whole += work_of(part, j);
    }
    double before = 0;
    double least = 0.9 * whole;
    for (uint32_t j = 0; j < part->joint_count; j++) {
        const uint32_t parent = part->joints[j].parent;
        above[j] = parent == KT_NONE ? 0 : above[parent] + work_of(part, parent);
        const double time = fmax(before, above[j] + whole - before);
        part->middle_joint = time < least ? j : part->middle_joint;
        least = fmin(time, least);
        before += work_of(part, j);
    }
}

/* With one window, this is only the form of a track that nothing passes for, and so the finest. */
static void choose_seam(const kt_part *part, kt_track_budget *budget) {
    const kt_reduce_settings *settings = part->shared->settings;
    const kt_allowed_formats allowed =
        kt_allowed_formats_of(settings, budget->track, budget->largest);
    const kt_quantization *quantizations = allowed.quantizations;
    size_t i = part->window_count > 1 ? 0 : allowed.count - 1;
    const double most = SEAM_STEP * budget->share * fmin(1, 2 * settings->planted);
    /* No window could turn down an 8-bit quaternion that is too far off unit length. */
    while (i + 1 < allowed.count &&
           (kt_quantization_step(&quantizations[i]) * budget->sensitivity > most ||
            quantizations[i].storage == KT_STORAGE_SNORM8)) {
        i++;
    }
    budget->seam = quantizations[i];
    budget->format = (kt_track_format){quantizations[i], false};
}

void kt_part_start(kt_job *job, kt_part *part) {
    const uint32_t node_count = part->pair->node_count;
    size_t track_count = 0;
    for (size_t i = 0; i < (size_t)node_count * KT_NODE_PATHS; i++) {
        track_count +=
            part->pair->nodes[i / KT_NODE_PATHS].tracks[KT_BEFORE][i % KT_NODE_PATHS] != NULL;
    }
    kt_arena *scratch = kt_scratch(job->arena);
    kt_sensitivity *sensitivities = kt_alloc_zeroed(scratch, node_count, sizeof *sensitivities);
    bool *varies = kt_alloc(scratch, node_count, sizeof *varies);
    part->limits = kt_alloc(job->arena, (size_t)node_count + 1, sizeof *part->limits);
    part->budgets = kt_alloc(job->arena, track_count, sizeof *part->budgets);
    kt_sensitivities_find(part, sensitivities);
    budgets_assign(job, part, sensitivities, varies);
    if (part->budget_count) {
        kt_joints_build(job->arena, scratch, part, sensitivities, varies);
        make_samples(job->arena, scratch, part);
        cut_windows(part);
        find_middle(scratch, part);
    }
    for (uint32_t b = 0; b < part->budget_count; b++) {
        choose_seam(part, &part->budgets[b]);
    }
    kt_scratch_free(scratch);
}
