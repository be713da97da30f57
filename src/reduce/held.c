#include "reduce/held.h"

#include "reduce/piece.h"

/* The share of the tolerance that one step of a compressed constant's lattice may be. */
#define HELD_STEP 0.1

static bool holds(const kt_fitter *fitter, const float *value) {
    return kt_fitter_read_held(fitter, value, 0, fitter->gauge->count).error2 <= 1;
}

static void find_middle(const kt_fitter *fitter, float *middle) {
    for (size_t c = 0; c < fitter->width; c++) {
        float low = INFINITY;
        float high = -INFINITY;
        for (size_t s = 0; s < fitter->gauge->count; s++) {
            const float target = fitter->targets[s * fitter->width + c];
            low = target < low ? target : low;
            high = target > high ? target : high;
        }
        middle[c] = low / 2 + high / 2;
    }
}

bool kt_choose_held(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice,
                    kt_track *piece, bool *found) {
    const kt_goal *goal = choice->goal;
    const kt_track *track = fitter->track;
    *found = false;
    if (fitter->seamed || !fitter->refits || track->pinned_count) {
        return true;
    }
    if (choice->rest && goal->constants == KEYTRIM_CONSTANTS_DROP && holds(fitter, choice->rest)) {
        *found = true;
        return kt_piece_constant(arena, track, &(kt_lattice){KT_STORAGE_FLOAT, track->width, 0},
                                 choice->rest, piece);
    }
    const kt_forms forms = kt_forms_of(goal, track, choice->largest);
    kt_lattice lattice = kt_forms_finest(&forms);
    if (goal->prices.compressed) {
        lattice = forms.lattices[0];
        lattice.precision = kt_lattice_usable_precision(&lattice, track->path,
                                                        HELD_STEP / choice->lever, choice->largest);
    }
    /* Other clips are likely to hold the rest value too, and can then share it. */
    const float *values[] = {goal->dedup ? choice->rest : NULL, kt_key_value(track, 0),
                             fitter->ideals};
    const kt_knot knot = kt_fit_knot(fitter, &fitter->spare, 0);
    kt_fitter ungridded = *fitter;
    ungridded.grid = 0;
    find_middle(fitter, fitter->ideals);
    for (size_t i = 0; i < sizeof values / sizeof *values && !*found; i++) {
        if (values[i]) {
            kt_knot_round(&ungridded, &lattice, values[i], knot);
            *found = holds(fitter, knot.value) &&
                     kt_lattice_plays_well(&lattice, track, knot.value, choice->lever);
        }
    }
    return !*found || kt_piece_constant(arena, track, &lattice, knot.value, piece);
}
