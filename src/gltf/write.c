/* Writing a file with new animation, or with the old if the new is no gain. */
#include <string.h>

#include "base/uri.h"
#include "gltf/clips.h"

/* ---- Putting a file and its external buffers together */

typedef struct assembled_file {
    kt_bytes file;
    keytrim_buffer *externals;
    size_t external_count;
    uint64_t size;      /* of the file and the external buffers */
    int64_t uri_growth; /* how much of that comes from their lying somewhere else */
} assembled_file;

typedef struct assembler {
    kt_job *job;
    const kt_gltf_plan *plan;
    kt_splice *splice;
    assembled_file *assembly;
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

static void replace_uri(assembler *a, const kt_json *uri, const char *path) {
    kt_buffer *text = kt_splice_replace(a->splice, uri->text + 1, kt_json_end(uri) - 1);
    const size_t before = text->size;
    kt_uri_encode(text, path);
    a->assembly->uri_growth += (int64_t)(text->size - before) - (uri->length - 2);
}

/* Points a URI such as an image's to where the caller puts that file. A query goes with the old
 * name. */
static bool link_image(assembler *a, const kt_json *json) {
    const kt_gltf_write_options *options = a->plan->options;
    if (!options->name_image) {
        return rebase(a, json);
    }
    char *path = kt_json_string(a->plan->job->arena, json);
    if (!path) {
        return kt_fail_memory(a->job->error);
    }
    if (!kt_uri_to_path(path)) {
        return true;
    }
    const char *name = options->name_image(options->user, path, false);
    if (!name) {
        return kt_fail(a->job->error, KEYTRIM_ERROR_IO, "no place for \"%.300s\"", path);
    }
    if (strcmp(name, path) != 0) {
        replace_uri(a, json, name);
    }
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
    kt_byte_list list = {.arena = a->plan->job->arena};
    kt_layout_write(&a->plan->layout, index, &list);
    *bytes = (kt_bytes){data, (size_t)size};
    return kt_byte_list_join(a->job, &list, data);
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
        replace_uri(a, uri, paths[index]);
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

static bool write_file(kt_job *job, const kt_gltf_plan *plan, const kt_splice *splice,
                       kt_bytes *file) {
    const kt_container *container = &plan->file->container;
    const bool chunk = plan->file->buffer_count && plan->file->buffers[0].kind == KT_BUFFER_CHUNK;
    if (plan->file->text.data == container->json.data && !splice->count &&
        !(chunk && plan->layout.buffers[0].edited)) {
        *file = container->whole;
        file->data = kt_copy(job->arena, file->data, file->size, 1);
        return file->data || kt_fail_memory(job->error);
    }
    kt_byte_list json = {.arena = plan->job->arena};
    kt_byte_list binary = json;
    kt_splice_apply(splice, plan->file->text, &json);
    if (chunk) {
        kt_layout_write(&plan->layout, 0, &binary);
    } else {
        kt_byte_list_add(&binary, container->binary.data, container->binary.size);
    }
    kt_container_room frame;
    if (!kt_container_frame(job, container, json.size, binary.size, &frame)) {
        return false;
    }
    *file = frame.whole;
    return kt_byte_list_join(job, &json, frame.json) &&
           (!frame.binary || kt_byte_list_join(job, &binary, frame.binary));
}

/* Makes all URIs resolve from the output's place, closes the splice, and leaves the file and its
 * external buffers in the arena of `job`. */
static bool assemble(kt_job *job, const kt_gltf_plan *plan, kt_splice *splice,
                     assembled_file *assembly) {
    *assembly = (assembled_file){
        .externals = kt_alloc(job->arena, plan->file->buffer_count, sizeof *assembly->externals)};
    assembler a = {job, plan, splice, assembly};
    bool ok = (assembly->externals || kt_fail_memory(job->error)) && link_buffers(&a);
    for (size_t i = 0; ok && i < plan->references.count; i++) {
        ok = plan->references.items[i].to != KT_TO_FILE ||
             link_image(&a, plan->references.items[i].json);
    }
    kt_splice_close(splice);
    ok = ok && (!splice->text.failed || kt_fail_memory(job->error)) &&
         kt_job_progress(plan->job, 0.7) && write_file(job, plan, splice, &assembly->file);
    assembly->size += assembly->file.size;
    return ok;
}

/* ---- Choosing between the new animation and the old */

typedef struct writer {
    kt_gltf_plan plan;
    kt_job *lasting; /* its arena holds what may become the output */
    kt_splice splice;
    assembled_file assembly;
    kt_animation_size before;
    kt_animation_size after;
    bool grew; /* before gzip */
    bool changed;
} writer;

/* Whether the output must differ from the input, be it larger. */
static bool is_forced(const kt_gltf_plan *plan) {
    const kt_gltf_content *content = plan->content;
    return content->clip_count && (plan->options->dropped || plan->options->must_rewrite ||
                                   content->source_count > 1 || plan->packs != content->packed);
}

/* A file with nothing to trim, merge or compress is left alone, however wasteful its JSON. */
static bool has_work(const kt_gltf_plan *plan) {
    if (is_forced(plan) || plan->packs) {
        return is_forced(plan) || (plan->keys_changed && plan->spare_buffer != KT_NONE);
    }
    uint32_t freed = 0;
    for (uint32_t i = 0; i < plan->accessors.old_count; i++) {
        freed += plan->accessors.freed[i];
    }
    return plan->spare_buffer != KT_NONE &&
           (plan->keys_changed || plan->accessors.new_count < freed ||
            (plan->accessors.new_count && (plan->options->meshopt || plan->options->dedup)));
}

/* Sets `changed` if the output is better than the input. */
static bool decide(writer *w) {
    const kt_gltf_plan *plan = &w->plan;
    const keytrim_weight *before = &w->before.weight;
    const keytrim_weight *after = &w->after.weight;
    if (is_forced(plan) || (plan->options->may_grow && plan->keys_changed)) {
        w->changed = true;
        return true;
    }
    w->grew = (int64_t)after->file_bytes - w->assembly.uri_growth > (int64_t)before->file_bytes ||
              after->bytes > before->bytes;
    w->changed = !w->grew && (plan->keys_changed || after->bytes < before->bytes);
    if (!w->changed || (plan->fallback == KT_NONE && !plan->content->compressed)) {
        return true;
    }
    if (3 * kt_animation_size_guess_gzip(plan->job->arena, &w->after) <
        kt_animation_size_guess_gzip(plan->job->arena, &w->before)) {
        return true;
    }
    if (!kt_animation_size_gzip(plan->job, false, &w->before) ||
        !kt_animation_size_gzip(plan->job, false, &w->after)) {
        return false;
    }
    /* Servers' gzip differs a little, and moved offsets disturb the rest of the JSON. A plain file
     * is spared the margin: compressing it was asked for. */
    const uint64_t margin = plan->content->compressed ? 64 + before->gzip_bytes / 200 : 0;
    w->changed = after->gzip_bytes + margin <= before->gzip_bytes;
    return true;
}

static bool rewrite(writer *w) {
    kt_gltf_plan *plan = &w->plan;
    w->splice = kt_splice_make(plan->job->arena);
    if (!kt_plan_removal(plan) || !(plan->packs ? kt_plan_stream(plan) : kt_plan_views(plan)) ||
        !kt_plan_json(plan, &w->splice) || !assemble(w->lasting, plan, &w->splice, &w->assembly) ||
        !kt_animation_size_of_output(plan->job, plan, &w->splice, &w->after)) {
        return false;
    }
    w->after.weight.file_bytes = w->assembly.size;
    return true;
}

static bool copy_input(writer *w) {
    kt_gltf_plan *plan = &w->plan;
    w->splice = kt_splice_make(plan->job->arena);
    kt_arena_clear(w->lasting->arena);
    if (plan->file != plan->content->sources[0]) {
        plan->file = plan->content->sources[0];
        if (!kt_find_references(plan->job, plan->file, &plan->references)) {
            return false;
        }
    }
    return kt_layout_make(plan->job, plan->file, &plan->layout) &&
           assemble(w->lasting, plan, &w->splice, &w->assembly);
}

static bool try_rewrite(writer *w) {
    kt_gltf_plan *plan = &w->plan;
    if ((plan->options->dropped &&
         !kt_check_dropped_clips(plan->job, plan->content, plan->options->dropped,
                                 plan->options->split)) ||
        !kt_find_references(plan->job, plan->file, &plan->references) || !kt_plan_samplers(plan)) {
        return false;
    }
    if (is_forced(plan) && plan->spare_buffer == KT_NONE) {
        return kt_fail(plan->job->error, KEYTRIM_ERROR_UNSUPPORTED,
                       "the animation cannot change: the file has no buffer that can be rewritten");
    }
    return kt_animation_size_of_input(plan->job, plan->content, &w->before) &&
           (!has_work(plan) || (rewrite(w) && decide(w)));
}

static bool write_output(writer *w) {
    const kt_gltf_plan *plan = &w->plan;
    const writer fresh = *w;
    if (!try_rewrite(w)) {
        return false;
    }
    /* What is smallest after gzip may have made the file itself grow. */
    if (w->grew && plan->fallback != KT_NONE) {
        kt_arena_clear(w->lasting->arena);
        *w = fresh;
        w->plan.shortest = true;
        if (!try_rewrite(w)) {
            return false;
        }
    }
    const bool gzip = plan->options->gzip;
    if (gzip && (!w->changed || !plan->options->skip_before) &&
        !kt_animation_size_gzip(plan->job, w->changed, &w->before)) {
        return false;
    }
    if (w->changed) {
        return !gzip || kt_animation_size_gzip(plan->job, false, &w->after);
    }
    w->after = w->before;
    return copy_input(w);
}

bool kt_write_file(kt_job *job, const kt_gltf_content *content, const kt_clip *results,
                   const kt_gltf_write_options *options, const char *const *names,
                   kt_gltf_output *output) {
    kt_arena scratch = kt_job_scratch(job);
    kt_arena kept = kt_job_scratch(job);
    kt_job work = *job;
    kt_job lasting = *job;
    work.arena = &scratch;
    lasting.arena = &kept;
    writer w = {.plan = {.job = &work,
                         .content = content,
                         .file = content->file,
                         .results = results,
                         .options = options,
                         .names = names,
                         .fallback = KT_NONE},
                .lasting = &lasting};
    for (uint32_t c = 0; options->pack && c < content->clip_count; c++) {
        w.plan.packs |= !kt_plan_loses(&w.plan, c);
    }
    bool ok = write_output(&w);
    *output =
        (kt_gltf_output){.data = w.assembly.file.data,
                         .size = w.assembly.file.size,
                         .buffers = w.assembly.externals,
                         .buffer_count = w.assembly.external_count,
                         .changed = w.changed,
                         .packed = w.changed ? w.plan.packs : content->packed,
                         .compressed = w.changed ? w.plan.fallback != KT_NONE : content->compressed,
                         .before = w.before.weight,
                         .after = w.after.weight};
    output->after.file_bytes = w.assembly.size;
    output->after.mesh_bytes = output->before.mesh_bytes;
    output->after.texture_bytes = output->before.texture_bytes;
    for (size_t side = 0; ok && side < 2; side++) {
        const uint64_t *bytes = side ? w.after.clip_bytes : w.before.clip_bytes;
        output->clip_bytes[side] = kt_copy(&kept, bytes, content->clip_count, sizeof *bytes);
        ok = output->clip_bytes[side] || kt_fail_memory(job->error);
    }
    if (!options->gzip) {
        output->before.gzip_bytes = output->after.gzip_bytes = 0;
    }
    kt_arena_clear(&scratch);
    kt_arena_adopt(job->arena, &kept);
    return ok;
}

bool kt_gltf_write(kt_job *job, const kt_gltf_content *content, const kt_clip *results,
                   const kt_gltf_write_options *options, kt_gltf_output *output) {
    return options->split ? kt_split_clips(job, content, results, options, output)
                          : kt_write_file(job, content, results, options, NULL, output);
}
