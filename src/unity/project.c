/* Reads an asset and all that it nests, depth first and without recursion, then indexes it. */
#include "unity/project.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "unity/detect.h"

/* Nesting lets a few lines stand for any number of objects. These bound the sum of kt_prefab's
 * `cost` over all instances, of which an object takes 3: a start, and what each byte read adds. */
enum { FIRST_ALLOWANCE = 3 << 22, BYTES_PER_ALLOWANCE = 16 };

/* What became of reading one file. While it has neither a prefab nor a failure, it is open. */
typedef struct file {
    const char *name;
    const kt_prefab *prefab; /* without nodes for a controller */
    bool is_unread;          /* the prefab only stands for it */
    const char *failure;     /* begins with the name of the file that is at fault */
    const struct file *at_fault;
    keytrim_status status;
} file;

/* A file that waits for those that it refers to. */
typedef struct open_file {
    struct open_file *waiting; /* the one that refers to it */
    kt_arena arena;            /* owns this struct */
    file *file;
    kt_guid guid;
    kt_yaml_span text;
    kt_objects objects;
    const kt_prefab **sources; /* by object */
    size_t next;               /* the first object, and after them motion, that is not settled */
} open_file;

/* The functions that take one return false only if memory ran out. */
typedef struct loader {
    keytrim_project *project;
    keytrim_load_asset_fn load;
    void *user;
    open_file *top;
} loader;

keytrim_project *kt_project_make(const keytrim_allocator *allocator) {
    kt_arena arena = kt_arena_make(allocator);
    keytrim_project *project = kt_alloc(&arena, 1, sizeof *project);
    if (project) {
        const kt_table empty = {.arena = &project->arena};
        *project = (keytrim_project){.arena = arena, .allowance = FIRST_ALLOWANCE};
        project->users = project->names = project->files = project->indexed = empty;
    }
    return project;
}

/* What `table` has under `key`, made of `size` zero bytes if it had nothing. */
static void *entry_of(kt_table *table, const char *key, size_t size) {
    void *entry = (void *)kt_table_get(table, key);
    if (!entry) {
        entry = kt_alloc_zeroed(table->arena, 1, size);
        return entry && kt_table_put(table, key, entry) ? entry : NULL;
    }
    return entry;
}

/* ---- The indices */

static kt_asset_users *users_of(keytrim_project *project, const kt_guid *guid) {
    kt_asset_users *users = entry_of(&project->users, guid->text, sizeof *users);
    if (users) {
        users->guid = *guid;
        users->replaced.arena = &project->arena;
    }
    return users;
}

static bool index_motion(keytrim_project *project, const kt_guid *guid, const kt_motion *motion) {
    kt_asset_users *controller = users_of(project, guid);
    kt_asset_users *played = users_of(project, &motion->guid);
    if (!controller || !played) {
        return false;
    }
    if (motion->kind == KT_MOTION_REPLACED) {
        return kt_table_put(&controller->replaced, motion->guid.text, played);
    }
    const kt_referrer referrer = {controller, motion->kind == KT_MOTION_BASE, played->referrers};
    played->referrers = kt_copy(&project->arena, &referrer, 1, sizeof referrer);
    return played->referrers != NULL;
}

/* Room for the first place with this hash that plays `guid`. */
static kt_prefab_place *indexed_place(keytrim_project *project, const char *guid, uint64_t hash) {
    char key[KT_GUID_DIGITS + 20];
    (void)snprintf(key, sizeof key, "%s %" PRIx64, guid, hash);
    return entry_of(&project->indexed, key, sizeof(kt_prefab_place));
}

static bool index_animator(keytrim_project *project, const kt_added_prefab *added, uint32_t index,
                           const kt_guid *guid) {
    const kt_prefab_node *node = &added->prefab->nodes[index];
    kt_asset_users *users = users_of(project, guid);
    kt_prefab_place *place = indexed_place(project, guid->text, node->rig_hash);
    if (!users || !place) {
        return false;
    }
    if (!place->added) {
        *place = (kt_prefab_place){added, index, users->animators};
        users->animators = place;
    } else if (node->depth < place->added->prefab->nodes[place->node].depth) {
        /* A character's own prefab is a better name for it than a level that it stands in. */
        *place = (kt_prefab_place){added, index, place->next};
    }
    return true;
}

static bool index_names(keytrim_project *project, const kt_added_prefab *added) {
    const kt_prefab *prefab = added->prefab;
    uint64_t hash = 0;
    for (uint32_t root = 0; root < prefab->node_count; root += prefab->nodes[root].span) {
        hash = kt_hash_word(hash, prefab->nodes[root].rig_hash);
    }
    kt_prefab_place *alike = indexed_place(project, "", hash);
    if (!alike || alike->added) {
        return alike != NULL;
    }
    alike->added = added;
    kt_prefab_place *places = kt_alloc(&project->arena, prefab->node_count, sizeof *places);
    for (uint32_t i = 0; places && i < prefab->node_count; i++) {
        const kt_prefab_node *node = &prefab->nodes[i];
        if (!node->unread && node->parent != KT_NO_NODE) {
            kt_prefab_places *list =
                entry_of(&project->names, kt_last_step(node->name), sizeof *list);
            if (!list) {
                return false;
            }
            project->slashes |= strchr(node->name, '/') != NULL;
            places[i] = (kt_prefab_place){added, i, list->first};
            *list = (kt_prefab_places){&places[i], list->count + 1};
        }
    }
    return places != NULL;
}

static bool index_prefab(keytrim_project *project, const file *read) {
    const kt_added_prefab *last = project->prefabs;
    const kt_added_prefab next = {read->name, read->prefab, last ? last->order + 1 : 0, last};
    const kt_added_prefab *added = kt_copy(&project->arena, &next, 1, sizeof next);
    bool fine = added && index_names(project, added);
    project->prefabs = added;
    for (uint32_t i = 0; i < read->prefab->animator_count; i++) {
        const kt_animator *animator = &read->prefab->animators[i];
        for (const kt_played *played = animator->played; fine && played; played = played->next) {
            fine = index_animator(project, added, animator->node, &played->guid);
        }
    }
    return fine;
}

/* ---- Reading */

/* A prefab that a failed file nests plays its clips there too, whichever of the two came first. */
static bool mark_played(keytrim_project *project, const char *guid) {
    const kt_asset_users *nested = kt_table_get(&project->users, guid);
    const file *read = kt_table_get(&project->files, guid);
    const kt_prefab *prefab = nested && nested->unmeasured && read ? read->prefab : NULL;
    for (uint32_t i = 0; prefab && i < prefab->animator_count; i++) {
        for (const kt_played *at = prefab->animators[i].played; at; at = at->next) {
            kt_asset_users *users = users_of(project, &at->guid);
            if (!users) {
                return false;
            }
            users->unmeasured = nested->unmeasured;
        }
    }
    return true;
}

/* Marks all that a failed file's text refers to, since its structure cannot be trusted. */
static bool mark_unmeasured(keytrim_project *project, const file *failed, kt_yaml_span text) {
    static const char key[] = "guid: ";
    const size_t size = strlen(key) + KT_GUID_DIGITS;
    project->has_opaque |= !kt_unity_is_text(text.start, kt_yaml_span_size(text));
    for (kt_guid guid; kt_yaml_span_size(text) >= size; text.start++) {
        if (memcmp(text.start, key, strlen(key)) == 0 &&
            kt_guid_read(text.start + strlen(key), KT_GUID_DIGITS, &guid)) {
            kt_asset_users *users = users_of(project, &guid);
            if (!users) {
                return false;
            }
            const bool first = !users->unmeasured;
            users->unmeasured = first ? failed->failure : users->unmeasured;
            if (first && !mark_played(project, guid.text)) {
                return false;
            }
        }
    }
    return true;
}

static bool record_failure(keytrim_project *project, file *failed, const keytrim_error *cause) {
    kt_buffer text = {.arena = &project->arena};
    kt_buffer_format(&text, "%s: %s", failed->name, cause->message);
    failed->failure = text.data;
    failed->at_fault = failed;
    failed->status = cause->status;
    return !text.failed && cause->status != KEYTRIM_ERROR_MEMORY;
}

/* A file that is not there, or is a model, is no failure: a clip may have no need of it. */
static bool record_unread(keytrim_project *project, file *unread, const kt_guid *guid) {
    kt_buffer phrase = {.arena = &project->arena};
    if (unread->name) {
        kt_buffer_format(&phrase, "%s, a model file, whose insides cannot be read", unread->name);
    } else {
        kt_buffer_format(&phrase, "a nested prefab or model that was not found (GUID %s)",
                         guid->text);
    }
    kt_prefab *prefab = kt_alloc(&project->arena, 1, sizeof *prefab);
    unread->prefab = prefab;
    unread->is_unread = true;
    return prefab && !phrase.failed && kt_prefab_unread(&project->arena, phrase.data, prefab);
}

/* Closes the file on top, which has its prefab or its failure unless memory ran out. */
static bool pop(loader *self) {
    open_file *top = self->top;
    const bool fine = top->file->failure ? mark_unmeasured(self->project, top->file, top->text)
                                         : mark_played(self->project, top->guid.text);
    self->top = top->waiting;
    kt_arena_clear(&top->arena);
    return fine;
}

static bool push(loader *self, file *opened, const keytrim_asset *asset, const kt_guid *guid) {
    keytrim_project *project = self->project;
    kt_arena arena = kt_arena_make(&project->arena.allocator);
    open_file *top = kt_alloc(&arena, 1, sizeof *top);
    if (!top) {
        return false;
    }
    *top = (open_file){.waiting = self->top, .arena = arena, .file = opened, .guid = *guid};
    top->text = (kt_yaml_span){asset->data, (const char *)asset->data + asset->size};
    self->top = top;
    project->allowance += asset->size / BYTES_PER_ALLOWANCE;
    keytrim_error cause;
    if (!kt_objects_read(&top->arena, asset->data, asset->size, &top->objects, &cause)) {
        return record_failure(project, opened, &cause) && pop(self);
    }
    top->sources =
        (const kt_prefab **)kt_alloc_zeroed(&top->arena, top->objects.count, sizeof(kt_prefab *));
    return top->sources != NULL;
}

/* Starts on a file, which the caller is asked for unless `asset` has data. NULL if memory ran out.
 */
static const file *start(loader *self, keytrim_asset asset, const kt_guid *guid) {
    keytrim_project *project = self->project;
    const char *refusal =
        !asset.data && self->load ? self->load(self->user, guid->text, &asset) : NULL;
    const bool found = asset.name || refusal || asset.data;
    const char *name = asset.name ? asset.name : guid->text;
    file *started = kt_alloc_zeroed(&project->arena, 1, sizeof *started);
    if (!started) {
        return NULL;
    }
    started->name = found ? kt_copy_text(&project->arena, name, strlen(name)) : NULL;
    const file *earlier = kt_table_get(&project->files, guid->text);
    const bool takes_guid = *guid->text && (!earlier || earlier->is_unread);
    if ((found && !started->name) ||
        (takes_guid && !kt_table_put(&project->files, guid->text, started))) {
        return NULL;
    }
    bool fine = false;
    if (refusal) {
        keytrim_error cause;
        kt_error_set(&cause, KEYTRIM_ERROR_IO, "%s", refusal);
        project->has_opaque = true;
        fine = record_failure(project, started, &cause);
    } else {
        fine =
            asset.data ? push(self, started, &asset, guid) : record_unread(project, started, guid);
    }
    return fine ? started : NULL;
}

static const file *find_or_start(loader *self, const kt_guid *guid) {
    const file *known = kt_table_get(&self->project->files, guid->text);
    return known ? known : start(self, (keytrim_asset){.struct_size = sizeof(keytrim_asset)}, guid);
}

/* Takes a file that is not the one on top as the source of that one's next object. */
static bool nest(loader *self, const file *source) {
    keytrim_project *project = self->project;
    open_file *top = self->top;
    if (source->prefab && source->prefab->node_count &&
        source->prefab->cost <= project->allowance) {
        project->allowance -= source->prefab->cost;
        top->sources[top->next++] = source->prefab;
        return true;
    }
    file *failed = top->file;
    const char *text = top->objects.text.start;
    const size_t line = kt_line_number(text, (size_t)(top->objects.items[top->next].header - text));
    keytrim_error cause;
    if (source->failure) {
        failed->failure = source->failure;
        failed->at_fault = source->at_fault;
        failed->status = source->status;
        return pop(self);
    }
    if (!source->prefab) {
        kt_error_set(&cause, KEYTRIM_ERROR_INVALID,
                     "line %zu: nests %s, which is then nested in itself, in a cycle", line,
                     source->name);
    } else if (!source->prefab->node_count) {
        kt_error_set(&cause, KEYTRIM_ERROR_INVALID, "line %zu: nests %s, which is no prefab", line,
                     source->name);
    } else {
        kt_error_set(&cause, KEYTRIM_ERROR_LIMIT,
                     "line %zu: nesting %s passes the limit on nested objects in all prefabs", line,
                     source->name);
    }
    return record_failure(project, failed, &cause) && pop(self);
}

static bool finish(loader *self) {
    keytrim_project *project = self->project;
    open_file *top = self->top;
    file *finished = top->file;
    kt_prefab *prefab = kt_alloc(&project->arena, 1, sizeof *prefab);
    if (!prefab) {
        return false;
    }
    keytrim_error cause;
    const bool built =
        kt_prefab_build(&project->arena, &top->objects, top->sources, prefab, &cause) &&
        (prefab->node_count || top->objects.is_controller ||
         kt_fail(&cause, KEYTRIM_ERROR_ARGUMENT, "holds no Transform, so it is no prefab"));
    finished->prefab = built ? prefab : NULL;
    return (built || record_failure(project, finished, &cause)) && pop(self);
}

/* Settles the next reference of the file on top, or opens the file that it leads to. */
static bool step(loader *self) {
    open_file *top = self->top;
    const kt_objects *objects = &top->objects;
    if (top->next < objects->count) {
        const kt_object *object = &objects->items[top->next];
        if (object->kind != KT_OBJECT_INSTANCE) {
            top->next++;
            return true;
        }
        const file *source = find_or_start(self, &object->source);
        return source && (self->top != top || nest(self, source));
    }
    if (top->next < objects->count + objects->motion_count) {
        const kt_motion *motion = &objects->motions[top->next++ - objects->count];
        const bool leads_on =
            motion->kind == KT_MOTION_BLEND_TREE || motion->kind == KT_MOTION_BASE;
        return (!*top->guid.text || index_motion(self->project, &top->guid, motion)) &&
               (!leads_on || find_or_start(self, &motion->guid));
    }
    return finish(self);
}

static bool tell_failure(keytrim_project *project, const file *failed, keytrim_error *error) {
    if (!project->failure_count++) {
        project->first_failure = failed->failure;
    }
    return failed->at_fault == failed
               ? kt_fail(error, failed->status, "%s", failed->failure)
               : kt_fail(error, failed->status, "%s nests %s", failed->name, failed->failure);
}

bool kt_project_add(keytrim_project *project, const keytrim_asset *asset, const kt_guid *guid,
                    keytrim_load_asset_fn load, void *user, keytrim_error *error) {
    loader self = {.project = project, .load = load, .user = user};
    const file *added = NULL;
    if (!project->out_of_memory) {
        added = asset->data ? start(&self, *asset, guid) : find_or_start(&self, guid);
    }
    bool fine = added != NULL;
    while (fine && self.top) {
        fine = step(&self);
    }
    while (self.top) {
        (void)pop(&self);
    }
    const bool is_rig = fine && added->prefab && added->prefab->node_count && !added->is_unread;
    if (!fine || (is_rig && !index_prefab(project, added))) {
        project->out_of_memory = true;
        return kt_fail_memory(error);
    }
    if (added->is_unread && added->prefab) {
        return kt_fail(error, KEYTRIM_ERROR_UNSUPPORTED, "%s", added->prefab->nodes->unread);
    }
    return !added->failure || tell_failure(project, added, error);
}
