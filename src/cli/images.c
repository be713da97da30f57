/* Chooses a place below the output's folder for each image, and stages a copy of it there. */
#include "cli/images.h"

#include "cli/io/path.h"

typedef struct kt_image_copy {
    const char *source; /* resolved */
    const char *staged; /* NULL once it is in place, or if it was there already */
    struct kt_image_copy *previous;
} kt_image_copy;

/* Whether two inputs were found from the same folder. */
static bool share_a_root(const kt_input *a, const kt_input *b) {
    const size_t length = strlen(a->path) - strlen(a->relative);
    return length == strlen(b->path) - strlen(b->relative) && !strncmp(a->path, b->path, length);
}

void kt_images_start(kt_images *images) {
    const kt_inputs *inputs = images->sharing->inputs;
    images->one_source = true;
    for (size_t i = 1; inputs->root_count > 1 && i < inputs->count; i++) {
        images->one_source &= share_a_root(&inputs->items[0], &inputs->items[i]);
    }
    images->copies.arena = &images->arena;
}

/* ---- Names */

/* A URI must not have a script, a page or a key file copied into what is deployed. Extensions of
 * glTF refer to sounds, videos and light profiles in the same way as to images. */
static bool is_media(const char *path) {
    static const char *const endings[] = {".png",  ".jpg",   ".jpeg", ".webp", ".avif", ".ktx2",
                                          ".ktx",  ".basis", ".dds",  ".gif",  ".bmp",  ".tga",
                                          ".tif",  ".tiff",  ".hdr",  ".exr",  ".mp3",  ".ogg",
                                          ".opus", ".wav",   ".mp4",  ".webm", ".ies"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        if (kt_ends_with(path, endings[i])) {
            return true;
        }
    }
    return false;
}

/* Appends the components of `path`, each with a slash, going back for each "..". Returns false if
 * there was no way back. */
static bool follow(kt_buffer *place, const char *path) {
    bool inside = true;
    for (size_t length = 0; *path && !place->failed; path += length + (path[length] != '\0')) {
        length = strcspn(path, "/");
        if (length == 2 && !strncmp(path, "..", 2)) {
            inside &= place->size > 0;
            place->size -= place->size > 0;
            while (place->size && place->data[place->size - 1] != '/') {
                place->size--;
            }
        } else if (length > 1 || (length && *path != '.')) {
            kt_buffer_format(place, "%.*s/", (int)length, path);
        }
    }
    return inside;
}

/* The way from the output to the copy of the image at `path`, and in `*below` that from the root.
 */
static const char *choose(const kt_image_set *set, const char *path, const char **below) {
    kt_arena *arena = set->arena;
    const char *folder = kt_path_folder(arena, set->relative);
    kt_buffer place = {.arena = arena};
    if (!folder) {
        return NULL;
    }
    follow(&place, folder);
    const bool inside = follow(&place, path);
    kt_buffer moved = {.arena = arena};
    if (!set->images->one_source) {
        kt_buffer_format(&moved, "%s.images/", set->relative);
    } else if (!inside) {
        kt_buffer_text(&moved, "external/");
    }
    const bool keeps_path = !moved.size;
    kt_buffer_append(&moved, place.data, place.size - (place.size > 0));
    kt_buffer way = {.arena = arena};
    for (const char *at = set->relative; (at = strchr(at, '/')) != NULL; at++) {
        kt_buffer_text(&way, "../");
    }
    kt_buffer_append(&way, moved.data, moved.size);
    *below = moved.data;
    if (place.failed || moved.failed || way.failed) {
        return NULL;
    }
    return keeps_path ? path : way.data;
}

static bool note(kt_image_set *set, char *path, const char **name, keytrim_error *error) {
    kt_arena *arena = set->arena;
    for (char *at = path; (at = strchr(at, '\\')) != NULL;) {
        *at = '/';
    }
    const char *confine = set->images->confine;
    const char *source =
        kt_path_root_length(path)
            ? NULL
            : kt_file_resolve(arena, kt_path_join(arena, kt_path_folder(arena, set->input), path),
                              NULL);
    /* One message for all, so that an upload cannot probe for files outside. */
    if (!source || (confine && !kt_path_below(confine, source))) {
        return kt_fail(error, KEYTRIM_ERROR_IO, "%s",
                       confine ? "outside the folder of --confine" : "cannot reach it");
    }
    if (!is_media(path) || !is_media(source)) {
        return kt_fail(error, KEYTRIM_ERROR_INVALID,
                       "%snot named as an image is, so it is not copied",
                       is_media(path) ? "it links to a file that is " : "");
    }
    const char *below = NULL;
    *name = choose(set, path, &below);
    if (!*name) {
        return kt_fail_memory(error);
    }
    const char *place =
        kt_file_resolve(arena, kt_path_join(arena, set->images->root, below), error);
    return place && ((kt_texts_add(arena, &set->sources, source) &&
                      kt_texts_add(arena, &set->places, place)) ||
                     kt_fail_memory(error));
}

const char *kt_images_name(kt_image_set *set, const char *path) {
    char *copy = kt_copy_string(set->arena, path);
    const char *name = NULL;
    if (copy ? note(set, copy, &name, &set->error) : kt_fail_memory(&set->error)) {
        return name;
    }
    kt_error_place(&set->error, "the image %s", path);
    return NULL;
}

/* ---- Copies */

static bool holds(kt_arena *arena, const char *place, const kt_contents *image) {
    kt_contents old;
    const bool same = kt_file_read(arena, place, KT_READ_MAPPED, &old, NULL) &&
                      old.size == image->size && !memcmp(old.data, image->data, old.size);
    kt_contents_release(arena, &old);
    return same;
}

/* Another image under that name may go only if it is unused, or left by an earlier such run. */
static bool check_replaceable(const kt_image_set *set, const char *place, keytrim_error *error) {
    const char *output = kt_file_resolve(set->arena, set->output, error);
    const char *user = NULL;
    if (!output) {
        return false;
    }
    if (kt_file_kind(place) == KT_KIND_FILE &&
        !kt_sharing_user(set->images->sharing, place, kt_path_folder(set->arena, output), &user)) {
        return kt_fail_memory(error);
    }
    return !user || !strcmp(user, output) || (!*user && kt_file_kind(output) == KT_KIND_FILE) ||
           kt_fail(error, KEYTRIM_ERROR_IO, "%s needs the other image that is there",
                   *user ? user : "more than one model");
}

static bool stage_copy(const kt_image_set *set, const char *place, kt_image_copy *copy,
                       keytrim_error *error) {
    kt_images *images = set->images;
    kt_contents image;
    if (!kt_file_read(set->arena, copy->source, KT_READ_MAPPED, &image, error)) {
        return kt_fail_at(error, "the image %s", copy->source);
    }
    const char *folder = kt_path_folder(set->arena, place);
    const kt_new_file file = {.data = image.data,
                              .size = image.size,
                              .mode = 0600U | (image.status.mode & 0666U),
                              .replaces = place};
    const bool staged =
        holds(set->arena, place, &image) ||
        (check_replaceable(set, place, error) && kt_folders_make(images->folders, folder, error) &&
         kt_file_check_place(place, error) &&
         (copy->staged = kt_file_stage(&images->arena, folder, &file, error)) != NULL);
    kt_contents_release(set->arena, &image);
    if (!staged) {
        /* It is the output that may be read-only, so this is no file to skip. */
        error->status = KEYTRIM_ERROR_IO;
    }
    return staged || kt_fail_at(error, "%s", place);
}

static bool stage_once(const kt_image_set *set, const char *source, const char *place,
                       keytrim_error *error) {
    kt_images *images = set->images;
    const kt_image_copy *known = kt_table_get(&images->copies, place);
    if (known) {
        return !strcmp(known->source, source) ||
               kt_fail(error, KEYTRIM_ERROR_IO, "%s and %s would both be copied to %s",
                       known->source, source, place);
    }
    kt_image_copy *copy = kt_alloc(&images->arena, 1, sizeof *copy);
    source = kt_copy_string(&images->arena, source);
    if (!copy || !source) {
        return kt_fail_memory(error);
    }
    *copy = (kt_image_copy){.source = source, .previous = images->last};
    images->last = copy;
    return stage_copy(set, place, copy, error) &&
           (kt_table_put(&images->copies, place, copy) || kt_fail_memory(error));
}

bool kt_images_stage(const kt_image_set *set, keytrim_error *error) {
    bool fine = true;
    for (size_t i = 0; fine && i < set->places.count; i++) {
        fine = stage_once(set, set->sources.items[i], set->places.items[i], error);
    }
    return fine;
}

bool kt_images_commit(const kt_image_set *set, keytrim_error *error) {
    for (size_t i = 0; i < set->places.count; i++) {
        const char *place = set->places.items[i];
        kt_image_copy *copy = (kt_image_copy *)kt_table_get(&set->images->copies, place);
        if (copy->staged && !kt_file_move(copy->staged, place, error)) {
            return kt_fail_at(error, "%s", place);
        }
        copy->staged = NULL;
    }
    return true;
}

void kt_images_end(kt_images *images) {
    for (kt_image_copy *copy = images->last; copy; copy = copy->previous) {
        kt_file_discard(&copy->staged);
    }
    kt_arena_clear(&images->arena);
}
