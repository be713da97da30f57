/* Finding the bytes of each buffer: in the BIN chunk, in a data URI, or through the caller. */
#include "gltf/document.h"

#include <string.h>

#include "gltf/set.h"
#include "gltf/uri.h"

typedef struct loader {
    kt_job *job;
    kt_gltf *file;
    const kt_gltf_source *source;
    kt_set paths;
    uint32_t *first_with_path;
} loader;

/* A player does without a buffer that is only a fallback, or that nothing uses. */
static bool give_up(loader *l, uint32_t index, keytrim_status status, const char *path,
                    const char *cause) {
    l->file->buffers[index].kind = KT_BUFFER_MISSING;
    return l->file->buffers[index].needed
               ? kt_fail(l->job->error, status, "buffers[%u]: cannot read \"%.300s\": %s", index,
                         path, cause)
               : kt_job_warn(l->job, "buffers[%u]: cannot read \"%.300s\", and did without: %s",
                             index, path, cause);
}

static bool load_external(loader *l, uint32_t index, char *path) {
    kt_gltf_buffer *buffer = &l->file->buffers[index];
    const size_t length = kt_uri_decode(path);
    if (!length || length != strlen(path) || !kt_uri_is_relative(path)) {
        return give_up(l, index, KEYTRIM_ERROR_INVALID, path, "only relative paths are followed");
    }
    buffer->kind = KT_BUFFER_EXTERNAL;
    buffer->path = path;

    /* One file cannot take the changes of two buffers. */
    const uint32_t number =
        kt_set_add(&l->paths, &(kt_set_key){.bytes = path, .size = length}, index);
    if (l->paths.failed) {
        return kt_fail_memory(l->job->error);
    }
    if (number < index && l->file->buffers[l->first_with_path[number]].bytes.data) {
        buffer->original = l->first_with_path[number];
        buffer->bytes = l->file->buffers[buffer->original].bytes;
        buffer->fixed = l->file->buffers[buffer->original].fixed = true;
        return true;
    }
    l->first_with_path[number] = index;

    const kt_gltf_source *source = l->source;
    const void *data = NULL;
    size_t size = 0;
    const char *cause = source->load_buffer
                            ? source->load_buffer(source->user, source->role, path, &data, &size)
                            : "no way to load external buffers was given";
    if (cause) {
        return give_up(l, index, KEYTRIM_ERROR_IO, path, cause);
    }
    buffer->bytes = data ? (kt_bytes){data, size} : (kt_bytes){(const uint8_t *)"", 0};
    l->file->file_bytes += buffer->bytes.size;
    return true;
}

static bool load_buffer(loader *l, uint32_t index) {
    kt_gltf_buffer *buffer = &l->file->buffers[index];
    const kt_container *container = &l->file->container;
    const kt_json *json = kt_json_get(buffer->json, "uri");
    if (!kt_json_is_string(json)) {
        if (index == 0 && container->binary.data) {
            buffer->kind = KT_BUFFER_CHUNK;
            buffer->bytes = container->binary;
        }
        return true;
    }
    char *uri = kt_json_string(l->job->arena, json);
    if (!uri) {
        return kt_fail_memory(l->job->error);
    }
    if (!kt_uri_is_data(uri)) {
        return load_external(l, index, uri);
    }
    buffer->kind = KT_BUFFER_EMBEDDED;
    buffer->bytes.data = (const uint8_t *)uri;
    return kt_uri_decode_data(uri, &buffer->bytes.size) ||
           kt_fail(l->job->error, KEYTRIM_ERROR_INVALID, "buffers[%u]: malformed data URI", index);
}

/* Exporters misstate byteLength, and players go by the bytes that they get. */
static bool cover(kt_job *job, kt_gltf *file, uint32_t view, const kt_extent *extent) {
    kt_gltf_buffer *buffer = &file->buffers[extent->owner];
    const uint64_t end = extent->offset + extent->length;
    if (buffer->bytes.data && end > buffer->bytes.size) {
        return kt_fail(job->error, KEYTRIM_ERROR_INVALID,
                       "bufferViews[%u]: runs past the end of buffers[%u], which has %zu bytes",
                       view, extent->owner, buffer->bytes.size);
    }
    buffer->length = end > buffer->length ? end : buffer->length;
    return true;
}

/* A view with an extension may have its bytes elsewhere, as meshopt's have. */
static bool check_view(kt_job *job, kt_gltf *file, uint32_t index) {
    const kt_gltf_view *view = &file->views[index];
    const bool packed = kt_view_is_packed(view);
    if (!kt_view_bytes(file, view).data &&
        (packed || !kt_json_get(view->range.json, "extensions"))) {
        return kt_fail(job->error, KEYTRIM_ERROR_INVALID,
                       "bufferViews[%u]: buffers[%u] has no uri, and is no BIN chunk", index,
                       kt_view_stored(view)->owner);
    }
    return cover(job, file, index, &view->range) &&
           (!packed || cover(job, file, index, &view->packed));
}

bool kt_gltf_load_buffers(kt_job *job, kt_gltf *file, const kt_gltf_source *source) {
    loader l = {job,
                file,
                source,
                {.arena = job->arena},
                kt_alloc(job->arena, file->buffer_count, sizeof(uint32_t))};
    if (!l.first_with_path) {
        return kt_fail_memory(job->error);
    }
    for (uint32_t i = 0; i < file->view_count; i++) {
        file->buffers[kt_view_stored(&file->views[i])->owner].needed = true;
    }
    for (uint32_t i = 0; i < file->buffer_count; i++) {
        kt_gltf_buffer *buffer = &file->buffers[i];
        if (!load_buffer(&l, i)) {
            return false;
        }
        if (buffer->bytes.data && buffer->length > buffer->bytes.size) {
            buffer->length = buffer->bytes.size;
        }
        buffer->fixed = buffer->fixed || buffer->kind == KT_BUFFER_MISSING;
    }
    for (uint32_t i = 0; i < file->view_count; i++) {
        if (!check_view(job, file, i)) {
            return false;
        }
    }
    return true;
}
