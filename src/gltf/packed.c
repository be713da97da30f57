/* KEYTRIM_animation: a file's clips as one stream, with a little JSON. */
#include "gltf/clips.h"

#include "pack/pack.h"

const char *const kt_packed_names[] = {"KEYTRIM_animation", NULL};

/* The reader's allowances go by the size of a file, and a stream holds far more than its size. */
enum { STREAM_CREDIT = 64 };

/* The nodes as the JSON has them, which is all that a player's decoder knows. */
static bool list_nodes(kt_job *job, const kt_gltf *file, kt_pack_content *content) {
    const kt_json *list = kt_json_get(file->root, "nodes");
    kt_unpack_node *node = kt_alloc(job->arena, kt_json_count(list), sizeof *node);
    content->nodes = node;
    for (const kt_json *item = kt_json_first_item(list); node && item;
         item = kt_json_after(item), node++, content->node_count++) {
        *node = (kt_unpack_node){.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};
        kt_json_floats(kt_json_get(item, "translation"), node->translation, 3);
        kt_json_floats(kt_json_get(item, "rotation"), node->rotation, 4);
        kt_json_floats(kt_json_get(item, "scale"), node->scale, 3);
    }
    return content->nodes || kt_fail_memory(job->error);
}

static bool fail_packed(kt_job *job, keytrim_status status, const char *cause) {
    return kt_fail(job->error, status, "extensions.%s: %s", kt_packed_names[0], cause);
}

static bool decode(kt_job *job, kt_gltf *file, const kt_json *json) {
    const uint32_t index = kt_gltf_index(kt_json_get(json, "bufferView"), file->view_count);
    if (index == KT_NONE) {
        return fail_packed(job, KEYTRIM_ERROR_INVALID, "no such bufferView");
    }
    kt_gltf_view *view = &file->views[index];
    const kt_bytes stream = kt_view_bytes(file, view);
    if (kt_view_is_packed(view) || !stream.data) {
        return fail_packed(job, KEYTRIM_ERROR_UNSUPPORTED, "another extension holds its stream");
    }
    kt_pack_content content = {0};
    if (!list_nodes(job, file, &content)) {
        return false;
    }
    if (!kt_pack_decode(job, stream.data, stream.size, &content)) {
        const keytrim_error inner = *job->error;
        return fail_packed(job, inner.status, inner.message);
    }
    view->obsolete = true;
    file->packed = (kt_gltf_packed){.stream = stream,
                                    .view = kt_json_bytes(view->range.json),
                                    .clips = content.clips,
                                    .clip_count = content.clip_count};
    file->credit += STREAM_CREDIT * (uint64_t)stream.size;
    return true;
}

static void remove_extension(const kt_gltf *file, kt_splice *splice) {
    static const char *const lists[] = {"extensionsUsed", "extensionsRequired"};
    const kt_json *extensions = kt_json_get(file->root, "extensions");
    const kt_json *own = NULL;
    const char *emptied[4] = {NULL};
    size_t count = 0;
    /* An object that was there before the file was packed stays, be it empty: see add_stream. */
    if (kt_json_pick(extensions, kt_packed_names, &own) || extensions->text[1] != '"') {
        kt_splice_remove(splice, extensions, kt_packed_names);
    } else {
        emptied[count++] = "extensions";
    }
    for (size_t i = 0; i < 2; i++) {
        if (!kt_splice_strings(splice, file->root, lists[i], NULL, kt_packed_names)) {
            emptied[count++] = lists[i];
        }
    }
    kt_splice_remove(splice, file->root, emptied);
}

bool kt_unpack_file(kt_job *job, kt_gltf **file) {
    const kt_json *json = kt_gltf_extension((*file)->root, kt_packed_names[0]);
    if (!json || !decode(job, *file, json)) {
        return !json;
    }
    const kt_json *list = kt_json_get(json, "animations");
    kt_loose_clips loose = {.clips = (*file)->packed.clips,
                            .count = (*file)->packed.clip_count,
                            .text.arena = job->arena};
    if (!kt_json_is_array(list) || kt_json_count(list) != loose.count) {
        return fail_packed(job, KEYTRIM_ERROR_INVALID,
                           "it has not one of \"animations\" for each clip of its stream");
    }
    (*file)->packed.animations = kt_json_bytes(list);
    kt_json_copy(&loose.text, "", list);
    kt_splice splice = kt_splice_make(job->arena);
    remove_extension(*file, &splice);
    return loose.text.failed ? kt_fail_memory(job->error) : kt_attach(job, &loose, &splice, file);
}

bool kt_plan_stream(kt_gltf_plan *plan) {
    kt_job *job = plan->job;
    kt_loose_clips loose = {.text.arena = job->arena};
    for (uint32_t c = 0; c < plan->content->clip_count; c++) {
        const kt_leaving_clip clip = {plan->content, c, plan->results[c].tracks, NULL, NULL};
        if (!kt_plan_loses(plan, c) && !kt_loosen(job, &clip, &loose)) {
            return false;
        }
    }
    kt_pack_content content = {.clips = loose.clips, .clip_count = loose.count};
    kt_buffer stream = {.arena = job->arena};
    plan->clip_bytes = kt_alloc(job->arena, loose.count, sizeof *plan->clip_bytes);
    plan->new_views = kt_alloc_zeroed(job->arena, 1, sizeof *plan->new_views);
    if (!plan->clip_bytes || !plan->new_views) {
        return kt_fail_memory(job->error);
    }
    kt_job packing = kt_job_within(job, job->arena, 0, 0.6);
    if (!list_nodes(job, plan->content->file, &content) ||
        !kt_pack_encode(&packing, &content, &stream, plan->clip_bytes)) {
        return false;
    }
    plan->packed =
        (kt_gltf_packed){.stream = {(const uint8_t *)stream.data, stream.size},
                         .animations = {(const uint8_t *)loose.text.data, loose.text.size},
                         .clips = loose.clips,
                         .clip_count = loose.count};
    plan->new_views[plan->views.new_count++].range =
        kt_layout_append(&plan->layout, plan->spare_buffer, plan->packed.stream);
    return true;
}
