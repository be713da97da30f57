/* Reads an asset and all that it nests, depth first and without recursion, then indexes it. */
#include "unity/project.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "unity/detect.h"

/* Nesting lets a few lines stand for any number of objects. These bound the sum of kt_prefab's
 * `cost` over all instances, of which an object takes 3: a start, and what each byte read adds. */
enum { FIRST_ALLOWANCE = 3 << 22, BYTES_PER_ALLOWANCE = 16 };

/* What became of reading one file. While it has neither a prefab nor a failure, it is open. */
typedef struct file {
    const char *name;
    kt_guid guid;
    const kt_prefab *prefab; /* without nodes for a controller */
    bool is_unread;          /* the prefab only stands for it */
    const char *failure;     /* begins with the name of the file that is at fault */
    const struct file *at_fault;
    keytrim_status status;
    /* While it waits for the files that it refers to: */
    kt_objects *objects;
    size_t next;          /* the first object, and after them motion, that is not settled */
    struct file *waiting; /* the one that refers to it */
} file;

typedef struct loader {
    keytrim_project *project;
    keytrim_load_asset_fn load;
    void *user;
    file *top;
    keytrim_error cause; /* of the latest failure */
} loader;

keytrim_project *kt_project_make(kt_arena *arena) {
    keytrim_project project = {.arena = arena, .allowance = FIRST_ALLOWANCE};
    project.users = project.names = project.files = project.indexed = (kt_table){.arena = arena};
    return kt_copy(arena, &project, 1, sizeof project);
}

/* What `table` has under `key`, made of `size` zero bytes if it had nothing. */
static void *entry_of(kt_table *table, const char *key, size_t size) {
    void *entry = (void *)kt_table_get(table, key);
    if (!entry) {
        entry = kt_alloc_zeroed(table->arena, 1, size);
        kt_table_put(table, key, entry);
    }
    return entry;
}

/* ---- The indices */

static kt_asset_users *users_of(keytrim_project *project, const kt_guid *guid) {
    kt_asset_users *users = entry_of(&project->users, guid->text, sizeof *users);
    users->guid = *guid;
    users->replaced.arena = project->arena;
    return users;
}

static void index_motion(keytrim_project *project, const kt_guid *guid, const kt_motion *motion) {
    kt_asset_users *controller = users_of(project, guid);
    kt_asset_users *played = users_of(project, &motion->guid);
    const kt_referrer referrer = {controller, motion->kind == KT_MOTION_BASE, played->referrers};
    if (motion->kind == KT_MOTION_REPLACED) {
        kt_table_put(&controller->replaced, motion->guid.text, played);
    } else {
        played->referrers = kt_copy(project->arena, &referrer, 1, sizeof referrer);
    }
}

/* Room for the first place with this hash that plays `guid`. */
static kt_prefab_place *indexed_place(keytrim_project *project, const char *guid, uint64_t hash) {
    char key[KT_GUID_DIGITS + 20];
    (void)snprintf(key, sizeof key, "%s %" PRIx64, guid, hash);
    return entry_of(&project->indexed, key, sizeof(kt_prefab_place));
}

static void index_played(keytrim_project *project, const kt_added_prefab *added, uint32_t index,
                         const kt_played *played) {
    const kt_prefab_node *node = &added->prefab->nodes[index];
    for (; played; played = played->next) {
        if (!*played->guid.text) {
            continue;
        }
        kt_asset_users *users = users_of(project, &played->guid);
        kt_prefab_place *place = indexed_place(project, played->guid.text, node->rig_hash);
        if (!place->added) {
            *place = (kt_prefab_place){added, index, users->animators};
            users->animators = place;
        } else if (node->depth < place->added->prefab->nodes[place->node].depth) {
            /* A character's own prefab is a better name for it than a level that it stands in. */
            *place = (kt_prefab_place){added, index, place->next};
        }
    }
}

static void index_prefab(keytrim_project *project, const file *read) {
    const kt_prefab *prefab = read->prefab;
    const kt_added_prefab *last = project->prefabs;
    const kt_added_prefab next = {read->name, prefab, last ? last->order + 1 : 0, last};
    const kt_added_prefab *added = project->prefabs =
        kt_copy(project->arena, &next, 1, sizeof next);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < prefab->node_count; i++) {
        hash = prefab->nodes[i].depth ? hash : kt_hash_word(hash, prefab->nodes[i].rig_hash);
        for (int part = 0; part < KT_PLAYERS; part++) {
            index_played(project, added, i, prefab->nodes[i].played[part]);
        }
    }
    kt_prefab_place *alike = indexed_place(project, "", hash);
    if (alike->added) {
        return;
    }
    alike->added = added;
    kt_prefab_place *places = kt_alloc(project->arena, prefab->node_count, sizeof *places);
    for (uint32_t i = 0; i < prefab->node_count; i++) {
        const kt_prefab_node *node = &prefab->nodes[i];
        if (!node->unread && node->depth) {
            kt_prefab_places *list =
                entry_of(&project->names, kt_last_step(node->name), sizeof *list);
            project->slashes |= strchr(node->name, '/') != NULL;
            places[i] = (kt_prefab_place){added, i, list->first};
            *list = (kt_prefab_places){&places[i], list->count + 1};
        }
    }
}

/* ---- Failures */

/* A prefab that a failed file nests plays its clips there too, whichever of the two came first. */
static void mark_played(keytrim_project *project, const char *guid) {
    const kt_asset_users *nested = kt_table_get(&project->users, guid);
    const file *read = kt_table_get(&project->files, guid);
    const kt_prefab *prefab = nested && nested->unmeasured && read ? read->prefab : NULL;
    for (size_t i = 0; prefab && i < KT_PLAYERS * (size_t)prefab->node_count; i++) {
        const kt_played *at = prefab->nodes[i / KT_PLAYERS].played[i % KT_PLAYERS];
        for (; at; at = at->next) {
            if (*at->guid.text) {
                users_of(project, &at->guid)->unmeasured = nested->unmeasured;
            }
        }
    }
}

/* Marks all that a failed file's text refers to, since its structure cannot be trusted. */
static void mark_unmeasured(keytrim_project *project, const file *failed, kt_yaml_span text) {
    static const char key[] = "guid: ";
    const size_t size = strlen(key) + KT_GUID_DIGITS;
    project->has_opaque |= !kt_unity_is_text(text.start, kt_yaml_span_size(text));
    for (kt_guid guid; kt_yaml_span_size(text) >= size; text.start++) {
        if (memcmp(text.start, key, strlen(key)) == 0 &&
            kt_guid_read(text.start + strlen(key), KT_GUID_DIGITS, &guid) &&
            !users_of(project, &guid)->unmeasured) {
            users_of(project, &guid)->unmeasured = failed->failure;
            mark_played(project, guid.text);
        }
    }
}

static void record_failure(const loader *self, file *failed) {
    failed->failure = kt_sprintf(self->project->arena, "%s: %s", failed->name, self->cause.message);
    failed->at_fault = failed;
    failed->status = self->cause.status;
}

/* ---- Reading */

/* Opens a file, which the caller is asked for unless `asset` has data. One that is not there, or is
 * a model, is no failure: a clip may have no need of it. */
static const file *open_file(loader *self, keytrim_asset asset, const kt_guid *guid) {
    keytrim_project *project = self->project;
    kt_arena *arena = project->arena;
    const file *earlier = kt_table_get(&project->files, guid->text);
    if (earlier && !asset.data) {
        return earlier;
    }
    const char *refusal =
        !asset.data && self->load ? self->load(self->user, guid->text, &asset) : NULL;
    file *opened = kt_alloc(arena, 1, sizeof *opened);
    *opened = (file){kt_copy_string(arena, asset.name ? asset.name : guid->text), .guid = *guid};
    if (*guid->text && (!earlier || earlier->is_unread)) {
        kt_table_put(&project->files, guid->text, opened);
    }
    if (refusal) {
        kt_error_set(&self->cause, KEYTRIM_ERROR_IO, "%s", refusal);
        record_failure(self, opened);
        project->has_opaque = true;
    } else if (!asset.data) {
        opened->is_unread = true;
        opened->prefab = kt_prefab_bare(
            arena, kt_sprintf(arena,
                              asset.name ? "%s, a model file, whose insides cannot be read"
                                         : "a nested prefab or model that was not found (GUID %s)",
                              opened->name));
    } else {
        const kt_yaml_span text = {asset.data, (const char *)asset.data + asset.size};
        const kt_objects objects = {kt_scratch(arena), .yaml = kt_yaml_open(text, &self->cause)};
        opened->objects = kt_copy(objects.arena, &objects, 1, sizeof objects);
        opened->waiting = self->top;
        self->top = opened;
        project->allowance += asset.size / BYTES_PER_ALLOWANCE;
        if (!kt_objects_read(opened->objects)) {
            record_failure(self, opened);
        }
    }
    return opened;
}

/* Makes a file that is not the one on top the source of one of that one's instances. */
static void nest(loader *self, kt_object *instance, const file *source) {
    file *top = self->top;
    const kt_prefab *prefab = source->prefab;
    if (source->failure) {
        top->failure = source->failure;
        top->at_fault = source->at_fault;
        top->status = source->status;
        return;
    }
    if (prefab && prefab->node_count && prefab->cost <= self->project->allowance) {
        self->project->allowance -= prefab->cost;
        instance->prefab = prefab;
        top->next++;
        return;
    }
    const size_t line = kt_line_number(top->objects->yaml.text.start, instance->header);
    if (prefab && prefab->node_count) {
        kt_error_set(&self->cause, KEYTRIM_ERROR_LIMIT,
                     "line %zu: nesting %s passes the limit on nested objects in all prefabs", line,
                     source->name);
    } else {
        kt_error_set(&self->cause, KEYTRIM_ERROR_INVALID, "line %zu: nests %s, which is %s", line,
                     source->name, prefab ? "no prefab" : "then nested in itself, in a cycle");
    }
    record_failure(self, top);
}

/* Settles the next reference of the file on top, or opens the file that it leads to. After the
 * last, builds its prefab. */
static void step(loader *self) {
    const keytrim_asset unknown = {.struct_size = sizeof unknown};
    file *top = self->top;
    const kt_objects *objects = top->objects;
    if (top->next < objects->all.count) {
        kt_object *object = &objects->all.items[top->next];
        const file *source =
            object->kind == KT_OBJECT_INSTANCE ? open_file(self, unknown, &object->source) : NULL;
        top->next += !source;
        if (source && self->top == top) {
            nest(self, object, source);
        }
    } else if (top->next < objects->all.count + objects->motions.count) {
        const kt_motion *motion = &objects->motions.items[top->next++ - objects->all.count];
        if (*top->guid.text) {
            index_motion(self->project, &top->guid, motion);
        }
        if (motion->kind == KT_MOTION_BLEND_TREE || motion->kind == KT_MOTION_BASE) {
            (void)open_file(self, unknown, &motion->guid);
        }
    } else {
        top->prefab = kt_prefab_build(self->project->arena, objects);
        if (top->prefab && !top->prefab->node_count && !objects->is_controller) {
            kt_error_set(&self->cause, KEYTRIM_ERROR_ARGUMENT,
                         "holds no Transform, so it is no prefab");
            top->prefab = NULL;
        }
        if (!top->prefab) {
            record_failure(self, top);
        }
    }
}

bool kt_project_add(keytrim_project *project, const keytrim_asset *asset, const kt_guid *guid,
                    keytrim_load_asset_fn load, void *user, keytrim_error *error) {
    if (project->out_of_memory) {
        kt_unwind(KEYTRIM_ERROR_MEMORY);
    }
    project->out_of_memory = true;
    loader self = {.project = project, .load = load, .user = user};
    const file *added = open_file(&self, *asset, guid);
    for (const file *top; (top = self.top) != NULL;) {
        if (top->failure) {
            mark_unmeasured(project, top, top->objects->yaml.text);
        } else if (top->prefab) {
            mark_played(project, top->guid.text);
        } else {
            step(&self);
            continue;
        }
        kt_scratch_free(top->objects->arena);
        self.top = top->waiting;
    }
    if (added->prefab && added->prefab->node_count && !added->is_unread) {
        index_prefab(project, added);
    }
    project->out_of_memory = false;
    if (added->prefab) {
        return !added->is_unread ||
               kt_fail(error, KEYTRIM_ERROR_UNSUPPORTED, "%s", added->prefab->nodes->unread);
    }
    project->first_failure = project->failure_count++ ? project->first_failure : added->failure;
    return added->at_fault == added
               ? kt_fail(error, added->status, "%s", added->failure)
               : kt_fail(error, added->status, "%s nests %s", added->name, added->failure);
}
