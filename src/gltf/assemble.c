#include "gltf/assemble.h"

#include <string.h>

#include "gltf/ceilings.h"
#include "gltf/uri.h"

typedef struct assembler {
    kt_job *job;
    const kt_gltf_plan *plan;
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

static bool write_buffer(assembler *a, kt_arena *arena, uint32_t index, kt_bytes *bytes) {
    const uint64_t size = kt_layout_size(&a->plan->layout, index);
    if (size > KT_GLTF_MAX_BYTES) {
        return kt_fail(a->job->error, KEYTRIM_ERROR_LIMIT,
                       "buffers[%u]: would be larger than 4 GiB", index);
    }
    uint8_t *data = kt_alloc(arena, (size_t)size, 1);
    if (!data) {
        return kt_fail_memory(a->job->error);
    }
    kt_byte_list pieces = {.arena = a->plan->job->arena};
    kt_layout_write(&a->plan->layout, index, &pieces);
    *bytes = (kt_bytes){data, (size_t)size};
    return kt_byte_list_join(a->job, &pieces, data);
}

static bool embed(assembler *a, uint32_t index, const kt_json *uri) {
    if (!a->plan->layout.buffers[index].edited) {
        return true;
    }
    kt_bytes bytes;
    if (!write_buffer(a, a->plan->job->arena, index, &bytes)) {
        return false;
    }
    /* The media type keeps its spelling, if it is followed by base 64 as usual. */
    const char *comma = memchr(uri->text, ',', uri->length);
    const bool usual = comma && comma - uri->text > 7 && memcmp(comma - 7, ";base64", 7) == 0;
    kt_buffer *text =
        kt_splice_replace(a->splice, usual ? comma + 1 : uri->text + 1, kt_json_end(uri) - 1);
    kt_buffer_text(text, usual ? "" : "data:application/octet-stream;base64,");
    kt_base64_encode(text, bytes.data, bytes.size);
    return true;
}

static bool add_external(assembler *a, uint32_t index) {
    kt_bytes bytes;
    if (!write_buffer(a, a->job->arena, index, &bytes)) {
        return false;
    }
    const kt_gltf_write_options *options = a->plan->options;
    const kt_gltf_buffer *old = &a->plan->file->buffers[index];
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

bool kt_assemble_buffers(kt_job *job, const kt_gltf_plan *plan, kt_splice *splice,
                         kt_assembly *assembly) {
    *assembly = (kt_assembly){
        .externals = kt_alloc(job->arena, plan->file->buffer_count, sizeof *assembly->externals)};
    if (!assembly->externals) {
        return kt_fail_memory(job->error);
    }
    assembler a = {job, plan, splice, assembly};
    bool ok = link_buffers(&a);
    for (size_t i = 0; ok && i < plan->references.count; i++) {
        ok = plan->references.items[i].to != KT_TO_FILE ||
             rebase(&a, plan->references.items[i].json);
    }
    kt_splice_close(splice);
    return ok && (!splice->text.failed || kt_fail_memory(job->error));
}

static bool copy_file(kt_job *job, kt_bytes whole, kt_bytes *copy) {
    *copy = (kt_bytes){kt_copy(job->arena, whole.data, whole.size, 1), whole.size};
    return copy->data || kt_fail_memory(job->error);
}

static bool write_file(kt_job *job, const kt_gltf_plan *plan, const kt_splice *splice,
                       kt_bytes *file) {
    const kt_container *container = &plan->file->container;
    const bool chunk = plan->file->buffer_count && plan->file->buffers[0].kind == KT_BUFFER_CHUNK;
    if (!splice->count && !(chunk && plan->layout.buffers[0].edited)) {
        return copy_file(job, container->whole, file);
    }
    kt_byte_list json = {.arena = plan->job->arena};
    kt_byte_list binary = json;
    kt_splice_apply(splice, container->json, &json);
    if (chunk) {
        kt_layout_write(&plan->layout, 0, &binary);
    } else {
        kt_byte_list_add(&binary, container->binary.data, container->binary.size);
    }
    kt_frame frame;
    if (!kt_container_frame(job, container, json.size, binary.size, &frame)) {
        return false;
    }
    *file = frame.whole;
    return kt_byte_list_join(job, &json, frame.json) &&
           (!frame.binary || kt_byte_list_join(job, &binary, frame.binary));
}

bool kt_assemble_file(kt_job *job, const kt_gltf_plan *plan, const kt_splice *splice,
                      kt_assembly *assembly) {
    const bool ok = write_file(job, plan, splice, &assembly->file);
    assembly->size += assembly->file.size;
    return ok;
}
