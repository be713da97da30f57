/* Searches models for their URIs, and notes which model uses each file. */
#include "cli/sharing.h"

#include "base/json.h"
#include "base/thread.h"
#include "base/uri.h"
#include "cli/io/files.h"

enum { GLB_JSON_LENGTH_AT = 12, GLB_JSON_AT = 20 };

/* Listing this many takes about a second. */
enum { MOST_PROJECT_FOLDERS = 50000, MOST_NEARBY_FOLDERS = 1000 };

struct kt_sharing {
    const kt_inputs *inputs; /* NULL once they have been scanned */
    kt_mutex mutex;          /* guards all */
    bool gave_up;            /* a project had too many folders to ask them all */
    kt_table scanned;        /* folders and models */
    kt_table users; /* by a file's identity: the one model that uses it, or "" for several uses */
};

kt_sharing *kt_sharing_start(const kt_inputs *inputs) {
    kt_sharing *sharing = kt_kept(1, sizeof *sharing);
    *sharing = (kt_sharing){.inputs = inputs, .scanned = kt_kept_table(), .users = kt_kept_table()};
    kt_mutex_start(&sharing->mutex);
    return sharing;
}

/* NULL if the model is broken, and so needs no file. */
static const kt_json *parse_model(kt_job *job, const kt_contents *contents) {
    const uint8_t *text = (const uint8_t *)contents->data;
    size_t size = contents->size;
    size_t start = kt_bom_size(text, size);
    if (size >= GLB_JSON_AT && keytrim_detect(text, size) == KEYTRIM_FORMAT_GLB) {
        const uint8_t *at = text + GLB_JSON_LENGTH_AT;
        const size_t length =
            at[0] | (size_t)at[1] << 8 | (size_t)at[2] << 16 | (size_t)at[3] << 24;
        start = GLB_JSON_AT;
        size = length < size - start ? start + length : size;
    }
    /* Some exporters pad with zeros. */
    while (size > start && !text[size - 1]) {
        size--;
    }
    const kt_json *root = NULL;
    bool spaced = false;
    return kt_json_parse(job, (const char *)text + start, size - start, &root, &spaced) ? root
                                                                                        : NULL;
}

/* Returns whether the file exists. */
static bool note_use(kt_sharing *sharing, const char *model, const char *name) {
    kt_file_status status;
    if (kt_system_status(kt_path_beside(model, name), &status) != 0) {
        return false;
    }
    const kt_identity identity = kt_identity_of(&status);
    kt_table_put(&sharing->users, identity.text,
                 kt_table_get(&sharing->users, identity.text) ? "" : model);
    return true;
}

static void note_uri(kt_sharing *sharing, const char *model, const char *uri) {
    char *path = kt_kept_part(uri, strcspn(uri, "?#"));
    /* On Windows, even to ask about an absolute path may call a server. And some exporters do not
     * encode a "%" or a "#" in a name. */
    if (kt_uri_to_path(path) && !note_use(sharing, model, kt_path_with_slashes(path))) {
        note_use(sharing, model, uri);
    }
}

static void scan_model(kt_sharing *sharing, const char *path) {
    keytrim_error error;
    kt_contents contents;
    const char *model = kt_file_resolve(path, &error);
    if (!model || !kt_first_time(&sharing->scanned, model) ||
        !kt_file_read(model, KT_READ_MAPPED | KT_READ_VITAL, &contents, &error)) {
        return;
    }
    kt_arena scratch = kt_passing_arena();
    const kt_json *root = parse_model(&(kt_job){.arena = &scratch, .error = &error}, &contents);
    /* Extensions have URIs too, and to find one too many only spares a file. */
    for (uint32_t i = 1; root && i < root->span; i++) {
        if (kt_json_is_string(&root[i]) && kt_json_equals(&root[i - 1], "uri") &&
            strncmp(root[i].text, "\"data:", strlen("\"data:")) != 0) {
            note_uri(sharing, model, kt_json_string(&scratch, &root[i]));
        }
    }
    kt_contents_release(&contents);
    kt_arena_clear(&scratch);
}

static bool may_lead_to_model(const char *name, kt_kind kind) {
    return kind == KT_KIND_FOLDER ? !kt_path_is_passed_over(name)
                                  : kt_path_extension(name) == KT_EXTENSION_GLTF;
}

/* Scans below a resolved folder, the nearest folders first. Returns whether it came to an end. */
static bool scan_tree(kt_sharing *sharing, const char *top, size_t most_folders) {
    kt_texts folders = {0};
    kt_add(&folders, top);
    size_t done = 0;
    for (; done < folders.count && done < most_folders && !kt_system_interrupted(); done++) {
        const kt_listing listing = kt_folder_list(folders.items[done], may_lead_to_model);
        for (size_t i = 0; i < listing.count; i++) {
            if (listing.items[i].kind == KT_KIND_FOLDER) {
                kt_add(&folders, listing.items[i].path);
            } else {
                scan_model(sharing, listing.items[i].path);
            }
        }
    }
    return done == folders.count;
}

/* A folder's project is its repository. Outside any, it is the working folder if that holds it, or
 * else the folder itself; and since that is a guess, the folders beside it are tried too. */
static void scan_project(kt_sharing *sharing, const char *given) {
    const char *place = kt_file_resolve(given, NULL);
    if (!place || kt_table_get(&sharing->scanned, place)) {
        return;
    }
    const char *repository = place;
    while (repository && !kt_folder_is_repository(repository)) {
        repository = kt_path_above(repository);
    }
    const char *working = kt_file_resolve(".", NULL);
    const char *guess =
        working && *kt_path_name(working) && kt_path_below(working, place) ? working : place;
    const char *top = repository ? repository : guess;
    if (kt_first_time(&sharing->scanned, top)) {
        sharing->gave_up |= !scan_tree(sharing, top, MOST_PROJECT_FOLDERS);
        if (!repository) {
            scan_tree(sharing, kt_path_folder(top), MOST_NEARBY_FOLDERS);
        }
    }
    /* It may lie in a folder that searches pass over. */
    if (kt_first_time(&sharing->scanned, place)) {
        sharing->gave_up |= !scan_tree(sharing, place, MOST_PROJECT_FOLDERS);
    }
}

static void scan_inputs(kt_sharing *sharing, const kt_inputs *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        const char *real = inputs->items[i].real;
        if (real && kt_path_extension(real) != KT_EXTENSION_UNITY) {
            scan_model(sharing, real);
        }
    }
    for (size_t i = 0; i < inputs->places.count; i++) {
        scan_project(sharing, inputs->places.items[i]);
    }
}

const char *kt_sharing_user(kt_sharing *sharing, const char *path, const char *folder) {
    const kt_identity identity = kt_identity_at(path);
    kt_mutex_lock(&sharing->mutex);
    if (sharing->inputs) {
        scan_inputs(sharing, sharing->inputs);
        sharing->inputs = NULL;
    }
    scan_project(sharing, folder);
    scan_project(sharing, kt_path_folder(path));
    const char *user = kt_table_get(&sharing->users, identity.text);
    user = user && sharing->gave_up ? "" : user;
    kt_mutex_unlock(&sharing->mutex);
    return user;
}
