#include "cli/request.h"

#include <string.h>

#include "cli/path.h"

enum { LEAST_ESTIMATED = 8 << 20 };

static kt_loaded *load(kt_request *request, const char *path, unsigned reading,
                       keytrim_error *error) {
    kt_loaded *file = path ? kt_alloc(request->arena, 1, sizeof *file) : NULL;
    kt_loaded **all = file ? kt_grow(request->arena, request->loaded, &request->loaded_capacity,
                                     request->loaded_count + 1, sizeof(kt_loaded *))
                           : NULL;
    if (!all) {
        kt_fail_memory(error);
        return NULL;
    }
    request->loaded = all;
    file->path = path;
    reading |= request->copies ? KT_READ_COPY : KT_READ_MAPPED;
    if (!kt_file_read(request->arena, path, reading, &file->contents, error)) {
        return NULL;
    }
    all[request->loaded_count++] = file;
    return file;
}

const kt_contents *kt_request_read(kt_request *request, keytrim_source source, const char *path,
                                   keytrim_error *error) {
    request->sources[source] = path;
    const kt_loaded *file = load(request, path, KT_READ_STREAMS_TOO, error);
    return file ? &file->contents : NULL;
}

static const char *buffer_key(kt_request *request, keytrim_source source, const char *path) {
    kt_buffer key = {.arena = request->arena};
    kt_buffer_format(&key, "%d%s", (int)source, path);
    return key.failed ? NULL : key.data;
}

/* Players look beside the name that they were given. For a link, its target's folder is next. */
static const char *find_buffer(kt_arena *arena, const char *model, const char *path) {
    const char *beside = kt_path_join(arena, kt_path_folder(arena, model), path);
    if (!beside || kt_file_kind(beside) != KT_KIND_MISSING) {
        return beside;
    }
    const char *target = kt_file_resolve(arena, model, NULL);
    return target ? kt_path_join(arena, kt_path_folder(arena, target), path) : beside;
}

static const kt_loaded *load_confined(kt_request *request, const char *path) {
    const char *confine = request->session->confine;
    if (path && confine) {
        /* One message for all, so that an upload cannot probe for files outside. */
        path = kt_file_resolve(request->arena, path, NULL);
        if (!path || !kt_path_below(confine, path)) {
            kt_error_set(&request->refusal, KEYTRIM_ERROR_IO, "outside the folder of --confine");
            return NULL;
        }
    }
    return load(request, path, 0, &request->refusal);
}

static const char *load_buffer(void *user, keytrim_source source, const char *path,
                               const void **data, size_t *size) {
    kt_request *request = user;
    const char *key = buffer_key(request, source, path);
    const kt_loaded *file = key ? kt_table_get(&request->buffers, key) : NULL;
    if (!file) {
        file = load_confined(request, find_buffer(request->arena, request->sources[source], path));
    }
    if (!file ||
        !(kt_table_put(&request->buffers, key, file) || kt_fail_memory(&request->refusal))) {
        return request->refusal.message;
    }
    *data = file->contents.data;
    *size = file->contents.size;
    return NULL;
}

const kt_loaded *kt_request_buffer(kt_request *request, const char *path) {
    const char *key = buffer_key(request, KEYTRIM_SOURCE_INPUT, path);
    return key ? kt_table_get(&request->buffers, key) : NULL;
}

static const char *name_buffer(void *user, const char *path, bool changed) {
    const kt_request *request = user;
    return kt_naming_choose(request->naming, path, changed);
}

static bool report_progress(void *user, double done) {
    kt_request *request = user;
    if (done > request->done) {
        kt_session_advance(request->session, (done - request->done) * request->share, 0);
        request->done = done;
    }
    return !kt_system_interrupted();
}

keytrim_options kt_request_options(kt_request *request, uint32_t threads) {
    const kt_session *session = request->session;
    request->sources[KEYTRIM_SOURCE_RIG] = session->command->rig;
    request->buffers.arena = request->arena;
    keytrim_options options = session->command->options;
    options.progress = report_progress;
    options.load_buffer = load_buffer;
    options.name_buffer = request->naming ? name_buffer : NULL;
    options.user = request;
    options.threads = threads;
    /* Text and the page can mark an estimate, which saves many seconds on a long take. */
    options.exact_gzip &=
        session->command->json || request->loaded[0]->contents.size < LEAST_ESTIMATED;
    options.rig_data = session->rig.data;
    options.rig_size = session->rig.size;
    return options;
}

void kt_request_end(kt_request *request) {
    for (size_t i = 0; i < request->loaded_count; i++) {
        kt_contents_release(request->arena, &request->loaded[i]->contents);
    }
    kt_session_advance(request->session, (1 - request->done) * request->share, 1);
}
