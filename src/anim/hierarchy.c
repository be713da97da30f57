#include "anim/hierarchy.h"

#include "anim/matrix.h"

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
}

bool kt_hierarchy_build(kt_arena *arena, const kt_rig *rig, kt_hierarchy *hierarchy) {
    const uint32_t count = rig->node_count;
    uint32_t *children = kt_alloc(arena, count, 2 * sizeof *children);
    uint32_t *numbers = kt_alloc_zeroed(arena, count, 3 * sizeof *numbers);
    kt_matrix *rest = kt_alloc(arena, count, sizeof *rest);
    if (!children || !numbers || !rest) {
        return false;
    }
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
        const kt_matrix local = kt_node_rest(&rig->nodes[node]);
        rest[node] = parent == KT_NO_NODE ? local : kt_matrix_multiply(&rest[parent], &local);
    }
    return true;
}
