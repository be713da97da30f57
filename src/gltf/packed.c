/* KEYTRIM_animation: a file's clips as one stream, and JSON for whatever their tracks do not say.
 * docs/packed-format.md describes that JSON. */
#include <math.h>

#include "gltf/plan.h"
#include "gltf/read.h"
#include "pack/pack.h"

enum {
    /* The reader's allowances go by the size of a file, and a stream holds far more than its
     * size. */
    STREAM_CREDIT = 64,
    TRACK_MEMORY = 1024 /* about what a track takes in the tables, and as JSON in an output */
};

/* The type of a track's output, unless its JSON says otherwise. */
static uint32_t usual_type(const kt_track *track) {
    enum { SCALAR = 0, VEC3 = 2, VEC4 = 3 };
    return track->path == KT_PATH_ROTATION ? VEC4 : track->path < KT_PATH_WEIGHTS ? VEC3 : SCALAR;
}

/* With the nodes as the JSON has them, which is all that a player's decoder knows, and no clips. */
static kt_pack_content start_content(kt_arena *arena, const kt_gltf *file) {
    kt_unpack_node *nodes = kt_alloc(arena, file->nodes.count, sizeof *nodes);
    for (uint32_t n = 0; n < file->nodes.count; n++) {
        nodes[n] = (kt_unpack_node){.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};
        kt_json_floats(kt_json_get(file->nodes.items[n], "translation"), nodes[n].translation, 3);
        kt_json_floats(kt_json_get(file->nodes.items[n], "rotation"), nodes[n].rotation, 4);
        kt_json_floats(kt_json_get(file->nodes.items[n], "scale"), nodes[n].scale, 3);
    }
    return (kt_pack_content){.nodes = nodes, .node_count = file->nodes.count};
}

/* ---- Reading */

static kt_gltf_accessor accessor_of(kt_reader *r, const kt_json *json, const float *floats,
                                    uint32_t count) {
    return (kt_gltf_accessor){.json = json,
                              .floats = floats,
                              .stored = floats,
                              .count = count,
                              .width = 1,
                              .component = KT_FLOAT,
                              .notes = kt_read_notes(r, json, kt_accessor_members),
                              .empty = !count};
}

/* A stream holds the numbers of an integer type as floats. */
static const void *integers_of(kt_reader *r, const float *floats, size_t count, size_t size) {
    uint8_t *integers = kt_read_alloc(r, count, size);
    for (size_t i = 0; i < count; i++) {
        const int32_t whole = fabsf(floats[i]) <= 0x1p24F ? (int32_t)floats[i] : 0;
        memcpy(integers + i * size, &whole, size);
    }
    return integers;
}

static kt_gltf_accessor output_of(kt_reader *r, const kt_json *json, const kt_track *track) {
    const uint32_t count = track->count * (uint32_t)kt_key_floats(track);
    const kt_json *type = kt_json_get(json, "type");
    kt_gltf_accessor output = accessor_of(r, json, track->values, count);
    uint32_t component = KT_FLOAT;
    kt_json_uint(kt_json_get(json, "componentType"), &component);
    const uint32_t size = kt_component_size((kt_component)component);
    output.packed = track;
    output.type = type ? (uint32_t)kt_json_choose(type, kt_type_names) : usual_type(track);
    output.width = kt_type_widths[output.type];
    if (!size || !output.width || track->width % output.width) {
        kt_read_invalid(r, "the type of its output does not suit its packed keys");
    }
    output.count = count / output.width;
    if (component != KT_FLOAT) {
        output.component = (kt_component)component;
        output.storage = KT_STORAGE_OPAQUE;
        output.stored = integers_of(r, track->values, count, size);
    } else if (track->storage != KT_STORAGE_GRID || r->content->packs) {
        output.component = kt_component_of(track->storage);
        output.storage = track->storage;
        output.stored = track->stored;
    }
    return output;
}

static void read_entry(kt_reader *r, const kt_json *json, const kt_clip *clip) {
    const uint32_t count = (uint32_t)clip->track_count;
    kt_read_at(r, "animations", (uint32_t)r->file->animations.count);
    kt_read_spend(r, KT_ALLOW_MEMORY, (uint64_t)count * TRACK_MEMORY);
    kt_gltf_accessor *accessors = kt_alloc_zeroed(r->arena, count, 2 * sizeof *accessors);
    kt_gltf_sampler *samplers = kt_read_animation(r, json, accessors, clip)->samplers;
    kt_table timelines = {.arena = r->arena};
    for (uint32_t t = 0; t < count; t++) {
        const kt_track *track = &clip->tracks[t];
        kt_gltf_sampler *sampler = &samplers[t];
        const uint32_t users = accessors[sampler->output].users;
        const kt_json *input = kt_json_get(sampler->json, "input");
        const kt_table_key key = {{track->count}, &track->times, sizeof track->times};
        kt_read_within(r, "samplers", t);
        accessors[sampler->input] = accessor_of(r, input, track->times, track->count);
        accessors[sampler->output] = output_of(r, kt_json_get(sampler->json, "output"), track);
        accessors[sampler->output].users = users;
        sampler->input = input ? sampler->input : kt_table_number(&timelines, &key, sampler->input);
    }
    r->id_count += 2 * count;
}

void kt_read_packed(kt_reader *r) {
    kt_gltf *file = r->file;
    const kt_json *json = kt_gltf_extension(file->root, KT_PACKED_NAME);
    kt_read_at(r, "extensions." KT_PACKED_NAME, KT_NONE);
    kt_gltf_view *view = &file->views[kt_read_index(r, kt_json_get(json, "bufferView"),
                                                    file->view_count, "bufferView")];
    if (view->compressed || !view->bytes.data) {
        kt_read_refuse(r, KEYTRIM_ERROR_UNSUPPORTED, "another extension holds its stream");
    }
    kt_pack_content content = start_content(r->arena, file);
    if (!kt_pack_decode(r->job, view->bytes.data, view->bytes.size, &content)) {
        kt_read_refuse(r, r->job->error->status, "%s", r->job->error->message);
    }
    const kt_json *list = kt_json_get(json, "animations");
    const kt_json_items entries = kt_json_list(r->arena, list);
    if (!kt_json_is_array(list) || entries.count != content.clip_count) {
        kt_read_invalid(r, "it has not one of \"animations\" for each clip of its stream");
    }
    view->obsolete = true;
    file->packed =
        (kt_gltf_packed){view->bytes, kt_json_bytes(list), kt_json_bytes(view->range.json),
                         content.clips, content.clip_count};
    r->credit += STREAM_CREDIT * (uint64_t)view->bytes.size;
    for (uint32_t c = 0; c < entries.count; c++) {
        read_entry(r, entries.items[c], &content.clips[c]);
    }
}

/* ---- Writing */

static bool is_plain(const kt_gltf_channel *channel) {
    static const char *const target_members[] = {"node", "path", NULL};
    const kt_json *members[2];
    return !kt_json_pick(channel->json, kt_channel_members, members) &&
           !kt_json_pick(channel->target, target_members, members);
}

/* Gives each sampler its track. Returns whether those say all that the channels do. */
static bool list_tracks(const kt_gltf_plan *plan, size_t clip, kt_track *tracks) {
    const kt_gltf_animation *animation = &plan->animations[clip];
    bool implied = true;
    for (uint32_t i = 0, kept = 0; i < animation->channel_count; i++) {
        const uint32_t place = animation->channel_samplers[i];
        if (place != KT_NONE) {
            /* The target comes from the file: a result may lie on another rig. */
            const kt_track *original = &plan->content->scene.clips[clip].tracks[i];
            kt_track *track = &tracks[place];
            *track = *kt_keys_to_write(plan->content, plan->results, clip, i);
            track->node = original->node;
            track->path = original->path;
            track->width = track->count ? track->width : kt_type_widths[usual_type(track)];
            implied &=
                place == kept++ && track->node != KT_NO_NODE && is_plain(&animation->channels[i]);
        }
    }
    return implied;
}

static void describe_sampler(const kt_gltf_animation *animation, uint32_t index,
                             const kt_track *track, kt_buffer *text) {
    const kt_gltf_sampler *sampler = &animation->samplers[index];
    const kt_gltf_accessor *input = &animation->accessors[sampler->input];
    const kt_gltf_accessor *output = &animation->accessors[sampler->output];
    const bool typed = track->count && output->type != usual_type(track);
    const size_t item = kt_json_begin(text, ",");
    if (sampler->interpolation > KT_CUBIC) {
        kt_json_copy(text, ",\"interpolation\":", kt_json_get(sampler->json, "interpolation"));
    }
    if (sampler->notes) {
        kt_json_copy_others(text, sampler->json, kt_sampler_members);
    }
    if (input->notes) {
        const size_t start = kt_json_begin(text, ",\"input\":");
        kt_json_copy_others(text, input->json, kt_accessor_members);
        kt_json_enclose(text, start, "{}");
    }
    if (output->notes || typed || track->storage == KT_STORAGE_OPAQUE) {
        const size_t start = kt_json_begin(text, ",\"output\":");
        if (typed) {
            kt_buffer_format(text, ",\"type\":\"%s\"", kt_type_names[output->type]);
        }
        if (track->storage == KT_STORAGE_OPAQUE) {
            kt_buffer_number(text, ",\"componentType\":", output->component);
        }
        kt_json_copy_others(text, output->json, kt_accessor_members);
        kt_json_enclose(text, start, "{}");
    }
    kt_json_enclose(text, item, "{}");
}

/* Appends a clip's entry after a comma, and returns what the stream is to hold of it. */
static kt_clip write_entry(const kt_gltf_plan *plan, size_t index, kt_buffer *text) {
    const kt_gltf_animation *animation = &plan->animations[index];
    const kt_clip clip = {"", kt_alloc(plan->arena, animation->sampler_count, sizeof(kt_track)),
                          animation->sampler_count};
    const size_t entry = kt_json_begin(text, ",");
    kt_write_animation_notes(plan, index, text);
    if (!list_tracks(plan, index, clip.tracks)) {
        kt_write_channels(plan, index, text);
    }
    const size_t before = text->size;
    const size_t start = kt_json_begin(text, ",\"samplers\":");
    for (uint32_t t = 0; t < clip.track_count; t++) {
        describe_sampler(animation, t, &clip.tracks[t], text);
    }
    if (text->size - start == strlen(",{}") * clip.track_count) {
        text->size = before;
    } else {
        kt_json_enclose(text, start, "[]");
    }
    kt_json_enclose(text, entry, "{}");
    return clip;
}

void kt_plan_stream(kt_gltf_plan *plan) {
    const size_t count = plan->content->scene.clip_count;
    kt_pack_content content = start_content(plan->arena, plan->file);
    kt_buffer text = {.arena = plan->arena};
    content.clips = kt_alloc(plan->arena, count, sizeof *content.clips);
    for (size_t c = 0; c < count; c++) {
        if (!kt_plan_loses(plan, c)) {
            content.clips[content.clip_count++] = write_entry(plan, c, &text);
        }
    }
    kt_json_enclose(&text, 0, "[]");
    kt_json_minify_from(&text, 0);
    kt_buffer stream = {.arena = plan->arena};
    kt_job packing = kt_job_within(plan->job, plan->arena, 0, 0.6);
    plan->clip_bytes = kt_alloc(plan->arena, count, sizeof *plan->clip_bytes);
    kt_require(&packing, kt_pack_encode(&packing, &content, &stream, plan->clip_bytes));
    plan->packed = (kt_gltf_packed){.stream = kt_bytes_at(stream.data, stream.size),
                                    .animations = kt_bytes_at(text.data, text.size),
                                    .clips = content.clips,
                                    .clip_count = content.clip_count};
    const kt_new_view view = {
        .range = kt_layout_append(&plan->layout, plan->spare_buffer, plan->packed.stream)};
    plan->new_views = kt_copy(plan->arena, &view, plan->views.new_count = 1, sizeof view);
}

/* An "extensions" that was empty before the file was packed gets a space, which tells it from one
 * made here, so that unpacking can give it back. */
void kt_edit_packed(kt_gltf_plan *plan) {
    static const char *const names[] = {KT_PACKED_NAME, NULL};
    kt_splice *splice = &plan->splice;
    const kt_json *extensions = kt_json_get(plan->file->root, "extensions");
    const kt_json *old = NULL;
    const bool alone = !kt_json_pick(extensions, names, &old);
    if (!plan->packs) {
        if (old && alone && extensions->text[1] == '"') {
            kt_push(plan->arena, &plan->emptied, "extensions");
        } else if (old) {
            kt_splice_remove(splice, extensions, names);
        }
        return;
    }
    const bool joins = kt_json_is_object(extensions);
    if (joins && extensions->length == 2) {
        kt_buffer_text(kt_splice_replace(splice, extensions->text + 1, extensions->text + 1), " ");
    }
    kt_buffer *text = joins ? kt_splice_set(splice, extensions, KT_PACKED_NAME)
                            : kt_splice_set(splice, plan->file->root, "extensions");
    kt_buffer_format(
        text, "%s{\"bufferView\":%u,\"animations\":%s}%s",
        joins ? "" : "{\"" KT_PACKED_NAME "\":", plan->views.indices[plan->views.old_count],
        (const char *)plan->packed.animations.data, joins ? "" : "}");
}
