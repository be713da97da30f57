/* --gltfpack: the library trims what gltfpack made of a model, and holds the tolerance from the
 * model itself. The callbacks of the command line go on knowing only that model. */
#include <stdlib.h>

#include "base/error.h"
#include "cli/io/system.h"

typedef struct bytes {
    const void *data;
    size_t size;
} bytes;

typedef struct step {
    bytes loaded; /* by gltfpack_load; package/gltfpack-call.js reads it here */
    const keytrim_options *options;
    void *model; /* these three come from the host, in blocks of malloc */
    void *buffer;
    char *cause;
    size_t model_size;
    size_t buffer_size;
} step;

/* Supplied by package/gltfpack-call.js, which calls the three functions after it. On success with
 * no call of gltfpack_take, the file is not one for gltfpack. */
keytrim_status host_gltfpack(step *self, const void *data, size_t size);
const char *gltfpack_load(step *self, const char *path);
void gltfpack_take(step *self, void *model, size_t model_size, void *buffer, size_t buffer_size);
void gltfpack_fail(step *self, char *cause);

const char *gltfpack_load(step *self, const char *path) {
    return self->options->load_buffer(self->options->user, KEYTRIM_SOURCE_INPUT, path,
                                      &self->loaded.data, &self->loaded.size);
}

void gltfpack_take(step *self, void *model, size_t model_size, void *buffer, size_t buffer_size) {
    self->model = model;
    self->model_size = model_size;
    self->buffer = buffer;
    self->buffer_size = buffer_size;
}

void gltfpack_fail(step *self, char *cause) {
    self->cause = cause;
}

static const char *load_buffer(void *user, keytrim_source source, const char *path,
                               const void **data, size_t *size) {
    const step *self = user;
    if (source == KEYTRIM_SOURCE_INPUT) {
        *data = self->buffer;
        *size = self->buffer_size;
        return NULL;
    }
    source = source == KEYTRIM_SOURCE_ORIGINAL ? KEYTRIM_SOURCE_INPUT : source;
    return self->options->load_buffer(self->options->user, source, path, data, size);
}

/* The buffer has the path of the source's, and never its bytes. */
static const char *name_buffer(void *user, const char *path, bool changed) {
    const step *self = user;
    (void)changed;
    return self->options->name_buffer(self->options->user, path, true);
}

static const char *name_image(void *user, const char *path, bool changed) {
    const step *self = user;
    return self->options->name_image(self->options->user, path, changed);
}

static bool progress(void *user, double done) {
    const step *self = user;
    return self->options->progress(self->options->user, done);
}

static keytrim_status trim(const void *data, size_t size, const keytrim_options *given,
                           keytrim_result **result, keytrim_error *error) {
    step self = {.options = given};
    const keytrim_format format = keytrim_detect(data, size);
    const bool gltf = format == KEYTRIM_FORMAT_GLB || format == KEYTRIM_FORMAT_GLTF;
    keytrim_status status = gltf ? host_gltfpack(&self, data, size) : KEYTRIM_OK;
    *result = NULL;
    if (status != KEYTRIM_OK) {
        kt_error_set(error, status, "%s", self.cause);
    } else if (!self.model) {
        status = keytrim_trim(data, size, given, result, error);
    } else {
        keytrim_options options = *given;
        options.original_data = data;
        options.original_size = size;
        options.user = &self;
        options.load_buffer = load_buffer;
        options.name_buffer = given->name_buffer ? name_buffer : NULL;
        options.name_image = given->name_image ? name_image : NULL;
        options.progress = given->progress ? progress : NULL;
        status = keytrim_trim(self.model, self.model_size, &options, result, error);
    }
    free(self.model);
    free(self.buffer);
    free(self.cause);
    return status;
}

kt_trim_fn kt_system_gltfpack(void) {
    return trim;
}
