#include "gltf/assemble.h"

#include <string.h>

#include "gltf/ceilings.h"
#include "gltf/uri.h"

typedef struct assembler {
    kt_job *job;
    const kt_plan *plan;
    kt_splice *splice;
    kt_assembly *assembly;
} assembler;

/* A file that is not written again is reached by way of the input's folder. */
static bool rebase(assembler *a, const kt_json *json) {
    const char *folder = a->plan->options->input_folder;
    if (!folder || !*folder || strcmp(folder, ".") == 0) {
        return true;
    }
    char *uri = kt_json_string(a->plan->job->arena, json);
    if (!uri) {
        return kt_fail_memory(a->job->error);
    }
    if (*uri && kt_uri_is_relative(uri)) {
        kt_buffer *text = kt_splice_replace(a->splice, json->text + 1, json->text + 1);
        const size_t before = text->size;
        kt_uri_encode(text, folder);
        kt_buffer_append(text, "/", folder[strlen(folder) - 1] != '/');
        a->assembly->uri_growth += (int64_t)(text->size - before);
    }
    kt_release(a->plan->job->arena, uri);
    return true;
}

static bool write_buffer(assembler *a, kt_arena *arena, uint32_t index) {
    const uint64_t size = kt_layout_size(&a->plan->layout, index);
    if (size > KT_GLTF_MAX_BYTES) {
        return kt_fail(a->job->error, KEYTRIM_ERROR_LIMIT,
                       "buffers[%u]: would be larger than 4 GiB", index);
    }
    uint8_t *data = kt_alloc(arena, (size_t)size, 1);
    if (!data) {
        return kt_fail_memory(a->job->error);
    }
    kt_layout_write(&a->plan->layout, index, data);
    a->assembly->buffers[index] = (kt_bytes){data, (size_t)size};
    return true;
}

static bool embed(assembler *a, uint32_t index, const kt_json *uri) {
    if (!a->plan->layout.buffers[index].edited) {
        return true;
    }
    if (!write_buffer(a, a->plan->job->arena, index)) {
        return false;
    }
    /* The media type keeps its spelling, if it is followed by base 64 as usual. */
    const char *comma = memchr(uri->text, ',', uri->length);
    const bool usual = comma && comma - uri->text > 7 && memcmp(comma - 7, ";base64", 7) == 0;
    kt_buffer *text =
        kt_splice_replace(a->splice, usual ? comma + 1 : uri->text + 1, kt_json_end(uri) - 1);
    kt_buffer_text(text, usual ? "" : "data:application/octet-stream;base64,");
    kt_base64_encode(text, a->assembly->buffers[index].data, a->assembly->buffers[index].size);
    return true;
}

static bool add_external(assembler *a, uint32_t index) {
    if (!write_buffer(a, a->job->arena, index)) {
        return false;
    }
    const kt_gltf_write_options *options = a->plan->options;
    const kt_gltf_buffer *old = &a->plan->file->buffers[index];
    const kt_bytes bytes = a->assembly->buffers[index];
    const bool changed =
        a->plan->layout.buffers[index].edited &&
        (bytes.size != old->bytes.size || memcmp(bytes.data, old->bytes.data, bytes.size) != 0);
    const char *path =
        options->name_buffer ? options->name_buffer(options->user, old->path, changed) : old->path;
    if (!path) {
        return kt_fail(a->job->error, KEYTRIM_ERROR_IO, "buffers[%u]: no place to write \"%.300s\"",
                       index, old->path);
    }
    keytrim_buffer *external = &a->assembly->externals[a->assembly->external_count++];
    *external =
        (keytrim_buffer){.path = kt_copy_text(a->job->arena, path, strlen(path)),
                         .input_path = kt_copy_text(a->job->arena, old->path, strlen(old->path)),
                         .data = bytes.data,
                         .size = bytes.size,
                         .changed = changed};
    a->assembly->size += bytes.size;
    return (external->path && external->input_path) || kt_fail_memory(a->job->error);
}

/* `paths` holds the new path of each earlier buffer. */
static bool link_external(assembler *a, uint32_t index, const kt_json *uri, const char **paths) {
    const kt_gltf_buffer *old = &a->plan->file->buffers[index];
    if (old->original != index) {
        paths[index] = paths[old->original];
    } else if (add_external(a, index)) {
        paths[index] = a->assembly->externals[a->assembly->external_count - 1].path;
    } else {
        return false;
    }
    if (strcmp(paths[index], old->path) != 0) {
        kt_buffer *text = kt_splice_replace(a->splice, uri->text + 1, kt_json_end(uri) - 1);
        const size_t before = text->size;
        kt_uri_encode(text, paths[index]);
        a->assembly->uri_growth += (int64_t)(text->size - before) - (uri->length - 2);
    }
    return true;
}

static bool link_buffers(assembler *a) {
    const kt_gltf *file = a->plan->file;
    const char **paths = kt_alloc(a->plan->job->arena, file->buffer_count, sizeof *paths);
    bool ok = paths || kt_fail_memory(a->job->error);
    for (uint32_t i = 0; ok && i < file->buffer_count; i++) {
        const kt_json *uri = kt_json_get(file->buffers[i].json, "uri");
        a->assembly->buffers[i] = file->buffers[i].bytes;
        if (file->buffers[i].kind == KT_BUFFER_EMBEDDED) {
            ok = embed(a, i, uri);
        } else if (file->buffers[i].kind == KT_BUFFER_EXTERNAL) {
            ok = link_external(a, i, uri, paths);
        } else if (file->buffers[i].kind == KT_BUFFER_MISSING) {
            ok = rebase(a, uri);
        }
    }
    return ok;
}

static bool write_file(assembler *a) {
    const kt_gltf *file = a->plan->file;
    const kt_container *container = &file->container;
    const bool chunk = file->buffer_count && file->buffers[0].kind == KT_BUFFER_CHUNK;
    if (a->splice->text.failed) {
        return kt_fail_memory(a->job->error);
    }
    if (!a->splice->count && !(chunk && a->plan->layout.buffers[0].edited)) {
        a->assembly->file =
            (kt_bytes){kt_copy(a->job->arena, container->whole.data, container->whole.size, 1),
                       container->whole.size};
        return a->assembly->file.data || kt_fail_memory(a->job->error);
    }
    kt_splice_close(a->splice);
    const uint64_t binary_size =
        chunk ? kt_layout_size(&a->plan->layout, 0) : container->binary.size;
    kt_frame frame;
    if (!kt_container_frame(a->job, container, kt_splice_apply(a->splice, container->json, NULL),
                            binary_size, &frame)) {
        return false;
    }
    kt_splice_apply(a->splice, container->json, frame.json);
    if (chunk) {
        kt_layout_write(&a->plan->layout, 0, frame.binary);
        a->assembly->buffers[0] = (kt_bytes){frame.binary, (size_t)binary_size};
    } else if (frame.binary) {
        memcpy(frame.binary, container->binary.data, container->binary.size);
    }
    a->assembly->file = frame.whole;
    return true;
}

bool kt_assemble(kt_job *job, const kt_plan *plan, kt_splice *splice, kt_assembly *assembly) {
    const uint32_t count = plan->file->buffer_count;
    *assembly =
        (kt_assembly){.buffers = kt_alloc(plan->job->arena, count, sizeof *assembly->buffers),
                      .externals = kt_alloc(job->arena, count, sizeof *assembly->externals)};
    if (!assembly->buffers || !assembly->externals) {
        return kt_fail_memory(job->error);
    }
    assembler a = {job, plan, splice, assembly};
    bool ok = link_buffers(&a);
    for (size_t i = 0; ok && i < plan->references.count; i++) {
        ok = plan->references.items[i].to != KT_TO_FILE ||
             rebase(&a, plan->references.items[i].json);
    }
    ok = ok && write_file(&a);
    assembly->size += assembly->file.size;
    return ok;
}
