/* Chooses the folders that belong with a clip or a prefab, and feeds their files to the library. */
#include "cli/prefabs.h"

#include <string.h>

#include "cli/io/console.h"
#include "cli/io/path.h"
#include "cli/unity_files.h"

/* What came of reading one --rig, or of one search. */
typedef struct kt_prefab_set {
    keytrim_project *project;
    keytrim_error error;
    struct kt_prefab_set *next;
} kt_prefab_set;

/* The state while a set is read. Functions that take one return false only if memory ran out. */
typedef struct reading {
    kt_prefabs *prefabs;
    const char *home; /* the resolved folder of the clip or the prefab; NULL for a stream */
    bool searching;
    bool walked;
    bool out_of_memory;
    kt_arena arena;
    kt_unity_files files;
    kt_arena bytes; /* of the files that one keytrim_project_add has asked for */
    keytrim_error refusal;
} reading;

void kt_prefabs_start(kt_prefabs *prefabs) {
    kt_mutex_start(&prefabs->mutex);
    prefabs->project_of = prefabs->named = prefabs->searched = (kt_table){.arena = &prefabs->arena};
}

bool kt_prefabs_is_rig(const char *path, const kt_contents *contents) {
    const keytrim_format format = keytrim_detect(contents->data, contents->size);
    return format == KEYTRIM_FORMAT_UNITY ||
           (path && format == KEYTRIM_FORMAT_UNKNOWN &&
            (kt_ends_with(path, ".prefab") || kt_ends_with(path, ".unity") ||
             kt_ends_with(path, ".fbx")));
}

/* ---- Where to look */

/* "" if the folder lies in no Unity project, and NULL if memory ran out. */
static const char *project_of(kt_prefabs *prefabs, const char *folder) {
    const char *project = folder ? kt_table_get(&prefabs->project_of, folder) : "";
    if (!project && kt_unity_project_of(&prefabs->arena, folder, &project)) {
        project = project ? kt_copy_text(&prefabs->arena, project, strlen(project)) : "";
        return project && kt_table_put(&prefabs->project_of, folder, project) ? project : NULL;
    }
    return project;
}

static bool walk_project(reading *r, const char *project) {
    static const char *const parts[] = {"Assets", "Packages"};
    bool fine = true;
    for (size_t i = 0; fine && *project && i < sizeof parts / sizeof *parts; i++) {
        keytrim_error error = {0};
        const char *real =
            kt_file_resolve(&r->arena, kt_path_join(&r->arena, project, parts[i]), &error);
        fine = real ? kt_unity_files_walk(&r->files, real) : error.status != KEYTRIM_ERROR_MEMORY;
    }
    return fine;
}

/* A file in a Unity project sees that project, and the named folders that lie in no other. A file
 * outside sees all the named folders, with their projects. */
static bool walk(reading *r) {
    kt_prefabs *prefabs = r->prefabs;
    const char *own = project_of(prefabs, r->home);
    r->walked = true;
    r->files = (kt_unity_files){
        .arena = &r->arena,
        .confine = prefabs->confine,
        .working = prefabs->whole_names ? NULL : kt_file_resolve(&r->arena, ".", NULL),
        .project = own && *own ? own : NULL};
    /* A search serves many clips, so it must not depend on which of them came first. */
    bool fine = own && walk_project(r, own) &&
                (r->searching || !r->home || kt_unity_files_walk(&r->files, r->home));
    for (size_t i = 0; fine && i < prefabs->places->count; i++) {
        const char *place = prefabs->places->items[i];
        const char *project = project_of(prefabs, place);
        fine = project != NULL;
        if (fine && (!*own || !*project || !strcmp(own, project))) {
            fine = (*own || walk_project(r, project)) && kt_unity_files_walk(&r->files, place);
        }
    }
    return fine;
}

/* ---- Reading */

static bool read_file(reading *r, const kt_unity_file *file, keytrim_asset *asset) {
    kt_contents contents = {0};
    const bool read =
        file->role == KT_UNITY_MODEL ||
        kt_unity_file_read(&r->bytes, file->path, r->prefabs->confine, &contents, &r->refusal);
    r->out_of_memory |= !read && r->refusal.status == KEYTRIM_ERROR_MEMORY;
    asset->name = file->name;
    asset->data = contents.data;
    asset->size = contents.size;
    return read;
}

/* A prefab that nests nothing never gets here, so --rig then lists no folder. */
static const char *load_asset(void *user, const char *guid, keytrim_asset *asset) {
    reading *r = user;
    const kt_unity_file *file = NULL;
    if (!(r->walked || walk(r)) || !kt_unity_files_find(&r->files, guid, &file)) {
        r->out_of_memory = true;
        return "out of memory";
    }
    return !file || read_file(r, file, asset) ? NULL : r->refusal.message;
}

static bool leave_out(kt_prefabs *prefabs, const char *why) {
    return kt_texts_add(&prefabs->arena, &prefabs->left_out,
                        kt_copy_text(&prefabs->arena, why, strlen(why)));
}

static bool add_found(reading *r, keytrim_project *project, const kt_unity_file *file) {
    keytrim_asset asset = {.struct_size = sizeof asset, .guid = file->guid};
    keytrim_error error;
    /* Given only a GUID, the library skips a prefab that it has read as a nested one. */
    const bool by_guid = file->guid && kt_table_get(&r->files.by_guid, file->guid) == file;
    if (by_guid || read_file(r, file, &asset)) {
        keytrim_project_add(project, &asset, load_asset, r, &error);
    } else {
        error = r->refusal;
        kt_error_place(&error, "%s", file->name);
    }
    kt_arena_clear(&r->bytes);
    return error.status == KEYTRIM_OK ||
           (error.status != KEYTRIM_ERROR_MEMORY && leave_out(r->prefabs, error.message));
}

static bool search(reading *r, keytrim_project *project) {
    bool fine = walk(r);
    for (size_t i = 0; fine && i < r->files.unlisted.count; i++) {
        fine = leave_out(r->prefabs, r->files.unlisted.items[i]);
    }
    /* Files that come later are those of downloaded packages, which only others may nest. */
    const size_t count = r->files.count;
    for (size_t i = 0; fine && i < count && !kt_system_interrupted(); i++) {
        const kt_unity_file *file = r->files.items[i];
        fine = file->role != KT_UNITY_RIGGING || add_found(r, project, file);
    }
    return fine;
}

static bool add_named(reading *r, kt_prefab_set *set, const char *path,
                      const kt_contents *contents) {
    keytrim_asset asset = {
        .struct_size = sizeof asset, .name = path, .data = contents->data, .size = contents->size};
    if (!kt_unity_guid_of(&r->arena, path, r->prefabs->confine, &asset.guid)) {
        return false;
    }
    keytrim_project_add(set->project, &asset, load_asset, r, &set->error);
    return true;
}

/* Reads the prefab at `path` if it has `contents`, and else searches. NULL if memory ran out. */
static const kt_prefab_set *read_set(kt_prefabs *prefabs, const char *home, const char *path,
                                     const kt_contents *contents) {
    kt_prefab_set *set = kt_alloc_zeroed(&prefabs->arena, 1, sizeof *set);
    if (!set || keytrim_project_create(NULL, &set->project, NULL) != KEYTRIM_OK) {
        return NULL;
    }
    set->next = prefabs->all;
    prefabs->all = set;
    reading r = {.prefabs = prefabs, .home = home, .searching = !contents};
    const bool fine = contents ? add_named(&r, set, path, contents) : search(&r, set->project);
    kt_arena_clear(&r.arena);
    kt_arena_clear(&r.bytes);
    return fine && !r.out_of_memory ? set : NULL;
}

static const keytrim_project *find_or_read(kt_prefabs *prefabs, const char *path,
                                           const kt_contents *contents, keytrim_error *error) {
    kt_arena scratch = {0};
    const bool is_file = strcmp(path, "-") != 0 && kt_file_kind(path) == KT_KIND_FILE;
    const char *home =
        is_file ? kt_file_resolve(&scratch, kt_path_folder(&scratch, path), NULL) : NULL;
    kt_mutex_lock(&prefabs->mutex);
    kt_table *sets = contents ? &prefabs->named : &prefabs->searched;
    const char *key = contents ? path : project_of(prefabs, home);
    const kt_prefab_set *set = key ? kt_table_get(sets, key) : NULL;
    if (key && !set) {
        set = read_set(prefabs, home, path, contents);
        set = set && kt_table_put(sets, key, set) ? set : NULL;
    }
    kt_mutex_unlock(&prefabs->mutex);
    kt_arena_clear(&scratch);
    if (!set) {
        (void)kt_fail_memory(error);
    } else if (set->error.status != KEYTRIM_OK) {
        *error = set->error;
    }
    return set && set->error.status == KEYTRIM_OK ? set->project : NULL;
}

const keytrim_project *kt_prefabs_read(kt_prefabs *prefabs, const char *path,
                                       const kt_contents *contents, keytrim_error *error) {
    return find_or_read(prefabs, path, contents, error);
}

const keytrim_project *kt_prefabs_search(kt_prefabs *prefabs, const char *path,
                                         keytrim_error *error) {
    return find_or_read(prefabs, path, NULL, error);
}

/* In a project that is saved as binary, every prefab has the same cause, so one is told of. */
void kt_prefabs_complain(kt_prefabs *prefabs) {
    kt_texts *causes = &prefabs->left_out;
    const size_t told = prefabs->verbose || !causes->count ? causes->count : 1;
    kt_texts_sort(causes);
    for (size_t i = 0; i < told; i++) {
        kt_complain("warning: --find-rigs left out %s [prefab-unread]", causes->items[i]);
    }
    if (causes->count > told) {
        kt_complain("warning: --find-rigs left out %zu more, which -v lists [prefab-unread]",
                    causes->count - told);
    }
}

void kt_prefabs_end(kt_prefabs *prefabs) {
    for (const kt_prefab_set *set = prefabs->all; set; set = set->next) {
        keytrim_project_free(set->project);
    }
    kt_arena_clear(&prefabs->arena);
}
