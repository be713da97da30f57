/* Finding the bytes of each buffer and view. */
#include "gltf/read.h"

#include "base/uri.h"
#include "meshopt/meshopt.h"

/* A player does without a buffer that is only a fallback. */
static void give_up(kt_reader *r, kt_gltf_buffer *buffer, keytrim_status status,
                    const char *cause) {
    if (buffer->needed) {
        kt_read_refuse(r, status, "cannot read \"%.300s\": %s", buffer->path, cause);
    }
    kt_read_warn(r, "buffer-missing", "cannot read \"%.300s\", and did without: %s", buffer->path,
                 cause);
}

/* A model can name any file, whose bytes would then be copied to the output. */
static bool is_evidently_buffer(const char *path, uint64_t size, uint64_t length) {
    return (size >= length && size - length < 4) || kt_ends_with(path, ".bin") ||
           kt_ends_with(path, ".glbin") || kt_ends_with(path, ".glbuf");
}

/* Leaves the buffer without bytes if it can do without. */
static void load_external(kt_reader *r, kt_gltf_buffer *buffer, char *uri, kt_table *paths) {
    const kt_table_key key = {.bytes = uri, .size = kt_uri_to_path(uri)};
    buffer->path = uri;
    if (!key.size) {
        give_up(r, buffer, KEYTRIM_ERROR_INVALID, "only relative paths are followed");
        return;
    }
    /* One file cannot take the changes of two buffers. */
    kt_gltf_buffer *first = &r->file->buffers[kt_table_number(paths, &key, buffer->original)];
    buffer->fixed = first != buffer;
    if (first->bytes.data) {
        buffer->original = first->original;
        buffer->bytes = first->bytes;
        first->fixed = true;
        return;
    }
    const keytrim_options *options = r->source->options;
    const void *data = NULL;
    size_t size = 0;
    const char *cause = options->load_buffer ? options->load_buffer(options->user, r->source->role,
                                                                    uri, &data, &size)
                                             : "no way to load external buffers was given";
    if (cause) {
        give_up(r, buffer, KEYTRIM_ERROR_IO, cause);
    } else if (!is_evidently_buffer(uri, size, buffer->length)) {
        give_up(r, buffer, KEYTRIM_ERROR_INVALID,
                "it is no .bin file, and its size is not the buffer's byteLength");
    } else {
        buffer->bytes = data ? kt_bytes_at(data, size) : kt_bytes_at("", 0);
        r->file->file_bytes += buffer->bytes.size;
    }
}

static void load_buffer(kt_reader *r, kt_gltf_buffer *buffer, kt_table *paths) {
    const kt_json *json = kt_json_get(buffer->json, "uri");
    char *uri = kt_json_string(r->arena, json);
    if (!kt_json_is_string(json)) {
        buffer->bytes = buffer == r->file->buffers ? r->file->container.binary : (kt_bytes){0};
        buffer->kind = buffer->bytes.data ? KT_BUFFER_CHUNK : KT_BUFFER_PLACEHOLDER;
    } else if (kt_uri_is_data(uri)) {
        buffer->kind = KT_BUFFER_EMBEDDED;
        buffer->bytes.data = (const uint8_t *)uri;
        if (!kt_uri_decode_data(uri, &buffer->bytes.size)) {
            kt_read_invalid(r, "malformed data URI");
        }
    } else {
        if (buffer->viewed) {
            load_external(r, buffer, uri, paths);
        }
        buffer->kind = buffer->bytes.data ? KT_BUFFER_EXTERNAL : KT_BUFFER_MISSING;
        buffer->fixed |= !buffer->bytes.data;
    }
    if (buffer->bytes.data && buffer->length > buffer->bytes.size) {
        buffer->length = buffer->bytes.size;
    }
}

/* Exporters misstate byteLength, and players go by the bytes that they get. */
static kt_bytes cover(kt_reader *r, const kt_extent *extent) {
    kt_gltf_buffer *buffer = &r->file->buffers[extent->owner];
    const uint64_t end = extent->offset + extent->length;
    if (buffer->bytes.data && end > buffer->bytes.size) {
        kt_read_invalid(r, "runs past the end of buffers[%u], which has %zu bytes", extent->owner,
                        buffer->bytes.size);
    }
    buffer->length = end > buffer->length ? end : buffer->length;
    return buffer->bytes.data ? kt_bytes_at(buffer->bytes.data + extent->offset, extent->length)
                              : (kt_bytes){0};
}

/* A view with an extension may have its bytes elsewhere, as meshopt's have. */
static void load_view(kt_reader *r, kt_gltf_view *view) {
    cover(r, &view->range);
    view->bytes = cover(r, &view->stored);
    if (!view->bytes.data && (view->compressed || !kt_json_get(view->range.json, "extensions"))) {
        kt_read_invalid(r, "buffers[%u] has no uri, and is no BIN chunk", view->stored.owner);
    }
    view->codec_version =
        view->compressed && kt_meshopt_version(view->bytes.data, view->bytes.size) == 1;
}

/* What a file holds past its buffer is not the model's. Buffers with one path count as the
 * longest. */
static void shed_surplus(kt_gltf *file) {
    for (uint32_t i = file->buffer_count; i--;) {
        kt_gltf_buffer *buffer = &file->buffers[i];
        kt_gltf_buffer *original = &file->buffers[buffer->original];
        original->length = buffer->length > original->length ? buffer->length : original->length;
        if (buffer == original && buffer->kind == KT_BUFFER_EXTERNAL &&
            buffer->bytes.size - buffer->length > 3) {
            file->file_bytes -= buffer->bytes.size - buffer->length;
            buffer->bytes.size = (size_t)buffer->length;
        }
    }
}

void kt_read_buffer_data(kt_reader *r) {
    kt_gltf *file = r->file;
    kt_table paths = {.arena = r->arena};
    for (uint32_t i = 0; i < file->view_count; i++) {
        file->buffers[file->views[i].stored.owner].needed = true;
        file->buffers[file->views[i].stored.owner].viewed = true;
        file->buffers[file->views[i].range.owner].viewed = true;
    }
    for (uint32_t i = 0; i < file->buffer_count; i++) {
        kt_read_at(r, "buffers", i);
        load_buffer(r, &file->buffers[i], &paths);
    }
    for (uint32_t i = 0; i < file->view_count; i++) {
        kt_read_at(r, "bufferViews", i);
        load_view(r, &file->views[i]);
    }
    shed_surplus(file);
}
