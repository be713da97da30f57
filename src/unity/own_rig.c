/* The nodes are the paths of the position curves, in sorted order, which puts parents first. */
#include "unity/own_rig.h"

#include <math.h>
#include <stdlib.h>

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Lists the root's path and those with a position, each once. Returns how many. */
static uint32_t list_paths(const kt_unity_curve *const *curves, size_t count, const char **paths) {
    size_t listed = 1;
    paths[0] = "";
    for (size_t i = 0; i < count; i++) {
        if (curves[i]->section->kind == KEYTRIM_CURVE_POSITION) {
            paths[listed++] = curves[i]->path;
        }
    }
    qsort((void *)paths, listed, sizeof *paths, compare_paths);
    uint32_t distinct = 1;
    for (size_t i = 1; i < listed; i++) {
        if (strcmp(paths[i], paths[distinct - 1]) != 0) {
            paths[distinct++] = paths[i];
        }
    }
    return distinct;
}

static uint32_t find_node(const char *const *paths, uint32_t count, const char *path) {
    const char *const *found =
        bsearch((const void *)&path, (const void *)paths, count, sizeof *paths, compare_paths);
    return found ? (uint32_t)(found - paths) : KT_NO_NODE;
}

static void set_rest(const kt_curve *curve, kt_node *node) {
    float value[4] = {0};
    if (curve->width < 3 || !kt_curve_is_ordered(curve)) {
        return;
    }
    kt_curve_play(curve, &(float){0}, 1, value, 1);
    if (!isfinite(kt_quaternion_dot(value, value))) {
        return;
    }
    if (curve->kind == KEYTRIM_CURVE_POSITION || curve->kind == KEYTRIM_CURVE_SCALE) {
        memcpy(curve->kind == KEYTRIM_CURVE_SCALE ? node->scale : node->translation, value,
               sizeof node->scale);
    } else if (kt_quaternion_dot(value, value) > 0) {
        memcpy(node->rotation, value, sizeof node->rotation);
    }
}

bool kt_unity_own_rig(const kt_unity_curve *const *curves, size_t count, kt_arena *arena,
                      kt_bound_rig *rig) {
    const char **paths = kt_alloc(arena, count + 1, sizeof *paths);
    uint32_t *path_nodes = kt_alloc(arena, count, sizeof *path_nodes);
    *rig = (kt_bound_rig){.nodes = kt_alloc(arena, count + 1, sizeof(kt_node)),
                          .path_nodes = path_nodes};
    if (!paths || !path_nodes || !rig->nodes) {
        return false;
    }
    const uint32_t node_count = list_paths(curves, count, paths);
    bool whole = true;
    for (uint32_t n = 0; whole && n < node_count; n++) {
        const char *slash = strrchr(paths[n], '/');
        const char *above = kt_copy_text(arena, paths[n], slash ? (size_t)(slash - paths[n]) : 0);
        if (!above) {
            return false;
        }
        const char *name = slash ? slash + 1 : paths[n];
        rig->nodes[n] = (kt_node){.name = n ? name : "#0",
                                  .parent = n ? find_node(paths, n, above) : KT_NO_NODE,
                                  .rotation = {0, 0, 0, 1},
                                  .scale = {1, 1, 1}};
        whole = !n || rig->nodes[n].parent != KT_NO_NODE;
    }
    for (size_t i = 0; whole && i < count; i++) {
        path_nodes[i] = find_node(paths, node_count, curves[i]->path);
        whole = path_nodes[i] != KT_NO_NODE;
        if (whole) {
            set_rest(&curves[i]->curve, &rig->nodes[path_nodes[i]]);
        }
    }
    rig->node_count = whole ? node_count : 0;
    return true;
}
