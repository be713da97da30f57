/* Writing a file with new animation, or with the old if the new is no gain. */
#include "gltf/plan.h"

#include "base/uri.h"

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
static void link_file(writer *w, const kt_json *json, keytrim_name_fn name) {
    const keytrim_options *caller = w->plan.options->caller;
    const char *folder = caller->input_folder;
    if (!name && (!folder || !*folder || strcmp(folder, ".") == 0)) {
        return;
    }
    char *uri = kt_json_string(w->plan.arena, json);
    if (!name && *uri && kt_uri_is_relative(uri)) {
        relink(w, json, 0, folder, folder[strlen(folder) - 1] == '/' ? "" : "/");
    } else if (name && kt_uri_to_path(uri)) {
        const char *path = name(caller->user, uri, false);
        if (!path) {
            kt_refuse(w->lasting->error, KEYTRIM_ERROR_IO, "no place for \"%.300s\"", uri);
        }
        if (strcmp(path, uri) != 0) {
            relink(w, json, json->length - 2, path, "");
        }
    }
    kt_release(w->plan.arena, uri);
}

static void embed(writer *w, uint32_t index, const kt_json *uri) {
    /* The media type keeps its spelling, if it is followed by base 64 as usual. */
    const char *comma = memchr(uri->text, ',', uri->length);
    const bool usual = comma && comma - uri->text > 7 && memcmp(comma - 7, ";base64", 7) == 0;
    kt_buffer *text =
        kt_splice_replace(&w->plan.splice, usual ? comma + 1 : uri->text + 1, kt_json_end(uri) - 1);
    kt_buffer_text(text, usual ? "" : KT_DATA_URI);
    kt_layout_embed(w->plan.job, &w->plan.layout, index, text);
}

/* Returns where it is to be written. */
static const char *add_external(writer *w, uint32_t index) {
    kt_job *job = w->lasting;
    const kt_byte_list bytes = kt_layout_write(&w->plan.layout, index);
    if (bytes.size > KT_GLTF_MAX_BYTES) {
        kt_refuse(job->error, KEYTRIM_ERROR_LIMIT, "buffers[%u]: would be larger than 4 GiB",
                  index);
    }
    const keytrim_options *caller = w->plan.options->caller;
    const kt_gltf_buffer *old = &w->plan.file->buffers[index];
    keytrim_buffer *made = &w->output.buffers[w->output.buffer_count++];
    *made = (keytrim_buffer){.input_path = kt_copy_string(job->arena, old->path),
                             .data = kt_byte_list_join(job, &bytes),
                             .size = (size_t)bytes.size};
    made->changed =
        w->plan.layout.buffers[index].edited &&
        (made->size != old->bytes.size || memcmp(made->data, old->bytes.data, made->size) != 0);
    const char *name = caller->name_buffer
                           ? caller->name_buffer(caller->user, old->path, made->changed)
                           : old->path;
    if (!name) {
        kt_refuse(job->error, KEYTRIM_ERROR_IO, "buffers[%u]: no place to write \"%.300s\"", index,
                  old->path);
    }
    w->output.after.file_bytes += bytes.size;
    return made->path = kt_copy_string(job->arena, name);
}

static void link_buffers(writer *w) {
    const kt_gltf *file = w->plan.file;
    const char **paths = kt_alloc(w->plan.arena, file->buffer_count, sizeof *paths);
    w->output.buffers = kt_alloc(w->lasting->arena, file->buffer_count, sizeof(keytrim_buffer));
    for (uint32_t i = 0; i < file->buffer_count; i++) {
        const kt_gltf_buffer *old = &file->buffers[i];
        const kt_json *uri = kt_json_get(old->json, "uri");
        if (old->kind == KT_BUFFER_EMBEDDED && w->plan.layout.buffers[i].edited) {
            embed(w, i, uri);
        } else if (old->kind == KT_BUFFER_MISSING) {
            link_file(w, uri, NULL);
        } else if (old->kind == KT_BUFFER_EXTERNAL) {
            paths[i] = old->original == i ? add_external(w, i) : paths[old->original];
            if (strcmp(paths[i], old->path) != 0) {
                relink(w, uri, uri->length - 2, paths[i], "");
            }
        }
    }
}

static kt_bytes write_file(const kt_gltf_plan *plan, kt_job *job) {
    const kt_container *container = &plan->file->container;
    const bool chunk =
        plan->layout.buffers->old->kind == KT_BUFFER_CHUNK && plan->layout.buffers->edited;
    if (!plan->splice.edits.count && !chunk) {
        const kt_bytes whole = container->whole;
        return kt_bytes_at(kt_copy(job->arena, whole.data, whole.size, 1), whole.size);
    }
    kt_byte_list json = {.arena = plan->arena};
    kt_byte_list binary = chunk ? kt_layout_write(&plan->layout, 0) : json;
    kt_splice_apply(&plan->splice, container->json, &json);
    kt_byte_list_add(&binary, chunk ? (kt_bytes){0} : container->binary);
    const kt_bytes file = kt_container_join(job, container, &json, &binary);
    return file;
}

/* Makes all URIs resolve from the output's place, closes the splice, and makes the output's file
 * and external buffers, in place of any earlier ones. */
static void assemble(writer *w) {
    kt_gltf_plan *plan = &w->plan;
    kt_arena_clear(w->lasting->arena);
    w->output = (kt_gltf_output){0};
    link_buffers(w);
    for (size_t i = 0; i < plan->references.list.count; i++) {
        if (plan->references.list.items[i].to == KT_TO_FILE) {
            link_file(w, plan->references.list.items[i].json, plan->options->caller->name_image);
        }
    }
    kt_splice_close(&plan->splice);
    kt_job_progress(plan->job, 0.7);
    const kt_bytes file = write_file(plan, w->lasting);
    w->output.data = file.data;
    w->output.size = file.size;
    w->output.after.file_bytes += file.size;
}

/* ---- Choosing between the new animation and the old */

/* Whether the output must differ from the input, be it larger. */
static bool is_forced(const kt_gltf_plan *plan) {
    const kt_gltf_content *content = plan->content;
    return content->scene.clip_count &&
           (plan->options->dropped || plan->options->must_rewrite || content->source_count > 1 ||
            plan->packs != content->packed);
}

/* A file with nothing to trim, merge or compress is left alone, however wasteful its JSON. */
static bool has_work(const kt_gltf_plan *plan) {
    uint32_t freed = 0;
    for (uint32_t i = 0; i < plan->accessors.old_count; i++) {
        freed += plan->accessors.freed[i];
    }
    const uint32_t made = plan->accessors.new_count;
    const bool pools = plan->options->meshopt || plan->options->caller->dedup;
    return is_forced(plan) || plan->keys_changed ||
           (!plan->packs && (made < freed || (made && pools)));
}

/* Finds the size after gzip, unless it is known. */
static uint64_t weigh_gzip(const writer *w, kt_animation_size *animation, kt_gzip_effort effort,
                           uint64_t budget) {
    if (!animation->weight.gzip_bytes) {
        animation->weight.gzip_bytes = kt_animation_gzip(w->plan.job, animation, effort, budget);
    }
    return animation->weight.gzip_bytes;
}

/* Whether the output is better than the input. */
static bool is_gain(writer *w) {
    const kt_gltf_plan *plan = &w->plan;
    const keytrim_weight *before = &w->before.weight;
    const keytrim_weight *after = &w->after.weight;
    if (is_forced(plan) ||
        (plan->options->caller->minimize == KEYTRIM_MINIMIZE_KEYS && plan->keys_changed)) {
        return true;
    }
    w->grew = (int64_t)w->output.after.file_bytes - w->uri_growth > (int64_t)before->file_bytes ||
              after->bytes > before->bytes;
    if (w->grew || !(plan->keys_changed || after->bytes < before->bytes)) {
        return false;
    }
    if ((plan->fallback == KT_NONE && !plan->content->compressed) ||
        3 * kt_animation_gzip(plan->job, &w->after, KT_GZIP_ROUGH, 0) <
            kt_animation_gzip(plan->job, &w->before, KT_GZIP_ROUGH, 0)) {
        return true;
    }
    /* Servers' gzip differs a little, and moved offsets disturb the rest of the JSON. A plain file
     * is spared the margin: compressing it was asked for. */
    const uint64_t most = weigh_gzip(w, &w->before, KT_GZIP_WHOLE, 0);
    const uint64_t margin = plan->content->compressed ? 64 + most / 200 : 0;
    return weigh_gzip(w, &w->after, KT_GZIP_WHOLE, 0) + margin <= most;
}

/* Returns whether the output is to stay. */
static bool try_rewrite(writer *w) {
    kt_gltf_plan *plan = &w->plan;
    kt_plan_samplers(plan);
    if (is_forced(plan) && plan->spare_buffer == KT_NONE) {
        kt_refuse(plan->job->error, KEYTRIM_ERROR_UNSUPPORTED,
                  "the animation cannot change: the file has no buffer that can be rewritten");
    }
    if (plan->spare_buffer == KT_NONE || !has_work(plan)) {
        return false;
    }
    kt_plan_removal(plan);
    (plan->packs ? kt_plan_stream : kt_plan_views)(plan);
    kt_plan_json(plan);
    assemble(w);
    w->after = kt_animation_size_of_output(plan);
    return is_gain(w);
}

static void write_output(writer *w) {
    kt_gltf_plan *plan = &w->plan;
    if (plan->options->dropped) {
        kt_check_dropped_clips(plan);
    }
    const writer fresh = *w;
    bool changed = try_rewrite(w);
    /* What is smallest after gzip may have made the file itself grow. */
    if (w->grew && plan->fallback != KT_NONE) {
        *w = fresh;
        plan->shortest = true;
        changed = try_rewrite(w);
    }
    if (!changed) {
        plan->splice = fresh.plan.splice;
        plan->layout = kt_layout_make(plan->arena, plan->file);
        assemble(w);
    }
    w->output.changed = changed;
}

static kt_gltf_output describe(writer *w) {
    const kt_gltf_content *content = w->plan.content;
    kt_gltf_output output = w->output;
    kt_animation_size *sides[] = {&w->before, output.changed ? &w->after : &w->before};
    const kt_gltf_write_options *options = w->plan.options;
    if (options->gzip) {
        weigh_gzip(w, sides[KT_AFTER], KT_GZIP_WHOLE, options->gzip_budget);
    }
    if (options->gzip && !options->skip_before) {
        weigh_gzip(w, &w->before, KT_GZIP_CLOSE, 0);
    }
    output.packed = output.changed ? w->plan.packs : content->packed;
    output.compressed = output.changed ? w->plan.fallback != KT_NONE : content->compressed;
    output.before = w->before.weight;
    output.after = sides[KT_AFTER]->weight;
    output.after.file_bytes = w->output.after.file_bytes;
    output.after.mesh_bytes = output.before.mesh_bytes;
    output.after.texture_bytes = output.before.texture_bytes;
    output.after.meshopt_meshes = output.before.meshopt_meshes;
    output.after.draco_meshes = output.before.draco_meshes;
    if (!options->gzip) {
        output.before.gzip_bytes = output.after.gzip_bytes = 0;
    }
    for (size_t side = 0; side < 2; side++) {
        output.clip_bytes[side] = kt_copy(w->lasting->arena, sides[side]->clip_bytes,
                                          content->scene.clip_count, sizeof(uint64_t));
    }
    return output;
}

void kt_write_file(kt_job *job, const kt_gltf_content *content, const kt_clip *results,
                   const kt_gltf_write_options *options, const char *const *names,
                   kt_gltf_output *output) {
    kt_job work = kt_job_within(job, kt_scratch(job->arena), 0, 1);
    kt_job lasting = kt_job_within(job, kt_scratch(job->arena), 0, 1);
    writer w = {.plan = {.job = &work,
                         .arena = work.arena,
                         .content = content,
                         .file = content->file,
                         .results = results,
                         .options = options,
                         .names = names,
                         .references = kt_find_references(work.arena, content->file),
                         .splice.text.arena = work.arena,
                         .stored.arena = work.arena,
                         .fallback = KT_NONE},
                .lasting = &lasting,
                .before = kt_animation_size_of_input(&work, content)};
    for (size_t c = 0; content->packs && c < content->scene.clip_count; c++) {
        w.plan.packs |= !kt_plan_loses(&w.plan, c);
    }
    write_output(&w);
    *output = describe(&w);
    kt_scratch_free(work.arena);
}

void kt_gltf_write(kt_job *job, const kt_gltf_content *content, const kt_clip *results,
                   const kt_gltf_write_options *options, kt_gltf_output *output) {
    if (options->caller->split_clips) {
        kt_split_clips(job, content, results, options, output);
    } else {
        kt_write_file(job, content, results, options, NULL, output);
    }
}
