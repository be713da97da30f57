/* Writing a file with new animation, or with the old if the new is no gain. */
#include <string.h>

#include "base/uri.h"
#include "gltf/clips.h"

typedef struct writer {
    kt_gltf_plan plan;
    kt_job *lasting; /* its arena holds what may become the output */
    kt_gltf_output output;
    int64_t uri_growth; /* the bytes that come from the output's lying somewhere else */
    kt_animation_size before;
    kt_animation_size after;
    bool grew; /* before gzip */
} writer;

/* ---- Putting a file and its external buffers together */

/* Puts a path in place of the first `length` bytes of a URI. */
static void relink(writer *w, const kt_json *uri, size_t length, const char *path,
                   const char *after) {
    kt_buffer *text = kt_splice_replace(&w->plan.splice, uri->text + 1, uri->text + 1 + length);
    const size_t before = text->size;
    kt_uri_encode(text, path);
    kt_buffer_text(text, after);
    w->uri_growth += (int64_t)(text->size - before) - (int64_t)length;
}

/* Points the URI of a file that is not written again to where the caller's `name` puts it, and a
 * query goes with the old name. Without that, it is reached by way of the input's folder. */
static bool link_file(writer *w, const kt_json *json, keytrim_name_fn name) {
    const char *folder = w->plan.options->input_folder;
    if (!name && (!folder || !*folder || strcmp(folder, ".") == 0)) {
        return true;
    }
    char *uri = kt_json_string(w->plan.job->arena, json);
    if (!uri) {
        return kt_fail_memory(w->lasting->error);
    }
    if (!name && *uri && kt_uri_is_relative(uri)) {
        relink(w, json, 0, folder, folder[strlen(folder) - 1] == '/' ? "" : "/");
    } else if (name && kt_uri_to_path(uri)) {
        const char *path = name(w->plan.options->user, uri, false);
        if (!path) {
            return kt_fail(w->lasting->error, KEYTRIM_ERROR_IO, "no place for \"%.300s\"", uri);
        }
        if (strcmp(path, uri) != 0) {
            relink(w, json, json->length - 2, path, "");
        }
    }
    kt_release(w->plan.job->arena, uri);
    return true;
}

static bool write_buffer(const writer *w, const kt_job *job, uint32_t index, kt_bytes *bytes) {
    kt_byte_list list = {.arena = w->plan.job->arena};
    kt_layout_write(&w->plan.layout, index, &list);
    if (list.size > KT_GLTF_MAX_BYTES) {
        return kt_fail(job->error, KEYTRIM_ERROR_LIMIT, "buffers[%u]: would be larger than 4 GiB",
                       index);
    }
    *bytes = (kt_bytes){kt_byte_list_join(job, &list), (size_t)list.size};
    return bytes->data;
}

static bool embed(writer *w, uint32_t index, const kt_json *uri) {
    kt_bytes bytes;
    if (!write_buffer(w, w->plan.job, index, &bytes)) {
        return false;
    }
    /* The media type keeps its spelling, if it is followed by base 64 as usual. */
    const char *comma = memchr(uri->text, ',', uri->length);
    const bool usual = comma && comma - uri->text > 7 && memcmp(comma - 7, ";base64", 7) == 0;
    kt_buffer *text =
        kt_splice_replace(&w->plan.splice, usual ? comma + 1 : uri->text + 1, kt_json_end(uri) - 1);
    kt_buffer_text(text, usual ? "" : "data:application/octet-stream;base64,");
    kt_base64_encode(text, bytes.data, bytes.size);
    return true;
}

/* Sets `*path` to where it is to be written. */
static bool add_external(writer *w, uint32_t index, const char **path) {
    kt_job *job = w->lasting;
    kt_bytes bytes;
    if (!write_buffer(w, job, index, &bytes)) {
        return false;
    }
    const kt_gltf_write_options *options = w->plan.options;
    const kt_gltf_buffer *old = &w->plan.file->buffers[index];
    const bool changed =
        w->plan.layout.buffers[index].edited &&
        (bytes.size != old->bytes.size || memcmp(bytes.data, old->bytes.data, bytes.size) != 0);
    const char *name =
        options->name_buffer ? options->name_buffer(options->user, old->path, changed) : old->path;
    if (!name) {
        return kt_fail(job->error, KEYTRIM_ERROR_IO, "buffers[%u]: no place to write \"%.300s\"",
                       index, old->path);
    }
    *path = kt_copy_text(job->arena, name, strlen(name));
    keytrim_buffer *external = &w->output.buffers[w->output.buffer_count++];
    *external =
        (keytrim_buffer){.path = *path,
                         .input_path = kt_copy_text(job->arena, old->path, strlen(old->path)),
                         .data = bytes.data,
                         .size = bytes.size,
                         .changed = changed};
    w->output.after.file_bytes += bytes.size;
    return (*path && external->input_path) || kt_fail_memory(job->error);
}

static bool link_buffers(writer *w) {
    const kt_gltf *file = w->plan.file;
    const char **paths = kt_alloc(w->plan.job->arena, file->buffer_count, sizeof *paths);
    w->output.buffers = kt_alloc(w->lasting->arena, file->buffer_count, sizeof(keytrim_buffer));
    bool ok = (paths && w->output.buffers) || kt_fail_memory(w->lasting->error);
    for (uint32_t i = 0; ok && i < file->buffer_count; i++) {
        const kt_gltf_buffer *old = &file->buffers[i];
        const kt_json *uri = kt_json_get(old->json, "uri");
        if (old->kind == KT_BUFFER_EMBEDDED && w->plan.layout.buffers[i].edited) {
            ok = embed(w, i, uri);
        } else if (old->kind == KT_BUFFER_MISSING) {
            ok = link_file(w, uri, NULL);
        } else if (old->kind == KT_BUFFER_EXTERNAL) {
            ok = old->original != i || add_external(w, i, &paths[i]);
            if (ok && strcmp(paths[old->original], old->path) != 0) {
                relink(w, uri, uri->length - 2, paths[old->original], "");
            }
        }
    }
    return ok;
}

static bool write_file(const kt_gltf_plan *plan, kt_job *job, kt_bytes *file) {
    const kt_container *container = &plan->file->container;
    const bool chunk = plan->file->buffer_count && plan->file->buffers[0].kind == KT_BUFFER_CHUNK &&
                       plan->layout.buffers[0].edited;
    kt_byte_list json = {.arena = plan->job->arena};
    kt_byte_list binary = json;
    if (plan->file->text.data == container->json.data && !plan->splice.count && !chunk) {
        *file = container->whole;
        file->data = kt_copy(job->arena, file->data, file->size, 1);
        return file->data || kt_fail_memory(job->error);
    }
    kt_splice_apply(&plan->splice, plan->file->text, &json);
    if (chunk) {
        kt_layout_write(&plan->layout, 0, &binary);
    } else {
        kt_byte_list_add(&binary, container->binary.data, container->binary.size);
    }
    return kt_container_join(job, container, &json, &binary, file);
}

/* Makes all URIs resolve from the output's place, closes the splice, and makes the output's file
 * and external buffers, in place of any earlier ones. */
static bool assemble(writer *w) {
    kt_gltf_plan *plan = &w->plan;
    kt_arena_clear(w->lasting->arena);
    w->output = (kt_gltf_output){0};
    bool ok = link_buffers(w);
    for (size_t i = 0; ok && i < plan->references.count; i++) {
        ok = plan->references.items[i].to != KT_TO_FILE ||
             link_file(w, plan->references.items[i].json, plan->options->name_image);
    }
    kt_splice_close(&plan->splice);
    kt_bytes file = {0};
    ok = ok && (!plan->splice.text.failed || kt_fail_memory(plan->job->error)) &&
         kt_job_progress(plan->job, 0.7) && write_file(plan, w->lasting, &file);
    w->output.data = file.data;
    w->output.size = file.size;
    w->output.after.file_bytes += file.size;
    return ok;
}

/* ---- Choosing between the new animation and the old */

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

static bool weigh_gzip(kt_job *job, kt_animation_size *animation, kt_gzip_effort effort) {
    return animation->weight.gzip_bytes ||
           kt_animation_gzip(job, animation, effort, &animation->weight.gzip_bytes);
}

/* Sets `changed` if the output is better than the input. */
static bool decide(writer *w) {
    const kt_gltf_plan *plan = &w->plan;
    const keytrim_weight *before = &w->before.weight;
    const keytrim_weight *after = &w->after.weight;
    bool *changed = &w->output.changed;
    if (is_forced(plan) || (plan->options->may_grow && plan->keys_changed)) {
        *changed = true;
        return true;
    }
    w->grew = (int64_t)w->output.after.file_bytes - w->uri_growth > (int64_t)before->file_bytes ||
              after->bytes > before->bytes;
    *changed = !w->grew && (plan->keys_changed || after->bytes < before->bytes);
    if (!*changed || (plan->fallback == KT_NONE && !plan->content->compressed)) {
        return true;
    }
    uint64_t guesses[2];
    if (!kt_animation_gzip(plan->job, &w->before, KT_GZIP_ROUGH, &guesses[KT_BEFORE]) ||
        !kt_animation_gzip(plan->job, &w->after, KT_GZIP_ROUGH, &guesses[KT_AFTER])) {
        return false;
    }
    if (3 * guesses[KT_AFTER] < guesses[KT_BEFORE]) {
        return true;
    }
    const bool ok = weigh_gzip(plan->job, &w->before, KT_GZIP_WHOLE) &&
                    weigh_gzip(plan->job, &w->after, KT_GZIP_WHOLE);
    /* Servers' gzip differs a little, and moved offsets disturb the rest of the JSON. A plain file
     * is spared the margin: compressing it was asked for. */
    const uint64_t margin = plan->content->compressed ? 64 + before->gzip_bytes / 200 : 0;
    *changed = after->gzip_bytes + margin <= before->gzip_bytes;
    return ok;
}

static bool try_rewrite(writer *w) {
    kt_gltf_plan *plan = &w->plan;
    if (!kt_plan_samplers(plan)) {
        return false;
    }
    if (is_forced(plan) && plan->spare_buffer == KT_NONE) {
        return kt_fail(plan->job->error, KEYTRIM_ERROR_UNSUPPORTED,
                       "the animation cannot change: the file has no buffer that can be rewritten");
    }
    return !has_work(plan) ||
           (kt_plan_removal(plan) && (plan->packs ? kt_plan_stream(plan) : kt_plan_views(plan)) &&
            kt_plan_json(plan) && assemble(w) && kt_animation_size_of_output(plan, &w->after) &&
            decide(w));
}

static bool copy_input(writer *w) {
    kt_gltf_plan *plan = &w->plan;
    const bool attached = plan->file != plan->content->sources[0];
    plan->file = plan->content->sources[0];
    plan->splice = kt_splice_make(plan->job->arena);
    w->after = w->before;
    return (!attached || kt_find_references(plan->job, plan->file, &plan->references)) &&
           kt_layout_make(plan->job, plan->file, &plan->layout) && assemble(w);
}

static bool write_output(writer *w) {
    kt_gltf_plan *plan = &w->plan;
    const kt_gltf_write_options *options = plan->options;
    if ((options->dropped &&
         !kt_check_dropped_clips(plan->job, plan->content, options->dropped, options->split)) ||
        !kt_find_references(plan->job, plan->file, &plan->references) ||
        !kt_animation_size_of_input(plan->job, plan->content, &w->before)) {
        return false;
    }
    const writer fresh = *w;
    bool ok = try_rewrite(w);
    /* What is smallest after gzip may have made the file itself grow. */
    if (ok && w->grew && plan->fallback != KT_NONE) {
        *w = fresh;
        plan->shortest = true;
        ok = try_rewrite(w);
    }
    if (!w->output.changed) {
        return ok && (!options->gzip || weigh_gzip(plan->job, &w->before, KT_GZIP_WHOLE)) &&
               copy_input(w);
    }
    return ok && (!options->gzip ||
                  ((options->skip_before || weigh_gzip(plan->job, &w->before, KT_GZIP_CLOSE)) &&
                   weigh_gzip(plan->job, &w->after, KT_GZIP_WHOLE)));
}

static bool describe(const writer *w, kt_gltf_output *output) {
    const kt_gltf_content *content = w->plan.content;
    *output = w->output;
    output->packed = output->changed ? w->plan.packs : content->packed;
    output->compressed = output->changed ? w->plan.fallback != KT_NONE : content->compressed;
    output->before = w->before.weight;
    output->after = w->after.weight;
    output->after.file_bytes = w->output.after.file_bytes;
    output->after.mesh_bytes = output->before.mesh_bytes;
    output->after.texture_bytes = output->before.texture_bytes;
    output->after.meshopt_meshes = output->before.meshopt_meshes;
    output->after.draco_meshes = output->before.draco_meshes;
    if (!w->plan.options->gzip) {
        output->before.gzip_bytes = output->after.gzip_bytes = 0;
    }
    for (size_t side = 0; side < 2; side++) {
        const uint64_t *bytes = side ? w->after.clip_bytes : w->before.clip_bytes;
        output->clip_bytes[side] =
            kt_copy(w->lasting->arena, bytes, content->clip_count, sizeof *bytes);
    }
    return (output->clip_bytes[0] && output->clip_bytes[1]) || kt_fail_memory(w->lasting->error);
}

bool kt_write_file(kt_job *job, const kt_gltf_content *content, const kt_clip *results,
                   const kt_gltf_write_options *options, const char *const *names,
                   kt_gltf_output *output) {
    kt_arena scratch = kt_job_scratch(job);
    kt_arena kept = kt_job_scratch(job);
    kt_job work = kt_job_within(job, &scratch, 0, 1);
    kt_job lasting = kt_job_within(job, &kept, 0, 1);
    writer w = {.plan = {.job = &work,
                         .content = content,
                         .file = content->file,
                         .results = results,
                         .options = options,
                         .names = names,
                         .splice = kt_splice_make(&scratch),
                         .stored.arena = &scratch,
                         .fallback = KT_NONE},
                .lasting = &lasting};
    for (uint32_t c = 0; options->pack && c < content->clip_count; c++) {
        w.plan.packs |= !kt_plan_loses(&w.plan, c);
    }
    const bool ok = write_output(&w) && describe(&w, output);
    kt_arena_clear(&scratch);
    kt_arena_adopt(job->arena, &kept);
    return ok;
}

bool kt_gltf_write(kt_job *job, const kt_gltf_content *content, const kt_clip *results,
                   const kt_gltf_write_options *options, kt_gltf_output *output) {
    return options->split ? kt_split_clips(job, content, results, options, output)
                          : kt_write_file(job, content, results, options, NULL, output);
}
