/* Walks a prefab depth first, and at each node narrows the sorted paths to those that lead through
 * it. Objects that the prefab does not show are taken from the clip, if it says where they are. */
#include "unity/paths.h"

#include <math.h>

/* The paths that share their first `length` bytes. */
typedef struct kt_path_range {
    size_t first;
    size_t end;
    size_t length;
} path_range;

static int order_paths(const void *a, const void *b) {
    return strcmp(((const kt_clip_path *)a)->text, ((const kt_clip_path *)b)->text);
}

kt_paths kt_paths_list(kt_arena *arena, const kt_unity_curve *const *curves, size_t count) {
    kt_paths paths = {curves, count, kt_alloc(arena, count, sizeof *paths.items),
                      .ranges = kt_alloc(arena, KT_PREFAB_DEPTH, sizeof *paths.ranges)};
    kt_clip_path *items = paths.items;
    for (size_t i = 0; i < count; i++) {
        items[i] = (kt_clip_path){.text = curves[i]->path,
                                  .placed = curves[i]->section->kind == KEYTRIM_CURVE_POSITION};
    }
    qsort(items, count, sizeof *items, order_paths);
    for (size_t i = 0; i < count; i++) {
        if (paths.count && !order_paths(&items[i], &items[paths.count - 1])) {
            items[paths.count - 1].placed |= items[i].placed;
        } else if (*items[i].text) {
            items[paths.count++] = items[i];
        }
    }
    return paths;
}

/* ---- Walking */

/* The first path of a range whose next bytes compare to `text` as `least` or more. */
static size_t first_from(const kt_paths *paths, path_range range, const char *text, size_t length,
                         int least) {
    while (range.first < range.end) {
        const size_t middle = range.first + (range.end - range.first) / 2;
        if (strncmp(paths->items[middle].text + range.length, text, length) < least) {
            range.first = middle + 1;
        } else {
            range.end = middle;
        }
    }
    return range.first;
}

/* The paths of a range that go on with `text`. A name may hold slashes, so none is split. */
static path_range narrow(const kt_paths *paths, path_range range, const char *text, size_t length) {
    range.first = first_from(paths, range, text, length, 0);
    range.end = first_from(paths, range, text, length, 1);
    range.length += length;
    return range;
}

static bool ends_here(const kt_paths *paths, path_range range) {
    return range.first < range.end && !paths->items[range.first].text[range.length];
}

/* The most that a node and those above it enlarge anything by. */
static double world_scale(const kt_prefab *prefab, uint32_t index) {
    double scale = 1;
    for (; index != KT_NO_NODE; index = prefab->nodes[index].parent) {
        const float own = kt_largest(prefab->nodes[index].transform->scale);
        scale *= own > 0 ? own : 1;
    }
    return scale;
}

/* Of two nodes that take a path equally far, the first counts. */
static bool lead_to(const kt_paths *paths, size_t index, uint32_t node, size_t length) {
    kt_clip_path *path = &paths->items[index];
    const bool further = path->walk != paths->walks || path->length < length;
    *path = further ? (kt_clip_path){path->text, path->placed, paths->walks, node, length} : *path;
    return further;
}

/* Leads the paths that reach a node there. Returns whether any goes on below it. */
static bool visit(const kt_paths *paths, kt_walk *walk, uint32_t index) {
    const kt_prefab *prefab = walk->start.added->prefab;
    const kt_prefab_node *node = &prefab->nodes[index];
    const char *name = node->name ? node->name : "";
    const path_range named = narrow(paths, paths->ranges[node->depth - 1], name, strlen(name));
    const path_range below = paths->ranges[node->depth] = narrow(paths, named, "/", 1);
    const bool goes_on = below.first < below.end;
    if (node->unread) {
        if (ends_here(paths, named) || goes_on || !node->name) {
            walk->unread = node->unread;
            walk->unread_scale = fmaxf(walk->unread_scale, kt_largest(node->transform->scale));
            walk->world_scale = fmax(walk->world_scale, world_scale(prefab, index));
        }
        return false;
    }
    walk->found += ends_here(paths, named) && lead_to(paths, named.first, index, SIZE_MAX);
    for (size_t i = below.first; i < below.end; i++) {
        (void)lead_to(paths, i, index, below.length);
    }
    return goes_on;
}

kt_walk kt_paths_walk(kt_paths *paths, kt_prefab_place start) {
    const kt_prefab_node *root = kt_node_at(&start);
    kt_walk walk = {.start = start, .unread = root->unread, .unread_scale = 1};
    paths->walks++;
    if (root->unread) {
        walk.world_scale = world_scale(start.added->prefab, start.node);
        return walk;
    }
    paths->ranges[root->depth] = (path_range){.end = paths->count};
    for (uint32_t i = 1; i < root->span;) {
        i += visit(paths, &walk, start.node + i) ? 1 : root[i].span;
    }
    walk.unread = walk.found < paths->count ? walk.unread : NULL;
    return walk;
}

/* Where a path got to in the last walk. */
static kt_clip_path walked(const kt_paths *paths, const kt_walk *walk, size_t index) {
    const kt_clip_path *path = &paths->items[index];
    return path->walk == paths->walks
               ? *path
               : (kt_clip_path){path->text, path->placed, .node = walk->start.node};
}

/* For a path that was not found: whether the clip says where its object lies. `*above` becomes the
 * nearest path above it that was not found either, if there is one. */
static bool is_described(const kt_paths *paths, const kt_clip_path *path, size_t *above) {
    const char *text = path->text;
    size_t known = path->length;
    path_range range = narrow(paths, (path_range){.end = paths->count}, text, known);
    for (const char *slash = text + known; (slash = strchr(slash, '/')); slash++) {
        range = narrow(paths, range, text + range.length, (size_t)(slash - text) - range.length);
        if (ends_here(paths, range)) {
            *above = range.first;
            known = range.length + 1;
        }
    }
    return path->placed && !strchr(text + known, '/');
}

bool kt_paths_describe_the_rest(const kt_paths *paths, const kt_walk *walk) {
    bool all = true;
    for (size_t i = 0, above = 0; all && i < paths->count; i++) {
        const kt_clip_path path = walked(paths, walk, i);
        all = path.length == SIZE_MAX || is_described(paths, &path, &above);
    }
    return all;
}

/* ---- Rigs */

static kt_node rest_pose(const kt_prefab_node *from, uint32_t parent) {
    const float *scale = from->transform->scale;
    const float *rotation = from->transform->rotation;
    const double length = sqrt(kt_quaternion_dot(rotation, rotation));
    kt_node node = {.name = from->name ? from->name : "#0",
                    .parent = parent,
                    .kind = from->has_camera ? KT_NODE_FAR_SIGHTED : KT_NODE_PLAIN};
    for (int c = 0; c < 3; c++) {
        node.translation[c] = from->position[c];
        /* An object at scale 0 is hidden until a script, a canvas or another clip shows it.
         * Measured so, it would leave its curves free to go anywhere. */
        node.scale[c] = kt_largest(scale) > 0 ? scale[c] : 1;
    }
    for (int c = 0; c < 4; c++) {
        node.rotation[c] = (float)(length > 0 ? rotation[c] / length : c == 3);
    }
    return node;
}

/* Gives a node the part of its rest pose that a curve plays at time 0. */
static void rest_as_played(const kt_curve *curve, kt_node *node) {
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

/* Copies the nodes above and below a start. `numbers` gets the rig's index for each one below. */
static void copy_nodes(const kt_prefab_place *start, kt_bound_rig *rig, uint32_t *numbers) {
    const kt_prefab_node *nodes = start->added->prefab->nodes;
    const kt_prefab_node *root = kt_node_at(start);
    for (uint32_t i = start->node; i != KT_NO_NODE; i = nodes[i].parent) {
        const uint32_t depth = nodes[i].depth;
        rig->nodes[depth] = rest_pose(&nodes[i], depth ? depth - 1 : KT_NO_NODE);
    }
    numbers[0] = root->depth;
    rig->node_count = numbers[0] + 1;
    for (uint32_t i = 1; i < root->span; i++) {
        if (!root[i].unread) {
            numbers[i] = rig->node_count++;
            rig->nodes[numbers[i]] = rest_pose(&root[i], numbers[root[i].parent - start->node]);
        }
    }
}

/* What cannot be read below the node at `index`, or NULL. */
static const char *unread_below(const kt_prefab *prefab, uint32_t index) {
    const kt_prefab_node *node = &prefab->nodes[index];
    const char *unread = NULL;
    for (uint32_t i = 1; prefab->first_unread != KT_NO_NODE && !unread && i < node->span; i++) {
        unread = node[i].unread;
    }
    return unread;
}

/* Adds a node for a path that was not found. `nodes` has the last that each path leads to. */
static uint32_t add_node(const kt_paths *paths, const kt_walk *walk, size_t index,
                         const uint32_t *nodes, kt_bound_rig *rig) {
    const kt_clip_path path = walked(paths, walk, index);
    size_t above = index;
    rig->unknown[rig->node_count] = !is_described(paths, &path, &above);
    const float scale = above == index ? walk->unread_scale : 1;
    rig->nodes[rig->node_count] = (kt_node){.name = kt_last_step(path.text),
                                            .parent = nodes[above],
                                            .rotation = {0, 0, 0, 1},
                                            .scale = {scale, scale, scale}};
    return rig->node_count++;
}

kt_bound_rig kt_paths_bind(kt_arena *arena, const kt_paths *paths, const kt_walk *walk,
                           bool completes, double least_scale, kt_rig_gaps *gaps) {
    const kt_prefab_place *start = &walk->start;
    const kt_prefab *prefab = start->added->prefab;
    const kt_prefab_node *root = kt_node_at(start);
    const size_t room = (size_t)root->depth + root->span + paths->count;
    uint32_t *numbers = kt_alloc(arena, root->span + paths->count, sizeof *numbers);
    uint32_t *nodes = numbers + root->span; /* by path */
    kt_bound_rig rig = {.name = start->added->name,
                        .nodes = kt_alloc(arena, room, sizeof *rig.nodes),
                        .unknown = kt_alloc_zeroed(arena, room, sizeof *rig.unknown),
                        .curve_nodes = kt_alloc(arena, paths->curve_count, sizeof(uint32_t))};
    copy_nodes(start, &rig, numbers);
    const uint32_t first_added = rig.name ? rig.node_count : 0;
    for (size_t i = 0; i < paths->count; i++) {
        const kt_clip_path path = walked(paths, walk, i);
        nodes[i] = numbers[path.node - start->node];
        if (path.length != SIZE_MAX) {
            gaps->path = gaps->path || walk->unread || !rig.name ? gaps->path : path.text;
            nodes[i] = completes ? add_node(paths, walk, i, nodes, &rig) : KT_NO_NODE;
            gaps->unsure |= completes && rig.unknown[nodes[i]];
        } else if (!gaps->unread && !walk->unread) {
            gaps->unread = unread_below(prefab, path.node);
        }
    }
    for (size_t i = 0; i < paths->curve_count; i++) {
        const kt_clip_path *path = bsearch(&(kt_clip_path){.text = paths->curves[i]->path},
                                           paths->items, paths->count, sizeof *path, order_paths);
        const uint32_t node = rig.curve_nodes[i] = path ? nodes[path - paths->items] : numbers[0];
        if (node != KT_NO_NODE && node >= first_added) {
            rest_as_played(&paths->curves[i]->curve, &rig.nodes[node]);
        }
    }
    const double larger = least_scale / fmax(world_scale(prefab, start->node), 1);
    for (int c = 0; larger > 1 && c < 3; c++) {
        rig.nodes->scale[c] = (float)(rig.nodes->scale[c] * fmin(larger, 1e9));
    }
    kt_release(arena, numbers);
    return rig;
}
