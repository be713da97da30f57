/* Each rotation strays by the gap of its widest arc, and moves all below it by that times their
 * distance. Those shifts add up along a chain. */
#include "measure/nlerp.h"

#include "anim/soa.h"

/* For the estimate of the gap, for slight skew, and for the second version's own lengths. */
#define MARGIN 1.25

/* In radians. Only a linear track plays differently. `*key` is at or before `start`. */
static double widest_gap(const kt_track *track, float start, float end, uint32_t *key) {
    if (!kt_plays(track) || track->curve || track->interpolation != KT_LINEAR) {
        return 0;
    }
    uint32_t k = *key ? *key : kt_track_find(track, start);
    while (k + 1 < track->count && track->times[k + 1] <= start) {
        k++;
    }
    float least2 = 1; /* the squared cosine of the widest arc */
    kt_quad a = kt_quad_load(track->values + 4 * (size_t)k);
    float a2 = kt_quad_dot(a, a);
    for (; k + 1 < track->count && track->times[k] <= end; k++) {
        const kt_quad b = kt_quad_load(track->values + 4 * (size_t)k + 4);
        const float b2 = kt_quad_dot(b, b);
        const float dot = kt_quad_dot(a, b);
        const float cosine2 = dot * dot / (a2 * b2);
        const float known2 = cosine2 > 0 ? cosine2 : 0;
        least2 = known2 < least2 ? known2 : least2;
        a = b;
        a2 = b2;
        *key = k;
    }
    return kt_nlerp_gap(kt_angle2_of_chord(2 - 2 * sqrt((double)least2)));
}

/* Whether something moves points further than the lengths of kt_measure_scales tell. */
static bool outreaches(const kt_clip_pair *pair) {
    bool found = pair->playback == KT_PLAYBACK_CONSTRAINED;
    for (size_t s = 0; s < pair->surface_count; s++) {
        found |= pair->surfaces[s].mesh->morph_count > 0;
    }
    for (size_t i = 0; i < (size_t)pair->node_count * KT_NODE_PATHS; i++) {
        const kt_track *track = pair->nodes[i / KT_NODE_PATHS].tracks[KT_BEFORE][i % KT_NODE_PATHS];
        found |= track && track->interpolation == KT_CUBIC;
    }
    return found;
}

bool kt_nlerp_bound(kt_arena *scratch, const kt_clip_pair *pair, float start, float end,
                    uint32_t (*keys)[2], double *bound) {
    /* By node, over the points at and below it: their distance, and their shift from there down. */
    struct {
        double reach;
        double shift;
    } *below = kt_alloc_zeroed(scratch, pair->node_count, sizeof *below);
    *bound = outreaches(pair) ? INFINITY : 0;
    for (uint32_t n = pair->node_count; below && isfinite(*bound) && n-- > 0;) {
        const kt_moving_node *own = &pair->nodes[n];
        const double skin = pair->prepared->nodes[own->node].reach * kt_largest(own->scales);
        const double reach = fmax(below[n].reach, fmax(skin, kt_shell_distance(pair, n)));
        const double gap =
            widest_gap(own->tracks[KT_BEFORE][KT_PATH_ROTATION], start, end, &keys[n][KT_BEFORE]) +
            widest_gap(own->tracks[KT_AFTER][KT_PATH_ROTATION], start, end, &keys[n][KT_AFTER]);
        const bool skewed = own->parent == KT_NONE ? own->skewed : pair->nodes[own->parent].skewed;
        const double shift = below[n].shift + MARGIN * gap * reach;
        *bound = (skewed && gap > 0) || isnan(shift) ? INFINITY : fmax(*bound, shift);
        if (own->parent != KT_NONE) {
            below[own->parent].reach = fmax(below[own->parent].reach, own->bone + reach);
            below[own->parent].shift = fmax(below[own->parent].shift, shift);
        }
    }
    kt_release(scratch, below);
    return below != NULL;
}
