/* Reads keytrim.json by the table of options, and lays its settings under the flags. */
#include "cli/options/config.h"

#include "base/json.h"
#include "cli/io/files.h"
#include "cli/options/table.h"

/* The settings of one JSON object. */
typedef struct kt_config_layer {
    const char *folder;                     /* of its file, resolved */
    kt_texts files;                         /* globs; none at the top, which is for all files */
    const kt_json *values[KT_MOST_OPTIONS]; /* for each of the table; NULL if it has no key here */
} kt_config_layer;

typedef struct reader {
    const char *folder;
    const char *keys[KT_MOST_OPTIONS]; /* for each of the table; "" for a heading */
    const char *place;                 /* in the text, of what is being read */
    keytrim_error *error;
} reader;

/* ---- Values */

static bool is_set(const kt_json *value) {
    return value && value->text[0] != 'n';
}

/* A string or a number, as the command line would spell it. A path is relative to the file. */
static bool set_item(const reader *r, const kt_option *option, const kt_json *item,
                     kt_command *command) {
    const char *key = r->keys[option - kt_options];
    if (strchr("[{tfn", item->text[0])) {
        return kt_fail_usage(r->error, "%s: expected %s in quotes%s", key, option->form,
                             option->traits & KT_REPEATS ? ", or a list of them" : "");
    }
    const char *text = kt_json_is_string(item) ? kt_json_string(kt_kept_arena(), item)
                                               : kt_kept_part(item->text, item->length);
    if (*text && option->read == kt_read_path) {
        text = kt_path_join(r->folder, kt_path_from_argument(text));
    }
    return kt_option_set(option, key, text, command, r->error);
}

/* Null leaves the default. */
static bool set_value(const reader *r, const kt_option *option, const kt_json *value,
                      kt_command *command) {
    if (!is_set(value)) {
        return true;
    }
    if (!option->form) {
        kt_option_switch(option, kt_json_is_true(value), command);
        return strchr("tf", value->text[0]) ||
               kt_fail_usage(r->error, "%s: expected true or false", r->keys[option - kt_options]);
    }
    if (!kt_json_is_array(value) || !(option->traits & KT_REPEATS)) {
        return set_item(r, option, value, command);
    }
    const kt_json *item = kt_json_first_item(value);
    while (item && set_item(r, option, item, command)) {
        item = kt_json_after(item);
    }
    return !item;
}

/* ---- Checking a file */

/* "maxSize" for --max-size. */
static const char *key_of(const kt_option *option) {
    const char *name = option->alias && option->name[1] != '-' ? option->alias : option->name;
    char *key = kt_kept(name ? strlen(name) : 1, 1);
    for (size_t at = 2, length = 0; name && name[at]; at++) {
        const bool starts_word = name[at] == '-';
        key[length++] = (char)(starts_word ? name[++at] - 'a' + 'A' : name[at]);
    }
    return key;
}

static bool fail_unknown(reader *r, const char *key, bool at_top) {
    kt_texts keys = {0};
    kt_add(&keys, at_top ? "overrides" : "files");
    for (size_t i = 0; i < kt_option_count; i++) {
        if (kt_options[i].traits & KT_SETTING) {
            kt_add(&keys, r->keys[i]);
        } else if (*key && !strcmp(r->keys[i], key)) {
            return kt_fail_usage(
                r->error, "%s is no setting: this file says only how to trim, so give %s as a flag",
                key, kt_options[i].name);
        }
    }
    if (!strcmp(key, at_top ? "files" : "overrides")) {
        return kt_fail_usage(r->error, "%s belongs %s", key,
                             at_top ? "in an entry of overrides" : "at the top");
    }
    return kt_fail_usage(r->error, "unknown setting \"%.200s\"%s", key, kt_suggestion(key, &keys));
}

static bool read_setting(reader *r, const kt_json *name, bool at_top, kt_config_layer *layer) {
    for (size_t i = 0; i < kt_option_count; i++) {
        if (kt_options[i].traits & KT_SETTING && kt_json_equals(name, r->keys[i])) {
            layer->values[i] = name + 1;
            return set_value(r, &kt_options[i], name + 1, &(kt_command){0});
        }
    }
    return fail_unknown(r, kt_json_string(kt_kept_arena(), name), at_top);
}

static bool read_files(reader *r, const kt_json *files, kt_config_layer *layer) {
    const bool listed = kt_json_is_array(files);
    const kt_json *glob = listed ? kt_json_first_item(files) : files;
    for (; kt_json_is_string(glob); glob = listed ? kt_json_after(glob) : NULL) {
        kt_add(&layer->files, kt_json_string(kt_kept_arena(), glob));
    }
    return (layer->files.count && !glob) ||
           kt_fail_usage(
               r->error,
               "an override needs \"files\": a glob such as \"props/*\", or a list of them");
}

static bool check_clashes(reader *r, const kt_config_layer *layer) {
    for (size_t a = 0; a < kt_option_count; a++) {
        for (size_t b = 0; is_set(layer->values[a]) && b < kt_option_count; b++) {
            if (is_set(layer->values[b]) && kt_options_clash(&kt_options[a], &kt_options[b])) {
                r->place = layer->values[b]->text;
                return kt_fail_usage(r->error, "%s and %s cannot be used together", r->keys[a],
                                     r->keys[b]);
            }
        }
    }
    return true;
}

static bool read_layer(reader *r, const kt_json *object, bool at_top, kt_config *config) {
    kt_add(config, (kt_config_layer){.folder = r->folder});
    kt_config_layer *layer = &config->items[config->count - 1];
    r->place = object->text;
    if (!kt_json_is_object(object)) {
        return kt_fail_usage(r->error, "expected settings between { and }");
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
    if (overrides && (!kt_json_is_array(overrides) || kt_json_count(overrides) > MOST_OVERRIDES)) {
        r->place = overrides->text;
        return kt_fail_usage(r->error, "overrides: expected a list between [ and ], of at most %d",
                             MOST_OVERRIDES);
    }
    for (size_t i = 0; i < kt_option_count; i++) {
        r->keys[i] = key_of(&kt_options[i]);
    }
    bool fine = read_layer(r, root, true, config);
    for (const kt_json *entry = kt_json_first_item(overrides); fine && entry;
         entry = kt_json_after(entry)) {
        fine = read_layer(r, entry, false, config);
    }
    return fine;
}

bool kt_config_parse(const char *text, size_t size, const char *folder, kt_config *config,
                     keytrim_error *error) {
    if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2))) {
        return kt_fail(error, KEYTRIM_ERROR_INVALID, "it was saved as UTF-16; save it as UTF-8");
    }
    const size_t mark = kt_bom_size(text, size);
    kt_job job = {.arena = kt_kept_arena(), .error = error};
    reader r = {.folder = folder, .place = text, .error = error};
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

/* The nearest keytrim.json, or NULL. */
static const char *find(void) {
    /* A working folder that is gone or out of reach belongs to no project. */
    const char *working = kt_file_resolve(".", NULL);
    for (const char *at = working; at;
         at = kt_folder_is_repository(at) ? NULL : kt_path_above(at)) {
        const char *path = kt_path_join(kt_path_between(working, at), "keytrim.json");
        if (kt_file_kind(path) == KT_KIND_FILE) {
            return path;
        }
    }
    return NULL;
}

bool kt_config_load(const kt_command *command, kt_config *config, keytrim_error *error) {
    *config = (kt_config){0};
    kt_texts paths = command->configs;
    /* A tolerance decides the exit status of a comparison, so that takes settings only if asked. */
    const char *found =
        !paths.count && !command->no_config && command->action == KT_ACTION_TRIM ? find() : NULL;
    /* Settings can make a run lossy, so they must be the user's own. */
    if (found && kt_system_is_own(found)) {
        kt_add(&paths, found);
    } else if (found && !command->quiet) {
        kt_complain("warning: %s belongs to another user, so it is ignored; --config takes it all "
                    "the same [settings-ignored]",
                    found);
    }
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        const char *folder = kt_file_folder(path, error);
        kt_contents *text = kt_kept(1, sizeof *text);
        if (!folder || !kt_file_read(path, KT_READ_COPY, text, error) ||
            !kt_config_parse(text->data, text->size, folder, config, error)) {
            return kt_fail_at(error, "%s", path);
        }
        config->names = i ? kt_kept_text("%s and %s", config->names, path) : path;
    }
    return true;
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
static bool gives_way(const kt_option *option, const kt_decision *above) {
    for (size_t i = 0; i < kt_option_count; i++) {
        const kt_option *other = &kt_options[i];
        if (above[i] && (kt_options_clash(option, other) || kt_options_clash(other, option) ||
                         (option->traits & KT_PRESET && !strcmp(other->name, "--for")))) {
            return true;
        }
    }
    return false;
}

/* `named` tells the options that later layers have named, if only as null, and gains this
 * layer's. */
static void apply_layer(const kt_config_layer *layer, bool *named, kt_command *command) {
    /* Its values have been checked, so they cannot fail now. */
    const reader r = {.folder = layer->folder};
    kt_decision above[KT_MOST_OPTIONS];
    memcpy(above, command->decided, sizeof above);
    for (size_t i = 0; i < kt_option_count; i++) {
        const kt_option *option = &kt_options[i];
        if (!layer->values[i] || named[i] || above[i] ||
            !(option->traits & 1U << command->action) ||
            (command->check && option->traits & KT_LOSES) || gives_way(option, above)) {
            continue;
        }
        named[i] = true;
        set_value(&r, option, layer->values[i], command);
    }
}

const kt_command *kt_config_apply(const kt_config *config, const kt_command *command,
                                  const char *path, const char *folder) {
    if (!config->count) {
        return command;
    }
    kt_command *own = kt_kept(1, sizeof *own);
    *own = *command;
    own->config = config->names;
    bool named[KT_MOST_OPTIONS] = {false};
    char *relative = NULL;
    for (size_t i = config->count; i--;) {
        const kt_config_layer *layer = &config->items[i];
        if (!relative || layer->folder != layer[1].folder) {
            relative = kt_path_join(kt_path_between(layer->folder, folder), kt_path_name(path));
        }
        /* Standard input has no name for an override to match. */
        if (!layer->files.count || (strcmp(path, "-") != 0 && covers(layer, relative))) {
            apply_layer(layer, named, own);
        }
    }
    kt_preset_apply(own);
    return own;
}
