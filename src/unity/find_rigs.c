/* Tries a clip's paths from the nodes where they may start: every node of a prefab that the caller
 * chose; or, in a search, the Animators that play the clip, and failing those, the nodes above its
 * rarest name. */
#include "unity/find_rigs.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "unity/project.h"

/* The sorted paths that share their first `length` bytes. */
typedef struct path_range {
    size_t first;
    size_t end;
    size_t length;
} path_range;

/* The node that a path led to in some attempt. */
typedef struct binding {
    uint64_t attempt;
    uint32_t node;
} binding;

/* How the paths fared from one node. */
typedef struct attempt {
    kt_prefab_place start;
    size_t found;       /* of the paths that are not empty */
    const char *unread; /* what the others may lead into, or NULL */
} attempt;

typedef struct finder {
    kt_job *job;
    kt_arena scratch;
    const keytrim_project *project;
    const char **paths; /* sorted, without repeats and without the empty one */
    size_t path_count;
    binding *bindings;  /* by path */
    path_range *ranges; /* by depth: the paths that go on below the node there */
    uint64_t attempts;
    kt_prefab_place *starts; /* those that fit */
    size_t start_count;
    bool too_many;
    attempt blocked; /* the first that led into what cannot be read */
} finder;

static const kt_prefab_node *node_at(const kt_prefab_place *place) {
    return &place->added->prefab->nodes[place->node];
}

/* ---- Following paths */

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool start_finder(finder *f, const char *const *paths, size_t count) {
    f->paths = (const char **)kt_copy(&f->scratch, (const void *)paths, count, sizeof *paths);
    f->bindings = kt_alloc_zeroed(&f->scratch, count, sizeof *f->bindings);
    f->ranges = kt_alloc(&f->scratch, KT_PREFAB_DEPTH, sizeof *f->ranges);
    f->starts = kt_alloc(&f->scratch, KT_MOST_RIGS, sizeof *f->starts);
    if (!f->paths || !f->bindings || !f->ranges || !f->starts) {
        return kt_fail_memory(f->job->error);
    }
    qsort((void *)f->paths, count, sizeof *paths, compare_paths);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(f->paths[i], f->path_count ? f->paths[f->path_count - 1] : "") != 0) {
            f->paths[f->path_count++] = f->paths[i];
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
static path_range narrow(const finder *f, path_range range, const char *text) {
    const size_t length = strlen(text);
    range.first = first_from(f, range, text, length, 0);
    range.end = first_from(f, range, text, length, 1);
    range.length += length;
    return range;
}

/* Binds the path that ends at a node, if one does. Returns whether any goes on below it. */
static bool visit(finder *f, attempt *result, uint32_t index) {
    const kt_prefab_node *node = &result->start.added->prefab->nodes[index];
    const path_range named = narrow(f, f->ranges[node->depth - 1], node->name ? node->name : "");
    const bool ends = named.first < named.end && !f->paths[named.first][named.length];
    const path_range below = f->ranges[node->depth] = narrow(f, named, "/");
    const bool goes_on = below.first < below.end;
    if (node->unread) {
        result->unread = ends || goes_on || !node->name ? node->unread : result->unread;
        return false;
    }
    if (ends && f->bindings[named.first].attempt != f->attempts) {
        f->bindings[named.first] = (binding){f->attempts, index};
        result->found++;
    }
    return goes_on;
}

/* Leaves what it found in `bindings`, until the next attempt. */
static attempt try_from(finder *f, kt_prefab_place start) {
    const kt_prefab_node *nodes = start.added->prefab->nodes;
    const kt_prefab_node *root = &nodes[start.node];
    attempt result = {.start = start, .unread = root->unread};
    f->attempts++;
    if (!root->unread) {
        f->ranges[root->depth] = (path_range){.end = f->path_count};
        for (uint32_t i = start.node + 1; i < start.node + root->span;) {
            i += visit(f, &result, i) ? 1 : nodes[i].span;
        }
        result.unread = result.found < f->path_count ? result.unread : NULL;
    }
    return result;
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

/* Keeps the start of an attempt that found at least `least` paths, and none that cannot be read. */
static void keep_if_fit(finder *f, const attempt *tried, size_t least) {
    if (tried->unread) {
        f->blocked = f->blocked.unread ? f->blocked : *tried;
    } else if (tried->found >= least && !merge_alike(f, &tried->start)) {
        f->too_many = f->start_count == KT_MOST_RIGS;
        if (!f->too_many) {
            f->starts[f->start_count++] = tried->start;
        }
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
            const attempt tried = try_from(f, (kt_prefab_place){.added = added, .node = i});
            keep_if_fit(f, &tried, f->path_count > 0);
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
        for (const kt_prefab_place *at = users->animators; at && !f->too_many; at = at->next) {
            const attempt tried = try_from(f, *at);
            keep_if_fit(f, &tried, f->path_count > 0);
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

/* With nothing else to go by, a prefab must have every path. */
static bool find_by_paths(finder *f) {
    const kt_prefab_places *rarest = NULL;
    const char *path = NULL;
    for (size_t i = 0; i < f->path_count; i++) {
        char *prefix = kt_copy_text(&f->scratch, f->paths[i], strlen(f->paths[i]));
        if (!prefix) {
            return kt_fail_memory(f->job->error);
        }
        const kt_prefab_places *places = rarest_step(f->project, prefix);
        if (!places) {
            return true;
        }
        if (!rarest || places->count < rarest->count) {
            rarest = places;
            path = prefix;
        }
    }
    for (const kt_prefab_place *at = rarest ? rarest->first : NULL; at && !f->too_many;
         at = at->next) {
        kt_prefab_place start = *at;
        if (climb(&start, path) && !merge_alike(f, &start)) {
            attempt tried = try_from(f, start);
            tried.unread = NULL;
            keep_if_fit(f, &tried, f->path_count);
            if (!kt_job_progress(f->job, 0)) {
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
    kt_node node = {.name = from->name, .parent = parent, .tolerance = -1};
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

/* The first thing that a clip's rigs lack, of either kind. */
typedef struct gaps {
    const char *path;
    size_t path_count;
    const char *path_rig;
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
    rig->root = numbers[0] = root->depth;
    rig->node_count = rig->root + 1;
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

/* The prefab's node that a path led to in the last attempt. */
static uint32_t node_of_path(const finder *f, const char *path, uint32_t start) {
    if (!*path) {
        return start;
    }
    const char **sorted = (const char **)bsearch((const void *)&path, (const void *)f->paths,
                                                 f->path_count, sizeof path, compare_paths);
    assert(sorted);
    const binding *bound = &f->bindings[sorted - f->paths];
    return bound->attempt == f->attempts ? bound->node : KT_NO_NODE;
}

static bool bind_rig(finder *f, const kt_prefab_place *start, const char *const *paths,
                     size_t path_count, kt_bound_rig *rig, gaps *lacking) {
    const kt_prefab_node *root = node_at(start);
    uint32_t *numbers = kt_alloc(&f->scratch, root->span, sizeof *numbers);
    uint32_t *path_nodes = kt_alloc(f->job->arena, path_count, sizeof *path_nodes);
    *rig = (kt_bound_rig){
        .name = start->added->name,
        .nodes = kt_alloc(f->job->arena, (size_t)root->depth + root->span, sizeof *rig->nodes),
        .path_nodes = path_nodes};
    if (!numbers || !path_nodes || !rig->nodes) {
        return kt_fail_memory(f->job->error);
    }
    copy_nodes(start, rig, numbers);
    const size_t missing = f->path_count - try_from(f, *start).found;
    for (size_t i = 0; i < path_count; i++) {
        const uint32_t node = node_of_path(f, paths[i], start->node);
        path_nodes[i] = node == KT_NO_NODE ? node : numbers[node - start->node];
        if (node == KT_NO_NODE && !lacking->path) {
            lacking->path = paths[i];
            lacking->path_count = missing;
            lacking->path_rig = rig->name;
        } else if (node != KT_NO_NODE && !lacking->unread) {
            lacking->unread = unread_below(start->added->prefab, node);
            lacking->unread_rig = rig->name;
        }
    }
    kt_release(&f->scratch, numbers);
    return true;
}

static int compare_starts(const void *left, const void *right) {
    return is_better_name(right, left) - is_better_name(left, right);
}

static bool bind_rigs(finder *f, const char *clip, const char *const *paths, size_t path_count,
                      kt_found_rigs *found) {
    kt_job *job = f->job;
    found->rigs = kt_alloc(job->arena, f->start_count, sizeof *found->rigs);
    if (!found->rigs) {
        return kt_fail_memory(job->error);
    }
    qsort(f->starts, f->start_count, sizeof *f->starts, compare_starts);
    gaps lacking = {0};
    for (; found->count < f->start_count; found->count++) {
        if (!bind_rig(f, &f->starts[found->count], paths, path_count, &found->rigs[found->count],
                      &lacking)) {
            return false;
        }
    }
    return (!lacking.path ||
            kt_job_warn(job, "rig-incomplete",
                        "clip \"%s\": %s lacks %zu of its %zu paths, such as \"%s\"", clip,
                        lacking.path_rig, lacking.path_count, f->path_count, lacking.path)) &&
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

static void explain_search(const finder *f, kt_buffer *reason) {
    const keytrim_project *project = f->project;
    if (!project || !project->prefabs) {
        kt_buffer_text(reason, "no prefab was found to look in");
    } else {
        kt_buffer_text(reason, f->path_count ? "no prefab plays it or has all of its paths"
                                             : "no prefab plays it");
    }
    if (project && project->failure_count) {
        kt_buffer_format(reason, " (%zu could not be read, such as %s)", project->failure_count,
                         project->first_failure);
    }
    kt_buffer_text(reason, "; name the prefab that it plays on with --rig");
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
    if (f->too_many) {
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

bool kt_find_rigs(kt_job *job, const kt_rig_source *source, const char *clip,
                  const char *const *paths, size_t path_count, kt_found_rigs *found) {
    assert(path_count > 0);
    *found = (kt_found_rigs){0};
    if (!source->project && !source->search) {
        return true;
    }
    finder f = {.job = job, .scratch = kt_job_scratch(job), .project = source->project};
    bool fine = start_finder(&f, paths, path_count) && (!f.project || find_starts(&f, source));
    if (fine && f.start_count && !f.too_many) {
        fine = bind_rigs(&f, clip, paths, path_count, found);
    } else if (fine) {
        kt_buffer reason = {.arena = job->arena};
        explain(&f, source->search, &reason);
        *found = (kt_found_rigs){.reason = reason.data, .too_many = f.too_many};
        fine = !reason.failed || kt_fail_memory(job->error);
    }
    kt_arena_clear(&f.scratch);
    return fine;
}
