/* A rig's depth-first order, rest pose and size. */
#include "anim/rig.h"

#include <assert.h>
#include <math.h>
#include <string.h>

/* A larger shell protects more of what may be attached to a node, and costs more keys. */
#define SHELL_SHARE 0.02
/* Without a mesh the skin's reach is unknown: a head can be 18 times as far out as its shell. */
#define MESHLESS_SHELL_SHARE 0.2

static void grow_by_vertex(kt_bounds *bounds, const kt_mesh *mesh, bool skinned, size_t vertex,
                           const kt_matrix *skin) {
    const size_t influences = skinned ? mesh->influence_count : 1;
    float sum[3] = {0};
    bool drawn = false;
    for (size_t i = vertex * influences; i < (vertex + 1) * influences; i++) {
        const float weight = skinned ? mesh->weights[i] : 1;
        if (weight > 0) {
            float point[3];
            kt_matrix_apply(skinned ? &skin[mesh->joints[i]] : skin, mesh->positions + 3 * vertex,
                            point);
            for (int c = 0; c < 3; c++) {
                sum[c] += weight * point[c];
            }
            drawn = true;
        }
    }
    if (drawn) {
        kt_bounds_grow(bounds, sum);
    }
}

static bool follows(const kt_rig *rig, const kt_surface *surface, const bool *moves) {
    bool moved = rig->meshes[surface->mesh].morph_count && moves[surface->node];
    for (uint32_t j = 0; j < surface->joint_count && !moved; j++) {
        moved = moves[surface->joints[j]];
    }
    return moved;
}

void kt_spread_motion(const kt_rig *rig, const uint32_t *order, bool *moves) {
    bool again = true;
    for (int level = 0; again && level < KT_CONSTRAINT_LEVELS; level++) {
        again = false;
        for (uint32_t i = 0; i < rig->node_count; i++) {
            const kt_node *node = &rig->nodes[order[i]];
            const bool driven = (node->parent != KT_NO_NODE && moves[node->parent]) ||
                                (node->constraint.kind && moves[node->constraint.source]);
            again |= driven && !moves[order[i]];
            moves[order[i]] |= driven;
        }
    }
}

static bool *find_moving(kt_arena *arena, const kt_rig *rig, const uint32_t *order,
                         const kt_clip *clips, size_t clip_count) {
    bool *moves = kt_alloc_zeroed(arena, rig->node_count, sizeof *moves);
    for (size_t c = 0; c < clip_count; c++) {
        for (size_t t = 0; t < clips[c].track_count; t++) {
            if (clips[c].tracks[t].count && clips[c].tracks[t].node < rig->node_count) {
                moves[clips[c].tracks[t].node] = true;
            }
        }
    }
    kt_spread_motion(rig, order, moves);
    return moves;
}

/* Around the surfaces that move, or else the nodes. */
static kt_bounds bound_moving(kt_arena *arena, const kt_rig *rig, const kt_matrix *rest,
                              const bool *moves, bool *meshless) {
    kt_bounds bounds = KT_NO_BOUNDS;
    *meshless = true;
    for (size_t s = 0; s < rig->surface_count; s++) {
        const kt_surface *surface = &rig->surfaces[s];
        if (!follows(rig, surface, moves)) {
            continue;
        }
        kt_matrix *skin = kt_alloc(arena, surface->joint_count, sizeof *skin);
        for (uint32_t j = 0; j < surface->joint_count; j++) {
            skin[j] = kt_matrix_multiply(&rest[surface->joints[j]], &surface->binds[j]);
        }
        for (size_t v = 0; v < rig->meshes[surface->mesh].vertex_count; v++) {
            grow_by_vertex(&bounds, &rig->meshes[surface->mesh], surface->skinned, v, skin);
        }
        kt_release(arena, skin);
        *meshless = false;
    }
    for (uint32_t node = 0; *meshless && node < rig->node_count; node++) {
        if (moves[node]) {
            kt_bounds_grow(&bounds, rest[node].m + 9);
        }
    }
    return bounds;
}

static void find_hidden(kt_rig *rig, const kt_clip *clips, size_t clip_count) {
    for (size_t n = 0; n < rig->node_count; n++) {
        kt_node *node = &rig->nodes[n];
        memcpy(node->shown_scale, node->scale, sizeof node->scale);
    }
    for (const kt_clip *clip = clips; clip != clips + clip_count; clip++) {
        for (size_t t = 0; t < clip->track_count; t++) {
            const kt_track *track = &clip->tracks[t];
            if (track->path != KT_PATH_SCALE || track->node >= rig->node_count || !track->values) {
                continue;
            }
            float *shown = rig->nodes[track->node].shown_scale;
            float least[3];
            float most[3];
            kt_track_magnitudes(track, least, most);
            for (size_t key = 0; key < track->count && kt_largest(most) > kt_largest(shown);
                 key++) {
                const float largest = kt_largest(kt_key_value(track, key));
                if (largest > kt_largest(shown) && isfinite(largest)) {
                    memcpy(shown, kt_key_value(track, key), 3 * sizeof *shown);
                }
            }
        }
    }
    for (size_t n = 0; n < rig->node_count; n++) {
        kt_node *node = &rig->nodes[n];
        float *shown = node->shown_scale;
        if (kt_largest(shown) == 0) {
            shown[0] = shown[1] = shown[2] = 1; /* only a program can show it */
        }
        node->hidden = kt_largest(node->scale) < KT_HIDDEN_SHARE * kt_largest(shown);
        if (!node->hidden) {
            memcpy(shown, node->scale, sizeof node->scale);
        }
    }
}

void kt_rig_measure_size(kt_job *job, kt_rig *rig, const kt_clip *clips, size_t clip_count,
                         bool *meshless) {
    kt_arena *scratch = kt_scratch(job->arena);
    kt_hierarchy hierarchy;
    find_hidden(rig, clips, clip_count);
    kt_hierarchy_build(scratch, rig, &hierarchy);
    const bool *moves = find_moving(scratch, rig, hierarchy.order, clips, clip_count);
    const kt_bounds bounds = bound_moving(scratch, rig, hierarchy.rest, moves, meshless);
    kt_scratch_free(scratch);
    double size = 0;
    for (int c = 0; c < 3; c++) {
        size = fmax(size, (double)bounds.high[c] - bounds.low[c]);
    }
    rig->size = size > 1e-9 && isfinite(size) ? size : 1;
    rig->ground = bounds.low[1];
    rig->shell = rig->size * (*meshless ? MESHLESS_SHELL_SHARE : SHELL_SHARE);
}

/* Walks the forest by first-child and next-sibling links, which needs no stack. */
static void walk(const kt_rig *rig, uint32_t node, const uint32_t *children,
                 const uint32_t *siblings, kt_hierarchy *hierarchy) {
    uint32_t count = 0;
    while (node != KT_NO_NODE) {
        hierarchy->rank[node] = count;
        hierarchy->order[count++] = node;
        uint32_t next = children[node];
        while (next == KT_NO_NODE && node != KT_NO_NODE) {
            hierarchy->span[node] = count - hierarchy->rank[node];
            next = siblings[node];
            node = rig->nodes[node].parent;
        }
        node = next;
    }
    assert(count == rig->node_count); /* no node is its own ancestor */
}

void kt_hierarchy_build(kt_arena *arena, const kt_rig *rig, kt_hierarchy *hierarchy) {
    const uint32_t count = rig->node_count;
    uint32_t *children = kt_alloc(arena, count, 2 * sizeof *children);
    uint32_t *numbers = kt_alloc_zeroed(arena, count, 3 * sizeof *numbers);
    kt_matrix *rest = kt_alloc(arena, count, sizeof *rest);
    *hierarchy = (kt_hierarchy){numbers, numbers + count, numbers + 2 * (size_t)count, rest};

    uint32_t *siblings = children + count;
    uint32_t first_root = KT_NO_NODE;
    for (uint32_t node = 0; node < count; node++) {
        children[node] = KT_NO_NODE;
    }
    for (uint32_t node = count; node-- > 0;) {
        const uint32_t parent = rig->nodes[node].parent;
        uint32_t *first = parent == KT_NO_NODE ? &first_root : &children[parent];
        siblings[node] = *first;
        *first = node;
    }
    walk(rig, first_root, children, siblings, hierarchy);
    kt_release(arena, children);

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t node = hierarchy->order[i];
        const uint32_t parent = rig->nodes[node].parent;
        kt_node shown = rig->nodes[node];
        memcpy(shown.scale, kt_shown_scale(&rig->nodes[node]), sizeof shown.scale);
        const kt_matrix local = kt_node_rest(&shown);
        rest[node] = parent == KT_NO_NODE ? local : kt_matrix_multiply(&rest[parent], &local);
    }
}

kt_matrix kt_node_rest(const kt_node *node) {
    return node->matrix ? *node->matrix
                        : kt_matrix_compose(node->translation, node->rotation, node->scale);
}
