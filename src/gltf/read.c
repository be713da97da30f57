/* Reading a whole file, step by step, into a rig and its clips. */
#include "gltf/read.h"

#include <stdio.h>
#include <string.h>

const char *kt_read_name(kt_job *job, const kt_json *object, uint32_t index) {
    const kt_json *json = kt_json_get(object, "name");
    const char *name = NULL;
    if (kt_json_is_string(json) && json->length > 2) {
        name = kt_json_string(job->arena, json);
    } else {
        char number[16];
        name =
            kt_copy_text(job->arena, number, (size_t)snprintf(number, sizeof number, "#%u", index));
    }
    if (!name) {
        kt_fail_memory(job->error);
    }
    return name;
}

kt_matrix kt_matrix_from_gltf(const float *numbers) {
    kt_matrix matrix;
    for (size_t column = 0; column < 4; column++) {
        memcpy(matrix.m + 3 * column, numbers + 4 * column, 3 * sizeof *numbers);
    }
    return matrix;
}

static bool read_table(kt_job *job, const kt_json *root, const char *name, kt_json_items *table) {
    const kt_json *list = kt_json_get(root, name);
    table->items = kt_alloc(job->arena, kt_json_count(list), sizeof(const kt_json *));
    if (!table->items) {
        return kt_fail_memory(job->error);
    }
    for (const kt_json *item = kt_json_first_item(list); item; item = kt_json_next(list, item)) {
        table->items[table->count++] = item;
    }
    return true;
}

bool kt_gltf_read(kt_job *job, const kt_gltf_source *source, kt_gltf_content *content) {
    kt_gltf *file = kt_alloc(job->arena, 1, sizeof *file);
    if (!file) {
        return kt_fail_memory(job->error);
    }
    *content = (kt_gltf_content){.file = file};
    kt_reader reader = {.job = job, .file = file, .content = content};
    if (!kt_gltf_parse(job, (kt_bytes){source->data, source->size}, file)) {
        return false;
    }
    content->note = kt_json_get(kt_json_get(kt_gltf_note_holder(file), "extras"), "keytrim");
    return kt_gltf_load_buffers(job, file, source) && kt_job_progress(job, 0.4) &&
           read_table(job, file->root, "nodes", &reader.nodes) &&
           read_table(job, file->root, "meshes", &reader.meshes) &&
           read_table(job, file->root, "skins", &reader.skins) && kt_read_nodes(&reader) &&
           kt_read_clips(&reader) && kt_job_progress(job, 0.7) &&
           kt_read_surfaces(&reader, source->all_meshes);
}
