/* Chooses a place below the output's folder for each image, and stages a copy of it there, once. */
#include "cli/request.h"

typedef struct kt_images {
    const char *root; /* the folder that must hold all copies */
    bool one_source;  /* the inputs lie as their outputs do, so images can keep their names */
    kt_mutex mutex;   /* guards the rest */
    kt_table copies;  /* by resolved place */
} kt_images;

typedef struct copy {
    const char *source; /* resolved */
    kt_staged *staged;  /* NULL if it was there already */
} copy;

/* Whether two inputs were found from the same folder. */
static bool share_a_root(const kt_input *a, const kt_input *b) {
    const size_t length = strlen(a->path) - strlen(a->relative);
    return length == strlen(b->path) - strlen(b->relative) && !strncmp(a->path, b->path, length);
}

void kt_images_start(kt_session *session) {
    const kt_inputs *inputs = &session->inputs;
    const char *output = session->command->output;
    kt_images *images = session->images = kt_kept(1, sizeof *images);
    *images = (kt_images){.root = session->to_folder ? output : kt_path_folder(output),
                          .one_source = true,
                          .copies = kt_kept_table()};
    for (size_t i = 1; inputs->root_count > 1 && i < inputs->count; i++) {
        images->one_source &= share_a_root(&inputs->items[0], &inputs->items[i]);
    }
    kt_mutex_start(&images->mutex);
}

/* ---- Copies */

static bool holds(const char *place, const kt_contents *image) {
    kt_contents old;
    const bool same = kt_file_read(place, KT_READ_MAPPED, &old, NULL) && old.size == image->size &&
                      !memcmp(old.data, image->data, old.size);
    kt_contents_release(&old);
    return same;
}

/* Another image under that name may go only if it is unused, or left by an earlier such run. */
static bool check_replaceable(const kt_request *request, const char *place, keytrim_error *error) {
    const char *output = kt_file_resolve(request->item->output, error);
    if (!output) {
        return false;
    }
    const char *user =
        kt_file_kind(place) == KT_KIND_FILE
            ? kt_sharing_user(request->session->sharing, place, kt_path_folder(output))
            : NULL;
    return !user || !strcmp(user, output) || (!*user && kt_file_kind(output) == KT_KIND_FILE) ||
           kt_fail(error, KEYTRIM_ERROR_IO, "%s needs the other image that is there",
                   *user ? user : "more than one model");
}

static const copy *stage_copy(const kt_request *request, const char *source, const char *place,
                              keytrim_error *error) {
    kt_contents image;
    if (!kt_file_read(source, KT_READ_MAPPED, &image, error)) {
        return NULL;
    }
    copy *made = kt_kept(1, sizeof *made);
    made->source = source;
    const kt_new_file file = {place, image.data, image.size,
                              .mode = 0600U | (image.status.mode & 0666U)};
    const bool staged =
        holds(place, &image) ||
        (check_replaceable(request, place, error) && kt_prepare_folder_of(place, error) &&
         kt_file_check_place(place, error) && (made->staged = kt_stage(file, error)) != NULL);
    kt_contents_release(&image);
    if (!staged) {
        /* It is the output that may be read-only, so this is no file to skip. */
        kt_error_set(error, KEYTRIM_ERROR_IO, "%s: %s", place, error->message);
        return NULL;
    }
    kt_table_put(&request->session->images->copies, place, made);
    return made;
}

static bool stage_once(const kt_request *request, const char *source, const char *place,
                       keytrim_error *error) {
    kt_images *images = request->session->images;
    kt_mutex_lock(&images->mutex);
    const copy *known = kt_table_get(&images->copies, place);
    known = known ? known : stage_copy(request, source, place, error);
    kt_mutex_unlock(&images->mutex);
    if (!known) {
        return false;
    }
    kt_add(&request->item->images, known->staged);
    return !strcmp(known->source, source) ||
           kt_fail(error, KEYTRIM_ERROR_IO, "%s and %s would both be copied to %s", known->source,
                   source, place);
}

/* ---- Names */

/* A URI must not have a script, a page or a key file copied into what is deployed. Extensions of
 * glTF refer to sounds, videos and light profiles in the same way as to images. */
static bool is_media(const char *path) {
    static const char *const endings[] = {".png",  ".jpg",   ".jpeg", ".webp", ".avif", ".ktx2",
                                          ".ktx",  ".basis", ".dds",  ".gif",  ".bmp",  ".tga",
                                          ".tif",  ".tiff",  ".hdr",  ".exr",  ".mp3",  ".ogg",
                                          ".opus", ".wav",   ".mp4",  ".webm", ".ies",  NULL};
    return kt_path_ending(path, endings);
}

/* Where a relative path leads, without "." and "..". `*inside` tells whether there was a way back
 * for each of the latter. */
static const char *follow(const char *path, bool *inside) {
    kt_buffer place = kt_kept_buffer();
    *inside = true;
    for (size_t length = 0; *path; path += length + (path[length] != '\0')) {
        length = strcspn(path, "/");
        if (length == 2 && !strncmp(path, "..", 2)) {
            *inside &= place.size > 0;
            while (place.size && place.data[--place.size] != '/') {
            }
        } else if (length > 1 || (length && *path != '.')) {
            kt_buffer_format(&place, "/%.*s", (int)length, path);
        }
    }
    return kt_kept_part(place.data + 1, place.size - (place.size > 0));
}

/* The way from the output to the copy of the image at `image`, and in `*below` that from the
 * root. */
static const char *choose(const kt_request *request, const char *image, const char **below) {
    const kt_item *item = request->item;
    const char *model =
        request->session->to_folder ? item->input->relative : kt_path_name(item->output);
    bool inside = true;
    *below = follow(kt_path_beside(model, image), &inside);
    if (!request->session->images->one_source) {
        *below = kt_kept_text("%s.images/%s", model, *below);
    } else if (!inside) {
        *below = kt_kept_text("external/%s", *below);
    } else {
        return image;
    }
    const char *way = *below;
    for (const char *at = model; (at = strchr(at, '/')) != NULL; at++) {
        way = kt_kept_text("../%s", way);
    }
    return way;
}

static const char *copy_image(const kt_request *request, const char *path, keytrim_error *error) {
    const char *confine = request->session->confine;
    const char *source =
        kt_path_root_length(path)
            ? NULL
            : kt_file_resolve(kt_path_beside(request->item->input->path, path), NULL);
    /* One message for all, so that an upload cannot probe for files outside. */
    if (!source || (confine && !kt_path_below(confine, source))) {
        kt_error_set(error, KEYTRIM_ERROR_IO, "%s",
                     confine ? "outside the folder of --confine" : "cannot reach it");
        return NULL;
    }
    if (!is_media(path) || !is_media(source)) {
        kt_error_set(error, KEYTRIM_ERROR_INVALID,
                     "%snot named as an image is, so it is not copied",
                     is_media(path) ? "it links to a file that is " : "");
        return NULL;
    }
    const char *below = NULL;
    const char *name = choose(request, path, &below);
    const char *place = kt_file_resolve(kt_path_join(request->session->images->root, below), error);
    return place && stage_once(request, source, place, error) ? name : NULL;
}

const char *kt_images_name(void *user, const char *path, bool changed) {
    kt_request *request = user;
    (void)changed;
    const char *name = copy_image(request, kt_path_with_slashes(path), &request->unnamed);
    if (!name) {
        kt_error_place(&request->unnamed, "the image %s", path);
    }
    return name;
}
