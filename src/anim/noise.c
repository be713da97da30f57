/* A shift of one node moves all below it by that much times the scales above it, and shifts add up
 * along a chain. So each node gets an equal part of the longest chain through it. */
#include "anim/noise.h"

#include <math.h>

/* Of the rounding that a lossless run may add, 4 millionths of the size, this much is for noise.
 * The rest is for the last bits of values. */
#define NOISE_SHARE 3e-6
/* A smaller world scale is no unit of length, but hides a part that a player may show. */
#define LEAST_SCALE 1e-3

typedef struct chain {
    double scale;   /* the most that the node scales by; then, with all above it */
    uint32_t above; /* ancestors */
    uint32_t below; /* descendants in the longest line */
} chain;

static double largest_scale(const kt_track *track) {
    float largest = 0;
    for (size_t key = 0; key < track->count; key++) {
        const float *value = kt_key_value(track, key);
        for (size_t c = 0; c < 3; c++) {
            float most = fabsf(value[c]);
            /* A cubic passes its keys by less than a quarter of its slopes over the span. */
            if (track->interpolation == KT_CUBIC && key + 1 < track->count) {
                most = fmaxf(most, fabsf(value[c + 9])) +
                       (fabsf(value[c + 3]) + fabsf(value[c + 6])) *
                           (track->times[key + 1] - track->times[key]) / 4;
            }
            largest = most > largest ? most : largest;
        }
    }
    return largest;
}

static void find_scales(const kt_rig *rig, const kt_clip *clips, size_t clip_count, chain *chains) {
    for (uint32_t node = 0; node < rig->node_count; node++) {
        const kt_matrix rest = kt_node_rest(&rig->nodes[node]);
        chains[node].scale = kt_matrix_scale(&rest);
    }
    for (const kt_clip *clip = clips; clip != clips + clip_count; clip++) {
        for (const kt_track *track = clip->tracks; track != clip->tracks + clip->track_count;
             track++) {
            if (track->path == KT_PATH_SCALE && track->node != KT_NO_NODE) {
                chains[track->node].scale = fmax(chains[track->node].scale, largest_scale(track));
            }
        }
    }
}

static void follow_chains(const kt_rig *rig, const uint32_t *order, chain *chains, double *floors) {
    for (uint32_t i = rig->node_count; i-- > 0;) {
        const uint32_t parent = rig->nodes[order[i]].parent;
        if (parent != KT_NO_NODE && chains[parent].below <= chains[order[i]].below) {
            chains[parent].below = chains[order[i]].below + 1;
        }
    }
    /* A rig that is one point has no size to go by. */
    const double size = rig->surface_count || rig->size != 1 ? rig->size : 0;
    for (uint32_t i = 0; i < rig->node_count; i++) {
        const kt_node *node = &rig->nodes[order[i]];
        chain *own = &chains[order[i]];
        const double scale = node->parent == KT_NO_NODE ? 1 : chains[node->parent].scale;
        own->above = node->parent == KT_NO_NODE ? 0 : chains[node->parent].above + 1;
        own->scale = fmax(own->scale * scale, LEAST_SCALE);
        const double floor = NOISE_SHARE * size / (scale * (own->above + 1.0 + own->below));
        floors[order[i]] = node->kind == KT_NODE_EXPRESSION ? 0 : floor;
    }
}

const double *kt_noise_floors(kt_arena *arena, const kt_rig *rig, const kt_clip *clips,
                              size_t clip_count) {
    kt_arena scratch = kt_arena_make(&arena->allocator);
    kt_hierarchy hierarchy;
    double *floors = kt_alloc(arena, rig->node_count, sizeof *floors);
    chain *chains = kt_alloc_zeroed(&scratch, rig->node_count, sizeof *chains);
    const bool ready = floors && chains && kt_hierarchy_build(&scratch, rig, &hierarchy);
    if (ready) {
        find_scales(rig, clips, clip_count, chains);
        follow_chains(rig, hierarchy.order, chains, floors);
    }
    kt_arena_clear(&scratch);
    return ready ? floors : NULL;
}
