/* Grouping a mesh's vertices by their joints, and splitting each group at the middle of its box. */
#include "measure/vertex_tree.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"

/* Smaller leaves skip more vertices and test more boxes. Past the uneven depth, splits are by
 * count. */
enum { LEAF_SIZE = 6, MOST_UNEVEN_DEPTH = 24, MOST_DEPTH = 64 };

static kt_box box_of(const kt_bounds *self) {
    kt_box box;
    for (int c = 0; c < 3; c++) {
        box.center[c] = self->low[c] / 2 + self->high[c] / 2;
        box.half[c] = fmaxf(self->high[c] - box.center[c], box.center[c] - self->low[c]);
    }
    return box;
}

/* Copies one vertex's influences in the order that vertex_tree.h gives, with joints in place of
 * slots. */
static void sort_influences(const kt_mesh *mesh, size_t vertex, uint32_t *joints, float *weights) {
    const uint16_t *their_joints = mesh->joints + vertex * mesh->influence_count;
    const float *their_weights = mesh->weights + vertex * mesh->influence_count;
    uint32_t heaviest = 0;
    for (uint32_t i = 1; i < mesh->influence_count; i++) {
        heaviest = their_weights[i] > their_weights[heaviest] ? i : heaviest;
    }
    if (!(their_weights[heaviest] > 0)) {
        return;
    }
    joints[0] = their_joints[heaviest];
    weights[0] = their_weights[heaviest];
    for (uint32_t i = 0, count = 1; i < mesh->influence_count; i++) {
        if (i == heaviest || !(their_weights[i] > 0)) {
            continue;
        }
        uint32_t at = count++;
        for (; at > 1 && joints[at - 1] > their_joints[i]; at--) {
            joints[at] = joints[at - 1];
            weights[at] = weights[at - 1];
        }
        joints[at] = their_joints[i];
        weights[at] = their_weights[i];
    }
}

static void assign_slots(kt_arena *arena, kt_arena *scratch, const kt_mesh *mesh,
                         kt_vertex_tree *tree) {
    const size_t total = (size_t)mesh->vertex_count * tree->width;
    size_t joint_count = 0;
    for (size_t i = 0; i < total; i++) {
        joint_count = tree->slots[i] >= joint_count ? tree->slots[i] + 1 : joint_count;
    }
    uint32_t *slot_after = kt_alloc_zeroed(scratch, joint_count, sizeof *slot_after);
    kt_bounds *around = kt_alloc(scratch, joint_count, sizeof *around);
    tree->slot_joints = kt_alloc(arena, joint_count, sizeof *tree->slot_joints);
    tree->slot_boxes = kt_alloc(arena, joint_count, sizeof *tree->slot_boxes);
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        for (size_t i = v * tree->width; i < (v + 1) * tree->width && tree->weights[i] > 0; i++) {
            const uint32_t joint = tree->slots[i];
            if (!slot_after[joint]) {
                around[tree->slot_count] = KT_NO_BOUNDS;
                tree->slot_joints[tree->slot_count] = joint;
                slot_after[joint] = ++tree->slot_count;
            }
            tree->slots[i] = slot_after[joint] - 1;
            kt_bounds_grow(&around[tree->slots[i]], mesh->positions + 3 * v);
        }
    }
    for (uint32_t slot = 0; slot < tree->slot_count; slot++) {
        tree->slot_boxes[slot] = box_of(&around[slot]);
    }
}

static size_t influences_of(const kt_vertex_tree *tree, size_t vertex) {
    size_t count = 0;
    while (count < tree->width && tree->weights[vertex * tree->width + count] > 0) {
        count++;
    }
    return count;
}

/* Numbers the groups in order of first use, and returns each vertex's: 0 if it follows nothing. */
static uint32_t *find_groups(kt_arena *scratch, const kt_mesh *mesh, kt_vertex_tree *tree) {
    uint32_t *group_of = kt_alloc_zeroed(scratch, mesh->vertex_count, sizeof *group_of);
    size_t mask = 3;
    while (mask / 2 < mesh->vertex_count) {
        mask = 2 * mask + 1;
    }
    uint32_t *first_after = kt_alloc_zeroed(scratch, mask + 1, sizeof *first_after);
    for (uint32_t v = 0; v < mesh->vertex_count; v++) {
        const uint32_t *slots = tree->slots + (size_t)v * tree->width;
        const size_t count = influences_of(tree, v);
        for (size_t at = (size_t)kt_hash(0, slots, count * sizeof *slots); count && !group_of[v];
             at++) {
            const size_t other = (size_t)first_after[at & mask] - 1;
            if (other == SIZE_MAX) {
                first_after[at & mask] = v + 1;
                group_of[v] = ++tree->group_count;
            } else if (influences_of(tree, other) == count &&
                       !memcmp(tree->slots + other * tree->width, slots, count * sizeof *slots)) {
                group_of[v] = group_of[other];
            }
        }
    }
    return group_of;
}

/* Puts the vertices on the low side of the box's longest axis first, and returns how many. */
static uint32_t split(const kt_mesh *mesh, const kt_box *box, uint32_t *order, uint32_t count) {
    size_t axis = box->half[1] > box->half[0];
    axis = box->half[2] > box->half[axis] ? 2 : axis;
    uint32_t low = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t vertex = order[i];
        order[i] = order[low];
        order[low] = vertex;
        low += mesh->positions[3 * (size_t)vertex + axis] < box->center[axis];
    }
    return low;
}

/* Adds the tree of one group's vertices. `*capacity` is that of the clusters. */
static void add_group(kt_arena *arena, const kt_mesh *mesh, kt_cluster root, size_t *capacity,
                      kt_vertex_tree *tree) {
    /* Until it is summarized, a cluster's `next` is its depth. */
    kt_cluster stack[MOST_DEPTH];
    stack[0] = root;
    for (size_t top = 1; top > 0;) {
        kt_cluster cluster = stack[--top];
        uint32_t *order = tree->order + cluster.first;
        kt_bounds around = KT_NO_BOUNDS;
        for (uint32_t i = 0; i < cluster.count; i++) {
            kt_bounds_grow(&around, mesh->positions + 3 * (size_t)order[i]);
        }
        cluster.box = box_of(&around);
        tree->clusters = kt_grow(arena, tree->clusters, capacity, (size_t)tree->cluster_count + 1,
                                 sizeof cluster);
        tree->clusters[tree->cluster_count++] = cluster;
        if (cluster.count > LEAF_SIZE) {
            uint32_t low = cluster.next < MOST_UNEVEN_DEPTH
                               ? split(mesh, &cluster.box, order, cluster.count)
                               : 0;
            low = low && low < cluster.count ? low : cluster.count / 2;
            stack[top++] = (kt_cluster){.first = cluster.first + low,
                                        .count = cluster.count - low,
                                        .next = cluster.next + 1};
            stack[top++] =
                (kt_cluster){.first = cluster.first, .count = low, .next = cluster.next + 1};
        }
    }
}

static void build_groups(kt_arena *arena, kt_arena *scratch, const kt_mesh *mesh,
                         kt_vertex_tree *tree) {
    const uint32_t *group_of = find_groups(scratch, mesh, tree);
    /* A counting sort, after which group g lies between `ends[g - 1]` and `ends[g]`. */
    uint32_t *ends = kt_alloc_zeroed(scratch, (size_t)tree->group_count + 2, sizeof *ends);
    tree->groups = kt_alloc(arena, tree->group_count, sizeof *tree->groups);
    for (uint32_t v = 0; v < mesh->vertex_count; v++) {
        ends[group_of[v] + 1] += group_of[v] != 0;
    }
    for (uint32_t g = 1; g <= tree->group_count; g++) {
        ends[g + 1] += ends[g];
    }
    for (uint32_t v = 0; v < mesh->vertex_count; v++) {
        if (group_of[v]) {
            tree->order[ends[group_of[v]]++] = v;
        }
    }
    size_t capacity = 0;
    for (uint32_t g = 1; g <= tree->group_count; g++) {
        const size_t vertex = tree->order[ends[g - 1]];
        tree->groups[g - 1] =
            (kt_vertex_group){tree->slots + vertex * tree->width,
                              (uint32_t)influences_of(tree, vertex), tree->cluster_count};
        add_group(arena, mesh, (kt_cluster){.first = ends[g - 1], .count = ends[g] - ends[g - 1]},
                  &capacity, tree);
    }
}

/* Counts each vertex's displacements in `next`, and also stores them once there is room. */
static void visit_displacements(const kt_mesh *mesh, const kt_vertex_tree *tree, size_t *next) {
    for (uint32_t m = 0; m < mesh->morph_count; m++) {
        for (size_t v = 0; mesh->morphs[m] && v < mesh->vertex_count; v++) {
            const float *d = mesh->morphs[m] + 3 * v;
            if (d[0] != 0 || d[1] != 0 || d[2] != 0) {
                if (tree->displacements) {
                    tree->displacements[next[v]] = (kt_displacement){m, {d[0], d[1], d[2]}};
                }
                next[v]++;
            }
        }
    }
}

static void list_displacements(kt_arena *arena, const kt_mesh *mesh, kt_vertex_tree *tree) {
    size_t *first = kt_alloc_zeroed(arena, (size_t)mesh->vertex_count + 2, sizeof *first);
    visit_displacements(mesh, tree, first + 2);
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        first[v + 2] += first[v + 1];
    }
    tree->first_displacements = first;
    tree->displacements =
        kt_alloc(arena, first[(size_t)mesh->vertex_count + 1], sizeof *tree->displacements);
    visit_displacements(mesh, tree, first + 1);
}

static void summarize_leaf(const kt_vertex_tree *tree, const kt_cluster *leaf, float *least,
                           float *reach) {
    for (uint32_t i = 0; i < leaf->count; i++) {
        const size_t vertex = tree->order[leaf->first + i];
        for (uint32_t w = 0; w < tree->width; w++) {
            const float weight = tree->weights[vertex * tree->width + w];
            least[w] = !i || weight < least[w] ? weight : least[w];
        }
        const kt_displacement *end = NULL;
        for (const kt_displacement *d = kt_displacements_of(tree, vertex, &end); d != end; d++) {
            const float length = kt_length(d->shift);
            reach[d->target] = length > reach[d->target] ? length : reach[d->target];
        }
    }
}

/* From the leaves up. */
static void summarize(const kt_mesh *mesh, kt_vertex_tree *tree) {
    const size_t width = tree->width;
    const size_t morphs = mesh->morph_count;
    for (size_t c = tree->cluster_count; c-- > 0;) {
        kt_cluster *cluster = &tree->clusters[c];
        float *least = tree->least_weights + c * width;
        float *reach = tree->morph_reach + c * morphs;
        if (cluster->count <= LEAF_SIZE) {
            cluster->next = (uint32_t)c + 1;
            summarize_leaf(tree, cluster, least, reach);
            continue;
        }
        const size_t second = tree->clusters[c + 1].next;
        cluster->next = tree->clusters[second].next;
        for (size_t w = 0; w < width; w++) {
            least[w] = fminf(least[width + w], tree->least_weights[second * width + w]);
        }
        for (size_t m = 0; m < morphs; m++) {
            reach[m] = fmaxf(reach[morphs + m], tree->morph_reach[second * morphs + m]);
        }
    }
}

kt_vertex_tree kt_vertex_tree_build(kt_arena *arena, const kt_mesh *mesh, bool skinned) {
    kt_vertex_tree tree = {.width = skinned ? mesh->influence_count : 1};
    tree.slots = kt_alloc_zeroed(arena, mesh->vertex_count, tree.width * sizeof *tree.slots);
    tree.weights = kt_alloc_zeroed(arena, mesh->vertex_count, tree.width * sizeof(float));
    tree.order = kt_alloc(arena, mesh->vertex_count, sizeof *tree.order);
    for (size_t v = 0; v < mesh->vertex_count && tree.width; v++) {
        if (skinned) {
            sort_influences(mesh, v, tree.slots + v * tree.width, tree.weights + v * tree.width);
        } else {
            tree.weights[v] = 1;
        }
    }
    kt_arena *scratch = kt_scratch(arena);
    assign_slots(arena, scratch, mesh, &tree);
    build_groups(arena, scratch, mesh, &tree);
    kt_scratch_free(scratch);
    tree.least_weights = kt_alloc(arena, tree.cluster_count, tree.width * sizeof(float));
    tree.morph_reach =
        kt_alloc_zeroed(arena, tree.cluster_count, mesh->morph_count * sizeof(float));
    if (mesh->morph_count) {
        list_displacements(arena, mesh, &tree);
    }
    summarize(mesh, &tree);
    return tree;
}
