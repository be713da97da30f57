/* Reading a whole file into a rig and its clips, and what all the steps share. */
#include "gltf/read.h"

/* ---- Places, refusals and allowances */

static const char *at_place(const kt_reader *r, const char *format, va_list arguments) {
    const kt_place *place = &r->place;
    kt_buffer text = {.arena = r->arena};
    if (r->name) {
        kt_buffer_format(&text, "%.200s: ", r->name);
    }
    if (place->table) {
        kt_buffer_format(&text, place->index == KT_NONE ? "%s" : "%s[%u]", place->table,
                         place->index);
        if (place->list) {
            kt_buffer_format(&text, place->item == KT_NONE ? ".%s" : ".%s[%u]", place->list,
                             place->item);
        }
        kt_buffer_text(&text, ": ");
    }
    kt_buffer_vformat(&text, format, arguments);
    return text.data;
}

void kt_read_refuse(const kt_reader *r, keytrim_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kt_error_set(r->job->error, status, "%s", at_place(r, format, arguments));
    va_end(arguments);
    kt_unwind(status);
}

void kt_read_warn(const kt_reader *r, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kt_job_warn(r->job, code, "%s", at_place(r, format, arguments));
    va_end(arguments);
}

void kt_read_spend(kt_reader *r, kt_allowance work, uint64_t amount) {
    static const struct {
        uint64_t base;
        uint64_t per_byte;
        const char *what;
    } allowances[] = {
        {KT_GLTF_MEMORY_BASE, KT_GLTF_MEMORY_PER_BYTE, "decoded data"},
        {KT_GLTF_NUMBERS_BASE, KT_GLTF_NUMBERS_PER_BYTE, "keys"},
        {KT_GLTF_DRAWN_BASE, KT_GLTF_DRAWN_PER_BYTE, "geometry"},
    };
    const uint64_t most =
        allowances[work].base + allowances[work].per_byte * (r->file->file_bytes + r->credit);
    if (r->spent[work] > most || amount > most - r->spent[work]) {
        kt_read_refuse(r, KEYTRIM_ERROR_LIMIT, "more %s than the limit for a file of this size",
                       allowances[work].what);
    }
    r->spent[work] += amount;
}

void *kt_read_alloc(kt_reader *r, uint64_t count, size_t size) {
    kt_read_spend(r, KT_ALLOW_MEMORY, count * size);
    return kt_alloc_zeroed(r->arena, count < SIZE_MAX ? (size_t)count : SIZE_MAX, size);
}

uint32_t kt_read_index(const kt_reader *r, const kt_json *value, uint32_t count, const char *what) {
    const uint32_t index = kt_gltf_index(value, count);
    if (index == KT_NONE) {
        kt_read_invalid(r, "no such %s", what);
    }
    return index;
}

const char *kt_read_name(kt_arena *arena, const kt_json *object, uint32_t index) {
    const char *name = kt_json_string(arena, kt_json_get(object, "name"));
    return *name ? name : kt_sprintf(arena, "#%u", index);
}

/* ---- A file */

void kt_read_file(kt_reader *r) {
    kt_gltf_content *content = r->content;
    const kt_gltf_source *source = r->source;
    kt_gltf *file = r->file = kt_alloc_zeroed(r->arena, 1, sizeof *file);
    file->file_bytes = source->size;
    *content = (kt_gltf_content){
        .file = file,
        .sources = kt_alloc(r->arena, 1 + source->options->added_file_count, sizeof(kt_gltf *))};
    content->sources[content->source_count++] = file;
    kt_read_container(r);
    kt_read_tables(r);
    kt_job_progress(r->job, 0.4);
    content->note = kt_json_get(kt_json_get(kt_gltf_note_holder(file), "extras"), "keytrim");
    content->packed = kt_gltf_extension(file->root, KT_PACKED_NAME);
    content->packs =
        source->pack == KEYTRIM_PACK_KEEP ? content->packed : source->pack == KEYTRIM_PACK_YES;
    kt_read_nodes(r);
    if (content->packed) {
        kt_read_packed(r);
    }
    kt_read_clips(r);
}

static bool read_all(void *context) {
    kt_reader *r = context;
    kt_gltf_content *content = r->content;
    kt_read_file(r);
    if (r->source->role == KEYTRIM_SOURCE_INPUT && r->source->options->added_file_count) {
        kt_read_added_files(r);
    }
    content->clip_notes = kt_alloc(r->arena, content->scene.clip_count, sizeof(const kt_json *));
    for (uint32_t c = 0; c < content->scene.clip_count; c++) {
        content->clip_notes[c] =
            c < content->own_clip_count ? content->note : r->file->animations.items[c].note;
        kt_read_at(r, "animations", c);
        kt_read_derived_tracks(r, &content->scene.clips[c]);
    }
    kt_job_progress(r->job, 0.7);
    kt_read_surfaces(r);
    return true;
}

bool kt_gltf_read(kt_job *job, const kt_gltf_source *source, kt_gltf_content *content) {
    kt_table notes = {.arena = job->arena};
    kt_reader reader = {
        .job = job, .arena = job->arena, .source = source, .content = content, .notes = &notes};
    return kt_try(read_all, &reader, job->error);
}
