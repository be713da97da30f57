/* Chooses the folders that belong with a clip or a prefab, and feeds their files to the library. */
#include "cli/prefabs.h"

#include "base/thread.h"
#include "cli/unity_files.h"

struct kt_prefabs {
    const kt_command *command;
    const kt_inputs *inputs;
    const char *confine;
    kt_mutex mutex;      /* guards the rest */
    kt_table project_of; /* by folder: its Unity project, or "" */
    kt_table named;      /* a reading, by the path of --rig */
    kt_table searched;   /* a reading, by Unity project */
    kt_texts left_out;   /* why a search could not read some files, each after its name */
};

/* That of one --rig, or one search. */
typedef struct reading {
    kt_prefabs *prefabs;
    const char *home; /* the resolved folder of the clip or the prefab; NULL for a stream */
    bool searching;
    kt_unity_files *files; /* NULL until they are needed */
    struct {
        kt_contents *items;
        size_t count;
    } held; /* the files that one keytrim_project_add has asked for */
    keytrim_error refusal;
    keytrim_project *project;
    keytrim_error error; /* of --rig */
} reading;

kt_prefabs *kt_prefabs_start(const kt_command *command, const kt_inputs *inputs,
                             const char *confine) {
    kt_prefabs *prefabs = kt_kept(1, sizeof *prefabs);
    *prefabs = (kt_prefabs){.command = command, .inputs = inputs, .confine = confine};
    prefabs->project_of = prefabs->named = prefabs->searched = kt_kept_table();
    kt_mutex_start(&prefabs->mutex);
    return prefabs;
}

bool kt_prefabs_is_rig(const char *path, const kt_contents *contents) {
    static const char *const endings[] = {".prefab", ".unity", ".fbx", NULL};
    const keytrim_format format = keytrim_detect(contents->data, contents->size);
    return format == KEYTRIM_FORMAT_UNITY ||
           (path && format == KEYTRIM_FORMAT_UNKNOWN && kt_path_ending(path, endings));
}

/* ---- Where to look */

static const char *project_of(kt_prefabs *prefabs, const char *folder) {
    const char *project = folder ? kt_table_get(&prefabs->project_of, folder) : "";
    if (!project) {
        project = kt_unity_project_of(folder);
        kt_table_put(&prefabs->project_of, folder, project);
    }
    return project;
}

static void walk_project(kt_unity_files *files, const char *project) {
    static const char *const parts[] = {"Assets", "Packages", NULL};
    for (const char *const *part = parts; *project && *part; part++) {
        const char *real = kt_file_resolve(kt_path_join(project, *part), NULL);
        if (real) {
            kt_unity_files_walk(files, real);
        }
    }
}

/* A file in a Unity project sees that project, and the named folders that lie in no other. A file
 * outside sees all the named folders, with their projects. */
static kt_unity_files *walk(const reading *r) {
    kt_prefabs *prefabs = r->prefabs;
    const char *own = project_of(prefabs, r->home);
    /* Paths are shown whole if the user gave one so. */
    const bool whole = kt_path_root_length(prefabs->command->inputs.items[0]);
    kt_unity_files *files = kt_kept(1, sizeof *files);
    *files = (kt_unity_files){.confine = prefabs->confine,
                              .working = whole ? NULL : kt_file_resolve(".", NULL),
                              .project = *own ? own : NULL,
                              .visited = kt_kept_table(),
                              .by_guid = kt_kept_table()};
    walk_project(files, own);
    /* A search serves many clips, so it must not depend on which of them came first. */
    if (!r->searching && r->home) {
        kt_unity_files_walk(files, r->home);
    }
    const kt_texts *places = &prefabs->inputs->places;
    for (size_t i = 0; i < places->count; i++) {
        const char *project = project_of(prefabs, places->items[i]);
        if (!*own || !*project || !strcmp(own, project)) {
            walk_project(files, *own ? "" : project);
            kt_unity_files_walk(files, places->items[i]);
        }
    }
    return files;
}

/* ---- Reading */

static bool read_file(reading *r, const kt_unity_file *file, keytrim_asset *asset) {
    asset->name = file->name;
    if (file->role == KT_UNITY_MODEL) {
        return true;
    }
    const char *path = kt_file_confine(file->path, r->prefabs->confine, &r->refusal);
    kt_contents contents;
    if (!path || !kt_file_read(path, KT_READ_VITAL, &contents, &r->refusal)) {
        return false;
    }
    kt_add(&r->held, contents);
    asset->data = contents.data;
    asset->size = contents.size;
    return true;
}

/* A prefab that nests nothing never gets here, so --rig then lists no folder. */
static const char *load_asset(void *user, const char *guid, keytrim_asset *asset) {
    reading *r = user;
    r->files = r->files ? r->files : walk(r);
    const kt_unity_file *file = kt_unity_files_find(r->files, guid);
    return !file || read_file(r, file, asset) ? NULL : r->refusal.message;
}

static bool add(reading *r, const keytrim_asset *asset, keytrim_error *error) {
    const keytrim_status status = keytrim_project_add(r->project, asset, load_asset, r, error);
    if (status == KEYTRIM_ERROR_MEMORY) {
        kt_out_of_memory();
    }
    while (r->held.count) {
        kt_contents_release(&r->held.items[--r->held.count]);
    }
    return status == KEYTRIM_OK;
}

static void add_found(reading *r, const kt_unity_file *file) {
    keytrim_asset asset = {.struct_size = sizeof asset, .guid = file->guid};
    keytrim_error error;
    /* Given only a GUID, the library skips a prefab that it has read as a nested one. */
    const bool by_guid = file->guid && kt_table_get(&r->files->by_guid, file->guid) == file;
    if (!by_guid && !read_file(r, file, &asset)) {
        kt_add(&r->prefabs->left_out, kt_kept_text("%s: %s", file->name, r->refusal.message));
    } else if (!add(r, &asset, &error)) {
        kt_add(&r->prefabs->left_out, kt_kept_text("%s", error.message));
    }
}

static void search(reading *r) {
    r->files = walk(r);
    for (size_t i = 0; i < r->files->unlisted.count; i++) {
        kt_add(&r->prefabs->left_out, r->files->unlisted.items[i]);
    }
    /* Files that come later are those of downloaded packages, which only others may nest. */
    const size_t count = r->files->count;
    for (size_t i = 0; i < count && !kt_system_interrupted(); i++) {
        if (r->files->items[i]->role == KT_UNITY_RIGGING) {
            add_found(r, r->files->items[i]);
        }
    }
}

static const reading *read_anew(kt_prefabs *prefabs, const char *home, const char *path,
                                const kt_contents *contents) {
    reading *r = kt_kept(1, sizeof *r);
    *r = (reading){.prefabs = prefabs, .home = home, .searching = !contents};
    if (keytrim_project_create(NULL, &r->project, NULL) != KEYTRIM_OK) {
        kt_out_of_memory();
    }
    if (contents) {
        const char *guid = kt_unity_guid_of(path, prefabs->confine);
        add(r, &(keytrim_asset){sizeof(keytrim_asset), path, guid, contents->data, contents->size},
            &r->error);
    } else {
        search(r);
    }
    return r;
}

const keytrim_project *kt_prefabs_read(kt_prefabs *prefabs, const char *label, const char *path,
                                       const kt_contents *contents, keytrim_error *error) {
    const bool is_file = strcmp(path, "-") != 0 && kt_file_kind(path) == KT_KIND_FILE;
    const char *home = is_file ? kt_file_folder(path, NULL) : NULL;
    kt_mutex_lock(&prefabs->mutex);
    kt_table *readings = contents ? &prefabs->named : &prefabs->searched;
    const char *key = contents ? path : project_of(prefabs, home);
    const reading *r = kt_table_get(readings, key);
    if (!r) {
        r = read_anew(prefabs, home, path, contents);
        kt_table_put(readings, key, r);
    }
    kt_mutex_unlock(&prefabs->mutex);
    /* Whatever the cause, a rig that cannot serve is no reason to skip a clip in silence. */
    return r->error.status == KEYTRIM_OK || kt_fail_usage(error, "%s %s", label, r->error.message)
               ? r->project
               : NULL;
}

/* In a project that is saved as binary, every prefab has the same cause, so one is told of. */
void kt_prefabs_complain(kt_prefabs *prefabs) {
    kt_texts *causes = &prefabs->left_out;
    const size_t told = prefabs->command->verbose || !causes->count ? causes->count : 1;
    kt_sort_by_text(causes->items, causes->count, sizeof *causes->items);
    for (size_t i = 0; i < told; i++) {
        kt_complain("warning: --find-rigs left out %s [prefab-unread]", causes->items[i]);
    }
    if (causes->count > told) {
        kt_complain("warning: --find-rigs left out %zu more, which -v lists [prefab-unread]",
                    causes->count - told);
    }
}
