/* Tries a clip's paths from the nodes where they may start: every node of a prefab that the caller
 * chose; or, in a search, the Animators that play the clip, and failing those, the nodes above its
 * rarest names. */
#include "unity/find_rigs.h"

enum { MOST_NAMED = 3 /* candidates in a reason */ };

typedef struct finder {
    kt_job *job;
    kt_arena *scratch;
    const keytrim_project *project;
    kt_paths paths;
    kt_prefab_place *starts; /* those that fit */
    size_t start_count;
    size_t most; /* paths found from each of those, if nothing else chose them; else 0 */
    bool too_many;
    kt_walk blocked;        /* of those that led into what nothing describes, the largest */
    const char *unmeasured; /* why a file that plays the clip could not be read at all */
} finder;

/* ---- Choosing where the paths start */

/* A character's own prefab is a better name for it than a level that it stands in. */
static int order_starts(const void *left, const void *right) {
    const kt_prefab_place *a = left;
    const kt_prefab_place *b = right;
    if (kt_node_at(a)->depth != kt_node_at(b)->depth) {
        return KT_ORDER(kt_node_at(a)->depth, kt_node_at(b)->depth);
    }
    return a->added != b->added ? KT_ORDER(a->added->order, b->added->order)
                                : KT_ORDER(a->node, b->node);
}

/* Whether a rig like the one at `start` has been kept, and `start` is then dealt with. */
static bool merge_alike(finder *f, const kt_prefab_place *start) {
    for (size_t i = 0; i < f->start_count; i++) {
        if (kt_node_at(&f->starts[i])->rig_hash == kt_node_at(start)->rig_hash) {
            f->starts[i] = order_starts(start, &f->starts[i]) < 0 ? *start : f->starts[i];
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
    const kt_walk tried = kt_paths_walk(&f->paths, start);
    if (tried.unread && !kt_paths_describe_the_rest(&f->paths, &tried)) {
        f->blocked = tried.world_scale > f->blocked.world_scale ? tried : f->blocked;
    } else if (tried.unread || tried.found || !f->paths.count) {
        keep(f, &start);
    }
}

/* Finding more paths counts most. Then an Animator decides, and if only the start itself is
 * animated, the prefab's root. */
static size_t score(finder *f, kt_prefab_place start) {
    const kt_prefab_node *node = kt_node_at(&start);
    const bool animated = node->played[KT_OBJECT_ANIMATOR] || node->played[KT_OBJECT_ANIMATION];
    return 4 * kt_paths_walk(&f->paths, start).found + (animated ? 2 : 0) +
           (!f->paths.count && !node->depth);
}

static void find_in_prefab(finder *f, const kt_added_prefab *added) {
    const kt_prefab *prefab = added->prefab;
    size_t *scores = kt_alloc(f->scratch, prefab->node_count, sizeof *scores);
    size_t best = 0;
    for (uint32_t i = 0; i < prefab->node_count; i++) {
        scores[i] = score(f, (kt_prefab_place){.added = added, .node = i});
        best = scores[i] > best ? scores[i] : best;
        kt_job_progress(f->job, 0);
    }
    for (uint32_t i = 0; i < prefab->node_count && !f->too_many; i++) {
        if (scores[i] == best) {
            keep_if_fit(f, (kt_prefab_place){.added = added, .node = i});
        }
    }
}

/* Goes up from the clip, through every controller that plays it, to their Animators. */
static void find_by_reference(finder *f, const kt_guid *clip) {
    kt_table seen = {.arena = f->scratch};
    KT_LIST(const kt_asset_users *) queue = {0};
    kt_push(f->scratch, &queue, kt_table_get(&f->project->users, clip->text));
    for (size_t i = 0; i < queue.count && queue.items[i] && !f->too_many; i++) {
        const kt_asset_users *users = queue.items[i];
        f->unmeasured = f->unmeasured ? f->unmeasured : users->unmeasured;
        for (const kt_prefab_place *at = users->animators; at && !f->too_many; at = at->next) {
            keep_if_fit(f, *at);
        }
        for (const kt_referrer *by = users->referrers; by; by = by->next) {
            const char *guid = by->controller->guid.text;
            if (!(by->overrides && kt_table_get(&by->controller->replaced, clip->text)) &&
                !kt_table_get(&seen, guid)) {
                kt_table_put(&seen, guid, by);
                kt_push(f->scratch, &queue, by->controller);
            }
        }
    }
}

/* Moves `place` up to the node from which `path` leads to it. False if there is none. */
static bool climb(kt_prefab_place *place, const char *path) {
    for (size_t rest = strlen(path);; rest--) {
        const kt_prefab_node *node = kt_node_at(place);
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

/* The start of a path, and the nodes at which that may end. */
typedef struct clue {
    const char *path;
    kt_prefab_places places;
} clue;

/* Cuts a path short after the step that the fewest nodes are named for. Where names hold slashes,
 * only the last step is sure to end one. */
static clue rarest_step(const keytrim_project *project, char *path) {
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
    return (clue){path, rarest ? *rarest : (kt_prefab_places){0}};
}

static int order_clues(const void *left, const void *right) {
    const clue *a = left;
    const clue *b = right;
    const int order = KT_ORDER(a->places.count, b->places.count);
    return order ? order : strcmp(a->path, b->path);
}

/* Keeps a start that finds as many paths as any has. `seen` has the hashes that were tried. */
static void keep_if_best(finder *f, kt_prefab_place start, kt_table *seen) {
    const kt_table_key key = {.bytes = &kt_node_at(&start)->rig_hash, .size = sizeof(uint64_t)};
    const uint32_t fresh = seen->count;
    if (kt_table_number(seen, &key, fresh) != fresh) {
        (void)merge_alike(f, &start);
        return;
    }
    const size_t found = kt_paths_walk(&f->paths, start).found;
    if (found > f->most) {
        f->most = found;
        f->start_count = 0;
    }
    if (found && found == f->most) {
        keep(f, &start);
    }
    kt_job_progress(f->job, 0);
}

/* A start that the first few clues do not lead to lacks that many paths, so the rarest come first,
 * and one is enough if a prefab has every path. */
static void find_by_paths(finder *f) {
    const size_t count = f->paths.count;
    clue *clues = kt_alloc(f->scratch, count, sizeof *clues);
    for (size_t i = 0; i < count; i++) {
        clues[i] = rarest_step(f->project, kt_copy_string(f->scratch, f->paths.items[i].text));
    }
    qsort(clues, count, sizeof *clues, order_clues);
    kt_table seen = {.arena = f->scratch};
    for (size_t i = 0; i < count && i + f->most <= count; i++) {
        const bool repeats = i && !order_clues(&clues[i - 1], &clues[i]);
        for (const kt_prefab_place *at = clues[i].places.first; at && !repeats; at = at->next) {
            kt_prefab_place start = *at;
            if (climb(&start, clues[i].path)) {
                keep_if_best(f, start, &seen);
            }
        }
    }
}

/* Returns whether the starts fit well enough to be rigs. */
static bool find_starts(finder *f, const kt_rig_source *source) {
    const keytrim_project *project = f->project;
    for (const kt_added_prefab *at = source->search ? NULL : project->prefabs; at; at = at->next) {
        find_in_prefab(f, at);
    }
    if (source->search) {
        find_by_reference(f, &source->guid);
    }
    if (source->search && !f->start_count) {
        find_by_paths(f);
    }
    qsort(f->starts, f->start_count, sizeof *f->starts, order_starts);
    const bool fit = f->start_count && (!f->most || 2 * f->most > f->paths.count);
    f->too_many &= fit;
    if (fit || !source->search || project->has_opaque) {
        return fit;
    }
    /* A clip that is its own rig stands on a bare node. */
    const kt_added_prefab own = {.prefab = kt_prefab_bare(f->scratch, NULL)};
    const kt_walk walk = kt_paths_walk(
        &f->paths, (kt_prefab_place){.added = kt_copy(f->scratch, &own, 1, sizeof own)});
    if (!kt_paths_describe_the_rest(&f->paths, &walk)) {
        return false;
    }
    f->starts[0] = walk.start;
    f->start_count = 1;
    return true;
}

/* Each rig also stands for one that cannot be read, and so must be as large. Of each kind of thing
 * that they lack, the first is told. */
static void bind_rigs(finder *f, const char *clip, kt_bound_rig *rigs) {
    kt_rig_gaps told = {0};
    for (size_t i = 0; i < f->start_count; i++) {
        const kt_walk walk = kt_paths_walk(&f->paths, f->starts[i]);
        const char *name = walk.start.added->name;
        kt_rig_gaps gaps = {0};
        rigs[i] = kt_paths_bind(f->job->arena, &f->paths, &walk, walk.unread || !name || f->most,
                                f->blocked.world_scale, &gaps);
        if (gaps.path && (!told.path || gaps.unsure > told.unsure)) {
            kt_job_warn(f->job, "rig-incomplete",
                        "clip \"%s\": %s lacks %zu of its %zu paths, such as \"%s\"%s%s", clip,
                        name, f->paths.count - walk.found, f->paths.count, gaps.path,
                        gaps.unsure ? ", so the joints above those stay lossless; if it does play "
                                      "there, give --rig "
                                    : "",
                        gaps.unsure ? name : "");
            told.path = gaps.path;
            told.unsure = gaps.unsure;
        }
        if (gaps.unread && !told.unread) {
            kt_job_warn(f->job, "rig-part-unread",
                        "clip \"%s\": in %s it carries %s, so that part is not measured; set "
                        "--shell to how far it reaches",
                        clip, name, gaps.unread);
            told.unread = gaps.unread;
        }
    }
    if (f->blocked.unread) {
        kt_job_warn(f->job, "rig-part-unread",
                    "clip \"%s\": it is not measured in %s, where it plays in %s", clip,
                    f->blocked.start.added->name, f->blocked.unread);
    }
}

/* ---- Why there is none */

static void explain_search(const finder *f, kt_buffer *reason) {
    const keytrim_project *project = f->project;
    if (!project->prefabs) {
        kt_buffer_text(reason, "no prefab was found to look in");
    } else {
        kt_buffer_text(reason, f->paths.count ? "no prefab plays it or has most of its paths"
                                              : "no prefab plays it");
    }
    if (project->failure_count) {
        kt_buffer_format(reason, " (%zu could not be read, such as %s)", project->failure_count,
                         project->first_failure);
    }
    if (!f->start_count) {
        kt_buffer_text(reason, "; name the prefab that it plays on with --rig");
        return;
    }
    kt_buffer_format(reason, "; %zu of the %zu are in ", f->most, f->paths.count);
    for (size_t i = 0; i < f->start_count && i < MOST_NAMED; i++) {
        kt_buffer_format(reason, "%s%s", i ? ", " : "", f->starts[i].added->name);
    }
    kt_buffer_format(reason, "; if it plays there, give --rig %s", f->starts->added->name);
}

static void explain(const finder *f, bool search, kt_buffer *reason) {
    const kt_added_prefab *chosen = search ? NULL : f->project->prefabs;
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
                         name, f->paths.count ? f->paths.items->text : "");
    }
}

kt_found_rigs kt_find_rigs(kt_job *job, const kt_rig_source *source, const char *clip,
                           const kt_unity_curve *const *curves, size_t curve_count) {
    static const keytrim_project no_project;
    kt_found_rigs found = {0};
    if (!source->project && !source->search) {
        return found;
    }
    kt_arena *scratch = kt_scratch(job->arena);
    finder f = {.job = job,
                .scratch = scratch,
                .project = source->project ? source->project : &no_project,
                .paths = kt_paths_list(scratch, curves, curve_count),
                .starts = kt_alloc(scratch, KT_MOST_RIGS, sizeof *f.starts)};
    if (find_starts(&f, source) && !f.too_many && !f.unmeasured) {
        found.count = f.start_count;
        found.rigs = kt_alloc(job->arena, found.count, sizeof *found.rigs);
        bind_rigs(&f, clip, found.rigs);
    } else {
        kt_buffer reason = {.arena = job->arena};
        explain(&f, source->search, &reason);
        found.reason = reason.data;
    }
    kt_scratch_free(scratch);
    return found;
}
