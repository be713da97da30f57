#include "cli/buffers.h"

#include <errno.h>
#include <string.h>

#include "base/buffer.h"
#include "cli/files.h"
#include "cli/path.h"
#include "cli/values.h"

/* ---- The files that a glTF file may refer to */

enum { GLB_JSON_LENGTH_AT = 12, GLB_JSON_AT = 20 };

static void append_utf8(kt_buffer *text, uint32_t c) {
    static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    const unsigned more = (unsigned)((c >= 0x80) + (c >= 0x800) + (c >= 0x10000));
    uint8_t bytes[4] = {(uint8_t)(lead[more] | c >> 6 * more)};
    for (unsigned i = 1; i <= more; i++) {
        bytes[i] = (uint8_t)(0x80 | (c >> 6 * (more - i) & 0x3f));
    }
    kt_buffer_append(text, bytes, more + 1);
}

/* The code unit that a "\u" escape at `at` spells, or -1. */
static long code_unit(const char *at, const char *end) {
    return end - at >= 6 && at[0] == '\\' && at[1] == 'u' ? kt_read_hex(at + 2, 4) : -1;
}

static const char *unescape(kt_arena *arena, const char *at, const char *end) {
    kt_buffer text = {.arena = arena};
    kt_buffer_reserve(&text, (size_t)(end - at));
    while (at < end) {
        long c = code_unit(at, end);
        if (c < 0) {
            at += *at == '\\' && at + 1 < end;
            kt_buffer_append(&text, at++, 1);
            continue;
        }
        at += 6;
        const long low = code_unit(at, end);
        if (c >> 10 == 0x36 && low >= 0 && low >> 10 == 0x37) {
            c = 0x10000 + ((c & 0x3ff) << 10) + (low & 0x3ff);
            at += 6;
        }
        append_utf8(&text, (uint32_t)c);
    }
    return text.failed ? NULL : text.data;
}

/* The quote that ends the string whose text starts at `start`, or `end`. */
static const char *string_end(const char *start, const char *end) {
    for (const char *at = start; (at = memchr(at, '"', (size_t)(end - at))) != NULL; at++) {
        const char *escapes = at;
        while (escapes > start && escapes[-1] == '\\') {
            escapes--;
        }
        if ((at - escapes) % 2 == 0) {
            return at;
        }
    }
    return end;
}

static size_t glb_json_length(const uint8_t *bytes, size_t size) {
    const uint8_t *at = bytes + GLB_JSON_LENGTH_AT;
    const size_t length = at[0] | (size_t)at[1] << 8 | (size_t)at[2] << 16 | (size_t)at[3] << 24;
    return length < size - GLB_JSON_AT ? length : size - GLB_JSON_AT;
}

bool kt_uris_find(kt_arena *arena, const void *data, size_t size, kt_texts *uris) {
    const char *at = data;
    if (size >= GLB_JSON_AT && keytrim_detect(data, size) == KEYTRIM_FORMAT_GLB) {
        at += GLB_JSON_AT;
        size = glb_json_length(data, size);
    }
    const char *end = at + size;
    bool after_key = false;
    while (at < end && (at = memchr(at, '"', (size_t)(end - at))) != NULL) {
        const char *start = at + 1;
        at = string_end(start, end);
        const bool embedded = at - start >= 5 && !memcmp(start, "data:", 5);
        if (after_key && !embedded && !kt_texts_add(arena, uris, unescape(arena, start, at))) {
            return false;
        }
        after_key = at - start == 3 && !memcmp(start, "uri", 3);
        at += at < end;
    }
    return true;
}

char *kt_uri_path(kt_arena *arena, const char *uri) {
    const size_t length = strcspn(uri, "?#");
    char *path = kt_copy_text(arena, uri, length);
    if (!path) {
        return NULL;
    }
    char *out = path;
    for (size_t at = 0; at < length; at++) {
        const long escaped = uri[at] == '%' ? kt_read_hex(uri + at + 1, 2) : -1;
        const char plain = (char)(uri[at] == '\\' ? '/' : uri[at]);
        *out++ = (char)(escaped > 0 ? escaped : plain);
        at += escaped > 0 ? 2 : 0;
    }
    *out = '\0';
    return path;
}

/* ---- Where the external buffers of an output go */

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
    const size_t cut = kt_path_ends_with(name, ".gltf") ? strlen(".gltf") : 0;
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

/* ---- Which glTF files use which external buffers */

void kt_sharing_start(kt_sharing *sharing, const kt_inputs *inputs) {
    *sharing = (kt_sharing){.inputs = inputs};
    sharing->scanned.arena = sharing->users.arena = &sharing->arena;
    kt_mutex_start(&sharing->mutex);
}

/* Resolves a folder or a model, unless it is out of reach or was scanned before. */
static const char *claim(kt_sharing *sharing, const char *path) {
    if (path && kt_table_get(&sharing->scanned, path)) {
        return NULL;
    }
    keytrim_error error = {0};
    const char *real = kt_file_resolve(&sharing->arena, path, &error);
    const bool fresh = real && !kt_table_get(&sharing->scanned, real);
    sharing->failed |=
        real ? !kt_table_put(&sharing->scanned, real, real) : error.status == KEYTRIM_ERROR_MEMORY;
    return fresh ? real : NULL;
}

/* Returns whether the file exists. */
static bool note_use(kt_sharing *sharing, const char *model, const char *path) {
    kt_file_status status;
    sharing->failed |= !path;
    if (!path || kt_system_status(path, &status) != 0) {
        return false;
    }
    const kt_identity identity = kt_identity_of(&status);
    const bool used = kt_table_get(&sharing->users, identity.text) != NULL;
    sharing->failed |= !kt_table_put(&sharing->users, identity.text, used ? "" : model);
    return true;
}

static void scan_model(kt_sharing *sharing, const char *path) {
    const char *model = claim(sharing, path);
    kt_arena scratch = {0};
    kt_contents contents = {0};
    keytrim_error error = {0};
    kt_texts uris = {0};
    if (model && kt_file_read(&scratch, model, KT_READ_MAPPED, &contents, &error)) {
        sharing->failed |= !kt_uris_find(&scratch, contents.data, contents.size, &uris);
    }
    sharing->failed |= error.status == KEYTRIM_ERROR_MEMORY;
    for (size_t i = 0; i < uris.count; i++) {
        const char *folder = kt_path_folder(&scratch, model);
        const char *decoded = kt_uri_path(&scratch, uris.items[i]);
        /* On Windows, even to ask about an absolute path may call a server. */
        if (decoded && kt_path_root_length(decoded)) {
            continue;
        }
        /* Some exporters do not encode a "%" or a "#" in a name. */
        if (!note_use(sharing, model, kt_path_join(&scratch, folder, decoded))) {
            note_use(sharing, model, kt_path_join(&scratch, folder, uris.items[i]));
        }
    }
    kt_contents_release(&scratch, &contents);
    kt_arena_clear(&scratch);
}

static void scan_folder(kt_sharing *sharing, const char *path) {
    const char *folder = claim(sharing, path);
    kt_arena scratch = {0};
    kt_folder_entry *entries = NULL;
    size_t count = 0;
    sharing->failed |= folder && kt_folder_read(&scratch, folder, &entries, &count) == ENOMEM;
    for (size_t i = 0; i < count; i++) {
        if (kt_path_extension(entries[i].name) == KT_EXTENSION_GLTF) {
            scan_model(sharing, kt_path_join(&scratch, folder, entries[i].name));
        }
    }
    kt_arena_clear(&scratch);
}

static void scan_inputs(kt_sharing *sharing) {
    const kt_inputs *inputs = sharing->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        const char *real = inputs->items[i].real;
        if (real && kt_path_extension(real) != KT_EXTENSION_UNITY) {
            scan_model(sharing, real);
            scan_folder(sharing, kt_path_folder(&sharing->arena, real));
        }
    }
    for (size_t i = 0; i < inputs->filtered.count; i++) {
        scan_model(sharing, inputs->filtered.items[i]);
    }
    sharing->inputs_scanned = true;
}

bool kt_sharing_user(kt_sharing *sharing, const char *path, const char *folder, const char **user) {
    kt_file_status status;
    kt_system_status(path, &status);
    kt_mutex_lock(&sharing->mutex);
    if (!sharing->inputs_scanned) {
        scan_inputs(sharing);
    }
    scan_folder(sharing, folder);
    scan_folder(sharing, kt_path_folder(&sharing->arena, path));
    *user = kt_table_get(&sharing->users, kt_identity_of(&status).text);
    const bool known = !sharing->failed;
    kt_mutex_unlock(&sharing->mutex);
    return known;
}

void kt_sharing_end(kt_sharing *sharing) {
    kt_arena_clear(&sharing->arena);
}
