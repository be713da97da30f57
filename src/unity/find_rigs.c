/* Tries a clip's paths from the nodes where they may start: every node of a prefab that the caller
 * chose; or, in a search, the Animators that play the clip, and failing those, the nodes above its
 * rarest names. Objects that no prefab shows are taken from the clip, if it says where they are. */
#include "unity/find_rigs.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "unity/project.h"

/* The sorted paths that share their first `length` bytes. */
typedef struct path_range {
    size_t first;
    size_t end;
    size_t length;
} path_range;

/* The last node that a path led to in some attempt. */
typedef struct binding {
    uint64_t attempt;
    uint32_t node;
    size_t length; /* of the path up to the next name; SIZE_MAX if it ends at that node */
} binding;

/* How the paths fared from one node. */
typedef struct attempt {
    kt_prefab_place start;
    size_t found;       /* of the paths that are not empty */
    const char *unread; /* what the others may lead into, or NULL */
    float unread_scale; /* the most that the prefab enlarges that by, in its parent's space */
    double world_scale; /* likewise in the world */
} attempt;

typedef struct finder {
    kt_job *job;
    kt_arena scratch;
    const keytrim_project *project;
    const kt_unity_curve *const *curves;
    size_t curve_count;
    const char **paths; /* sorted, without repeats and without the empty one */
    size_t path_count;
    bool *placed;       /* by path: it has a position curve, which gives its bone's length */
    binding *bindings;  /* by path */
    path_range *ranges; /* by depth: the paths that go on below the node there */
    uint64_t attempts;
    kt_prefab_place *starts; /* those that fit */
    size_t start_count;
    size_t most; /* paths found from each of those, if nothing else chose them; else 0 */
    bool too_many;
    attempt blocked;        /* of those that led into what nothing describes, the largest */
    const char *unmeasured; /* why a file that plays the clip could not be read at all */
} finder;

/* What a clip stands on when it is its own rig. */
static const kt_added_prefab no_prefab = {
    .prefab = &(const kt_prefab){
        .nodes = &(kt_prefab_node){.transform = &kt_no_transform, .parent = KT_NO_NODE, .span = 1},
        .node_count = 1,
        .first_unread = KT_NO_NODE}};

static const kt_prefab_node *node_at(const kt_prefab_place *place) {
    return &place->added->prefab->nodes[place->node];
}

/* ---- Following paths */

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Of a path that is not empty. */
static size_t path_index(const finder *f, const char *path) {
    const char **sorted = (const char **)bsearch((const void *)&path, (const void *)f->paths,
                                                 f->path_count, sizeof path, compare_paths);
    assert(sorted);
    return (size_t)(sorted - f->paths);
}

static bool start_finder(finder *f) {
    const size_t count = f->curve_count;
    f->paths = (const char **)kt_alloc(&f->scratch, count, sizeof *f->paths);
    f->placed = kt_alloc_zeroed(&f->scratch, count, sizeof *f->placed);
    f->bindings = kt_alloc_zeroed(&f->scratch, count, sizeof *f->bindings);
    f->ranges = kt_alloc(&f->scratch, KT_PREFAB_DEPTH, sizeof *f->ranges);
    f->starts = kt_alloc(&f->scratch, KT_MOST_RIGS, sizeof *f->starts);
    if (!f->paths || !f->placed || !f->bindings || !f->ranges || !f->starts) {
        return kt_fail_memory(f->job->error);
    }
    for (size_t i = 0; i < count; i++) {
        f->paths[i] = f->curves[i]->path;
    }
    qsort((void *)f->paths, count, sizeof *f->paths, compare_paths);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(f->paths[i], f->path_count ? f->paths[f->path_count - 1] : "") != 0) {
            f->paths[f->path_count++] = f->paths[i];
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (*f->curves[i]->path && f->curves[i]->section->kind == KEYTRIM_CURVE_POSITION) {
            f->placed[path_index(f, f->curves[i]->path)] = true;
        }
    }
    return true;
}

/* The first path of a range whose next bytes compare to `text` as `least` or more. */
static size_t first_from(const finder *f, path_range range, const char *text, size_t length,
                         int least) {
    while (range.first < range.end) {
        const size_t middle = range.first + (range.end - range.first) / 2;
        if (strncmp(f->paths[middle] + range.length, text, length) < least) {
            range.first = middle + 1;
        } else {
            range.end = middle;
        }
    }
    return range.first;
}

/* The paths of a range that go on with `text`. A name may hold slashes, so none is split. */
static path_range narrow(const finder *f, path_range range, const char *text, size_t length) {
    range.first = first_from(f, range, text, length, 0);
    range.end = first_from(f, range, text, length, 1);
    range.length += length;
    return range;
}

static bool ends_here(const finder *f, path_range range) {
    return range.first < range.end && !f->paths[range.first][range.length];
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
static bool lead_to(finder *f, size_t path, uint32_t node, size_t length) {
    binding *bound = &f->bindings[path];
    const bool further = bound->attempt != f->attempts || bound->length < length;
    *bound = further ? (binding){f->attempts, node, length} : *bound;
    return further;
}

/* Binds the paths that reach a node. Returns whether any goes on below it. */
static bool visit(finder *f, attempt *result, uint32_t index) {
    const kt_prefab *prefab = result->start.added->prefab;
    const kt_prefab_node *node = &prefab->nodes[index];
    const char *name = node->name ? node->name : "";
    const path_range named = narrow(f, f->ranges[node->depth - 1], name, strlen(name));
    const path_range below = f->ranges[node->depth] = narrow(f, named, "/", 1);
    const bool goes_on = below.first < below.end;
    if (node->unread) {
        if (ends_here(f, named) || goes_on || !node->name) {
            result->unread = node->unread;
            result->unread_scale = fmaxf(result->unread_scale, kt_largest(node->transform->scale));
            result->world_scale = fmax(result->world_scale, world_scale(prefab, index));
        }
        return false;
    }
    result->found += ends_here(f, named) && lead_to(f, named.first, index, SIZE_MAX);
    for (size_t i = below.first; i < below.end; i++) {
        (void)lead_to(f, i, index, below.length);
    }
    return goes_on;
}

/* Leaves what it found in `bindings`, until the next attempt. */
static attempt try_from(finder *f, kt_prefab_place start) {
    const kt_prefab_node *nodes = start.added->prefab->nodes;
    const kt_prefab_node *root = &nodes[start.node];
    attempt result = {.start = start, .unread = root->unread, .unread_scale = 1};
    f->attempts++;
    if (root->unread) {
        result.world_scale = world_scale(start.added->prefab, start.node);
        return result;
    }
    f->ranges[root->depth] = (path_range){.end = f->path_count};
    for (uint32_t i = start.node + 1; i < start.node + root->span;) {
        i += visit(f, &result, i) ? 1 : nodes[i].span;
    }
    result.unread = result.found < f->path_count ? result.unread : NULL;
    return result;
}

/* Where a path got to in the last attempt. */
static binding binding_of(const finder *f, const attempt *tried, size_t path) {
    return f->bindings[path].attempt == f->attempts ? f->bindings[path]
                                                    : (binding){.node = tried->start.node};
}

/* For a path that was not found: whether the clip says where its object lies. `*above` becomes the
 * nearest path above it that was not found either, or SIZE_MAX. */
static bool is_described(const finder *f, const attempt *tried, size_t index, size_t *above) {
    const char *path = f->paths[index];
    size_t known = binding_of(f, tried, index).length;
    path_range range = narrow(f, (path_range){.end = f->path_count}, path, known);
    *above = SIZE_MAX;
    for (const char *slash = path + known; (slash = strchr(slash, '/')); slash++) {
        range = narrow(f, range, path + range.length, (size_t)(slash - path) - range.length);
        if (ends_here(f, range)) {
            *above = range.first;
            known = range.length + 1;
        }
    }
    return f->placed[index] && !strchr(path + known, '/');
}

static bool describes_the_rest(const finder *f, const attempt *tried) {
    bool all = true;
    for (size_t i = 0, above = 0; all && i < f->path_count; i++) {
        all = binding_of(f, tried, i).length == SIZE_MAX || is_described(f, tried, i, &above);
    }
    return all;
}

/* ---- Choosing where they start */

/* A character's own prefab is a better name for it than a level that it stands in. */
static bool is_better_name(const kt_prefab_place *a, const kt_prefab_place *b) {
    if (node_at(a)->depth != node_at(b)->depth) {
        return node_at(a)->depth < node_at(b)->depth;
    }
    return a->added != b->added ? a->added->order < b->added->order : a->node < b->node;
}

/* Whether a rig like the one at `start` has been kept, and `start` is then dealt with. */
static bool merge_alike(finder *f, const kt_prefab_place *start) {
    for (size_t i = 0; i < f->start_count; i++) {
        if (node_at(&f->starts[i])->rig_hash == node_at(start)->rig_hash) {
            f->starts[i] = is_better_name(start, &f->starts[i]) ? *start : f->starts[i];
            return true;
        }
    }
    return false;
}

static void keep(finder *f, const kt_prefab_place *start) {
    if (!merge_alike(f, start)) {
        f->too_many = f->start_count == KT_MOST_RIGS;
        if (!f->too_many) {
            f->starts[f->start_count++] = *start;
        }
    }
}

/* Tries a start at which the clip is known to play, so that one path is enough. */
static void keep_if_fit(finder *f, kt_prefab_place start) {
    const attempt tried = try_from(f, start);
    if (tried.unread && !describes_the_rest(f, &tried)) {
        f->blocked = tried.world_scale > f->blocked.world_scale ? tried : f->blocked;
    } else if (tried.unread || tried.found || !f->path_count) {
        keep(f, &start);
    }
}

/* Finding more paths counts most. Then an Animator decides, and if only the start itself is
 * animated, the prefab's root. */
static size_t score(const finder *f, const attempt *tried) {
    const kt_prefab_node *node = node_at(&tried->start);
    return 4 * tried->found + (node->has_animator ? 2 : 0) + (!f->path_count && !node->depth);
}

static bool find_in_prefab(finder *f, const kt_added_prefab *added) {
    const kt_prefab *prefab = added->prefab;
    size_t *scores = kt_alloc(&f->scratch, prefab->node_count, sizeof *scores);
    if (!scores) {
        return kt_fail_memory(f->job->error);
    }
    size_t best = 0;
    for (uint32_t i = 0; i < prefab->node_count; i++) {
        const attempt tried = try_from(f, (kt_prefab_place){.added = added, .node = i});
        scores[i] = score(f, &tried);
        best = scores[i] > best ? scores[i] : best;
        if (!kt_job_progress(f->job, 0)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < prefab->node_count && !f->too_many; i++) {
        if (scores[i] == best) {
            keep_if_fit(f, (kt_prefab_place){.added = added, .node = i});
        }
    }
    return true;
}

/* Goes up from the clip, through every controller that plays it, to their Animators. */
static bool find_by_reference(finder *f, const kt_guid *clip) {
    const kt_asset_users *users = kt_table_get(&f->project->users, clip->text);
    kt_table seen = {.arena = &f->scratch};
    kt_buffer queue = {.arena = &f->scratch}; /* of kt_referrer */
    const kt_referrer first = {.controller = users};
    kt_buffer_append(&queue, &first, users ? sizeof first : 0);
    for (size_t i = 0; i < queue.size / sizeof first && !f->too_many; i++) {
        users = ((const kt_referrer *)(const void *)queue.data)[i].controller;
        f->unmeasured = f->unmeasured ? f->unmeasured : users->unmeasured;
        for (const kt_prefab_place *at = users->animators; at && !f->too_many; at = at->next) {
            keep_if_fit(f, *at);
        }
        for (const kt_referrer *by = users->referrers; by; by = by->next) {
            const char *guid = by->controller->guid.text;
            if (!(by->overrides && kt_table_get(&by->controller->replaced, clip->text)) &&
                !kt_table_get(&seen, guid)) {
                queue.failed |= !kt_table_put(&seen, guid, by);
                kt_buffer_append(&queue, by, sizeof *by);
            }
        }
    }
    return !queue.failed || kt_fail_memory(f->job->error);
}

/* Moves `place` up to the node from which `path` leads to it. False if there is none. */
static bool climb(kt_prefab_place *place, const char *path) {
    for (size_t rest = strlen(path);; rest--) {
        const kt_prefab_node *node = node_at(place);
        const size_t length = strlen(node->name);
        if (node->parent == KT_NO_NODE || length > rest ||
            memcmp(path + rest - length, node->name, length) != 0) {
            return false;
        }
        place->node = node->parent;
        rest -= length;
        if (!rest || path[rest - 1] != '/') {
            return !rest;
        }
    }
}

/* Cuts a path short after the step that the fewest nodes are named for, and returns those nodes, or
 * NULL if a step has none. Where names hold slashes, only the last step is sure to end one. */
static const kt_prefab_places *rarest_step(const keytrim_project *project, char *path) {
    const kt_prefab_places *rarest = kt_table_get(&project->names, kt_last_step(path));
    char *end = path + strlen(path);
    for (char *step = path, *slash; rarest && !project->slashes && (slash = strchr(step, '/'));
         step = slash + 1) {
        *slash = 0;
        const kt_prefab_places *places = kt_table_get(&project->names, step);
        *slash = '/';
        if (!places || places->count < rarest->count) {
            rarest = places;
            end = slash;
        }
    }
    *end = 0;
    return rarest;
}

/* The start of a path, and the nodes at which that may end. */
typedef struct clue {
    const char *path;
    kt_prefab_places places;
} clue;

static int compare_clues(const void *left, const void *right) {
    const clue *a = left;
    const clue *b = right;
    const size_t counts[] = {a->places.count, b->places.count};
    return counts[0] != counts[1] ? (counts[0] < counts[1] ? -1 : 1) : strcmp(a->path, b->path);
}

/* Keeps a start that finds as many paths as any has. `seen` has those that were tried. */
static bool keep_if_best(finder *f, kt_prefab_place start, kt_table *seen) {
    char key[20];
    (void)snprintf(key, sizeof key, "%" PRIx64, node_at(&start)->rig_hash);
    if (kt_table_get(seen, key)) {
        (void)merge_alike(f, &start);
        return true;
    }
    const size_t found = try_from(f, start).found;
    if (found > f->most) {
        f->most = found;
        f->start_count = 0;
    }
    if (found && found == f->most) {
        keep(f, &start);
    }
    return kt_table_put(seen, key, f) ? kt_job_progress(f->job, 0) : kt_fail_memory(f->job->error);
}

/* A start that the first few clues do not lead to lacks that many paths, so the rarest come first,
 * and one is enough if a prefab has every path. */
static bool find_by_paths(finder *f) {
    clue *clues = kt_alloc(&f->scratch, f->path_count, sizeof *clues);
    for (size_t i = 0; i < f->path_count; i++) {
        char *path = clues ? kt_copy_text(&f->scratch, f->paths[i], strlen(f->paths[i])) : NULL;
        if (!path) {
            return kt_fail_memory(f->job->error);
        }
        const kt_prefab_places *places = rarest_step(f->project, path);
        clues[i] = (clue){path, places ? *places : (kt_prefab_places){0}};
    }
    if (f->path_count) {
        qsort(clues, f->path_count, sizeof *clues, compare_clues);
    }
    kt_table seen = {.arena = &f->scratch};
    for (size_t i = 0; i < f->path_count && i + f->most <= f->path_count; i++) {
        const bool repeats = i && !compare_clues(&clues[i - 1], &clues[i]);
        for (const kt_prefab_place *at = clues[i].places.first; at && !repeats; at = at->next) {
            kt_prefab_place start = *at;
            if (climb(&start, clues[i].path) && !keep_if_best(f, start, &seen)) {
                return false;
            }
        }
    }
    return true;
}

static bool find_starts(finder *f, const kt_rig_source *source) {
    if (!source->search) {
        bool fine = true;
        for (const kt_added_prefab *at = f->project->prefabs; fine && at; at = at->next) {
            fine = find_in_prefab(f, at);
        }
        return fine;
    }
    kt_guid guid;
    const bool has_guid = source->guid && kt_guid_read(source->guid, strlen(source->guid), &guid);
    return (!has_guid || find_by_reference(f, &guid)) && (f->start_count || find_by_paths(f));
}

/* ---- Rigs */

static kt_node rest_pose(const kt_prefab_node *from, uint32_t parent) {
    const kt_transform *transform = from->transform;
    kt_node node = {.name = from->name ? from->name : "#0",
                    .parent = parent,
                    .kind = from->has_camera ? KT_NODE_FAR_SIGHTED : KT_NODE_PLAIN};
    /* An object at scale 0 is hidden until a script, a canvas or another clip shows it. Measured
     * so, it would leave its curves free to go anywhere. */
    const float *scale = transform->scale;
    const bool hidden = scale[0] == 0 && scale[1] == 0 && scale[2] == 0;
    for (int c = 0; c < 3; c++) {
        node.translation[c] = from->position[c];
        node.scale[c] = hidden ? 1 : scale[c];
    }
    double squares = 0;
    for (int c = 0; c < 4; c++) {
        squares += (double)transform->rotation[c] * transform->rotation[c];
    }
    for (int c = 0; c < 4; c++) {
        node.rotation[c] = (float)(squares > 0 ? transform->rotation[c] / sqrt(squares) : c == 3);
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

/* The first thing that a clip's rigs lack, of either kind. */
typedef struct gaps {
    const char *path;
    size_t path_count;
    const char *path_rig;
    bool unsure; /* some path that a rig lacks may have a bone of any length */
    const char *unread;
    const char *unread_rig;
} gaps;

/* Copies the nodes above and below a start. `numbers` gets the rig's index for each one below. */
static void copy_nodes(const kt_prefab_place *start, kt_bound_rig *rig, uint32_t *numbers) {
    const kt_prefab_node *nodes = start->added->prefab->nodes;
    const kt_prefab_node *root = node_at(start);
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
    for (uint32_t i = 1; prefab->first_unread != KT_NO_NODE && i < node->span; i++) {
        if (node[i].unread) {
            return node[i].unread;
        }
    }
    return NULL;
}

/* Sets the rig's node for each path. One that the prefab lacks gets a new node, unless the prefab
 * is known to be all that there is. */
static void bind_paths(const finder *f, const attempt *tried, const uint32_t *numbers,
                       kt_bound_rig *rig, uint32_t *path_nodes, gaps *lacking) {
    const bool expected = tried->unread || tried->start.added == &no_prefab;
    for (size_t i = 0; i < f->path_count; i++) {
        const binding bound = binding_of(f, tried, i);
        path_nodes[i] = numbers[bound.node - tried->start.node];
        if (bound.length == SIZE_MAX) {
            if (!lacking->unread && !tried->unread) {
                lacking->unread = unread_below(tried->start.added->prefab, bound.node);
                lacking->unread_rig = rig->name;
            }
            continue;
        }
        if (!expected && !lacking->path) {
            lacking->path = f->paths[i];
            lacking->path_count = f->path_count - tried->found;
            lacking->path_rig = rig->name;
        }
        if (!expected && !f->most) {
            path_nodes[i] = KT_NO_NODE;
            continue;
        }
        size_t above = 0;
        rig->unknown[rig->node_count] = !is_described(f, tried, i, &above);
        lacking->unsure |= rig->unknown[rig->node_count];
        const float scale = above == SIZE_MAX ? tried->unread_scale : 1;
        rig->nodes[rig->node_count] = (kt_node){.name = kt_last_step(f->paths[i]),
                                                .parent = path_nodes[above == SIZE_MAX ? i : above],
                                                .rotation = {0, 0, 0, 1},
                                                .scale = {scale, scale, scale}};
        path_nodes[i] = rig->node_count++;
    }
}

static bool bind_rig(finder *f, const kt_prefab_place *start, kt_bound_rig *rig, gaps *lacking) {
    const kt_prefab_node *root = node_at(start);
    const size_t room = (size_t)root->depth + root->span + f->path_count;
    uint32_t *numbers = kt_alloc(&f->scratch, root->span + f->path_count, sizeof *numbers);
    *rig = (kt_bound_rig){.name = start->added->name,
                          .nodes = kt_alloc(f->job->arena, room, sizeof *rig->nodes),
                          .unknown = kt_alloc_zeroed(f->job->arena, room, sizeof *rig->unknown),
                          .curve_nodes = kt_alloc(f->job->arena, f->curve_count, sizeof(uint32_t))};
    if (!numbers || !rig->nodes || !rig->unknown || !rig->curve_nodes) {
        return kt_fail_memory(f->job->error);
    }
    copy_nodes(start, rig, numbers);
    const uint32_t first_added = start->added == &no_prefab ? 0 : rig->node_count;
    const attempt tried = try_from(f, *start);
    uint32_t *path_nodes = numbers + root->span;
    bind_paths(f, &tried, numbers, rig, path_nodes, lacking);
    for (size_t i = 0; i < f->curve_count; i++) {
        const char *path = f->curves[i]->path;
        const uint32_t node = *path ? path_nodes[path_index(f, path)] : numbers[0];
        rig->curve_nodes[i] = node;
        if (node != KT_NO_NODE && node >= first_added) {
            rest_as_played(&f->curves[i]->curve, &rig->nodes[node]);
        }
    }
    /* This rig also stands for one that cannot be read, and so must be as large. */
    const double larger =
        f->blocked.world_scale / fmax(world_scale(start->added->prefab, start->node), 1);
    for (int c = 0; larger > 1 && c < 3; c++) {
        rig->nodes->scale[c] = (float)(rig->nodes->scale[c] * fmin(larger, 1e9));
    }
    kt_release(&f->scratch, numbers);
    return true;
}

static int compare_starts(const void *left, const void *right) {
    return is_better_name(right, left) - is_better_name(left, right);
}

static bool bind_rigs(finder *f, const char *clip, kt_found_rigs *found) {
    kt_job *job = f->job;
    found->rigs = kt_alloc(job->arena, f->start_count, sizeof *found->rigs);
    if (!found->rigs) {
        return kt_fail_memory(job->error);
    }
    gaps lacking = {0};
    for (; found->count < f->start_count; found->count++) {
        if (!bind_rig(f, &f->starts[found->count], &found->rigs[found->count], &lacking)) {
            return false;
        }
    }
    return (!lacking.path ||
            kt_job_warn(job, "rig-incomplete",
                        "clip \"%s\": %s lacks %zu of its %zu paths, such as \"%s\"%s%s", clip,
                        lacking.path_rig, lacking.path_count, f->path_count, lacking.path,
                        lacking.unsure ? ", so the joints above those stay lossless; if it does "
                                         "play there, give --rig "
                                       : "",
                        lacking.unsure ? lacking.path_rig : "")) &&
           (!lacking.unread ||
            kt_job_warn(job, "rig-part-unread",
                        "clip \"%s\": in %s it carries %s, so that part is not measured; set "
                        "--shell to how far it reaches",
                        clip, lacking.unread_rig, lacking.unread)) &&
           (!f->blocked.unread ||
            kt_job_warn(job, "rig-part-unread",
                        "clip \"%s\": it is not measured in %s, where it plays in %s", clip,
                        f->blocked.start.added->name, f->blocked.unread));
}

/* ---- Why there is none */

enum { MOST_NAMED = 3 /* candidates */ };

static void explain_search(const finder *f, kt_buffer *reason) {
    const keytrim_project *project = f->project;
    if (!project || !project->prefabs) {
        kt_buffer_text(reason, "no prefab was found to look in");
    } else {
        kt_buffer_text(reason, f->path_count ? "no prefab plays it or has most of its paths"
                                             : "no prefab plays it");
    }
    if (project && project->failure_count) {
        kt_buffer_format(reason, " (%zu could not be read, such as %s)", project->failure_count,
                         project->first_failure);
    }
    if (!f->start_count) {
        kt_buffer_text(reason, "; name the prefab that it plays on with --rig");
        return;
    }
    kt_buffer_format(reason, "; %zu of the %zu are in ", f->most, f->path_count);
    for (size_t i = 0; i < f->start_count && i < MOST_NAMED; i++) {
        kt_buffer_format(reason, "%s%s", i ? ", " : "", f->starts[i].added->name);
    }
    kt_buffer_format(reason, "; if it plays there, give --rig %s", f->starts->added->name);
}

static void explain(const finder *f, bool search, kt_buffer *reason) {
    const kt_added_prefab *chosen = f->project && !search ? f->project->prefabs : NULL;
    const kt_prefab *prefab = chosen ? chosen->prefab : NULL;
    const char *name = chosen ? chosen->name : "the rig";
    const char *unread = prefab && prefab->first_unread != KT_NO_NODE
                             ? prefab->nodes[prefab->first_unread].unread
                             : NULL;
    if (f->blocked.unread) {
        name = f->blocked.start.added->name;
        unread = f->blocked.unread;
    }
    if (f->unmeasured) {
        kt_buffer_format(reason, "it plays in a file that cannot be read: %s", f->unmeasured);
    } else if (f->too_many) {
        kt_buffer_format(reason, "more than %d different rigs fit it; name one prefab with --rig",
                         KT_MOST_RIGS);
    } else if (unread) {
        kt_buffer_format(
            reason,
            "in %s its paths lead into %s; in Unity, choose Prefab > Unpack Completely "
            "on a copy and give that as --rig, or use keytrim's editor window",
            name, unread);
    } else if (search) {
        explain_search(f, reason);
    } else {
        kt_buffer_format(reason,
                         "%s has none of its paths, such as \"%s\"; name the prefab that it plays "
                         "on with --rig, or use --find-rigs",
                         name, f->path_count ? f->paths[0] : "");
    }
}

static bool find_rigs(finder *f, const kt_rig_source *source, const char *clip,
                      kt_found_rigs *found) {
    if (!start_finder(f) || (f->project && !find_starts(f, source))) {
        return false;
    }
    qsort(f->starts, f->start_count, sizeof *f->starts, compare_starts);
    bool fits = f->start_count && (!f->most || 2 * f->most > f->path_count);
    f->too_many &= fits;
    if (!fits && source->search && !(f->project && f->project->has_opaque)) {
        const attempt own = try_from(f, (kt_prefab_place){.added = &no_prefab});
        fits = describes_the_rest(f, &own);
        if (fits) {
            f->starts[0] = own.start;
            f->start_count = 1;
        }
    }
    if (fits && !f->too_many && !f->unmeasured) {
        return bind_rigs(f, clip, found);
    }
    kt_buffer reason = {.arena = f->job->arena};
    explain(f, source->search, &reason);
    found->reason = reason.data;
    return !reason.failed || kt_fail_memory(f->job->error);
}

bool kt_find_rigs(kt_job *job, const kt_rig_source *source, const char *clip,
                  const kt_unity_curve *const *curves, size_t curve_count, kt_found_rigs *found) {
    assert(curve_count > 0);
    *found = (kt_found_rigs){0};
    finder f = {.job = job,
                .scratch = kt_job_scratch(job),
                .project = source->project,
                .curves = curves,
                .curve_count = curve_count};
    const bool fine = (!source->project && !source->search) || find_rigs(&f, source, clip, found);
    kt_arena_clear(&f.scratch);
    return fine;
}
