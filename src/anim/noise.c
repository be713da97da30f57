/* A change of one node moves the points below it by that much times their lever, and such moves add
 * up along a chain. So each track claims a part of the rounding that grows with its lever, and gets
 * its claim's share of the chain through it that claims most. */
#include "anim/noise.h"

#include <math.h>

#include "base/quad.h"

/* What a lossless run may add is 4 millionths; the rest is for the rounding of these bounds. */
#define ROUNDING 3.9e-6
/* A smaller world scale is no unit of length, but hides a part that a player may show. */
#define LEAST_SCALE 1e-3
/* A track claims its lever, in sizes, up to this. The few joints that carry much then get less
 * room, and the many that carry little get more. A translation claims as much again for the noise
 * that baking leaves around 0. */
#define MOST_CLAIM 0.25
/* Baking leaves less noise in a rotation than in a scale: a turn claims this share of its lever. */
#define TURN_CLAIM 0.5

/* Upper bounds over all the clips. Lengths are in the world, once the scales above are known. */
typedef struct chain_link {
    bool animated[3]; /* by path */
    double scale;     /* the most that the node scales by; then, with all above it */
    double length;    /* of its translation */
    double depth;     /* its parent's distance from the origin */
    double lever;     /* to the farthest point that it moves */
    double morphs;    /* how far its weights move a vertex when each changes by 1 */
    double above;     /* the claims of it and its ancestors */
    double below;     /* the most that those below it claim in one line */
} chain_link;

static float largest_of(const kt_track *track, size_t c) {
    float largest = 0;
    for (size_t key = 0; key < track->count; key++) {
        const float *value = kt_key_value(track, key) + c;
        float most = fabsf(*value);
        /* A cubic passes its keys by less than a quarter of its slopes over the span. */
        if (track->interpolation == KT_CUBIC && key + 1 < track->count) {
            most = fmaxf(most, fabsf(value[9])) + (fabsf(value[3]) + fabsf(value[6])) *
                                                      (track->times[key + 1] - track->times[key]) /
                                                      4;
        }
        largest = most > largest ? most : largest;
    }
    return largest;
}

static void read_track(const kt_track *track, chain_link *own) {
    own->animated[track->path] = true;
    if (track->path == KT_PATH_SCALE || track->path == KT_PATH_TRANSLATION) {
        const float most[] = {largest_of(track, 0), largest_of(track, 1), largest_of(track, 2)};
        if (track->path == KT_PATH_SCALE) {
            own->scale = fmax(own->scale, kt_largest(most));
        } else {
            own->length = fmax(own->length, kt_length(most));
        }
    }
}

static void find_scales(const kt_rig *rig, const kt_clip *clips, size_t clip_count,
                        const uint32_t *order, chain_link *links) {
    for (const kt_clip *clip = clips; clip != clips + clip_count; clip++) {
        for (size_t t = 0; t < clip->track_count; t++) {
            if (clip->tracks[t].count && clip->tracks[t].node != KT_NO_NODE &&
                clip->tracks[t].path <= KT_PATH_SCALE) {
                read_track(&clip->tracks[t], &links[clip->tracks[t].node]);
            }
        }
    }
    for (uint32_t i = 0; i < rig->node_count; i++) {
        const kt_node *node = &rig->nodes[order[i]];
        const kt_matrix rest = kt_node_rest(node);
        const chain_link parent =
            node->parent == KT_NO_NODE ? (chain_link){.scale = 1} : links[node->parent];
        chain_link *own = &links[order[i]];
        own->scale = fmax(fmax(own->scale, kt_matrix_scale(&rest)) * parent.scale, LEAST_SCALE);
        own->length = fmax(own->length, kt_length(rest.m + 9)) * parent.scale;
        own->depth = parent.depth + parent.length;
        own->lever = node->kind == KT_NODE_FAR_SIGHTED ? rig->size : rig->shell;
    }
}

/* A mesh in its own space. */
typedef struct extent {
    size_t joint_count;
    kt_quad (*boxes)[2]; /* by joint: the low and the high corner around what it carries */
    double morphs;       /* the sum of each target's longest shift */
} extent;

static double longest_of(const float *vectors, size_t count) {
    float most2 = 0;
    for (const float *v = vectors; v != vectors + 3 * count; v += 3) {
        const float length2 = v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
        most2 = length2 > most2 ? length2 : most2;
    }
    return sqrtf(most2);
}

static extent measure_mesh(kt_arena *arena, const kt_mesh *mesh, const kt_surface *surface) {
    extent self = {surface->joint_count, kt_alloc(arena, surface->joint_count, sizeof *self.boxes),
                   0};
    for (size_t j = 0; j < self.joint_count; j++) {
        self.boxes[j][0] = INFINITY + (kt_quad){0};
        self.boxes[j][1] = -self.boxes[j][0];
    }
    const size_t influences = surface->skinned ? mesh->influence_count : 1;
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        const float *p = mesh->positions + 3 * v;
        const kt_quad point = {p[0], p[1], p[2], 0};
        for (size_t i = v * influences; i < (v + 1) * influences; i++) {
            if (!surface->skinned || mesh->weights[i] > 0) {
                kt_quad *box = self.boxes[surface->skinned ? mesh->joints[i] : 0];
                box[0] = kt_quad_min(point, box[0]);
                box[1] = kt_quad_max(point, box[1]);
            }
        }
    }
    for (size_t m = 0; m < mesh->morph_count; m++) {
        self.morphs += mesh->morphs[m] ? longest_of(mesh->morphs[m], mesh->vertex_count) : 0;
    }
    return self;
}

static void carry(const kt_surface *surface, const extent *mesh, chain_link *links) {
    for (size_t j = 0; j < mesh->joint_count && j < surface->joint_count; j++) {
        const kt_quad *box = mesh->boxes[j];
        chain_link *own = &links[surface->joints[j]];
        for (int corner = 0; corner < 8 && box[0][0] <= box[1][0]; corner++) {
            const float point[] = {box[corner & 1][0], box[corner >> 1 & 1][1],
                                   box[corner >> 2][2]};
            const double morphs = mesh->morphs * kt_matrix_scale(&surface->binds[j]) * own->scale;
            float bound[3];
            kt_matrix_apply(&surface->binds[j], point, bound);
            own->lever = fmax(own->lever, kt_length(bound) * own->scale + morphs);
            links[surface->node].morphs = fmax(links[surface->node].morphs, morphs);
        }
    }
}

/* A mesh is measured once however often it is drawn, with a skin and without. */
static void find_levers(kt_arena *arena, const kt_rig *rig, const uint32_t *order,
                        chain_link *links) {
    extent *extents = kt_alloc_zeroed(arena, rig->mesh_count, 2 * sizeof *extents);
    for (size_t s = 0; s < rig->surface_count; s++) {
        const kt_surface *surface = &rig->surfaces[s];
        extent *own = &extents[2 * (size_t)surface->mesh + surface->skinned];
        *own = own->boxes ? *own : measure_mesh(arena, &rig->meshes[surface->mesh], surface);
        carry(surface, own, links);
    }
    for (uint32_t i = rig->node_count; i-- > 0;) {
        const uint32_t parent = rig->nodes[order[i]].parent;
        if (parent != KT_NO_NODE) {
            links[parent].lever =
                fmax(links[parent].lever, links[order[i]].length + links[order[i]].lever);
        }
    }
}

static double claim_of(const kt_rig *rig, const chain_link *own, kt_path path) {
    if (path == KT_PATH_TRANSLATION) {
        return MOST_CLAIM + fmin(own->length / rig->size, MOST_CLAIM);
    }
    return fmin(own->lever / rig->size, MOST_CLAIM) * (path == KT_PATH_ROTATION ? TURN_CLAIM : 1);
}

/* `part` is the share of the rig's size that a claim of 1 gets. */
static void share_out(const kt_rig *rig, const kt_node *node, const chain_link *links, double part,
                      kt_noise *noises) {
    const chain_link *own = &links[node - rig->nodes];
    const double shift = part * claim_of(rig, own, KT_PATH_TRANSLATION);
    /* A rig that is one point has no size to go by. */
    const bool sized = (rig->surface_count || rig->size != 1) && node->kind != KT_NODE_EXPRESSION;
    const double scale = node->parent == KT_NO_NODE ? 1 : links[node->parent].scale;
    /* A translation is no longer than the distances of its two ends from the origin together. */
    noises[KT_PATH_TRANSLATION] = (kt_noise){(float)(shift / (1 + own->depth / rig->size)),
                                             sized ? (float)(shift * rig->size / scale) : 0};
    const double share = part / fmax(own->lever / rig->size / MOST_CLAIM, 1);
    /* A turn is twice the angle between its quaternions. */
    noises[KT_PATH_ROTATION] = (kt_noise){(float)(share * TURN_CLAIM / 2), 0};
    noises[KT_PATH_SCALE] = (kt_noise){(float)share, 0};
}

static void follow_chains(const kt_rig *rig, const uint32_t *order, bool all_nodes,
                          chain_link *links, kt_noise *noises) {
    double morphs = 0; /* a mesh may hang on any chain */
    for (uint32_t i = rig->node_count; i-- > 0;) {
        const uint32_t parent = rig->nodes[order[i]].parent;
        chain_link *own = &links[order[i]];
        for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
            own->above += all_nodes || own->animated[path] ? claim_of(rig, own, path) : 0;
        }
        morphs = fmax(morphs, fmin(own->morphs / rig->size, MOST_CLAIM));
        if (parent != KT_NO_NODE) {
            links[parent].below = fmax(links[parent].below, own->above + own->below);
        }
    }
    for (uint32_t i = 0; i < rig->node_count; i++) {
        const kt_node *node = &rig->nodes[order[i]];
        chain_link *own = &links[order[i]];
        own->above += node->parent == KT_NO_NODE ? morphs : links[node->parent].above;
        share_out(rig, node, links, ROUNDING / fmax(own->above + own->below, MOST_CLAIM),
                  noises + (size_t)order[i] * KT_PATH_PROPERTY);
    }
    /* Weights must suit the chain that claims most. */
    float least = 1;
    for (size_t n = 0; n < rig->node_count; n++) {
        least = fminf(least, (float)(ROUNDING / fmax(links[n].above + links[n].below, MOST_CLAIM)));
    }
    for (size_t n = 0; n < rig->node_count; n++) {
        noises[n * KT_PATH_PROPERTY + KT_PATH_WEIGHTS] =
            (kt_noise){(float)(least / fmax(links[n].morphs / rig->size / MOST_CLAIM, 1)), 0};
    }
}

const kt_noise *kt_noise_find(kt_arena *arena, const kt_rig *rig, const kt_clip *clips,
                              size_t clip_count, bool all_nodes) {
    kt_arena *scratch = kt_scratch(arena);
    kt_hierarchy hierarchy;
    kt_hierarchy_build(scratch, rig, &hierarchy);
    kt_noise *noises = kt_alloc(arena, rig->node_count, KT_PATH_PROPERTY * sizeof *noises);
    chain_link *links = kt_alloc_zeroed(scratch, rig->node_count, sizeof *links);
    find_scales(rig, clips, clip_count, hierarchy.order, links);
    find_levers(scratch, rig, hierarchy.order, links);
    follow_chains(rig, hierarchy.order, all_nodes, links, noises);
    kt_scratch_free(scratch);
    return noises;
}
