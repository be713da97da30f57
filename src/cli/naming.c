/* Chooses a free and safe name for each buffer of an output. */
#include "cli/naming.h"

#include "cli/io/files.h"
#include "cli/io/path.h"

/* Any false that a question returns may come from a failure, which `naming->error` then holds. */
static bool has_failed(const kt_naming *naming) {
    return naming->error.status != KEYTRIM_OK;
}

static bool is_used_only_by(kt_naming *naming, const char *path, const char *model) {
    const char *user = NULL;
    if (!kt_sharing_user(naming->sharing, path, naming->folder, &user)) {
        return kt_fail_memory(&naming->error);
    }
    return user && !strcmp(user, model);
}

const char *kt_naming_place(kt_naming *naming, const char *name, keytrim_error *error) {
    return kt_file_resolve(naming->arena, kt_path_join(naming->arena, naming->folder, name), error);
}

/* Takes a name if it stays in the output's folder, and leads to no file or, with `replace`, to one
 * that only the file being replaced uses. */
static bool take(kt_naming *naming, const char *name, bool replace) {
    keytrim_error error = {0};
    const char *place = kt_naming_place(naming, name, &error);
    if (!place) {
        return error.status == KEYTRIM_ERROR_MEMORY && kt_fail_memory(&naming->error);
    }
    /* The extension keeps a crafted URI away from a .meta file, a script or another model. */
    if (!kt_path_below(naming->folder, place) || kt_path_extension(place) != KT_EXTENSION_BUFFER ||
        !strcmp(place, naming->real_output) || kt_table_get(&naming->taken, place)) {
        return false;
    }
    if (kt_file_kind(place) != KT_KIND_MISSING &&
        !(replace && is_used_only_by(naming, place, naming->real_output))) {
        return false;
    }
    return kt_table_put(&naming->taken, place, place) || kt_fail_memory(&naming->error);
}

/* Among mirrored outputs, a name belongs to the input that has it alone. */
static bool is_left_by_other_inputs(kt_naming *naming, const char *name) {
    if (naming->placement != KT_PLACE_MIRRORED || naming->sharing->inputs->count == 1) {
        return true;
    }
    kt_arena *arena = naming->arena;
    const char *source = kt_path_join(arena, kt_path_folder(arena, naming->input), name);
    const char *model = kt_file_resolve(arena, naming->input, &naming->error);
    if (!source || !model) {
        return kt_fail_memory(&naming->error);
    }
    return kt_file_kind(source) == KT_KIND_MISSING || is_used_only_by(naming, source, model);
}

/* "hero.bin" for hero.gltf, then "hero.2.bin" and so on. */
static const char *next_name(kt_naming *naming) {
    const char *name = kt_path_name(naming->output);
    const size_t cut = kt_ends_with(name, ".gltf") ? strlen(".gltf") : 0;
    kt_buffer text = {.arena = naming->arena};
    kt_buffer_append(&text, name, strlen(name) - cut);
    if (++naming->serial > 1) {
        kt_buffer_format(&text, ".%u", naming->serial);
    }
    kt_buffer_text(&text, ".bin");
    return !text.failed || kt_fail_memory(&naming->error) ? text.data : NULL;
}

static const char *choose_anew(kt_naming *naming, const char *path) {
    enum { MOST_TRIES = 1000 };
    if (naming->placement != KT_PLACE_APART && is_left_by_other_inputs(naming, path) &&
        take(naming, path, true)) {
        return path;
    }
    for (unsigned tries = 0; tries < MOST_TRIES && !has_failed(naming); tries++) {
        const char *name = next_name(naming);
        /* In place, the file's other buffers are its own too, and must stay. */
        if (name && is_left_by_other_inputs(naming, name) &&
            take(naming, name, naming->placement != KT_PLACE_IN_PLACE)) {
            return name;
        }
    }
    if (!has_failed(naming)) {
        kt_error_set(&naming->error, KEYTRIM_ERROR_IO, "found no free name for the buffer %s",
                     path);
    }
    return NULL;
}

static bool start(kt_naming *naming) {
    kt_arena *arena = naming->arena;
    naming->chosen.arena = naming->taken.arena = arena;
    naming->real_output = kt_file_resolve(arena, naming->output, &naming->error);
    naming->folder = kt_file_resolve(arena, kt_path_folder(arena, naming->output), &naming->error);
    return !has_failed(naming);
}

const char *kt_naming_choose(kt_naming *naming, const char *path, bool changed) {
    if (naming->placement == KT_PLACE_NOWHERE ||
        (naming->placement == KT_PLACE_IN_PLACE && !changed)) {
        return path;
    }
    if (has_failed(naming) || (!naming->folder && !start(naming))) {
        return NULL;
    }
    kt_buffer key = {.arena = naming->arena};
    kt_buffer_format(&key, "%d%s", changed, path);
    if (key.failed) {
        kt_fail_memory(&naming->error);
        return NULL;
    }
    const char *name = kt_table_get(&naming->chosen, key.data);
    /* The key holds a copy of the path that lasts. */
    name = name ? name : choose_anew(naming, key.data + 1);
    if (name && !kt_table_put(&naming->chosen, key.data, name)) {
        kt_fail_memory(&naming->error);
    }
    return has_failed(naming) ? NULL : name;
}
