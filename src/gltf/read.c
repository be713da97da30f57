/* Reading a whole file, step by step, into a rig and its clips. */
#include "gltf/read.h"

#include <stdio.h>
#include <string.h>

const char *kt_read_name(kt_job *job, const kt_json *object, uint32_t index) {
    const char *name = NULL;
    if (kt_has_name(object)) {
        name = kt_json_string(job->arena, kt_json_get(object, "name"));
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

bool kt_read_table(kt_job *job, const kt_json *object, const char *name, kt_json_items *table) {
    const kt_json *list = kt_json_get(object, name);
    table->items = kt_alloc(job->arena, kt_json_count(list), sizeof(const kt_json *));
    if (!table->items) {
        return kt_fail_memory(job->error);
    }
    for (const kt_json *item = kt_json_first_item(list); item; item = kt_json_after(item)) {
        table->items[table->count++] = item;
    }
    return true;
}

static const kt_json *note_of(const kt_gltf *file) {
    return kt_json_get(kt_json_get(kt_gltf_note_holder(file), "extras"), "keytrim");
}

bool kt_read_file(kt_reader *reader, const kt_gltf_source *source) {
    kt_job *job = reader->job;
    kt_gltf_content *content = reader->content;
    kt_gltf *file = reader->file = kt_alloc(job->arena, 1, sizeof *file);
    *content = (kt_gltf_content){
        .sources = kt_alloc(job->arena, 1 + source->added_count, sizeof(const kt_gltf *))};
    if (!file || !content->sources) {
        return kt_fail_memory(job->error);
    }
    *file = (kt_gltf){.file_bytes = source->size};
    content->sources[content->source_count++] = file;
    if (!kt_container_split(job, (kt_bytes){source->data, source->size}, &file->container)) {
        return false;
    }
    file->text = file->container.json;
    const bool ok = kt_gltf_read_tables(job, file) && kt_gltf_load_buffers(job, file, source) &&
                    kt_unpack_file(job, &reader->file) && kt_job_progress(job, 0.4) &&
                    kt_read_nodes(reader);
    content->packed = file->packed.stream.data;
    content->packs =
        source->pack == KEYTRIM_PACK_KEEP ? content->packed : source->pack == KEYTRIM_PACK_YES;
    content->own_clip_count = ok ? reader->file->animation_count : 0;
    return ok;
}

static bool read_notes(kt_job *job, kt_gltf_content *content) {
    content->note = note_of(content->file);
    const kt_json **note = content->clip_notes =
        kt_alloc(job->arena, content->clip_count, sizeof(const kt_json *));
    for (size_t s = 0; note && s < content->source_count; s++) {
        const kt_gltf *file = content->sources[s];
        const kt_json *own = s ? note_of(file) : content->note;
        for (size_t c = 0; c < file->animation_count + file->packed.clip_count; c++) {
            *note++ = own;
        }
    }
    return note || kt_fail_memory(job->error);
}

bool kt_gltf_read(kt_job *job, const kt_gltf_source *source, kt_gltf_content *content) {
    kt_reader reader = {.job = job, .content = content};
    return kt_read_file(&reader, source) &&
           (!source->added_count || kt_add_clips(&reader, source)) && kt_read_clips(&reader) &&
           read_notes(job, content) && kt_job_progress(job, 0.7) &&
           kt_read_surfaces(&reader, source->all_meshes);
}
