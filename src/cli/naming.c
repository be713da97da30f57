/* Chooses a free and safe name for each buffer of an output. */
#include "cli/request.h"

typedef struct kt_naming {
    kt_session *session;
    kt_placement placement;
    const char *input;  /* its buffers lie relative to this */
    const char *output; /* and the output's to this */
    const char *folder; /* the output's, resolved once a buffer needs a name */
    const char *real_output;
    kt_table chosen; /* by path, for buffers that changed and those that did not */
    kt_table taken;  /* resolved paths */
    unsigned serial;
} kt_naming;

static bool is_used_only_by(const kt_naming *naming, const char *path, const char *model) {
    const char *user = kt_sharing_user(naming->session->sharing, path, naming->folder);
    return user && model && !strcmp(user, model);
}

/* Among mirrored outputs, a name belongs to the input that has it alone. */
static bool is_left_by_other_inputs(const kt_naming *naming, const char *name) {
    if (naming->placement != KT_PLACE_MIRRORED || naming->session->inputs.count == 1) {
        return true;
    }
    const char *source = kt_path_beside(naming->input, name);
    return kt_file_kind(source) == KT_KIND_MISSING ||
           is_used_only_by(naming, source, kt_file_resolve(naming->input, NULL));
}

/* Takes a name if it stays in the output's folder, and leads to no file or, with `replace`, to one
 * that only the file being replaced uses. */
static bool take(kt_naming *naming, const char *name, bool replace) {
    const char *place = kt_file_resolve(kt_path_join(naming->folder, name), NULL);
    /* The extension keeps a crafted URI away from a .meta file, a script or another model. */
    return place && kt_path_below(naming->folder, place) &&
           kt_path_extension(place) == KT_EXTENSION_BUFFER &&
           strcmp(place, naming->real_output) != 0 && is_left_by_other_inputs(naming, name) &&
           (kt_file_kind(place) == KT_KIND_MISSING ||
            (replace && is_used_only_by(naming, place, naming->real_output))) &&
           kt_first_time(&naming->taken, place);
}

/* "hero.bin" for hero.gltf, then "hero.2.bin" and so on. */
static const char *next_name(kt_naming *naming) {
    const char *name = kt_path_name(naming->output);
    const int stem = (int)(strlen(name) - (kt_ends_with(name, ".gltf") ? strlen(".gltf") : 0));
    return ++naming->serial > 1 ? kt_kept_text("%.*s.%u.bin", stem, name, naming->serial)
                                : kt_kept_text("%.*s.bin", stem, name);
}

static const char *choose(kt_naming *naming, const char *path, keytrim_error *error) {
    enum { MOST_TRIES = 1000 };
    if (!naming->folder) {
        naming->real_output = kt_file_resolve(naming->output, error);
        naming->folder = naming->real_output ? kt_file_folder(naming->output, error) : NULL;
    }
    if (!naming->folder) {
        return NULL;
    }
    if (naming->placement != KT_PLACE_APART && take(naming, path, true)) {
        return kt_kept_text("%s", path);
    }
    for (unsigned tries = 0; tries < MOST_TRIES; tries++) {
        const char *name = next_name(naming);
        /* In place, the file's other buffers are its own too, and must stay. */
        if (take(naming, name, naming->placement != KT_PLACE_IN_PLACE)) {
            return name;
        }
    }
    kt_error_set(error, KEYTRIM_ERROR_IO, "found no free name for the buffer %s", path);
    return NULL;
}

static const char *name_buffer(void *user, const char *path, bool changed) {
    kt_request *request = user;
    kt_naming *naming = request->naming;
    if (naming->placement == KT_PLACE_IN_PLACE && !changed) {
        return path;
    }
    const char *key = kt_kept_text("%d%s", changed, path);
    const char *name = kt_table_get(&naming->chosen, key);
    if (!name && (name = choose(naming, path, &request->unnamed)) != NULL) {
        kt_table_put(&naming->chosen, key, name);
    }
    return name;
}

void kt_naming_start(kt_request *request, kt_placement placement, const char *output) {
    kt_naming *naming = request->naming = kt_kept(1, sizeof *naming);
    *naming =
        (kt_naming){request->session, placement, request->item->input->path, .output = output};
    naming->chosen = naming->taken = kt_kept_table();
    request->options.name_buffer = name_buffer;
}
