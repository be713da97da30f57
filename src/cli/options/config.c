/* Reads keytrim.json by the table of options, and lays its settings under the flags. */
#include "cli/options/config.h"

#include "base/glob.h"
#include "base/json.h"
#include "cli/io/files.h"
#include "cli/io/path.h"
#include "cli/options/presets.h"
#include "cli/options/table.h"

/* The settings of one JSON object. */
typedef struct kt_config_layer {
    const char *folder;                     /* of its file, resolved */
    kt_texts files;                         /* globs; none at the top, which is for all files */
    const kt_json *values[KT_MOST_OPTIONS]; /* for each of the table; NULL if it has no key here */
} kt_config_layer;

typedef struct reader {
    kt_arena *arena;
    const char *folder;
    const char *keys[KT_MOST_OPTIONS]; /* for each of the table; "" for a heading */
    const char *place;                 /* in the text, of what is being read */
    keytrim_error *error;
} reader;

#define fail_setting(r, ...) kt_fail((r)->error, KEYTRIM_ERROR_ARGUMENT, __VA_ARGS__)

/* ---- Values */

static bool is_null(const kt_json *value) {
    return value->text[0] == 'n';
}

/* A string or a number, as the command line would spell it. A path is relative to the file. */
static bool set_item(reader *r, const kt_option *option, const char *key, const kt_json *item,
                     kt_command *command) {
    if (strchr("[{tfn", item->text[0])) {
        return fail_setting(r, "%s: expected %s in quotes%s", key, option->form,
                            option->traits & KT_REPEATS ? ", or a list of them" : "");
    }
    const char *text = kt_json_is_string(item) ? kt_json_string(r->arena, item)
                                               : kt_copy_text(r->arena, item->text, item->length);
    if (text && *text && option->read == kt_read_path) {
        text = kt_path_join(r->arena, r->folder, kt_path_from_argument(r->arena, text));
    }
    return text ? kt_option_set(r->arena, option, key, text, command, r->error)
                : kt_fail_memory(r->error);
}

/* Null leaves the default. */
static bool set_value(reader *r, const kt_option *option, const char *key, const kt_json *value,
                      kt_command *command) {
    if (is_null(value)) {
        return true;
    }
    if (!option->form) {
        kt_option_switch(option, kt_json_is_true(value), command);
        return strchr("tf", value->text[0]) || fail_setting(r, "%s: expected true or false", key);
    }
    if (!kt_json_is_array(value) || !(option->traits & KT_REPEATS)) {
        return set_item(r, option, key, value, command);
    }
    bool fine = true;
    for (const kt_json *item = kt_json_first_item(value); fine && item;
         item = kt_json_after(item)) {
        fine = set_item(r, option, key, item, command);
    }
    return fine;
}

/* ---- Checking a file */

/* "maxSize" for --max-size. */
static const char *key_of(kt_arena *arena, const kt_option *option) {
    const char *name = option->alias && option->name[1] != '-' ? option->alias : option->name;
    char *key = kt_alloc_zeroed(arena, name ? strlen(name) : 1, 1);
    for (size_t at = 2, length = 0; key && name && name[at]; at++) {
        const bool starts_word = name[at] == '-';
        key[length++] = (char)(starts_word ? name[++at] - 'a' + 'A' : name[at]);
    }
    return key;
}

static bool fail_unknown(reader *r, const char *key, bool at_top) {
    const char *keys[KT_MOST_OPTIONS + 1] = {at_top ? "overrides" : "files"};
    size_t count = 1;
    for (size_t i = 0; i < kt_option_count; i++) {
        if (kt_options[i].traits & KT_SETTING) {
            keys[count++] = r->keys[i];
        } else if (*key && !strcmp(r->keys[i], key)) {
            return fail_setting(
                r, "%s is no setting: this file says only how to trim, so give %s as a flag", key,
                kt_options[i].name);
        }
    }
    if (!strcmp(key, at_top ? "files" : "overrides")) {
        return fail_setting(r, "%s belongs %s", key,
                            at_top ? "in an entry of overrides" : "at the top");
    }
    kt_buffer nearest = {.arena = r->arena};
    kt_glob_nearest(&nearest, key, keys, count);
    return fail_setting(r, "unknown setting \"%.200s\"; nearest: %s", key,
                        nearest.size ? nearest.data : "none");
}

static bool read_setting(reader *r, const kt_json *name, bool at_top, kt_config_layer *layer) {
    for (size_t i = 0; i < kt_option_count; i++) {
        if (kt_options[i].traits & KT_SETTING && kt_json_equals(name, r->keys[i])) {
            kt_command trial = {0};
            layer->values[i] = name + 1;
            return set_value(r, &kt_options[i], r->keys[i], name + 1, &trial);
        }
    }
    const char *key = kt_json_string(r->arena, name);
    return key ? fail_unknown(r, key, at_top) : kt_fail_memory(r->error);
}

static bool read_files(reader *r, const kt_json *files, kt_config_layer *layer) {
    const bool listed = kt_json_is_array(files);
    const kt_json *glob = listed ? kt_json_first_item(files) : files;
    for (; kt_json_is_string(glob); glob = listed ? kt_json_after(glob) : NULL) {
        if (!kt_texts_add(r->arena, &layer->files, kt_json_string(r->arena, glob))) {
            return kt_fail_memory(r->error);
        }
    }
    return (layer->files.count && !glob) ||
           fail_setting(
               r, "an override needs \"files\": a glob such as \"props/*\", or a list of them");
}

static bool check_clashes(reader *r, const kt_config_layer *layer) {
    for (size_t a = 0; a < kt_option_count; a++) {
        for (size_t b = 0; layer->values[a] && !is_null(layer->values[a]) && b < kt_option_count;
             b++) {
            if (layer->values[b] && !is_null(layer->values[b]) &&
                kt_options_clash(&kt_options[a], &kt_options[b])) {
                r->place = layer->values[b]->text;
                return fail_setting(r, "%s and %s cannot be used together", r->keys[a], r->keys[b]);
            }
        }
    }
    return true;
}

static bool read_layer(reader *r, const kt_json *object, bool at_top, kt_config *config) {
    kt_config_layer *layer = &config->layers[config->layer_count++];
    *layer = (kt_config_layer){.folder = r->folder};
    r->place = object->text;
    if (!kt_json_is_object(object)) {
        return fail_setting(r, "expected settings between { and }");
    }
    for (const kt_json *name = kt_json_first_name(object); name; name = kt_json_after(name)) {
        r->place = name->text;
        const bool is_structure =
            at_top ? kt_json_equals(name, "overrides") || kt_json_equals(name, "$schema")
                   : kt_json_equals(name, "files");
        if (!is_structure && !read_setting(r, name, at_top, layer)) {
            return false;
        }
    }
    r->place = object->text;
    return (at_top || read_files(r, kt_json_get(object, "files"), layer)) &&
           check_clashes(r, layer);
}

static bool read_layers(reader *r, const kt_json *root, kt_config *config) {
    enum { MOST_OVERRIDES = 10000 };
    const kt_json *overrides = kt_json_get(root, "overrides");
    const size_t count = kt_json_count(overrides);
    if (overrides && (!kt_json_is_array(overrides) || count > MOST_OVERRIDES)) {
        r->place = overrides->text;
        return fail_setting(r, "overrides: expected a list between [ and ], of at most %d",
                            MOST_OVERRIDES);
    }
    config->layers = kt_grow(r->arena, config->layers, &config->capacity,
                             config->layer_count + count + 1, sizeof *config->layers);
    bool fine = config->layers != NULL;
    for (size_t i = 0; fine && i < kt_option_count; i++) {
        r->keys[i] = key_of(r->arena, &kt_options[i]);
        fine = r->keys[i] != NULL;
    }
    fine = (fine || kt_fail_memory(r->error)) && read_layer(r, root, true, config);
    for (const kt_json *entry = kt_json_first_item(overrides); fine && entry;
         entry = kt_json_after(entry)) {
        fine = read_layer(r, entry, false, config);
    }
    return fine;
}

bool kt_config_parse(kt_arena *arena, const char *text, size_t size, const char *folder,
                     kt_config *config, keytrim_error *error) {
    if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2))) {
        return kt_fail(error, KEYTRIM_ERROR_INVALID, "it was saved as UTF-16; save it as UTF-8");
    }
    const size_t mark = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
    kt_job job = {.arena = arena, .error = error};
    reader r = {.arena = arena, .folder = folder, .place = text, .error = error};
    const kt_json *root = NULL;
    bool spaced = false;
    if (!kt_json_parse(&job, text + mark, size - mark, &root, &spaced)) {
        return false;
    }
    if (read_layers(&r, root, config)) {
        return true;
    }
    size_t line = 1;
    for (const char *at = text; at < r.place; at++) {
        line += *at == '\n';
    }
    return kt_fail_at(error, "line %zu", line);
}

/* The path of `name` in the folder `to`, as seen from the folder `from`. Both are resolved. */
static char *way_to(kt_arena *arena, const char *from, const char *to, const char *name) {
    const char *way = kt_path_between(arena, from, to);
    return kt_path_join(arena, way && !*way ? "." : way, name);
}

/* Adds the path of the nearest keytrim.json, if there is one. Settings can make a run lossy, so
 * they must be the project's and the user's own. Fails only if memory runs out. */
static bool find(kt_arena *arena, kt_texts *paths, const char **foreign) {
    static const char name[] = "keytrim.json";
    /* A working folder that is gone or out of reach belongs to no project. */
    const char *working = kt_file_resolve(arena, ".", NULL);
    for (const char *at = working; at; at = kt_path_above(arena, at)) {
        const char *path = way_to(arena, working, at, name);
        if (!path || kt_file_kind(path) == KT_KIND_FILE) {
            *foreign = path && !kt_system_is_own(path) ? path : NULL;
            return *foreign || kt_texts_add(arena, paths, path);
        }
        if (kt_folder_is_repository(at)) {
            break;
        }
    }
    return true;
}

bool kt_config_load(kt_arena *arena, const kt_command *command, kt_config *config,
                    keytrim_error *error) {
    *config = (kt_config){0};
    kt_texts paths = command->configs;
    /* A tolerance decides the exit status of a comparison, so that takes settings only if asked. */
    if (!paths.count && !command->no_config && command->action == KT_ACTION_TRIM &&
        !find(arena, &paths, &config->foreign)) {
        return kt_fail_memory(error);
    }
    kt_buffer names = {.arena = arena};
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        const char *folder = kt_file_resolve(arena, kt_path_folder(arena, path), error);
        kt_contents text;
        if (!folder || !kt_file_read(arena, path, KT_READ_COPY, &text, error) ||
            !kt_config_parse(arena, text.data, text.size, folder, config, error)) {
            return kt_fail_at(error, "%s", path);
        }
        kt_buffer_format(&names, "%s%s", i ? " and " : "", path);
    }
    config->names = names.data;
    return !names.failed || kt_fail_memory(error);
}

/* ---- Applying it */

static bool covers(const kt_config_layer *layer, char *relative) {
    bool found = false;
    for (size_t i = 0; !found && i < layer->files.count; i++) {
        found = kt_path_matches(layer->files.items[i], relative, relative);
    }
    return found;
}

/* Whether a setting gives way to another that flags or later layers have decided. A preset
 * replaces all that a preset sets, or it could not promise that the player reads the file. */
static bool gives_way(const kt_option *option, const bool *above) {
    for (size_t i = 0; i < kt_option_count; i++) {
        const kt_option *other = &kt_options[i];
        if (above[i] && (kt_options_clash(option, other) || kt_options_clash(other, option) ||
                         (option->traits & KT_PRESET && !strcmp(other->name, "--for")))) {
            return true;
        }
    }
    return false;
}

/* `named` tells the options that flags or later layers have named, if only as null, and gains this
 * layer's. */
static bool apply_layer(reader *r, const kt_config_layer *layer, bool *named, kt_command *command) {
    bool above[KT_MOST_OPTIONS];
    memcpy(above, command->decided, sizeof above);
    for (size_t i = 0; i < kt_option_count; i++) {
        const kt_option *option = &kt_options[i];
        if (!layer->values[i] || named[i] || !(option->traits & 1U << command->action) ||
            (command->check && option->traits & KT_LOSES) || gives_way(option, above)) {
            continue;
        }
        named[i] = true;
        command->has_tolerance |= option->traits & KT_BOUNDS && !is_null(layer->values[i]);
        if (!set_value(r, option, option->name, layer->values[i], command)) {
            return false;
        }
    }
    return true;
}

const kt_command *kt_config_apply(kt_arena *arena, const kt_config *config,
                                  const kt_command *command, const char *path, const char *folder,
                                  keytrim_error *error) {
    if (!config->layer_count) {
        return command;
    }
    kt_command *own = kt_copy(arena, command, 1, sizeof *own);
    reader r = {.arena = arena, .error = error};
    bool named[KT_MOST_OPTIONS];
    memcpy(named, command->decided, sizeof named);
    bool fine = own || kt_fail_memory(error);
    char *relative = NULL;
    for (size_t i = config->layer_count; fine && i--;) {
        const kt_config_layer *layer = &config->layers[i];
        if (layer->folder != r.folder) {
            r.folder = layer->folder;
            relative = way_to(arena, r.folder, folder, kt_path_name(path));
        }
        /* Standard input has no name for an override to match. */
        const bool applies =
            !layer->files.count || (relative && strcmp(path, "-") != 0 && covers(layer, relative));
        fine = relative ? !applies || apply_layer(&r, layer, named, own) : kt_fail_memory(error);
    }
    if (fine) {
        own->config = config->names;
        kt_preset_apply(own);
    }
    return fine ? own : NULL;
}
